"""Linear regression by the normal equations:  (cov(X, X) + l2 · I) w = cov(X, y).

The executors reduce the points to those two covariances, and the driver solves for the weights w.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from mllib.algorithms import decomposition
from mllib.algorithms.blocks import Block
from mllib.algorithms.linear import Gradient, Model
from mllib.algorithms.points import Points


class Moments(NamedTuple):
    """All that squared loss needs to know of the data. It stands in for a `Problem`, and its gradient takes no job."""

    points: Points
    covariance: np.ndarray  # cov(X, X)
    with_label: np.ndarray  # cov(X, y)
    label_mean: float
    label_variance: float
    intercept: bool
    l1: float
    l2: float
    margins: int = 1

    def gradient(self, model: Model) -> Gradient:
        """Half the mean squared error, which is (the errors' variance + their mean²) / 2, and its gradient."""
        weights = model.weights[0]
        mean = self.points.summary.mean
        mean_error = weights @ mean + model.intercepts - self.label_mean
        with_error = self.covariance @ weights - self.with_label  # cov(X, error)
        error_variance = self.label_variance + weights @ (with_error - self.with_label)
        loss = (error_variance + mean_error[0] ** 2) / 2
        return Gradient(loss, (with_error + mean_error * mean)[None], mean_error)

    def solve(self, units: np.ndarray) -> tuple[Model, np.ndarray]:
        """The best model without an L1 penalty, and the diagonal of (XᵀWX)⁻¹, with any intercept's item last.

        `units` multiplies each feature's L2 penalty. Features that repeat one another share their weight, and a
        constant feature has none.
        """
        summary = self.points.summary
        mean = summary.mean
        system = self.covariance + np.diag(self.l2 * units)
        right_side = self.with_label
        if not self.intercept:  # the moments are then taken about 0, and not about the means
            system = system + np.outer(mean, mean)
            right_side = right_side + mean * self.label_mean

        # The system is standardised while it is inverted, so that the cut-off does not depend on the features' units.
        scales = np.divide(1, np.sqrt(summary.variance), np.zeros(len(units)), where=summary.scatter > 0)
        scaling = np.outer(scales, scales)
        inverse = np.linalg.pinv(system * scaling, 1e-13, hermitian=True) * scaling

        weights = inverse @ right_side
        diagonal = np.diag(inverse)
        intercept = 0.0
        if self.intercept:
            intercept = self.label_mean - weights @ mean
            diagonal = np.append(diagonal, 1 + mean @ inverse @ mean)
        return Model(weights[None], np.array([intercept])), diagonal / summary.weight


def moments(points: Points, label_mean: float) -> tuple[np.ndarray, np.ndarray]:
    """Two jobs: cov(X, X) and cov(X, y)."""
    summary = points.summary
    (with_label,) = points.total(partial(_with_label, summary.mean, label_mean))
    return decomposition.gramian(points, summary.mean) / summary.weight, with_label / summary.weight


def _with_label(mean: np.ndarray, label_mean: float, blocks: Iterable[Block]) -> tuple[np.ndarray]:
    total = np.zeros(len(mean))
    for block in blocks:
        offsets = (block.targets() - label_mean) * block.point_weights()
        total += block.features @ offsets - mean * offsets.sum()
    return (total,)


def label_mean_and_variance(points: Points) -> tuple[float, float]:
    """One job: the labels' mean, and their variance as that of a whole population."""
    labels_as_points = points.blocks.map(lambda block: Block(block.targets()[None], weights=block.weights))
    summary = Points.of(labels_as_points).summary
    return float(summary.mean[0]), float(summary.scatter[0] / summary.weight)
