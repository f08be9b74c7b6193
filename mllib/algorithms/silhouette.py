"""The silhouette: how much nearer the points are to their own cluster than to the next, from -1 to 1.

With squared distances, a point's mean distance from a cluster follows from that cluster's mean and scatter.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from engine.core.errors import require
from mllib.algorithms import statistics
from mllib.algorithms.blocks import Block, Classes, squared_lengths
from mllib.algorithms.linear import labelled_chunks
from mllib.algorithms.points import Points


def measure(points: Points) -> float:
    """The points' labels are their clusters."""
    labels, clusters = statistics.by_label(points.blocks)
    require(len(labels) > 1, "A silhouette takes at least two clusters.")
    means, weights = np.array([it.mean for it in clusters]), np.array([it.weight for it in clusters])
    constants = squared_lengths(means.T) + np.array([it.scatter.sum() for it in clusters]) / weights
    numbers = {label: number for number, label in enumerate(labels)}
    return float(points.total(partial(_total, numbers, means, constants, weights))[0] / weights.sum())


@np.errstate(all="ignore")
def _total(
    numbers: Classes, means: np.ndarray, constants: np.ndarray, sizes: np.ndarray, blocks: Iterable[Block]
) -> tuple[float]:
    total = 0.0
    for points, labels, weights in labelled_chunks(blocks, numbers, len(means)):
        distances = (squared_lengths(points) - 2 * means @ points + constants[:, None]).clip(0)
        own, others = (labels, np.arange(len(labels))), sizes[labels] - weights
        within, distances[own] = distances[own] * sizes[labels] / others, np.inf
        nearest = distances.min(axis=0)
        scores = (nearest - within) / np.maximum(nearest, within)
        total += np.where((others > 0) & np.isfinite(scores), scores, 0) @ weights
    return (total,)
