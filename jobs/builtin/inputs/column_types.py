"""The types that a column of text may turn out to have, each with its conversion. All work on a whole Arrow array."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.tables.numbers import NumberFormat

YEAR_FIRST = "dates with the year first"
DAY_FIRST = "dates with the day first"
MONTH_FIRST = "dates with the month first"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = "(?P<year>[0-9]{4})"
_MONTH = "(?P<month>[0-9][0-9]?)"
_DAY = "(?P<day>[0-9][0-9]?)"
_MONTH_NAME = "(?P<month>[A-Za-z]{3})[A-Za-z]{0,6}"
_CLOCK = (
    r"(?:[ T](?P<hour>[0-9][0-9]?):(?P<minute>[0-9][0-9])(?::(?P<second>[0-9][0-9](?:\.[0-9]+)?))?"
    r"(?P<zone>Z|(?P<sign>[+-])(?P<zone_hours>[0-9][0-9]):?(?P<zone_minutes>[0-9][0-9]))?)?"
)
_CODE = r"^[+-]?0[0-9]"  # 007 is a name rather than a number


class ColumnType(NamedTuple):
    name: str
    kind: t.DataType
    pattern: str
    converter: Callable[[pa.Array], pa.Array]  # for texts that match the pattern. It gives NULL for those it refuses

    def suits_most(self, cells: list[str]) -> bool:
        """Whether at least half of the cells match the pattern."""
        matches = re.compile(self.pattern).fullmatch
        return 2 * sum(1 for cell in cells if matches(cell)) >= len(cells)

    def convert(self, texts: pa.Array) -> pa.Array:
        """The values, with NULL for each text that is not of this type."""
        matches = pc.match_substring_regex(texts, f"^(?:{self.pattern})$")
        return self.converter(_null_unless(matches, texts))


def convert_all(columns: list[tuple[ColumnType, pa.Array]]) -> list[pa.Array]:
    """Convert each column. Those of one type go as one array, since Arrow compiles the patterns anew for every call."""
    texts_by_type: dict[ColumnType, dict[int, pa.Array]] = {}
    for index, (column_type, texts) in enumerate(columns):
        texts_by_type.setdefault(column_type, {})[index] = texts
    converted = {}
    for column_type, texts_by_index in texts_by_type.items():
        values = column_type.convert(pa.concat_arrays(list(texts_by_index.values())))
        start = 0
        for index, texts in texts_by_index.items():
            converted[index] = values.slice(start, len(texts))
            start += len(texts)
    return [converted[index] for index in range(len(columns))]


def candidates(number_format: NumberFormat, date_order: str, zone: str) -> list[ColumnType]:
    """The types to try, the narrowest first. `date_order` is "day first", "month first" or "detect"."""
    date_patterns = {YEAR_FIRST: f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}"}
    if date_order != "month first":
        date_patterns[DAY_FIRST] = f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}"
    if date_order != "day first":
        date_patterns[MONTH_FIRST] = f"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"
    with_month_names = [f"{_DAY}[ .-]+{_MONTH_NAME}[ ,.-]+{_YEAR}", f"{_MONTH_NAME}[ .]+{_DAY},? {_YEAR}"]

    types = [
        ColumnType("whole numbers", t.LONG, number_format.pattern, partial(_integers, number_format)),
        ColumnType("numbers", t.DOUBLE, number_format.pattern, partial(_doubles, number_format)),
        ColumnType("true and false", t.BOOLEAN, "true|false|TRUE|FALSE|True|False", _booleans),
    ]
    for name, pattern in date_patterns.items():
        types.append(ColumnType(name, t.DATE, pattern, partial(_dates, pattern)))
    for name, pattern in date_patterns.items():
        types.append(ColumnType(name, t.TIMESTAMP, pattern + _CLOCK, partial(_timestamps, pattern + _CLOCK, zone)))
    for pattern in with_month_names:
        types.append(ColumnType("dates", t.DATE, pattern, partial(_dates, pattern)))
    return types


def _null_unless(condition: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(condition, values, pa.scalar(None, values.type))


def _plain_numbers(number_format: NumberFormat, texts: pa.Array) -> pa.Array:
    """The texts as Arrow can parse them: with a decimal point, and no thousands marks or units."""
    all_bytes = bytes(texts.buffers()[2] or b"")  # one search of these is cheaper than a replacement that finds nothing
    for old, new in [*number_format.replacements, ("+", "")]:
        if old != new and old.encode() in all_bytes:
            texts = pc.replace_substring(texts, old, new)
    return _null_unless(pc.invert(pc.match_substring_regex(texts, _CODE)), texts)


def _doubles(number_format: NumberFormat, texts: pa.Array) -> pa.Array:
    return _plain_numbers(number_format, texts).cast(pa.float64())


def _integers(number_format: NumberFormat, texts: pa.Array) -> pa.Array:
    """Through decimals, since casting a text that overflows 64 bits would raise an error rather than give NULL."""
    plain = _plain_numbers(number_format, texts)
    is_integer = pc.match_substring_regex(plain, "^-?[0-9]{1,19}$")
    decimals = _null_unless(is_integer, plain).cast(pa.decimal128(19))
    fits = pc.less(pc.abs(decimals), pa.scalar(2**63, pa.decimal128(19)))
    return _null_unless(fits, decimals).cast(pa.int64())


def _booleans(texts: pa.Array) -> pa.Array:
    return texts.cast(pa.bool_())


def _group(matches: pa.Array, name: str) -> np.ndarray:
    """What a named group of the pattern matched, as numbers, with 0 where it matched nothing."""
    texts = pc.struct_field(matches, name)
    return _null_unless(pc.not_equal(texts, ""), texts).cast(pa.float64()).fill_null(0).to_numpy()


def _days(matches: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The dates, and which of them are in the calendar."""
    spellings = [*MONTHS, *(str(month) for month in range(1, 13)), *(f"{month:02}" for month in range(1, 13))]
    month_texts = pc.utf8_lower(pc.struct_field(matches, "month"))
    spelling = pc.index_in(month_texts, pa.array(spellings)).fill_null(-1).to_numpy()
    year = _group(matches, "year").astype(int)
    day = _group(matches, "day").astype(int)
    months = (12 * (year - 1970) + spelling % 12).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    stays_in_month = days.astype("datetime64[M]") == months  # unlike 30 February
    return days, (spelling >= 0) & (year > 0) & stays_in_month


def _dates(pattern: str, texts: pa.Array) -> pa.Array:
    days, is_valid = _days(pc.extract_regex(texts, f"^{pattern}$"))
    return pa.array(days, pa.date32(), mask=~is_valid)


def _timestamps(pattern: str, zone: str, texts: pa.Array) -> pa.Array:
    """In UTC. A text that names no zone of its own is taken to be in `zone`."""
    matches = pc.extract_regex(texts, f"^{pattern}$")
    days, is_valid = _days(matches)
    hour, minute, second = (_group(matches, name) for name in ("hour", "minute", "second"))
    is_valid &= (hour < 24) & (minute < 60) & (second < 60)
    wall_clock = days + np.round(1e6 * (3600 * hour + 60 * minute + second)).astype("timedelta64[us]")

    offset = (60 * _group(matches, "zone_hours") + _group(matches, "zone_minutes")).astype("timedelta64[m]")
    is_west = pc.equal(pc.struct_field(matches, "sign"), "-").fill_null(False).to_numpy(zero_copy_only=False)
    by_own_offset = pa.array(wall_clock - np.where(is_west, -offset, offset), mask=~is_valid)

    local = pa.array(wall_clock, mask=~is_valid)
    by_zone = pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest").cast(local.type)
    return pc.if_else(pc.equal(pc.struct_field(matches, "zone"), ""), by_zone, by_own_offset)
