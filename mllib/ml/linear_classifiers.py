"""Logistic regression and linear support vector machines, by L-BFGS."""

from __future__ import annotations

from typing import Any, Self, cast

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from mllib.algorithms import lbfgs, linear, losses
from mllib.algorithms.blocks import Features
from mllib.algorithms.linear import Problem
from mllib.linalg.matrices import DenseMatrix, Matrix, SparseMatrix
from mllib.linalg.vectors import DenseVector, SparseVector, Vector
from mllib.ml import columns, summaries
from mllib.ml.base import Estimator, Summarised, learnt
from mllib.ml.converters import TypeConverters
from mllib.ml.predictors import (
    ClassificationModel,
    Classifying,
    Outputs,
    Probabilistic,
    ProbabilisticModel,
    Supervised,
    count_classes,
    softmax,
)
from mllib.ml.settings import Setting, choice, number, whole
from mllib.ml.shared import (
    HasAggregationDepth,
    HasElasticNetParam,
    HasFitIntercept,
    HasMaxBlockSizeInMB,
    HasRegParam,
    HasStandardization,
    HasTol,
)

__all__ = [
    "BinaryLogisticRegressionSummary",
    "BinaryLogisticRegressionTrainingSummary",
    "LinearSVC",
    "LinearSVCModel",
    "LogisticRegression",
    "LogisticRegressionModel",
    "LogisticRegressionSummary",
    "LogisticRegressionTrainingSummary",
]

LogisticRegressionSummary = LogisticRegressionTrainingSummary = summaries.ClassificationSummary
BinaryLogisticRegressionSummary = BinaryLogisticRegressionTrainingSummary = summaries.BinaryClassificationSummary

_BOUNDS = [f"{end}BoundsOn{what}" for end in ("lower", "upper") for what in ("Coefficients", "Intercepts")]


class Linear(
    Supervised, HasRegParam, HasTol, HasFitIntercept, HasStandardization, HasAggregationDepth, HasMaxBlockSizeInMB
):
    maxIter = whole("the most rounds", 100, 0)

    def _searched(self, problem: Any, start: linear.Model | None = None) -> tuple[linear.Model, list[float]]:
        """The best weights, and the objective at the start and after each round."""
        given = self._given
        found = lbfgs.fit(
            problem,
            penalise_standardised=given.standardization,
            max_rounds=given.maxIter,
            tolerance=given.tol,
            start=start,
        )
        return found.model, [found.starting_loss, *found.losses[: given.maxIter]]


class _LinearClassifier(Summarised):
    @classmethod
    def _fitted(
        cls, estimator: Linear, dataset: DataFrame, classes: int, found: linear.Model, history: list[float]
    ) -> Self:
        model = cls._from(estimator, **found._asdict(), numClasses=classes, numFeatures=found.weights.shape[1])
        model._summary = summaries.of_classifier(model, dataset, history)
        return model

    def _only_row(self, name: str) -> Any:
        if len(self._learnt[name]) > 1:
            raise IllegalArgumentException(
                "This model has weights for each class. Use coefficientMatrix and interceptVector."
            )
        return self._learnt[name][0]

    @property
    def coefficients(self) -> Vector:
        weights = self._only_row("weights")
        used = np.flatnonzero(weights)
        return SparseVector(len(weights), used, weights[used]) if self._is_mostly_zeros() else DenseVector(weights)

    def _is_mostly_zeros(self) -> bool:
        return False

    @property
    def intercept(self) -> float:
        return float(self._only_row("intercepts"))

    def _scores(self, points: Features) -> np.ndarray:
        margins = linear.Model(self._learnt["weights"], self._learnt["intercepts"]).margins(points)
        return np.vstack([-margins, margins]) if len(margins) == 1 else margins

    def evaluate(self, dataset: DataFrame) -> summaries.ClassificationSummary:
        return summaries.of_classifier(self, dataset)


class _Logistic(Linear, Probabilistic, HasElasticNetParam):
    family = choice("whether there is one row of weights, or one for each class", "auto", "binomial", "multinomial")
    threshold = number("with two classes, the probability above which 1 is predicted", 0.5, 0, 1)
    lowerBoundsOnCoefficients = Setting("not supported", TypeConverters.toMatrix)
    upperBoundsOnCoefficients = Setting("not supported", TypeConverters.toMatrix)
    lowerBoundsOnIntercepts = Setting("not supported", TypeConverters.toVector)
    upperBoundsOnIntercepts = Setting("not supported", TypeConverters.toVector)

    def setThreshold(self, value: float) -> Self:
        self.clear(self.thresholds)
        return self._set(threshold=value)

    def setThresholds(self, value: list[float]) -> Self:
        self.clear(self.threshold)
        return self._set(thresholds=value)

    def getThreshold(self) -> float:
        if not (thresholds := self._given.thresholds):
            return self._given.threshold
        require(len(thresholds) == 2, "There is one threshold only where there are two classes. Use getThresholds().")
        return thresholds[1] / sum(thresholds)

    def getThresholds(self) -> list[float]:
        return self._given.thresholds or [1 - self._given.threshold, self._given.threshold]


class LogisticRegression(_Logistic, Estimator):
    """Minimises  mean log loss + regParam · (elasticNetParam · Σ|w| + (1 - elasticNetParam) · Σw²/2)."""

    def _fit(self, dataset: DataFrame) -> LogisticRegressionModel:
        self._refuse(*_BOUNDS)
        with columns.training_points(dataset, given := self._given, "classes") as points:
            classes = max(2, count_classes(points, dataset, given.labelCol))
            is_binary = given.family == "binomial" or (given.family == "auto" and classes == 2)
            require(classes == 2 or not is_binary, f"The binomial family takes two classes, not {classes}.")
            counts = np.array([points.summary.labels[label] for label in range(classes)], float)
            start = linear.Model(
                np.zeros((1 if is_binary else classes, points.dimensions)),
                _prior(counts, is_binary) if given.fitIntercept else np.zeros(1 if is_binary else classes),
            )
            if not np.isfinite(start.intercepts).all():  # there is only one class, and nothing to learn
                return LogisticRegressionModel._fitted(self, dataset, classes, start, [0.0])
            loss, l1 = losses.logistic if is_binary else losses.softmax, given.regParam * given.elasticNetParam
            numbers = {label: label for label in range(classes)}
            found, history = self._searched(
                Problem(points, loss, numbers, len(start.weights), given.fitIntercept, l1, given.regParam - l1), start
            )
        return LogisticRegressionModel._fitted(
            self, dataset, classes, found if is_binary else _centred(found, given.regParam), history
        )


@np.errstate(divide="ignore")
def _prior(counts: np.ndarray, is_binary: bool) -> np.ndarray:
    """The intercepts that suit the classes' sizes."""
    return np.diff(np.log(counts)) if is_binary else np.log1p(counts) - np.log1p(counts).mean()


def _centred(found: linear.Model, penalty: float) -> linear.Model:
    """Adding the same to every class changes no probability, so Spark picks the weights whose mean is 0."""
    return linear.Model(
        found.weights - found.weights.mean(axis=0) * (not penalty), found.intercepts - found.intercepts.mean()
    )


class LogisticRegressionModel(_Logistic, ProbabilisticModel, _LinearClassifier):
    interceptVector = learnt("intercepts", DenseVector)

    def _is_mostly_zeros(self) -> bool:
        """Whether Spark would need fewer bytes for a sparse matrix."""
        rows = self._learnt["weights"]
        return 12 * np.count_nonzero(rows) + 4 * len(rows) + 28 < 8 * rows.size

    @property
    def coefficientMatrix(self) -> Matrix:
        rows, by_rows = self._learnt["weights"], cast(bool, 1)  # as PySpark shows it
        if not self._is_mostly_zeros():
            return DenseMatrix(len(rows), self.numFeatures, rows.ravel(), by_rows)
        stored = DenseMatrix.of(rows.T).toSparse()
        return SparseMatrix(len(rows), self.numFeatures, stored.colPtrs, stored.rowIndices, stored.values, by_rows)

    def _thresholds(self) -> list[float] | None:
        return self.getThresholds() if len(self._learnt["weights"]) == 1 else self._given.thresholds

    def _outputs(self, points: Features) -> Outputs:
        has_one_margin = len(self._learnt["weights"]) == 1
        return self._decided(
            self._scores(points), (lambda raw: softmax(raw.clip(-1e300, 1e300) / 2)) if has_one_margin else softmax
        )


class _SupportVector(Linear, Classifying):
    threshold = number("the score above which 1 is predicted", 0.0)


class LinearSVC(_SupportVector, Estimator):
    """Minimises  mean hinge loss + regParam · Σw²/2, for labels 0 and 1."""

    def _fit(self, dataset: DataFrame) -> LinearSVCModel:
        with columns.training_points(dataset, given := self._given, "classes") as points:
            classes = count_classes(points, dataset, given.labelCol)
            require(classes <= 2, f"LinearSVC takes two classes, not {classes}. OneVsRest extends it to more.")
            found, history = self._searched(
                Problem(points, losses.hinge, intercept=given.fitIntercept, l2=given.regParam)
            )
        return LinearSVCModel._fitted(self, dataset, 2, found, history)


class LinearSVCModel(_SupportVector, ClassificationModel, _LinearClassifier):
    def _outputs(self, points: Features) -> Outputs:
        raw = self._scores(points)
        return {"rawPredictionCol": raw, "predictionCol": (raw[1] > self._given.threshold).astype(float)}
