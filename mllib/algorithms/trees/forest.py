"""Finished trees, as arrays. They predict from the features' values, and need no bins."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mllib.algorithms.blocks import Features, dense
from mllib.algorithms.trees.binning import Bins
from mllib.algorithms.trees.growing import Node, Settings

LEFT, RIGHT = 0, 1


class Forest(NamedTuple):
    """One or more trees. A tree's nodes lie together, with its leaves from left to right and its root last."""

    # For each tree
    roots: np.ndarray
    weights: np.ndarray
    # For each node
    children: np.ndarray  # the left and the right; a leaf is both of its own
    feature: np.ndarray
    threshold: np.ndarray  # a value up to this goes left; NaN where the feature is categorical
    left_categories: np.ndarray  # a column for each category, and a last one for those unknown, which go right
    value: np.ndarray  # the prediction
    depth: np.ndarray
    # Only pyspark.ml's models use and save these two.
    totals: np.ndarray = np.empty(0)  # as in a histogram
    gain: np.ndarray = np.empty(0)

    def leaves(self, points: Features) -> np.ndarray:
        """The leaf that each point (a column) reaches in each tree (a row). All go down together, a level at a time."""
        tested_features, row_of_node = np.unique(self.feature, return_inverse=True)
        table = dense(points[tested_features])
        columns = np.arange(points.shape[1])
        category_count = self.left_categories.shape[1] - 1  # it is also the column for an unknown category
        nodes = np.repeat(self.roots[:, None], len(columns), axis=1)
        while not np.array_equal(self.children[nodes, LEFT], nodes):
            values = table[row_of_node[nodes], columns]
            goes_left = values <= self.threshold[nodes]
            if category_count:
                is_known = np.isin(values, np.arange(category_count))
                categories = np.where(is_known, values, category_count).astype(int)
                goes_left |= self.left_categories[nodes, categories]
            nodes = self.children[nodes, np.where(goes_left, LEFT, RIGHT)]
        return nodes

    def span(self, tree: int) -> slice:
        """Where that tree's nodes are."""
        start = self.roots[tree - 1] + 1 if tree else 0
        return slice(start, self.roots[tree] + 1)

    def tree(self, number: int) -> Forest:
        """A forest of that tree alone."""
        span = self.span(number)
        return Forest(
            roots=self.roots[[number]] - span.start,
            weights=np.ones(1),
            children=self.children[span] - span.start,
            feature=self.feature[span],
            threshold=self.threshold[span],
            left_categories=self.left_categories[span],
            value=self.value[span],
            depth=self.depth[span],
            totals=self.totals[span],
            gain=self.gain[span],
        )

    def describe(self, node: int, indent: int) -> Iterator[str]:
        """The lines of `toDebugString` for a node and all below it."""
        margin = " " * indent
        left, right = self.children[node]
        if left == node:
            yield f"{margin}Predict: {self.value[node]}\n"
            return
        threshold = self.threshold[node]
        if np.isnan(threshold):
            categories = ",".join(f"{category}.0" for category in np.flatnonzero(self.left_categories[node]))
            left_test, right_test = f"in {{{categories}}}", f"not in {{{categories}}}"
        else:
            left_test, right_test = f"<= {threshold}", f"> {threshold}"
        yield f"{margin}If (feature {self.feature[node]} {left_test})\n"
        yield from self.describe(left, indent + 1)
        yield f"{margin}Else (feature {self.feature[node]} {right_test})\n"
        yield from self.describe(right, indent + 1)


class _FinishedNode(NamedTuple):
    """One node's item in each of a forest's arrays, in their order."""

    children: tuple[int, int]
    feature: int
    threshold: float
    left_categories: np.ndarray
    value: float
    depth: int
    totals: np.ndarray
    gain: float


def assemble(trees: list[tuple[list[Node], int]], weights: list[float], bins: Bins, settings: Settings) -> Forest:
    """A forest from grown trees, each of which is given as a list of nodes and the number of its root."""
    finished: list[_FinishedNode] = []
    category_columns = int(bins.counts[bins.is_categorical].max(initial=0)) + 1
    no_categories = np.zeros(category_columns, bool)

    def add_leaf(node: Node, value: float) -> int:
        place = len(finished)
        finished.append(_FinishedNode((place, place), 0, np.inf, no_categories, value, node.depth, node.totals, 0.0))
        return place

    def add_subtree(nodes: list[Node], number: int) -> int:
        """Add a node after all that is below it, and return its place."""
        node = nodes[number]
        value = float(settings.criterion.prediction(node.totals))
        if node.left == number:
            return add_leaf(node, value)

        start = len(finished)
        left = add_subtree(nodes, node.left)
        right = add_subtree(nodes, node.left + 1)
        both_are_leaves = len(finished) == start + 2
        if settings.prunes and both_are_leaves and finished[left].value == finished[right].value:
            shared_value = finished[right].value
            del finished[start:]
            return add_leaf(node, shared_value)

        left_bins = np.flatnonzero(~node.goes_right)
        thresholds = bins.thresholds[node.row]
        if thresholds is None:
            threshold = np.nan
            categories = np.isin(np.arange(category_columns), left_bins)
        else:
            threshold = thresholds[left_bins[-1]]
            categories = no_categories
        feature = bins.features[node.row]
        finished.append(
            _FinishedNode((left, right), feature, threshold, categories, value, node.depth, node.totals, node.gain)
        )
        return len(finished) - 1

    roots = [add_subtree(nodes, root) for nodes, root in trees]
    node_arrays = [np.array(column) for column in zip(*finished)]
    return Forest(np.array(roots), np.array(weights, float), *node_arrays)
