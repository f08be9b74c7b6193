"""Working out a schema from Python's values."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from engine.sql import types as t
from engine.sql.errors import PySparkTypeError, PySparkValueError

_ARRAYS = (list, array, np.ndarray)
_PLAIN: dict[type, t.DataType] = {
    bool: t.BOOLEAN,
    np.bool_: t.BOOLEAN,
    int: t.LONG,
    np.integer: t.LONG,
    float: t.DOUBLE,
    np.floating: t.DOUBLE,
    str: t.STRING,
    bytes: t.BINARY,
    bytearray: t.BINARY,
    Decimal: t.DecimalType(38, 18),
    datetime: t.TIMESTAMP,
    date: t.DATE,
    timedelta: t.DAY_TIME,
}


def infer_schema(rows: Iterable[Any], names: Sequence[str] = ()) -> t.StructType:
    """`names` are for rows that have none of their own."""
    columns: dict[Any, list[Any]] = {}
    for row in rows:
        for key, value in _named_fields(row):
            columns.setdefault(key, []).append(value)
    schema = t.StructType()
    for key, values in columns.items():
        name = key if isinstance(key, str) else names[key] if key < len(names) else f"_{key + 1}"
        schema.add(name, _type_of_all(values, name))
    return schema


def _named_fields(row: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(row, tuple | list | np.ndarray):
        return zip(getattr(row, "__fields__", None) or getattr(row, "_fields", None) or range(len(row)), row)
    if not isinstance(row, Mapping) and not hasattr(row, "__dict__"):
        raise PySparkTypeError(
            "[CANNOT_INFER_SCHEMA_FOR_TYPE] A row is a Row, tuple, list or dictionary, not the "
            f"{type(row).__name__} {row!r:.80}. For one column, write each row as (value,)."
        )
    return sorted((row if isinstance(row, Mapping) else vars(row)).items(), key=lambda item: item[0])


def _type_of_all(values: list[Any], name: str) -> t.DataType:
    samples = {type(value): value for value in values if value is not None}
    found: list[t.DataType] = []
    for kind, sample in samples.items():
        if plain := next((_PLAIN[base] for base in kind.__mro__ if base in _PLAIN), None):
            found.append(plain)
        elif hasattr(sample, "__UDT__"):
            found.append(sample.__UDT__)
        elif isinstance(sample, Mapping):
            maps = [value for value in values if isinstance(value, Mapping)]
            keys, items = [key for it in maps for key in it], [item for it in maps for item in it.values()]
            found.append(t.MapType(_type_of_all(keys, name), _type_of_all(items, name)))
        elif isinstance(sample, _ARRAYS):
            found.append(t.ArrayType(_type_of_all([x for it in values if isinstance(it, _ARRAYS) for x in it], name)))
        elif isinstance(sample, tuple) or hasattr(sample, "__dict__"):
            found.append(infer_schema(value for value in values if type(value) is kind))
        else:
            raise PySparkTypeError(f"[CANNOT_INFER_TYPE_FOR_FIELD] No column can hold the {kind.__name__} in `{name}`.")
    if t.STRING in found and all(isinstance(kind, t.AtomicType) for kind in found):
        return t.STRING
    return reduce(lambda one, other: _merged(one, other, name), found) if found else t.NULL


def _merged(one: t.DataType, other: t.DataType, name: str) -> t.DataType:
    if one == other or (isinstance(one, t.StructType) and isinstance(other, t.StructType) and len(one) == len(other)):
        return one
    raise PySparkTypeError(
        f"[CANNOT_MERGE_TYPE] `{name}` has both {one.simpleString()} and {other.simpleString()} values. "
        "Write them all in one way, as 1.0 beside 2.5."
    )


def undetermined(kind: t.DataType) -> bool:
    match kind:
        case t.ArrayType():
            return undetermined(kind.elementType)
        case t.MapType():
            return undetermined(kind.keyType) or undetermined(kind.valueType)
        case t.StructType():
            return any(undetermined(field.dataType) for field in kind)
    return kind == t.NULL


def require_determined(schema: t.StructType) -> None:
    for field in schema:
        if undetermined(field.dataType):
            raise PySparkValueError(
                f"[CANNOT_DETERMINE_TYPE] `{field.name}` has no value to tell its type from. Give a schema."
            )
