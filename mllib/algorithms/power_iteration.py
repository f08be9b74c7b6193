"""Power iteration clustering (Lin and Cohen, 2010), of a graph whose edges are similarities.

Each vertex has one number. A round, which is one job, replaces it with the weighted mean of its neighbours'. The
numbers of a cluster come together long before all do, and k-means of them then finds the clusters. The driver has the
numbers, and the edges stay on the executors.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import require
from mllib.algorithms import kmeans, seeding
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import LocalPoints

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # both ends, and the similarities
_EDGES_IN_A_BLOCK = 100_000
_SETTLED = 1e-5  # for all the vertices together: how much a round's change may differ from the last's


def clusters(similarities: RDD, k: int, most_rounds: int, start: str) -> list[tuple[int, int]]:
    """Each vertex's cluster, from an RDD of `(i, j, similarity)` that has each pair once."""
    by_id = similarities.mapPartitions(_in_blocks).cache()
    ids = by_id.map(lambda edges: np.union1d(edges[0], edges[1])).fold(np.empty(0, np.int64), np.union1d)
    require(len(ids), "There are no edges to cluster.")
    edges = persist_decoded(by_id.map(partial(_numbered, ids)))

    def spread(values: np.ndarray) -> np.ndarray:
        return np.sum(edges.run(partial(_neighbours_sums, values)), axis=0)

    degrees = spread(np.ones(len(ids)))
    by_id.unpersist()
    values = degrees if start == "degree" else np.random.default_rng(0).standard_normal(len(ids))
    values = values / np.abs(values).sum()
    last_change = np.inf
    for _ in range(most_rounds):
        means = spread(values) / np.where(degrees, degrees, 1)
        means /= np.abs(means).sum()
        change, values = np.abs(means - values).sum(), means
        if abs(change - last_change) <= _SETTLED / len(ids):
            break
        last_change = change
    edges.unpersist()

    points = LocalPoints([Block(values[None] * len(ids))])
    centres = kmeans.run_until_converged(points, seeding.kmeans_parallel(points, k, 0), 100, 0, False)[-1].centres
    nearest = np.abs(values * len(ids) - np.sort(centres, axis=0)).argmin(axis=0)
    return list(zip(ids.tolist(), nearest.tolist()))


def _in_blocks(records: Iterator[tuple[int, int, float]]) -> Iterator[Edges]:
    while some := list(islice(records, _EDGES_IN_A_BLOCK)):
        firsts, seconds, weights = zip(*some)
        similarities = np.array(weights, float)
        require((similarities >= 0).all(), "A similarity is negative, NULL or NaN.")
        yield np.array(firsts, np.int64), np.array(seconds, np.int64), similarities


def _numbered(ids: np.ndarray, edges: Edges) -> Edges:
    """An edge from a vertex to itself does not count."""
    firsts, seconds, similarities = edges
    return np.searchsorted(ids, firsts), np.searchsorted(ids, seconds), similarities * (firsts != seconds)


def _neighbours_sums(values: np.ndarray, blocks: Iterable[Edges]) -> np.ndarray:
    sums = np.zeros(len(values))
    for firsts, seconds, similarities in blocks:
        sums += np.bincount(firsts, similarities * values[seconds], len(values))
        sums += np.bincount(seconds, similarities * values[firsts], len(values))
    return sums
