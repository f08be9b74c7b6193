"""Choosing the first centres for k-means.

Each method gives fewer than k centres only when the data has fewer than k different points.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from mllib.algorithms import kmeans
from mllib.algorithms.blocks import Block, dense
from mllib.algorithms.points import Points

# For the clustering of the candidates, on the driver
LOCAL_TRIES = 5
LOCAL_DRAWS = 6  # for each centre, of which the best is kept
LOCAL_ROUNDS = 20


def first_rows(points: Points, k: int) -> np.ndarray:
    """The first k points of the data."""
    return np.array(points.blocks.mapPartitions(partial(_leading_points, k)).take(k))


def _leading_points(k: int, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    for block in blocks:
        yield from dense(block.features[:, :k]).T


def random_points(points: Points, k: int, seed: int) -> np.ndarray:
    """k different points, drawn uniformly."""
    chosen = _draw_uniformly(points, k, seed)
    return _draw_more(points, chosen, k, seed, passes=0, draws_per_pass=k)[:k]


def kmeans_parallel(points: Points, k: int, seed: int, steps: int = 4) -> np.ndarray:
    """k-means‖ (Bahmani et al., 2012), which spreads the centres out in a few passes over the data.

    1. One point is drawn uniformly, as the first candidate.
    2. Each of `steps` passes draws 2k more. A point's chance is proportional to its squared distance from the nearest
       candidate so far.
    3. Each candidate is weighted by the points nearest to it. The driver clusters the candidates into k centres.
    """
    first = _draw_uniformly(points, 1, seed)
    candidates = _draw_more(points, first, k, seed, passes=steps, draws_per_pass=2 * k)
    if len(candidates) <= k:
        return candidates
    weights = kmeans.assign(points, candidates).sizes
    mean = points.summary.mean
    generator = np.random.default_rng(seed)
    tries = [_cluster_candidates(candidates - mean, weights, k, generator) for _ in range(LOCAL_TRIES)]
    best = min(tries, key=lambda clustering: clustering.cost)
    return best.centres + mean


# Drawing points, with one job for each draw


def _draw_uniformly(points: Points, count: int, seed: int) -> np.ndarray:
    any_centre = points.summary.mean[None]  # the distances from it are not used
    return _draw(points, any_centre, count, [seed, 0], by_distance=False)


def _draw_more(points: Points, chosen: np.ndarray, k: int, seed: int, passes: int, draws_per_pass: int) -> np.ndarray:
    """Add points far from those chosen, for so many passes, and for more if repeated points leave fewer than k."""
    step = 1
    while step <= passes or len(chosen) < k:
        drawn = _draw(points, chosen, draws_per_pass, [seed, step], by_distance=True)
        if not len(drawn):  # every point is already chosen
            break
        chosen = np.concatenate([chosen, drawn])
        step += 1
    return chosen


def _draw(points: Points, centres: np.ndarray, count: int, seed: list[int], by_distance: bool) -> np.ndarray:
    """At most `count` different points."""
    drawn = kmeans.top_points(points, centres, count, partial(_random_priority, seed, by_distance))
    distinct = {candidate.point.tobytes(): candidate.point for candidate in drawn if candidate.priority > 0}
    return np.array(list(distinct.values()))


def _random_priority(seed: list[int], by_distance: bool, partition: int) -> kmeans.Priority:
    """Give each point the priority weight / E, where E is exponentially distributed.

    Keeping the highest is then a weighted draw without replacement, and no partition needs the total of the weights.
    """
    generator = np.random.default_rng([*seed, partition])

    def priority(distances: np.ndarray) -> np.ndarray:
        weights = distances if by_distance else 1
        return weights / generator.standard_exponential(len(distances))

    return priority


# Clustering the candidates, on the driver


class _Clustering(NamedTuple):
    cost: float
    centres: np.ndarray


def _cluster_candidates(
    candidates: np.ndarray, weights: np.ndarray, k: int, generator: np.random.Generator
) -> _Clustering:
    """Weighted k-means++, and then Lloyd's algorithm. `candidates` has a row for each."""
    weights = np.where(weights, weights, 1)
    centres = _kmeans_plus_plus(candidates, weights, k, generator)
    origin = np.zeros(centres.shape[1])
    for _ in range(LOCAL_ROUNDS):
        scores = kmeans.Centres(centres, origin).scorer()(candidates.T)
        clusters = scores.argmin(axis=0)
        membership = (clusters == np.arange(k)[:, None]) * weights
        is_filled = membership.any(axis=1)
        centres[is_filled] = membership[is_filled] @ candidates / membership[is_filled].sum(axis=1, keepdims=True)
    distances = ((candidates - centres[clusters]) ** 2).sum(axis=1)
    return _Clustering(float(weights @ distances), centres)


def _kmeans_plus_plus(
    candidates: np.ndarray, weights: np.ndarray, k: int, generator: np.random.Generator
) -> np.ndarray:
    """For each centre, draw a few candidates by weight × squared distance, and keep the one that lowers cost most."""
    centres = np.empty((k, candidates.shape[1]))
    distances = np.full(len(candidates), np.inf)  # squared, from the nearest centre so far
    odds = np.ones(len(candidates))
    for index in range(k):
        chances = weights * odds / (weights @ odds)
        drawn = candidates[generator.choice(len(candidates), LOCAL_DRAWS, p=chances)]
        outcomes = [np.minimum(distances, ((candidates - point) ** 2).sum(axis=1)) for point in drawn]
        best = int(np.argmin([weights @ outcome for outcome in outcomes]))
        centres[index] = drawn[best]
        distances = outcomes[best]
        odds = distances + np.finfo(float).tiny  # so that they are never all 0
    return centres
