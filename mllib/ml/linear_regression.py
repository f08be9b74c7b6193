"""Linear regression: by the normal equations while the features are few, and otherwise by L-BFGS."""

from __future__ import annotations

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from engine.sql.errors import not_supported
from mllib.algorithms import least_squares, linear, losses
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.linalg.vectors import DenseVector
from mllib.ml import columns
from mllib.ml.base import Estimator, Summarised, learnt
from mllib.ml.linear_classifiers import Linear
from mllib.ml.predictors import Outputs, PredictionModel
from mllib.ml.settings import choice, number
from mllib.ml.shared import HasElasticNetParam
from mllib.ml.summaries import LinearRegressionSummary

__all__ = ["LinearRegression", "LinearRegressionModel", "LinearRegressionSummary"]

MOST_FOR_NORMAL = 4096


class _Regression(Linear, HasElasticNetParam):
    solver = choice("how the weights are found", "auto", "normal", "l-bfgs")
    loss = choice("the loss, of which huber is not supported", "squaredError", "huber")
    epsilon = number("where the huber loss turns from squared to linear", 1.35, 1)


class LinearRegression(_Regression, Estimator):
    """Minimises  mean squared error / 2 + regParam · (elasticNetParam · Σ|w| + (1 - elasticNetParam) · Σw²/2σ).

    σ is the labels' standard deviation: Spark standardises them too, which weakens the L2 part by that much.
    """

    def _fit(self, dataset: DataFrame) -> LinearRegressionModel:
        if self._given.loss == "huber":
            raise not_supported("The huber loss")
        with columns.training_points(dataset, self._given, "numbers") as points:
            (weights, intercepts), history, diagonal = self._solved(points)
        model = LinearRegressionModel._from(
            self, weights=weights[0], intercept=float(intercepts[0]), numFeatures=weights.shape[1]
        )
        model._summary = LinearRegressionSummary(model, dataset, history)
        model._summary.inverse_diagonal = diagonal
        return model

    def _solved(self, points: Points) -> tuple[linear.Model, list[float], np.ndarray | None]:
        given, summary, (mean, variance) = self._given, points.summary, least_squares.labels_of(points)
        start = linear.Model(np.zeros((1, points.dimensions)), np.array([mean * given.fitIntercept]))
        if not variance and (given.fitIntercept or not mean):
            return start, [0.0], None
        is_normal = given.solver == "normal" or (given.solver == "auto" and points.dimensions <= MOST_FOR_NORMAL)
        require(
            not is_normal or points.dimensions <= MOST_FOR_NORMAL,
            f"The normal solver takes at most {MOST_FOR_NORMAL:,} features.",
        )
        # Spark's normal solver standardises as for a whole population, and its L-BFGS as for a sample.
        shrinkage = summary.freedom / summary.weight
        label_unit = (variance if is_normal else variance / shrinkage) or mean**2
        feature_unit = shrinkage if is_normal and given.standardization else 1
        l1 = given.regParam * given.elasticNetParam * feature_unit**0.5
        l2 = given.regParam * (1 - given.elasticNetParam) * feature_unit / label_unit**0.5
        if not is_normal:
            found, history = self._searched(
                linear.Problem(points, losses.squared, None, 1, given.fitIntercept, l1, l2), start
            )
            return found, [loss / label_unit for loss in history], None
        moments = least_squares.Moments(
            points, *least_squares.moments(points, mean), mean, variance, given.fitIntercept, l1, l2
        )
        if not l1:
            found, diagonal = moments.solved(summary.variance if given.standardization else np.ones(points.dimensions))
            return found, [0.0], diagonal
        found, history = self._searched(moments, start)
        return found, [loss / label_unit for loss in history], None


class LinearRegressionModel(_Regression, PredictionModel, Summarised):
    coefficients, intercept, scale, _shown = learnt("weights", DenseVector), learnt("intercept"), 1.0, "numFeatures"

    def _outputs(self, points: Features) -> Outputs:
        return {"predictionCol": self._learnt["weights"] @ points + self.intercept}

    def evaluate(self, dataset: DataFrame) -> LinearRegressionSummary:
        return LinearRegressionSummary(self, dataset)
