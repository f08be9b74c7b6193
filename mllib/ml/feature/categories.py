"""From categories to indices and one-hot vectors, and back."""

from __future__ import annotations

from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Expr
from engine.sql.frame.columns import resolved
from engine.sql.values.layout import from_numpy, from_texts
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.stage_params.categories import IndexToStringParams, OneHotEncoderParams, StringIndexerParams
from mllib.ml.vector_arrays import VECTOR, VectorBatch, sparse_matrix, to_numpy

__all__ = ["IndexToString", "OneHotEncoder", "OneHotEncoderModel", "StringIndexer", "StringIndexerModel"]

UNKNOWN = "__unknown"  # the label of the extra category that handleInvalid="keep" adds


def _as_text(frame: DataFrame, name: str) -> Expr:
    value = inputs.typed_column(frame, name, t.StringType | t.NumericType, "text or numbers")
    if value.type == t.DOUBLE:
        value = apply("nanvl", value, None)
    return cast(value, t.STRING)


class StringIndexer(StringIndexerParams, Estimator["StringIndexerModel"]):
    """Numbers a column's labels from 0, the commonest first. Those that are equally common go in alphabetical order.

    >>> pets = spark.createDataFrame([("dog",), ("cat",), ("dog",)], ["pet"])
    >>> model = StringIndexer(inputCol="pet", outputCol="pet_index").fit(pets)
    >>> model.labels
    ['dog', 'cat']
    >>> [row.pet_index for row in model.transform(pets).collect()]
    [0.0, 1.0, 0.0]
    """

    def _fit(self, dataset: DataFrame) -> StringIndexerModel:
        sources = [resolved(_as_text(dataset, name)) for name in self._input_columns()]
        cells = dataset.select(F.posexplode(F.array(*sources)))  # so that one job counts all the columns
        counts = cells.dropna().groupBy("col", "pos").count().collect()

        order = self.getStringOrderType()
        counts.sort(reverse=order == "alphabetDesc")
        if order.startswith("frequency"):  # the sort is stable, so ties stay in alphabetical order
            counts.sort(key=lambda row: row["count"], reverse=order == "frequencyDesc")
        labels: list[list[str]] = [[] for _ in sources]
        for label, position, _ in counts:
            labels[position].append(label)
        return StringIndexerModel._fitted_by(self, labels=labels)


class StringIndexerModel(StringIndexerParams, Model):
    """Replaces labels by the indices that `StringIndexer` has given them.

    An input column that is not there is passed over, since the rows to predict for have no label.
    """

    @classmethod
    def from_labels(
        cls, labels: list[str], inputCol: str, outputCol: str | None = None, handleInvalid: str | None = None
    ) -> Self:
        """A model with these labels, in this order, without fitting."""
        indexer = StringIndexer(inputCol=inputCol, outputCol=outputCol)._set_by_name({"handleInvalid": handleInvalid})
        return cls._fitted_by(indexer, labels=[list(labels)])

    @classmethod
    def from_arrays_of_labels(
        cls,
        arrayOfLabels: list[list[str]],
        inputCols: list[str],
        outputCols: list[str] | None = None,
        handleInvalid: str | None = None,
    ) -> Self:
        """A model with a list of labels for each input column, without fitting."""
        indexer = StringIndexer(inputCols=inputCols, outputCols=outputCols)
        indexer._set_by_name({"handleInvalid": handleInvalid})
        return cls._fitted_by(indexer, labels=[list(labels) for labels in arrayOfLabels])

    @property
    def labels(self) -> list[str]:
        """The labels of the first input column, in the order of their indices."""
        return list(self._learnt["labels"][0])

    @property
    def labelsArray(self) -> list[tuple[str, ...]]:
        """The labels of each input column."""
        return [tuple(labels) for labels in self._learnt["labels"]]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        handling = self.getHandleInvalid()
        present = {name.lower() for name in dataset.columns}
        fields, indexers, sources = [], [], []
        for (input_name, output_name), labels in zip(self._column_pairs(), self._learnt["labels"]):
            may_be_nested = "." in input_name
            if input_name.lower() not in present and not may_be_nested:
                continue
            categories = [*labels, UNKNOWN] if handling == "keep" else list(labels)
            metadata = attributes.scalar_metadata("nominal", name=output_name, vals=categories)
            fields.append(t.StructField(output_name, t.DOUBLE, False, metadata))
            indexers.append(partial(_index_labels, input_name, from_texts(labels), handling))
            sources.append(_as_text(dataset, input_name))
        result = outputs.with_columns_in_pairs(dataset, self, fields, indexers, sources)
        return outputs.without_nan(result, fields) if handling == "skip" else result

    def __repr__(self) -> str:
        return self._describe(handleInvalid=self.getHandleInvalid())


def _index_labels(column: str, labels: pa.Array, handling: str, values: pa.Array) -> pa.Array:
    from pyarrow.compute import index_in  # slow to import

    indices = to_numpy(index_in(values, labels)).astype(float)  # NaN for NULL, and for an unseen label
    if handling == "error" and np.isnan(indices).any():
        label = values[int(np.isnan(indices).argmax())].as_py()
        culprit = "a NULL" if label is None else f"the unseen label {label!r:.80}"
        raise InputError(f"`{column}` has {culprit}. Set the StringIndexer's handleInvalid to 'skip' or 'keep'.")
    if handling == "keep":
        indices = np.nan_to_num(indices, nan=len(labels))
    return from_numpy(indices)


class IndexToString(IndexToStringParams, Transformer):
    """Replaces indices by their labels, which undoes a `StringIndexer`."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self._required(self.inputCol)
        known = self._optional(self.labels) or _recorded_labels(dataset, name)
        if not known:
            raise IllegalArgumentException(
                f"`{name}` has no record of its labels. Give the StringIndexerModel's as labels."
            )
        labels = from_texts(known)

        def to_labels(values: pa.Array) -> pa.Array:
            indices = to_numpy(values)
            require(((indices >= 0) & (indices < len(labels))).all(), f"`{name}` must be from 0 to {len(labels) - 1}.")
            return labels.take(from_numpy(indices.astype(np.int64)))

        field = t.StructField(self.getOutputCol(), t.STRING)
        return outputs.with_column(dataset, self, field, to_labels, inputs.number_column(dataset, name))


def _recorded_labels(dataset: DataFrame, column: str) -> list[str] | None:
    return attributes.of_scalar(inputs.column_metadata(dataset, column)).get("vals")


class OneHotEncoder(OneHotEncoderParams, Estimator["OneHotEncoderModel"]):
    """Turns a category's index into a vector with a 1 at that index. By default, the last category is all zeros.

    >>> sizes = spark.createDataFrame([(0,), (1,), (2,)], ["size"])
    >>> model = OneHotEncoder(inputCol="size", outputCol="flags").fit(sizes)
    >>> [row.flags.toArray().tolist() for row in model.transform(sizes).collect()]
    [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]
    """

    def _fit(self, dataset: DataFrame) -> OneHotEncoderModel:
        names = self._input_columns()
        columns = [resolved(inputs.number_column(dataset, name)) for name in names]
        sizes = [inputs.recorded_categories(dataset, name) for name in names]
        if None in sizes:  # then the data must be read
            summaries = [
                F.struct(F.max(column), F.min(column >= 0) & F.min(column == F.floor(column))) for column in columns
            ]
            for position, (largest, are_indices) in enumerate(dataset.select(summaries).collect()[0]):
                require(
                    are_indices, f"`{names[position]}` must hold whole numbers from 0, such as a StringIndexer gives."
                )
                sizes[position] = sizes[position] or int(largest) + 1
        return OneHotEncoderModel._fitted_by(self, categorySizes=sizes)


class OneHotEncoderModel(OneHotEncoderParams, Model):
    """Makes one-hot vectors, of the sizes that `OneHotEncoder` has found."""

    @property
    def categorySizes(self) -> list[int]:
        """The number of categories in each input column."""
        return list(self._learnt["categorySizes"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        keeps_invalid = self.getHandleInvalid() == "keep"
        fields, encoders = [], []
        for (input_name, output_name), categories in zip(self._column_pairs(), self.categorySizes):
            size = categories + 1 if keeps_invalid else categories
            if self.getDropLast():
                size -= 1
            labels = _recorded_labels(dataset, input_name) or [str(index) for index in range(categories)]
            names = [*labels, "invalidValues"][:size]
            flags = {index: {"type": "binary", "name": name} for index, name in enumerate(names)}
            fields.append(t.StructField(output_name, VECTOR, True, attributes.vector_metadata(size, flags)))
            encoders.append(partial(_one_hot, input_name, categories, size, keeps_invalid))
        sources = [inputs.number_column(dataset, name) for name in self._input_columns()]
        return outputs.with_columns_in_pairs(dataset, self, fields, encoders, sources)

    def __repr__(self) -> str:
        return self._describe(dropLast=self.getDropLast(), handleInvalid=self.getHandleInvalid())


def _one_hot(column: str, categories: int, size: int, keeps_invalid: bool, values: pa.Array) -> pa.Array:
    indices = to_numpy(values)
    are_known = (indices >= 0) & (indices < categories)
    require(
        keeps_invalid or are_known.all(),
        f"`{column}` has the unseen category {indices[are_known.argmin()]}. Set handleInvalid to 'keep'.",
    )
    indices = np.where(are_known, indices, categories).astype(np.int32)
    has_one = indices < size  # a category that is dropped has none
    starts = np.append(0, has_one.cumsum())
    matrix = sparse_matrix((np.ones(has_one.sum()), indices[has_one], starts), (size, len(indices)))
    return VectorBatch.all_sparse(matrix).to_arrow()
