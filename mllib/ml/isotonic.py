"""Isotonic regression."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr
from engine.sql.values.layout import from_numpy
from mllib.algorithms import isotonic
from mllib.algorithms.blocks import dense
from mllib.linalg.vectors import DenseVector
from mllib.ml import inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.stage_params.isotonic import IsotonicRegressionParams
from mllib.ml.vector_arrays import (
    VECTOR,
    VectorBatch,
    apply_by_size,
    to_numpy,
)

__all__ = ["IsotonicRegression", "IsotonicRegressionModel"]


def _feature(stage: IsotonicRegressionParams, dataset: DataFrame) -> Expr:
    name, index = stage.getFeaturesCol(), stage.getFeatureIndex()
    if inputs.column(dataset, name).type != VECTOR:
        return inputs.number_column(dataset, name)

    def pick(batch: VectorBatch) -> pa.Array:
        require(0 <= index < batch.features.shape[0], f"A vector has no feature {index}.")
        return from_numpy(dense(batch.features[[index]])[0].copy())

    return outputs.python_column("feature", partial(apply_by_size, pick), t.DOUBLE, inputs.column(dataset, name))


class IsotonicRegression(IsotonicRegressionParams, Estimator["IsotonicRegressionModel"]):
    """Fits a function of one feature that may have any shape, so long as it never falls.

    >>> doses = spark.createDataFrame([(1.0, 10.0), (2.0, 30.0), (3.0, 20.0), (4.0, 50.0)], ["features", "label"])
    >>> IsotonicRegression().fit(doses).predictions
    DenseVector([10.0, 25.0, 25.0, 50.0])
    """

    def _fit(self, dataset: DataFrame) -> IsotonicRegressionModel:
        weight_column = self._optional(self.weightCol)
        weights = inputs.number_column(dataset, weight_column) if weight_column else b.literal(1.0)
        points = inputs.select(
            dataset, inputs.number_column(dataset, self.getLabelCol()), _feature(self, dataset), weights
        )
        boundaries, predictions = isotonic.fit(points.rdd, self.getIsotonic())
        return IsotonicRegressionModel._fitted_by(self, boundaries=boundaries, predictions=predictions)


class IsotonicRegressionModel(IsotonicRegressionParams, Model):
    """Straight lines between the points at which the function bends. Beyond the first and the last it is level."""

    numFeatures = 1

    @property
    def boundaries(self) -> DenseVector:
        """The features at which it bends, in rising order."""
        return DenseVector(self._learnt["boundaries"])

    @property
    def predictions(self) -> DenseVector:
        """Its values there."""
        return DenseVector(self._learnt["predictions"])

    def predict(self, value: float) -> float:
        """The prediction for one value of the feature, without a job."""
        return float(np.interp(value, self._learnt["boundaries"], self._learnt["predictions"]))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        bends = self._learnt["boundaries"], self._learnt["predictions"]

        def predict(values: pa.Array) -> pa.Array:
            return from_numpy(np.interp(to_numpy(values), *bends))

        field = t.StructField(self.getPredictionCol(), t.DOUBLE)
        return outputs.with_column(dataset, self, field, predict, _feature(self, dataset))

    def __repr__(self) -> str:
        return self._describe(numFeatures=1, numBoundaries=len(self.boundaries))
