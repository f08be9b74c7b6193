"""From categories to numbers and flags, and back."""

from __future__ import annotations

from functools import partial, reduce
from typing import Any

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
from mllib.ml import attributes, columns
from mllib.ml.base import Estimator, Fitted, Transformer, learnt
from mllib.ml.feature.stages import OneColumn, SomeColumns
from mllib.ml.settings import choice, flag, texts
from mllib.ml.shared import HasHandleInvalid
from mllib.ml.vector_arrays import VECTOR, VectorBatch, compressed_columns, numbers

__all__ = ["IndexToString", "OneHotEncoder", "OneHotEncoderModel", "StringIndexer", "StringIndexerModel"]

UNKNOWN = "__unknown"


def _as_text(frame: DataFrame, name: str) -> Expr:
    value = columns.typed(frame, name, t.StringType | t.NumericType, "text or numbers")
    return cast(apply("nanvl", value, None) if value.type == t.DOUBLE else value, t.STRING)


class _Indexing(SomeColumns, HasHandleInvalid):
    stringOrderType = choice("which label gets 0", "frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc")


class StringIndexer(_Indexing, Estimator):
    """Numbers a column's labels from 0. Those that are equally common go in alphabetical order."""

    def _fit(self, dataset: DataFrame) -> StringIndexerModel:
        order, sources = self._given.stringOrderType, [_as_text(dataset, source) for source, _ in self._pairs()]
        cells = dataset.select(F.posexplode(F.array(*map(resolved, sources))))
        rows = sorted(cells.dropna().groupBy("col", "pos").count().collect(), reverse=order == "alphabetDesc")
        if order.startswith("frequency"):
            rows.sort(key=lambda row: row[2], reverse=order == "frequencyDesc")
        return StringIndexerModel._from(
            self, labels=[[it for it, own, _ in rows if own == at] for at in range(len(sources))]
        )


class StringIndexerModel(_Indexing, Fitted):
    labels = learnt("labels", lambda lists: list(lists[0]))
    labelsArray, _shown = learnt("labels", lambda lists: list(map(tuple, lists))), "handleInvalid"

    @classmethod
    def from_labels(
        cls, labels: list[str], inputCol: str, outputCol: str | None = None, handleInvalid: str | None = None
    ) -> StringIndexerModel:
        return cls._from(
            StringIndexer(inputCol=inputCol, outputCol=outputCol, handleInvalid=handleInvalid), labels=[list(labels)]
        )

    @classmethod
    def from_arrays_of_labels(
        cls,
        arrayOfLabels: list[list[str]],
        inputCols: list[str],
        outputCols: list[str] | None = None,
        handleInvalid: str | None = None,
    ) -> StringIndexerModel:
        settings = StringIndexer(inputCols=inputCols, outputCols=outputCols, handleInvalid=handleInvalid)
        return cls._from(settings, labels=list(map(list, arrayOfLabels)))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        """A column that is not there is passed over, since new rows have no label."""
        handling, present = self._given.handleInvalid, {name.lower() for name in dataset.columns}
        wanted = [
            (*pair, it)
            for pair, it in zip(self._pairs(), self._learnt["labels"])
            if pair[0].lower() in present or "." in pair[0]
        ]
        fields = [
            t.StructField(
                name,
                t.DOUBLE,
                False,
                attributes.scalar("nominal", name=name, vals=it + [UNKNOWN] * (handling == "keep")),
            )
            for _, name, it in wanted
        ]
        finders = [partial(_indexed, source, from_texts(labels), handling) for source, _, labels in wanted]
        sources = [_as_text(dataset, source) for source, _, _ in wanted]
        result = columns.with_columns(dataset, self, fields, partial(each_to_its_own, finders), *sources)
        return without_nan(result, fields) if handling == "skip" else result


def each_to_its_own(functions: list[Any], *arrays: pa.Array) -> list[pa.Array]:
    return [function(array) for function, array in zip(functions, arrays)]


def without_nan(frame: DataFrame, fields: list[t.StructField]) -> DataFrame:
    return reduce(lambda rest, field: rest.where(~F.isnan(resolved(columns.column(rest, field.name)))), fields, frame)


def _indexed(name: str, labels: pa.Array, handling: str, values: pa.Array) -> pa.Array:
    from pyarrow.compute import index_in

    places = numbers(index_in(values, labels)).astype(float)
    if handling == "error" and np.isnan(places).any():
        label = values[int(np.isnan(places).argmax())].as_py()
        found = "a NULL" if label is None else f"the unseen label {label!r:.80}"
        raise InputError(f"`{name}` has {found}. Set the StringIndexer's handleInvalid to 'skip' or 'keep'.")
    return from_numpy(np.nan_to_num(places, nan=len(labels)) if handling == "keep" else places)


class IndexToString(OneColumn, Transformer):
    labels = texts("each number's label, if not those that a StringIndexer has recorded on the column")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self._needed("inputCol")
        known = self._given.labels or attributes.of_scalar(columns.metadata_named(dataset, name)).get("vals")
        if not known:
            raise IllegalArgumentException(
                f"`{name}` has no record of its labels. Give the StringIndexerModel's as labels."
            )
        labels = from_texts(known)

        def named(values: pa.Array) -> pa.Array:
            places = numbers(values)
            require(((places >= 0) & (places < len(labels))).all(), f"`{name}` must be from 0 to {len(labels) - 1}.")
            return labels.take(from_numpy(places.astype(np.int64)))

        field = t.StructField(self._given.outputCol, t.STRING)
        return columns.with_column(dataset, self, field, named, columns.number_column(dataset, name))


class _Encoding(SomeColumns):
    dropLast = flag("whether the last category has no flag of its own, and is all zeros", True)
    handleInvalid = choice("what to do with an unknown category", "error", "keep")


class OneHotEncoder(_Encoding, Estimator):
    """From a category's number to a vector with a 1 in that place."""

    def _fit(self, dataset: DataFrame) -> OneHotEncoderModel:
        sources = [source for source, _ in self._pairs()]
        values = [resolved(columns.number_column(dataset, name)) for name in sources]
        sizes = [attributes.categories(attributes.of_scalar(columns.metadata_named(dataset, it))) for it in sources]
        if None in sizes:
            checks = [F.struct(F.max(it), F.min(it >= 0) & F.min(it == F.floor(it))) for it in values]
            for at, (largest, are_whole) in enumerate(dataset.select(checks).collect()[0]):
                require(are_whole, f"`{sources[at]}` must hold whole numbers from 0, such as a StringIndexer gives.")
                sizes[at] = sizes[at] or int(largest) + 1
        return OneHotEncoderModel._from(self, categorySizes=sizes)


class OneHotEncoderModel(_Encoding, Fitted):
    categorySizes, _shown = learnt("categorySizes", list), "dropLast handleInvalid"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        keeps, fields, encoders = self._given.handleInvalid == "keep", [], []
        for (source, name), count in zip(self._pairs(), self.categorySizes):
            size = count + keeps - self._given.dropLast
            labels = attributes.of_scalar(columns.metadata_named(dataset, source)).get("vals")
            names = [*(labels or map(str, range(count))), "invalidValues"][:size]
            flags = {at: {"type": "binary", "name": it} for at, it in enumerate(names)}
            fields.append(t.StructField(name, VECTOR, True, attributes.vector(size, flags)))
            encoders.append(partial(_one_hot, source, count, size, keeps))
        sources = [columns.number_column(dataset, source) for source, _ in self._pairs()]
        return columns.with_columns(dataset, self, fields, partial(each_to_its_own, encoders), *sources)


def _one_hot(name: str, categories: int, size: int, keeps: bool, values: pa.Array) -> pa.Array:
    places = numbers(values)
    are_known = (places >= 0) & (places < categories)
    require(
        keeps or are_known.all(),
        f"`{name}` has the unseen category {places[are_known.argmin()]}. Set handleInvalid to 'keep'.",
    )
    places = np.where(are_known, places, categories).astype(np.int32)
    flagged = places < size
    entries = np.ones(flagged.sum()), places[flagged], np.append(0, flagged.cumsum())
    return VectorBatch.all_sparse(compressed_columns(entries, (size, len(places)))).column()
