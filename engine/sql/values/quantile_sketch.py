"""Quantiles of any number of values in little memory, after Greenwald and Khanna.

The sketch keeps some of the values, and for each the least and the most that its rank can be. It drops a value only if
the two stay close enough for the accuracy that was asked for. So the error is guaranteed, and nothing is random.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

EXACT_UP_TO = 20_000  # of so many values, none is dropped


class Samples(NamedTuple):
    """Values that stand for others too. The samples of two sets, put together, are samples of their union.

    The number of values up to x is at least the sum of `below`, and at most that of `above`, over the samples up to x.
    """

    values: np.ndarray
    below: np.ndarray  # 1 for the value itself, and 1 for each lower one that was dropped
    above: np.ndarray  # 1 for the value itself, and 1 for each higher one that was dropped


def capacity(accuracy: float) -> float:
    """How many values are worth gathering before any is dropped."""
    return max(EXACT_UP_TO, 2 * accuracy)


class QuantileSketch:
    """Of n values, a quantile's rank is off by at most n / `accuracy`. With an infinite accuracy it is exact."""

    def __init__(self, accuracy: float) -> None:
        self._accuracy = accuracy
        self._parts: list[Samples] = []
        self._size = 0
        self._capacity = capacity(accuracy)

    def update(self, values: np.ndarray) -> None:
        count = len(values)
        if not count:
            return
        step = self._allowed_gap(count) + 1
        kept = np.append(np.arange(0, count - 1, step), count - 1)
        self.add(Samples(np.sort(values)[kept], np.diff(kept, prepend=-1), np.diff(kept, append=count)))

    def add(self, samples: Samples) -> None:
        if not len(samples.values):
            return
        self._parts.append(samples)
        self._size += len(samples.values)
        if self._size > self._capacity and len(self._parts) > 1:
            self._compress()

    def merge(self, other: QuantileSketch) -> QuantileSketch:
        for part in other._parts:
            self.add(part)
        return self

    def finish(self, fractions: Sequence[float]) -> np.ndarray:
        """For each fraction, the lowest value that has so much of the values at or below it. NaN if there are none."""
        if not self._parts:
            return np.full(len(fractions), np.nan)
        values, below, above = self.samples()
        ranks = (np.cumsum(below) + np.cumsum(above)) / 2
        return values[np.searchsorted(ranks, np.multiply(fractions, ranks[-1]))]

    def samples(self) -> Samples:
        """All that it keeps, in order."""
        values, below, above = map(np.concatenate, zip(*self._parts))
        order = np.argsort(values, kind="stable")
        return Samples(values[order], below[order], above[order])

    def _allowed_gap(self, count: int) -> int:
        """How far apart the least and the most may be. The answer is half-way between, so the limit is twice the error.

        A sketch uses more of that limit the more values it has seen, which leaves every later merge some to drop.
        """
        if count <= capacity(self._accuracy):
            return 0
        doublings = math.log2(count / self._accuracy)
        return int(2 * count / self._accuracy * doublings / (doublings + 4))

    def _compress(self) -> None:
        """From each sample that is kept, skip to the farthest that the gap allows. The first and the last stay."""
        values, below, above = self.samples()
        least, most = np.cumsum(below), np.cumsum(above)
        farthest = np.searchsorted(most, least + self._allowed_gap(least[-1]), "right").tolist()
        last = len(values) - 1
        kept = [0]
        while kept[-1] < last:
            kept.append(min(last, max(kept[-1] + 1, farthest[kept[-1]])))
        self._parts = [Samples(values[kept], np.diff(least[kept], prepend=0), np.add.reduceat(above, kept))]
        self._size = len(kept)
        self._capacity = max(self._capacity, 2 * self._size)
