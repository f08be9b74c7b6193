"""Linear regression by the normal equations. One pass reduces the points to features × features, for the driver."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from mllib.algorithms import decomposition
from mllib.algorithms.blocks import Block
from mllib.algorithms.linear import Model
from mllib.algorithms.points import Points


class Moments(NamedTuple):
    """It stands in for a `Problem` of squared loss, whose gradient then needs no job."""

    points: Points
    covariance: np.ndarray  # among the features
    with_label: np.ndarray
    label_mean: float
    label_variance: float
    intercept: bool
    l1: float
    l2: float
    margins: int = 1

    def gradient(self, model: Model) -> tuple[float, np.ndarray, np.ndarray]:
        weights, mean = model.weights[0], self.points.summary.mean
        bias, slopes = weights @ mean + model.intercepts - self.label_mean, self.covariance @ weights - self.with_label
        loss = (self.label_variance + weights @ (slopes - self.with_label) + bias[0] ** 2) / 2
        return loss, (slopes + bias * mean)[None], bias

    def solved(self, units: np.ndarray) -> tuple[Model, np.ndarray]:
        """Without an L1 penalty: the model, and the diagonal of (XᵀWX)⁻¹, with any intercept's last.

        Features that repeat one another share their weight, and a constant one has none.
        """
        summary = self.points.summary
        mean, scales = (
            summary.mean,
            np.divide(1, np.sqrt(summary.variance), np.zeros(len(units)), where=summary.scatter > 0),
        )
        system, targets = self.covariance + np.diag(self.l2 * units), self.with_label
        if not self.intercept:
            system, targets = system + np.outer(mean, mean), targets + mean * self.label_mean
        inverse = np.linalg.pinv(system * (both := np.outer(scales, scales)), 1e-13, hermitian=True) * both
        weights = inverse @ targets
        diagonal = np.append(np.diag(inverse), [1 + mean @ inverse @ mean] * self.intercept) / summary.weight
        return Model(weights[None], np.array([(self.label_mean - weights @ mean) * self.intercept])), diagonal


def moments(points: Points, label_mean: float) -> tuple[np.ndarray, np.ndarray]:
    """The features' covariance, and each one's with the label."""
    summary = points.summary
    (with_label,) = points.total(partial(_with_label, summary.mean, label_mean))
    return decomposition.gramian(points, summary.mean) / summary.weight, with_label / summary.weight


def _with_label(mean: np.ndarray, label_mean: float, blocks: Iterable[Block]) -> tuple[np.ndarray]:
    total = np.zeros(len(mean))
    for block in blocks:
        offsets = (block.targets() - label_mean) * block.weights_of()
        total += block.features @ offsets - mean * offsets.sum()
    return (total,)


def labels_of(points: Points) -> tuple[float, float]:
    """Their mean and their variance, as of a whole population."""
    summary = Points.of(points.blocks.map(lambda block: Block(block.targets()[None], weights=block.weights))).summary
    return float(summary.mean[0]), float(summary.scatter[0] / summary.weight)
