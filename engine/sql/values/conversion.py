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
from engine.sql.row import Row, named_row
from engine.sql.values.layout import arrow_type, batch_of

Convert = Callable[[Any], Any]
MICROSECOND = timedelta(microseconds=1)
EXACT = Context(prec=800, rounding=ROUND_HALF_UP)
_AS_IT_IS: dict[type, type] = {t.BooleanType: bool, t.StringType: str, t.BinaryType: bytes, t.DateType: date}
_AS_IT_IS |= dict.fromkeys([t.ByteType, t.ShortType, t.IntegerType, t.LongType], int)
_AS_IT_IS |= dict.fromkeys([t.FloatType, t.DoubleType], float)


def rounded(value: Decimal, scale: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-scale), rounding, EXACT)


def instant(moment: datetime) -> datetime:
    """As in PySpark, a naive datetime is in this machine's time zone, whatever the session's is."""
    return moment.astimezone(UTC).replace(tzinfo=None)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _accepting(kind: t.DataType, lenient: bool) -> tuple[Any, Convert]:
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
            element = storer(kind.elementType, kind.containsNull, lenient)
            return (list, tuple, np.ndarray, array), lambda items: list(map(element, items))
        case t.MapType():
            key, value = storer(kind.keyType, False, lenient), storer(kind.valueType, kind.valueContainsNull, lenient)
            return Mapping, lambda items: [(key(k), value(v)) for k, v in items.items()]
        case t.StructType():
            fields = [(f"f{index}", storer(it.dataType, it.nullable, lenient)) for index, it in enumerate(kind)]
            names = kind.names
            return object, lambda row: {key: store(it) for (key, store), it in zip(fields, _fields_of(names, row))}
        case t.UserDefinedType():
            store = storer(kind.sqlType(), True, True)
            return object, lambda value: store(kind.serialize(value))
    return (), repr


def storer(kind: t.DataType, nullable: bool = True, lenient: bool = False) -> Convert:
    """A function that checks a value and gives its stored form. What a UDF returns is taken leniently."""
    accepted, convert = _accepting(kind, lenient)

    def store(value: Any) -> Any:
        if value is None:
            if not nullable and not lenient:
                raise PySparkValueError("it is not nullable, but got None")
            return None
        if not isinstance(value, accepted):
            raise PySparkTypeError(f"{kind.simpleString()} cannot hold the {type(value).__name__} {value!r:.80}")
        return convert(value)

    return store


def _fields_of(names: Sequence[str], row: Any) -> Any:
    if isinstance(row, tuple | list | np.ndarray):
        if len(row) != len(names):
            raise PySparkValueError(f"The row {row!r:.200} has {len(row)} values, but there are {len(names)} fields.")
        return row
    if not isinstance(row, Mapping) and not hasattr(row, "__dict__"):
        raise PySparkTypeError(f"A row is a Row, tuple, list or dictionary, not the {type(row).__name__} {row!r:.80}.")
    return list(map((row if isinstance(row, Mapping) else vars(row)).get, names))


def to_column(values: list[Any], field: t.StructField, lenient: bool = False) -> pa.Array:
    try:
        if not set(map(type, values)) <= {_AS_IT_IS.get(type(field.dataType)), field.nullable and type(None)}:
            values = list(map(storer(field.dataType, field.nullable, lenient), values))
        return pa.array(values, arrow_type(field.dataType))
    except (TypeError, ValueError, ArithmeticError) as error:
        complaint = PySparkTypeError if isinstance(error, TypeError) else PySparkValueError
        raise complaint(f"[FIELD_DATA_TYPE_UNACCEPTABLE] `{field.name}`: {str(error).rstrip('.')}.") from None


def to_batch(rows: Sequence[Any], schema: t.StructType, wanted: Iterable[int] | None = None) -> pa.Table:
    if not set(map(type, rows)) <= {tuple, list, Row} or set(map(len, rows)) != {len(schema)}:
        rows = list(map(partial(_fields_of, schema.names), rows))
    columns = list(zip(*rows)) or [()] * len(schema)
    chosen = range(len(schema)) if wanted is None else wanted
    return batch_of([to_column(list(columns[index]), schema.fields[index]) for index in chosen], len(rows))


def loader(kind: t.DataType) -> Convert | None:
    """A function from the stored form to what programs get, unless the two are the same."""
    convert: Convert
    match kind:
        case t.TimestampType():
            convert = _local_time
        case t.DayTimeIntervalType():
            convert = MICROSECOND.__mul__
        case t.ArrayType() if element := loader(kind.elementType):
            convert = partial(_load_array, element)
        case t.MapType():
            convert = partial(_load_map, loader(kind.keyType) or _same, loader(kind.valueType) or _same)
        case t.StructType():
            convert = partial(_load_struct, kind.names, [loader(field.dataType) or _same for field in kind])
        case t.UserDefinedType():
            convert = partial(_load_object, kind, loader(kind.sqlType()) or _same)
        case _:
            return None
    return lambda value: None if value is None else convert(value)


def _same(value: Any) -> Any:
    return value


def _local_time(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)


def _load_array(element: Convert, items: list[Any]) -> list[Any]:
    return list(map(element, items))


def _load_map(key: Convert, value: Convert, pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    return {key(k): value(v) for k, v in pairs}


def _load_struct(names: list[str], loaders: list[Convert], fields: dict[str, Any]) -> Row:
    return named_row(names, [load(value) for load, value in zip(loaders, fields.values())])


def _load_object(kind: t.UserDefinedType, load: Convert, value: Any) -> Any:
    return kind.deserialize(load(value))


def to_values(column: Any, kind: t.DataType) -> list[Any]:
    load, values = loader(kind), column.to_pylist()
    return list(map(load, values)) if load else values


def to_rows(schema: t.StructType, batch: pa.Table) -> Iterator[Row]:
    make = partial(named_row, schema.names)
    for part in batch.to_batches(max_chunksize=16_384):
        columns = [to_values(column, field.dataType) for column, field in zip(part.columns, schema)]
        yield from map(make, zip(*columns) if columns else [()] * part.num_rows)
