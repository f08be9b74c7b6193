"""Many classes from a classifier of two: a model for each class, against all the others."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql.dataframe import DataFrame
from mllib.algorithms.blocks import Features
from mllib.ml import columns, side_by_side
from mllib.ml.base import Estimator, learnt
from mllib.ml.params import ParamMap
from mllib.ml.predictors import ClassificationModel, Classifying, Outputs, count_classes
from mllib.ml.settings import Setting
from mllib.ml.shared import HasParallelism

__all__ = ["OneVsRest", "OneVsRestModel"]


class _Reducing(Classifying):
    classifier = Setting("the estimator for two classes")


class OneVsRest(_Reducing, HasParallelism, Estimator):
    def _fit(self, dataset: DataFrame) -> OneVsRestModel:
        given, classifier, label = self._given, self._needed("classifier"), f"{self.uid}_label"
        require(
            isinstance(classifier, Classifying), "The classifier must be one of those in pyspark.ml.classification."
        )
        names = {"featuresCol": given.featuresCol, "labelCol": label, "weightCol": given.weightCol}

        def fitted(own: int) -> Any:
            rows = dataset.withColumn(label, (F.col(given.labelCol) == own).cast("double"))
            return classifier.copy().setParams(**names).fit(rows)

        with side_by_side.cached(dataset):
            with columns.training_points(dataset, given, "classes") as points:
                classes = count_classes(points, dataset, given.labelCol)
            models = side_by_side.in_threads(given.parallelism, dataset, fitted, range(classes))
        return OneVsRestModel._from(self, models=models, numClasses=classes, numFeatures=points.dimensions)

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        return twin._set(classifier=twin._given.classifier and twin._given.classifier.copy(extra))


class OneVsRestModel(_Reducing, ClassificationModel):
    models = learnt("models")

    def _outputs(self, points: Features) -> Outputs:
        raw = np.array([model._outputs(points)["rawPredictionCol"][1] for model in self.models])
        return {"rawPredictionCol": raw, "predictionCol": raw.argmax(axis=0).astype(float)}
