"""Matrices whose rows or entries are an RDD."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from engine.core.errors import require
from engine.core.unsupported import unsupported
from mllib.algorithms import decomposition
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix, Matrix, QRDecomposition
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, as_vector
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
    """A matrix as the product  U · diag(s) · Vᵀ."""

    U: RowMatrix | IndexedRowMatrix | None  # None if it was not asked for
    s: DenseVector  # the singular values, largest first
    V: DenseMatrix


@dataclass
class IndexedRow:
    """A row of an `IndexedRowMatrix`: its number, and its values."""

    index: int
    vector: Vector

    def __post_init__(self) -> None:
        self.index = int(self.index)
        self.vector = as_vector(self.vector)

    def __repr__(self) -> str:
        return f"IndexedRow({self.index}, {self.vector})"


@dataclass
class MatrixEntry:
    """An entry of a `CoordinateMatrix`: the value in row i and column j."""

    i: int
    j: int
    value: float

    def __post_init__(self) -> None:
        self.i = int(self.i)
        self.j = int(self.j)
        self.value = float(self.value)

    def __repr__(self) -> str:
        return f"MatrixEntry({self.i}, {self.j}, {self.value})"


def _as_indexed_row(record: IndexedRow | tuple[int, Vector]) -> IndexedRow:
    return record if isinstance(record, IndexedRow) else IndexedRow(*record)


def _as_entry(record: MatrixEntry | tuple[int, int, float]) -> MatrixEntry:
    return record if isinstance(record, MatrixEntry) else MatrixEntry(*record)


def _row_times(matrix: np.ndarray, row: IndexedRow | Vector) -> IndexedRow | DenseVector:
    if isinstance(row, IndexedRow):
        return IndexedRow(row.index, row.vector.dot(matrix))
    return DenseVector(row.dot(matrix))


def _entries_of(row: IndexedRow) -> list[tuple[int, int, float]]:
    vector = row.vector
    columns = vector.indices if isinstance(vector, SparseVector) else range(len(vector))
    return [(row.index, column, value) for column, value in zip(columns, vector.values)]


class _OfRows:
    """What the two matrices of rows share. A size of 0 is one that was not given, and is found from the rows."""

    def __init__(self, rows: RDD, numRows: int = 0, numCols: int = 0) -> None:
        self.rows = rows
        self._height = numRows
        self._width = numCols

    def _vectors(self) -> RDD:
        return self.rows

    def numCols(self) -> int:
        """The number of columns."""
        return self._width or len(self._vectors().first())

    def multiply(self, matrix: Matrix) -> Self:
        """The product of this matrix and a local one, on its right."""
        require(matrix.numRows == self.numCols(), f"The other must have {self.numCols()} rows, not {matrix.numRows}.")
        return type(self)(self.rows.map(partial(_row_times, matrix.toArray())), self._height, matrix.numCols)

    def computeGramianMatrix(self) -> DenseMatrix:
        """AᵀA, where A is this matrix."""
        with Points.from_records(self._vectors()) as points:
            return DenseMatrix.of(decomposition.gramian(points))

    def computeSVD(self, k: int, computeU: bool = False, rCond: float = 1e-9) -> SingularValueDecomposition:
        """The k largest singular values, with their vectors. Those below `rCond` times the largest are left out."""
        with Points.from_records(self._vectors()) as points:
            values, right_vectors = decomposition.singular_vectors(points, k, rCond)
        # A = U · diag(s) · Vᵀ, so U = A · V · diag(1 / s).
        left_vectors: Any = self.multiply(DenseMatrix.of(right_vectors / values)) if computeU else None
        return SingularValueDecomposition(left_vectors, DenseVector(values), DenseMatrix.of(right_vectors))

    def columnSimilarities(self, threshold: float = 0.0) -> CoordinateMatrix:
        """The cosine similarity of each pair of columns, above the diagonal.

        They are exact. In Spark, `threshold` trades accuracy for speed by sampling, and here it has no effect.
        """
        products = self.computeGramianMatrix().toArray()
        lengths = np.sqrt(products.diagonal())
        rows, columns = np.triu(products, 1).nonzero()
        cosines = products[rows, columns] / lengths[rows] / lengths[columns]
        size = len(products)
        return CoordinateMatrix(self.rows.context.parallelize(zip(rows, columns, cosines)), size, size)

    toBlockMatrix = unsupported("BlockMatrix")


class RowMatrix(_OfRows):
    """A matrix whose rows are an RDD of vectors, with no row numbers. It may be very tall, but not very wide.

    >>> RowMatrix(sc.parallelize([[1, 0], [1, 2], [0, 3]])).computeGramianMatrix().toArray().tolist()
    [[2.0, 2.0], [2.0, 13.0]]
    """

    def __init__(self, rows: RDD, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(rows.map(as_vector), numRows, numCols)

    def numRows(self) -> int:
        """The number of rows."""
        return self._height or self.rows.count()

    def computeColumnSummaryStatistics(self) -> MultivariateStatisticalSummary:
        """Each column's mean, variance, extremes and norms."""
        return Statistics.colStats(self.rows)

    def computeCovariance(self) -> DenseMatrix:
        """The sample covariance of each pair of columns, with each row as an observation."""
        with Points.from_records(self.rows) as points:
            return DenseMatrix.of(decomposition.covariance(points))

    def computePrincipalComponents(self, k: int) -> DenseMatrix:
        """The k directions in which the rows vary most, as the columns of a local matrix."""
        with Points.from_records(self.rows) as points:
            components, _ = decomposition.principal_components(points, k)
        return DenseMatrix.of(components)

    def tallSkinnyQR(self, computeQ: bool = False) -> QRDecomposition:
        """The decomposition A = QR, for a matrix with many rows and few columns. Q is None unless `computeQ`."""
        with Points.from_records(self.rows) as points:
            upper = decomposition.triangular_factor(points)
        orthogonal = self.multiply(DenseMatrix.of(np.linalg.inv(upper))) if computeQ else None
        return QRDecomposition(orthogonal, DenseMatrix.of(upper))


class IndexedRowMatrix(_OfRows):
    """A matrix whose rows are an RDD of `IndexedRow`s, or of `(index, vector)`."""

    def __init__(self, rows: RDD, numRows: int = 0, numCols: int = 0) -> None:
        super().__init__(rows.map(_as_indexed_row), numRows, numCols)

    def _vectors(self) -> RDD:
        return self.rows.map(lambda row: row.vector)

    def numRows(self) -> int:
        """The number of rows: as it was given, or else one more than the highest index."""
        return self._height or self.rows.map(lambda row: row.index).max() + 1

    def toRowMatrix(self) -> RowMatrix:
        """The same rows, without their indices."""
        return RowMatrix(self._vectors(), 0, self._width)

    def toCoordinateMatrix(self) -> CoordinateMatrix:
        """The same matrix, with an entry for each value that the rows store."""
        return CoordinateMatrix(self.rows.flatMap(_entries_of), self.numRows(), self.numCols())


class CoordinateMatrix:
    """A sparse matrix whose entries are an RDD of `MatrixEntry`s, or of `(row, column, value)`."""

    def __init__(self, entries: RDD, numRows: int = 0, numCols: int = 0) -> None:
        self.entries = entries.map(_as_entry)
        self._height = numRows
        self._width = numCols

    def numRows(self) -> int:
        """The number of rows: as it was given, or else one more than the highest of any entry."""
        return self._height or self.entries.map(lambda entry: entry.i).max() + 1

    def numCols(self) -> int:
        """The number of columns: as it was given, or else one more than the highest of any entry."""
        return self._width or self.entries.map(lambda entry: entry.j).max() + 1

    def transpose(self) -> CoordinateMatrix:
        """The matrix with its rows and columns swapped."""
        swapped = self.entries.map(lambda entry: (entry.j, entry.i, entry.value))
        return CoordinateMatrix(swapped, numRows=self._width, numCols=self._height)

    def toIndexedRowMatrix(self) -> IndexedRowMatrix:
        """The same matrix, with a sparse vector for each row that has any entry."""
        width = self.numCols()
        entries_by_row = self.entries.map(lambda entry: (entry.i, (entry.j, entry.value))).groupByKey()
        return IndexedRowMatrix(entries_by_row.mapValues(partial(SparseVector, width)), self.numRows(), width)

    def toRowMatrix(self) -> RowMatrix:
        """The rows that have any entry, without their indices."""
        return self.toIndexedRowMatrix().toRowMatrix()

    toBlockMatrix = unsupported("BlockMatrix")
