"""Logistic regression under `pyspark.mllib`'s names."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from engine.rdd.rdd import RDD
from mllib import logistic
from mllib.blocks import Points
from mllib.linalg import DenseVector

__all__ = ["LogisticRegressionModel", "LogisticRegressionWithLBFGS"]


class LogisticRegressionModel:
    def __init__(self, weights: Any, intercept: float, numFeatures: int, numClasses: int) -> None:
        if numClasses != 2:
            raise NotImplementedError("Only numClasses=2 is supported.")
        self.weights, self.intercept = DenseVector(weights), float(intercept)
        self.numFeatures, self.numClasses = numFeatures, numClasses
        self.threshold: float | None = 0.5

    def setThreshold(self, value: float) -> None:
        self.threshold = value

    def clearThreshold(self) -> None:
        """Have `predict` give probabilities."""
        self.threshold = None

    def predict(self, x: Any) -> Any:
        """0 or 1, for one point or for each in an RDD."""
        if isinstance(x, RDD):
            return x.map(self.predict)
        margin = self.weights.dot(x) + self.intercept
        probability = math.exp(min(margin, 0)) / (1 + math.exp(-abs(margin)))
        return probability if self.threshold is None else int(probability > self.threshold)


class LogisticRegressionWithLBFGS:
    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        initialWeights: Any = None,
        regParam: float = 0.0,
        regType: str | None = "l2",
        intercept: bool = False,
        corrections: int = 10,
        tolerance: float = 1e-6,
        validateData: bool = True,
        numClasses: int = 2,
    ) -> LogisticRegressionModel:
        """Fit an RDD of `LabeledPoint`s, whose labels are always checked to be 0 or 1."""
        if numClasses != 2 or regType not in ("l2", None):
            raise NotImplementedError("Only numClasses=2, with regType 'l2' or None, is supported.")
        points = Points.from_records(data, labelled=True)
        if wrong := points.summary.labels.keys() - {0, 1}:
            raise ValueError(f"Labels must be 0 or 1, but one is {wrong.pop()}.")
        model = logistic.fit(
            points,
            {0.0: 0, 1.0: 1},
            regularization=regParam if regType else 0.0,
            penalise_standardised=True,
            intercept=intercept,
            max_rounds=iterations,
            tolerance=tolerance,
            corrections=corrections,
            start=None if initialWeights is None else np.asarray(initialWeights, dtype=float),
        ).model
        points.blocks.unpersist()
        return LogisticRegressionModel(model.weights[0], model.intercepts[0], model.weights.shape[1], 2)
