"""Stored values as Spark writes them, in `show` and in casts to string."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from engine.sql import types as t
from engine.sql.values.conversion import loader

# How many there are in each unit of the two kinds of interval.
MICROSECONDS = {"day": 86_400_000_000, "hour": 3_600_000_000, "minute": 60_000_000, "second": 1_000_000}
MONTHS = {"year": 12, "month": 1}
SEPARATOR_BEFORE = {"month": "-", "hour": " ", "minute": ":", "second": ":"}


def double_text(value: float, is_float: bool = False) -> str:
    """Java's way: an exponent below 0.001 and from ten million up."""
    if not math.isfinite(value):
        if math.isnan(value):
            return "NaN"
        return "Infinity" if value > 0 else "-Infinity"
    shortest = repr(float(str(np.float32(value))) if is_float else value)
    if not value or 1e-3 <= abs(value) < 1e7:
        return shortest
    number = Decimal(shortest).normalize()
    first, *rest = map(str, number.as_tuple().digits)
    sign = "-" if value < 0 else ""
    return f"{sign}{first}.{''.join(rest) or 0}E{number.adjusted()}"


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone(zone)


def timestamp_text(moment: datetime) -> str:
    text = moment.replace(tzinfo=None).isoformat(" ")
    return text.rstrip("0") if moment.microsecond else text


def _interval_text(value: int, kind: t.IntervalType) -> str:
    units = kind.units[kind.startField : kind.endField + 1]
    text = "-" if value < 0 else ""
    rest = abs(value)
    for unit in units:
        count, rest = divmod(rest, (MICROSECONDS | MONTHS)[unit])
        if unit != units[0]:
            text += SEPARATOR_BEFORE[unit]
        text += f"{count:02}" if unit in ("hour", "minute", "second") else str(count)
    if rest and units[-1] == "second":
        text += f".{rest:06}".rstrip("0")
    return f"INTERVAL '{text}' {kind.simpleString().removeprefix('interval ').upper()}"


def _calendar_interval_text(months: int, days: int, microseconds: int) -> str:
    years, left = divmod(Decimal(months), 12)  # a Decimal's remainder keeps its sign
    hours, rest = divmod(Decimal(microseconds).scaleb(-6), 3600)
    minutes, seconds = divmod(rest, 60)
    counts = {
        "years": years,
        "months": left,
        "days": Decimal(days),
        "hours": hours,
        "minutes": minutes,
        "seconds": seconds,
    }
    return " ".join(f"{count.normalize():f} {unit}" for unit, count in counts.items() if count) or "0 seconds"


def as_text(value: Any, kind: t.DataType, zone: tzinfo, null: str = "NULL") -> str:
    """`show` writes NULL in capitals and bytes in hexadecimal. A cast does neither."""

    def inner(part: Any, part_kind: t.DataType) -> str:
        return as_text(part, part_kind, zone, null)

    if value is None:
        return null
    match kind:
        case t.BooleanType():
            return str(value).lower()
        case t.DecimalType():
            return f"{value:f}"
        case t.FractionalType():
            return double_text(value, kind == t.FLOAT)
        case t.BinaryType():
            return f"[{value.hex(' ').upper()}]" if null == "NULL" else value.decode(errors="replace")
        case t.TimestampType():
            return timestamp_text(in_zone(value, zone))
        case t.TimestampNTZType():
            return timestamp_text(value)
        case t.IntervalType():
            return _interval_text(value, kind)
        case t.CalendarIntervalType():
            return _calendar_interval_text(*value.values())
        case t.ArrayType():
            return f"[{', '.join(inner(item, kind.elementType) for item in value)}]"
        case t.MapType():
            entries = (f"{inner(key, kind.keyType)} -> {inner(item, kind.valueType)}" for key, item in value)
            return "{" + ", ".join(entries) + "}"
        case t.StructType():
            return "{" + ", ".join(inner(item, field.dataType) for item, field in zip(value.values(), kind)) + "}"
        case t.UserDefinedType() if load := loader(kind):
            return kind.as_text(load(value))
    return str(value)


def text_writer(kind: t.DataType, zone: tzinfo) -> Callable[[Any], str]:
    """`as_text` for a whole column of values that are not NULL."""
    if isinstance(kind, t.StringType | t.IntegralType):
        return str
    return double_text if kind == t.DOUBLE else partial(as_text, kind=kind, zone=zone)
