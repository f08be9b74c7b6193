"""Stages for columns of numbers: thresholds, buckets, and filling in what is missing."""

from __future__ import annotations

import math
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.dataframe import DataFrame
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Expr
from engine.sql.frame.columns import resolved
from engine.sql.session import SparkSession
from engine.sql.values.layout import from_numpy
from engine.sql.values.text import double_text
from mllib.algorithms.blocks import dense
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.stage_params import rules
from mllib.ml.stage_params.numbers import BinarizerParams, BucketizerParams, ImputerParams, QuantileDiscretizerParams
from mllib.ml.vector_arrays import VECTOR, VectorBatch, apply_by_size, to_numpy

__all__ = ["Binarizer", "Bucketizer", "Imputer", "ImputerModel", "QuantileDiscretizer"]

_are_rising = rules.are_splits  # a Bucketizer that an earlier release pickled refers to this name


class Binarizer(BinarizerParams, Transformer):
    """Gives 1 for a number above the threshold, and otherwise 0. It takes vectors too."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        pairs = self._column_pairs()
        for (input_name, output_name), threshold in zip(pairs, self._for_each_column(self.threshold, self.thresholds)):
            source = inputs.column(dataset, input_name)
            if source.type == VECTOR:
                binarize = partial(apply_by_size, partial(_binarize_vectors, threshold))
                dataset = outputs.with_column(dataset, self, t.StructField(output_name, VECTOR), binarize, source)
            else:
                number = apply("nanvl", inputs.number_column(dataset, input_name), None)  # in SQL, NaN is above all
                field = t.StructField(output_name, t.DOUBLE, True, attributes.scalar_metadata("binary"))
                dataset = outputs.append(dataset, (field, apply("if", apply(">", number, threshold), 1.0, 0.0)))
        return dataset


def _binarize_vectors(threshold: float, batch: VectorBatch) -> pa.Array:
    features = dense(batch.features) if threshold < 0 else batch.features  # then the zeros become ones too
    return VectorBatch.compressed((features > threshold).astype(float)).to_arrow()


class Bucketizer(BucketizerParams, Model):
    """Gives the index of the bucket that a number is in. Each includes its lower end, and the last its upper end too.

    >>> people = spark.createDataFrame([(7,), (18,), (70,)], ["age"])
    >>> stages_of_life = Bucketizer(splits=[0, 18, 65, float("inf")], inputCol="age", outputCol="bucket")
    >>> [row.bucket for row in stages_of_life.transform(people).collect()]
    [0.0, 1.0, 2.0]
    """

    def _transform(self, dataset: DataFrame) -> DataFrame:
        handling = self.getHandleInvalid()
        pairs = self._column_pairs()
        fields, bucketizers = [], []
        for (input_name, output_name), splits in zip(pairs, self._for_each_column(self.splits, self.splitsArray)):
            ranges = [f"{low}, {high}" for low, high in pairwise(map(double_text, splits))]
            metadata = attributes.scalar_metadata("nominal", ord=True, vals=ranges)
            fields.append(t.StructField(output_name, t.DOUBLE, True, metadata))
            bucketizers.append(partial(_bucketize, input_name, np.array(splits), handling))
        sources = [inputs.number_column(dataset, name) for name in self._input_columns()]
        result = outputs.with_columns_in_pairs(dataset, self, fields, bucketizers, sources)
        return outputs.without_nan(result, fields) if handling == "skip" else result

    def __repr__(self) -> str:
        return self._describe()


def _bucketize(name: str, splits: np.ndarray, handling: str, column: pa.Array) -> pa.Array:
    values = to_numpy(column)
    outside = values[(values < splits[0]) | (values > splits[-1])]
    if len(outside):
        raise InputError(f"`{name}` has {outside[0]}, which is outside the splits. Add -inf and inf to them.")
    are_null = to_numpy(column.is_null())
    are_null_or_nan = np.isnan(values)
    if handling == "error" and (are_null_or_nan & ~are_null).any():
        raise InputError(f"`{name}` has NaN. Set handleInvalid to 'skip' or 'keep'.")

    buckets = np.searchsorted(splits[1:-1], values, "right").astype(float)
    if handling == "skip":
        buckets[are_null_or_nan] = math.nan
        return from_numpy(buckets)
    buckets[are_null_or_nan] = len(splits) - 1  # NaN has an extra bucket, and NULL stays NULL
    return pa.array(buckets, mask=are_null) if column.null_count else from_numpy(buckets)


class QuantileDiscretizer(QuantileDiscretizerParams, Estimator[Bucketizer]):
    """Learns a `Bucketizer` whose buckets are about equally full. Where values repeat, there may be fewer buckets."""

    def _fit(self, dataset: DataFrame) -> Bucketizer:
        splits = []
        for name, buckets in zip(self._input_columns(), self._for_each_column(self.numBuckets, self.numBucketsArray)):
            values = inputs.select(dataset, inputs.number_column(dataset, name))
            shares = [step / buckets for step in range(1, buckets)]
            quantiles = values.approxQuantile("c0", shares, self.getRelativeError())
            require(quantiles, f"`{name}` has no numbers to learn from.")
            splits.append(sorted({-math.inf, *quantiles, math.inf}))
        model = Bucketizer._fitted_by(self)
        if self._optional(self.inputCols) is None:
            return model.setSplits(splits[0])
        return model.setSplitsArray(splits)


def _null_if_missing(dataset: DataFrame, name: str, missing_value: float) -> Expr:
    return apply("nullif", inputs.number_column(dataset, name), missing_value)


def _mode(frame: DataFrame, name: str) -> float | None:
    """The commonest value, and of those the smallest."""
    rows = frame.groupBy(name).count().dropna().orderBy(F.desc("count"), name).take(1)
    return rows[0][name] if rows else None


class Imputer(ImputerParams, Estimator["ImputerModel"]):
    """Learns each column's mean, median or mode, to put in the place of its missing values.

    >>> people = spark.createDataFrame([(20.0,), (None,), (40.0,)], ["age"])
    >>> model = Imputer(inputCol="age", outputCol="filled").fit(people)
    >>> [row.filled for row in model.transform(people).collect()]
    [20.0, 30.0, 40.0]
    """

    def _fit(self, dataset: DataFrame) -> ImputerModel:
        names = self._input_columns()
        columns = [apply("nanvl", _null_if_missing(dataset, name, self.getMissingValue()), None) for name in names]
        surrogates = self._surrogates(inputs.select(dataset, *columns))
        for name, surrogate in zip(names, surrogates):
            require(surrogate is not None, f"Every value of `{name}` is missing, so it has no {self.getStrategy()}.")
        return ImputerModel._fitted_by(self, surrogates=dict(zip(names, surrogates)))

    def _surrogates(self, values: DataFrame) -> list[float | None]:
        if self.getStrategy() == "mode":
            return [_mode(values, name) for name in values.columns]
        if self.getStrategy() == "mean":
            return list(values.select([F.avg(name) for name in values.columns]).collect()[0])
        medians: list[Any] = values.approxQuantile(values.columns, [0.5], self.getRelativeError())
        return [median[0] if median else None for median in medians]


class ImputerModel(ImputerParams, Model):
    """Fills in missing values with what `Imputer` has learnt. An output column may replace its input."""

    @property
    def surrogateDF(self) -> DataFrame:
        """One row, with the value that fills in each input column."""
        surrogates = self._learnt["surrogates"]
        return SparkSession.active().createDataFrame([tuple(surrogates.values())], list(surrogates))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        filled = {}
        for input_name, output_name in self._column_pairs():
            value = inputs.column(dataset, input_name)
            surrogate = apply("double", self._learnt["surrogates"][input_name])
            is_missing = apply("isnull", _null_if_missing(dataset, input_name, self.getMissingValue()))
            filled[output_name] = resolved(apply("if", is_missing, cast(surrogate, value.type), value))
        return dataset.withColumns(filled)

    def __repr__(self) -> str:
        return self._describe(strategy=self.getStrategy(), missingValue=self.getMissingValue())
