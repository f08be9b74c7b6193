"""Column statistics, ranks, and Pearson's χ² test."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block, dense, is_sparse, stored_values
from mllib.algorithms.points import NOTHING, Points, Summary, summarise

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

MAX_CATEGORIES = 10_000
SELECTION_RULES = ("numTopFeatures", "percentile", "fpr", "fdr", "fwe")


class ColumnStatistics(NamedTuple):
    summary: Summary
    lowest: np.ndarray
    highest: np.ndarray
    sums: np.ndarray  # rows: of nonzeros, of magnitudes, and of squares

    def merged(self, other: ColumnStatistics) -> ColumnStatistics:
        summary, lowest = self.summary.merged(other.summary), np.fmin(self.lowest, other.lowest)
        return ColumnStatistics(summary, lowest, np.fmax(self.highest, other.highest), self.sums + other.sums)


def of_columns(blocks: RDD) -> ColumnStatistics:
    parts = [part for part in blocks.run(of_blocks) if part]
    require(parts, "There are no rows to summarise.")
    return functools.reduce(ColumnStatistics.merged, parts)


def of_blocks(blocks: Iterable[Block]) -> ColumnStatistics | None:
    total = None
    for block in blocks:
        values, weights = block.features, block.weights_of()
        sums = np.array([(values != 0).sum(axis=1), abs(values) @ weights, (values * values) @ weights])
        if isinstance(values, np.ndarray):
            extremes = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        else:
            extremes = dense(values.nanmin(axis=1)).ravel(), dense(values.nanmax(axis=1)).ravel()
        found = ColumnStatistics(summarise([block]), *extremes, sums)
        total = total.merged(found) if total else found
    return total


def by_label(blocks: RDD) -> tuple[list[float], list[Summary]]:
    """The labels in order, and the summary of each one's points."""
    parts = blocks.run(_summaries)
    labels = sorted({label for part in parts for label in part})
    return labels, [functools.reduce(Summary.merged, (it.get(label, NOTHING) for it in parts)) for label in labels]


def _summaries(blocks: Iterable[Block]) -> dict[float, Summary]:
    found: dict[float, Summary] = {}
    for block in blocks:
        for code, label in enumerate(block.label_values):
            own = summarise([block.part(np.flatnonzero(block.labels == code))])
            found[label] = found.get(label, NOTHING).merged(own)
    return {label: summary for label, summary in found.items() if summary.points}


def ranked(rows: RDD) -> RDD:
    """Each value replaced by its place in its column, with ties sharing the mean of theirs. The rows are reordered."""
    cells = rows.zipWithUniqueId().flatMap(lambda pair: [(cell, pair[1]) for cell in enumerate(map(float, pair[0]))])
    places = cells.sortByKey().keys().zipWithIndex().mapValues(lambda place: np.array([place, 1])).reduceByKey(add)
    ranks = cells.join(places.mapValues(lambda sums: sums[0] / sums[1]))
    by_row = ranks.map(lambda item: (item[1][0], (item[0][0], item[1][1]))).groupByKey(rows.getNumPartitions())
    return by_row.map(lambda row: [rank for _, rank in sorted(row[1])])


def quantiles(blocks: RDD, shares: Sequence[float]) -> np.ndarray:
    """A row for each share, exactly. One task holds all of a feature's values but its zeros. NaN is left out."""
    found = blocks.flatMap(_by_feature).groupByKey().mapValues(functools.partial(_quantiles_of, shares)).collectAsMap()
    require(found, "There are no rows to summarise.")
    return np.array([found[feature] for feature in sorted(found)]).T


def _by_feature(block: Block) -> Iterator[tuple[int, tuple[np.ndarray, int]]]:
    for feature, values in enumerate(stored_values(block.features)):
        yield feature, (values[~np.isnan(values)], block.size - len(values))


def _quantiles_of(shares: Sequence[float], parts: Iterable[tuple[np.ndarray, int]]) -> np.ndarray:
    values, zeros = zip(*parts)
    everything = np.concatenate([*values, [0]])
    weights = np.append(np.ones(len(everything) - 1), sum(zeros))
    if not weights.any():
        return np.full(len(shares), np.nan)
    return np.quantile(everything, shares, method="inverted_cdf", weights=weights)


def document_frequencies(blocks: RDD) -> tuple[np.ndarray, int]:
    """How many points have each feature above 0, and how many there are."""
    total = blocks.map(lambda block: np.append((block.features > 0).sum(axis=1), block.size)).treeReduce(np.add)
    return total[:-1], int(total[-1])


def inverse_frequencies(frequencies: np.ndarray, documents: int, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The frequencies and the weights, both 0 for a term that is in fewer than `least` documents."""
    is_common = frequencies >= least
    weights = np.where(is_common, np.log((documents + 1) / (frequencies + 1)), 0)
    return np.where(is_common, frequencies, 0).astype(np.int32), weights


def most_significant(p: np.ndarray, rule: str, limit: float) -> np.ndarray:
    """The features to keep, in order: so many, or that share, or those that a rate of false discoveries allows."""
    counts = {
        "numTopFeatures": int(limit),
        "percentile": int(len(p) * limit),
        "fpr": np.count_nonzero(p < limit),
        "fdr": np.flatnonzero(np.sort(p) <= limit * np.arange(1, len(p) + 1) / len(p)).max(initial=-1) + 1,
        "fwe": np.count_nonzero(p < limit / len(p)),
    }
    return np.sort(np.argsort(p, kind="stable")[: counts[rule]])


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
