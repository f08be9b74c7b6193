"""How each type is laid out in Arrow and in DuckDB.

Fields of structs go by position, since DuckDB ignores case in names and allows no duplicates.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import not_supported

_PLAIN = {
    t.NullType: (pa.int32(), "INTEGER"),
    t.BooleanType: (pa.bool_(), "BOOLEAN"),
    t.ByteType: (pa.int8(), "TINYINT"),
    t.ShortType: (pa.int16(), "SMALLINT"),
    t.IntegerType: (pa.int32(), "INTEGER"),
    t.LongType: (pa.int64(), "BIGINT"),
    t.FloatType: (pa.float32(), "FLOAT"),
    t.DoubleType: (pa.float64(), "DOUBLE"),
    t.StringType: (pa.string(), "VARCHAR"),
    t.BinaryType: (pa.binary(), "BLOB"),
    t.DateType: (pa.date32(), "DATE"),
    t.TimestampType: (pa.timestamp("us"), "TIMESTAMP"),
    t.TimestampNTZType: (pa.timestamp("us"), "TIMESTAMP"),
    t.DayTimeIntervalType: (pa.int64(), "BIGINT"),
    t.YearMonthIntervalType: (pa.int32(), "INTEGER"),
}


def _plain(kind: t.DataType) -> tuple[pa.DataType, str]:
    if type(kind) not in _PLAIN:
        raise not_supported(f"The type {kind.simpleString()}")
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
    return _plain(kind)[0]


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
    return _plain(kind)[1]


def batch_of(columns: Sequence[Any], rows: int = 0) -> pa.Table:
    """A batch's columns go by position too. One that needs none has a column of NULLs, to keep its number of rows."""
    columns = columns or [pa.nulls(rows, pa.bool_())]
    return pa.Table.from_arrays(columns, names=list(map(str, range(len(columns)))))


def chosen_columns(places: Sequence[int], batch: pa.Table) -> pa.Table:
    return batch_of([batch.column(at) for at in places], len(batch))


def empty_batch(kinds: Sequence[t.DataType]) -> pa.Table:
    return batch_of([pa.nulls(0, arrow_type(kind)) for kind in kinds])


def from_numpy(numbers: Any) -> pa.Array:
    """`pa.array` would import pandas, to ask whether this is a Series, and that takes longer than a small job."""
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def to_bytes(batch: pa.Table) -> bytes:
    """Pickling a slice would take along all that it is a slice of."""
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
