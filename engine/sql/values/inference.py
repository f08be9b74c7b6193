"""Working out a schema from Python's values."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from itertools import chain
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
    columns: dict[str | int, list[Any]] = {}
    for row in rows:
        for key, value in _named_fields(row):
            columns.setdefault(key, []).append(value)
    schema = t.StructType()
    for key, values in columns.items():
        if isinstance(key, str):
            name = key
        elif key < len(names):
            name = names[key]
        else:
            name = f"_{key + 1}"
        schema.add(name, _type_of_all(values, name))
    return schema


def _named_fields(row: Any) -> Iterable[tuple[str | int, Any]]:
    """A row's values, each with its name or, if it has none, its position."""
    if isinstance(row, tuple | list | np.ndarray):
        names = getattr(row, "__fields__", None) or getattr(row, "_fields", None)  # of a Row, or of a named tuple
        return zip(names, row) if names else enumerate(row)
    if not isinstance(row, Mapping) and not hasattr(row, "__dict__"):
        raise PySparkTypeError(
            "[CANNOT_INFER_SCHEMA_FOR_TYPE] A row is a Row, tuple, list or dictionary, not the "
            f"{type(row).__name__} {row!r:.80}. For one column, write each row as (value,)."
        )
    by_name = row if isinstance(row, Mapping) else vars(row)
    return sorted(by_name.items(), key=lambda item: item[0])


def _type_of_all(values: list[Any], name: str) -> t.DataType:
    one_of_each_class = {type(value): value for value in values if value is not None}
    kinds = [_type_of_class(sample, values, name) for sample in one_of_each_class.values()]
    if not kinds:
        return t.NULL
    if t.STRING in kinds and all(isinstance(kind, t.AtomicType) for kind in kinds):
        return t.STRING
    return reduce(lambda one, other: _merged(one, other, name), kinds)


def _type_of_class(sample: Any, values: list[Any], name: str) -> t.DataType:
    """The type for those of the values that are like the sample. All their contents have a say in it."""
    for base in type(sample).__mro__:
        if base in _PLAIN:
            return _PLAIN[base]
    if hasattr(sample, "__UDT__"):
        return sample.__UDT__
    if isinstance(sample, Mapping):
        maps = [value for value in values if isinstance(value, Mapping)]
        keys = [key for mapping in maps for key in mapping]
        items = [item for mapping in maps for item in mapping.values()]
        return t.MapType(_type_of_all(keys, name), _type_of_all(items, name))
    if isinstance(sample, _ARRAYS):
        arrays = [value for value in values if isinstance(value, _ARRAYS)]
        return t.ArrayType(_type_of_all(list(chain.from_iterable(arrays)), name))
    if isinstance(sample, tuple) or hasattr(sample, "__dict__"):
        return infer_schema(value for value in values if type(value) is type(sample))
    raise PySparkTypeError(f"[CANNOT_INFER_TYPE_FOR_FIELD] No column can hold the {type(sample).__name__} in `{name}`.")


def _merged(one: t.DataType, other: t.DataType, name: str) -> t.DataType:
    are_like_structs = isinstance(one, t.StructType) and isinstance(other, t.StructType) and len(one) == len(other)
    if one == other or are_like_structs:
        return one
    raise PySparkTypeError(
        f"[CANNOT_MERGE_TYPE] `{name}` has both {one.simpleString()} and {other.simpleString()} values. "
        "Write them all in one way, as 1.0 beside 2.5."
    )


def has_unknown_type(kind: t.DataType) -> bool:
    """Whether some part of it was only ever None."""
    match kind:
        case t.ArrayType():
            return has_unknown_type(kind.elementType)
        case t.MapType():
            return has_unknown_type(kind.keyType) or has_unknown_type(kind.valueType)
        case t.StructType():
            return any(has_unknown_type(field.dataType) for field in kind)
    return kind == t.NULL


def require_known_types(schema: t.StructType) -> None:
    for field in schema:
        if has_unknown_type(field.dataType):
            raise PySparkValueError(
                f"[CANNOT_DETERMINE_TYPE] `{field.name}` has no value to tell its type from. Give a schema."
            )
