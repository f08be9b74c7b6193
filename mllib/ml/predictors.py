"""What the models that predict share: from a score for each class to probabilities, predictions and columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.values.layout import from_numpy
from mllib.algorithms.blocks import Features, stacked
from mllib.algorithms.points import Points
from mllib.linalg.vectors import DenseVector, Vector
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Model
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.vector_arrays import VECTOR, VectorBatch

MAX_CLASSES = 10_000
# By the parameter that names the output column: a number for each point, or a matrix with a column for each point.
Outputs = dict[str, np.ndarray]


class OutputType(NamedTuple):
    data_type: t.DataType
    metadata: attributes.Metadata


def count_classes(points: Points, dataset: DataFrame, label_column: str) -> int:
    """As the label's metadata says, or else one more than the highest label."""
    recorded = inputs.recorded_categories(dataset, label_column)
    limit = recorded or MAX_CLASSES
    for label in points.summary.labels:
        if label != int(label) or not 0 <= label < limit:
            raise InputError(
                f"Labels must be whole numbers from 0 to {limit - 1}, not {label}. A StringIndexer makes them."
            )
    return recorded or int(max(points.summary.labels)) + 1


@np.errstate(all="ignore")  # a score may be infinite
def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


@np.errstate(all="ignore")  # a threshold may be 0
def classify(raw: np.ndarray, probabilities: np.ndarray, thresholds: Sequence[float] | None) -> Outputs:
    """Predict the class whose probability, divided by its threshold, is highest. Each class has a row."""
    classes = len(probabilities)
    thresholds = thresholds or [1.0] * classes
    require(len(thresholds) == classes, f"There are {classes} classes, but {len(thresholds)} thresholds.")
    predictions = np.nan_to_num(probabilities / np.array(thresholds)[:, None]).argmax(axis=0)
    return {"rawPredictionCol": raw, "probabilityCol": probabilities, "predictionCol": predictions.astype(float)}


class PredictionModel(BuiltInStage, Model):
    """A model that predicts from a vector of features. It is sent to the executors, where `_outputs` runs."""

    _summary: Any = None  # how it did on its training data, for the models that keep that

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return self._learnt["numFeatures"]

    def predict(self, value: Vector) -> float:
        """The prediction for one vector, without a job."""
        return self._output_for(value, "predictionCol")

    def _outputs(self, points: Features) -> Outputs:
        """All that it predicts, for a matrix with a column for each point."""
        raise NotImplementedError

    def _output_types(self) -> dict[str, OutputType]:
        """The columns that `transform` adds, in order, by the parameters that name them."""
        if not self.hasParam("rawPredictionCol"):
            return {"predictionCol": OutputType(t.DOUBLE, {})}
        classes = self._learnt["numClasses"]
        scores = OutputType(VECTOR, attributes.vector_metadata(classes))
        types = {"rawPredictionCol": scores}
        if self.hasParam("probabilityCol"):
            types["probabilityCol"] = scores
        types["predictionCol"] = OutputType(t.DOUBLE, attributes.scalar_metadata("nominal", num_vals=classes))
        return types

    def _output_for(self, vector: Vector, output: str) -> Any:
        point = stacked([vector])
        size = point.shape[0]
        require(size == self.numFeatures, f"The model takes {self.numFeatures} features, not {size}.")
        value = self._outputs(point)[output][..., 0]
        return DenseVector(value) if value.ndim else value.item()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model = self.copy()  # the program may change this one before the query runs
        types = self._output_types()
        fields = [
            t.StructField(self._optional(output) or "", data_type, nullable=data_type == VECTOR, metadata=metadata)
            for output, (data_type, metadata) in types.items()
        ]

        def predict_batch(vectors: pa.Array) -> list[pa.Array]:
            predicted = model._outputs(VectorBatch.from_arrow(vectors, model.numFeatures).features)
            return [_to_arrow(predicted[output]) for output in types]

        features = inputs.vector_column(dataset, self.getOrDefault("featuresCol"))
        return outputs.with_columns(dataset, self, fields, predict_batch, features)

    def _training_summary(self) -> Any:
        if self._summary is None:
            raise RuntimeError("A model that was loaded has no summary of its training. Use evaluate(dataset).")
        return self._summary

    def __getstate__(self) -> dict[str, Any]:
        """A summary holds DataFrames, which stay on the driver."""
        return vars(self) | {"_summary": None}

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy keeps the summary."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


def _to_arrow(values: np.ndarray) -> pa.Array:
    if values.ndim == 2:
        return VectorBatch.all_dense(values).to_arrow()
    return from_numpy(np.ascontiguousarray(values))
