"""Label propagation: in each step, every vertex takes the commonest label among its neighbours, or the lowest such."""

import numpy as np
from scipy.sparse import csr_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, Ends, interleaved, on_each


def propagate_labels(graph: Adjacency, steps: int) -> np.ndarray:
    blocks, labels = graph.rearranged(_both_ways, count_repeats=True), graph.places
    for _ in range(steps):
        previous, labels = labels, interleaved(on_each(blocks, _commonest, labels))
        if np.array_equal(labels, previous):
            break
    blocks.unpersist()
    return labels


def _both_ways(sources: np.ndarray, targets: np.ndarray) -> Ends:
    return np.concatenate([sources, targets]), np.concatenate([targets, sources])


def _commonest(block: EdgeBlock, labels: np.ndarray) -> np.ndarray:
    edges, chosen = block.matrix(), labels[block.rows].copy()
    votes = csr_array((edges.data, labels[edges.indices], edges.indptr), edges.shape, copy=True)
    votes.sum_duplicates()
    voters = np.flatnonzero(np.diff(votes.indptr))
    scores = votes.data.astype(int) * len(labels) - votes.indices  # more votes, and then a lower label
    chosen[voters] = -np.maximum.reduceat(scores, votes.indptr[voters]) % len(labels)
    return chosen
