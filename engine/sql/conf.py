"""A session's settings."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable
from datetime import UTC, timedelta, timezone, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar
from zoneinfo import ZoneInfo

from engine.core import this_process
from engine.core.conf import DEFAULTS, SHOW_DATA, SparkConf, parse_boolean, without_secrets
from engine.core.events.driver import SettingChanged
from engine.core.events.limits import TEXT_SHOWN
from engine.core.unsupported import not_supported
from engine.core.unsupported.registry import FIXED_SETTINGS
from engine.io.stored_names import DEFAULT_DATABASE
from engine.sql.errors import IllegalArgumentException, SettingNotFoundError
from engine.sql.local_zone import local_zone_name

if TYPE_CHECKING:
    from engine.cluster.runtime import Runtime

__all__ = ["RuntimeConfig"]

T = TypeVar("T")
ZONE = "spark.sql.session.timeZone"
WAREHOUSE = "spark.sql.warehouse.dir"
CATALOG_IMPLEMENTATION = "spark.sql.catalogImplementation"
_ABBREVIATIONS = {
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "ECT": "Europe/Paris",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "PST": "America/Los_Angeles",
}
_thread = threading.local()


class _NotGiven:
    def __repr__(self) -> str:
        return "<not given>"


NOT_GIVEN: Any = _NotGiven()  # the default of a parameter for which None has a meaning of its own


class RuntimeConfig:
    """`spark.conf`: a session's own settings, which start as its context's."""

    latest: ClassVar[RuntimeConfig]

    def __init__(self, conf: SparkConf, runtime: Runtime | None = None) -> None:
        self.current_database = DEFAULT_DATABASE  # in which a table is looked for if its name has none
        self._settings: dict[str, str] = {}
        self._runtime: Runtime | None = None  # not yet, since it knows the context's own settings
        self._warned_about = {key for key, _ in conf.getAll()}  # the context has reported its own unused settings
        for key, value in conf.getAll():
            self.set(key, value)
        self._runtime = runtime
        RuntimeConfig.latest = self

    def get(self, key: str, default: str | None = NOT_GIVEN) -> str | None:
        """Return a setting as text. If it has not been set, return `default` or, without one, its default.

        >>> spark.conf.get("spark.sql.ansi.enabled")
        'true'
        >>> spark.conf.get("orchard.name", "none")
        'none'
        """
        if key in self._settings:
            return self._settings[key]
        if default is not NOT_GIVEN:
            return default
        if key == ZONE:
            return local_zone_name()
        if key == WAREHOUSE and this_process.has_folder and self.has_hive_support:
            return f"~/{DEFAULTS[WAREHOUSE]}"  # the same from every working directory
        value = DEFAULTS.get(key) or FIXED_SETTINGS.get(key)
        if value is not None:
            return value
        if key not in _spark_s_defaults():
            raise SettingNotFoundError(
                f'[SQL_CONF_NOT_FOUND] The SQL config "{key}" cannot be found. Set it, or give a default.'
            )
        return _spark_s_defaults()[key]

    def set(self, key: str, value: object) -> None:
        """Change a setting for this session. One that Kindling does not use is pointed out on standard error.

        >>> spark.conf.set("spark.sql.shuffle.partitions", 8)
        >>> spark.conf.get("spark.sql.shuffle.partitions")
        '8'
        """
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if key in FIXED_SETTINGS and text.lower() != FIXED_SETTINGS[key]:
            raise not_supported("Changing a fixed setting", f"Setting {key} to {text}")
        if key == ZONE:
            zone_named(text)  # refuses an unknown zone here, and not in a later query
        if key == CATALOG_IMPLEMENTATION and text not in ("hive", "in-memory"):
            raise IllegalArgumentException(f"{key} is hive or in-memory, not {text!r}.")
        if key not in self._warned_about and key not in FIXED_SETTINGS and SparkConf(False).set(key, text).unused():
            self._warned_about.add(key)
            print(f"Kindling has no use for this setting: {key}", file=sys.stderr)
        if text != self._settings.get(key):
            self._announce(key, text)
        self._settings[key] = text

    def unset(self, key: str) -> None:
        """Return a setting to its default."""
        if self._settings.pop(key, None) is not None:
            self._announce(key, None)

    def _announce(self, key: str, text: str | None) -> None:
        if not self._runtime:
            return
        if key == SHOW_DATA:
            self._runtime.samples.shows_data = parse_boolean(text or "false")
        shown = None if text is None else without_secrets([(key, text)])[key][:TEXT_SHOWN]
        self._runtime.record(SettingChanged(key=str(key)[:TEXT_SHOWN], value=shown))

    @property
    def getAll(self) -> dict[str, str]:
        """All the settings that have been set, without the defaults."""
        return dict(self._settings)

    def isModifiable(self, key: str) -> bool:
        """Return whether changing this setting in a running session has an effect."""
        return key == SHOW_DATA or (key.startswith("spark.sql.") and key in DEFAULTS)

    @property
    def has_hive_support(self) -> bool:
        """Whether tables are to keep their names from one application to the next."""
        return self.get(CATALOG_IMPLEMENTATION) == "hive"

    def parsed(self, key: str, parse: Callable[[str], T]) -> T:
        """Return a setting as `parse` reads it. An error names the setting."""
        try:
            return parse(self.get(key) or "")
        except ValueError as error:
            raise IllegalArgumentException(f"{key}: {error}") from None

    def __repr__(self) -> str:
        return f"<pyspark.sql.conf.RuntimeConfig with {len(self._settings)} settings>"

    def take_effect(self) -> None:
        """Have the expressions that this thread builds from here on follow these settings."""
        _thread.conf = self


def _spark_s_defaults() -> dict[str, str | None]:
    """What Spark 4.3.0 answers for the SQL settings that it lists. Programs ask, even for those that we do not use."""
    lines = Path(__file__).with_name("spark_defaults.txt").read_text().splitlines()
    defaults: dict[str, str | None] = {}
    for line in lines:
        key, equals, value = line.partition("=")
        defaults[key] = value if equals else None
    return defaults


def in_effect() -> RuntimeConfig:
    """The settings that this thread last put into effect or, failing that, the newest session's."""
    return getattr(_thread, "conf", None) or RuntimeConfig.latest


def is_ansi() -> bool:
    return in_effect().parsed("spark.sql.ansi.enabled", parse_boolean)


def session_zone() -> tzinfo:
    return in_effect().parsed(ZONE, zone_named)


def zone_named(name: str) -> tzinfo:
    if name in ("UTC", "Etc/UTC", "GMT", "Z", "UT"):
        return UTC
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d)?", name):
            sign, hours, minutes = offset.groups("0")
            span = timedelta(hours=int(hours), minutes=int(minutes))
            if not span:
                return UTC
            return timezone(-span if sign == "-" else span)
        return ZoneInfo(_ABBREVIATIONS.get(name, name))
    except (KeyError, ValueError, OSError):
        raise IllegalArgumentException(
            f"[INVALID_TIMEZONE] There is no time zone {name!r}. Write it as Europe/Paris, or as +02:00."
        ) from None
