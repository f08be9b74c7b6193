"""Isotonic regression."""

from __future__ import annotations

from typing import Any

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.io.filesystem import Location
from mllib.algorithms import isotonic as pooling
from mllib.linalg.vectors import VectorLike
from mllib.saving import Saveable

__all__ = ["IsotonicRegression", "IsotonicRegressionModel"]


class IsotonicRegressionModel(Saveable):
    """Straight lines between `predictions` at `boundaries`. Beyond the first and the last it is level."""

    def __init__(self, boundaries: np.ndarray, predictions: np.ndarray, isotonic: bool) -> None:
        self.boundaries = np.asarray(boundaries, float)
        self.predictions = np.asarray(predictions, float)
        self.isotonic = isotonic

    def predict(self, x: RDD | float | VectorLike) -> Any:
        """The prediction for a value of the feature, or for each in an RDD or a vector."""
        if isinstance(x, RDD):
            return x.map(self.predict)
        predicted = np.interp(np.asarray(x, float), self.boundaries, self.predictions)
        return predicted if predicted.ndim else float(predicted)

    def stored(self, directory: Location) -> dict[str, Any]:
        return dict(vars(self))


class IsotonicRegression:
    """Fits a function of one feature that may have any shape, so long as it never falls."""

    @classmethod
    def train(cls, data: RDD, isotonic: bool = True) -> IsotonicRegressionModel:
        """Fit an RDD of `(label, feature, weight)`. With `isotonic=False` the function never rises."""
        return IsotonicRegressionModel(*pooling.fit(data, isotonic), isotonic)
