"""Matrices on one machine. Their values go column by column, unless they are transposed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from engine.core.errors import require
from mllib.linalg.column_type import MatrixUDT
from mllib.linalg.vectors import rounded

__all__ = ["DenseMatrix", "Matrices", "Matrix", "QRDecomposition", "SparseMatrix"]

SHOWN = 16


class Matrix:
    __UDT__ = MatrixUDT()

    def __init__(self, numRows: int, numCols: int, isTransposed: bool = False) -> None:
        self.numRows, self.numCols, self.isTransposed = numRows, numCols, isTransposed

    def toArray(self) -> np.ndarray:
        raise NotImplementedError

    def asML(self) -> Self:
        return self

    def _checked(self, indices: tuple[int, int]) -> tuple[int, int]:
        if indices[0] not in range(self.numRows) or indices[1] not in range(self.numCols):
            raise IndexError(f"{indices} is outside a matrix of {self.numRows} × {self.numCols}.")
        return indices

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and np.array_equal(self.toArray(), other.toArray())


class DenseMatrix(Matrix):
    def __init__(self, numRows: int, numCols: int, values: Any, isTransposed: bool = False) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values = np.asarray(values, float)
        require(self.values.shape == (numRows * numCols,), f"{numRows} × {numCols} takes {numRows * numCols} values.")

    @classmethod
    def of(cls, array: np.ndarray) -> DenseMatrix:
        return cls(array.shape[0], array.shape[1], array.ravel(order="F"))

    def toArray(self) -> np.ndarray:
        return self.values.reshape((self.numRows, self.numCols), order="C" if self.isTransposed else "F")

    def toSparse(self) -> SparseMatrix:
        from scipy.sparse import csc_array

        found = csc_array(self.toArray())
        return SparseMatrix(self.numRows, self.numCols, found.indptr, found.indices, found.data)

    def __getitem__(self, indices: tuple[int, int]) -> float:
        return self.toArray()[self._checked(indices)]

    def __str__(self) -> str:
        return "DenseMatrix" + repr(self.toArray()).removeprefix("array").replace("\n", "\n      ")

    def __repr__(self) -> str:
        return f"DenseMatrix({self.numRows}, {self.numCols}, {_abridged(self.values, rounded)}, {self.isTransposed})"


class SparseMatrix(Matrix):
    """Compressed sparse columns or, when transposed, rows."""

    def __init__(
        self, numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any, isTransposed: bool = False
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs, self.rowIndices = np.asarray(colPtrs, np.int32), np.asarray(rowIndices, np.int32)
        self.values = np.asarray(values, float)
        pointers = 1 + (numRows if isTransposed else numCols)
        require(len(self.colPtrs) == pointers, f"colPtrs must have {pointers} items, not {len(self.colPtrs)}.")
        require(len(self.rowIndices) == len(self.values), "rowIndices and values must have the same length.")

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        lines = np.repeat(np.arange(len(self.colPtrs) - 1), np.diff(self.colPtrs))
        return (lines, self.rowIndices) if self.isTransposed else (self.rowIndices, lines)

    def toArray(self) -> np.ndarray:
        array = np.zeros((self.numRows, self.numCols), order="F")
        array[self._places()] = self.values
        return array

    def toDense(self) -> DenseMatrix:
        return DenseMatrix.of(self.toArray())

    def __getitem__(self, indices: tuple[int, int]) -> float:
        within, line = self._checked(indices)[:: -1 if self.isTransposed else 1]
        span = slice(*self.colPtrs[line : line + 2])
        return self.values[span][self.rowIndices[span] == within].sum()

    def __str__(self) -> str:
        lines = [
            f"({row},{column}) {rounded(value)}" for row, column, value in zip(*self._places(), self.values[:SHOWN])
        ]
        lines += [".."] * 2 * (len(self.values) > SHOWN)
        return f"{self.numRows} X {self.numCols} {'CSR' if self.isTransposed else 'CSC'}Matrix\n" + "\n".join(lines)

    def __repr__(self) -> str:
        arrays = f"{_abridged(self.colPtrs, str)}, {_abridged(self.rowIndices, str)}, {_abridged(self.values, rounded)}"
        return f"SparseMatrix({self.numRows}, {self.numCols}, {arrays}, {self.isTransposed})"


def _abridged(array: np.ndarray, write: Callable[[Any], str]) -> str:
    if len(array) <= SHOWN:
        return f"[{', '.join(map(write, array))}]"
    return f"[{', '.join([*map(write, array[: SHOWN // 2]), '...', *map(write, array[-SHOWN // 2 :])])}]"


class Matrices:
    dense, sparse = DenseMatrix, SparseMatrix

    @staticmethod
    def fromML(mat: Matrix) -> Matrix:
        return mat


class QRDecomposition(NamedTuple):
    Q: Any
    R: DenseMatrix
