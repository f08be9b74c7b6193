"""Column statistics, ranks, and Pearson's χ² test."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.errors import require
from mllib.algorithms.blocks import Block, dense, is_sparse
from mllib.algorithms.points import Points, Summary, summarise

if TYPE_CHECKING:
    from engine.rdd.rdd import RDD

MAX_CATEGORIES = 10_000


class ColumnStatistics(NamedTuple):
    summary: Summary
    lowest: np.ndarray
    highest: np.ndarray
    sums: np.ndarray  # rows: of nonzeros, of magnitudes, and of squares

    def merged(self, other: ColumnStatistics) -> ColumnStatistics:
        summary, lowest = self.summary.merged(other.summary), np.fmin(self.lowest, other.lowest)
        return ColumnStatistics(summary, lowest, np.fmax(self.highest, other.highest), self.sums + other.sums)


def of_columns(blocks: RDD) -> ColumnStatistics:
    parts = [part for part in blocks.run(_of_blocks) if part]
    require(parts, "There are no rows to summarise.")
    return functools.reduce(ColumnStatistics.merged, parts)


def _of_blocks(blocks: Iterable[Block]) -> ColumnStatistics | None:
    total = None
    for block in blocks:
        values = block.features
        sums = np.array([part.sum(axis=1) for part in (values != 0, abs(values), values * values)])
        if isinstance(values, np.ndarray):
            extremes = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        else:
            extremes = dense(values.nanmin(axis=1)).ravel(), dense(values.nanmax(axis=1)).ravel()
        found = ColumnStatistics(summarise([block]), *extremes, sums)
        total = total.merged(found) if total else found
    return total


def ranked(rows: RDD) -> RDD:
    """Each value replaced by its place in its column, with ties sharing the mean of theirs. The rows are reordered."""
    cells = rows.zipWithUniqueId().flatMap(lambda pair: [(cell, pair[1]) for cell in enumerate(map(float, pair[0]))])
    places = cells.sortByKey().keys().zipWithIndex().mapValues(lambda place: np.array([place, 1])).reduceByKey(add)
    ranks = cells.join(places.mapValues(lambda sums: sums[0] / sums[1]))
    by_row = ranks.map(lambda item: (item[1][0], (item[0][0], item[1][1]))).groupByKey(rows.getNumPartitions())
    return by_row.map(lambda row: [rank for _, rank in sorted(row[1])])


class ChiSquared(NamedTuple):
    statistic: float
    freedom: int
    p: float


def chi_squared(observed: np.ndarray, expected: np.ndarray, freedom: int) -> ChiSquared:
    from scipy.special import chdtrc

    require((observed >= 0).all() and (expected >= 0).all(), "The χ² test takes counts, so none may be negative.")
    with np.errstate(all="ignore"):
        statistic = float(((observed - expected) ** 2 / expected).sum())
    require(not np.isnan(statistic), "The χ² test is not defined where both the count and its expectation are 0.")
    return ChiSquared(statistic, freedom, float(chdtrc(freedom, statistic))) if freedom else ChiSquared(0.0, 0, 1.0)


def independence(table: np.ndarray) -> ChiSquared:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / (table.sum() or 1)
    return chi_squared(table, expected, (table.shape[0] - 1) * (table.shape[1] - 1))


def each_feature_against_label(points: Points) -> list[ChiSquared]:
    labels = sorted(points.summary.labels)
    require(len(labels) <= MAX_CATEGORIES, f"The χ² test takes at most {MAX_CATEGORIES:,} different labels.")
    counts = points.blocks.flatMap(_pair_counts).reduceByKey(_merged_counts)
    tests = counts.mapValues(lambda found: independence(_table(found, labels))).collectAsMap()
    return [tests[feature] for feature in range(points.dimensions)]


def _pair_counts(block: Block) -> Iterator[tuple[int, Counter[Any]]]:
    labels, by_row = block.targets().tolist(), block.features.tocsr() if is_sparse(block.features) else block.features
    for feature in range(by_row.shape[0]):
        yield feature, Counter(zip(dense(by_row[[feature]])[0].tolist(), labels))


def _merged_counts(counts: Counter[Any], more: Counter[Any]) -> Counter[Any]:
    counts.update(more)
    if len(counts) > MAX_CATEGORIES:
        _categories(counts)
    return counts


def _categories(counts: Counter[Any]) -> set[float]:
    values = {value for value, _ in counts}
    require(len(values) <= MAX_CATEGORIES, f"The χ² test takes features of at most {MAX_CATEGORIES:,} categories.")
    return values


def _table(counts: Counter[Any], labels: list[float]) -> np.ndarray:
    return np.array([[counts[value, label] for label in labels] for value in sorted(_categories(counts))], float)
