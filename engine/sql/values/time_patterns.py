"""Reading and writing dates and times by Java's patterns, such as `dd/MM/yyyy`."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache, partial
from typing import NamedTuple

from engine.sql.errors import IllegalArgumentException
from engine.sql.values.text import in_zone
from engine.sql.values.times import microseconds_in, stored_form

MONTH_NAMES = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
DAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_SHORT_MONTH_NAMES = [name[:3] for name in MONTH_NAMES]
_LETTERS = "yMLdDmsHkhKSEaQqGFXxZzVO"
NUMERIC_FIELDS = {
    "y": "year",
    "M": "month",
    "L": "month",
    "d": "day",
    "D": "day_of_year",
    "H": "hour",
    "k": "hour_from_1",
    "h": "half_day_hour_from_1",
    "K": "half_day_hour",
    "m": "minute",
    "s": "second",
}
ZONE_LETTERS = "XxZzVO"
_ZONE = r"Z|[+-]\d\d(?::?\d\d)?|[A-Za-z][\w/]+(?:[+-]\d\d?(?::\d\d)?)?"


class Token(NamedTuple):
    """A field is a run of one letter, such as `yyyy`, or a bracket round an optional part. The rest is literal text."""

    is_field: bool
    text: str


@lru_cache(100)
def tokens_of(pattern: str) -> list[Token]:
    tokens = []
    for found in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        quoted, letter = found.groups()
        if letter and letter not in _LETTERS:
            raise IllegalArgumentException(
                f"[INVALID_DATETIME_PATTERN] The pattern {pattern!r} has the letter {letter}, which Spark does not "
                "take. Years are yyyy, months MM, days dd, hours HH, minutes mm and seconds ss."
            )
        if quoted is None:
            tokens.append(Token(bool(letter) or found[0] in "[]", found[0]))
        else:  # two quotes together stand for one
            tokens.append(Token(False, quoted.replace("''", "'") or "'"))
    return tokens


# Reading


def parse_by_pattern(zone: tzinfo | None, lenient: bool, text: str, pattern: str) -> datetime | None:
    found = regex_for(pattern, lenient).fullmatch(text)
    if not found:
        return None
    words = {name: part for name, part in found.groupdict().items() if part is not None}
    numbers = {name: int(part) for name, part in words.items() if part.isdigit()}
    year = numbers["short_year"] + 2000 if "short_year" in numbers else numbers.get("year", 1970)
    month = numbers.get("month", 1)
    if "month_name" in words:
        month = 1 + _SHORT_MONTH_NAMES.index(words["month_name"][:3].title())
    hour = _hour_of_day(numbers, words.get("half", "").upper(), lenient)
    if hour is None:
        return None
    written_zone = words.get("zone")
    if written_zone and written_zone.upper() in ("Z", "UTC", "GMT"):
        written_zone = "UTC"
    try:
        clock = datetime(year, month, numbers.get("day", 1), hour, numbers.get("minute", 0), numbers.get("second", 0))
        clock += timedelta(numbers.get("day_of_year", 1) - 1, microseconds=microseconds_in(words.get("fraction")))
        return stored_form(clock, written_zone, zone) if clock.year == year else None
    except (ValueError, OverflowError):
        return None


def _hour_of_day(numbers: dict[str, int], half: str, lenient: bool) -> int | None:
    """`half` is AM, PM or empty. It gives None for an hour that is out of range, or that is in the other half."""
    afternoon = 12 if half == "PM" else 0
    for name, allowed in {"half_day_hour_from_1": range(1, 13), "half_day_hour": range(12)}.items():
        if name in numbers and numbers[name] not in allowed and not lenient:
            return None
        if name in numbers:
            return numbers[name] % 12 + (12 if numbers[name] > 12 else afternoon)
    hour = numbers.get("hour", afternoon)
    if "hour_from_1" in numbers:
        if not 1 <= numbers["hour_from_1"] <= 24 and not lenient:
            return None
        hour = numbers["hour_from_1"] % 24
    is_in_other_half = half and (hour >= 12) != (half == "PM")
    return None if is_in_other_half and not lenient else hour


@lru_cache(100)
def takes_any_width(pattern: str, lenient: bool) -> bool:
    has_separators = not all(token.is_field for token in tokens_of(pattern))
    return lenient and has_separators


def digit_counts(field: str, any_width: bool) -> tuple[int, int]:
    """The fewest and the most digits that a numeric field reads."""
    return 1 if any_width else len(field), max(len(field), {"y": 4, "D": 3}.get(field[0], 2))


@lru_cache(100)
def regex_for(pattern: str, lenient: bool) -> re.Pattern[str]:
    """Spark's legacy parser is `lenient`: it takes any number of digits, and ignores what is left over."""
    any_width = takes_any_width(pattern, lenient)
    parts = [_field_regex(text, any_width) if is_field else re.escape(text) for is_field, text in tokens_of(pattern)]
    if lenient:
        parts.append(".*")
    try:
        return re.compile("".join(parts), re.IGNORECASE | re.ASCII | re.DOTALL)
    except re.error:
        raise IllegalArgumentException(f"[INVALID_DATETIME_PATTERN] {pattern!r} cannot be used to read.") from None


def _field_regex(field: str, any_width: bool) -> str:
    letter, width = field[0], len(field)
    if letter in "ML" and width > 2:
        names = _SHORT_MONTH_NAMES if width == 3 else MONTH_NAMES
        return f"(?P<month_name>{'|'.join(names)})"
    if field == "yy":
        return r"(?P<short_year>\d\d)"
    if letter in NUMERIC_FIELDS:
        fewest_digits, most_digits = digit_counts(field, any_width)
        return rf"(?P<{NUMERIC_FIELDS[letter]}>\d{{{fewest_digits},{most_digits}}})"
    if letter in ZONE_LETTERS:
        return f"(?P<zone>{_ZONE})"
    others = {"S": rf"(?P<fraction>\d{{1,{width}}})", "a": "(?P<half>[AP]M)", "[": "(?:", "]": ")?"}
    if letter in others:
        return others[letter]
    if any_width:
        return "[A-Za-z]+"
    raise IllegalArgumentException(f"[INVALID_DATETIME_PATTERN] The letter {letter} can be written, but not read.")


# Writing


def format_by_pattern(zone: tzinfo | None, moment: datetime, pattern: str) -> str:
    if zone:
        moment = in_zone(moment, zone)
    return "".join([part if isinstance(part, str) else part(moment) for part in _parts_to_write(pattern)])


@lru_cache(100)
def _parts_to_write(pattern: str) -> list[str | Callable[[datetime], str]]:
    return [field_writer(text) if is_field else text for is_field, text in tokens_of(pattern)]


def field_writer(field: str) -> Callable[[datetime], str]:
    letter, width = field[0], len(field)
    name_length = 3 if width < 4 else None
    if letter in "ML" and width > 2:
        return lambda moment: MONTH_NAMES[moment.month - 1][:name_length]
    words: dict[str, Callable[[datetime], str]] = {
        "y": lambda moment: year_text(width, moment.year),
        "S": lambda moment: f"{moment.microsecond:06}000"[:width],
        "E": lambda moment: DAY_NAMES[moment.weekday()][:name_length],
        "a": lambda moment: "PM" if moment.hour > 11 else "AM",
        "G": lambda moment: "AD" if width < 4 else "Anno Domini",
        "z": lambda moment: moment.tzname() or "",
        "V": lambda moment: str(moment.tzinfo),
        **dict.fromkeys("Qq", partial(_quarter, width)),
        **dict.fromkeys("XxZO", partial(_offset, field)),
        **dict.fromkeys("[]", lambda moment: ""),
    }
    if letter in words:
        return words[letter]
    numbers: dict[str, Callable[[datetime], int]] = {
        "D": lambda moment: moment.timetuple().tm_yday,
        "k": lambda moment: moment.hour or 24,
        "h": lambda moment: moment.hour % 12 or 12,
        "K": lambda moment: moment.hour % 12,
        "F": lambda moment: (moment.day - 1) % 7 + 1,
    }
    number = numbers.get(letter, lambda moment: getattr(moment, NUMERIC_FIELDS[letter]))
    return lambda moment: f"{number(moment):0{width}}"


def year_text(width: int, year: int) -> str:
    if width == 2:
        return f"{abs(year) % 100:02}"
    if year < 0:
        return f"-{-year:0{width}}"
    is_too_long = width >= 4 and year >= 10**width
    return f"+{year}" if is_too_long else f"{year:0{width}}"


def _quarter(width: int, moment: datetime) -> str:
    quarter = (moment.month + 2) // 3
    if width == 3:
        return f"Q{quarter}"
    if width == 4:
        return f"{('1st', '2nd', '3rd', '4th')[quarter - 1]} quarter"
    return f"{quarter:0{width}}"


def _offset(field: str, moment: datetime) -> str:
    letter, width = field[0], len(field)
    offset = moment.strftime("%z")[:5] or "+0000"
    hours, minutes = offset[:3], offset[3:]
    if offset == "+0000" and (letter in "XO" or width == 5):
        return "GMT" if letter == "O" else "Z"
    if letter == "O":
        return f"GMT{int(hours):+}" if minutes == "00" else f"GMT{int(hours):+}:{minutes}"
    if field in ("X", "x"):
        return offset.removesuffix("00")
    if width == 2 or (letter == "Z" and width < 4):
        return offset
    return f"{hours}:{minutes}"
