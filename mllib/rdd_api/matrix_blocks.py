"""What the tasks of a `BlockMatrix` do with its blocks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.linalg.matrices import DenseMatrix, Matrix

Place = tuple[int, int]  # of a block, among the blocks


class Grid(NamedTuple):
    block_height: int
    block_width: int
    height: int
    width: int

    def corner_of(self, place: Place) -> tuple[int, int]:
        return place[0] * self.block_height, place[1] * self.block_width

    def shape_at(self, place: Place) -> tuple[int, int]:
        top, left = self.corner_of(place)
        return min(self.block_height, self.height - top), min(self.block_width, self.width - left)


def local_matrix(array: np.ndarray) -> DenseMatrix:
    """A result of a distributed matrix. In PySpark's, `isTransposed` is the number 0, and is printed so."""
    matrix = DenseMatrix.of(array)
    matrix.isTransposed = 0
    return matrix


def as_block(pair: tuple[Place, Matrix]) -> tuple[Place, Matrix]:
    (row, column), matrix = pair
    require(isinstance(matrix, Matrix), f"A block is a local matrix, and not a {type(matrix).__name__}.")
    is_by_column = isinstance(matrix, DenseMatrix) and not matrix.isTransposed
    return (int(row), int(column)), local_matrix(matrix.toArray()) if is_by_column else matrix


def product(blocks: tuple[tuple[int, np.ndarray], tuple[int, np.ndarray]]) -> tuple[Place, np.ndarray]:
    (row, left), (column, right) = blocks
    return (row, column), left @ right


def entries_of(grid: Grid, pair: tuple[Place, np.ndarray]) -> Iterable[tuple[int, int, float]]:
    place, block = pair
    (top, left), (columns, rows) = grid.corner_of(place), block.T.nonzero()
    return zip(top + rows, left + columns, block[rows, columns])


def rows_of(grid: Grid, band: tuple[int, Iterable[tuple[int, np.ndarray]]]) -> Iterable[tuple[int, np.ndarray]]:
    number, blocks = band
    rows = np.zeros((grid.shape_at((number, 0))[0], grid.width))
    for column, block in blocks:
        top, left = grid.corner_of((number, column))
        rows[: block.shape[0], left : left + block.shape[1]] = block
    return enumerate(rows, top)


def block_of(grid: Grid, pair: tuple[Place, Iterable[Any]]) -> tuple[Place, DenseMatrix]:
    place, entries = pair
    (top, left), block = grid.corner_of(place), np.zeros(grid.shape_at(place))
    for entry in entries:
        block[entry.i - top, entry.j - left] += entry.value
    return place, local_matrix(block)
