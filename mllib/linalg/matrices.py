"""Dense and sparse matrices on one machine, and the type of a DataFrame column that holds them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from engine.core.errors import require
from engine.sql import types as t
from mllib.linalg.vectors import DENSE, SPARSE, rounded

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["DenseMatrix", "Matrices", "Matrix", "MatrixUDT", "QRDecomposition", "SparseMatrix"]

VALUES_SHOWN = 16


class MatrixUDT(t.UserDefinedType):
    """The type of a column of matrices. They are stored in Spark's layout, so Parquet files can be exchanged."""

    @classmethod
    def sqlType(cls) -> t.StructType:
        """The struct that stores a matrix. A dense one has no `colPtrs` or `rowIndices`."""
        return (
            t.StructType()
            .add("type", t.BYTE, False)
            .add("numRows", t.INT, False)
            .add("numCols", t.INT, False)
            .add("colPtrs", t.ArrayType(t.INT, False))
            .add("rowIndices", t.ArrayType(t.INT, False))
            .add("values", t.ArrayType(t.DOUBLE, False))
            .add("isTransposed", t.BOOLEAN, False)
        )

    def serialize(self, obj: DenseMatrix | SparseMatrix) -> tuple[Any, ...]:
        """A matrix as the fields of that struct."""
        if isinstance(obj, SparseMatrix):
            return SPARSE, obj.numRows, obj.numCols, obj.colPtrs, obj.rowIndices, obj.values, obj.isTransposed
        return DENSE, obj.numRows, obj.numCols, None, None, obj.values, obj.isTransposed

    def deserialize(self, datum: Sequence[Any]) -> Matrix:
        """A matrix from the fields of that struct."""
        kind, rows, columns, column_starts, row_indices, values, is_transposed = datum
        if kind == DENSE:
            return DenseMatrix(rows, columns, values, is_transposed)
        return SparseMatrix(rows, columns, column_starts, row_indices, values, is_transposed)

    def simpleString(self) -> str:
        """The type's name in a schema."""
        return "matrix"

    def jsonValue(self) -> dict[str, Any]:
        """The type as JSON, under the names by which Spark knows it."""
        names = {"class": "org.apache.spark.ml.linalg.MatrixUDT", "pyClass": "pyspark.ml.linalg.MatrixUDT"}
        return super().jsonValue() | names


class Matrix:
    """What dense and sparse matrices share. Values are stored column by column or, if `isTransposed`, row by row."""

    __UDT__ = MatrixUDT()

    def __init__(self, numRows: int, numCols: int, isTransposed: bool = False) -> None:
        self.numRows = numRows
        self.numCols = numCols
        self.isTransposed: bool | int = isTransposed

    def toArray(self) -> np.ndarray:
        """The matrix as a two-dimensional NumPy array."""
        raise NotImplementedError

    def asML(self) -> Self:
        """The matrix itself, since `pyspark.ml` and `pyspark.mllib` have the same matrices here."""
        return self

    def _require_inside(self, indices: tuple[int, int]) -> None:
        if indices[0] not in range(self.numRows) or indices[1] not in range(self.numCols):
            raise IndexError(f"{indices} is outside a matrix of {self.numRows} × {self.numCols}.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and np.array_equal(self.toArray(), other.toArray())


class DenseMatrix(Matrix):
    """A matrix that stores every value."""

    def __init__(self, numRows: int, numCols: int, values: ArrayLike, isTransposed: bool = False) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values = np.asarray(values, float)
        require(self.values.shape == (numRows * numCols,), f"{numRows} × {numCols} takes {numRows * numCols} values.")

    @classmethod
    def of(cls, array: np.ndarray) -> DenseMatrix:
        """A matrix from a two-dimensional NumPy array."""
        return cls(array.shape[0], array.shape[1], array.ravel(order="F"))

    def toArray(self) -> np.ndarray:
        """A two-dimensional view of the values."""
        return self.values.reshape((self.numRows, self.numCols), order="C" if self.isTransposed else "F")

    def toSparse(self) -> SparseMatrix:
        """The same matrix, storing only the values that are not 0."""
        from scipy.sparse import csc_array  # slow to import

        compressed = csc_array(self.toArray())
        return SparseMatrix(self.numRows, self.numCols, compressed.indptr, compressed.indices, compressed.data)

    def __getitem__(self, indices: tuple[int, int]) -> float:
        self._require_inside(indices)
        return self.toArray()[indices]

    def __str__(self) -> str:
        indent = " " * (len("DenseMatrix") - len("array"))
        return "DenseMatrix" + repr(self.toArray()).removeprefix("array").replace("\n", "\n" + indent)

    def __repr__(self) -> str:
        return f"DenseMatrix({self.numRows}, {self.numCols}, {_abridged(self.values, rounded)}, {self.isTransposed})"


class SparseMatrix(Matrix):
    """A matrix in compressed sparse columns (CSC).

    Column j has the items of `values` and `rowIndices` from `colPtrs[j]` up to `colPtrs[j + 1]`. If the matrix is
    transposed, rows and columns swap those roles (CSR).
    """

    def __init__(
        self,
        numRows: int,
        numCols: int,
        colPtrs: ArrayLike,
        rowIndices: ArrayLike,
        values: ArrayLike,
        isTransposed: bool = False,
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs = np.asarray(colPtrs, np.int32)
        self.rowIndices = np.asarray(rowIndices, np.int32)
        self.values = np.asarray(values, float)
        pointers = 1 + (numRows if isTransposed else numCols)
        require(len(self.colPtrs) == pointers, f"colPtrs must have {pointers} items, not {len(self.colPtrs)}.")
        require(len(self.rowIndices) == len(self.values), "rowIndices and values must have the same length.")

    def _coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the column of each stored value."""
        columns = np.repeat(np.arange(len(self.colPtrs) - 1), np.diff(self.colPtrs))
        return (columns, self.rowIndices) if self.isTransposed else (self.rowIndices, columns)

    def toArray(self) -> np.ndarray:
        """All the values, zeros too, as a new two-dimensional array."""
        array = np.zeros((self.numRows, self.numCols), order="F")
        array[self._coordinates()] = self.values
        return array

    def toDense(self) -> DenseMatrix:
        """The same matrix, storing every value."""
        return DenseMatrix.of(self.toArray())

    def __getitem__(self, indices: tuple[int, int]) -> float:
        self._require_inside(indices)
        row, column = indices
        if self.isTransposed:
            row, column = column, row
        span = slice(self.colPtrs[column], self.colPtrs[column + 1])
        return self.values[span][self.rowIndices[span] == row].sum()  # of one value, or of none

    def __str__(self) -> str:
        rows, columns = self._coordinates()
        shown = zip(rows, columns, self.values[:VALUES_SHOWN])
        lines = [f"({row},{column}) {rounded(value)}" for row, column, value in shown]
        if len(self.values) > VALUES_SHOWN:
            lines += ["..", ".."]
        layout = "CSR" if self.isTransposed else "CSC"
        return f"{self.numRows} X {self.numCols} {layout}Matrix\n" + "\n".join(lines)

    def __repr__(self) -> str:
        arrays = f"{_abridged(self.colPtrs, str)}, {_abridged(self.rowIndices, str)}, {_abridged(self.values, rounded)}"
        return f"SparseMatrix({self.numRows}, {self.numCols}, {arrays}, {self.isTransposed})"


def _abridged(array: np.ndarray, to_text: Callable[[float], str]) -> str:
    if len(array) <= VALUES_SHOWN:
        texts = list(map(to_text, array))
    else:
        half = VALUES_SHOWN // 2
        texts = [*map(to_text, array[:half]), "...", *map(to_text, array[-half:])]
    return f"[{', '.join(texts)}]"


class Matrices:
    """Functions that make matrices."""

    @staticmethod
    def dense(numRows: int, numCols: int, values: ArrayLike, isTransposed: bool = False) -> DenseMatrix:
        """A dense matrix, from its values column by column or, if `isTransposed`, row by row.

        >>> Matrices.dense(2, 2, [10, 20, 30, 40]).toArray().tolist()
        [[10.0, 30.0], [20.0, 40.0]]
        """
        return DenseMatrix(numRows, numCols, values, isTransposed)

    @staticmethod
    def sparse(
        numRows: int,
        numCols: int,
        colPtrs: ArrayLike,
        rowIndices: ArrayLike,
        values: ArrayLike,
        isTransposed: bool = False,
    ) -> SparseMatrix:
        """A sparse matrix, from the compressed columns that `SparseMatrix` describes."""
        return SparseMatrix(numRows, numCols, colPtrs, rowIndices, values, isTransposed)

    @staticmethod
    def fromML(mat: Matrix) -> Matrix:
        """The matrix itself, since `pyspark.ml` and `pyspark.mllib` have the same matrices here."""
        return mat


class QRDecomposition(NamedTuple):
    """A matrix as the product of Q, whose columns are orthonormal, and the upper triangular R."""

    Q: Any  # a `RowMatrix`, or None if it was not asked for
    R: DenseMatrix
