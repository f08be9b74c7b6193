"""Statistics of the features: summaries, ranks, quantiles, document frequencies, and Pearson's χ² test."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import add
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.core.errors import InputError, require
from engine.sql.values.quantile_sketch import QuantileSketch, Samples
from mllib.algorithms.blocks import Block, dense, is_sparse, stored_values
from mllib.algorithms.points import NOTHING, Points, Summary, summarise

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

MAX_CATEGORIES = 10_000
SELECTION_RULES = ("numTopFeatures", "percentile", "fpr", "fdr", "fwe")

PairCounts = Counter[tuple[float, float]]  # for one feature, how often each value occurs with each label


class ColumnStatistics(NamedTuple):
    """A summary, with each feature's extremes and sums."""

    summary: Summary
    lowest: np.ndarray
    highest: np.ndarray
    sums: np.ndarray  # three rows: the number of nonzeros, Σ|x| and Σx²

    def merged(self, other: ColumnStatistics) -> ColumnStatistics:
        return ColumnStatistics(
            summary=self.summary.merged(other.summary),
            lowest=np.fmin(self.lowest, other.lowest),
            highest=np.fmax(self.highest, other.highest),
            sums=self.sums + other.sums,
        )


def of_columns(blocks: RDD) -> ColumnStatistics:
    """One job: the statistics of an RDD of blocks."""
    parts = [part for part in blocks.run(of_blocks) if part]
    require(parts, "There are no rows to summarise.")
    return functools.reduce(ColumnStatistics.merged, parts)


def of_blocks(blocks: Iterable[Block]) -> ColumnStatistics | None:
    """The statistics of blocks in this process, or None if there are none."""
    total = None
    for block in blocks:
        statistics = _of_block(block)
        total = total.merged(statistics) if total else statistics
    return total


def _of_block(block: Block) -> ColumnStatistics:
    values = block.features
    weights = block.point_weights()
    sums = np.array([(values != 0).sum(axis=1), abs(values) @ weights, (values * values) @ weights])
    if is_sparse(values):
        lowest = dense(values.nanmin(axis=1)).ravel()
        highest = dense(values.nanmax(axis=1)).ravel()
    else:
        lowest = np.fmin.reduce(values, axis=1)
        highest = np.fmax.reduce(values, axis=1)
    return ColumnStatistics(summarise([block]), lowest, highest, sums)


def by_label(blocks: RDD) -> tuple[list[float], list[Summary]]:
    """One job: the labels in order, and the summary of each one's points."""
    summaries: dict[float, Summary] = {}
    for of_partition in blocks.run(_summaries_by_label):
        for label, summary in of_partition.items():
            summaries[label] = summaries.get(label, NOTHING).merged(summary)
    labels = sorted(summaries)
    return labels, [summaries[label] for label in labels]


def _summaries_by_label(blocks: Iterable[Block]) -> dict[float, Summary]:
    summaries: dict[float, Summary] = {}
    for block in blocks:
        for code, label in enumerate(block.label_values):
            with_label = block.part(np.flatnonzero(block.labels == code))
            summaries[label] = summaries.get(label, NOTHING).merged(summarise([with_label]))
    return {label: summary for label, summary in summaries.items() if summary.points}


def ranked(rows: RDD) -> RDD:
    """The rows, in another order, with each value replaced by its rank in its column. Ties share their mean rank.

    The cells of all columns are sorted together, so a column's ranks start where the last column's end. That offset
    makes no difference to a correlation.
    """
    cells = rows.zipWithUniqueId().flatMap(_cells_of_row)
    places = cells.sortByKey().keys().zipWithIndex()
    sums_and_counts = places.mapValues(lambda place: np.array([place, 1])).reduceByKey(add)
    mean_ranks = sums_and_counts.mapValues(lambda sum_and_count: sum_and_count[0] / sum_and_count[1])
    by_row = cells.join(mean_ranks).map(_keyed_by_row).groupByKey(rows.getNumPartitions())
    return by_row.values().map(lambda ranks: [rank for _column, rank in sorted(ranks)])


def _cells_of_row(row_with_id: tuple[Iterable[float], int]) -> list[tuple[tuple[int, float], int]]:
    row, row_id = row_with_id
    return [((column, float(value)), row_id) for column, value in enumerate(row)]


def _keyed_by_row(cell: tuple[tuple[int, float], tuple[int, float]]) -> tuple[int, tuple[int, float]]:
    (column, _value), (row_id, rank) = cell
    return row_id, (column, rank)


def quantiles(blocks: RDD, shares: Sequence[float], relative_error: float) -> np.ndarray:
    """A row for each share and a column for each feature. NaN is left out. Each task makes a sketch of each feature."""
    accuracy = 1 / relative_error if relative_error else math.inf
    sketches = blocks.mapPartitions(functools.partial(_sketches_by_feature, accuracy)).reduceByKey(QuantileSketch.merge)
    quantiles_of = sketches.mapValues(lambda sketch: sketch.finish(shares)).collectAsMap()
    require(quantiles_of, "There are no rows to summarise.")
    return np.array([quantiles_of[feature] for feature in sorted(quantiles_of)]).T


def _sketches_by_feature(accuracy: float, blocks: Iterable[Block]) -> Iterable[tuple[int, QuantileSketch]]:
    sketches: defaultdict[int, QuantileSketch] = defaultdict(lambda: QuantileSketch(accuracy))
    for block in blocks:
        for feature, values in enumerate(stored_values(block.features)):
            sketches[feature].update(values[~np.isnan(values)])
            if zeros := block.size - len(values):  # which a sparse block leaves out
                sketches[feature].add(Samples(np.zeros(1), np.array([zeros]), np.array([zeros])))
    return sketches.items()


def document_frequencies(blocks: RDD) -> tuple[np.ndarray, int]:
    """For each feature (a term), how many points (documents) have it above 0; and the number of points."""
    total = blocks.map(lambda block: np.append((block.features > 0).sum(axis=1), block.size)).treeReduce(np.add)
    return total[:-1], int(total[-1])


def inverse_frequencies(frequencies: np.ndarray, documents: int, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The document frequencies, and the weights log((documents + 1) / (frequency + 1)).

    Both are 0 for a term that is in fewer than `least` documents.
    """
    is_common = frequencies >= least
    weights = np.where(is_common, np.log((documents + 1) / (frequencies + 1)), 0)
    return np.where(is_common, frequencies, 0).astype(np.int32), weights


def most_significant(p: np.ndarray, rule: str, limit: float) -> np.ndarray:
    """The features to keep, in order: those with the lowest p-values, as many as one of `SELECTION_RULES` allows."""
    if rule == "numTopFeatures":
        count = int(limit)
    elif rule == "percentile":
        count = int(len(p) * limit)
    elif rule == "fpr":  # the false positive rate
        count = int(np.count_nonzero(p < limit))
    elif rule == "fdr":  # the false discovery rate, by the Benjamini-Hochberg procedure
        passes = np.sort(p) <= limit * np.arange(1, len(p) + 1) / len(p)
        count = np.flatnonzero(passes).max(initial=-1) + 1
    elif rule == "fwe":  # the family-wise error rate, by Bonferroni's correction
        count = int(np.count_nonzero(p < limit / len(p)))
    else:
        raise InputError(f"selectorType must be one of {', '.join(SELECTION_RULES)}, not {rule!r}.")
    return np.sort(np.argsort(p, kind="stable")[:count])


class ChiSquared(NamedTuple):
    statistic: float
    freedom: int  # the degrees of freedom
    p: float


def chi_squared(observed: np.ndarray, expected: np.ndarray, freedom: int) -> ChiSquared:
    """Pearson's test of some counts:  χ² = Σ (observed - expected)² / expected."""
    from scipy.special import chdtrc  # slow to import

    require((observed >= 0).all() and (expected >= 0).all(), "The χ² test takes counts, so none may be negative.")
    with np.errstate(all="ignore"):
        statistic = float(((observed - expected) ** 2 / expected).sum())
    require(not np.isnan(statistic), "The χ² test is not defined where both the count and its expectation are 0.")
    if not freedom:
        return ChiSquared(0.0, 0, 1.0)
    return ChiSquared(statistic, freedom, float(chdtrc(freedom, statistic)))


def independence(table: np.ndarray) -> ChiSquared:
    """Test a contingency table. If rows and columns are independent, a cell expects row sum × column sum / total."""
    rows, columns = table.shape
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / (table.sum() or 1)
    return chi_squared(table, expected, freedom=(rows - 1) * (columns - 1))


def each_feature_against_label(points: Points) -> list[ChiSquared]:
    """Test each categorical feature for independence from the label."""
    labels = sorted(points.summary.labels)
    require(len(labels) <= MAX_CATEGORIES, f"The χ² test takes at most {MAX_CATEGORIES:,} different labels.")
    counts_by_feature = points.blocks.flatMap(_pair_counts).reduceByKey(_merged_counts)
    tests = counts_by_feature.mapValues(lambda counts: independence(_contingency_table(counts, labels))).collectAsMap()
    return [tests[feature] for feature in range(points.dimensions)]


def _pair_counts(block: Block) -> Iterator[tuple[int, PairCounts]]:
    labels = block.targets().tolist()
    features = block.features.tocsr() if is_sparse(block.features) else block.features
    for feature in range(features.shape[0]):
        values = dense(features[[feature]])[0].tolist()
        yield feature, Counter(zip(values, labels))


def _merged_counts(counts: PairCounts, more: PairCounts) -> PairCounts:
    counts.update(more)
    if len(counts) > MAX_CATEGORIES:  # a continuous feature is refused here, before its counts fill the memory
        _checked_categories(counts)
    return counts


def _checked_categories(counts: PairCounts) -> set[float]:
    values = {value for value, _label in counts}
    require(len(values) <= MAX_CATEGORIES, f"The χ² test takes features of at most {MAX_CATEGORIES:,} categories.")
    return values


def _contingency_table(counts: PairCounts, labels: list[float]) -> np.ndarray:
    """A row for each of the feature's values, and a column for each label."""
    rows = []
    for value in sorted(_checked_categories(counts)):
        rows.append([counts[value, label] for label in labels])
    return np.array(rows, float)
