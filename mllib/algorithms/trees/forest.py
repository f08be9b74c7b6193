"""Finished trees, as arrays that predict from the features themselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mllib.algorithms.trees.binning import Bins
from mllib.algorithms.trees.growing import Node
from mllib.algorithms.trees.splitting import Criterion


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

    def predictions(self, point: np.ndarray) -> np.ndarray:
        """One from each tree."""
        nodes, unknown = self.roots, self.left_categories.shape[1] - 1
        while not np.array_equal(self.children[nodes, 0], nodes):
            values, thresholds = point[self.feature[nodes]], self.threshold[nodes]
            goes_left = values <= thresholds
            if unknown:
                categories = np.where(np.isin(values, np.arange(unknown)), values, unknown).astype(int)
                goes_left |= self.left_categories[nodes, categories]
            nodes = self.children[nodes, 1 - goes_left]
        return self.value[nodes]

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


def assemble(trees: list[tuple[list[Node], int]], weights: list[float], bins: Bins, criterion: Criterion) -> Forest:
    """Each tree is its nodes and its root. Two leaves that predict the same become one."""
    rows: list[tuple] = []
    width = int(bins.counts[bins.is_categorical].max(initial=0)) + 1

    def leaf(value: float, depth: int) -> int:
        rows.append(((len(rows), len(rows)), 0, np.inf, np.zeros(width, bool), value, depth))
        return len(rows) - 1

    def add(nodes: list[Node], number: int) -> int:
        node, size = nodes[number], len(rows)
        value = float(criterion.prediction(node.totals))
        if node.left == number:
            return leaf(value, node.depth)
        children = add(nodes, node.left), add(nodes, node.left + 1)
        if len(rows) == size + 2 and (agreed := rows[-1][4]) == rows[-2][4]:
            del rows[size:]
            return leaf(agreed, node.depth)
        thresholds, left = bins.thresholds[node.row], np.flatnonzero(~node.goes_right)
        threshold = np.nan if thresholds is None else thresholds[left[-1]]
        categories = np.isin(np.arange(width), left) & (thresholds is None)
        rows.append((children, bins.features[node.row], threshold, categories, value, node.depth))
        return len(rows) - 1

    roots = [add(*tree) for tree in trees]
    return Forest(np.array(roots), np.array(weights, float), *map(np.array, zip(*rows)))
