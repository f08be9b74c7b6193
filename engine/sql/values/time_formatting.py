"""Writing a whole column of dates or times by a pattern.

`time_patterns` defines how each field is written. Most fields have few values, so those are written once, into a table.
"""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache, partial

import numpy as np
import pyarrow as pa

from engine.sql.values import time_patterns, zones
from engine.sql.values.layout import ArrowColumn, from_numpy, from_texts
from engine.sql.values.time_arrays import DAY, SECOND, array_of, has_value, in_one_piece, microseconds_of
from engine.sql.values.time_patterns import ZONE_LETTERS, field_writer

_LEAP_YEAR = datetime(2024, 1, 1)  # which starts on a Monday
# For each part of a time, a moment that has each of its values.
_SAMPLES = {
    "month": [_LEAP_YEAR.replace(month=month) for month in range(1, 13)],
    "day_of_year": [_LEAP_YEAR + timedelta(days=days) for days in range(366)],
    "day": [_LEAP_YEAR + timedelta(days=days) for days in range(31)],
    "weekday": [_LEAP_YEAR + timedelta(days=days) for days in range(7)],
    "hour": [_LEAP_YEAR.replace(hour=hour) for hour in range(24)],
    "minute": [_LEAP_YEAR.replace(minute=minute) for minute in range(60)],
    "second": [_LEAP_YEAR.replace(second=second) for second in range(60)],
}
# The part that each letter shows.
_PARTS = {
    **dict.fromkeys("MLQq", "month"),
    **dict.fromkeys("dF", "day"),
    **dict.fromkeys("HkhKa", "hour"),
    "D": "day_of_year",
    "E": "weekday",
    "m": "minute",
    "s": "second",
}


class _Calendar:
    """The parts of a column of clock times. All but the year count from 0, as `_SAMPLES` do."""

    def __init__(self, clock_times: np.ndarray) -> None:
        self._days = clock_times // DAY
        self._microseconds = clock_times - self._days * DAY

    @cached_property
    def _months(self) -> np.ndarray:
        return self._days.view("datetime64[D]").astype("datetime64[M]").view(np.int64)

    def _days_since(self, starts: np.ndarray, unit: str) -> np.ndarray:
        return self._days - starts.view(f"datetime64[{unit}]").astype("datetime64[D]").view(np.int64)

    def part(self, name: str) -> np.ndarray:
        match name:
            case "year":
                return 1970 + self._months // 12
            case "month":
                return self._months % 12
            case "day_of_year":
                return self._days_since(self._months // 12, "Y")
            case "day":
                return self._days_since(self._months, "M")
            case "weekday":
                return (self._days + 3) % 7  # 1970 started on a Thursday
            case "hour":
                return self._microseconds // (3600 * SECOND)
            case "minute":
                return self._microseconds // (60 * SECOND) % 60
            case "second":
                return self._microseconds // SECOND % 60
        return self._microseconds % SECOND


def format_by_pattern(zone: tzinfo | None, moments: ArrowColumn, pattern: str) -> pa.Array:
    """`time_patterns.format_by_pattern` of each timestamp. With no zone, `moments` may also be dates."""
    import pyarrow.compute as pc  # slow to import

    moments = in_one_piece(moments)
    stored = microseconds_of(moments)
    calendar = _Calendar(zones.to_clock(zone, stored) if zone else stored)
    # Empty texts, which give the result its length and its NULLs.
    pieces = [_text("").take(array_of(np.zeros(len(moments), np.int8), has_value(moments), pa.int8()))]
    for is_field, text in time_patterns.tokens_of(pattern):
        if not is_field:
            pieces.append(_text(text)[0])
        elif text[0] in ZONE_LETTERS:
            pieces.append(_zone_texts(text, zone, stored))
        elif text not in "[]":
            pieces.append(_field_texts(text, calendar))
    return pc.binary_join_element_wise(*pieces, _text("")[0])


@lru_cache(100)
def _text(text: str) -> pa.Array:
    return from_texts([text])


def _field_texts(field: str, calendar: _Calendar) -> pa.Array:
    letter = field[0]
    if letter == "y":
        return _by_distinct_value(calendar.part("year"), partial(time_patterns.year_text, len(field)))
    if letter == "G":
        return _by_distinct_value(calendar.part("year"), lambda year: field_writer(field)(datetime(year, 1, 1)))
    if letter == "S":
        return _fraction_texts(len(field), calendar.part("microsecond"))
    return _table(field).take(from_numpy(calendar.part(_PARTS[letter])))


@lru_cache(100)
def _table(field: str) -> pa.Array:
    return from_texts(list(map(field_writer(field), _SAMPLES[_PARTS[field[0]]])))


def _fraction_texts(width: int, microseconds: np.ndarray) -> pa.Array:
    digits = np.full((len(microseconds), min(width, 9)), ord("0"), np.uint8)
    for place in range(min(width, 6)):
        digits[:, place] = ord("0") + microseconds // 10 ** (5 - place) % 10
    offsets = np.arange(len(digits) + 1, dtype=np.int32) * digits.shape[1]
    return pa.Array.from_buffers(pa.string(), len(digits), [None, pa.py_buffer(offsets), pa.py_buffer(digits.ravel())])


def _zone_texts(field: str, zone: tzinfo | None, instants: np.ndarray) -> pa.Array:
    def write(instant: int) -> str:
        return field_writer(field)(datetime.fromtimestamp(instant // SECOND, zone) if zone else _LEAP_YEAR)

    return _by_distinct_value(zones.period_starts(zone or UTC, instants), write)


def _by_distinct_value(numbers: np.ndarray, write: Callable[[int], str]) -> pa.Array:
    encoded = from_numpy(numbers).dictionary_encode()
    return from_texts(list(map(write, encoded.dictionary.to_pylist()))).take(encoded.indices)
