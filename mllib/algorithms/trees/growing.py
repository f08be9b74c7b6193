"""Growing trees side by side, breadth first. Each job counts histograms for as many nodes as there is room for."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.trees import histograms, splitting
from mllib.algorithms.trees.binning import Bins
from mllib.algorithms.trees.splitting import Criterion

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

HISTOGRAM_VALUES = 2_000_000  # the most numbers that a task returns
MAX_DEPTH = 30


class Settings(NamedTuple):
    criterion: Criterion
    classes: int  # 0 for regression
    max_depth: int
    seed: int
    trees: int = 1
    features_per_node: int | None = None  # how many a node draws at random to choose from; None for all
    resamples: bool = False  # whether each tree sees its own draw of the points, with replacement
    share: float = 1  # of the points, for each tree
    prunes: bool = True  # whether sibling leaves that predict the same are merged


@dataclass
class Node:
    """A node of a growing tree. Nodes refer to one another by their places in one list."""

    root: int
    depth: int
    totals: np.ndarray  # of its points, as in a histogram
    left: int  # its left child, which the right child follows; a leaf is its own
    goes_right: np.ndarray  # for each bin of the feature that it tests
    row: int = 0  # that feature, as a row of a binned block
    gain: float = 0


def grow(data: RDD, bins: Bins, settings: Settings) -> list[Node]:
    """Grow trees on an RDD of `BinnedBlock`s. In the result the roots come first, and children after their parents."""
    require(0 <= settings.max_depth <= MAX_DEPTH, f"maxDepth must be from 0 to {MAX_DEPTH}, not {settings.max_depth}.")
    generator = np.random.default_rng(settings.seed)
    feature_count = len(bins.features)
    features_per_node = min(settings.features_per_node or feature_count, feature_count)
    values_per_node = max(1, features_per_node) * bins.width * histograms.total_count(settings.classes)
    nodes_per_job = max(1, HISTOGRAM_VALUES // values_per_node)

    def draw_features() -> np.ndarray:
        return np.sort(generator.choice(feature_count, features_per_node, replace=False))

    no_bins = np.zeros(bins.width, bool)
    nodes = [Node(root, depth=0, totals=np.empty(0), left=root, goes_right=no_bins) for root in range(settings.trees)]
    waiting = deque(range(settings.trees))  # the leaves that may be worth splitting
    while waiting:
        batch = [waiting.popleft() for _ in range(min(nodes_per_job, len(waiting)))]
        rows = np.array([draw_features() for _ in batch], int)
        counted = _count_histograms(data, nodes, batch, rows, bins, settings)
        for number, node_histograms, node_rows in zip(batch, counted, rows):
            for child in _split_node(nodes, number, node_histograms, node_rows, bins, settings):
                if _can_split(nodes[child], settings):
                    waiting.append(child)
    return nodes


def _count_histograms(
    data: RDD, nodes: list[Node], batch: list[int], rows: np.ndarray, bins: Bins, settings: Settings
) -> np.ndarray:
    """One job: the histograms of the nodes in the batch, each for the features in its line of `rows`."""
    places = np.full(len(nodes), -1)
    places[batch] = np.arange(len(batch))
    roots = sorted({nodes[number].root for number in batch})
    sampling = histograms.Sampling(settings.seed, settings.share, settings.resamples)
    request = histograms.Request(routes(nodes), roots, places, rows, bins.width, settings.classes, sampling)
    first, *others = data.run(partial(histograms.count, request))
    return sum(others, first)


def _split_node(
    nodes: list[Node], number: int, node_histograms: np.ndarray, rows: np.ndarray, bins: Bins, settings: Settings
) -> list[int]:
    """Give a leaf two children, if any split gains something, and return their numbers."""
    node = nodes[number]
    node.totals = node_histograms[0].sum(axis=0)
    if settings.max_depth == 0:
        return []
    split = splitting.best_split(node_histograms, rows, bins, settings.criterion)
    if split is None:
        return []
    node.left = len(nodes)
    node.goes_right = split.goes_right
    node.row = rows[split.column]
    node.gain = split.gain
    no_bins = np.zeros(bins.width, bool)
    for child_bins in (~split.goes_right, split.goes_right):
        totals = node_histograms[split.column, child_bins].sum(axis=0)
        nodes.append(Node(node.root, node.depth + 1, totals, left=len(nodes), goes_right=no_bins))
    return [node.left, node.left + 1]


def _can_split(node: Node, settings: Settings) -> bool:
    return node.depth < settings.max_depth and bool(settings.criterion.impurity(node.totals) >= splitting.PURE)


def routes(nodes: list[Node]) -> histograms.Routes:
    """The trees as arrays, for the executors."""
    return histograms.Routes(
        row=np.array([node.row for node in nodes]),
        left=np.array([node.left for node in nodes]),
        goes_right=np.array([node.goes_right for node in nodes]),
    )
