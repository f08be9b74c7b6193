"""This machine's time zone, which is a session's unless it sets another."""

import os
import re
from functools import cache
from zoneinfo import ZoneInfo

from engine.sql.errors import IllegalArgumentException

# POSIX's form for a zone without summer time: an abbreviation, and how far it is behind UTC, as in JST-9 or <-03>3.
_FIXED_OFFSET = re.compile(r"(?:[A-Za-z]{3,}|<[\w+-]{3,}>)([+-]?)([01]?\d|2[0-3])(?::([0-5]?\d)(?::0?0)?)?")


def local_zone_name() -> str:
    return _named_by(os.environ.get("TZ", "/etc/localtime"))


@cache
def _named_by(variable: str) -> str:
    """In the C library's order: a zone's file, and failing that POSIX's form."""
    name = variable.removeprefix(":")
    if name == "/etc/localtime":
        from tzlocal import get_localzone_name  # slow to import

        return get_localzone_name() or "UTC"
    if os.path.isabs(name):
        name = re.sub(r".*/zoneinfo[^/]*/", "", os.path.realpath(name))
    name = name.removeprefix("posix/")
    if name in ("", "UTC"):
        return "UTC"
    if _is_known(name):
        return name
    if fixed := _FIXED_OFFSET.fullmatch(name):
        sign, hours, minutes = fixed.groups("0")
        return f"GMT{'+' if sign == '-' else '-'}{int(hours):02}:{int(minutes):02}"
    raise IllegalArgumentException(
        f"[INVALID_TIMEZONE] TZ={variable} is neither a zone's name nor a fixed offset in hours and minutes. "
        "Set TZ, or spark.sql.session.timeZone, to a name such as Europe/Paris."
    )


def _is_known(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return not name.startswith("right/")  # these count leap seconds, and timestamps do not
