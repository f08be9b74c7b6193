"""Logistic regression, linear support vector machines, and naive Bayes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.core.errors import require
from mllib.algorithms import lbfgs, losses, naive_bayes
from mllib.algorithms.linear import Model, Problem
from mllib.algorithms.points import Points
from mllib.linalg.vectors import Vector, VectorLike
from mllib.rdd_api.linear_models import LinearModel, Penalty, starting_weights, train_with_sgd
from mllib.rdd_api.models import Predictor, as_fitted, require_classes
from mllib.rdd_api.regression import LabeledPoint
from mllib.saving import Saveable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from sklearn.base import BaseEstimator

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
    """A linear model that gives a point a score, and predicts class 1 if that is above a threshold."""

    threshold: float | None

    def setThreshold(self, value: float) -> None:
        """Predict class 1 for scores above this value. It applies only where there are two classes."""
        self.threshold = value

    def clearThreshold(self) -> None:
        """Have `predict` give the scores themselves, where there are two classes."""
        self.threshold = None

    def _decide(self, score: float) -> float:
        return score if self.threshold is None else int(score > self.threshold)

    def stored(self, directory: Location) -> dict[str, Any]:
        threshold = None if self.threshold is None else float(self.threshold)
        return super().stored(directory) | {"threshold": threshold}

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        threshold = fields.pop("threshold")
        model = cls(**fields)
        model.threshold = threshold
        return model


def _as_classifier(estimator: BaseEstimator, weights: np.ndarray, intercepts: ArrayLike) -> BaseEstimator:
    """`weights` has one row for two classes, and otherwise one for each."""
    return as_fitted(
        estimator,
        coef_=weights.copy(),
        intercept_=np.array(intercepts),
        classes_=np.arange(max(2, len(weights))),
        n_features_in_=weights.shape[1],
    )


class LogisticRegressionModel(LinearClassificationModel):
    """With two classes, a point's score is the probability of class 1:  1 / (1 + e^-margin).

    With more, the class of the highest margin is predicted. The first class's margin is 0. `weights` has the weights of
    each other class in turn, each followed by its intercept if there are intercepts.
    """

    def __init__(self, weights: VectorLike, intercept: float, numFeatures: int, numClasses: int) -> None:
        super().__init__(weights, intercept)
        self.numFeatures = int(numFeatures)
        self.numClasses = int(numClasses)
        self.threshold = 0.5

    def _by_class(self) -> Model:
        """The model with a margin for every class, the first too."""
        rows = self.weights.toArray().reshape(self.numClasses - 1, -1)
        table = np.zeros((self.numClasses, self.numFeatures + 1))
        table[1:, : rows.shape[1]] = rows
        return Model(weights=table[:, :-1], intercepts=table[:, -1])

    def predict_one(self, point: Vector) -> float:
        if self.numClasses > 2:
            weights, intercepts = self._by_class()
            return int((point.dot(weights.T) + intercepts).argmax())
        margin = self.margin(point)
        probability = math.exp(min(margin, 0)) / (1 + math.exp(-abs(margin)))  # in this form no power overflows
        return self._decide(probability)

    def stored(self, directory: Location) -> dict[str, Any]:
        return super().stored(directory) | {"numFeatures": self.numFeatures, "numClasses": self.numClasses}

    def to_sklearn(self) -> BaseEstimator:
        """A fitted scikit-learn `LogisticRegression` that makes the same predictions."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        if self.numClasses > 2:
            weights, intercepts = self._by_class()
            return _as_classifier(LogisticRegression(), weights, intercepts)
        require(self.threshold in (0.5, None), "scikit-learn's LogisticRegression has no threshold but 0.5.")
        return _as_classifier(LogisticRegression(), self.weights.toArray()[None], [self.intercept])

    def __repr__(self) -> str:
        return (
            f"pyspark.mllib.LogisticRegressionModel: intercept = {self.intercept}, numFeatures = {self.numFeatures}, "
            f"numClasses = {self.numClasses}, threshold = {self.threshold}"
        )


class LogisticRegressionWithLBFGS:
    """Logistic regression for two or more classes, by L-BFGS. It takes far fewer rounds than gradient descent."""

    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        initialWeights: VectorLike | None = None,
        regParam: float = 0.0,
        regType: str | None = "l2",
        intercept: bool = False,
        corrections: int = 10,
        tolerance: float = 1e-6,
        validateData: bool = True,
        numClasses: int = 2,
    ) -> LogisticRegressionModel:
        """Minimise the mean of -log P(label | features), over an RDD of `LabeledPoint`s.

        Labels are from 0 to `numClasses - 1`, and are always checked. The penalty, "l1", "l2" or None, is on the
        weights that standardised features would have.

        >>> hours_studied = [(0, 1), (0, 2), (1, 3), (0, 4), (1, 5), (1, 6)]
        >>> exams = sc.parallelize([LabeledPoint(passed, [hours]) for passed, hours in hours_studied])
        >>> model = LogisticRegressionWithLBFGS.train(exams, intercept=True)
        >>> model.predict([1.5]), model.predict([5.5])
        (0, 1)
        """
        require(numClasses > 1, f"numClasses must be at least 2, but is {numClasses}.")
        is_binary = numClasses == 2
        margins = numClasses - 1  # the first class's is fixed at 0
        with Points.from_records(data, "classes") as points:
            require_classes(points, numClasses)
            features = points.dimensions
            # With more than two classes, the model's `weights` has each margin's intercept after its weights.
            has_inline_intercepts = intercept and not is_binary
            row_length = features + 1 if has_inline_intercepts else features
            start = starting_weights(initialWeights, margins * row_length).reshape(margins, row_length)
            start_intercepts = start[:, features] if has_inline_intercepts else np.zeros(margins)
            loss = losses.logistic if is_binary else losses.pivoted_softmax
            classes = {label: label for label in range(numClasses)}
            penalty = Penalty.of(regType, regParam)
            fit = lbfgs.fit(
                Problem(points, loss, classes, margins, intercept, penalty.l1, penalty.l2),
                penalise_standardised=True,
                penalise_intercept=not is_binary,
                max_rounds=iterations,
                tolerance=tolerance,
                corrections=corrections,
                start=Model(start[:, :features], start_intercepts),
            )
        weights, intercepts = fit.model
        rows = np.column_stack([weights, intercepts]) if has_inline_intercepts else weights
        return LogisticRegressionModel(rows.ravel(), intercepts[0] if is_binary else 0, features, numClasses)


class LogisticRegressionWithSGD:
    """Logistic regression for two classes, by gradient descent."""

    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        miniBatchFraction: float = 1.0,
        initialWeights: VectorLike | None = None,
        regParam: float = 0.01,
        regType: str | None = "l2",
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LogisticRegressionModel:
        """Minimise the mean of -log P(label | features), plus the penalty, over `LabeledPoint`s labelled 0 and 1."""
        weights, bias = train_with_sgd(
            data,
            losses.logistic,
            Penalty.of(regType, regParam),
            iterations=iterations,
            step=step,
            share=miniBatchFraction,
            start=initialWeights,
            intercept=intercept,
            tolerance=convergenceTol,
            check_binary_labels=validateData,
        )
        return LogisticRegressionModel(weights, bias, numFeatures=len(weights), numClasses=2)


class SVMModel(LinearClassificationModel):
    """A linear support vector machine. A point's score is its margin."""

    threshold = 0.0

    def predict_one(self, point: Vector) -> float:
        return self._decide(self.margin(point))

    def to_sklearn(self) -> BaseEstimator:
        """A fitted scikit-learn `LinearSVC` that makes the same predictions."""
        from sklearn.svm import LinearSVC  # slow to import

        intercept = self.intercept - (self.threshold or 0)
        return _as_classifier(LinearSVC(), self.weights.toArray()[None], [intercept])


class SVMWithSGD:
    """A linear support vector machine for two classes, by gradient descent."""

    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: VectorLike | None = None,
        regType: str | None = "l2",
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> SVMModel:
        """Minimise the mean hinge loss, plus the penalty, over `LabeledPoint`s labelled 0 and 1.

        The hinge loss is max(0, 1 - margin) for the label 1, and max(0, 1 + margin) for the label 0.
        """
        weights, bias = train_with_sgd(
            data,
            losses.hinge,
            Penalty.of(regType, regParam),
            iterations=iterations,
            step=step,
            share=miniBatchFraction,
            start=initialWeights,
            intercept=intercept,
            tolerance=convergenceTol,
            check_binary_labels=validateData,
        )
        return SVMModel(weights, bias)


class NaiveBayesModel(Predictor, Saveable):
    """It predicts the label c with the highest  pi[c] + theta[c] · x.

    `pi` has the logarithm of each class's probability, and `theta` that of each feature's within each class.
    """

    def __init__(self, labels: ArrayLike, pi: ArrayLike, theta: ArrayLike) -> None:
        self.labels = np.asarray(labels)
        self.pi = np.asarray(pi)
        self.theta = np.asarray(theta)

    def predict_one(self, point: Vector) -> float:
        require(len(point) == self.theta.shape[1], f"The model takes {self.theta.shape[1]} features, not {len(point)}.")
        present, counts = point.nonzeros()  # so that no 0 is multiplied by the logarithm of 0
        log_probabilities = self.pi + self.theta[:, present] @ counts
        return self.labels[log_probabilities.argmax()]

    def stored(self, directory: Location) -> dict[str, Any]:
        return {"labels": self.labels, "pi": self.pi, "theta": self.theta}


class NaiveBayes:
    """Multinomial naive Bayes, for features that are counts, such as those of words in a document."""

    @classmethod
    def train(cls, data: RDD, lambda_: float = 1.0) -> NaiveBayesModel:
        """Train on an RDD of `LabeledPoint`s. `lambda_` is added to every count, so that no probability is 0."""
        with Points.from_records(data, "classes") as points:
            labels, model = naive_bayes.fit(points, lambda_)
        return NaiveBayesModel(labels, model.intercepts, model.weights)
