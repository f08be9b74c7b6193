"""Cutting each feature into bins: one for each category, or else with about equally many points in each."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError, require
from mllib.algorithms.blocks import Block, Features, dense, is_sparse
from mllib.algorithms.points import Points

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

SMALLEST_SAMPLE = 10_000


class Bins(NamedTuple):
    """For the features that can be split at all."""

    features: np.ndarray
    thresholds: list[np.ndarray | None]  # None for a categorical feature
    counts: np.ndarray
    is_categorical: np.ndarray
    limit: int

    @property
    def width(self) -> int:
        return int(self.counts.max(initial=1))


class BinnedBlock(NamedTuple):
    bins: np.ndarray  # a row for each feature
    targets: np.ndarray
    weights: np.ndarray | None


def choose(points: Points, arities: Mapping[int, int], max_bins: int, seed: int) -> Bins:
    require(max_bins > 1, f"maxBins must be at least 2, but is {max_bins}.")
    limit = min(max_bins, points.summary.points)
    for feature, arity in arities.items():
        require(0 <= feature < points.dimensions, f"There is no feature {feature}: there are {points.dimensions}.")
        require(arity <= limit, f"Feature {feature} has {arity} categories, so it needs that many bins and points.")
    sample = _by_feature([block.features for block in points.sample(max(max_bins**2, SMALLEST_SAMPLE), seed)])
    found = {
        feature: None if feature in arities else _thresholds(dense(sample[[feature]])[0], limit)
        for feature in sorted({*np.flatnonzero(points.summary.scatter).tolist(), *arities})
    }
    counts = np.array([arities[feature] if cuts is None else len(cuts) + 1 for feature, cuts in found.items()], int)
    features = np.array(list(found), int)[counts > 1]
    thresholds = [found[feature] for feature in features]
    return Bins(features, thresholds, counts[counts > 1], np.isin(features, list(arities)), limit)


def _by_feature(parts: list[Features]) -> Features:
    from scipy.sparse import csr_array, hstack

    return hstack(list(map(csr_array, parts)), "csr") if any(map(is_sparse, parts)) else np.hstack(parts)


def _thresholds(sample: np.ndarray, limit: int) -> np.ndarray:
    """Halfway between neighbouring values: all of them if there are few, and otherwise those nearest the quantiles."""
    values, counts = np.unique(sample, return_counts=True)
    middles = (values[:-1] + values[1:]) / 2
    if len(values) <= limit:
        return middles
    reach = np.cumsum(counts)
    nearest = np.searchsorted((reach[:-1] + reach[1:]) / 2, np.arange(1, limit) * (len(sample) / limit), "right")
    steps = np.arange(len(nearest))
    distinct = np.maximum.accumulate(nearest - steps) + steps  # quantiles within one common value take the next gaps
    return middles[distinct[distinct < len(middles)]]


def binned(points: Points, bins: Bins) -> RDD:
    return persist_decoded(points.blocks.map(partial(_binned, bins))).setName("binned points")


def _binned(bins: Bins, block: Block) -> BinnedBlock:
    features = block.features.tocsr() if is_sparse(block.features) else block.features
    table = np.empty((len(bins.features), block.size), np.min_scalar_type(bins.width))
    for row, (feature, thresholds, count) in enumerate(zip(bins.features, bins.thresholds, bins.counts)):
        values = dense(features[[feature]])[0]
        if thresholds is None and len(wrong := values[~np.isin(values, np.arange(count))]):
            raise InputError(f"Feature {feature} has categories from 0 to {count - 1}, but a point has {wrong[0]}.")
        table[row] = values if thresholds is None else np.searchsorted(thresholds, values)
    return BinnedBlock(table, block.targets(), block.weights)
