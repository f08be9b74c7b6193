"""Reading dates and times in the forms that a cast takes, such as `2024-03-01 12:30`."""

from __future__ import annotations

import re
from datetime import date, datetime, tzinfo

from engine.sql.conf import zone_named
from engine.sql.values.conversion import instant

_DATE = re.compile(r"\+?(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?", re.ASCII | re.DOTALL)
_CLOCK = r"(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))? ?([A-Za-z+-].*)?)?)?"
_TIMESTAMP = re.compile(rf"\+?(\d{{4}})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]{_CLOCK})?)?)?", re.ASCII)


def parse_date(text: str) -> date | None:
    found = _DATE.fullmatch(text.strip())
    if not found:
        return None
    year, month, day = found.groups()
    try:
        return date(int(year), int(month or 1), int(day or 1))
    except ValueError:
        return None


def parse_timestamp(zone: tzinfo | None, text: str) -> datetime | None:
    """With no zone it gives the time on the clock. With one, it gives the instant."""
    text = text.strip()
    if zone and re.match(r"T?\d\d?:", text):  # a time alone is today's
        text = f"{datetime.now(zone).date()} {text.removeprefix('T')}"
    found = _TIMESTAMP.fullmatch(text)
    if not found:
        return None
    year, month, day, hour, minute, second, fraction, written_zone = found.groups()
    try:
        clock = datetime(
            int(year),
            int(month or 1),
            int(day or 1),
            int(hour or 0),
            int(minute or 0),
            int(second or 0),
            microseconds_in(fraction),
        )
        return stored_form(clock, written_zone, zone)
    except (ValueError, OverflowError):
        return None


def microseconds_in(fraction: str | None) -> int:
    """`fraction` is the digits after the seconds' decimal point."""
    return int((fraction or "")[:6].ljust(6, "0"))


def stored_form(clock: datetime, written_zone: str | None, zone: tzinfo | None) -> datetime:
    """With no `zone`, the time on the clock. Otherwise the instant, for which a zone in the text goes first."""
    if not zone:
        return clock
    return instant(clock.replace(tzinfo=zone_named(written_zone) if written_zone else zone))


def midnight(day: date) -> datetime:
    return datetime(day.year, day.month, day.day)
