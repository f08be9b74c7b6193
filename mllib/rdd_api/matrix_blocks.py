"""What the tasks of a `BlockMatrix` do with its blocks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from mllib.linalg.matrices import DenseMatrix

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
    return place, DenseMatrix.of(block)
