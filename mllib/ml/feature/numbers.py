"""Stages for columns of numbers: thresholds, buckets, and filling in what is missing."""

from __future__ import annotations

import math
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from engine.core.errors import require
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
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator, Fitted, Transformer
from mllib.ml.converters import TypeConverters
from mllib.ml.feature.categories import each_to_its_own, without_nan
from mllib.ml.feature.stages import SomeColumns
from mllib.ml.settings import Setting, choice, number, whole
from mllib.ml.shared import HasHandleInvalid, HasRelativeError
from mllib.ml.vector_arrays import VECTOR, VectorBatch, by_size, numbers

__all__ = ["Binarizer", "Bucketizer", "Imputer", "ImputerModel", "QuantileDiscretizer"]


class Binarizer(SomeColumns, Transformer):
    """1 for a number above the threshold, and otherwise 0. It takes vectors too."""

    threshold = number("the threshold", 0.0)
    thresholds = Setting("a threshold for each column", TypeConverters.toListFloat)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for (source, name), threshold in zip(self._pairs(), self._for_each_column("threshold", "thresholds")):
            if (value := columns.column(dataset, source)).type == VECTOR:
                above = partial(by_size, partial(_above, threshold))
                dataset = columns.with_column(dataset, self, t.StructField(name, VECTOR), above, value)
            else:
                value = apply("nanvl", columns.number_column(dataset, source), None)
                field = t.StructField(name, t.DOUBLE, True, attributes.scalar("binary"))
                dataset = columns.added(dataset, (field, apply("if", apply(">", value, threshold), 1.0, 0.0)))
        return dataset


def _above(threshold: float, batch: VectorBatch) -> pa.Array:
    features = dense(batch.features) if threshold < 0 else batch.features
    return VectorBatch.compressed((features > threshold).astype(float)).column()


def _are_rising(splits: list[float]) -> bool:
    return len(splits) > 2 and all(low < high for low, high in pairwise(splits))


class Bucketizer(SomeColumns, HasHandleInvalid, Fitted):
    """The number of the range that a value is in. Each includes its lower end, and the last its upper end too."""

    splits = Setting(
        "the ends of the ranges", TypeConverters.toListFloat, rule=("three or more rising numbers", _are_rising)
    )
    splitsArray = Setting(
        "the splits of each column",
        TypeConverters.toListListFloat,
        rule=("lists of three or more rising numbers", lambda lists: all(map(_are_rising, lists))),
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        handling, fields, finders = self._given.handleInvalid, [], []
        for (source, name), splits in zip(self._pairs(), self._for_each_column("splits", "splitsArray")):
            ranges = [f"{low}, {high}" for low, high in pairwise(map(double_text, splits))]
            fields.append(t.StructField(name, t.DOUBLE, True, attributes.scalar("nominal", ord=True, vals=ranges)))
            finders.append(partial(_bucketed, source, np.array(splits), handling))
        sources = [columns.number_column(dataset, source) for source, _ in self._pairs()]
        result = columns.with_columns(dataset, self, fields, partial(each_to_its_own, finders), *sources)
        return without_nan(result, fields) if handling == "skip" else result


def _bucketed(name: str, splits: np.ndarray, handling: str, column: pa.Array) -> pa.Array:
    values, are_null = numbers(column), numbers(column.is_null())
    are_nan, outside = np.isnan(values), values[(values < splits[0]) | (values > splits[-1])]
    require(
        not len(outside), f"`{name}` has {outside[:1].sum()}, which is outside the splits. Add -inf and inf to them."
    )
    require(
        handling != "error" or not (are_nan & ~are_null).any(),
        f"`{name}` has NaN. Set handleInvalid to 'skip' or 'keep'.",
    )
    buckets = np.searchsorted(splits[1:-1], values, "right").astype(float)
    buckets[are_nan] = math.nan if handling == "skip" else len(splits) - 1
    return pa.array(buckets, mask=are_null) if column.null_count and handling != "skip" else from_numpy(buckets)


class QuantileDiscretizer(SomeColumns, HasHandleInvalid, HasRelativeError, Estimator):
    """Learns a Bucketizer whose buckets are about equally full. Where values repeat, there may be fewer."""

    numBuckets = whole("the number of buckets", 2, 2)
    numBucketsArray = Setting(
        "that of each column", TypeConverters.toListInt, rule=("at least 2", lambda counts: min(counts) > 1)
    )

    def _fit(self, dataset: DataFrame) -> Bucketizer:
        found = []
        for (source, _), count in zip(self._pairs(), self._for_each_column("numBuckets", "numBucketsArray")):
            values = columns.selected(dataset, columns.number_column(dataset, source))
            cuts = values.approxQuantile("c0", [step / count for step in range(1, count)], 0)
            require(cuts, f"`{source}` has no numbers to learn from.")
            found.append(sorted({-math.inf, *cuts, math.inf}))
        model = Bucketizer._from(self)
        return model._set(splits=found[0]) if self._given.inputCols is None else model._set(splitsArray=found)


class _Imputing(SomeColumns, HasRelativeError):
    strategy = choice("what takes the place of a missing value", "mean", "median", "mode")
    missingValue = number("the value that, like NULL, stands for a missing one", math.nan)

    def _present(self, dataset: DataFrame, name: str) -> Expr:
        return apply("nullif", columns.number_column(dataset, name), self._given.missingValue)


class Imputer(_Imputing, Estimator):
    def _fit(self, dataset: DataFrame) -> ImputerModel:
        names, strategy = [source for source, _ in self._pairs()], self._given.strategy
        values = columns.selected(dataset, *(apply("nanvl", self._present(dataset, name), None) for name in names))
        if strategy == "mode":
            counts = (values.groupBy(it).count().dropna().orderBy(F.desc("count"), it).take(1) for it in values.columns)
            found = [rows[0][0] if rows else None for rows in counts]
        else:
            totals = [F.avg(it) if strategy == "mean" else F.percentile_approx(it, 0.5) for it in values.columns]
            found = list(values.select(totals).collect()[0])
        for name, value in zip(names, found):
            require(value is not None, f"Every value of `{name}` is missing, so it has no {strategy}.")
        return ImputerModel._from(self, surrogates=dict(zip(names, found)))


class ImputerModel(_Imputing, Fitted):
    _shown = "strategy missingValue"

    @property
    def surrogateDF(self) -> DataFrame:
        surrogates = self._learnt["surrogates"]
        return SparkSession.active().createDataFrame([tuple(surrogates.values())], list(surrogates))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        """An output column may be the input, which it then replaces."""
        filled = {}
        for source, name in self._pairs():
            value, surrogate = columns.column(dataset, source), apply("double", self._learnt["surrogates"][source])
            is_missing = apply("isnull", self._present(dataset, source))
            filled[name] = resolved(apply("if", is_missing, cast(surrogate, value.type), value))
        return dataset.withColumns(filled)
