"""Growing trees side by side, with as many nodes in each job as there is room for their histograms."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.trees import histograms, splitting
from mllib.algorithms.trees.binning import Bins
from mllib.algorithms.trees.splitting import Criterion

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

HISTOGRAM_VALUES = 2_000_000
MAX_DEPTH = 30


class Settings(NamedTuple):
    criterion: Criterion
    classes: int  # 0 for regression
    max_depth: int
    seed: int
    trees: int = 1
    features_per_node: int | None = None
    resamples: bool = False  # whether each tree sees its own draw of the points, with replacement
    share: float = 1  # of the points, for each tree
    prunes: bool = True


@dataclass
class Node:
    root: int
    depth: int
    totals: np.ndarray
    left: int  # itself, for a leaf
    goes_right: np.ndarray
    row: int = 0
    gain: float = 0


def grow(data: RDD, bins: Bins, settings: Settings) -> list[Node]:
    """From an RDD of `BinnedBlock`s. The roots come first, and children after their parents."""
    require(0 <= settings.max_depth <= MAX_DEPTH, f"maxDepth must be from 0 to {MAX_DEPTH}, not {settings.max_depth}.")
    generator, usable, stays = np.random.default_rng(settings.seed), len(bins.features), np.zeros(bins.width, bool)
    tried = min(settings.features_per_node or usable, usable)
    room = max(1, HISTOGRAM_VALUES // (max(1, tried) * bins.width * ((settings.classes or 3) + 1)))
    nodes = [Node(root, 0, np.empty(0), root, stays) for root in range(settings.trees)]
    waiting = deque(range(settings.trees))
    while batch := [waiting.popleft() for _ in range(min(room, len(waiting)))]:
        rows = np.array([np.sort(generator.choice(usable, tried, replace=False)) for _ in batch], int)
        counted: Any = sum(data.run(partial(histograms.count, _request(nodes, batch, rows, bins, settings))))
        for number, histogram, own_rows in zip(batch, counted, rows):
            node = nodes[number]
            node.totals = histogram[0].sum(axis=0)
            if settings.max_depth and (split := splitting.best(histogram, own_rows, bins, settings.criterion)):
                node.left, node.goes_right, node.row = len(nodes), split.goes_right, own_rows[split.column]
                node.gain = split.gain
                for side in (~split.goes_right, split.goes_right):
                    totals = histogram[split.column, side].sum(axis=0)
                    if node.depth + 1 < settings.max_depth and settings.criterion.impurity(totals) >= splitting.PURE:
                        waiting.append(len(nodes))
                    nodes.append(Node(node.root, node.depth + 1, totals, len(nodes), stays))
    return nodes


def routes(nodes: list[Node]) -> histograms.Routes:
    return histograms.Routes(*map(np.array, zip(*((node.row, node.left, node.goes_right) for node in nodes))))


def _request(
    nodes: list[Node], batch: list[int], rows: np.ndarray, bins: Bins, settings: Settings
) -> histograms.Request:
    slots = np.full(len(nodes), -1)
    slots[batch] = np.arange(len(batch))
    roots = sorted({nodes[number].root for number in batch})
    sampling = histograms.Sampling(settings.seed, settings.share, settings.resamples)
    return histograms.Request(routes(nodes), roots, slots, rows, bins.width, settings.classes, sampling)
