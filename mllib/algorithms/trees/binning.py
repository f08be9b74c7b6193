"""Cutting each feature into bins, between which a tree may split.

A categorical feature has a bin for each category. A continuous one has bins with about equally many points in each.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError, require
from mllib.algorithms.blocks import Block, Features, dense, is_sparse
from mllib.algorithms.points import Points
from mllib.algorithms.trees.sparse_bins import SparseBins

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

SMALLEST_SAMPLE = 10_000


class Bins(NamedTuple):
    """The bins of the features that have at least two. Each list and array has an item for each such feature."""

    features: np.ndarray  # their numbers in the data
    thresholds: list[np.ndarray | None]  # between neighbouring bins; None for a categorical feature
    counts: np.ndarray  # how many bins
    is_categorical: np.ndarray
    limit: int  # the most bins that a feature may have

    @property
    def width(self) -> int:
        """The most bins that any feature has, which is the width of a histogram."""
        return int(self.counts.max(initial=1))


class BinnedBlock(NamedTuple):
    """A block of points, with each value replaced by the number of its bin."""

    bins: np.ndarray | SparseBins  # a row for each of `Bins.features`, and a column for each point
    targets: np.ndarray
    weights: np.ndarray | None


def choose(points: Points, arities: Mapping[int, int], max_bins: int, seed: int) -> Bins:
    """Choose bins from a sample of the points. `arities` has each categorical feature's number of categories."""
    require(max_bins > 1, f"maxBins must be at least 2, but is {max_bins}.")
    limit = min(max_bins, points.summary.points)
    for feature, arity in arities.items():
        require(0 <= feature < points.dimensions, f"There is no feature {feature}: there are {points.dimensions}.")
        require(arity <= limit, f"Feature {feature} has {arity} categories, so it needs that many bins and points.")
    sample = _side_by_side([block.features for block in points.sample(max(max_bins**2, SMALLEST_SAMPLE), seed)])
    varying = np.flatnonzero(points.summary.scatter).tolist()

    features, thresholds, counts = [], [], []
    for feature in sorted({*varying, *arities}):
        if feature in arities:
            cuts = None
            count = arities[feature]
        else:
            cuts = _thresholds(*_values_and_counts(sample, feature), limit)
            count = len(cuts) + 1
        if count > 1:
            features.append(feature)
            thresholds.append(cuts)
            counts.append(count)
    is_categorical = np.array([feature in arities for feature in features], bool)
    return Bins(np.array(features, int), thresholds, np.array(counts, int), is_categorical, limit)


def _side_by_side(parts: list[Features]) -> Features:
    """All their points in one array, from which a feature's row is quick to take."""
    if not any(is_sparse(part) for part in parts):
        return np.hstack(parts)
    from scipy.sparse import csr_array, hstack  # slow to import, and dense data never needs it

    return hstack([csr_array(part) for part in parts], "csr")


def _values_and_counts(sample: Features, feature: int) -> tuple[np.ndarray, np.ndarray]:
    """A feature's different values, in order, and how many points have each."""
    if not is_sparse(sample):
        return np.unique(sample[feature], return_counts=True)
    stored = sample.data[sample.indptr[feature] : sample.indptr[feature + 1]].tolist()
    counts = Counter(stored)
    if zeros := sample.shape[1] - len(stored):
        counts[0.0] += zeros
    values = sorted(counts)
    return np.array(values), np.array([counts[value] for value in values])


def _thresholds(values: np.ndarray, counts: np.ndarray, limit: int) -> np.ndarray:
    """Midpoints of the gaps between a feature's values: all if there are few, and else those nearest the quantiles."""
    midpoints = (values[:-1] + values[1:]) / 2
    if len(values) <= limit:
        return midpoints
    points_below = np.cumsum(counts)  # each gap
    wanted_below = np.arange(1, limit) * (points_below[-1] / limit)  # each threshold
    nearest_gaps = np.searchsorted((points_below[:-1] + points_below[1:]) / 2, wanted_below, "right")
    # Several quantiles may fall within one common value. Each is moved on to at least one gap after the last.
    steps = np.arange(len(nearest_gaps))
    gaps = np.maximum.accumulate(nearest_gaps - steps) + steps
    return midpoints[gaps[gaps < len(midpoints)]]


def binned(points: Points, bins: Bins) -> RDD:
    """A cached RDD of `BinnedBlock`s."""
    thresholds = np.full((len(bins.features), bins.width - 1), np.inf)
    for row, (cuts, count) in enumerate(zip(bins.thresholds, bins.counts.tolist())):
        thresholds[row, : count - 1] = np.arange(count - 1) + 0.5 if cuts is None else cuts
    binning = partial(_bin_block, bins._replace(thresholds=[]), points.blocks.context.broadcast(thresholds))
    return persist_decoded(points.blocks.map(binning)).setName("binned points")


def _bin_block(bins: Bins, thresholds: Broadcast[np.ndarray], block: Block) -> BinnedBlock:
    features = block.features.tocsr() if is_sparse(block.features) else block.features
    for feature, count in zip(bins.features[bins.is_categorical], bins.counts[bins.is_categorical]):
        values = dense(features[[feature]])[0]
        unknown = values[~np.isin(values, np.arange(count))]
        if len(unknown):
            raise InputError(f"Feature {feature} has categories from 0 to {count - 1}, but a point has {unknown[0]}.")
    if is_sparse(features) and len(bins.features):
        return BinnedBlock(SparseBins(features[bins.features], thresholds.value), block.targets(), block.weights)
    table = np.empty((len(bins.features), block.size), np.min_scalar_type(bins.width))
    for row, feature in enumerate(bins.features):
        table[row] = np.searchsorted(thresholds.value[row], features[feature])
    return BinnedBlock(table, block.targets(), block.weights)
