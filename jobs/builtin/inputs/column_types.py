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

DAY_FIRST, MONTH_FIRST = "dates with the day first", "dates with the month first"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR, _MONTH, _DAY = "(?P<year>[0-9]{4})", "(?P<month>[0-9][0-9]?)", "(?P<day>[0-9][0-9]?)"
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
    converter: Callable[[pa.Array], pa.Array]  # for texts that have the pattern. It gives NULL for those it refuses

    def suits_most(self, cells: list[str]) -> bool:
        matches = filter(None, map(re.compile(self.pattern).fullmatch, cells))
        return 2 * len(list(matches)) >= len(cells)

    def convert(self, texts: pa.Array) -> pa.Array:
        """NULL for each text that is not of this type."""
        return self.converter(_only(texts, pc.match_substring_regex(texts, f"^(?:{self.pattern})$")))


def convert_all(columns: list[tuple[ColumnType, pa.Array]]) -> list[pa.Array]:
    """Those of one type are converted as one array, since Arrow compiles the patterns anew for every call."""
    places: dict[ColumnType, list[int]] = {}
    for place, (column_type, _) in enumerate(columns):
        places.setdefault(column_type, []).append(place)
    converted = {}
    for column_type, alike in places.items():
        rest = column_type.convert(pa.concat_arrays([columns[place][1] for place in alike]))
        for place in alike:
            size = len(columns[place][1])
            converted[place], rest = rest[:size], rest[size:]
    return [converted[place] for place in range(len(columns))]


def candidates(number_format: NumberFormat, date_order: str, zone: str) -> list[ColumnType]:
    """The narrowest first. `date_order` is "day first", "month first" or "detect"."""
    orders = {"dates with the year first": f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}"}
    if date_order != "month first":
        orders[DAY_FIRST] = f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}"
    if date_order != "day first":
        orders[MONTH_FIRST] = f"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"
    worded = [f"{_DAY}[ .-]+{_MONTH_NAME}[ ,.-]+{_YEAR}", f"{_MONTH_NAME}[ .]+{_DAY},? {_YEAR}"]
    return [
        ColumnType("whole numbers", t.LONG, number_format.pattern, partial(_whole_numbers, number_format)),
        ColumnType("numbers", t.DOUBLE, number_format.pattern, partial(_numbers, number_format)),
        ColumnType("true and false", t.BOOLEAN, "true|false|TRUE|FALSE|True|False", _booleans),
        *(ColumnType(name, t.DATE, it, partial(_dates, it)) for name, it in orders.items()),
        *(
            ColumnType(name, t.TIMESTAMP, it + _CLOCK, partial(_timestamps, it + _CLOCK, zone))
            for name, it in orders.items()
        ),
        *(ColumnType("dates", t.DATE, it, partial(_dates, it)) for it in worded),
    ]


def _only(values: pa.Array, kept: pa.Array) -> pa.Array:
    return pc.if_else(kept, values, pa.scalar(None, values.type))


def _plain_numbers(number_format: NumberFormat, texts: pa.Array) -> pa.Array:
    all_bytes = bytes(texts.buffers()[2] or b"")
    for old, new in [*number_format.replacements, ("+", "")]:
        if old != new and old.encode() in all_bytes:
            texts = pc.replace_substring(texts, old, new)
    return _only(texts, pc.invert(pc.match_substring_regex(texts, _CODE)))


def _numbers(number_format: NumberFormat, texts: pa.Array) -> pa.Array:
    return _plain_numbers(number_format, texts).cast(pa.float64())


def _whole_numbers(number_format: NumberFormat, texts: pa.Array) -> pa.Array:
    plain = _plain_numbers(number_format, texts)
    wide = _only(plain, pc.match_substring_regex(plain, "^-?[0-9]{1,19}$")).cast(pa.decimal128(19))
    return _only(wide, pc.less(pc.abs(wide), pa.scalar(2**63, pa.decimal128(19)))).cast(pa.int64())


def _booleans(texts: pa.Array) -> pa.Array:
    return texts.cast(pa.bool_())


def _field(parts: pa.Array, name: str) -> np.ndarray:
    """As numbers, with 0 where there is none."""
    texts = pc.struct_field(parts, name)
    return _only(texts, pc.not_equal(texts, "")).cast(pa.float64()).fill_null(0).to_numpy()


def _days(parts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The dates, and which of them are in the calendar."""
    spellings = [*MONTHS, *(str(month) for month in range(1, 13)), *(f"{month:02}" for month in range(1, 13))]
    found = pc.index_in(pc.utf8_lower(pc.struct_field(parts, "month")), pa.array(spellings)).fill_null(-1).to_numpy()
    year, day = _field(parts, "year").astype(int), _field(parts, "day").astype(int)
    months = (12 * (year - 1970) + found % 12).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    return days, (found >= 0) & (year > 0) & (days.astype("datetime64[M]") == months)


def _dates(pattern: str, texts: pa.Array) -> pa.Array:
    days, is_real = _days(pc.extract_regex(texts, f"^{pattern}$"))
    return pa.array(days, pa.date32(), mask=~is_real)


def _timestamps(pattern: str, zone: str, texts: pa.Array) -> pa.Array:
    """In UTC. One that names no zone is in the session's."""
    parts = pc.extract_regex(texts, f"^{pattern}$")
    days, is_real = _days(parts)
    hour, minute, second = (_field(parts, name) for name in ("hour", "minute", "second"))
    is_real &= (hour < 24) & (minute < 60) & (second < 60)
    on_the_clock = days + np.round(1e6 * (3600 * hour + 60 * minute + second)).astype("timedelta64[us]")
    offset = (60 * _field(parts, "zone_hours") + _field(parts, "zone_minutes")).astype("timedelta64[m]")
    is_west = pc.equal(pc.struct_field(parts, "sign"), "-").fill_null(False).to_numpy(zero_copy_only=False)
    by_offset = pa.array(on_the_clock - np.where(is_west, -offset, offset), mask=~is_real)
    local = pa.array(on_the_clock, mask=~is_real)
    by_session = pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest").cast(local.type)
    return pc.if_else(pc.equal(pc.struct_field(parts, "zone"), ""), by_session, by_offset)
