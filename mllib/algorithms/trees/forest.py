"""Finished trees, as arrays that predict from the features themselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mllib.algorithms.blocks import Features, dense
from mllib.algorithms.trees.binning import Bins
from mllib.algorithms.trees.growing import Node, Settings


class Forest(NamedTuple):
    """For each tree its root and weight; and the rest for each node. A leaf is its own left and right child."""

    roots: np.ndarray
    weights: np.ndarray
    children: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # NaN where the feature is categorical
    left_categories: np.ndarray  # a column for each category, and a last one for those unknown, which go right
    value: np.ndarray
    depth: np.ndarray
    totals: np.ndarray = np.empty(0)  # as in a histogram. Only pyspark.ml's models use and save these two
    gain: np.ndarray = np.empty(0)

    def leaves(self, points: Features) -> np.ndarray:
        """A row for each tree, and a column for each point."""
        used, rows = np.unique(self.feature, return_inverse=True)
        table, everyone = dense(points[used]), np.arange(points.shape[1])
        nodes, unknown = np.repeat(self.roots[:, None], len(everyone), axis=1), self.left_categories.shape[1] - 1
        while not np.array_equal(self.children[nodes, 0], nodes):
            values = table[rows[nodes], everyone]
            goes_left = values <= self.threshold[nodes]
            if unknown:
                categories = np.where(np.isin(values, np.arange(unknown)), values, unknown).astype(int)
                goes_left |= self.left_categories[nodes, categories]
            nodes = self.children[nodes, 1 - goes_left]
        return nodes

    def span(self, tree: int) -> slice:
        """A tree's nodes are together, with its leaves from left to right, and its root last."""
        return slice(self.roots[tree - 1] + 1 if tree else 0, self.roots[tree] + 1)

    def tree(self, number: int) -> Forest:
        span = self.span(number)
        alone = Forest(self.roots[[number]] - span.start, np.ones(1), *(array[span] for array in self[2:]))
        return alone._replace(children=alone.children - span.start)

    def describe(self, node: int, indent: int) -> Iterator[str]:
        margin, feature = " " * indent, self.feature[node]
        if self.children[node, 0] == node:
            yield f"{margin}Predict: {self.value[node]}\n"
            return
        if np.isnan(self.threshold[node]):
            categories = "{" + ",".join(f"{kind}.0" for kind in np.flatnonzero(self.left_categories[node])) + "}"
            tests = f"in {categories}", f"not in {categories}"
        else:
            tests = f"<= {self.threshold[node]}", f"> {self.threshold[node]}"
        for word, test, child in zip(("If", "Else"), tests, self.children[node]):
            yield f"{margin}{word} (feature {feature} {test})\n"
            yield from self.describe(child, indent + 1)


def assemble(trees: list[tuple[list[Node], int]], weights: list[float], bins: Bins, settings: Settings) -> Forest:
    """Each tree is its nodes and its root. Two leaves that predict the same become one."""
    rows: list[tuple] = []
    width = int(bins.counts[bins.is_categorical].max(initial=0)) + 1

    def leaf(value: float, node: Node) -> int:
        rows.append(((len(rows), len(rows)), 0, np.inf, np.zeros(width, bool), value, node.depth, node.totals, 0.0))
        return len(rows) - 1

    def add(nodes: list[Node], number: int) -> int:
        node, size = nodes[number], len(rows)
        value = float(settings.criterion.prediction(node.totals))
        if node.left == number:
            return leaf(value, node)
        children = add(nodes, node.left), add(nodes, node.left + 1)
        if settings.prunes and len(rows) == size + 2 and (agreed := rows[-1][4]) == rows[-2][4]:
            del rows[size:]
            return leaf(agreed, node)
        thresholds, left = bins.thresholds[node.row], np.flatnonzero(~node.goes_right)
        threshold = np.nan if thresholds is None else thresholds[left[-1]]
        categories = np.isin(np.arange(width), left) & (thresholds is None)
        rows.append(
            (children, bins.features[node.row], threshold, categories, value, node.depth, node.totals, node.gain)
        )
        return len(rows) - 1

    roots = [add(*tree) for tree in trees]
    return Forest(np.array(roots), np.array(weights, float), *map(np.array, zip(*rows)))
