"""What is known of a source's columns before it is read. It guides the planner, and never changes an answer."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from engine.sql import types as t


class ColumnStatistics(NamedTuple):
    width: float  # the bytes of a value in memory
    distinct: float | None = None  # the number of different values
    low: float | None = None  # the least and the greatest value, as `as_number` gives them
    high: float | None = None
    table_rows: float = math.inf  # of the table that it comes from


def usual_width(kind: t.DataType) -> int:
    """A guess at the bytes in a value."""
    if kind in (t.STRING, t.BINARY):
        return 20
    if isinstance(kind, t.DecimalType):
        return 16
    if kind in (t.INT, t.DATE, t.FLOAT):
        return 4
    return 8 if isinstance(kind, t.AtomicType) else 60


def usual_row_width(kinds: Iterable[t.DataType]) -> int:
    return max(1, sum(map(usual_width, kinds)))


def as_number(value: object) -> float | None:
    """Its place on a line, if it has one. Dates and times are counted in days."""
    if isinstance(value, datetime):
        return value.toordinal() + value.hour / 24
    if isinstance(value, date):
        return value.toordinal()
    if isinstance(value, int | float | Decimal) and math.isfinite(value):
        return float(value)
    return None
