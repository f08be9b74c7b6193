"""Hops to landmarks, by a breadth-first search backwards from all of them at once. Only its frontier moves."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, on_each

UNREACHED = -1


def hops_to(graph: Adjacency, landmarks: Sequence[int]) -> np.ndarray:
    """A row for each vertex, and a column for each landmark."""
    hops = np.full((graph.vertex_count, len(landmarks)), UNREACHED, np.int32)
    vertices, columns = np.array(landmarks, int), np.arange(len(landmarks))
    for distance in itertools.count():
        if not len(vertices):
            break
        hops[vertices, columns] = distance
        frontier = csr_array((np.ones(len(vertices), bool), (columns, vertices)), hops.shape[::-1])
        first, *others = on_each(graph.blocks, _one_step_back, frontier)
        columns, vertices = sum(others, first).nonzero()
        is_new = hops[vertices, columns] == UNREACHED
        vertices, columns = vertices[is_new], columns[is_new]
    return hops


def _one_step_back(block: EdgeBlock, frontier: csr_array) -> csr_array:
    return (frontier[:, block.rows] @ block.matrix()).astype(bool)
