"""Logistic regression, linear support vector machines, and naive Bayes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.core.errors import require
from mllib.algorithms import lbfgs, losses, naive_bayes
from mllib.algorithms.linear import Model, Problem
from mllib.algorithms.points import Points
from mllib.linalg.vectors import Vector
from mllib.rdd_api.linear_models import (
    LinearModel,
    Predictor,
    descend,
    fitted,
    penalties,
    require_classes,
    starting_weights,
)
from mllib.rdd_api.regression import LabeledPoint
from mllib.saving import Saveable

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from engine.io.filesystem import Location

__all__ = [
    "LabeledPoint",
    "LogisticRegressionModel",
    "LogisticRegressionWithLBFGS",
    "LogisticRegressionWithSGD",
    "NaiveBayes",
    "NaiveBayesModel",
    "SVMModel",
    "SVMWithSGD",
]


class LinearClassificationModel(LinearModel):
    threshold: float | None

    def setThreshold(self, value: float) -> None:
        self.threshold = value

    def clearThreshold(self) -> None:
        """Have `predict` give scores, where there are two classes."""
        self.threshold = None

    def decide(self, score: float) -> float:
        return score if self.threshold is None else int(score > self.threshold)

    def stored(self, directory: Location) -> dict[str, Any]:
        return super().stored(directory) | {"threshold": None if self.threshold is None else float(self.threshold)}

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        threshold = fields.pop("threshold")
        (model := cls(**fields)).threshold = threshold
        return model


def _as_classifier(estimator: Any, weights: np.ndarray, intercepts: Any) -> Any:
    classes, features = np.arange(max(2, len(weights))), weights.shape[1]
    return fitted(
        estimator, coef_=weights.copy(), intercept_=np.array(intercepts), classes_=classes, n_features_in_=features
    )


class LogisticRegressionModel(LinearClassificationModel):
    """With more than two classes, `weights` has those of each but the first in turn, each with any intercept last."""

    def __init__(self, weights: Any, intercept: float, numFeatures: int, numClasses: int) -> None:
        super().__init__(weights, intercept)
        self.numFeatures, self.numClasses, self.threshold = int(numFeatures), int(numClasses), 0.5

    def _each_class(self) -> Model:
        table, weights = np.zeros((self.numClasses, self.numFeatures + 1)), self.weights.toArray()
        table[1:, : len(weights) // (self.numClasses - 1)] = weights.reshape(self.numClasses - 1, -1)
        return Model(table[:, :-1], table[:, -1])

    def predict_one(self, point: Vector) -> float:
        if self.numClasses > 2:
            weights, intercepts = self._each_class()
            return int((point.dot(weights.T) + intercepts).argmax())
        margin = super().predict_one(point)
        return self.decide(math.exp(min(margin, 0)) / (1 + math.exp(-abs(margin))))

    def stored(self, directory: Location) -> dict[str, Any]:
        return super().stored(directory) | {"numFeatures": self.numFeatures, "numClasses": self.numClasses}

    def to_sklearn(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        if self.numClasses > 2:
            return _as_classifier(LogisticRegression(), *self._each_class())
        require(self.threshold in (0.5, None), "scikit-learn's LogisticRegression has no threshold but 0.5.")
        return _as_classifier(LogisticRegression(), self.weights.toArray()[None], [self.intercept])

    def __repr__(self) -> str:
        about = ", ".join(f"{name} = {vars(self)[name]}" for name in ("intercept", "numFeatures", "numClasses"))
        return f"pyspark.mllib.LogisticRegressionModel: {about}, threshold = {self.threshold}"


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
        """The penalty is on the weights of standardised features. Labels are always checked."""
        require(numClasses > 1, f"numClasses must be at least 2, but is {numClasses}.")
        with Points.from_records(data, "classes") as points:
            require_classes(points, numClasses)
            size, rows, is_binary = points.dimensions, numClasses - 1, numClasses == 2
            width = size + (intercept and not is_binary)
            start = starting_weights(initialWeights, rows * width).reshape(rows, width)
            loss = losses.logistic if is_binary else losses.pivoted_softmax
            classes = {label: label for label in range(numClasses)}
            weights, intercepts = lbfgs.fit(
                Problem(points, loss, classes, rows, intercept, **penalties(regType, regParam)),
                penalise_standardised=True,
                penalise_intercept=not is_binary,
                max_rounds=iterations,
                tolerance=tolerance,
                corrections=corrections,
                start=Model(start[:, :size], start[:, size:].sum(axis=1)),
            ).model
        flat = np.column_stack([weights, intercepts])[:, :width].ravel()
        return LogisticRegressionModel(flat, intercepts[0] if is_binary else 0, size, numClasses)


class LogisticRegressionWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        regParam: float = 0.01,
        regType: str | None = "l2",
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LogisticRegressionModel:
        """For labels 0 and 1."""
        options = iterations, step, miniBatchFraction, initialWeights, penalties(regType, regParam), intercept
        weights, offset = descend(data, losses.logistic, *options, convergenceTol, binary=validateData)
        return LogisticRegressionModel(weights, offset, len(weights), 2)


class SVMModel(LinearClassificationModel):
    threshold = 0.0

    def predict_one(self, point: Vector) -> float:
        return self.decide(super().predict_one(point))

    def to_sklearn(self) -> Any:
        from sklearn.svm import LinearSVC

        return _as_classifier(LinearSVC(), self.weights.toArray()[None], [self.intercept - (self.threshold or 0)])


class SVMWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        regType: str | None = "l2",
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> SVMModel:
        """For labels 0 and 1."""
        options = iterations, step, miniBatchFraction, initialWeights, penalties(regType, regParam), intercept
        return SVMModel(*descend(data, losses.hinge, *options, convergenceTol, binary=validateData))


class NaiveBayesModel(Predictor, Saveable):
    """`pi` has the logarithm of each class's chance, and `theta` of each feature's within each class."""

    def __init__(self, labels: Any, pi: Any, theta: Any) -> None:
        self.labels, self.pi, self.theta = np.asarray(labels), np.asarray(pi), np.asarray(theta)

    def predict_one(self, point: Vector) -> float:
        require(len(point) == self.theta.shape[1], f"The model takes {self.theta.shape[1]} features, not {len(point)}.")
        present, counts = point.nonzeros()  # so that no 0 meets the logarithm of 0
        return self.labels[(self.pi + self.theta[:, present] @ counts).argmax()]

    def stored(self, directory: Location) -> dict[str, Any]:
        return dict(vars(self))


class NaiveBayes:
    @classmethod
    def train(cls, data: RDD, lambda_: float = 1.0) -> NaiveBayesModel:
        """Features are counts, to each of which `lambda_` is added."""
        with Points.from_records(data, "classes") as points:
            labels, model = naive_bayes.fit(points, lambda_)
        return NaiveBayesModel(labels, model.intercepts, model.weights)
