"""A session's settings."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Any, ClassVar, TypeVar
from zoneinfo import ZoneInfo

from engine.core.conf import DEFAULTS, SparkConf, boolean
from engine.sql.errors import IllegalArgumentException, not_supported
from engine.sql.local_zone import local_zone_name

__all__ = ["RuntimeConfig"]

T = TypeVar("T")
ZONE = "spark.sql.session.timeZone"
# Settings that would change results, with the one value that Kindling follows.
_FIXED = {
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
    "spark.sql.retainGroupColumns": "true",
    "spark.sql.timestampType": "timestamp_ltz",
}
_ABBREVIATIONS = {
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "ECT": "Europe/Paris",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "PST": "America/Los_Angeles",
}
_thread = threading.local()


class RuntimeConfig:
    """A session's own settings, on top of its context's."""

    latest: ClassVar[RuntimeConfig]

    def __init__(self, conf: SparkConf) -> None:
        self._settings: dict[str, str] = {}
        self._announced = set(dict(conf.getAll()))
        for key, value in conf.getAll():
            self.set(key, value)
        RuntimeConfig.latest = self

    def get(self, key: str, *given: str | None, **named: str | None) -> str | None:
        """`get(key)`, or `get(key, default)`."""
        if key in self._settings or given or "default" in named:
            return self._settings.get(key, *given, *named.values())
        if key == ZONE:
            return local_zone_name()
        if (value := DEFAULTS.get(key) or _FIXED.get(key)) is None:
            raise IllegalArgumentException(f"[SQL_CONF_NOT_FOUND] The setting {key} has not been set.")
        return value

    def set(self, key: str, value: Any) -> None:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if _FIXED.get(key, text.lower()) != text.lower():
            raise not_supported(f"Setting {key} to {text}")
        if key == ZONE:
            zone_named(text)
        if key not in self._announced and key not in _FIXED and SparkConf(False).set(key, text).unused():
            self._announced.add(key)
            print(f"Kindling has no use for this setting: {key}", file=sys.stderr)
        self._settings[key] = text

    def unset(self, key: str) -> None:
        self._settings.pop(key, None)

    @property
    def getAll(self) -> dict[str, str]:
        return dict(self._settings)

    def isModifiable(self, key: str) -> bool:
        return key.startswith("spark.sql.") and key in DEFAULTS

    def parsed(self, key: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(self.get(key) or "")
        except ValueError as error:
            raise IllegalArgumentException(f"{key}: {error}") from None

    def __repr__(self) -> str:
        return f"<pyspark.sql.conf.RuntimeConfig with {len(self._settings)} settings>"

    def take_effect(self) -> None:
        """Have the expressions that this thread builds from now on follow these settings."""
        _thread.conf = self


def in_effect() -> RuntimeConfig:
    return getattr(_thread, "conf", None) or RuntimeConfig.latest


def is_ansi() -> bool:
    return in_effect().parsed("spark.sql.ansi.enabled", boolean)


def session_zone() -> tzinfo:
    return in_effect().parsed(ZONE, zone_named)


def zone_named(name: str) -> tzinfo:
    if name in ("UTC", "Etc/UTC", "GMT", "Z", "UT"):
        return UTC
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d)?", name):
            span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-span if offset[1] == "-" else span) if span else UTC
        return ZoneInfo(_ABBREVIATIONS.get(name, name))
    except (KeyError, ValueError, OSError):
        raise IllegalArgumentException(
            f"[INVALID_TIMEZONE] There is no time zone {name!r}. Write it as Europe/Paris, or as +02:00."
        ) from None
