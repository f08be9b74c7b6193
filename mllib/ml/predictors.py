"""What the models that predict share: from a score for each class to probabilities, predictions and columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.values.layout import from_numpy
from mllib.algorithms.blocks import Features, stacked
from mllib.algorithms.points import Points
from mllib.linalg.vectors import DenseVector
from mllib.ml import attributes, columns
from mllib.ml.base import BuiltIn, Fitted, learnt
from mllib.ml.shared import (
    HasFeaturesCol,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasThresholds,
    HasWeightCol,
)
from mllib.ml.vector_arrays import VECTOR, VectorBatch

MOST_CLASSES = 10_000
Outputs = dict[str, np.ndarray]  # by the parameter that names the column: a number, or a column of them, for each point


class Predicting(BuiltIn, HasFeaturesCol, HasPredictionCol):
    pass


class Supervised(Predicting, HasLabelCol, HasWeightCol):
    pass


class Classifying(Supervised, HasRawPredictionCol):
    pass


class Probabilistic(Classifying, HasProbabilityCol, HasThresholds):
    pass


def count_classes(points: Points, dataset: DataFrame, label: str) -> int:
    """As the label's metadata says, or else one more than the highest label."""
    declared = attributes.categories(attributes.of_scalar(columns.metadata_named(dataset, label)))
    limit = declared or MOST_CLASSES
    for value in points.summary.labels:
        if value != int(value) or not 0 <= value < limit:
            raise InputError(
                f"Labels must be whole numbers from 0 to {limit - 1}, not {value}. A StringIndexer makes them."
            )
    return declared or int(max(points.summary.labels)) + 1


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


class PredictionModel(Predicting, Fitted):
    """It goes to the executors whole, where `_outputs` runs on many points at once."""

    numFeatures = learnt("numFeatures")

    def _outputs(self, points: Features) -> Outputs:
        raise NotImplementedError

    def _fields(self) -> dict[str, tuple[t.DataType, attributes.Metadata]]:
        return {"predictionCol": (t.DOUBLE, {})}

    def _for_one(self, value: Any, output: str) -> Any:
        point = stacked([value])
        require(
            point.shape[0] == self.numFeatures, f"The model takes {self.numFeatures} features, not {point.shape[0]}."
        )
        found = self._outputs(point)[output][..., 0]
        return DenseVector(found) if found.ndim else found.item()

    def predict(self, value: Any) -> Any:
        return self._for_one(value, "predictionCol")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model, described = self.copy(), self._fields()  # a copy, since it may be changed before the query runs
        fields = [
            t.StructField(getattr(self._given, name) or "", kind, kind == VECTOR, about)
            for name, (kind, about) in described.items()
        ]

        def predicted(vectors: pa.Array) -> list[pa.Array]:
            outputs = model._outputs(VectorBatch.of(vectors, model.numFeatures).features)
            return [_as_column(outputs[name]) for name in described]

        return columns.with_columns(
            dataset, self, fields, predicted, columns.vector_column(dataset, self._given.featuresCol)
        )


def _as_column(values: np.ndarray) -> pa.Array:
    return VectorBatch.all_dense(values).column() if values.ndim == 2 else from_numpy(np.ascontiguousarray(values))


class ClassificationModel(Classifying, PredictionModel):
    numClasses, _shown = learnt("numClasses"), "numClasses numFeatures"

    def predictRaw(self, value: Any) -> DenseVector:
        return self._for_one(value, "rawPredictionCol")

    def _fields(self) -> dict[str, tuple[t.DataType, attributes.Metadata]]:
        names = [name for name in ("rawPredictionCol", "probabilityCol") if self.hasParam(name)]
        scores = dict.fromkeys(names, (VECTOR, attributes.vector(self.numClasses)))
        return {**scores, "predictionCol": (t.DOUBLE, attributes.scalar("nominal", num_vals=self.numClasses))}


class ProbabilisticModel(Probabilistic, ClassificationModel):
    def predictProbability(self, value: Any) -> DenseVector:
        return self._for_one(value, "probabilityCol")

    def _thresholds(self) -> list[float] | None:
        return self._given.thresholds

    @np.errstate(all="ignore")  # a threshold may be 0
    def _decided(self, raw: np.ndarray, probabilities: Callable[[np.ndarray], np.ndarray] = softmax) -> Outputs:
        chances, thresholds = probabilities(raw), self._thresholds() or [1.0] * self.numClasses
        require(
            len(thresholds) == self.numClasses,
            f"There are {self.numClasses} classes, but {len(thresholds)} thresholds.",
        )
        classes = np.nan_to_num(chances / np.array(thresholds)[:, None]).argmax(axis=0)
        return {"rawPredictionCol": raw, "probabilityCol": chances, "predictionCol": classes.astype(float)}
