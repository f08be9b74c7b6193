"""k-means by Lloyd's algorithm. Each round sends the centres out, and gets each cluster's sum and size back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block, Features, dense, is_sparse, squared_lengths
from mllib.algorithms.points import Points

ROUNDING = 1e-13


class Centres(NamedTuple):
    """Scores that order the centres as the distances from a point do, at the cost of one matrix product.

    ‖x - c‖² = ‖x - m‖² + score. Measuring from the data's mean `m` keeps far-off data, such as timestamps, precise.
    """

    positions: np.ndarray
    origin: np.ndarray

    def scorer(self) -> Callable[[np.ndarray], np.ndarray]:
        offsets = self.positions - self.origin
        weights, constants = -2 * offsets, np.einsum("ij,ij->i", offsets, offsets + 2 * self.origin)[:, None]

        def scores(points: np.ndarray) -> np.ndarray:
            table = weights @ points
            table += constants
            return table

        return scores

    def nearest(self, block: Block) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
        """Chunks of points, with each point's nearest centre and its squared distance from that."""
        scores = self.scorer()
        for points, _ in block.chunks(len(self.positions)):
            labels = (table := scores(points)).argmin(axis=0)
            if is_sparse(points):  # subtracting would fill it in
                lengths = squared_lengths(points) + self.origin @ self.origin
                distances = lengths - 2 * self.origin @ points + table.min(axis=0)
                yield points, labels, np.where(distances > ROUNDING * lengths, distances, 0)
            else:
                yield points, labels, squared_lengths(points - self.positions.T[:, labels])


class Assignment(NamedTuple):
    sums: np.ndarray
    sizes: np.ndarray
    cost: float  # the sum of squared distances to the nearest centre


class Round(NamedTuple):
    centres: np.ndarray
    cost_before: float
    largest_move: float


def assign(points: Points, centres: np.ndarray) -> Assignment:
    sums, sizes, scores = points.total(partial(_cluster_sums, Centres(centres, points.summary.mean)))
    return Assignment(sums, sizes, max(0.0, float(scores + points.summary.scatter.sum())))


def _cluster_sums(centres: Centres, blocks: Iterable[Block]) -> tuple[np.ndarray, np.ndarray, float]:
    count, score = len(centres.positions), centres.scorer()
    sums, sizes, total = np.zeros_like(centres.positions), np.zeros(count), 0.0
    for block in blocks:
        for points, span in block.chunks(count):
            table = score(points)
            best = table.min(axis=0)
            members = np.equal(table, best, out=table, casting="unsafe")  # 1 where the point is nearest that centre
            if (added := members.sum(axis=1)).sum() > len(best):  # a tie goes to the first centre
                members *= members.cumsum(axis=0) == 1
                added = members.sum(axis=1)
            if block.weights is not None:
                members *= block.weights[span]
                added, best = members.sum(axis=1), best * block.weights[span]
            sums += members @ points.T
            sizes += added
            total += best.sum()
    return sums, sizes, total


def rounds(points: Points, start: np.ndarray, refill_empty: bool = True, on_sphere: bool = False) -> Iterator[Round]:
    """An empty cluster takes the point that is furthest from its own centre or, as in Spark, stays where it is.

    For cosine distance, the points have length 1, and the centres are kept on that sphere.
    """
    centres = start
    while True:
        sums, sizes, cost = assign(points, centres)
        empty = np.flatnonzero(sizes == 0)
        if refill_empty and len(empty):
            for cluster, (distance, former, point) in zip(empty, _furthest(points, centres, len(empty))):
                if distance > 0 and sizes[former] > 1:
                    sums[former], sizes[former] = sums[former] - point, sizes[former] - 1
                    sums[cluster], sizes[cluster] = point, 1
        previous, centres = centres, np.where(sizes[:, None] > 0, sums / np.where(sizes, sizes, 1)[:, None], centres)
        centres = on_unit_sphere(centres.T).T if on_sphere else centres
        yield Round(centres, cost, float(np.linalg.norm(centres - previous, axis=1).max()))


def settled(points: Points, start: np.ndarray, most: int, tolerance: float, on_sphere: bool) -> list[Round]:
    """Spark's rounds, until no centre moves further than the tolerance. On the sphere, that is a cosine distance."""
    done: list[Round] = []
    for latest in islice(rounds(points, start, refill_empty=False, on_sphere=on_sphere), most):
        done.append(latest)
        if latest.largest_move <= ((2 * tolerance) ** 0.5 if on_sphere else tolerance):
            break
    return done


def directions(block: Block) -> Block:
    return block._replace(features=on_unit_sphere(block.features))


def on_unit_sphere(points: Features) -> Features:
    lengths = np.sqrt(squared_lengths(points))
    require(lengths.all(), "Cosine distance is not defined for a vector of zeros.")
    return (points / lengths).tocsc() if is_sparse(points) else points / lengths


Candidate = tuple[float, int, np.ndarray]  # its priority, its nearest centre, and the point


def _furthest(points: Points, centres: np.ndarray, count: int) -> list[Candidate]:
    return highest(points, centres, count, _by_distance)


def _by_distance(partition: int) -> Callable[[np.ndarray], np.ndarray]:
    return np.asarray


def highest(
    points: Points, centres: np.ndarray, count: int, priority: Callable[[int], Callable[[np.ndarray], np.ndarray]]
) -> list[Candidate]:
    """The points of highest priority, which `priority(partition)` works out from their squared distances."""
    search = partial(_highest_here, Centres(centres, points.summary.mean), count, priority)
    return _best(points.gather(search), count)


def _highest_here(
    centres: Centres, count: int, priority: Callable[[int], Callable], partition: int, blocks: Iterable[Block]
) -> list[Candidate]:
    best: list[Candidate] = []
    priority_of = priority(partition)
    for block in blocks:
        for points, labels, distances in centres.nearest(block):
            priorities = priority_of(distances)
            better = np.flatnonzero(priorities > best[-1][0]) if len(best) == count else np.arange(len(labels))
            better = better[np.argsort(-priorities[better], kind="stable")[:count]]
            best = _best(best + [(priorities[i], labels[i], dense(points[:, [i]])[:, 0]) for i in better], count)
    return best


def _best(candidates: list[Candidate], count: int) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate[0])[:count]
