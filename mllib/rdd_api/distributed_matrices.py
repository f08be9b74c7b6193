"""Matrices whose rows or entries are an RDD."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.core.errors import require
from engine.core.unsupported import unsupported
from mllib.algorithms import decomposition
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix, Matrix, QRDecomposition
from mllib.linalg.vectors import DenseVector, SparseVector, as_vector
from mllib.rdd_api.stat import MultivariateStatisticalSummary, Statistics

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = [
    "CoordinateMatrix",
    "IndexedRow",
    "IndexedRowMatrix",
    "MatrixEntry",
    "RowMatrix",
    "SingularValueDecomposition",
]


class SingularValueDecomposition(NamedTuple):
    U: Any
    s: DenseVector
    V: DenseMatrix


@dataclass
class IndexedRow:
    index: int
    vector: Any

    def __post_init__(self) -> None:
        self.index, self.vector = int(self.index), as_vector(self.vector)

    def __repr__(self) -> str:
        return f"IndexedRow({self.index}, {self.vector})"


@dataclass
class MatrixEntry:
    i: int
    j: int
    value: float

    def __post_init__(self) -> None:
        self.i, self.j, self.value = int(self.i), int(self.j), float(self.value)

    def __repr__(self) -> str:
        return f"MatrixEntry({self.i}, {self.j}, {self.value})"


def _as(kind: type, record: Any) -> Any:
    return record if isinstance(record, kind) else kind(*record)


def _times(table: np.ndarray, row: Any) -> Any:
    return IndexedRow(row.index, row.vector.dot(table)) if isinstance(row, IndexedRow) else DenseVector(row.dot(table))


class _OfRows:
    def __init__(self, rows: RDD, numRows: int = 0, numCols: int = 0) -> None:
        self.rows, self._height, self._width = rows, numRows, numCols

    def _vectors(self) -> RDD:
        return self.rows

    def numCols(self) -> int:
        return self._width or len(self._vectors().first())

    def multiply(self, matrix: Matrix) -> Any:
        require(matrix.numRows == self.numCols(), f"The other must have {self.numCols()} rows, not {matrix.numRows}.")
        return type(self)(self.rows.map(partial(_times, matrix.toArray())), self._height, matrix.numCols)

    def computeGramianMatrix(self) -> DenseMatrix:
        with Points.from_records(self._vectors()) as points:
            return DenseMatrix.of(decomposition.gramian(points))

    def computeSVD(self, k: int, computeU: bool = False, rCond: float = 1e-9) -> SingularValueDecomposition:
        """Singular values below `rCond` times the largest are left out."""
        with Points.from_records(self._vectors()) as points:
            values, vectors = decomposition.singular_vectors(points, k, rCond)
        left = self.multiply(DenseMatrix.of(vectors / values)) if computeU else None
        return SingularValueDecomposition(left, DenseVector(values), DenseMatrix.of(vectors))

    def columnSimilarities(self, threshold: float = 0.0) -> CoordinateMatrix:
        """The cosines between columns, above the diagonal. They are exact, where Spark's `threshold` samples."""
        products = self.computeGramianMatrix().toArray()
        (rows, columns), lengths = np.triu(products, 1).nonzero(), np.sqrt(products.diagonal())
        entries = zip(rows, columns, products[rows, columns] / lengths[rows] / lengths[columns])
        return CoordinateMatrix(self.rows.context.parallelize(entries), *products.shape)

    toBlockMatrix = unsupported("BlockMatrix")


class RowMatrix(_OfRows):
    def __init__(self, rows: RDD, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(rows.map(as_vector), numRows, numCols)

    def numRows(self) -> int:
        return self._height or self.rows.count()

    def computeColumnSummaryStatistics(self) -> MultivariateStatisticalSummary:
        return Statistics.colStats(self.rows)

    def computeCovariance(self) -> DenseMatrix:
        with Points.from_records(self.rows) as points:
            return DenseMatrix.of(decomposition.covariance(points))

    def computePrincipalComponents(self, k: int) -> DenseMatrix:
        """One in each column."""
        with Points.from_records(self.rows) as points:
            return DenseMatrix.of(decomposition.principal_components(points, k)[0])

    def tallSkinnyQR(self, computeQ: bool = False) -> QRDecomposition:
        with Points.from_records(self.rows) as points:
            upper = decomposition.triangular_factor(points)
        orthogonal = self.multiply(DenseMatrix.of(np.linalg.inv(upper))) if computeQ else None
        return QRDecomposition(orthogonal, DenseMatrix.of(upper))


class IndexedRowMatrix(_OfRows):
    def __init__(self, rows: RDD, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(rows.map(partial(_as, IndexedRow)), numRows, numCols)

    def _vectors(self) -> RDD:
        return self.rows.map(lambda row: row.vector)

    def numRows(self) -> int:
        return self._height or self.rows.map(lambda row: row.index).max() + 1

    def toRowMatrix(self) -> RowMatrix:
        return RowMatrix(self._vectors(), 0, self._width)

    def toCoordinateMatrix(self) -> CoordinateMatrix:
        def entries(row: IndexedRow) -> list[tuple[int, int, float]]:
            columns = getattr(row.vector, "indices", range(len(row.vector)))
            return [(row.index, column, value) for column, value in zip(columns, row.vector.values)]

        return CoordinateMatrix(self.rows.flatMap(entries), self.numRows(), self.numCols())


class CoordinateMatrix:
    def __init__(self, entries: RDD, numRows: int = 0, numCols: int = 0) -> None:
        self.entries, self._height, self._width = entries.map(partial(_as, MatrixEntry)), numRows, numCols

    def numRows(self) -> int:
        return self._height or self.entries.map(lambda entry: entry.i).max() + 1

    def numCols(self) -> int:
        return self._width or self.entries.map(lambda entry: entry.j).max() + 1

    def transpose(self) -> CoordinateMatrix:
        return CoordinateMatrix(self.entries.map(lambda cell: (cell.j, cell.i, cell.value)), self._width, self._height)

    def toIndexedRowMatrix(self) -> IndexedRowMatrix:
        rows, width = self.entries.map(lambda cell: (cell.i, (cell.j, cell.value))).groupByKey(), self.numCols()
        return IndexedRowMatrix(rows.mapValues(partial(SparseVector, width)), self.numRows(), width)

    def toRowMatrix(self) -> RowMatrix:
        return self.toIndexedRowMatrix().toRowMatrix()

    toBlockMatrix = unsupported("BlockMatrix")
