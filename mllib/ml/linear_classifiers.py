"""Logistic regression and linear support vector machines, by L-BFGS."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from mllib.algorithms import linear, losses
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix, Matrix, SparseMatrix
from mllib.linalg.vectors import DenseVector, SparseVector, Vector
from mllib.ml import inputs, summaries
from mllib.ml.base import Estimator
from mllib.ml.linear_search import minimise, minimise_within
from mllib.ml.params import Params
from mllib.ml.predictors import Outputs, PredictionModel, classify, count_classes, softmax
from mllib.ml.stage_params.linear_svc import LinearSVCParams
from mllib.ml.stage_params.logistic_regression import LogisticRegressionParams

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

M = TypeVar("M", bound=PredictionModel)


def _new_model(
    model_class: type[M], estimator: Params, dataset: DataFrame, classes: int, best: linear.Model, history: list[float]
) -> M:
    model = model_class._fitted_by(
        estimator,
        weights=best.weights,
        intercepts=best.intercepts,
        numClasses=classes,
        numFeatures=best.weights.shape[1],
    )
    model._summary = summaries.of_classifier(model, dataset, history)
    return model


def _class_scores(model: PredictionModel, points: Features) -> np.ndarray:
    """A row for each class. With one row of weights, class 1 scores the margin, and class 0 its negative."""
    margins = linear.Model(model._learnt["weights"], model._learnt["intercepts"]).margins(points)
    return np.vstack([-margins, margins]) if len(margins) == 1 else margins


class LogisticRegression(LogisticRegressionParams, Estimator["LogisticRegressionModel"]):
    """A linear classifier that gives each class a probability.

    It minimises  mean log loss + regParam · (elasticNetParam · Σ|w| + (1 - elasticNetParam) · Σw²/2).

    >>> rows = [(Vectors.dense([hours]), passed) for hours, passed in [(1, 0), (2, 0), (5, 1), (7, 1)]]
    >>> students = spark.createDataFrame(rows, ["features", "label"])
    >>> model = LogisticRegression(regParam=0.1).fit(students)
    >>> model.predict(Vectors.dense([6]))
    1.0
    >>> model.summary.accuracy
    1.0
    """

    def _fit(self, dataset: DataFrame) -> LogisticRegressionModel:
        with inputs.training_points(dataset, self, "classes") as points:
            classes = max(2, count_classes(points, dataset, self.getLabelCol()))
            best, history = self._solve(points, classes)
        return _new_model(LogisticRegressionModel, self, dataset, classes, best, history)

    def _solve(self, points: Points, classes: int) -> tuple[linear.Model, list[float]]:
        family = self.getFamily()
        is_binomial = family == "binomial" or (family == "auto" and classes == 2)
        require(classes == 2 or not is_binomial, f"The binomial family takes two classes, not {classes}.")
        rows = 1 if is_binomial else classes
        intercepts = _prior_intercepts(points, classes, is_binomial) if self.getFitIntercept() else np.zeros(rows)
        start = linear.Model(np.zeros((rows, points.dimensions)), intercepts)
        if not np.isfinite(intercepts).all():  # there is only one class, and nothing to learn
            return start, [0.0]

        loss = losses.logistic if is_binomial else losses.softmax
        l1 = self.getRegParam() * self.getElasticNetParam()
        l2 = self.getRegParam() - l1
        class_of_label = {label: label for label in range(classes)}
        problem = linear.Problem(points, loss, class_of_label, rows, self.getFitIntercept(), l1, l2)
        lowest, highest = self._bounds("lower", problem), self._bounds("upper", problem)
        if np.isfinite([lowest, highest]).any():
            require(not self.getElasticNetParam(), "With bounds, the penalty can only be L2.")
            require((lowest <= highest).all(), "A lower bound is above its upper bound.")
            return minimise_within(self, problem, lowest, highest)
        best, history = minimise(self, problem, start)
        if not is_binomial:
            best = _centred(best, is_penalised=self.getRegParam() > 0)
        return best, history

    def _bounds(self, side: str, problem: linear.Problem) -> np.ndarray:
        """A row for each margin: those of its weights, and then of its intercept."""
        shape = problem.margins, problem.points.dimensions
        bounds = np.full((shape[0], shape[1] + 1), -np.inf if side == "lower" else np.inf)
        if (given := self._optional(f"{side}BoundsOnCoefficients")) is not None:
            require(given.toArray().shape == shape, f"{side}BoundsOnCoefficients must be {shape[0]} by {shape[1]}.")
            bounds[:, :-1] = given.toArray()
        if (given := self._optional(f"{side}BoundsOnIntercepts")) is not None:
            require(
                problem.intercept and len(given) == shape[0],
                f"{side}BoundsOnIntercepts needs fitIntercept, and {shape[0]} values.",
            )
            bounds[:, -1] = given.toArray()
        return bounds


@np.errstate(divide="ignore")
def _prior_intercepts(points: Points, classes: int, is_binomial: bool) -> np.ndarray:
    """The intercepts that would predict each class as often as it occurs."""
    counts = np.array([points.summary.labels[label] for label in range(classes)], float)
    if is_binomial:
        return np.diff(np.log(counts))
    return np.log1p(counts) - np.log1p(counts).mean()


def _centred(model: linear.Model, is_penalised: bool) -> linear.Model:
    """Adding the same to every class changes no probability, so Spark picks the solution whose mean is 0.

    A penalty has already decided the weights, but not the intercepts.
    """
    weights = model.weights if is_penalised else model.weights - model.weights.mean(axis=0)
    return linear.Model(weights, model.intercepts - model.intercepts.mean())


class LogisticRegressionModel(LogisticRegressionParams, PredictionModel):
    """What `LogisticRegression` has learnt: one row of coefficients if it is binomial, or else one for each class."""

    @property
    def coefficients(self) -> Vector:
        """The weight of each feature, in a binomial model."""
        self._require_binomial()
        weights = self._learnt["weights"][0]
        if not self._is_mostly_zeros():
            return DenseVector(weights)
        nonzero = np.flatnonzero(weights)
        return SparseVector(len(weights), nonzero, weights[nonzero])

    @property
    def intercept(self) -> float:
        """The intercept of a binomial model."""
        self._require_binomial()
        return float(self._learnt["intercepts"][0])

    @property
    def coefficientMatrix(self) -> Matrix:
        """The weights, with a column for each feature."""
        weights = self._learnt["weights"]
        rows, columns = weights.shape
        if not self._is_mostly_zeros():
            return DenseMatrix(rows, columns, weights.ravel(), isTransposed=True)
        transpose = DenseMatrix.of(weights.T).toSparse()
        return SparseMatrix(rows, columns, transpose.colPtrs, transpose.rowIndices, transpose.values, isTransposed=True)

    @property
    def interceptVector(self) -> DenseVector:
        """The intercept of each row of `coefficientMatrix`."""
        return DenseVector(self._learnt["intercepts"])

    @property
    def numClasses(self) -> int:
        """The number of classes."""
        return self._learnt["numClasses"]

    def predictRaw(self, value: Vector) -> DenseVector:
        """Each class's score for one vector."""
        return self._output_for(value, "rawPredictionCol")

    def predictProbability(self, value: Vector) -> DenseVector:
        """Each class's probability for one vector."""
        return self._output_for(value, "probabilityCol")

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> summaries.ClassificationSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> summaries.ClassificationSummary:
        """How it does on other rows."""
        return summaries.of_classifier(self, dataset)

    def _is_binomial(self) -> bool:
        return len(self._learnt["weights"]) == 1

    def _require_binomial(self) -> None:
        if not self._is_binomial():
            raise IllegalArgumentException(
                "This model has weights for each class. Use coefficientMatrix and interceptVector."
            )

    def _is_mostly_zeros(self) -> bool:
        """Whether Spark would need fewer bytes for a sparse matrix."""
        weights = self._learnt["weights"]
        sparse_bytes = 12 * np.count_nonzero(weights) + 4 * len(weights) + 28
        return sparse_bytes < 8 * weights.size

    def _outputs(self, points: Features) -> Outputs:
        scores = _class_scores(self, points)
        if not self._is_binomial():
            return classify(scores, softmax(scores), self._optional(self.thresholds))
        # The softmax of (-margin / 2, margin / 2) is the logistic function of the margin, which may be infinite.
        return classify(scores, softmax(scores.clip(-1e300, 1e300) / 2), self.getThresholds())

    def __repr__(self) -> str:
        return self._describe(numClasses=self.numClasses, numFeatures=self.numFeatures)


class LinearSVC(LinearSVCParams, Estimator["LinearSVCModel"]):
    """A linear support vector machine, for labels 0 and 1. It minimises  mean hinge loss + regParam · Σw²/2."""

    def _fit(self, dataset: DataFrame) -> LinearSVCModel:
        with inputs.training_points(dataset, self, "classes") as points:
            classes = count_classes(points, dataset, self.getLabelCol())
            require(classes <= 2, f"LinearSVC takes two classes, not {classes}. OneVsRest extends it to more.")
            problem = linear.Problem(points, losses.hinge, intercept=self.getFitIntercept(), l2=self.getRegParam())
            best, history = minimise(self, problem)
        return _new_model(LinearSVCModel, self, dataset, 2, best, history)


class LinearSVCModel(LinearSVCParams, PredictionModel):
    """The hyperplane that `LinearSVC` has learnt."""

    @property
    def coefficients(self) -> DenseVector:
        """The weight of each feature."""
        return DenseVector(self._learnt["weights"][0])

    @property
    def intercept(self) -> float:
        """The score of a vector of zeros."""
        return float(self._learnt["intercepts"][0])

    @property
    def numClasses(self) -> int:
        """The number of classes."""
        return self._learnt["numClasses"]

    def predictRaw(self, value: Vector) -> DenseVector:
        """Each class's score for one vector."""
        return self._output_for(value, "rawPredictionCol")

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> summaries.ClassificationSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> summaries.ClassificationSummary:
        """How it does on other rows."""
        return summaries.of_classifier(self, dataset)

    def _outputs(self, points: Features) -> Outputs:
        scores = _class_scores(self, points)
        return {"rawPredictionCol": scores, "predictionCol": (scores[1] > self.getThreshold()).astype(float)}

    def __repr__(self) -> str:
        return self._describe(numClasses=self.numClasses, numFeatures=self.numFeatures)
