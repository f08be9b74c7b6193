"""k-means by Lloyd's algorithm, which minimises the cost  Σ ‖x - c(x)‖²,  where c(x) is the centre nearest to x.

Each round is one job:

1. The executors assign each point to its nearest centre, and return each cluster's sum and size.
2. The driver moves each centre to the mean of its cluster: the sum divided by the size.

seeding.py chooses the first centres.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block, Features, dense, is_sparse, squared_lengths
from mllib.algorithms.points import Points

ROUNDING_ERROR = 1e-13  # a squared distance below this share of the squared lengths counts as 0


class Centres(NamedTuple):
    """The centres, with a fast way to find the nearest.

    For a point x, a centre c and any origin m:

        ‖x - c‖² = ‖x - m‖² + score(x, c),   where   score(x, c) = -2 (c - m) · x + (c - m) · (c + m)

    The first term is the same for every centre, so the nearest centre has the lowest score, and one matrix product
    gives all the scores. With the data's mean as the origin, data far from zero, such as timestamps, stays precise.
    """

    positions: np.ndarray  # a row for each centre
    origin: np.ndarray

    def scorer(self) -> Callable[[Features], np.ndarray]:
        """A function from points to their scores, with a row for each centre and a column for each point."""
        offsets = self.positions - self.origin
        coefficients = -2 * offsets
        constants = np.einsum("ij,ij->i", offsets, offsets + 2 * self.origin)[:, None]

        def scores_of(points: Features) -> np.ndarray:
            scores = coefficients @ points
            scores += constants
            return scores

        return scores_of

    def nearest(self, block: Block) -> Iterator[tuple[Features, np.ndarray, np.ndarray]]:
        """For each chunk of a block: its points, each one's nearest centre, and its squared distance from that."""
        scores_of = self.scorer()
        for points, _ in block.chunks(len(self.positions)):
            scores = scores_of(points)
            clusters = scores.argmin(axis=0)
            if is_sparse(points):
                # Subtracting the centres would make the points dense, so the formula above is used.
                lengths = squared_lengths(points) + self.origin @ self.origin
                distances = lengths - 2 * self.origin @ points + scores.min(axis=0)
                distances = np.where(distances > ROUNDING_ERROR * lengths, distances, 0)
            else:
                distances = squared_lengths(points - self.positions.T[:, clusters])
            yield points, clusters, distances


class Assignment(NamedTuple):
    """The clusters that result when every point joins its nearest centre."""

    sums: np.ndarray  # a row for each cluster: the sum of its points
    sizes: np.ndarray  # each cluster's number of points, or their weight
    cost: float  # the sum of squared distances to the nearest centre


class Round(NamedTuple):
    """The outcome of one round."""

    centres: np.ndarray  # after they moved
    cost_before: float  # with the centres that the round started from
    largest_move: float


def rounds(points: Points, start: np.ndarray, refill_empty: bool = True, on_sphere: bool = False) -> Iterator[Round]:
    """Run Lloyd's algorithm from the centres `start`, for as long as the caller takes rounds.

    With `refill_empty`, an empty cluster takes the point that is furthest from its own centre. Without, its centre
    stays where it is, as in Spark. `on_sphere` is for cosine distance: points and centres all have length 1.
    """
    centres = start
    while True:
        assignment = assign(points, centres)
        if refill_empty:
            _refill_empty_clusters(points, centres, assignment)
        moved = _cluster_means(assignment, centres)
        if on_sphere:
            moved = on_unit_sphere(moved.T).T
        largest_move = float(np.linalg.norm(moved - centres, axis=1).max())
        centres = moved
        yield Round(centres, assignment.cost, largest_move)


def run_until_converged(points: Points, start: np.ndarray, most: int, tolerance: float, on_sphere: bool) -> list[Round]:
    """Run as Spark does: at most `most` rounds, until no centre moves further than the tolerance."""
    if on_sphere:
        # The tolerance is a cosine distance d, and vectors of length 1 that differ by d are √(2d) apart.
        tolerance = (2 * tolerance) ** 0.5
    history: list[Round] = []
    for latest in islice(rounds(points, start, refill_empty=False, on_sphere=on_sphere), most):
        history.append(latest)
        if latest.largest_move <= tolerance:
            break
    return history


def assign(points: Points, centres: np.ndarray) -> Assignment:
    """One job, which assigns every point to its nearest centre."""
    sums, sizes, total_score = points.total(partial(_cluster_sums, Centres(centres, points.summary.mean)))
    cost = float(total_score + points.summary.scatter.sum())  # the scatter is Σ ‖x - m‖²
    return Assignment(sums, sizes, max(0.0, cost))


def _cluster_sums(centres: Centres, blocks: Iterable[Block]) -> tuple[np.ndarray, np.ndarray, float]:
    """On an executor: for one partition, each cluster's sum and size, and the total of the points' lowest scores."""
    k = len(centres.positions)
    scores_of = centres.scorer()
    sums = np.zeros_like(centres.positions)
    sizes = np.zeros(k)
    total_score = 0.0
    for block in blocks:
        for points, span in block.chunks(k):
            scores = scores_of(points)
            lowest = scores.min(axis=0)
            # membership[c, p] is 1 if centre c is nearest to point p, and otherwise 0. It reuses the scores' memory.
            membership = np.equal(scores, lowest, out=scores, casting="unsafe")
            chunk_sizes = membership.sum(axis=1)
            if chunk_sizes.sum() > len(lowest):  # some point is tied between centres, and goes to the first
                membership *= membership.cumsum(axis=0) == 1
                chunk_sizes = membership.sum(axis=1)
            if block.weights is not None:
                membership *= block.weights[span]
                chunk_sizes = membership.sum(axis=1)
                lowest = lowest * block.weights[span]
            sums += membership @ points.T
            sizes += chunk_sizes
            total_score += lowest.sum()
    return sums, sizes, total_score


def _cluster_means(assignment: Assignment, centres: np.ndarray) -> np.ndarray:
    """Each cluster's mean. An empty cluster keeps its centre."""
    sizes = assignment.sizes[:, None]
    means = assignment.sums / np.where(sizes, sizes, 1)
    return np.where(sizes > 0, means, centres)


def _refill_empty_clusters(points: Points, centres: np.ndarray, assignment: Assignment) -> None:
    """Change the assignment, so that each empty cluster has one of the points furthest from their centres."""
    sums, sizes, _ = assignment
    empty_clusters = np.flatnonzero(sizes == 0)
    if not len(empty_clusters):
        return
    furthest = top_points(points, centres, len(empty_clusters), _distance_as_priority)
    for empty, (distance, donor, point) in zip(empty_clusters, furthest):
        if distance > 0 and sizes[donor] > 1:
            sums[donor] -= point
            sizes[donor] -= 1
            sums[empty] = point
            sizes[empty] = 1


# Cosine distance


def normalised_block(block: Block) -> Block:
    """The block, with each point scaled to length 1."""
    return block._replace(features=on_unit_sphere(block.features))


def on_unit_sphere(points: Features) -> Features:
    """Each column scaled to length 1."""
    lengths = np.sqrt(squared_lengths(points))
    require(lengths.all(), "Cosine distance is not defined for a vector of zeros.")
    return (points / lengths).tocsc() if is_sparse(points) else points / lengths


# Choosing points by their distance from the centres

Priority = Callable[[np.ndarray], np.ndarray]  # from points' squared distances to their priorities


class Candidate(NamedTuple):
    priority: float
    cluster: int  # the number of its nearest centre
    point: np.ndarray


def top_points(
    points: Points, centres: np.ndarray, count: int, priority_in: Callable[[int], Priority]
) -> list[Candidate]:
    """One job, which finds the `count` points of highest priority. `priority_in(partition)` ranks a partition's."""
    search = partial(_top_of_partition, Centres(centres, points.summary.mean), count, priority_in)
    return _top(points.gather(search), count)


def _top_of_partition(
    centres: Centres, count: int, priority_in: Callable[[int], Priority], partition: int, blocks: Iterable[Block]
) -> list[Candidate]:
    top: list[Candidate] = []
    priority_of = priority_in(partition)
    for block in blocks:
        for points, clusters, distances in centres.nearest(block):
            priorities = priority_of(distances)
            is_full = len(top) == count
            contenders = np.flatnonzero(priorities > top[-1].priority) if is_full else np.arange(len(clusters))
            best_first = np.argsort(-priorities[contenders], kind="stable")
            for index in contenders[best_first[:count]]:
                top.append(Candidate(priorities[index], clusters[index], dense(points[:, [index]])[:, 0]))
            top = _top(top, count)
    return top


def _top(candidates: list[Candidate], count: int) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.priority)[:count]


def _distance_as_priority(partition: int) -> Priority:
    return lambda distances: distances
