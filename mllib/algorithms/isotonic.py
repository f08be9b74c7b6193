"""Isotonic regression: the rising function that is nearest to the labels, by pooling adjacent violators.

Wherever a point is higher than the next, both become their mean. Pools never need to be taken apart, so each task pools
its own range of the feature, and the driver pools what is left.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from engine.core.errors import require

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Pool = tuple[float, float, float, float]  # its lowest and highest feature, Σ weight · label, and Σ weight


def fit(points: RDD, is_rising: bool) -> tuple[np.ndarray, np.ndarray]:
    """From an RDD of `(label, feature, weight)`: the features at which the function bends, and its values there."""
    sign = 1 if is_rising else -1
    by_feature = points.flatMap(_weighted).reduceByKey(lambda one, other: (one[0] + other[0], one[1] + other[1]))
    singles = by_feature.sortByKey().map(lambda pair: (pair[0], pair[0], sign * pair[1][0], pair[1][1]))
    pools = _pooled(singles.mapPartitions(_pooled).collect())
    require(pools, "There are no points to learn from.")
    bends = {edge: sign * total / weight for lowest, highest, total, weight in pools for edge in (lowest, highest)}
    return np.array(list(bends)), np.array(list(bends.values()))


def _weighted(point: tuple[float, float, float]) -> list[tuple[float, tuple[float, float]]]:
    label, feature, weight = point
    is_sound = None not in point and np.isfinite(point).all() and weight >= 0
    require(is_sound, f"A label and a feature must be numbers, and a weight at least 0, unlike {tuple(point)}.")
    return [(float(feature), (label * weight, weight))] if weight else []


def _pooled(ordered: Iterable[Pool]) -> list[Pool]:
    pools: list[Pool] = []
    for lowest, highest, total, weight in ordered:
        while pools and pools[-1][2] / pools[-1][3] >= total / weight:
            lowest, _, earlier_total, earlier_weight = pools.pop()
            total += earlier_total
            weight += earlier_weight
        pools.append((lowest, highest, total, weight))
    return pools
