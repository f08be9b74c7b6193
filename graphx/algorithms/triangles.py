"""Counting the triangles through each vertex.

Each edge is turned to point at the end with fewer neighbours. A triangle is then found once, as an edge whose ends
have an in-neighbour in common, and no vertex has more than √(2 · edges) in-neighbours to compare.
"""

import operator
from functools import partial

import numpy as np

from engine.api.broadcast import Broadcast
from graphx.arrays.adjacency import Adjacency, EdgeBlock, Ends

COMPARED_AT_ONCE = 2_000_000


def count(graph: Adjacency) -> np.ndarray:
    degrees = graph.out_degrees + graph.send(np.ones(graph.senders))
    standing = graph.blocks.context.broadcast(np.argsort(np.argsort(degrees)).astype(np.int32))
    blocks = graph.rearranged(partial(_downhill, standing), count_repeats=False)
    blocks.count()  # cached first, since every block is in many pairs
    pairs = blocks.cartesian(blocks).coalesce(blocks.getNumPartitions())
    counts = pairs.map(_through_each).reduce(operator.add)
    blocks.unpersist()
    return counts


def _downhill(standing: Broadcast, sources: np.ndarray, targets: np.ndarray) -> Ends:
    sources, targets = sources[sources != targets], targets[sources != targets]
    is_right = standing.value[sources] > standing.value[targets]
    return np.where(is_right, sources, targets), np.where(is_right, targets, sources)


def _through_each(pair: tuple[EdgeBlock, EdgeBlock]) -> np.ndarray:
    """For the edges from the second block's vertices to the first's."""
    lower, upper = pair
    step, counts = lower.rows.step, np.zeros(lower.senders, int)
    edges = lower.sources % step == upper.rows.start
    sources, targets = lower.sources[edges], lower.targets()[edges]
    work = np.diff(upper.row_starts)[sources // step] + np.diff(lower.row_starts)[targets // step]
    cuts = np.searchsorted(np.cumsum(work), np.arange(COMPARED_AT_ONCE, work.sum(), COMPARED_AT_ONCE))
    for some_sources, some_targets in zip(np.split(sources, cuts), np.split(targets, cuts)):
        edge, third = upper.matrix()[some_sources // step].multiply(lower.matrix()[some_targets // step]).nonzero()
        counts += np.bincount(np.concatenate([some_sources[edge], some_targets[edge], third]), minlength=len(counts))
    return counts
