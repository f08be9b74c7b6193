"""`createDataFrame`: from Python's rows, an RDD, pandas, Arrow or NumPy."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.dataframe import DataFrame
from engine.sql.ddl import as_schema, as_type
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.sources import memory
from engine.sql.sources.source import Source
from engine.sql.values import inference, interchange
from engine.sql.values.conversion import to_batch

if TYPE_CHECKING:
    import pandas as pd

    from engine.api.context import SparkContext

ROWS_TRIED = 100  # to infer an RDD's schema, if its first row has a None in it


def source_of(context: SparkContext, data: Any, schema: Any, sampling_ratio: float | None) -> Source:
    """`schema` is a type, its text, a sequence of names, or None."""
    names: list[str] = []
    given_type = None
    if isinstance(schema, list | tuple) or hasattr(schema, "tolist"):  # as `pandas.DataFrame.columns` has
        names = list(schema)
    elif schema is not None:
        given_type = as_type(schema)
    if isinstance(data, np.ndarray):
        data = _table_of_array(data)
    if isinstance(data, pa.Table):
        return _from_arrow(context, data, given_type, names)
    if _is_pandas(data):
        return _from_pandas(context, data, given_type, names)
    if isinstance(data, str | dict | DataFrame):
        raise PySparkTypeError(
            f"createDataFrame takes a list of rows, an RDD or a pandas DataFrame, not a {type(data).__name__}."
        )
    if given_type is not None and not isinstance(given_type, t.StructType):  # the data are values, and not rows
        data = data.map(_as_row) if isinstance(data, RDD) else map(_as_row, data)
        given_type = t.StructType().add("value", given_type)
    if isinstance(data, RDD):
        columns = _inferred(_sample(data, sampling_ratio), names) if given_type is None else given_type
        to_batches = partial(memory.from_rows, columns)
        return memory.Records(data.snapshot_node(), _renamed(columns, names), "an RDD of rows", to_batches)
    rows = list(data)
    columns = _inferred(rows, names) if given_type is None else given_type
    return memory.local_table(context, to_batch(rows, columns), _renamed(columns, names))


def _is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")  # it is slow to import, and a program that has such data has done so
    return pandas is not None and isinstance(data, pandas.DataFrame)


def _table_of_array(array: np.ndarray) -> pa.Table:
    columns = [array] if array.ndim == 1 else list(array.T)
    names = ["value"] if len(columns) == 1 else [f"_{number}" for number in range(1, len(columns) + 1)]
    return pa.table(columns, names=names)


def _from_arrow(context: SparkContext, table: pa.Table, given_type: t.DataType | None, names: Sequence[str]) -> Source:
    schema = as_schema(interchange.spark_type(pa.struct(list(table.schema))) if given_type is None else given_type)
    return memory.local_table(context, interchange.from_arrow(table, schema), _renamed(schema, names))


def _from_pandas(
    context: SparkContext, frame: pd.DataFrame, given_type: t.DataType | None, names: Sequence[str]
) -> Source:
    if given_type is None:
        fields = [t.StructField(str(name), interchange.series_type(series)) for name, series in frame.items()]
        schema = t.StructType(fields)
    else:
        schema = as_schema(given_type)
    batch = interchange.from_pandas(frame, schema, session_zone(), by_name=False)
    return memory.local_table(context, batch, _renamed(schema, names))


def _as_row(value: object) -> tuple[object]:
    return (value,)


def _sample(rows: RDD, fraction: float | None) -> list[Any]:
    """The rows to infer a schema from."""
    first = rows.take(1)
    if fraction:
        sampled = rows.sample(withReplacement=False, fraction=min(fraction, 1.0), seed=0)
        return [*first, *sampled.mapPartitions(_one_of_each_schema).collect()]
    if inference.has_unknown_type(inference.infer_schema(first)):
        return rows.take(ROWS_TRIED)
    return first


def _one_of_each_schema(rows: Iterator[Any]) -> list[Any]:
    return list({inference.infer_schema([row]): row for row in rows}.values())


def _inferred(rows: list[Any], names: Sequence[str]) -> t.StructType:
    if not rows:
        raise PySparkValueError(
            "[CANNOT_INFER_EMPTY_SCHEMA] There are no rows to tell the types from. Give a schema, "
            "such as 'name string'."
        )
    schema = inference.infer_schema(rows, names)
    inference.require_known_types(schema)
    return schema


def _renamed(schema: t.StructType, names: Sequence[str]) -> t.StructType:
    """If there are fewer names than columns, the last columns keep their own."""
    if len(names) > len(schema):
        interchange.require_width(schema, names)
    all_names = [*names, *schema.names[len(names) :]]
    return t.StructType(
        [t.StructField(name, field.dataType, field.nullable, field.metadata) for name, field in zip(all_names, schema)]
    )
