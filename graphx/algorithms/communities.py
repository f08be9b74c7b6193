"""Communities, by label propagation.

Every vertex starts with a label of its own. In each step it takes the commonest label among its neighbours, whichever
way the edges point. A tie goes to the lowest label.
"""

import numpy as np
from scipy.sparse import csr_array

from graphx.arrays.adjacency import Adjacency, EdgeBlock, Ends, interleaved, on_each_block


def propagate_labels(graph: Adjacency, steps: int) -> np.ndarray:
    """Each vertex's label, as the place of an id, after so many steps or when no label changes."""
    blocks = graph.rearranged(_both_ways, count_repeats=True)
    labels = graph.places
    for _ in range(steps):
        previous = labels
        labels = interleaved(on_each_block(blocks, _commonest_labels, previous))
        if np.array_equal(labels, previous):
            break
    blocks.unpersist()
    return labels


def _both_ways(sources: np.ndarray, targets: np.ndarray) -> Ends:
    return np.concatenate([sources, targets]), np.concatenate([targets, sources])


def _commonest_labels(block: EdgeBlock, labels: np.ndarray) -> np.ndarray:
    """The new labels of one block's vertices. One with no neighbours keeps its own."""
    edges = block.matrix()
    # A row for each vertex and a column for each label: how many of its neighbours have that label.
    votes = csr_array((edges.data, labels[edges.indices], edges.indptr), edges.shape, copy=True)
    votes.sum_duplicates()
    has_neighbours = np.flatnonzero(np.diff(votes.indptr))
    # One number orders the labels by more votes and then by a lower label, and the remainder gives the label back.
    label_count = len(labels)
    scores = votes.data.astype(int) * label_count - votes.indices
    best_scores = np.maximum.reduceat(scores, votes.indptr[has_neighbours])
    new_labels = labels[block.rows].copy()
    new_labels[has_neighbours] = -best_scores % label_count
    return new_labels
