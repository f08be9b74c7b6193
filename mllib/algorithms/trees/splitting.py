"""On the driver: choosing the split of a node that has the highest information gain.

gain = impurity(node) - (weight(left) · impurity(left) + weight(right) · impurity(right)) / weight(node)
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mllib.algorithms.trees.binning import Bins
from mllib.algorithms.trees.histograms import CLASS_WEIGHTS, POINTS, SUM, SUM_OF_SQUARES, WEIGHT

PURE = 1e-15  # a node with less impurity than this is not split


class Criterion(NamedTuple):
    """How splits are judged. Its methods take arrays whose last axis has the totals that histograms.py describes."""

    impurity_name: str  # "gini", "entropy" or "variance"
    min_points: int = 1  # in each child
    min_gain: float = 0.0
    min_weight: float = 0.0  # of each child

    @property
    def is_regression(self) -> bool:
        return self.impurity_name == "variance"

    def weight(self, totals: np.ndarray) -> np.ndarray:
        """The points' weight. It is never quite 0, so it is safe to divide by."""
        weight = totals[..., WEIGHT] if self.is_regression else totals[..., CLASS_WEIGHTS].sum(axis=-1)
        return np.maximum(weight, 1e-30)

    def prediction(self, totals: np.ndarray) -> np.ndarray:
        """The mean label, or the heaviest class."""
        if self.is_regression:
            return totals[..., SUM] / self.weight(totals)
        return totals[..., CLASS_WEIGHTS].argmax(axis=-1)

    def impurity(self, totals: np.ndarray) -> np.ndarray:
        """The labels' variance or, with p each class's share, Gini's Σ p (1 - p) or the entropy -Σ p log₂ p."""
        weight = self.weight(totals)
        if self.is_regression:
            return (totals[..., SUM_OF_SQUARES] - totals[..., SUM] ** 2 / weight) / weight
        shares = totals[..., CLASS_WEIGHTS] / weight[..., None]
        if self.impurity_name == "gini":
            return (shares * (1 - shares)).sum(axis=-1)
        return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)

    def gains(self, node: np.ndarray, lefts: np.ndarray) -> np.ndarray:
        """Each split's gain, from the totals of the node and of each left child. It is -∞ for one not allowed."""
        children = np.array([lefts, node - lefts])
        weights = self.weight(children)
        gains = self.impurity(node) - (weights * self.impurity(children)).sum(axis=0) / self.weight(node)
        is_large_enough = (children[..., POINTS] >= self.min_points) & (weights >= self.min_weight)
        is_allowed = is_large_enough.all(axis=0) & (gains >= self.min_gain)
        return np.where(is_allowed, gains, -np.inf)


class Split(NamedTuple):
    gain: float
    column: int  # the feature, as its place among the node's histograms
    goes_right: np.ndarray  # for each bin


def best_split(histograms: np.ndarray, rows: np.ndarray, bins: Bins, criterion: Criterion) -> Split | None:
    """The best split of a node, or None if none gains anything.

    `histograms` is indexed by feature, bin and total. `rows` says which of the binned features those are.
    """
    node_totals = histograms[0].sum(axis=0)
    if not len(rows) or criterion.impurity(node_totals) < PURE:
        return None
    is_categorical = bins.is_categorical[rows]
    candidates = []
    if _is_multiclass(node_totals, criterion):
        # With more than two classes, no order of the categories is sure to have the best split. So where a feature has
        # few, every subset of them is tried.
        category_counts = bins.counts[rows]
        has_few = 2.0 ** category_counts.clip(max=99) <= bins.limit + 2
        for column in np.flatnonzero(is_categorical & has_few).tolist():
            candidates.append(_best_subset(histograms, column, category_counts[column], node_totals, criterion))
    candidates.append(_best_cut(histograms, is_categorical, node_totals, criterion))
    best = max(candidates, key=lambda split: (split.gain, -split.column))
    return best if best.gain > 0 else None


def _is_multiclass(totals: np.ndarray, criterion: Criterion) -> bool:
    return not criterion.is_regression and totals[..., CLASS_WEIGHTS].shape[-1] > 2


def _best_cut(
    histograms: np.ndarray, is_categorical: np.ndarray, node_totals: np.ndarray, criterion: Criterion
) -> Split:
    """Line up each feature's bins, and cut the line in two. Numbers go by size, and categories by their centroids."""
    features, width, _ = histograms.shape
    orders = np.tile(np.arange(width), (features, 1))
    orders[is_categorical] = np.argsort(_centroids(histograms[is_categorical], criterion), kind="stable")
    lefts = np.take_along_axis(histograms, orders[..., None], axis=1).cumsum(axis=1)
    gains = criterion.gains(node_totals, lefts)
    column, last_on_left = np.unravel_index(gains.argmax(), gains.shape)
    places_in_line = np.argsort(orders[column])
    return Split(gains[column, last_on_left], int(column), places_in_line > last_on_left)


def _best_subset(
    histograms: np.ndarray, column: int, categories: int, node_totals: np.ndarray, criterion: Criterion
) -> Split:
    """Try every way to divide one feature's categories in two. The last category always goes right."""
    bit_masks = np.arange(1, 2 ** (categories - 1))
    bits = np.arange(histograms.shape[1]).clip(max=62)
    goes_left = (bit_masks[:, None] >> bits) & 1  # a row for each subset, and a column for each bin
    gains = criterion.gains(node_totals, goes_left @ histograms[column])
    return Split(gains.max(), column, goes_left[gains.argmax()] == 0)


def _centroids(histograms: np.ndarray, criterion: Criterion) -> np.ndarray:
    """What categories are ordered by: their mean label or, with more than two classes, their impurity."""
    has_two_classes = not criterion.is_regression and histograms[..., CLASS_WEIGHTS].shape[-1] == 2
    if criterion.is_regression or has_two_classes:
        # With the labels 0 and 1, the weight of class 1 is the sum of the labels, and has the same place.
        centroids = histograms[..., SUM] / criterion.weight(histograms)
    else:
        centroids = criterion.impurity(histograms)
    return np.where(histograms[..., POINTS] > 0, centroids, np.inf)  # empty bins go last
