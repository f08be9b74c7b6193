"""On the executors: sending each point down the trees so far, and adding it to the histograms of where it ends up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.lineage.taskcontext import current_task
from mllib.algorithms.trees.binning import BinnedBlock


class Routes(NamedTuple):
    """For each node. A node's right child follows its left, and a leaf is its own left child."""

    row: np.ndarray  # of the binned block
    left: np.ndarray
    goes_right: np.ndarray  # for each bin

    def leaves(self, root: int, bins: np.ndarray) -> np.ndarray:
        nodes, everyone = np.full(bins.shape[1], root), np.arange(bins.shape[1])
        while not np.array_equal(lefts := self.left[nodes], nodes):
            nodes = lefts + self.goes_right[nodes, bins[self.row[nodes], everyone]]
        return nodes


class Sampling(NamedTuple):
    """How many times a tree sees each point."""

    seed: int
    share: float = 1
    with_replacement: bool = False

    def repeats(self, root: int, block: int, size: int) -> np.ndarray:
        """The same draw in every job, so nothing need be stored."""
        if self.share == 1 and not self.with_replacement:
            return np.ones(size)
        generator = np.random.default_rng([self.seed, root, current_task().partition, block])
        return generator.poisson(self.share, size) if self.with_replacement else generator.random(size) < self.share


class Request(NamedTuple):
    routes: Routes
    roots: list[int]
    slots: np.ndarray  # for each node, its place among the histograms, or -1
    rows: np.ndarray  # for each of those, the features that it may split on
    width: int
    classes: int  # 0 for regression
    sampling: Sampling


def count(request: Request, blocks: Iterable[BinnedBlock]) -> np.ndarray:
    """By node, feature and bin: each class's weight or, for regression, the weight, the sum and the sum of squares.

    Last comes the number of points.
    """
    nodes, features = request.rows.shape
    total = np.zeros((nodes, max(1, features), request.width, (request.classes or 3) + 1))
    for number, block in enumerate(blocks):
        for root in request.roots:
            slots = request.slots[request.routes.leaves(root, block.bins)]
            repeats = request.sampling.repeats(root, number, len(slots))
            if len(chosen := np.flatnonzero((slots >= 0) & (repeats > 0))):
                _add(total, request, block, chosen, slots[chosen], repeats[chosen])
    return total


def _add(
    total: np.ndarray, request: Request, block: BinnedBlock, chosen: np.ndarray, slots: np.ndarray, repeats: np.ndarray
) -> None:
    span, targets = slice(slots.min(), slots.max() + 1), block.targets[chosen]
    starts, size = (slots - span.start) * request.width, (span.stop - span.start) * request.width
    weights = repeats * (1.0 if block.weights is None else block.weights[chosen])
    labels, moments = targets.astype(int), [] if request.classes else [weights * targets**power for power in range(3)]
    for column in range(total.shape[1]):
        cells = starts + block.bins[request.rows[slots, column], chosen] if len(block.bins) else starts
        if request.classes:
            found = np.bincount(cells * request.classes + labels, weights, size * request.classes).reshape(size, -1)
        else:
            found = np.column_stack([np.bincount(cells, moment, size) for moment in moments])
        counts = (
            found[:, : request.classes or 1].sum(axis=1) if block.weights is None else np.bincount(cells, repeats, size)
        )
        total[span, column] += np.column_stack([found, counts]).reshape(-1, *total.shape[2:])
