"""`createDataFrame`: from Python's rows, an RDD, pandas, Arrow or NumPy."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.ddl import as_schema, as_type
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.sources import memory
from engine.sql.sources.source import Source
from engine.sql.values import inference, interchange
from engine.sql.values.conversion import to_batch

if TYPE_CHECKING:
    from engine.api.context import SparkContext

ROWS_TRIED = 100  # of an RDD, if the first has a None in it


def source_of(context: SparkContext, data: Any, schema: Any, sampling: float | None) -> Source:
    names = list(schema) if isinstance(schema, list | tuple) or hasattr(schema, "tolist") else []
    kind = None if schema is None or names or schema == [] else as_type(schema)
    if isinstance(data, np.ndarray):
        columns = [data] if data.ndim == 1 else list(data.T)
        data = pa.table(columns, names=["value"] if len(columns) == 1 else [f"_{at + 1}" for at in range(len(columns))])
    if isinstance(data, pa.Table) or ((pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame)):
        return _from_columns(context, data, None if kind is None else as_schema(kind), names)
    if isinstance(data, str | dict) or hasattr(data, "sparkSession"):
        raise PySparkTypeError(
            f"createDataFrame takes a list of rows, an RDD or a pandas DataFrame, not a {type(data).__name__}."
        )
    if kind is not None and not isinstance(kind, t.StructType):
        data, kind = data.map(_boxed) if isinstance(data, RDD) else map(_boxed, data), t.StructType().add("value", kind)
    rows = data if isinstance(data, RDD) else list(data)
    own = _inferred(_sample(rows, sampling) if isinstance(rows, RDD) else rows, names) if kind is None else kind
    if isinstance(rows, RDD):
        return memory.Records(
            rows.snapshot_node(), _renamed(own, names), "an RDD of rows", partial(memory.from_rows, own)
        )
    return memory.local_table(context, to_batch(rows, own), _renamed(own, names))


def _boxed(value: Any) -> tuple[Any]:
    return (value,)


def _sample(rows: RDD, fraction: float | None) -> list[Any]:
    first = rows.take(1)
    if fraction:
        return [*first, *rows.sample(False, min(fraction, 1.0), 0).mapPartitions(_telling).collect()]
    return rows.take(ROWS_TRIED) if inference.undetermined(inference.infer_schema(first)) else first


def _telling(rows: Any) -> list[Any]:
    """A few of a partition's rows, which between them show all its types."""
    return list({inference.infer_schema([row]): row for row in rows}.values())


def _inferred(rows: list[Any], names: Sequence[str]) -> t.StructType:
    if not rows:
        raise PySparkValueError(
            "[CANNOT_INFER_EMPTY_SCHEMA] There are no rows to tell the types from. Give a schema, "
            "such as 'name string'."
        )
    inference.require_determined(schema := inference.infer_schema(rows, names))
    return schema


def _renamed(schema: t.StructType, names: Sequence[str]) -> t.StructType:
    if len(names) > len(schema):
        interchange.require_width(schema, names)
    return t.StructType(
        [
            t.StructField(name, it.dataType, it.nullable, it.metadata)
            for name, it in zip([*names, *schema.names[len(names) :]], schema)
        ]
    )


def _from_columns(context: SparkContext, data: Any, schema: t.StructType | None, names: Sequence[str]) -> Source:
    if isinstance(data, pa.Table):
        schema = as_schema(interchange.spark_type(pa.struct(list(data.schema)))) if schema is None else schema
        return memory.local_table(context, interchange.from_arrow(data, schema), _renamed(schema, names))
    if schema is None:
        schema = t.StructType(
            [t.StructField(str(name), interchange.series_type(series)) for name, series in data.items()]
        )
    return memory.local_table(
        context, interchange.from_pandas(data, schema, session_zone(), by_name=False), _renamed(schema, names)
    )
