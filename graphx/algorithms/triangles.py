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
    """The number of triangles through each vertex."""
    in_degrees = graph.send(np.ones(graph.senders))
    degrees = graph.out_degrees + in_degrees
    degree_ranks = graph.blocks.context.broadcast(np.argsort(np.argsort(degrees)).astype(np.int32))
    blocks = graph.rearranged(partial(_towards_lower_degree, degree_ranks), count_repeats=False)
    blocks.count()  # they are cached first, since every block is in many pairs
    pairs = blocks.cartesian(blocks).coalesce(blocks.getNumPartitions())
    counts = pairs.map(_count_in_pair).reduce(operator.add)
    blocks.unpersist()
    return counts


def _towards_lower_degree(degree_ranks: Broadcast, sources: np.ndarray, targets: np.ndarray) -> Ends:
    """The edges without loops, each pointing at its end of lower degree."""
    is_not_loop = sources != targets
    sources = sources[is_not_loop]
    targets = targets[is_not_loop]
    points_down = degree_ranks.value[sources] > degree_ranks.value[targets]
    return np.where(points_down, sources, targets), np.where(points_down, targets, sources)


def _count_in_pair(pair: tuple[EdgeBlock, EdgeBlock]) -> np.ndarray:
    """Each vertex's triangles, among those found at the edges from the second block's vertices to the first's."""
    target_block, source_block = pair
    block_count = target_block.block_count
    is_between = target_block.sources % block_count == source_block.number
    sources = target_block.sources[is_between]
    targets = target_block.targets()[is_between]

    # The edges are taken in batches, each with about so many in-neighbours to compare.
    comparisons = source_block.in_degrees()[sources // block_count] + target_block.in_degrees()[targets // block_count]
    batch_ends = np.arange(COMPARED_AT_ONCE, comparisons.sum(), COMPARED_AT_ONCE)
    cuts = np.searchsorted(np.cumsum(comparisons), batch_ends)

    counts = np.zeros(target_block.senders, int)
    for batch_sources, batch_targets in zip(np.split(sources, cuts), np.split(targets, cuts)):
        # A row for each edge, and a column for each in-neighbour of that end.
        of_sources = source_block.matrix()[batch_sources // block_count]
        of_targets = target_block.matrix()[batch_targets // block_count]
        edges, third_corners = of_sources.multiply(of_targets).nonzero()
        corners = np.concatenate([batch_sources[edges], batch_targets[edges], third_corners])
        counts += np.bincount(corners, minlength=len(counts))
    return counts
