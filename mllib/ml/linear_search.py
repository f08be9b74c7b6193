"""The search for a linear model's weights, which the classifiers and the regression share."""

from __future__ import annotations

from typing import Any

import numpy as np

from mllib.algorithms import lbfgs, linear, search
from mllib.ml.builtin_stage import BuiltInStage


def minimise(
    estimator: BuiltInStage, problem: Any, start: linear.Model | None = None
) -> tuple[linear.Model, list[float]]:
    """The best weights that L-BFGS finds, and the objective at the start and after each iteration."""
    max_iterations = estimator.getOrDefault("maxIter")
    result = lbfgs.fit(
        problem,
        penalise_standardised=estimator.getOrDefault("standardization"),
        max_rounds=max_iterations,
        tolerance=estimator.getOrDefault("tol"),
        start=start,
    )
    return result.model, [result.starting_loss, *result.losses[:max_iterations]]


def minimise_within(
    estimator: BuiltInStage, problem: linear.Problem, lowest: np.ndarray, highest: np.ndarray
) -> tuple[linear.Model, list[float]]:
    """As `minimise`, within bounds. Those have a row for each margin: its weights, and then its intercept."""
    variance = problem.points.summary.variance
    l2 = problem.l2 * (variance if estimator.getOrDefault("standardization") else 1)
    units = np.append(np.where(variance, np.sqrt(variance), 1), 1)  # the search runs on features of variance 1

    def as_model(vector: np.ndarray) -> linear.Model:
        rows = vector.reshape(lowest.shape) / units
        return linear.Model(rows[:, :-1], rows[:, -1])

    def objective(vector: np.ndarray) -> tuple[float, np.ndarray]:
        model = as_model(vector)
        gradient = problem.gradient(model)
        assert gradient is not None
        slopes = np.column_stack([gradient.by_weight + l2 * model.weights, gradient.by_intercept * problem.intercept])
        return gradient.loss + (l2 * model.weights**2).sum() / 2, (slopes / units).ravel()

    bounds = np.column_stack([(lowest * units).ravel(), (highest * units).ravel()])
    start = np.zeros(len(bounds)).clip(*bounds.T)
    limits = estimator.getOrDefault("maxIter"), estimator.getOrDefault("tol")
    found, history = search.minimise(objective, start, *limits, bounds)
    return as_model(found), history
