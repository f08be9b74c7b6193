"""Training a linear model by gradient descent, step for step as Spark does it."""

import numpy as np

from engine.core.errors import require
from mllib.algorithms.linear import Model, Problem


@np.errstate(all="ignore")  # too long a step overflows, which shows in the weights
def fit(problem: Problem, start: np.ndarray, rounds: int, step: float, share: float, tolerance: float) -> Model:
    """Round t moves by `step / √t`. The intercept is one more weight, which starts at 1 and is penalised too."""
    require(step > 0 and rounds >= 0, "step must be above 0, and iterations must not be negative.")
    require(0 < share <= 1, f"miniBatchFraction must be above 0 and at most 1, but is {share}.")
    weights: np.ndarray = np.append(start, float(problem.intercept))
    moves = 0
    for number in range(1, rounds + 1):
        if (found := problem.gradient(_model(weights), share, seed=number)) is None:
            continue
        _, by_weight, by_intercept = found
        length, previous = step / number**0.5, weights
        weights = weights * (1 - length * problem.l2) - length * np.append(by_weight, by_intercept * problem.intercept)
        weights = np.sign(weights) * np.maximum(0, np.abs(weights) - length * problem.l1)
        moves += 1
        if moves > 1 and np.linalg.norm(weights - previous) < tolerance * max(1, float(np.linalg.norm(weights))):
            break
    return _model(weights)


def _model(weights: np.ndarray) -> Model:
    return Model(weights[None, :-1], weights[-1:])
