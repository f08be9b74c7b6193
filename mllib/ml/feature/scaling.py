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
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.stage_params.columns import OneColumnParams
from mllib.ml.stage_params.scaling import (
    ElementwiseProductParams,
    MinMaxScalerParams,
    NormalizerParams,
    RobustScalerParams,
    StandardScalerParams,
)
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


def _reciprocals(spreads: np.ndarray) -> np.ndarray:
    """0 for a feature that does not vary."""
    return np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads != 0)


def _rescale(dataset: DataFrame, stage: OneColumnParams, centre: np.ndarray | None, factors: np.ndarray) -> DataFrame:
    """(vector - centre) · factors. Subtracting a centre makes a sparse vector dense."""

    def rescale(batch: VectorBatch) -> VectorBatch:
        if centre is not None:
            batch = VectorBatch.all_dense(dense(batch.features) - centre[:, None])
        return batch.scaled(factors)

    return outputs.with_vectors(dataset, stage, rescale, len(factors))


class ElementwiseProduct(ElementwiseProductParams, Transformer):
    """Multiplies each value of a vector by its own factor."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return _rescale(dataset, self, None, self._required(self.scalingVec).toArray())


class Normalizer(NormalizerParams, Transformer):
    """Scales each vector so that its p-norm is 1."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        size = attributes.vector_size(inputs.column_metadata(dataset, self._required(self.inputCol)))
        metadata = attributes.vector_metadata(size)
        return outputs.with_vectors(dataset, self, partial(_normalise, self.getP()), metadata=metadata)


def _normalise(p: float, batch: VectorBatch) -> VectorBatch:
    magnitudes = abs(batch.features)
    if p == np.inf:
        norms = dense(magnitudes.max(axis=0)).ravel()
    else:
        powers = magnitudes.power(p) if is_sparse(magnitudes) else magnitudes**p
        norms = powers.sum(axis=0) ** (1 / p)
    divisors = np.where(norms, norms, 1)  # a vector of zeros stays as it is
    return batch.map_values(lambda values, _, vector: values / divisors[vector])


class StandardScaler(StandardScalerParams, Estimator["StandardScalerModel"]):
    """Learns each feature's mean and standard deviation, to put all the features on one scale.

    >>> heights = spark.createDataFrame([(Vectors.dense([cm]),) for cm in (162, 170, 178)], ["height"])
    >>> model = StandardScaler(inputCol="height", outputCol="scaled", withMean=True).fit(heights)
    >>> [row.scaled for row in model.transform(heights).collect()]
    [DenseVector([-1.0]), DenseVector([0.0]), DenseVector([1.0])]
    """

    def _fit(self, dataset: DataFrame) -> StandardScalerModel:
        summary = Points.of(inputs.blocks(dataset, self._required(self.inputCol))).summary
        require(summary.points, "There are no rows to learn from.")
        return StandardScalerModel._fitted_by(self, mean=summary.mean, std=np.sqrt(summary.variance))


class StandardScalerModel(StandardScalerParams, Model):
    """Divides each feature by its standard deviation, after subtracting its mean if `withMean` is set."""

    @property
    def mean(self) -> DenseVector:
        """Each feature's mean."""
        return DenseVector(self._learnt["mean"])

    @property
    def std(self) -> DenseVector:
        """Each feature's sample standard deviation."""
        return DenseVector(self._learnt["std"])

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return len(self._learnt["mean"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        centre = self.mean.array if self.getWithMean() else None
        factors = _reciprocals(self.std.array) if self.getWithStd() else np.ones(self.numFeatures)
        return _rescale(dataset, self, centre, factors)

    def __repr__(self) -> str:
        return self._describe(numFeatures=self.numFeatures, withMean=self.getWithMean(), withStd=self.getWithStd())


class RobustScaler(RobustScalerParams, Estimator["RobustScalerModel"]):
    """Learns each feature's median and the range between two quantiles, which outliers hardly move."""

    def _fit(self, dataset: DataFrame) -> RobustScalerModel:
        require(self.getLower() < self.getUpper(), "lower must be below upper.")
        blocks = inputs.blocks(dataset, self._required(self.inputCol))
        shares = [self.getLower(), 0.5, self.getUpper()]
        lower, median, upper = statistics.quantiles(blocks, shares, self.getRelativeError())
        return RobustScalerModel._fitted_by(self, median=median, range=upper - lower)


class RobustScalerModel(RobustScalerParams, Model):
    """Divides each feature by its range, after subtracting its median if `withCentering` is set."""

    @property
    def median(self) -> DenseVector:
        """Each feature's median."""
        return DenseVector(self._learnt["median"])

    @property
    def range(self) -> DenseVector:
        """Each feature's distance from its `lower` quantile to its `upper` one."""
        return DenseVector(self._learnt["range"])

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return len(self._learnt["median"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        centre = self.median.array if self.getWithCentering() else None
        factors = _reciprocals(self.range.array) if self.getWithScaling() else np.ones(self.numFeatures)
        return _rescale(dataset, self, centre, factors)

    def __repr__(self) -> str:
        return self._describe(
            numFeatures=self.numFeatures, withCentering=self.getWithCentering(), withScaling=self.getWithScaling()
        )


class MaxAbsScaler(OneColumnParams, Estimator["MaxAbsScalerModel"]):
    """Learns each feature's largest magnitude."""

    def _fit(self, dataset: DataFrame) -> MaxAbsScalerModel:
        stats = statistics.of_columns(inputs.blocks(dataset, self._required(self.inputCol)))
        return MaxAbsScalerModel._fitted_by(self, maxAbs=np.maximum(np.abs(stats.lowest), np.abs(stats.highest)))


class MaxAbsScalerModel(OneColumnParams, Model):
    """Divides each feature by its largest magnitude, so that it lies from -1 to 1."""

    @property
    def maxAbs(self) -> DenseVector:
        """Each feature's largest magnitude."""
        return DenseVector(self._learnt["maxAbs"])

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return len(self._learnt["maxAbs"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        largest = self.maxAbs.array
        return _rescale(dataset, self, None, 1 / np.where(largest, largest, 1))

    def __repr__(self) -> str:
        return self._describe(numFeatures=self.numFeatures)


class MinMaxScaler(MinMaxScalerParams, Estimator["MinMaxScalerModel"]):
    """Learns each feature's lowest and highest value."""

    def _fit(self, dataset: DataFrame) -> MinMaxScalerModel:
        require(self.getMin() < self.getMax(), "min must be below max.")
        stats = statistics.of_columns(inputs.blocks(dataset, self._required(self.inputCol)))
        return MinMaxScalerModel._fitted_by(self, originalMin=stats.lowest, originalMax=stats.highest)


class MinMaxScalerModel(MinMaxScalerParams, Model):
    """Stretches each feature to run from `min` to `max`. A constant one goes halfway."""

    @property
    def originalMin(self) -> DenseVector:
        """Each feature's lowest value."""
        return DenseVector(self._learnt["originalMin"])

    @property
    def originalMax(self) -> DenseVector:
        """Each feature's highest value."""
        return DenseVector(self._learnt["originalMax"])

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it takes."""
        return len(self._learnt["originalMin"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        new_min, new_max = self.getMin(), self.getMax()
        original_min = self.originalMin.array[:, None]
        spreads = self.originalMax.array[:, None] - original_min
        are_constant = spreads == 0
        factors = (new_max - new_min) / np.where(are_constant, np.inf, spreads)
        offsets = np.where(are_constant, (new_min + new_max) / 2, new_min)

        def stretch(batch: VectorBatch) -> VectorBatch:
            return VectorBatch.compressed((dense(batch.features) - original_min) * factors + offsets)

        return outputs.with_vectors(dataset, self, stretch, self.numFeatures)

    def __repr__(self) -> str:
        return self._describe(numFeatures=self.numFeatures, min=self.getMin(), max=self.getMax())
