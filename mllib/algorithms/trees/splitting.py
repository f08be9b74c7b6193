"""On the driver: the split of a node that lowers its impurity most."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mllib.algorithms.trees.binning import Bins

PURE = 1e-15


class Criterion(NamedTuple):
    """`totals` has a histogram's sums along its last axis."""

    impurity_name: str
    min_points: int = 1
    min_gain: float = 0.0
    min_weight: float = 0.0

    @property
    def is_regression(self) -> bool:
        return self.impurity_name == "variance"

    def weight(self, totals: np.ndarray) -> np.ndarray:
        """Never 0, so that it can be divided by."""
        return np.maximum(totals[..., 0] if self.is_regression else totals[..., :-1].sum(axis=-1), 1e-30)

    def prediction(self, totals: np.ndarray) -> np.ndarray:
        return totals[..., 1] / self.weight(totals) if self.is_regression else totals[..., :-1].argmax(axis=-1)

    def impurity(self, totals: np.ndarray) -> np.ndarray:
        weight = self.weight(totals)
        if self.is_regression:
            return (totals[..., 2] - totals[..., 1] ** 2 / weight) / weight
        shares = totals[..., :-1] / weight[..., None]
        if self.impurity_name == "gini":
            return (shares * (1 - shares)).sum(axis=-1)
        return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)

    def gains(self, whole: np.ndarray, lefts: np.ndarray) -> np.ndarray:
        sides = np.array([lefts, whole - lefts])
        weights = self.weight(sides)
        gains = self.impurity(whole) - (weights * self.impurity(sides)).sum(axis=0) / self.weight(whole)
        are_large = ((sides[..., -1] >= self.min_points) & (weights >= self.min_weight)).all(axis=0)
        return np.where(are_large & (gains >= self.min_gain), gains, -np.inf)


class Split(NamedTuple):
    gain: float
    column: int  # of the histogram
    goes_right: np.ndarray  # for each bin


def best(histogram: np.ndarray, rows: np.ndarray, bins: Bins, criterion: Criterion) -> Split | None:
    """Bins are lined up and cut in two: numbers by size, and categories by their labels."""
    whole, everything = histogram[0].sum(axis=0), np.arange(bins.width)
    if not len(rows) or criterion.impurity(whole) < PURE:
        return None
    orders, categorical = np.tile(everything, (len(rows), 1)), bins.is_categorical[rows]
    orders[categorical] = np.argsort(_centroids(histogram[categorical], criterion), kind="stable")
    lefts = np.take_along_axis(histogram, orders[..., None], axis=1).cumsum(axis=1)
    gains = criterion.gains(whole, lefts)
    column, last = np.unravel_index(gains.argmax(), gains.shape)
    splits = [Split(gains[column, last], int(column), np.argsort(orders[column]) > last)]
    if len(whole) > 3 and not criterion.is_regression:
        # With several classes no order is sure to be best, so every subset of a few categories is tried.
        for index in np.flatnonzero(categorical & (2.0 ** bins.counts[rows].clip(max=99) <= bins.limit + 2)).tolist():
            subsets = np.arange(1, 2 ** (bins.counts[rows[index]] - 1))[:, None] >> everything.clip(max=62) & 1
            found = criterion.gains(whole, subsets @ histogram[index])
            splits.insert(-1, Split(found.max(), index, subsets[found.argmax()] == 0))
    chosen = max(splits, key=lambda split: (split.gain, -split.column))
    return chosen if chosen.gain > 0 else None


def _centroids(histograms: np.ndarray, criterion: Criterion) -> np.ndarray:
    points = histograms[..., -1]
    if criterion.is_regression or histograms.shape[-1] == 3:
        return np.where(points > 0, histograms[..., 1] / criterion.weight(histograms), np.inf)
    return np.where(points > 0, criterion.impurity(histograms), np.inf)
