"""What the models of `pyspark.mllib` share."""

from __future__ import annotations

import secrets
from typing import TYPE_CHECKING, Any, TypeVar, overload

from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from mllib.linalg.vectors import Vector, VectorLike, as_vector

if TYPE_CHECKING:
    from mllib.algorithms.points import Points

Estimator = TypeVar("Estimator")


class Predictor:
    """A model that predicts one number for a point. A subclass defines `predict_one`."""

    @overload
    def predict(self, x: RDD) -> RDD: ...

    @overload
    def predict(self, x: VectorLike) -> float: ...

    def predict(self, x: RDD | VectorLike) -> RDD | float:
        """The prediction for one point or, for an RDD of points, an RDD of predictions."""
        if isinstance(x, RDD):
            return x.map(self.predict)
        return self.predict_one(as_vector(x))

    def predict_one(self, point: Vector) -> float:
        """The prediction for one vector."""
        raise NotImplementedError


def as_fitted(estimator: Estimator, **attributes: Any) -> Estimator:
    """A scikit-learn estimator, with these attributes set as if `fit` had found them."""
    vars(estimator).update(attributes)
    return estimator


def require_classes(points: Points, count: int) -> None:
    """Check that every label is one of `count` classes. Points whose labels are plain numbers always pass."""
    unknown = points.summary.labels.keys() - set(range(count))
    if unknown:
        raise InputError(f"Labels must be whole numbers from 0 to {count - 1}, but one is {min(unknown)}.")


def numpy_seed(seed: int | None) -> int:
    """The seed as a number that NumPy accepts, or a random one for None."""
    return secrets.randbits(32) if seed is None else seed % 2**64
