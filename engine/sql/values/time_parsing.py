"""Reading a whole column of texts as dates or times. What cannot be read becomes NULL.

`times` and `time_patterns` define the answers, a text at a time. Here NumPy reads the texts that have a usual form, and
leaves them the odd ones. The only difference is that Python's `datetime` has no year 0 or 10000, and NumPy has.
"""

from __future__ import annotations

import string
from collections.abc import Callable
from contextlib import suppress
from datetime import date, tzinfo
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql.values import time_patterns, times, zones
from engine.sql.values.layout import ArrowColumn, from_numpy
from engine.sql.values.scanner import Scanner
from engine.sql.values.time_arrays import (
    DAY,
    SECOND,
    TIMESTAMP,
    array_of,
    has_value,
    in_one_piece,
    scattered,
)
from engine.sql.values.time_patterns import MONTH_NAMES, NUMERIC_FIELDS, ZONE_LETTERS, Token

# For each field that the texts have, such as "month", its value in every row.
Fields = dict[str, Any]

_RANGES = {
    "year": (0, 9999),
    "month": (1, 12),
    "hour": (0, 23),
    "hour_from_1": (1, 24),
    "half_day_hour": (0, 11),
    "half_day_hour_from_1": (1, 12),
    "minute": (0, 59),
    "second": (0, 59),
}
_HOURS = {name for name in _RANGES if "hour" in name}
_MONTHS = [name.upper().encode() for name in MONTH_NAMES]
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
_MOST_OPTIONAL_PARTS = 4  # each doubles the number of layouts to try
_ROWS_TO_TRY_FIRST = 8  # Arrow is slow to refuse a column, since it goes on to the end
_NANOSECONDS_IN_LAST_DIGIT = 10 ** np.arange(9, -1, -1)  # by the number of digits after the point
_STARTS_WITH_A_TIME_OR_YEAR = r"^[^0-9]*(\d\d?:|\d{4}[^0-9]*$|\d{4}-\d)"


def parse_timestamps(zone: tzinfo | None, texts: ArrowColumn) -> pa.Array:
    """`times.parse_timestamp` of each text."""
    texts = _as_strings(texts)
    with suppress(pa.ArrowInvalid):  # Arrow is much the fastest, but only if every text is ISO 8601's with no zone
        texts[:_ROWS_TO_TRY_FIRST].cast(TIMESTAMP)
        clock_times = texts.cast(TIMESTAMP)
        return zones.shifted(False, zone, clock_times) if zone else clock_times
    scanner = Scanner(texts)
    fields = _scan_date(scanner) | _scan_time(scanner)
    scanner.expect_end()
    moments, is_valid = _moments(zone, fields)
    result = array_of(moments, scanner.fits & is_valid)
    return _with_odd_rows(result, texts, _STARTS_WITH_A_TIME_OR_YEAR, partial(times.parse_timestamp, zone))


def parse_dates(texts: ArrowColumn) -> pa.Array:
    """`times.parse_date` of each text."""
    texts = _as_strings(texts)
    if not len(texts):
        return pa.nulls(0, pa.date32())
    scanner = Scanner(texts)
    fields = _scan_date(scanner)
    scanner.require(scanner.is_at_end() | scanner.skip(b" T"))
    moments, is_valid = _moments(None, fields)
    result = array_of((moments // DAY).astype(np.int32), scanner.fits & is_valid, pa.date32())
    return _with_odd_rows(result, texts, _STARTS_WITH_A_TIME_OR_YEAR, times.parse_date)


def parse_by_pattern(zone: tzinfo | None, lenient: bool, texts: ArrowColumn, pattern: str) -> pa.Array:
    """`time_patterns.parse_by_pattern` of each text. For dates, give no zone, and cast the result to `pa.date32()`."""
    regex = time_patterns.regex_for(pattern, lenient)  # it refuses a bad pattern
    texts = _as_strings(texts)
    result = np.zeros(len(texts), np.int64)
    is_read = np.zeros(len(texts), bool)
    is_waiting = has_value(texts)
    for layout in _layouts(pattern, lenient):
        if not is_waiting.any():
            break
        scanner = Scanner(texts, in_capitals=True)
        fields = _scan_layout(scanner, layout, time_patterns.takes_any_width(pattern, lenient))
        scanner.expect_end(allow_more=lenient)
        moments, is_valid = _moments(zone, fields)
        fits = scanner.fits & is_waiting
        result = np.where(fits, moments, result)
        is_read |= fits & is_valid
        is_waiting &= ~fits

    def parse_one(text: str) -> date | None:
        return time_patterns.parse_by_pattern(zone, lenient, text, pattern)

    return _with_odd_rows(array_of(result, is_read), texts, f"(?is)^{regex.pattern}$", parse_one)


def _as_strings(texts: ArrowColumn) -> pa.Array:
    texts = in_one_piece(texts)
    return texts if texts.type == pa.string() else texts.cast(pa.string())


def _with_odd_rows(result: pa.Array, texts: pa.Array, shape: str, parse_one: Callable[[str], date | None]) -> pa.Array:
    """Have Python try the texts that are still unread. One without this shape has no chance, and is spared that."""
    if result.null_count == texts.null_count:
        return result
    import pyarrow.compute as pc  # slow to import

    is_odd = pc.and_(result.is_null(), pc.match_substring_regex(texts, shape))
    odd_rows = np.array(pc.indices_nonzero(is_odd).to_pylist(), np.int64)
    if not len(odd_rows):
        return result
    values = pa.array(map(parse_one, texts.take(from_numpy(odd_rows)).to_pylist()), result.type)
    return scattered([(np.arange(len(result)), result), (odd_rows, values)], len(result), result.type)


# The forms that a cast takes


def _scan_date(scanner: Scanner) -> Fields:
    year = scanner.number(4, 4)
    scanner.expect(b"-")
    month = scanner.number(1, 2)
    scanner.expect(b"-")
    return {"year": year, "month": month, "day": scanner.number(1, 2)}


def _scan_time(scanner: Scanner) -> Fields:
    """The time may be missing, or stop after any field. Only one with seconds can have a zone."""
    fields: Fields = {}
    has_previous = np.ones_like(scanner.fits)
    for name, separators in {"hour": b" T", "minute": b":", "second": b":"}.items():
        has_field = scanner.skip(separators)
        fields[name], digit_count = scanner.digits(0, 2)
        scanner.require((has_field == (digit_count > 0)) & (has_previous | ~has_field))
        has_previous = has_field
    is_at_end = scanner.is_at_end()
    if is_at_end.all():
        return fields
    scanner.require(has_previous | is_at_end)
    has_point = scanner.skip(b".")
    fields["fraction"], digit_count = _scan_fraction(scanner, 0, 9)
    scanner.require(has_point | (digit_count == 0))
    scanner.skip(b" ")
    fields["offset"], fields["has_offset"] = _scan_offset(scanner)
    return fields


def _scan_fraction(scanner: Scanner, fewest_digits: int, most_digits: int) -> tuple[np.ndarray, np.ndarray]:
    """The microseconds, and how many digits they were written with."""
    value, digit_count = scanner.digits(fewest_digits, most_digits)
    return value * _NANOSECONDS_IN_LAST_DIGIT.take(digit_count) // 1000, digit_count


def _scan_offset(scanner: Scanner) -> tuple[np.ndarray, np.ndarray]:
    """The microseconds in an offset such as Z, -04, +0530 or +05:30, and where there is one."""
    is_utc = scanner.skip_ending(b"UTC") | scanner.skip_ending(b"GMT") | scanner.skip(b"Z")
    is_behind = scanner.skip(b"-")
    is_ahead = scanner.skip(b"+")
    has_sign = is_behind | is_ahead
    hours, hour_digits = scanner.digits(0, 2)
    has_colon = scanner.skip(b":")
    minutes, minute_digits = scanner.digits(0, 2)
    scanner.require(~(is_utc & has_sign) & ~(is_behind & is_ahead) & (hour_digits == 2 * has_sign))
    scanner.require(np.where(minute_digits == 2, has_sign, (minute_digits == 0) & ~has_colon))
    scanner.require((hours < 18) & (minutes < 60))
    size = (hours * 60 + minutes) * (60 * SECOND)
    return np.where(is_behind, -size, size), is_utc | has_sign


# Patterns


@lru_cache(100)
def _layouts(pattern: str, lenient: bool) -> list[list[Token]]:
    """The pattern with and without each of its optional parts, fullest first. None at all, if it is too odd."""
    tokens = time_patterns.tokens_of(pattern)
    if tokens.count(Token(True, "[")) > (0 if lenient else _MOST_OPTIONAL_PARTS):
        return []
    if any(is_field and len(text) > 9 for is_field, text in tokens):
        return []
    open_parts: list[list[list[Token]]] = [[[]]]  # for the pattern and each open bracket, its layouts so far
    for token in tokens:
        if token == Token(True, "["):
            open_parts.append([[]])
            continue
        endings = [*open_parts.pop(), []] if token == Token(True, "]") else [[token]]
        open_parts[-1] = [start + ending for start in open_parts[-1] for ending in endings]
    return open_parts[0]


def _scan_layout(scanner: Scanner, layout: list[Token], any_width: bool) -> Fields:
    fields: Fields = {}
    for is_field, text in layout:
        if is_field:
            found = _scan_field(scanner, text, any_width)
            scanner.require(found.keys().isdisjoint(fields))  # a field that comes twice is odd
            fields |= found
        else:
            scanner.expect(text.encode().upper())
    return fields


def _scan_field(scanner: Scanner, field: str, any_width: bool) -> Fields:
    letter, width = field[0], len(field)
    if letter in "ML" and width > 2:
        return {"month": 1 + scanner.word(_SHORT_MONTHS if width == 3 else _MONTHS)}
    if field == "yy":
        return {"year": 2000 + scanner.number(2, 2)}
    if letter in NUMERIC_FIELDS:
        return {NUMERIC_FIELDS[letter]: scanner.number(*time_patterns.digit_counts(field, any_width))}
    if letter == "S":
        return {"fraction": _scan_fraction(scanner, 1, width)[0]}
    if letter == "a":
        is_before_noon, is_after_noon = scanner.skip(b"A"), scanner.skip(b"P")
        scanner.require(is_before_noon != is_after_noon)
        scanner.expect(b"M")
        return {"is_after_noon": is_after_noon}
    if letter in ZONE_LETTERS:
        offset, has_offset = _scan_offset(scanner)
        scanner.require(has_offset)
        return {"offset": offset}
    # The legacy parser passes over other words, such as the day of the week.
    letters = string.ascii_uppercase.encode()
    scanner.require(scanner.skip(letters))
    while scanner.skip(letters).any():
        pass
    return {}


# From fields to moments


def _moments(zone: tzinfo | None, fields: Fields) -> tuple[np.ndarray, np.ndarray]:
    """The stored form of each row's fields, and whether they are a time that exists."""
    days, is_valid = _days(fields)
    hours, has_one_hour = _hours(fields)
    is_valid = is_valid & has_one_hour
    for name in _RANGES.keys() & fields.keys():
        least, most = _RANGES[name]
        is_valid = is_valid & (fields[name] >= least) & (fields[name] <= most)
    seconds = (hours * 60 + fields.get("minute", 0)) * 60 + fields.get("second", 0)
    clock_times = np.atleast_1d(days * DAY + seconds * SECOND + fields.get("fraction", 0))
    if not zone:
        return clock_times, is_valid
    has_offset = fields.get("has_offset", "offset" in fields)
    by_offset = clock_times - fields.get("offset", 0)
    if np.all(has_offset):
        return by_offset, is_valid
    by_zone = zones.to_instant(zone, np.where(is_valid, clock_times, 0))
    return np.where(has_offset, by_offset, by_zone), is_valid


def _days(fields: Fields) -> tuple[np.ndarray, np.ndarray]:
    """The days since 1970, and whether the calendar has that day."""
    month = fields.get("year", 1970) * 12 + fields.get("month", 1) - 1
    if "day_of_year" in fields:
        day, months_spanned = fields["day_of_year"], 12
        is_valid = (day >= 1) & fields.keys().isdisjoint({"month", "day"})
    else:
        day, months_spanned = fields.get("day", 1), 1
        is_valid = day >= 1
    days = _month_starts().take(month, mode="clip") + day - 1
    return days, is_valid & (days < _month_starts().take(month + months_spanned, mode="clip"))


@cache
def _month_starts() -> np.ndarray:
    """The first day of every month from the year 0."""
    return np.arange("0000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").view(np.int64)


def _hours(fields: Fields) -> tuple[Any, Any]:
    """The hour of the day, and whether the fields leave no doubt about it."""
    names = _HOURS & fields.keys()
    if len(names) != 1:
        return 0, not names and "is_after_noon" not in fields
    (name,) = names
    if name.startswith("half_day"):
        return fields[name] % 12 + 12 * fields.get("is_after_noon", 0), True
    hours = fields[name] % 24 if name == "hour_from_1" else fields[name]
    return hours, "is_after_noon" not in fields or fields["is_after_noon"] == (hours >= 12)
