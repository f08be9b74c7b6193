"""Training a linear model by mini-batch gradient descent, step for step as Spark does it."""

import numpy as np

from engine.core.errors import require
from mllib.algorithms.linear import Model, Problem


@np.errstate(all="ignore")  # too long a step overflows, which shows in the weights
def fit(problem: Problem, start: np.ndarray, rounds: int, step: float, share: float, tolerance: float) -> Model:
    """Round t takes the gradient g of a random `share` of the points, and with the rate η = step / √t it sets

        w = w · (1 - η · l2) - η · g

    An L1 penalty then moves each weight η · l1 towards 0, and not past it. The intercept is one more weight, which
    starts at 1 and is penalised too. It stops early when a round changes w by less than `tolerance` times its length.
    """
    require(step > 0 and rounds >= 0, "step must be above 0, and iterations must not be negative.")
    require(0 < share <= 1, f"miniBatchFraction must be above 0 and at most 1, but is {share}.")
    weights: np.ndarray = np.append(start, 1.0 if problem.intercept else 0.0)
    updates = 0
    for round_number in range(1, rounds + 1):
        gradient = problem.gradient(_model(weights), share, seed=round_number)
        if gradient is None:  # the sample was empty
            continue
        by_intercept = gradient.by_intercept if problem.intercept else 0.0
        rate = step / round_number**0.5
        previous = weights
        weights = weights * (1 - rate * problem.l2) - rate * np.append(gradient.by_weight, by_intercept)
        weights = np.sign(weights) * np.maximum(0, np.abs(weights) - rate * problem.l1)
        updates += 1
        change = np.linalg.norm(weights - previous)
        if updates > 1 and change < tolerance * max(1, float(np.linalg.norm(weights))):
            break
    return _model(weights)


def _model(weights: np.ndarray) -> Model:
    """The last of the weights is the intercept."""
    return Model(weights[None, :-1], weights[-1:])
