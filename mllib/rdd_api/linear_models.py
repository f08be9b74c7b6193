"""What the linear classifiers and regressions share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError, require
from mllib.algorithms import sgd
from mllib.algorithms.linear import Problem
from mllib.algorithms.losses import Loss
from mllib.algorithms.points import Points
from mllib.linalg.vectors import Vector, as_vector
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.io.filesystem import Location


class Predictor:
    def predict(self, x: Any) -> Any:
        """For one point, or for each in an RDD."""
        return x.map(self.predict) if isinstance(x, RDD) else self.predict_one(as_vector(x))

    def predict_one(self, point: Vector) -> Any:
        raise NotImplementedError


class LinearModel(Predictor, Saveable):
    def __init__(self, weights: Any, intercept: float) -> None:
        self.weights, self.intercept = as_vector(weights), float(intercept)

    def predict_one(self, point: Vector) -> Any:
        return self.weights.dot(point) + self.intercept

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"weights": self.weights.toArray(), "intercept": self.intercept}

    def __repr__(self) -> str:
        return f"(weights={self.weights}, intercept={self.intercept})"


def fitted(estimator: Any, **attributes: Any) -> Any:
    """A scikit-learn estimator, as if `fit` had found these."""
    vars(estimator).update(attributes)
    return estimator


def penalties(kind: str | None, strength: float) -> dict[str, Any]:
    require(kind in ("l1", "l2", "none", None), f"regType must be 'l1', 'l2' or None, not {kind!r}.")
    require(strength >= 0, f"regParam must not be negative, but is {strength}.")
    return {kind: strength} if kind in ("l1", "l2") else {}


def require_classes(points: Points, count: int) -> None:
    if wrong := points.summary.labels.keys() - set(range(count)):
        raise InputError(f"Labels must be whole numbers from 0 to {count - 1}, but one is {min(wrong)}.")


def starting_weights(given: Any, size: int) -> np.ndarray:
    weights = np.zeros(size) if given is None else as_vector(given).toArray()
    require(len(weights) == size, f"initialWeights must have {size} values, not {len(weights)}.")
    return weights


def descend(
    data: RDD,
    loss: Loss,
    iterations: int,
    step: float,
    share: float,
    start: Any,
    penalty: dict[str, Any],
    intercept: bool,
    tolerance: float,
    binary: bool = False,
) -> tuple[np.ndarray, float]:
    """The weights and the intercept."""
    with Points.from_records(data, "classes" if binary else "numbers") as points:
        require_classes(points, 2)
        problem = Problem(points, loss, intercept=intercept, **penalty)
        model = sgd.fit(problem, starting_weights(start, points.dimensions), iterations, step, share, tolerance)
    return model.weights[0], model.intercepts[0]
