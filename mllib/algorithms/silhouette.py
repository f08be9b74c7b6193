"""The silhouette of a clustering, from -1 to 1: the mean over the points of  (b - a) / max(a, b).

Here a is a point's mean distance from the others in its cluster, and b its mean distance from the nearest other
cluster. Distances are squared, so no pair of points is compared. For a cluster with the mean μ:

    the mean of ‖x - y‖² over its points y  =  ‖x‖² - 2 μ · x + the mean of ‖y‖²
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
    """The silhouette of points whose labels are their clusters."""
    labels, clusters = statistics.by_label(points.blocks)
    require(len(labels) > 1, "A silhouette takes at least two clusters.")
    means = np.array([cluster.mean for cluster in clusters])
    sizes = np.array([cluster.weight for cluster in clusters])
    scatters = np.array([cluster.scatter.sum() for cluster in clusters])
    mean_squares = squared_lengths(means.T) + scatters / sizes
    numbers = {label: number for number, label in enumerate(labels)}
    (total,) = points.total(partial(_sum_of_silhouettes, numbers, means, mean_squares, sizes))
    return float(total / sizes.sum())


@np.errstate(all="ignore")
def _sum_of_silhouettes(
    numbers: Classes, means: np.ndarray, mean_squares: np.ndarray, sizes: np.ndarray, blocks: Iterable[Block]
) -> tuple[float]:
    total = 0.0
    for points, clusters, weights in labelled_chunks(blocks, numbers, len(means)):
        # A row for each cluster, and a column for each point.
        distances = (squared_lengths(points) - 2 * means @ points + mean_squares[:, None]).clip(0)
        own_cluster = (clusters, np.arange(len(clusters)))
        neighbours = sizes[clusters] - weights
        to_own = distances[own_cluster] * sizes[clusters] / neighbours  # without the point itself
        distances[own_cluster] = np.inf
        to_nearest = distances.min(axis=0)
        silhouettes = (to_nearest - to_own) / np.maximum(to_nearest, to_own)
        is_defined = (neighbours > 0) & np.isfinite(silhouettes)
        total += np.where(is_defined, silhouettes, 0) @ weights
    return (total,)
