"""Target encoding: a category stands for the mean of its rows' labels."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.values.layout import from_numpy
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model
from mllib.ml.stage_params.targets import TargetEncoderParams
from mllib.ml.vector_arrays import to_numpy

_NULL_CATEGORY = -1.0


class TargetEncoder(TargetEncoderParams, Estimator["TargetEncoderModel"]):
    """Learns the mean label of each category. Categories are indices, as `StringIndexer` gives, and NULL is one too.

    >>> rows = spark.createDataFrame([(0, 1), (0, 0), (1, 1)], ["town", "label"])
    >>> model = TargetEncoder(inputCol="town", outputCol="rate").fit(rows)
    >>> [row.rate for row in model.transform(rows).collect()]
    [0.5, 0.5, 1.0]
    """

    def _fit(self, dataset: DataFrame) -> TargetEncoderModel:
        label = inputs.number_column(dataset, self.getLabelCol())
        columns = [inputs.number_column(dataset, name) for name in self._input_columns()]
        rows = inputs.select(dataset, label, *columns).where(F.col("c0").isNotNull() & ~F.isnan("c0"))
        categories = F.posexplode(F.array(*rows.columns[1:])).alias("column", "category")
        is_binary = F.bool_and(F.col("c0").isin(0, 1))
        groups = rows.select("c0", categories).groupBy("column", "category").agg(F.count("c0"), F.sum("c0"), is_binary)

        statistics: list[list[list[float]]] = [[] for _ in columns]
        for column, category, count, total, has_binary_labels in groups.collect():
            if category is not None and (category < 0 or category % 1):
                name = self._input_columns()[column]
                raise InputError(f"`{name}` has {category}, but a category is a whole number from 0.")
            if self.getTargetType() == "binary":
                require(has_binary_labels, 'The labels must be 0 or 1, unless targetType is "continuous".')
            statistics[column].append([_NULL_CATEGORY if category is None else category, count, total])
        require(statistics[0], "No row has a label.")
        return TargetEncoderModel._fitted_by(self, statistics=[np.array(sorted(each), float) for each in statistics])


class TargetEncoderModel(TargetEncoderParams, Model):
    """Gives each category its mean label, drawn toward the mean of all labels by `smoothing`."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        pairs, learnt = self._column_pairs(), self._learnt["statistics"]
        require(len(pairs) == len(learnt), f"The model has learnt {len(learnt)} columns, and not {len(pairs)}.")
        fields, functions, sources = [], [], []
        for (input_name, output_name), statistics in zip(pairs, learnt):
            categories, counts, totals = statistics.T
            overall = totals.sum() / counts.sum()
            means = (totals + self.getSmoothing() * overall) / (counts + self.getSmoothing())
            for_unseen = overall if self.getHandleInvalid() == "keep" else None
            fields.append(t.StructField(output_name, t.DOUBLE, True, attributes.scalar_metadata("numeric")))
            functions.append(partial(_encoded, input_name, categories, means, for_unseen))
            sources.append(inputs.number_column(dataset, input_name))
        return outputs.with_columns_in_pairs(dataset, self, fields, functions, sources)


def _encoded(
    name: str, categories: np.ndarray, means: np.ndarray, for_unseen: float | None, given: pa.Array
) -> pa.Array:
    values = to_numpy(given)
    is_null = given.is_null().to_numpy(zero_copy_only=False)
    keys = np.where(is_null, _NULL_CATEGORY, values)
    places = np.searchsorted(categories, keys).clip(max=len(categories) - 1)
    is_seen = (categories[places] == keys) & (is_null | (values >= 0))
    encoded = means[places]
    if not is_seen.all():
        unseen = given[int(is_seen.argmin())].as_py()
        require(for_unseen is not None, f'`{name}` has {unseen}, which training did not. Set handleInvalid to "keep".')
        encoded[~is_seen] = for_unseen
    return from_numpy(encoded)
