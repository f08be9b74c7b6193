"""The ROC and precision-recall curves of some scores, exactly, with the sorting shared among the executors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import require

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

DRAWN = 200  # about how many points of a curve are kept


class Curves(NamedTuple):
    area_under_roc: float
    area_under_pr: float
    roc: np.ndarray  # some of its points, as false and true positive rates
    steps: np.ndarray  # with `bins`, a column for each: its lowest score, those two rates, and the precision


def by_class(rows: np.ndarray) -> np.ndarray:
    """Scores, labels and weights, as `measure` takes them."""
    return np.array([rows[0], rows[2] * (rows[1] <= 0.5), rows[2] * (rows[1] > 0.5)])


def measure(chunks: RDD, bins: int = 0) -> Curves:
    """From an RDD of arrays with three rows: scores, the weight of each as a negative, and as a positive.

    With `bins`, neighbouring scores are taken as one, so that from that many to twice as many are left.
    """
    count = chunks.getNumPartitions()
    tallies = persist_decoded(chunks.map(_tallied))
    samples = tallies.map(lambda tally: tally[0, :: 1 + tally.shape[1] // 100]).collect()
    require(samples, "There are no scores to measure.")
    cuts = np.quantile(np.concatenate(samples), np.arange(1, count) / count, method="nearest")
    ranges = persist_decoded(tallies.flatMap(partial(_split, cuts)).partitionBy(count).mapPartitions(_merged))
    # What each range, from the highest scores down, starts from.
    totals, sizes = zip(*ranges.map(lambda tally: (tally[1:].sum(axis=1), tally.shape[1])).collect())
    starts, group = np.cumsum([np.zeros(2), *totals], axis=0), bins and max(1, sum(sizes) // bins)
    roc_areas, pr_areas, points, steps = zip(*ranges.mapPartitionsWithIndex(partial(_stretch, starts, group)).collect())
    tallies.unpersist()
    ranges.unpersist()
    roc = np.hstack([np.zeros((2, 1)), *points, np.ones((2, 1))])
    return Curves(float(sum(roc_areas)) if starts[-1, 0] else 1.0, float(sum(pr_areas)), roc, np.hstack(steps))


def _tallied(chunk: np.ndarray) -> np.ndarray:
    """One column for each score, negated so that the highest comes first."""
    require(not np.isnan(chunk).any(), "A score, label or weight is NaN.")
    scores, places = np.unique(-chunk[0], return_inverse=True)
    return np.array([scores, *(np.bincount(places, weights, len(scores)) for weights in chunk[1:])])


def _split(cuts: np.ndarray, tally: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    return enumerate(np.split(tally, np.searchsorted(tally[0], cuts), axis=1))


def _merged(pairs: Iterable[tuple[int, np.ndarray]]) -> list[np.ndarray]:
    return [_tallied(np.hstack([part for _, part in pairs]) * [[-1], [1], [1]])]


def _stretch(
    starts: np.ndarray, group: int, partition: int, tallies: Iterable[np.ndarray]
) -> list[tuple[float, float, np.ndarray, np.ndarray]]:
    (tally,) = tallies
    if group > 1 and tally.size:
        firsts = np.arange(0, tally.shape[1], group)
        tally = np.vstack([np.maximum.reduceat(tally[0], firsts), np.add.reduceat(tally[1:], firsts, axis=1)])
    counts = np.cumsum(np.column_stack([starts[partition], tally[1:]]), axis=1)
    false_rates, true_rates = rates = counts / np.where(starts[-1], starts[-1], 1)[:, None]
    flagged = counts.sum(axis=0)
    precisions = np.divide(counts[1], flagged, out=np.ones_like(flagged), where=flagged > 0)
    if not flagged[0]:  # the curve starts level with its first point
        precisions[0] = precisions[:2][-1]
    drawn = rates[:, :: 1 + rates.shape[1] * len(starts) // (2 * DRAWN)]
    steps = np.vstack([-tally[0], rates[:, 1:], precisions[1:]]) if group else np.empty((4, 0))
    return [(np.trapezoid(true_rates, false_rates), np.trapezoid(precisions, true_rates), drawn, steps)]
