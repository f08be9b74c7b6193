"""What Spark makes of a UDF's result when it does not use Arrow: NULL, wherever the type is not the declared one."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from engine.sql import types as t

_BITS: dict[t.DataType, int] = {t.BYTE: 8, t.SHORT: 16, t.INT: 32, t.LONG: 64}


def fitting_or_none(value: Any, kind: t.DataType) -> Any:
    match kind:
        case t.BooleanType():
            return value if isinstance(value, bool) else None
        case t.IntegralType():
            return _wrapped(value, _BITS[kind]) if type(value) is int and value.bit_length() <= 64 else None
        case t.DecimalType():
            return value if isinstance(value, Decimal) else None
        case t.FractionalType():
            return value if isinstance(value, float) else None
        case t.BinaryType():
            value = value.encode() if isinstance(value, str) else value
            return value if isinstance(value, bytes | bytearray) else None
        case t.ArrayType():
            is_array = isinstance(value, list | tuple)
            return [fitting_or_none(item, kind.elementType) for item in value] if is_array else None
        case t.MapType():
            is_map = isinstance(value, dict)
            return {key: fitting_or_none(item, kind.valueType) for key, item in value.items()} if is_map else None
        case t.StructType() if isinstance(value, dict):
            return [fitting_or_none(value.get(field.name), field.dataType) for field in kind]
        case t.StructType() if isinstance(value, list | tuple) and len(value) == len(kind):
            return [fitting_or_none(item, field.dataType) for item, field in zip(value, kind)]
    return value


def _wrapped(number: int, bits: int) -> int:
    """Only its low bits are kept, as in Java."""
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half
