"""The types of DataFrame columns that hold vectors and matrices, under the names that entry points and pickles use.

Each is defined beside the classes that it stores, since they refer to one another.
"""

from mllib.linalg.matrices import MatrixUDT
from mllib.linalg.vectors import DENSE, SPARSE, VectorUDT

__all__ = ["DENSE", "SPARSE", "MatrixUDT", "VectorUDT"]
