"""Regression by a factorisation machine."""

from __future__ import annotations

from engine.sql.dataframe import DataFrame
from mllib.algorithms.blocks import Features
from mllib.ml import inputs
from mllib.ml.base import Estimator
from mllib.ml.factorisation import MachineModel, trained
from mllib.ml.predictors import Outputs
from mllib.ml.stage_params.factorisation import FMRegressorParams

__all__ = ["FMRegressionModel", "FMRegressor"]


class FMRegressor(FMRegressorParams, Estimator["FMRegressionModel"]):
    """Regression with a weight for each pair of features too. It learns best from features between 0 and 1."""

    def _fit(self, dataset: DataFrame) -> FMRegressionModel:
        with inputs.training_points(dataset, self, "numbers") as points:
            vector, _ = trained(self, points)
        return FMRegressionModel._fitted_by(self, vector=vector, numFeatures=points.dimensions)


class FMRegressionModel(FMRegressorParams, MachineModel):
    """The machine that `FMRegressor` has trained."""

    def _outputs(self, points: Features) -> Outputs:
        return {"predictionCol": self._machine.scores(points)}
