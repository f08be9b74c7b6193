"""Linear regression: by the normal equations while the features are few, and otherwise by L-BFGS."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms import huber, least_squares, linear, losses
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.linalg.vectors import DenseVector
from mllib.ml import inputs
from mllib.ml.base import Estimator
from mllib.ml.linear_search import minimise
from mllib.ml.predictors import Outputs, PredictionModel
from mllib.ml.stage_params.linear_regression import LinearRegressionParams
from mllib.ml.summaries import LinearRegressionSummary

__all__ = ["LinearRegression", "LinearRegressionModel", "LinearRegressionSummary"]

MAX_NORMAL_FEATURES = 4096


class _Solution(NamedTuple):
    model: linear.Model
    history: list[float]  # of the objective
    inverse_diagonal: np.ndarray | None = None  # for standard errors, if it was solved exactly
    scale: float = 1.0


class LinearRegression(LinearRegressionParams, Estimator["LinearRegressionModel"]):
    """Predicts a number as a weighted sum of the features, plus an intercept.

    It minimises  mean squared error / 2 + regParam · (elasticNetParam · Σ|w| + (1 - elasticNetParam) · Σw²/2σ).
    σ is the labels' standard deviation: Spark standardises them too, which weakens the L2 part by that much.

    >>> rows = [(Vectors.dense([km]), 3 + 2 * km) for km in (1, 2, 5)]
    >>> fares = spark.createDataFrame(rows, ["features", "label"])
    >>> model = LinearRegression().fit(fares)
    >>> print(f"{model.intercept:.1f} + {model.coefficients[0]:.1f} for each km")
    3.0 + 2.0 for each km
    """

    def _fit(self, dataset: DataFrame) -> LinearRegressionModel:
        with inputs.training_points(dataset, self, "numbers") as points:
            solution = self._solve_robustly(points) if self.getLoss() == "huber" else self._solve(points)
        weights, intercepts = solution.model
        model = LinearRegressionModel._fitted_by(
            self, weights=weights[0], intercept=float(intercepts[0]), scale=solution.scale, numFeatures=weights.shape[1]
        )
        model._summary = LinearRegressionSummary(model, dataset, solution.history)
        model._summary.inverse_diagonal = solution.inverse_diagonal
        return model

    def _solve_robustly(self, points: Points) -> _Solution:
        require(not self.getElasticNetParam(), "The huber loss takes only an L2 penalty, so elasticNetParam must be 0.")
        require(self.getSolver() != "normal", "The huber loss has no normal equations. Leave the solver as auto.")
        units = points.summary.variance if self.getStandardization() else np.ones(points.dimensions)
        settings = huber.Huber(self.getEpsilon(), self.getFitIntercept(), self.getRegParam() * units)
        model, scale, history = huber.fit(points, settings, self.getMaxIter(), self.getTol())
        return _Solution(model, history, scale=scale)

    def _solve(self, points: Points) -> _Solution:
        has_intercept = self.getFitIntercept()
        summary = points.summary
        mean, variance = least_squares.label_mean_and_variance(points)
        start = linear.Model(np.zeros((1, points.dimensions)), np.array([mean if has_intercept else 0.0]))
        if variance == 0 and (has_intercept or mean == 0):  # the labels are constant, and the start predicts them
            return _Solution(start, [0.0])

        # Spark's normal solver standardises as for a whole population, and its L-BFGS as for a sample.
        is_normal = self._uses_normal_equations(points.dimensions)
        sample_to_population = summary.degrees_of_freedom / summary.weight
        label_variance = variance if is_normal else variance / sample_to_population
        if label_variance == 0:
            label_variance = mean**2
        feature_correction = sample_to_population if is_normal and self.getStandardization() else 1
        l1 = self.getRegParam() * self.getElasticNetParam() * feature_correction**0.5
        l2 = self.getRegParam() * (1 - self.getElasticNetParam()) * feature_correction / label_variance**0.5

        if is_normal:
            sums = least_squares.moments(points, mean)
            moments = least_squares.Moments(points, *sums, mean, variance, has_intercept, l1, l2)
            if l1 == 0:  # only an L1 penalty has no closed form
                penalty_scales = summary.variance if self.getStandardization() else np.ones(points.dimensions)
                best, inverse_diagonal = moments.solve(penalty_scales)
                return _Solution(best, [0.0], inverse_diagonal)
            best, history = minimise(self, moments, start)
        else:
            problem = linear.Problem(points, losses.squared, None, 1, has_intercept, l1, l2)
            best, history = minimise(self, problem, start)
        return _Solution(best, [loss / label_variance for loss in history])

    def _uses_normal_equations(self, features: int) -> bool:
        are_few = features <= MAX_NORMAL_FEATURES
        if self.getSolver() == "normal":
            require(are_few, f"The normal solver takes at most {MAX_NORMAL_FEATURES:,} features.")
        return are_few and self.getSolver() != "l-bfgs"


class LinearRegressionModel(LinearRegressionParams, PredictionModel):
    """The coefficients that `LinearRegression` has learnt."""

    @property
    def scale(self) -> float:
        """How widely the residuals are spread, with the huber loss. With the other it is 1."""
        return self._learnt.get("scale", 1.0)

    @property
    def coefficients(self) -> DenseVector:
        """The weight of each feature."""
        return DenseVector(self._learnt["weights"])

    @property
    def intercept(self) -> float:
        """The prediction for a vector of zeros."""
        return self._learnt["intercept"]

    @property
    def hasSummary(self) -> bool:
        """Whether it has a `summary`. A model that was loaded has none."""
        return self._summary is not None

    @property
    def summary(self) -> LinearRegressionSummary:
        """How it did on the rows that it was fitted to."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> LinearRegressionSummary:
        """How it does on other rows."""
        return LinearRegressionSummary(self, dataset)

    def _outputs(self, points: Features) -> Outputs:
        return {"predictionCol": self._learnt["weights"] @ points + self.intercept}

    def __repr__(self) -> str:
        return self._describe(numFeatures=self.numFeatures)
