"""How each type is laid out in Arrow and in DuckDB.

Fields of structs go by position, since DuckDB ignores case in names and allows no duplicates.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pyarrow as pa

from engine.core.unsupported import not_supported
from engine.sql import types as t

if TYPE_CHECKING:
    import numpy as np

ArrowColumn: TypeAlias = "pa.Array | pa.ChunkedArray"


class _Layout(NamedTuple):
    arrow: pa.DataType
    duckdb: str


_PLAIN = {
    t.NullType: _Layout(pa.int32(), "INTEGER"),
    t.BooleanType: _Layout(pa.bool_(), "BOOLEAN"),
    t.ByteType: _Layout(pa.int8(), "TINYINT"),
    t.ShortType: _Layout(pa.int16(), "SMALLINT"),
    t.IntegerType: _Layout(pa.int32(), "INTEGER"),
    t.LongType: _Layout(pa.int64(), "BIGINT"),
    t.FloatType: _Layout(pa.float32(), "FLOAT"),
    t.DoubleType: _Layout(pa.float64(), "DOUBLE"),
    t.StringType: _Layout(pa.string(), "VARCHAR"),
    t.BinaryType: _Layout(pa.binary(), "BLOB"),
    t.DateType: _Layout(pa.date32(), "DATE"),
    t.TimestampType: _Layout(pa.timestamp("us"), "TIMESTAMP"),
    t.TimestampNTZType: _Layout(pa.timestamp("us"), "TIMESTAMP"),
    t.DayTimeIntervalType: _Layout(pa.int64(), "BIGINT"),
    t.YearMonthIntervalType: _Layout(pa.int32(), "INTEGER"),
}


def _plain(kind: t.DataType) -> _Layout:
    if type(kind) not in _PLAIN:
        raise not_supported("A column of a type that Kindling cannot store", f"The type {kind.simpleString()}")
    return _PLAIN[type(kind)]


def arrow_type(kind: t.DataType) -> pa.DataType:
    match kind:
        case t.DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
        case t.ArrayType():
            return pa.list_(arrow_type(kind.elementType))
        case t.MapType():
            return pa.map_(arrow_type(kind.keyType), arrow_type(kind.valueType))
        case t.StructType():
            return pa.struct([(f"f{index}", arrow_type(field.dataType)) for index, field in enumerate(kind)])
        case t.UserDefinedType():
            return arrow_type(kind.sqlType())
        case t.CalendarIntervalType():
            return arrow_type(t.CALENDAR_FIELDS)
    return _plain(kind).arrow


def duckdb_type(kind: t.DataType) -> str:
    match kind:
        case t.DecimalType():
            return f"DECIMAL({kind.precision},{kind.scale})"
        case t.ArrayType():
            return f"{duckdb_type(kind.elementType)}[]"
        case t.MapType():
            return f"MAP({duckdb_type(kind.keyType)}, {duckdb_type(kind.valueType)})"
        case t.StructType():
            fields = ", ".join(f"f{index} {duckdb_type(field.dataType)}" for index, field in enumerate(kind))
            return f"STRUCT({fields})" if fields else "STRUCT"
        case t.UserDefinedType():
            return duckdb_type(kind.sqlType())
        case t.CalendarIntervalType():
            return duckdb_type(t.CALENDAR_FIELDS)
    return _plain(kind).duckdb


def batch_of(columns: Sequence[ArrowColumn], rows: int = 0) -> pa.Table:
    """Columns are named by position too. A batch of no columns gets one of NULLs, to keep its number of rows."""
    columns = columns or [pa.nulls(rows, pa.bool_())]
    return pa.Table.from_arrays(columns, names=list(map(str, range(len(columns)))))


def chosen_columns(indexes: Sequence[int], batch: pa.Table) -> pa.Table:
    return batch_of([batch.column(index) for index in indexes], len(batch))


def empty_batch(kinds: Sequence[t.DataType]) -> pa.Table:
    return batch_of([pa.nulls(0, arrow_type(kind)) for kind in kinds])


def from_numpy(numbers: np.ndarray) -> pa.Array:
    """`pa.array` would import pandas, to ask whether this is a Series, and that takes longer than a small job."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def to_bytes(batch: pa.Table) -> bytes:
    """Not by pickle, which for a slice would include the whole table that it was cut from."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_table(batch)
    return sink.getvalue().to_pybytes()


def from_bytes(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


def from_texts(texts: list[str]) -> pa.Array:
    """As `from_numpy`, it does without pandas."""
    encoded = list(map(str.encode, texts))
    offsets = array("i", accumulate(map(len, encoded), initial=0))
    return pa.Array.from_buffers(
        pa.string(), len(texts), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    )
