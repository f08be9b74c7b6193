"""Minimising any smooth objective by L-BFGS. SciPy searches on the driver, and each gradient is one job."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from parameters to a value, and its gradient
Loss = Callable[[np.ndarray, Block], tuple[float, np.ndarray]]  # the same, as a total over one block


def mean_loss(points: Points, loss: Loss, parameters: np.ndarray) -> tuple[float, np.ndarray]:
    total, gradient = points.total(partial(_of_partition, loss, parameters))
    return total / points.summary.weight, gradient / points.summary.weight


def _of_partition(loss: Loss, parameters: np.ndarray, blocks: Iterable[Block]) -> tuple[float, np.ndarray]:
    total, gradient = 0.0, np.zeros_like(parameters)
    for block in blocks:
        block_loss, block_gradient = loss(parameters, block)
        total += block_loss
        gradient += block_gradient
    return total, gradient


def standardising_scales(points: Points) -> np.ndarray:
    """What each feature is multiplied by to have a variance of 1. That of a constant feature is 0."""
    deviations = np.sqrt(points.summary.variance)
    return np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 0)


def minimise(
    objective: Objective, start: np.ndarray, most_rounds: int, tolerance: float, bounds: np.ndarray | None = None
) -> tuple[np.ndarray, list[float]]:
    """It also gives the value at the start, and after each round. `bounds` has a row for each parameter."""
    from scipy.optimize import OptimizeResult, minimize  # slow to import

    def note(intermediate_result: OptimizeResult) -> None:
        history.append(float(intermediate_result.fun))

    history = [float(objective(start)[0])]
    if not most_rounds:
        return start, history
    options = {"maxiter": most_rounds, "ftol": tolerance**2, "gtol": tolerance}
    found = minimize(objective, start, method="L-BFGS-B", jac=True, bounds=bounds, callback=note, options=options)
    return found.x, history
