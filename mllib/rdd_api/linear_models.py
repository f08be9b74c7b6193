"""What the linear classifiers and regressions share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms import sgd
from mllib.algorithms.linear import Problem
from mllib.algorithms.losses import Loss
from mllib.algorithms.points import Points
from mllib.linalg.vectors import Vector, VectorLike, as_vector
from mllib.rdd_api.models import Predictor, require_classes
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location


class LinearModel(Predictor, Saveable):
    """A model that predicts from the margin  weights · x + intercept."""

    def __init__(self, weights: VectorLike, intercept: float) -> None:
        self.weights = as_vector(weights)
        self.intercept = float(intercept)

    def margin(self, point: Vector) -> float:
        """weights · point + intercept"""
        return self.weights.dot(point) + self.intercept

    def predict_one(self, point: Vector) -> float:
        return self.margin(point)

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"weights": self.weights.toArray(), "intercept": self.intercept}

    def __repr__(self) -> str:
        return f"(weights={self.weights}, intercept={self.intercept})"


class Penalty(NamedTuple):
    """The strengths in  l1 · Σ|w| + l2/2 · Σw²."""

    l1: float = 0.0
    l2: float = 0.0

    @classmethod
    def of(cls, kind: str | None, strength: float) -> Penalty:
        """From `regType` and `regParam`."""
        require(kind in ("l1", "l2", "none", None), f"regType must be 'l1', 'l2' or None, not {kind!r}.")
        require(strength >= 0, f"regParam must not be negative, but is {strength}.")
        if kind == "l1":
            return cls(l1=strength)
        if kind == "l2":
            return cls(l2=strength)
        return cls()


def starting_weights(given: VectorLike | None, size: int) -> np.ndarray:
    """`initialWeights`, or else zeros."""
    weights = np.zeros(size) if given is None else as_vector(given).toArray()
    require(len(weights) == size, f"initialWeights must have {size} values, not {len(weights)}.")
    return weights


def train_with_sgd(
    data: RDD,
    loss: Loss,
    penalty: Penalty,
    *,
    iterations: int,
    step: float,
    share: float,
    start: VectorLike | None,
    intercept: bool,
    tolerance: float,
    check_binary_labels: bool = False,
) -> tuple[np.ndarray, float]:
    """The weights and the intercept that gradient descent finds for an RDD of `LabeledPoint`s."""
    with Points.from_records(data, "classes" if check_binary_labels else "numbers") as points:
        require_classes(points, 2)
        problem = Problem(points, loss, intercept=intercept, l1=penalty.l1, l2=penalty.l2)
        model = sgd.fit(problem, starting_weights(start, points.dimensions), iterations, step, share, tolerance)
    return model.weights[0], model.intercepts[0]
