"""Python's values to Arrow's and back."""

from __future__ import annotations

import numbers
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.row import Row, named_row, named_rows
from engine.sql.values.layout import ArrowColumn, arrow_type, batch_of
from engine.sql.values.map_order import order_coming_out, order_going_in

Convert = Callable[[Any], Any]
MICROSECOND = timedelta(microseconds=1)
EXACT = Context(prec=800, rounding=ROUND_HALF_UP)  # enough digits for any double
# A value of just this class is already in the type's stored form.
_STORED_CLASS: dict[type, type] = {
    t.BooleanType: bool,
    t.ByteType: int,
    t.ShortType: int,
    t.IntegerType: int,
    t.LongType: int,
    t.FloatType: float,
    t.DoubleType: float,
    t.StringType: str,
    t.BinaryType: bytes,
    t.DateType: date,
}


def rounded(value: Decimal, scale: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-scale), rounding, EXACT)


def instant(moment: datetime) -> datetime:
    """As in PySpark, a naive datetime is in this machine's time zone, whatever the session's is."""
    return moment.astimezone(UTC).replace(tzinfo=None)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _conversion(kind: t.DataType, lenient: bool) -> tuple[type | tuple[type, ...], Convert]:
    """The classes that a type accepts, and what turns them into its stored form."""
    any_number = (numbers.Real, Decimal, str, np.bool_)
    match kind:
        case t.StringType():
            return object, _text
        case t.BooleanType():
            return (numbers.Real if lenient else bool, np.bool_), bool
        case t.IntegralType():
            return any_number if lenient else numbers.Integral, int
        case t.DecimalType():
            return any_number if lenient else Decimal, lambda value: rounded(Decimal(str(value)), kind.scale)
        case t.FractionalType():
            return any_number if lenient else (float, np.floating), float
        case t.BinaryType():
            return (bytes, bytearray), bytes
        case t.DateType():
            return date, lambda day: day.date() if isinstance(day, datetime) else day
        case t.TimestampType():
            return datetime, instant
        case t.TimestampNTZType():
            return datetime, lambda moment: moment.replace(tzinfo=None)
        case t.DayTimeIntervalType():
            return timedelta, lambda span: span // MICROSECOND
        case t.ArrayType():
            store_element = storer(kind.elementType, kind.containsNull, lenient)
            return (list, tuple, np.ndarray, array), lambda items: list(map(store_element, items))
        case t.MapType():
            store_key = storer(kind.keyType, nullable=False, lenient=lenient)
            store_value = storer(kind.valueType, kind.valueContainsNull, lenient)
            return Mapping, partial(_store_map, store_key, store_value, keeps_order=lenient)
        case t.StructType():
            return object, _struct_storer(kind, lenient)
        case t.UserDefinedType():
            store = storer(kind.sqlType(), nullable=True, lenient=True)
            return object, lambda value: store(kind.serialize(value))
    return (), repr  # nothing but None is accepted


def _store_map(store_key: Convert, store_value: Convert, mapping: Mapping[Any, Any], keeps_order: bool) -> list[Any]:
    entries = [(store_key(key), store_value(value)) for key, value in mapping.items()]
    return entries if keeps_order else [entries[at] for at in order_going_in(list(mapping))]


def _struct_storer(kind: t.StructType, lenient: bool) -> Convert:
    names = kind.names
    fields = [(f"f{index}", storer(field.dataType, field.nullable, lenient)) for index, field in enumerate(kind)]
    return lambda row: {key: store(value) for (key, store), value in zip(fields, _fields_of(names, row))}


def storer(kind: t.DataType, nullable: bool = True, lenient: bool = False) -> Convert:
    """A function that checks a value and gives its stored form.

    What a UDF returns is taken leniently, and its maps keep their order, since PySpark sends it by Arrow.
    """
    accepted, convert = _conversion(kind, lenient)

    def store(value: Any) -> Any:
        if value is None:
            if not nullable and not lenient:
                raise PySparkValueError("it is not nullable, but got None")
            return None
        if not isinstance(value, accepted):
            raise PySparkTypeError(f"{kind.simpleString()} cannot hold the {type(value).__name__} {value!r:.80}")
        return convert(value)

    return store


def _fields_of(names: Sequence[str], row: Any) -> Sequence[Any] | np.ndarray:
    if isinstance(row, tuple | list | np.ndarray):
        if len(row) != len(names):
            raise PySparkValueError(f"The row {row!r:.200} has {len(row)} values, but there are {len(names)} fields.")
        return row
    if not isinstance(row, Mapping) and not hasattr(row, "__dict__"):
        raise PySparkTypeError(f"A row is a Row, tuple, list or dictionary, not the {type(row).__name__} {row!r:.80}.")
    by_name = row if isinstance(row, Mapping) else vars(row)
    return list(map(by_name.get, names))


def to_column(values: list[Any], field: t.StructField, lenient: bool = False) -> pa.Array:
    ready_classes = {_STORED_CLASS.get(type(field.dataType))}
    if field.nullable:
        ready_classes.add(type(None))
    try:
        if not set(map(type, values)) <= ready_classes:
            values = list(map(storer(field.dataType, field.nullable, lenient), values))
        return pa.array(values, arrow_type(field.dataType))
    except (TypeError, ValueError, ArithmeticError) as error:
        error_class = PySparkTypeError if isinstance(error, TypeError) else PySparkValueError
        raise error_class(f"[FIELD_DATA_TYPE_UNACCEPTABLE] `{field.name}`: {str(error).rstrip('.')}.") from None


def to_batch(rows: Sequence[Any], schema: t.StructType, wanted: Iterable[int] | None = None) -> pa.Table:
    are_sequences = set(map(type, rows)) <= {tuple, list, Row}
    if not are_sequences or set(map(len, rows)) != {len(schema)}:
        rows = list(map(partial(_fields_of, schema.names), rows))
    columns = list(zip(*rows)) or [()] * len(schema)
    chosen = range(len(schema)) if wanted is None else wanted
    return batch_of([to_column(list(columns[index]), schema.fields[index]) for index in chosen], len(rows))


def loader(kind: t.DataType, for_rows: bool = False) -> Convert | None:
    """A function from the stored form to what programs get, or None if the two are the same.

    A map keeps its order, except `for_rows`, which have the order that PySpark's have.
    """
    convert: Convert
    match kind:
        case t.TimestampType():
            convert = _local_time
        case t.DayTimeIntervalType():
            convert = MICROSECOND.__mul__
        case t.ArrayType() if element := loader(kind.elementType, for_rows):
            convert = partial(_load_array, element)
        case t.MapType():
            load_key, load_value = loader(kind.keyType) or _same, loader(kind.valueType, for_rows) or _same
            convert = partial(_load_map, load_key, load_value)
            if for_rows:
                convert = partial(_in_row_order, convert, kind.keyType == t.LONG)
        case t.StructType():
            convert = partial(_load_struct, kind.names, [loader(field.dataType, for_rows) or _same for field in kind])
        case t.UserDefinedType():
            convert = partial(_load_object, kind, loader(kind.sqlType()) or _same)
        case t.CalendarIntervalType():
            return loader(t.CALENDAR_FIELDS)
        case _:
            return None
    return lambda value: None if value is None else convert(value)


def _same(value: Any) -> Any:
    return value


def _local_time(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)


def _load_array(load_element: Convert, items: list[Any]) -> list[Any]:
    return list(map(load_element, items))


def _load_map(load_key: Convert, load_value: Convert, pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    return {load_key(key): load_value(value) for key, value in pairs}


def _in_row_order(load_map: Convert, has_long_keys: bool, pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    order = order_coming_out([key for key, _ in pairs], has_long_keys)
    return load_map([pairs[at] for at in order])


def _load_struct(names: list[str], loaders: list[Convert], fields: dict[str, Any]) -> Row:
    return named_row(names, [load(value) for load, value in zip(loaders, fields.values())])


def _load_object(kind: t.UserDefinedType, load: Convert, value: Any) -> Any:
    return kind.deserialize(load(value))


def to_values(column: ArrowColumn, kind: t.DataType, for_rows: bool = False) -> list[Any]:
    load = loader(kind, for_rows)
    values = column.to_pylist()
    return list(map(load, values)) if load else values


def to_rows(schema: t.StructType, batch: pa.Table) -> Iterator[Row]:
    for part in batch.to_batches(max_chunksize=16_384):
        columns = [to_values(column, field.dataType, for_rows=True) for column, field in zip(part.columns, schema)]
        yield from named_rows(schema.names, zip(*columns) if columns else [()] * part.num_rows)
