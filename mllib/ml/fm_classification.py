"""Classification by a factorisation machine."""

from __future__ import annotations

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms.blocks import Features
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import inputs
from mllib.ml.base import Estimator
from mllib.ml.factorisation import MachineModel, trained
from mllib.ml.predictors import Outputs, classify, count_classes, softmax
from mllib.ml.stage_params.factorisation import FMClassifierParams
from mllib.ml.summaries import BinaryClassificationSummary

__all__ = ["FMClassificationModel", "FMClassificationSummary", "FMClassificationTrainingSummary", "FMClassifier"]


class FMClassifier(FMClassifierParams, Estimator["FMClassificationModel"]):
    """Logistic regression of two classes, with a weight for each pair of features too."""

    def _fit(self, dataset: DataFrame) -> FMClassificationModel:
        with inputs.training_points(dataset, self, "classes") as points:
            require(count_classes(points, dataset, self.getLabelCol()) <= 2, "Its labels must be 0 and 1.")
            vector, losses = trained(self, points)
        model = FMClassificationModel._fitted_by(self, vector=vector, numFeatures=points.dimensions, numClasses=2)
        model._summary = FMClassificationTrainingSummary(model, dataset, losses)
        return model


class FMClassificationModel(FMClassifierParams, MachineModel):
    """The machine that `FMClassifier` has trained."""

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

    def summary(self) -> FMClassificationTrainingSummary:
        """How it did on the rows that it was fitted to. As in PySpark, this one is a method."""
        return self._training_summary()

    def evaluate(self, dataset: DataFrame) -> FMClassificationSummary:
        """How it does on other rows."""
        return FMClassificationSummary(self, dataset)

    def _outputs(self, points: Features) -> Outputs:
        scores = self._machine.scores(points)
        raw = np.array([-scores, scores])
        return classify(raw, softmax(raw / 2), self._optional(self.thresholds))


class FMClassificationSummary(BinaryClassificationSummary):
    """How well a factorisation machine did on some rows."""


class FMClassificationTrainingSummary(FMClassificationSummary):
    """The same for the rows that it was fitted to, with its `objectiveHistory`."""
