"""Calling a UDF on an executor, with a batch's columns in the form that it takes: values, pandas' Series or Arrow's."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import PySparkValueError
from engine.sql.udf_results import fitting_or_none
from engine.sql.values import interchange
from engine.sql.values.conversion import to_column, to_values
from engine.sql.values.layout import ArrowColumn, arrow_type, batch_of, from_numpy, from_texts


class Call(NamedTuple):
    """What an executor needs for one call of a UDF."""

    name: str
    function: Any  # a `Snapshot` on the driver, which arrives as the function itself
    argument_types: list[t.DataType]
    result: t.StructField  # its name is for error messages
    zone: tzinfo
    in_arrow: bool  # for a function of whole columns, and otherwise they are pandas'
    takes_iterator: bool


def for_any_partition(compute: Callable[..., pa.Array], partition: int) -> Callable[..., pa.Array]:
    """A `PythonColumn` is started for each partition, but a UDF is the same in all of them."""
    return compute


def by_keywords(function: Callable[..., Any], keywords: tuple[str, ...], *values: object) -> Any:
    first_keyword = len(values) - len(keywords)
    return function(*values[:first_keyword], **dict(zip(keywords, values[first_keyword:])))


def or_null(function: Callable[..., Any], kind: t.DataType, *values: object) -> object:
    return fitting_or_none(function(*values), kind)


def by_row(call: Call, row_count: int, *columns: pa.Array) -> pa.Array:
    if columns:
        results = list(map(call.function, *map(to_values, columns, call.argument_types)))
    else:
        results = [call.function() for _ in range(row_count)]
    if len(results) < row_count:  # `map` takes a StopIteration from the function for the end of the rows
        raise RuntimeError(f"{call.name} raised StopIteration.")
    return _column_of(results, call.result)


def _column_of(results: list[Any], field: t.StructField) -> pa.Array:
    """The usual results are stored here, since `to_column` has Arrow import pandas, which is slow."""
    classes = set(map(type, results))
    with suppress(OverflowError, UnicodeError):  # `to_column` explains these
        if classes == {str} and field.dataType == t.STRING:
            return from_texts(results)
        if classes == {float} and field.dataType == t.DOUBLE:
            return from_numpy(np.array(results, np.float64))
        if classes == {int} and field.dataType in (t.INT, t.LONG):
            return from_numpy(np.array(results, np.int32 if field.dataType == t.INT else np.int64))
    return to_column(results, field, lenient=True)


def _handed_over(call: Call, column: Any, kind: t.DataType) -> Any:
    if call.in_arrow:
        return interchange.exported_array(column, kind)
    if isinstance(kind, t.StructType):  # a struct comes as a pandas DataFrame
        return interchange.to_pandas(batch_of(column.flatten()), kind, call.zone)
    return interchange.to_series(column, kind, call.zone)


def _called(call: Call, columns: Any) -> Any:
    """A function of an iterator gets one of this one batch."""
    arguments = tuple(_handed_over(call, column, kind) for column, kind in zip(columns, call.argument_types))
    if call.takes_iterator:
        return call.function(iter([arguments[0] if len(arguments) == 1 else arguments]))
    return call.function(*arguments)


def by_column(call: Call, row_count: int, *columns: pa.Array) -> ArrowColumn:
    result = _called(call, columns)
    parts = list(result) if call.takes_iterator else [result]
    if sum(map(len, parts)) != row_count:
        raise PySparkValueError(f"{call.name} was given {row_count} rows, and returned {sum(map(len, parts))}.")
    if call.in_arrow:
        stored = [interchange.imported(part, call.result) for part in parts]
    else:
        stored = [interchange.from_series(part, call.result, call.zone) for part in parts]
    chunks = [chunk for part in stored for chunk in getattr(part, "chunks", [part])]
    return pa.chunked_array(chunks, arrow_type(call.result.dataType))


def by_group(call: Call, row_count: int, groups: pa.Array) -> pa.Array:
    """Each of `groups` is an array of structs, with the arguments of each of its rows."""
    results = []
    for group in groups:
        result = _called(call, group.values.flatten())
        if isinstance(result, pa.Scalar):
            result = result.as_py()
        is_missing = not call.in_arrow and isinstance(result, float) and math.isnan(result)  # pandas' NULL
        results.append(None if is_missing else result)
    return to_column(results, call.result, lenient=True)
