"""The search for a linear model's weights, which the classifiers and the regression share."""

from __future__ import annotations

from typing import Any

from mllib.algorithms import lbfgs, linear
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
