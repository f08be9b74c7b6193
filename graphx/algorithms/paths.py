"""Shortest paths to landmarks, by a breadth-first search backwards from all of them at once.

Each step is one job, and only the *frontier* is sent: the vertices that the step before reached for the first time.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, on_each_block

UNREACHED = -1


def hops_to(graph: Adjacency, landmarks: Sequence[int]) -> np.ndarray:
    """The fewest edges from each vertex (a row) to each landmark (a column), or `UNREACHED`."""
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
