"""A factorisation machine (Rendle, 2010), whose score is  b + w · x + Σᵢ<ⱼ (vᵢ · vⱼ) xᵢ xⱼ.

Each feature has a few factors v, so even a pair of features that never occur together has a weight. The sum over pairs
is  ½ Σ_f ((v_f · x)² - v_f² · x²),  which takes no longer than a linear model for each factor.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mllib.algorithms.blocks import Block, Features
from mllib.algorithms.points import Points

_MOMENTUM, _SQUARES_MOMENTUM, _TINY = 0.9, 0.999, 1e-8  # Adam's usual constants


class Machine(NamedTuple):
    """Its arrays are views of one vector."""

    factors: np.ndarray  # a row for each feature
    linear: np.ndarray
    intercept: np.ndarray  # of one number

    @classmethod
    def of(cls, vector: np.ndarray, features: int) -> Machine:
        return cls(vector[: -features - 1].reshape(features, -1), vector[-features - 1 : -1], vector[-1:])

    def scores(self, points: Features) -> np.ndarray:
        pairs = ((self.factors.T @ points) ** 2).sum(axis=0) - (self.factors**2).sum(axis=1) @ (points * points)
        return self.intercept + self.linear @ points + pairs / 2


class Training(NamedTuple):
    is_classifier: bool  # if so, it minimises log loss, and otherwise squared error
    factor_count: int
    has_linear: bool
    has_intercept: bool
    penalty: float
    share: float  # of the points, in each round
    first_spread: float
    rounds: int
    step: float
    tolerance: float
    uses_adam: bool
    seed: int


def fit(points: Points, training: Training) -> tuple[np.ndarray, list[float]]:
    """The machine's vector, and the loss that each round started from. Each round is one job."""
    features = points.dimensions
    vector = np.zeros(features * (training.factor_count + 1) + 1)
    factors = Machine.of(vector, features).factors
    factors += np.random.default_rng(training.seed).normal(0, training.first_spread, factors.shape)
    mean_gradient, mean_square = np.zeros_like(vector), np.zeros_like(vector)
    history = []
    for number in range(1, training.rounds + 1):
        by_partition = points.gather(partial(_gradient, training, vector, features, number))
        loss, gradient, weight = (sum(items) for items in zip(*by_partition))
        if not weight:
            continue
        history.append(float(loss / weight))
        gradient = gradient / weight
        if training.uses_adam:
            mean_gradient += (1 - _MOMENTUM) * (gradient - mean_gradient)
            mean_square += (1 - _SQUARES_MOMENTUM) * (gradient**2 - mean_square)
            size = np.sqrt(mean_square / (1 - _SQUARES_MOMENTUM**number)) + _TINY
            move = training.step * mean_gradient / (1 - _MOMENTUM**number) / size + training.penalty * vector
        else:
            move = training.step / np.sqrt(number) * (gradient + training.penalty * vector)
        vector = vector - move
        if np.linalg.norm(move) < training.tolerance * max(1.0, float(np.linalg.norm(vector))):
            break
    return vector, history or [0.0]


def _gradient(
    training: Training, vector: np.ndarray, features: int, number: int, partition: int, blocks: Iterable[Block]
) -> list[tuple[float, np.ndarray, float]]:
    generator = np.random.default_rng([training.seed, number, partition])
    gradient, loss, weight = np.zeros_like(vector), 0.0, 0.0
    machine, (of_factors, of_linear, of_intercept) = Machine.of(vector, features), Machine.of(gradient, features)
    for whole_block in blocks:
        block = whole_block.sampled(training.share, generator) if training.share < 1 else whole_block
        points, labels, weights = block.features, block.targets(), block.point_weights()
        scores = machine.scores(points)
        if training.is_classifier:
            losses, slopes = np.logaddexp(0, scores) - labels * scores, expit(scores) - labels
        else:
            losses, slopes = (scores - labels) ** 2, 2 * (scores - labels)
        slopes = slopes * weights
        of_factors += points @ (machine.factors.T @ points * slopes).T
        of_factors -= machine.factors * ((points * points) @ slopes)[:, None]
        of_linear += training.has_linear * (points @ slopes)
        of_intercept += training.has_intercept * slopes.sum()
        loss += losses @ weights
        weight += weights.sum()
    return [(loss, gradient, weight)]
