"""`pyspark.mllib.linalg`, as Kindling provides it."""

from engine.core import compat
from mllib.linalg.matrices import DenseMatrix, Matrices, Matrix, MatrixUDT, QRDecomposition, SparseMatrix
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, Vectors, VectorUDT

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
__getattr__ = compat.other_names(__name__)
