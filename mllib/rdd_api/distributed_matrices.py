"""Matrices whose rows, entries or blocks are an RDD."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from engine.core.errors import require
from engine.storage.level import StorageLevel
from mllib.algorithms import decomposition
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix, Matrix, QRDecomposition
from mllib.linalg.vectors import DenseVector, SparseVector, Vector, as_vector
from mllib.rdd_api import matrix_blocks
from mllib.rdd_api.matrix_blocks import Grid, local_matrix
from mllib.rdd_api.stat import MultivariateStatisticalSummary, Statistics

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = [
    "BlockMatrix",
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
            return local_matrix(decomposition.gramian(points))

    def computeSVD(self, k: int, computeU: bool = False, rCond: float = 1e-9) -> SingularValueDecomposition:
        """The k largest singular values, with their vectors. Those below `rCond` times the largest are left out."""
        with Points.from_records(self._vectors()) as points:
            values, right_vectors = decomposition.singular_vectors(points, k, rCond)
        # A = U · diag(s) · Vᵀ, so U = A · V · diag(1 / s).
        left_vectors: Any = self.multiply(local_matrix(right_vectors / values)) if computeU else None
        return SingularValueDecomposition(left_vectors, DenseVector(values), local_matrix(right_vectors))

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
            return local_matrix(decomposition.covariance(points))

    def computePrincipalComponents(self, k: int) -> DenseMatrix:
        """The k directions in which the rows vary most, as the columns of a local matrix."""
        with Points.from_records(self.rows) as points:
            components, _ = decomposition.principal_components(points, k)
        return local_matrix(components)

    def tallSkinnyQR(self, computeQ: bool = False) -> QRDecomposition:
        """The decomposition A = QR, for a matrix with many rows and few columns. Q is None unless `computeQ`."""
        with Points.from_records(self.rows) as points:
            upper = decomposition.triangular_factor(points)
        orthogonal = self.multiply(local_matrix(np.linalg.inv(upper))) if computeQ else None
        return QRDecomposition(orthogonal, local_matrix(upper))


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

    def toBlockMatrix(self, rowsPerBlock: int = 1024, colsPerBlock: int = 1024) -> BlockMatrix:
        """The same matrix, in dense blocks of that size."""
        return self.toCoordinateMatrix().toBlockMatrix(rowsPerBlock, colsPerBlock)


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

    def toBlockMatrix(self, rowsPerBlock: int = 1024, colsPerBlock: int = 1024) -> BlockMatrix:
        """The same matrix, in dense blocks of that size."""
        require(rowsPerBlock > 0 and colsPerBlock > 0, "A block must have at least one row and one column.")
        grid = Grid(rowsPerBlock, colsPerBlock, self.numRows(), self.numCols())
        by_block = self.entries.groupBy(lambda entry: (entry.i // rowsPerBlock, entry.j // colsPerBlock))
        return BlockMatrix(by_block.map(partial(matrix_blocks.block_of, grid)), *grid)


class BlockMatrix:
    """A matrix that is an RDD of `((row, column), local matrix)`. A block that is not there is all zeros.

    >>> diagonal = CoordinateMatrix(sc.parallelize([(0, 0, 2), (1, 1, 3)])).toBlockMatrix(1, 1)
    >>> diagonal.multiply(diagonal).toLocalMatrix().toArray().tolist()
    [[4.0, 0.0], [0.0, 9.0]]
    """

    def __init__(self, blocks: RDD, rowsPerBlock: int, colsPerBlock: int, numRows: int = 0, numCols: int = 0) -> None:
        require(rowsPerBlock > 0 and colsPerBlock > 0, "A block must have at least one row and one column.")
        self.blocks = blocks.map(matrix_blocks.as_block)
        self.rowsPerBlock = rowsPerBlock
        self.colsPerBlock = colsPerBlock
        self._height = numRows
        self._width = numCols

    def numRows(self) -> int:
        """The number of rows: as it was given, or else where the last block ends."""
        size = self.rowsPerBlock
        self._height = self._height or self.blocks.map(lambda pair: pair[0][0] * size + pair[1].numRows).max()
        return self._height

    def numCols(self) -> int:
        """The number of columns: as it was given, or else where the last block ends."""
        size = self.colsPerBlock
        self._width = self._width or self.blocks.map(lambda pair: pair[0][1] * size + pair[1].numCols).max()
        return self._width

    @property
    def numRowBlocks(self) -> int:
        """How many blocks high it is."""
        return -(-self.numRows() // self.rowsPerBlock)

    @property
    def numColBlocks(self) -> int:
        """How many blocks wide it is."""
        return -(-self.numCols() // self.colsPerBlock)

    def cache(self) -> Self:
        """Cache its blocks."""
        self.blocks.cache()
        return self

    def persist(self, storageLevel: StorageLevel) -> Self:
        """Keep its blocks at that storage level."""
        self.blocks.persist(storageLevel)
        return self

    def validate(self) -> None:
        """Raise an error if a block is there twice, or is not of the size that its place calls for."""
        grid = self._grid()
        wrong = self.blocks.filter(lambda pair: (pair[1].numRows, pair[1].numCols) != grid.shape_at(pair[0])).keys()
        require(wrong.isEmpty(), "A block is not of the size that its place calls for.")
        require(self.blocks.count() == self.blocks.keys().distinct().count(), "Two blocks have the same place.")

    def _grid(self) -> Grid:
        return Grid(self.rowsPerBlock, self.colsPerBlock, self.numRows(), self.numCols())

    def _arrays(self) -> RDD:
        return self.blocks.mapValues(lambda block: block.toArray())

    def _sum(self, other: BlockMatrix, sign: int) -> BlockMatrix:
        require(self._grid() == other._grid(), "The matrices must be of one size, and so must their blocks.")
        sums = self._arrays().union(other._arrays().mapValues(lambda block: sign * block)).reduceByKey(add)
        return BlockMatrix(sums.mapValues(local_matrix), *self._grid())

    def add(self, other: BlockMatrix) -> BlockMatrix:
        """The sum of two matrices of the same size, with blocks of the same size."""
        return self._sum(other, 1)

    def subtract(self, other: BlockMatrix) -> BlockMatrix:
        """Their difference."""
        return self._sum(other, -1)

    def multiply(self, other: BlockMatrix) -> BlockMatrix:
        """The product. Block (i, k) meets each of the other's blocks (k, j), and the products are summed by (i, j)."""
        require(self.numCols() == other.numRows(), f"The other must have {self.numCols()} rows, not {other.numRows()}.")
        require(self.colsPerBlock == other.rowsPerBlock, f"The other's blocks must have {self.colsPerBlock} rows.")
        lefts = self._arrays().map(lambda pair: (pair[0][1], (pair[0][0], pair[1])))
        rights = other._arrays().map(lambda pair: (pair[0][0], (pair[0][1], pair[1])))
        products = lefts.join(rights).values().map(matrix_blocks.product).reduceByKey(add).mapValues(local_matrix)
        return BlockMatrix(products, self.rowsPerBlock, other.colsPerBlock, self.numRows(), other.numCols())

    def transpose(self) -> BlockMatrix:
        """The matrix with its rows and columns swapped."""
        swapped = self._arrays().map(lambda pair: (pair[0][::-1], local_matrix(pair[1].T)))
        return BlockMatrix(swapped, self.colsPerBlock, self.rowsPerBlock, self._width, self._height)

    def toLocalMatrix(self) -> DenseMatrix:
        """All of it, on the driver."""
        grid = self._grid()
        whole = np.zeros((grid.height, grid.width))
        for place, block in self._arrays().collect():
            top, left = grid.corner_of(place)
            whole[top : top + block.shape[0], left : left + block.shape[1]] = block
        return local_matrix(whole)

    def toCoordinateMatrix(self) -> CoordinateMatrix:
        """The same matrix, with an entry for each value that is not 0."""
        return CoordinateMatrix(
            self._arrays().flatMap(partial(matrix_blocks.entries_of, self._grid())), self.numRows(), self.numCols()
        )

    def toIndexedRowMatrix(self) -> IndexedRowMatrix:
        """The same matrix, with a vector for each row that some block has."""
        grid = self._grid()
        by_band = self._arrays().map(lambda pair: (pair[0][0], (pair[0][1], pair[1]))).groupByKey()
        return IndexedRowMatrix(by_band.flatMap(partial(matrix_blocks.rows_of, grid)), grid.height, grid.width)
