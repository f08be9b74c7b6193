"""Shortest paths: to landmarks in hops, and from one vertex over edges that have lengths."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, interleaved, on_each_block

UNREACHED = -1


def hops_to(graph: Adjacency, landmarks: Sequence[int]) -> np.ndarray:
    """The fewest edges from each vertex (a row) to each landmark (a column), or `UNREACHED`.

    It is a breadth-first search, backwards from all of them at once. Each step is one job, and only the *frontier* is
    sent: the vertices that the step before reached for the first time.
    """
    hops = np.full((graph.vertex_count, len(landmarks)), UNREACHED, np.int32)
    # The frontier, as pairs of a vertex and the search that has just reached it. Each landmark has a search.
    vertices = np.array(landmarks, int)
    searches = np.arange(len(landmarks))
    distance = 0
    while len(vertices):
        hops[vertices, searches] = distance
        frontier = csr_array((np.ones(len(vertices), bool), (searches, vertices)), (len(landmarks), graph.vertex_count))
        first, *others = on_each_block(graph.blocks, _one_step_back, frontier)
        searches, vertices = sum(others, first).nonzero()
        is_new = hops[vertices, searches] == UNREACHED
        vertices = vertices[is_new]
        searches = searches[is_new]
        distance += 1
    return hops


def _one_step_back(block: EdgeBlock, frontier: csr_array) -> csr_array:
    """For each search (a row), the vertices that have an edge in this block to its frontier."""
    return (frontier[:, block.rows] @ block.matrix()).astype(bool)


def distances_from(graph: Adjacency, start: int) -> Iterator[np.ndarray]:
    """The Bellman-Ford algorithm. It yields the distances at the start, and after each round that shortens any.

        distance(v) = the least of  distance(v)  and  distance(u) + length(u → v), over u → v

    A round is one job. After round r, every path of up to r edges has been tried. An edge with no length has 1.
    """
    distances = np.full(graph.vertex_count, np.inf)
    distances[start] = 0
    while True:
        yield distances
        offered = interleaved(on_each_block(graph.blocks, _shortest_offers, distances[: graph.senders]))
        if not (offered < distances).any():
            return
        distances = np.minimum(distances, offered)


def _shortest_offers(block: EdgeBlock, distances: np.ndarray) -> np.ndarray:
    """For each of the block's vertices, the shortest way that ends with one of its in-edges."""
    by_edge = distances[block.sources] + (1 if block.lengths is None else block.lengths)
    offers = np.full(block.row_count, np.inf)
    has_edges = block.in_degrees() > 0
    offers[has_edges] = np.minimum.reduceat(by_edge, block.row_starts[:-1][has_edges])
    return offers
