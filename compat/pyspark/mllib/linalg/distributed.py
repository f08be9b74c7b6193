"""`pyspark.mllib.linalg.distributed`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.distributed_matrices import (
    BlockMatrix,
    CoordinateMatrix,
    IndexedRow,
    IndexedRowMatrix,
    MatrixEntry,
    RowMatrix,
    SingularValueDecomposition,
)

__all__ = [
    "BlockMatrix",
    "CoordinateMatrix",
    "IndexedRow",
    "IndexedRowMatrix",
    "MatrixEntry",
    "RowMatrix",
    "SingularValueDecomposition",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
