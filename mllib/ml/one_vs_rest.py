"""Many classes from a classifier of two: a model for each class, against all the others."""

from __future__ import annotations

from typing import Self

import numpy as np

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.dataframe import DataFrame
from mllib.algorithms.blocks import Features
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import concurrent_fits, inputs
from mllib.ml.base import Estimator
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.params import ParamMap
from mllib.ml.predictors import Outputs, PredictionModel, count_classes
from mllib.ml.stage_params.one_vs_rest import OneVsRestModelParams, OneVsRestParams

__all__ = ["OneVsRest", "OneVsRestModel"]


class OneVsRest(OneVsRestParams, Estimator["OneVsRestModel"]):
    """Fits `classifier` once for each class, to tell that class from all the others."""

    def _fit(self, dataset: DataFrame) -> OneVsRestModel:
        classifier = self._required(self.classifier)
        is_classifier = isinstance(classifier, BuiltInStage) and classifier.hasParam("rawPredictionCol")
        require(is_classifier, "The classifier must be one of those in pyspark.ml.classification.")
        binary_label = f"{self.uid}_label"
        columns = {
            "featuresCol": self.getFeaturesCol(),
            "labelCol": binary_label,
            "weightCol": self._optional(self.weightCol),
        }

        def fit_class(label: int) -> PredictionModel:
            rows = dataset.withColumn(binary_label, (F.col(self.getLabelCol()) == label).cast("double"))
            return classifier.copy().setParams(**columns).fit(rows)

        with concurrent_fits.cached(dataset):
            with inputs.training_points(dataset, self, "classes") as points:
                classes = count_classes(points, dataset, self.getLabelCol())
            models = concurrent_fits.in_threads(self.getParallelism(), dataset, fit_class, range(classes))
        return OneVsRestModel._fitted_by(self, models=models, numClasses=classes, numFeatures=points.dimensions)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy, with a copy of the classifier. Each takes its own values from `extra`."""
        twin = super().copy(extra)
        classifier = twin._optional(twin.classifier)
        if classifier is not None:
            twin.setClassifier(classifier.copy(extra))
        return twin


class OneVsRestModel(OneVsRestModelParams, PredictionModel):
    """The models that `OneVsRest` has fitted. It predicts the class whose model gives the highest score."""

    @property
    def models(self) -> list[PredictionModel]:
        """The model of each class."""
        return self._learnt["models"]

    @property
    def numClasses(self) -> int:
        """The number of classes."""
        return self._learnt["numClasses"]

    def predictRaw(self, value: Vector) -> DenseVector:
        """Each class's score for one vector."""
        return self._output_for(value, "rawPredictionCol")

    def _outputs(self, points: Features) -> Outputs:
        scores = np.array([model._outputs(points)["rawPredictionCol"][1] for model in self.models])
        return {"rawPredictionCol": scores, "predictionCol": scores.argmax(axis=0).astype(float)}

    def __repr__(self) -> str:
        return self._describe(numClasses=self.numClasses, numFeatures=self.numFeatures)
