"""Where k-means starts. Each way gives fewer than k centres only when there are fewer than k different points."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from mllib.algorithms import kmeans
from mllib.algorithms.blocks import Block, dense
from mllib.algorithms.points import Points

LOCAL_TRIES = 5
LOCAL_DRAWS = 6  # for each centre, of which the best is kept
LOCAL_ROUNDS = 20


def first_rows(points: Points, k: int) -> np.ndarray:
    return np.array(points.blocks.mapPartitions(partial(_leading, k)).take(k))


def _leading(k: int, blocks: Iterable[Block]) -> Iterable[np.ndarray]:
    return (point for block in blocks for point in dense(block.features[:, :k]).T)


def random_points(points: Points, k: int, seed: int) -> np.ndarray:
    chosen = _draw(points, points.summary.mean[None], k, [seed, 0], by_distance=False)
    return _grow(points, chosen, k, seed, steps=0, draws=k)[:k]


def kmeans_parallel(points: Points, k: int, seed: int, steps: int = 4) -> np.ndarray:
    """k-means‖ (Bahmani et al., 2012): a few passes each draw 2k candidates, favouring points far from those so far.

    The candidates, weighted by the points that they stand for, are few enough for the driver to cluster.
    """
    first = _draw(points, points.summary.mean[None], 1, [seed, 0], by_distance=False)
    candidates = _grow(points, first, k, seed, steps, draws=2 * k)
    if len(candidates) <= k:
        return candidates
    weights, mean = kmeans.assign(points, candidates).sizes, points.summary.mean
    generator = np.random.default_rng(seed)
    tries = [_cluster_candidates(candidates - mean, weights, k, generator) for _ in range(LOCAL_TRIES)]
    return min(tries, key=lambda attempt: attempt[0])[1] + mean


def _grow(points: Points, chosen: np.ndarray, k: int, seed: int, steps: int, draws: int) -> np.ndarray:
    """Draw for `steps` passes, and on while repeated points leave fewer than k."""
    step = 0
    while (step := step + 1) <= steps or len(chosen) < k:
        if not len(more := _draw(points, chosen, draws, [seed, step], by_distance=True)):
            break
        chosen = np.concatenate([chosen, more])
    return chosen


def _draw(points: Points, centres: np.ndarray, count: int, seed: list[int], by_distance: bool) -> np.ndarray:
    drawn = kmeans.highest(points, centres, count, partial(_lottery, seed, by_distance))
    distinct = {point.tobytes(): point for priority, _, point in drawn if priority > 0}
    return np.array(list(distinct.values()))


def _lottery(seed: list[int], by_distance: bool, partition: int) -> Callable[[np.ndarray], np.ndarray]:
    """Keeping the highest of weight / Exp(1) is a weighted draw without replacement, and needs no total."""
    generator = np.random.default_rng([*seed, partition])
    return lambda distances: (distances if by_distance else 1) / generator.standard_exponential(len(distances))


def _cluster_candidates(
    candidates: np.ndarray, weights: np.ndarray, k: int, generator: np.random.Generator
) -> tuple[float, np.ndarray]:
    """Weighted, greedy k-means++ and then Lloyd's algorithm, giving the cost and the centres."""
    weights, odds = np.where(weights, weights, 1), np.ones(len(candidates))
    centres, distances = np.empty((k, candidates.shape[1])), np.full(len(candidates), np.inf)
    for index in range(k):
        drawn = candidates[generator.choice(len(candidates), LOCAL_DRAWS, p=weights * odds / (weights @ odds))]
        outcomes = [np.minimum(distances, ((candidates - point) ** 2).sum(axis=1)) for point in drawn]
        best = int(np.argmin([weights @ outcome for outcome in outcomes]))
        centres[index], distances = drawn[best], outcomes[best]
        odds = distances + np.finfo(float).tiny
    for _ in range(LOCAL_ROUNDS):
        labels = kmeans.Centres(centres, np.zeros(centres.shape[1])).scorer()(candidates.T).argmin(axis=0)
        members = (labels == np.arange(k)[:, None]) * weights
        filled = members.any(axis=1)
        centres[filled] = members[filled] @ candidates / members[filled].sum(axis=1, keepdims=True)
    return float(weights @ ((candidates - centres[labels]) ** 2).sum(axis=1)), centres
