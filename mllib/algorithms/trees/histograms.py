"""On the executors: sending each point down the trees so far, and adding it to the histograms of the node it reaches.

A histogram has some *totals* for each bin of a feature, from which the impurity of any set of bins follows:

- for classification, the weight of each class, and then the number of points;
- for regression, Σw, Σwy and Σwy² (w is a point's weight and y its label), and then the number of points.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.lineage.taskcontext import current_task
from mllib.algorithms.trees.binning import BinnedBlock
from mllib.algorithms.trees.sparse_bins import SparseBins

# Places among the totals
WEIGHT, SUM, SUM_OF_SQUARES = 0, 1, 2  # for regression
CLASS_WEIGHTS = slice(None, -1)  # for classification
POINTS = -1


def total_count(classes: int) -> int:
    """How many totals a bin has. `classes` is 0 for regression."""
    return classes + 1 if classes else 4


class Routes(NamedTuple):
    """The trees so far, with an item for each node. A right child's number is one more than the left child's."""

    row: np.ndarray  # the feature that it tests, as a row of a binned block
    left: np.ndarray  # its left child; a leaf is its own
    goes_right: np.ndarray  # for each bin of that feature; all False for a leaf

    def leaves(self, root: int, bins: np.ndarray | SparseBins) -> np.ndarray:
        """The leaf that each point reaches. All the points go down together, one level at a time."""
        points = np.arange(bins.shape[1])
        nodes = np.full(len(points), root)
        while True:
            left_children = self.left[nodes]
            if np.array_equal(left_children, nodes):
                return nodes
            tested_bins = bins[self.row[nodes], points]
            nodes = left_children + self.goes_right[nodes, tested_bins]


class Sampling(NamedTuple):
    """How each tree draws its own sample of the points."""

    seed: int
    share: float = 1
    with_replacement: bool = False

    def repeats(self, root: int, block: int, size: int) -> np.ndarray:
        """How many times a tree sees each point of a block. Every job makes the same draw, so none is stored."""
        if self.share == 1 and not self.with_replacement:
            return np.ones(size)
        generator = np.random.default_rng([self.seed, root, current_task().partition, block])
        if self.with_replacement:
            return generator.poisson(self.share, size)
        return generator.random(size) < self.share


class Request(NamedTuple):
    """The driver's request for the histograms of a batch of nodes."""

    routes: Routes
    roots: list[int]  # of the trees that have a node in the batch
    places: np.ndarray  # for every node, its place in the batch, or -1
    rows: np.ndarray  # for each node in the batch, the features that it may split on
    width: int  # the most bins that a feature has
    classes: int  # 0 for regression
    sampling: Sampling


def count(request: Request, blocks: Iterable[BinnedBlock]) -> np.ndarray:
    """One partition's histograms, indexed by node of the batch, feature, bin and total."""
    nodes, features = request.rows.shape
    # With no feature to split on, there is still one histogram, since the driver needs the node's totals.
    histograms = np.zeros((nodes, max(1, features), request.width, total_count(request.classes)))
    for block_number, block in enumerate(blocks):
        for root in request.roots:
            places = request.places[request.routes.leaves(root, block.bins)]
            repeats = request.sampling.repeats(root, block_number, len(places))
            chosen = np.flatnonzero((places >= 0) & (repeats > 0))
            if isinstance(block.bins, SparseBins):
                _add_sparse_points(histograms, request, block, np.where(repeats > 0, places, -1), repeats)
            elif len(chosen):
                _add_points(histograms, request, block, chosen, places[chosen], repeats[chosen])
    return histograms


def _add_points(
    histograms: np.ndarray,
    request: Request,
    block: BinnedBlock,
    chosen: np.ndarray,
    places: np.ndarray,
    repeats: np.ndarray,
) -> None:
    """Add the chosen points of a block, each to the histograms of the node at its place in the batch."""
    classes = request.classes
    # Each pair of a node and a bin is a numbered cell, so that one `bincount` serves all the nodes.
    nodes = slice(places.min(), places.max() + 1)
    first_cells = (places - nodes.start) * request.width
    cell_count = (nodes.stop - nodes.start) * request.width

    targets = block.targets[chosen]
    weights = repeats * (1.0 if block.weights is None else block.weights[chosen])
    if classes:
        labels = targets.astype(int)
    else:
        moments = [weights, weights * targets, weights * targets**2]

    for column in range(histograms.shape[1]):
        cells = first_cells
        if len(block.bins):
            cells = first_cells + block.bins[request.rows[places, column], chosen]
        if classes:
            sums = np.bincount(cells * classes + labels, weights, cell_count * classes).reshape(cell_count, -1)
        else:
            sums = np.column_stack([np.bincount(cells, moment, cell_count) for moment in moments])
        if block.weights is not None:
            point_counts = np.bincount(cells, repeats, cell_count)
        else:  # the weights are the counts
            point_counts = sums.sum(axis=1) if classes else sums[:, WEIGHT]
        totals = np.column_stack([sums, point_counts])
        histograms[nodes, column] += totals.reshape(-1, request.width, totals.shape[1])


def _add_sparse_points(
    histograms: np.ndarray, request: Request, block: BinnedBlock, places: np.ndarray, repeats: np.ndarray
) -> None:
    """Only stored values are counted. The bin of 0 then gets what is left of the node's totals."""
    assert isinstance(block.bins, SparseBins)
    weights = repeats * (1.0 if block.weights is None else block.weights)
    if request.classes:
        amounts = [weights * (block.targets == label) for label in range(request.classes)]
    else:
        amounts = [weights, weights * block.targets, weights * block.targets**2]
    totals_of_points = np.array([*amounts, repeats])
    for place in np.unique(places[places >= 0]):
        rows, is_here = request.rows[place], places == place
        columns, points, bins = block.bins.stored_in(rows)
        kept = is_here[points]
        cells, size = columns[kept] * request.width + bins[kept], len(rows) * request.width
        sums = [np.bincount(cells, amount, size) for amount in totals_of_points[:, points[kept]]]
        counted = np.column_stack(sums).astype(float).reshape(histograms.shape[1:])
        zeros = totals_of_points @ is_here - counted.sum(axis=1)
        zeros[zeros[:, POINTS] == 0] = 0  # whatever rounding has left
        counted[np.arange(len(rows)), block.bins.zero_bins[rows]] += zeros
        histograms[place] += counted
