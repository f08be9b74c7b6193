"""Reading and writing dates and times: in the spellings that a cast takes, and by patterns such as `dd/MM/yyyy`."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache, partial
from typing import Any

from engine.sql.conf import zone_named
from engine.sql.errors import IllegalArgumentException
from engine.sql.values.conversion import instant
from engine.sql.values.text import in_zone

MONTH_NAMES = [
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
]
DAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_DATE = re.compile(r"\+?(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?", re.ASCII | re.DOTALL)
_CLOCK = r"(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))? ?([A-Za-z+-].*)?)?)?"
_TIMESTAMP = re.compile(rf"\+?(\d{{4}})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]{_CLOCK})?)?)?", re.ASCII)
_NUMBERED = {"y": "year", "M": "month", "L": "month", "d": "day", "D": "ordinal", "m": "minute", "s": "second"}
_NUMBERED |= {"H": "hour", "k": "hour_from_1", "h": "half_day_hour", "K": "half_day_hour"}
_ZONE = r"Z|[+-]\d\d(?::?\d\d)?|[A-Za-z][\w/]+(?:[+-]\d\d?(?::\d\d)?)?"


def parse_date(text: str) -> date | None:
    try:
        return date(*(int(part or 1) for part in found.groups())) if (found := _DATE.fullmatch(text.strip())) else None
    except ValueError:
        return None


def parse_timestamp(zone: tzinfo | None, text: str) -> datetime | None:
    """With no zone it gives the time on the clock. With one, it gives the instant."""
    text = text.strip()
    if zone and re.match(r"T?\d\d?:", text):  # a time alone is today's
        text = f"{datetime.now(zone).date()} {text.removeprefix('T')}"
    if not (found := _TIMESTAMP.fullmatch(text)):
        return None
    try:
        year, month, day, hour, minute, second = (int(part or at < 3) for at, part in enumerate(found.groups()[:6]))
        return _placed(datetime(year, month, day, hour, minute, second, _microseconds(found[7])), found[8], zone)
    except (ValueError, OverflowError):
        return None


def _microseconds(digits: str | None) -> int:
    return int((digits or "")[:6].ljust(6, "0"))


def _placed(clock: datetime, written_zone: str | None, zone: tzinfo | None) -> datetime:
    return instant(clock.replace(tzinfo=zone_named(written_zone) if written_zone else zone)) if zone else clock


def pieces(pattern: str) -> list[tuple[bool, str]]:
    """A pattern's runs of one letter, and its literal text, each marked with whether it is the first kind."""
    found: list[tuple[bool, str]] = []
    for token in re.finditer(r"'((?:[^']|'')*)'|([A-Za-z])\2*|.", pattern, re.DOTALL):
        if token[2] and token[2] not in "yMLdDmsHkhKSEaQqGFXxZzVO":
            raise IllegalArgumentException(
                f"[INVALID_DATETIME_PATTERN] The pattern {pattern!r} has the letter {token[2]}, which Spark does not "
                "take. Years are yyyy, months MM, days dd, hours HH, minutes mm and seconds ss."
            )
        quoted = token[1] is not None
        found.append((bool(token[2]) or token[0] in "[]", token[1].replace("''", "'") or "'" if quoted else token[0]))
    return found


@lru_cache(100)
def reader(pattern: str, lenient: bool) -> re.Pattern[str]:
    """Spark's legacy parser is `lenient`: it takes any number of digits, and ignores what is left over."""
    runs = pieces(pattern)
    parts = [
        _reading(run, lenient and len(runs) > sum(is_field for is_field, _ in runs)) if is_field else re.escape(run)
        for is_field, run in runs
    ]
    try:
        return re.compile("".join(parts) + (".*" if lenient else ""), re.IGNORECASE | re.ASCII)
    except re.error:
        raise IllegalArgumentException(f"[INVALID_DATETIME_PATTERN] {pattern!r} cannot be used to read.") from None


def _reading(run: str, any_width: bool) -> str:
    letter, width = run[0], len(run)
    if letter in "ML" and width > 2:
        return f"(?P<month_name>{'|'.join(name[: 3 if width == 3 else None] for name in MONTH_NAMES)})"
    if run == "yy":
        return r"(?P<short_year>\d\d)"
    if letter in _NUMBERED:
        widest = {"y": 4, "D": 3}.get(letter, 2)
        return rf"(?P<{_NUMBERED[letter]}>\d{{{1 if any_width else width},{max(width, widest)}}})"
    if letter in "XxZzVO":
        return f"(?P<zone>{_ZONE})"
    others = {"S": rf"(?P<fraction>\d{{1,{width}}})", "a": "(?P<half>[AP]M)", "[": "(?:", "]": ")?"}
    if letter not in others and not any_width:
        raise IllegalArgumentException(f"[INVALID_DATETIME_PATTERN] The letter {letter} can be written, but not read.")
    return others.get(letter, "[A-Za-z]+")


def parse_by_pattern(zone: tzinfo | None, lenient: bool, text: str, pattern: str) -> datetime | None:
    if not (found := reader(pattern, lenient).fullmatch(text)):
        return None
    words = {name: part for name, part in found.groupdict().items() if part is not None}
    fields = {name: int(part) for name, part in words.items() if part.isdigit()}
    year = fields["short_year"] + 2000 if "short_year" in fields else fields.get("year", 1970)
    month = fields.get("month", 1)
    if "month_name" in words:
        month = 1 + [name[:3] for name in MONTH_NAMES].index(words["month_name"][:3].title())
    hour = fields.get("hour", fields.get("hour_from_1", 0) % 24)
    if "half_day_hour" in fields:
        if fields["half_day_hour"] > 12 and not lenient:
            return None
        hour = fields["half_day_hour"] % 12 + 12 * (
            words.get("half", "").upper() == "PM" or fields["half_day_hour"] > 12
        )
    try:
        clock = datetime(year, month, fields.get("day", 1), hour, fields.get("minute", 0), fields.get("second", 0))
        clock += timedelta(fields.get("ordinal", 1) - 1, microseconds=_microseconds(words.get("fraction")))
        return _placed(clock, words.get("zone"), zone) if clock.year == year else None
    except (ValueError, OverflowError):
        return None


def _offset(run: str, moment: datetime) -> str:
    signed = moment.strftime("%z")[:5] or "+0000"
    if signed == "+0000" and (run[0] in "XO" or len(run) == 5):
        return "GMT" if run[0] == "O" else "Z"
    if run[0] == "O":
        return f"GMT{int(signed[:3]):+}" + f":{signed[3:]}" * (signed[3:] != "00")
    if run in ("X", "x"):
        return signed.removesuffix("00")
    return signed if len(run) == 2 or (run[0] == "Z" and len(run) < 4) else f"{signed[:3]}:{signed[3:]}"


def _quarter(width: int, moment: datetime) -> str:
    quarter = (moment.month + 2) // 3
    return {3: f"Q{quarter}", 4: f"{('1st', '2nd', '3rd', '4th')[quarter - 1]} quarter"}.get(
        width, f"{quarter:0{width}}"
    )


def _writing(run: str) -> Callable[[datetime], str]:
    letter, width = run[0], len(run)
    short = 3 if width < 4 else None
    numbers: dict[str, Callable[[datetime], int]] = {
        "y": lambda moment: moment.year % 100 if width == 2 else moment.year,
        "D": lambda moment: moment.timetuple().tm_yday,
        "k": lambda moment: moment.hour or 24,
        "h": lambda moment: moment.hour % 12 or 12,
        "K": lambda moment: moment.hour % 12,
        "F": lambda moment: (moment.day - 1) % 7 + 1,
    }
    words: dict[str, Callable[[datetime], str]] = {
        "S": lambda moment: f"{moment.microsecond:06}000"[:width],
        "E": lambda moment: DAY_NAMES[moment.weekday()][:short],
        "a": lambda moment: "PM" if moment.hour > 11 else "AM",
        "G": lambda moment: "AD" if short else "Anno Domini",
        "z": lambda moment: moment.tzname() or "",
        "V": lambda moment: str(moment.tzinfo),
        **dict.fromkeys("Qq", partial(_quarter, width)),
        **dict.fromkeys("XxZO", partial(_offset, run)),
        **dict.fromkeys("[]", lambda moment: ""),
    }
    if letter in "ML" and width > 2:
        return lambda moment: MONTH_NAMES[moment.month - 1][:short]
    number = numbers.get(letter, lambda moment: getattr(moment, _NUMBERED[letter]))
    return words.get(letter, lambda moment: f"{number(moment):0{width}}")


@lru_cache(100)
def writer(pattern: str) -> list[Any]:
    return [_writing(run) if is_field else run for is_field, run in pieces(pattern)]


def format_by_pattern(zone: tzinfo | None, moment: datetime, pattern: str) -> str:
    moment = in_zone(moment, zone) if zone else moment
    return "".join([part if isinstance(part, str) else part(moment) for part in writer(pattern)])


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)
