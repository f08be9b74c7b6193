"""Batches as other libraries see them: Arrow tables with real field names and time zones, and pandas.

pandas and `pyarrow.compute` are slow to import, so each function that needs one imports it.
"""

from __future__ import annotations

from collections.abc import Sized
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.values import conversion, inference
from engine.sql.values.batch_sizes import is_oversized, split
from engine.sql.values.layout import ArrowColumn, arrow_type, batch_of

if TYPE_CHECKING:
    import pandas as pd

_PLAIN: dict[pa.DataType, t.DataType] = {
    **{arrow_type(kind): kind for kind in (t.BOOLEAN, t.BYTE, t.SHORT, t.INT, t.LONG, t.FLOAT, t.DOUBLE, t.DATE)},
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], t.STRING),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], t.BINARY),
    pa.uint8(): t.SHORT,
    pa.uint16(): t.INT,
    pa.uint32(): t.LONG,
    pa.uint64(): t.DecimalType(20, 0),
    pa.float16(): t.FLOAT,
    pa.date64(): t.DATE,
    pa.null(): t.NULL,
}


def public_type(kind: t.DataType) -> pa.DataType:
    """It has the same bytes as `arrow_type`, so a column of one can be viewed as the other with no copy."""
    match kind:
        case t.TimestampType():
            return pa.timestamp("us", "UTC")
        case t.DayTimeIntervalType():
            return pa.duration("us")
        case t.ArrayType():
            return pa.list_(pa.field("element", public_type(kind.elementType)))
        case t.MapType():
            return pa.map_(public_type(kind.keyType), public_type(kind.valueType))
        case t.StructType():
            return pa.struct([(field.name, public_type(field.dataType)) for field in kind])
        case t.UserDefinedType():
            return public_type(kind.sqlType())
    return arrow_type(kind)


def spark_type(kind: pa.DataType, naive: t.DataType = t.TIMESTAMP) -> t.DataType:
    """`naive` is the type for timestamps that have no zone. Parquet's older ones, in nanoseconds, are instants."""
    match kind:
        case pa.TimestampType():
            return t.TIMESTAMP if kind.tz or kind.unit == "ns" else naive
        case pa.DurationType():
            return t.DAY_TIME
        case pa.DictionaryType():
            return spark_type(kind.value_type, naive)
        case pa.MapType():
            return t.MapType(spark_type(kind.key_type, naive), spark_type(kind.item_type, naive))
        case pa.ListType() | pa.LargeListType() | pa.FixedSizeListType():
            return t.ArrayType(spark_type(kind.value_type, naive))
        case pa.StructType():
            fields = [t.StructField(field.name, spark_type(field.type, naive), field.nullable) for field in kind]
            return t.StructType(fields)
    if pa.types.is_decimal(kind):
        return t.DecimalType(kind.precision, kind.scale)
    if pa.types.is_fixed_size_binary(kind):
        return t.BINARY
    if kind not in _PLAIN:
        raise not_supported("An Arrow type that matches no SQL type", f"Arrow's type {kind}")
    return _PLAIN[kind]


def _viewed(column: ArrowColumn, kind: pa.DataType) -> ArrowColumn:
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array([chunk.view(kind) for chunk in column.chunks], kind)
    return column.view(kind)


def exported(batch: pa.Table, schema: t.StructType) -> pa.Table:
    if not schema.fields:
        return batch.select([])
    columns = [
        pa.nulls(len(column)) if field.dataType == t.NULL else _viewed(column, public_type(field.dataType))
        for column, field in zip(batch.columns, schema)
    ]
    return pa.Table.from_arrays(columns, names=schema.names)


def exported_array(column: ArrowColumn, kind: t.DataType) -> pa.Array:
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return pa.nulls(len(whole)) if kind == t.NULL else whole.view(public_type(kind))


def imported(column: ArrowColumn, field: t.StructField) -> ArrowColumn:
    """A column from outside, cast to the field's type and in our own layout."""
    if column.null_count == len(column):
        return pa.nulls(len(column), arrow_type(field.dataType))
    wanted = public_type(field.dataType)
    if column.type != wanted:
        import pyarrow.compute as pc

        if is_oversized(column):  # pandas' type of string may pass 2 GB in one array, and ours may not
            column = pa.concat_tables(split(batch_of([column]))).column(0)
        try:
            column = pc.cast(column, options=pc.CastOptions(wanted, allow_time_truncate=True))
        except pa.ArrowException as error:
            name = field.dataType.simpleString()
            raise PySparkTypeError(f"`{field.name}` is {column.type}, which is not {name}: {error}") from None
    return _viewed(column, arrow_type(field.dataType))


def to_series(column: ArrowColumn, kind: t.DataType, zone: tzinfo) -> pd.Series:
    import pandas as pd

    if isinstance(kind, t.UserDefinedType | t.NullType):
        return pd.Series(conversion.to_values(column, kind), dtype=object)
    series = _viewed(column, public_type(kind)).to_pandas(maps_as_pydicts="strict")
    if kind == t.TIMESTAMP:
        series = series.dt.tz_convert(zone).dt.tz_localize(None)
    return series.copy()  # Arrow's memory is read-only


def to_pandas(batch: pa.Table, schema: t.StructType, zone: tzinfo) -> pd.DataFrame:
    import pandas as pd

    series = [to_series(column, field.dataType, zone) for column, field in zip(batch.columns, schema)]
    frame = pd.DataFrame(dict(enumerate(series)), index=pd.RangeIndex(len(batch)))
    frame.columns = schema.names  # afterward, since two may be the same
    return frame


def series_type(series: pd.Series) -> t.DataType:
    present = series.dropna()
    if series.dtype == object and len(present) and not isinstance(present.iloc[0], dict):
        try:
            return spark_type(pa.array(present).type)
        except (pa.ArrowException, NotImplementedError):  # vectors, or text among numbers
            return inference.infer_schema([(value,) for value in present], [str(series.name)])[0].dataType
    return spark_type(pa.array(series, from_pandas=True).type)


def from_series(series: Any, field: t.StructField, zone: tzinfo) -> ArrowColumn:
    """It also takes whatever pandas can make a Series of and, for a struct, a pandas DataFrame."""
    import pandas as pd

    if isinstance(series, pd.DataFrame) and isinstance(field.dataType, t.StructType):
        columns = [column.combine_chunks() for column in from_pandas(series, field.dataType, zone).columns]
        return pa.StructArray.from_arrays(columns, fields=list(arrow_type(field.dataType)))
    if not isinstance(series, pd.Series):
        series = pd.Series(series)
    if field.dataType == t.TIMESTAMP:
        series = pd.to_datetime(series)
        if series.dt.tz is None:
            series = series.dt.tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    if series.dtype != object:
        return imported(pa.array(series, from_pandas=True), field)
    return conversion.to_column(series.where(series.notna(), None).tolist(), field, lenient=True)


def from_pandas(frame: pd.DataFrame, schema: t.StructType, zone: tzinfo, by_name: bool = True) -> pa.Table:
    """Even `by_name`, columns that pandas has only numbered are matched by position."""
    if by_name and not len(frame):
        frame = frame.reindex(columns=schema.names)
    elif by_name and list(frame.columns) != schema.names and any(isinstance(name, str) for name in frame.columns):
        if set(frame.columns) != set(schema.names):
            raise PySparkValueError(f"The function gave the columns {list(frame.columns)}, not {schema.names}.")
        frame = frame[schema.names]
    require_width(frame.columns, schema)
    columns = [from_series(series, field, zone) for (_, series), field in zip(frame.items(), schema)]
    return batch_of(columns, len(frame))


def from_arrow(table: pa.Table | pa.RecordBatch, schema: t.StructType) -> pa.Table:
    require_width(table.columns, schema)
    return batch_of(list(map(imported, table.columns, schema)), len(table))


def require_width(columns: Sized, fields: Sized) -> None:
    if len(columns) != len(fields):
        raise PySparkValueError(f"[AXIS_LENGTH_MISMATCH] There are {len(columns)} columns, but {len(fields)} names.")
