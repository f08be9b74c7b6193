"""Stages that rescale vectors."""

from __future__ import annotations

from functools import partial

import numpy as np

from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from mllib.algorithms import statistics
from mllib.algorithms.blocks import dense, is_sparse
from mllib.algorithms.points import Points
from mllib.linalg.vectors import DenseVector
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator, Fitted, Transformer, learnt
from mllib.ml.converters import TypeConverters
from mllib.ml.feature.stages import OneColumn
from mllib.ml.settings import Setting, flag, number
from mllib.ml.shared import HasRelativeError
from mllib.ml.vector_arrays import VectorBatch

__all__ = [
    "ElementwiseProduct",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "Normalizer",
    "RobustScaler",
    "RobustScalerModel",
    "StandardScaler",
    "StandardScalerModel",
]


def _inverses(spreads: np.ndarray) -> np.ndarray:
    return np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads != 0)


def _rescaled(dataset: DataFrame, stage: OneColumn, centre: np.ndarray | None, factors: np.ndarray) -> DataFrame:
    """Subtracting a centre makes a sparse vector dense."""

    def rescale(batch: VectorBatch) -> VectorBatch:
        return (batch if centre is None else VectorBatch.all_dense(dense(batch.features) - centre[:, None])).scaled(
            factors
        )

    return columns.with_vectors(dataset, stage, rescale, len(factors))


class ElementwiseProduct(OneColumn, Transformer):
    scalingVec = Setting("the factor of each value", TypeConverters.toVector)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return _rescaled(dataset, self, None, self._needed("scalingVec").toArray())


class Normalizer(OneColumn, Transformer):
    """Each vector to length 1."""

    p = number("the power of the norm", 2.0, 1)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        size = attributes.size_of(columns.metadata_named(dataset, self._needed("inputCol")))
        return columns.with_vectors(
            dataset, self, partial(_normalised, self._given.p), metadata=attributes.vector(size)
        )


def _normalised(p: float, batch: VectorBatch) -> VectorBatch:
    sizes = abs(batch.features)
    if p == np.inf:
        lengths = dense(sizes.max(axis=0)).ravel()
    else:
        lengths = (sizes.power(p) if is_sparse(sizes) else sizes**p).sum(axis=0) ** (1 / p)
    return batch.changed(lambda values, _, row: values / np.where(lengths, lengths, 1)[row])


class _Standardising(OneColumn):
    withMean = flag("whether to subtract the mean", False)
    withStd = flag("whether to divide by the standard deviation", True)


class StandardScaler(_Standardising, Estimator):
    def _fit(self, dataset: DataFrame) -> StandardScalerModel:
        summary = Points.of(columns.blocks(dataset, self._needed("inputCol"))).summary
        require(summary.points, "There are no rows to learn from.")
        return StandardScalerModel._from(self, mean=summary.mean, std=np.sqrt(summary.variance))


class StandardScalerModel(_Standardising, Fitted):
    mean, std = learnt("mean", DenseVector), learnt("std", DenseVector)
    numFeatures, _shown = learnt("mean", len), "numFeatures withMean withStd"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        factors = _inverses(self.std.array) if self._given.withStd else np.ones(self.numFeatures)
        return _rescaled(dataset, self, self.mean.array if self._given.withMean else None, factors)


class _Robust(OneColumn, HasRelativeError):
    lower = number("the quantile at which the range starts", 0.25, 0, 1)
    upper = number("the quantile at which the range ends", 0.75, 0, 1)
    withCentering = flag("whether to subtract the median", False)
    withScaling = flag("whether to divide by the range", True)


class RobustScaler(_Robust, Estimator):
    """Scales by quantiles, which outliers hardly move."""

    def _fit(self, dataset: DataFrame) -> RobustScalerModel:
        require(self._given.lower < self._given.upper, "lower must be below upper.")
        shares = [self._given.lower, 0.5, self._given.upper]
        lower, median, upper = statistics.quantiles(columns.blocks(dataset, self._needed("inputCol")), shares)
        return RobustScalerModel._from(self, median=median, range=upper - lower)


class RobustScalerModel(_Robust, Fitted):
    median, range = learnt("median", DenseVector), learnt("range", DenseVector)
    numFeatures, _shown = learnt("median", len), "numFeatures withCentering withScaling"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        factors = _inverses(self.range.array) if self._given.withScaling else np.ones(self.numFeatures)
        return _rescaled(dataset, self, self.median.array if self._given.withCentering else None, factors)


class MaxAbsScaler(OneColumn, Estimator):
    """Divides each feature by its largest magnitude."""

    def _fit(self, dataset: DataFrame) -> MaxAbsScalerModel:
        found = statistics.of_columns(columns.blocks(dataset, self._needed("inputCol")))
        return MaxAbsScalerModel._from(self, maxAbs=np.maximum(np.abs(found.lowest), np.abs(found.highest)))


class MaxAbsScalerModel(OneColumn, Fitted):
    maxAbs, numFeatures, _shown = learnt("maxAbs", DenseVector), learnt("maxAbs", len), "numFeatures"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return _rescaled(dataset, self, None, 1 / np.where(self.maxAbs.array, self.maxAbs.array, 1))


class _Ranged(OneColumn):
    min = number("what the lowest value becomes", 0.0)
    max = number("what the highest value becomes", 1.0)


class MinMaxScaler(_Ranged, Estimator):
    """Stretches each feature from `min` to `max`. A constant one goes halfway."""

    def _fit(self, dataset: DataFrame) -> MinMaxScalerModel:
        require(self._given.min < self._given.max, "min must be below max.")
        found = statistics.of_columns(columns.blocks(dataset, self._needed("inputCol")))
        return MinMaxScalerModel._from(self, originalMin=found.lowest, originalMax=found.highest)


class MinMaxScalerModel(_Ranged, Fitted):
    originalMin, originalMax = learnt("originalMin", DenseVector), learnt("originalMax", DenseVector)
    numFeatures, _shown = learnt("originalMin", len), "numFeatures min max"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        low, high, lowest = self._given.min, self._given.max, self.originalMin.array[:, None]
        spreads = self.originalMax.array[:, None] - lowest
        factors, starts = (high - low) / np.where(spreads, spreads, np.inf), np.where(spreads, low, (low + high) / 2)

        def stretched(batch: VectorBatch) -> VectorBatch:
            return VectorBatch.compressed((dense(batch.features) - lowest) * factors + starts)

        return columns.with_vectors(dataset, self, stretched, self.numFeatures)
