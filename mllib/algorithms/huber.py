"""Regression that outliers pull less (Owen, 2007). It learns the residuals' scale σ along with the weights.

It minimises the mean of  σ · (1 + H(residual / σ)) / 2,  where H(z) is z² up to ε, and grows only linearly beyond.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from mllib.algorithms import search
from mllib.algorithms.blocks import Block
from mllib.algorithms.linear import Model
from mllib.algorithms.points import Points

_LEAST_SCALE = 1e-12


class Huber(NamedTuple):
    epsilon: float
    has_intercept: bool
    penalties: np.ndarray  # L2, for each feature


def fit(points: Points, huber: Huber, most_rounds: int, tolerance: float) -> tuple[Model, float, list[float]]:
    """The model, σ, and the objective after each round. The search runs on standardised features."""
    scales, centre = search.standardising_scales(points), points.summary.mean * huber.has_intercept
    penalties = np.append(huber.penalties * scales**2, [0, 0])

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = search.mean_loss(points, partial(_loss, huber, scales, centre), parameters)
        return loss + penalties @ parameters**2 / 2, gradient + penalties * parameters

    start = np.append(np.zeros(points.dimensions + 1), 1)
    bounds = np.array([(-np.inf, np.inf)] * (points.dimensions + 1) + [(_LEAST_SCALE, np.inf)])
    found, history = search.minimise(objective, start, most_rounds, tolerance, bounds)
    weights = found[:-2] * scales
    return Model(weights[None], found[-2:-1] - weights @ centre), float(found[-1]), history


def _loss(
    huber: Huber, scales: np.ndarray, centre: np.ndarray, parameters: np.ndarray, block: Block
) -> tuple[float, np.ndarray]:
    coefficients, (intercept, sigma), weights = parameters[:-2] * scales, parameters[-2:], block.point_weights()
    z = (block.targets() - coefficients @ block.features + coefficients @ centre - intercept) / sigma
    capped = z.clip(-huber.epsilon, huber.epsilon)
    slopes = -weights * capped
    of_coefficients = (block.features @ slopes - centre * slopes.sum()) * scales
    gradient = np.append(of_coefficients, [huber.has_intercept * slopes.sum(), weights @ (1 - capped**2) / 2])
    return sigma * (weights @ (1 + capped * (2 * z - capped))) / 2, gradient
