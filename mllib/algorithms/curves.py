"""The ROC and precision-recall curves of a binary classifier's scores, and the areas under them, exactly.

As a threshold falls from the highest score to the lowest, more and more points are predicted to be positive:

    false positive rate = FP / negatives       true positive rate (recall) = TP / positives
    precision = TP / (TP + FP)

The ROC curve plots the second against the first, and the precision-recall curve the third against the second. The
executors share the sorting: each partition takes one range of scores, and draws that segment of the curves.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import require

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

POINTS_DRAWN = 200  # about how many points of the ROC curve are kept
SAMPLES_PER_CHUNK = 100  # about how many scores of each chunk decide the ranges

# A column for each different score, and three rows: the score, and the weight of its negatives and of its positives.
# The scores are negated, so that sorting puts the highest first.
Tally = np.ndarray
SCORE, WEIGHTS = 0, slice(1, 3)


class Curves(NamedTuple):
    area_under_roc: float
    area_under_pr: float
    roc: np.ndarray  # some of its points: a row of false positive rates, and one of true positive rates
    steps: np.ndarray  # with `bins`, a column for each: its lowest score, those two rates, and the precision


def by_class(rows: np.ndarray) -> np.ndarray:
    """From rows of scores, labels and weights, the three rows that `measure` takes."""
    scores, labels, weights = rows
    return np.array([scores, weights * (labels <= 0.5), weights * (labels > 0.5)])


def measure(chunks: RDD, bins: int = 0) -> Curves:
    """The curves of an RDD of arrays with three rows: scores, each one's weight as a negative, and as a positive.

    With `bins`, neighbouring scores are merged until between that many and twice as many are left.
    """
    partitions = chunks.getNumPartitions()
    tallies = persist_decoded(chunks.map(_tally))
    samples = tallies.map(_sample_of_scores).collect()
    require(samples, "There are no scores to measure.")
    boundaries = np.quantile(np.concatenate(samples), np.arange(1, partitions) / partitions, method="nearest")
    by_range = tallies.flatMap(partial(_split_by_range, boundaries)).partitionBy(partitions)
    ranges = persist_decoded(by_range.mapPartitions(_merge_tallies))

    weights, score_counts = zip(*ranges.map(lambda tally: (tally[WEIGHTS].sum(axis=1), tally.shape[1])).collect())
    # Row i has the negatives and the positives that score above range i. The last row has all of them.
    weights_above = np.cumsum([np.zeros(2), *weights], axis=0)
    scores_per_bin = max(1, sum(score_counts) // bins) if bins else 0
    segments = ranges.mapPartitionsWithIndex(partial(_segment, weights_above, scores_per_bin)).collect()
    tallies.unpersist()
    ranges.unpersist()

    negatives, _ = weights_above[-1]
    return Curves(
        area_under_roc=float(sum(segment.area_under_roc for segment in segments)) if negatives else 1.0,
        area_under_pr=float(sum(segment.area_under_pr for segment in segments)),
        roc=np.hstack([np.zeros((2, 1)), *(segment.roc for segment in segments), np.ones((2, 1))]),
        steps=np.hstack([segment.steps for segment in segments]),
    )


def _tally(chunk: np.ndarray) -> Tally:
    require(not np.isnan(chunk).any(), "A score, label or weight is NaN.")
    scores, columns = np.unique(-chunk[SCORE], return_inverse=True)
    negatives, positives = (np.bincount(columns, weights, len(scores)) for weights in chunk[WEIGHTS])
    return np.array([scores, negatives, positives])


def _sample_of_scores(tally: Tally) -> np.ndarray:
    stride = 1 + tally.shape[1] // SAMPLES_PER_CHUNK
    return tally[SCORE, ::stride]


def _split_by_range(boundaries: np.ndarray, tally: Tally) -> Iterator[tuple[int, Tally]]:
    return enumerate(np.split(tally, np.searchsorted(tally[SCORE], boundaries), axis=1))


def _merge_tallies(parts: Iterable[tuple[int, Tally]]) -> list[Tally]:
    together = np.hstack([tally for _, tally in parts])
    together[SCORE] *= -1  # back to real scores, as `_tally` takes them
    return [_tally(together)]


def _merge_neighbours(tally: Tally, scores_per_bin: int) -> Tally:
    firsts = np.arange(0, tally.shape[1], scores_per_bin)
    return np.vstack([np.maximum.reduceat(tally[SCORE], firsts), np.add.reduceat(tally[WEIGHTS], firsts, axis=1)])


def _segment(weights_above: np.ndarray, scores_per_bin: int, partition: int, tallies: Iterable[Tally]) -> list[Curves]:
    """On an executor: the part of the curves that one range of scores draws."""
    (tally,) = tallies
    if scores_per_bin > 1 and tally.size:
        tally = _merge_neighbours(tally, scores_per_bin)
    # The false and the true positives at each threshold. The first column is where the range before this one ended.
    counts = np.cumsum(np.column_stack([weights_above[partition], tally[WEIGHTS]]), axis=1)
    totals = weights_above[-1]
    rates = counts / np.where(totals, totals, 1)[:, None]
    false_positive_rates, true_positive_rates = rates

    _, true_positives = counts
    predicted = counts.sum(axis=0)
    precisions = np.divide(true_positives, predicted, out=np.ones_like(predicted), where=predicted > 0)
    if not predicted[0] and len(precisions) > 1:  # the curve starts level with its first real point
        precisions[0] = precisions[1]

    stride = 1 + rates.shape[1] * len(weights_above) // (2 * POINTS_DRAWN)
    steps = np.vstack([-tally[SCORE], rates[:, 1:], precisions[1:]]) if scores_per_bin else np.empty((4, 0))
    area_under_roc = np.float64(np.trapezoid(true_positive_rates, false_positive_rates))
    area_under_pr = np.float64(np.trapezoid(precisions, true_positive_rates))
    return [Curves(area_under_roc, area_under_pr, rates[:, ::stride], steps)]
