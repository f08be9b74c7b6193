"""Survival regression."""

from __future__ import annotations

import numpy as np

from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from mllib.algorithms import survival
from mllib.algorithms.blocks import Features
from mllib.algorithms.points import Points
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import attributes, inputs
from mllib.ml.base import Estimator
from mllib.ml.predictors import Outputs, OutputType, PredictionModel
from mllib.ml.stage_params.survival import AFTSurvivalRegressionParams
from mllib.ml.vector_arrays import (
    VECTOR,
)

__all__ = ["AFTSurvivalRegression", "AFTSurvivalRegressionModel"]


class AFTSurvivalRegression(AFTSurvivalRegressionParams, Estimator["AFTSurvivalRegressionModel"]):
    """Predicts how long it is until an event, from rows of which some had not had it yet when they were last seen."""

    def _fit(self, dataset: DataFrame) -> AFTSurvivalRegressionModel:
        blocks = inputs.blocks_with_two_labels(dataset, self, inputs.number_column(dataset, self.getCensorCol()))
        with Points.cached(blocks.map(survival.with_log_times)) as points:
            coefficients, intercept, scale = survival.fit(
                points, self.getFitIntercept(), self.getMaxIter(), self.getTol()
            )
        learnt = {
            "coefficients": coefficients,
            "intercept": intercept,
            "scale": scale,
            "numFeatures": points.dimensions,
        }
        return AFTSurvivalRegressionModel._fitted_by(self, **learnt)


class AFTSurvivalRegressionModel(AFTSurvivalRegressionParams, PredictionModel):
    """The Weibull distributions that `AFTSurvivalRegression` has fitted. It predicts exp(intercept + w · x)."""

    @property
    def coefficients(self) -> DenseVector:
        """The weight of each feature."""
        return DenseVector(self._learnt["coefficients"])

    @property
    def intercept(self) -> float:
        """What is added to the weighted features."""
        return self._learnt["intercept"]

    @property
    def scale(self) -> float:
        """How widely the logarithms of the times are spread."""
        return self._learnt["scale"]

    def predictQuantiles(self, features: Vector) -> DenseVector:
        """The times by which each share in `quantileProbabilities` will have had the event."""
        return self._output_for(features, "quantilesCol")

    def _output_types(self) -> dict[str, OutputType]:
        quantiles = OutputType(VECTOR, attributes.vector_metadata(len(self.getQuantileProbabilities())))
        return {"predictionCol": OutputType(t.DOUBLE, {}), "quantilesCol": quantiles}

    def _outputs(self, points: Features) -> Outputs:
        times = np.exp(self._learnt["coefficients"] @ points + self.intercept)
        factors = (-np.log1p(-np.array(self.getQuantileProbabilities()))) ** self.scale
        return {"predictionCol": times, "quantilesCol": np.outer(factors, times)}

    def __repr__(self) -> str:
        return self._describe(numFeatures=self.numFeatures)
