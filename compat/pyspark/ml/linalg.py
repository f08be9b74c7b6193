"""`pyspark.ml.linalg`, as Kindling provides it."""

from mllib.linalg.column_type import MatrixUDT, VectorUDT
from mllib.linalg.matrices import DenseMatrix, Matrices, Matrix, QRDecomposition, SparseMatrix
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, Vectors

__all__ = [
    "DenseMatrix",
    "DenseVector",
    "Matrices",
    "Matrix",
    "MatrixUDT",
    "QRDecomposition",
    "SparseMatrix",
    "SparseVector",
    "Vector",
    "VectorUDT",
    "Vectors",
]
