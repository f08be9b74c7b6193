"""The accelerated failure time model:  log(time) = b + w · x + σ ε,  where time has a Weibull distribution.

A censored row says only that the event came later than its time. With z = (log(time) - b - w · x) / σ, a row's negative
log-likelihood is  exp(z)  if it is censored, and otherwise  exp(z) - z + log σ.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from engine.core.errors import require
from mllib.algorithms import search
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points

_LARGEST_EXPONENT = 200  # a wild step of the search must not overflow


def with_log_times(block: Block) -> Block:
    """A block has its censor flags as its labels' second row."""
    times, events = block.targets()
    require((times > 0).all(), "A survival time must be above 0.")
    require(np.isin(events, (0, 1)).all(), "The censor column must be 1 where the event happened, and otherwise 0.")
    return block._replace(labels=np.array([np.log(times), events]))


def fit(points: Points, has_intercept: bool, most_rounds: int, tolerance: float) -> tuple[np.ndarray, float, float]:
    """The coefficients, the intercept and σ. The search runs on standardised features."""
    scales = search.standardising_scales(points)
    centre = points.summary.mean * has_intercept
    loss = partial(_loss, scales, centre, has_intercept)
    found, _ = search.minimise(
        partial(search.mean_loss, points, loss), np.zeros(points.dimensions + 2), most_rounds, tolerance
    )
    coefficients = found[:-2] * scales
    return coefficients, float(found[-2] - coefficients @ centre), float(np.exp(found[-1]))


def _loss(
    scales: np.ndarray, centre: np.ndarray, has_intercept: bool, parameters: np.ndarray, block: Block
) -> tuple[float, np.ndarray]:
    coefficients, (intercept, log_sigma) = parameters[:-2] * scales, parameters[-2:]
    log_times, events = block.targets()
    z = (log_times - coefficients @ block.features + coefficients @ centre - intercept) / np.exp(log_sigma)
    hazards = np.exp(z.clip(max=_LARGEST_EXPONENT))
    slopes = (events - hazards) / np.exp(log_sigma)
    of_coefficients = (block.features @ slopes - centre * slopes.sum()) * scales
    gradient = np.append(of_coefficients, [has_intercept * slopes.sum(), events.sum() + (events - hazards) @ z])
    return float(hazards.sum() + events @ (log_sigma - z)), gradient
