"""Functions of timestamps and intervals. A timestamp is an instant, which is read in the session's time zone."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import as_value, call, optional


def current_timestamp() -> Column:
    """The time at which the query runs. It is the same for every row."""
    return call("current_timestamp")


def now() -> Column:
    """Another name for `current_timestamp`: the time at which the query runs."""
    return call("now")


def localtimestamp() -> Column:
    """The time on the session's clock when the query runs, as a timestamp without a time zone."""
    return call("localtimestamp")


def current_timezone() -> Column:
    """The name of the session's time zone, which `spark.sql.session.timeZone` sets."""
    return call("current_timezone")


def make_timestamp(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """The timestamp with those parts, on the clock of the zone in the column `timezone`, or else of the session.

    The seconds may have a fraction.
    """
    return call("make_timestamp", years, months, days, hours, mins, secs, *optional(timezone))


def to_timestamp(col: ColumnOrName, format: str | None = None) -> Column:
    """The timestamp that a string stands for, read by a pattern such as "dd/MM/yyyy HH:mm", or by default as ISO 8601.

    Text that does not fit fails the query, or is NULL if ANSI mode is off.

    >>> df = spark.createDataFrame([("30/03/2025 08:15",)], "lit_at string")
    >>> df.select(F.to_timestamp("lit_at", "dd/MM/yyyy HH:mm").cast("string")).first()[0]
    '2025-03-30 08:15:00'
    """
    return call("to_timestamp", col, *optional(as_value(format)))


def try_to_timestamp(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_timestamp`, but text that does not fit always gives NULL.

    The pattern is a column: for a fixed one, give `lit(pattern)`.
    """
    return call("try_to_timestamp", col, *optional(format))


def to_timestamp_ltz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_timestamp`, but the pattern is a column."""
    return call("to_timestamp_ltz", timestamp, *optional(format))


def to_timestamp_ntz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `to_timestamp`, but it gives a timestamp without a time zone, and the pattern is a column."""
    return call("to_timestamp_ntz", timestamp, *optional(format))


def hour(col: ColumnOrName) -> Column:
    """The hour of the day, from 0 to 23.

    >>> df = spark.createDataFrame([("2025-03-30 20:15:00",)], "seen string")
    >>> df.select(F.hour("seen")).first()[0]
    20
    """
    return call("hour", col)


def minute(col: ColumnOrName) -> Column:
    """The minute of the hour, from 0 to 59."""
    return call("minute", col)


def second(col: ColumnOrName) -> Column:
    """The second of the minute, from 0 to 59, without its fraction."""
    return call("second", col)


def date_trunc(format: str, timestamp: ColumnOrName) -> Column:
    """The start of the timestamp's "year", "quarter", "month", "week", "day", "hour", "minute" or smaller unit.

    An unknown unit gives NULL.

    >>> df = spark.createDataFrame([("2025-03-30 20:15:42",)], "seen string")
    >>> df.select(F.date_trunc("hour", "seen").cast("string")).first()[0]
    '2025-03-30 20:00:00'
    """
    return call("date_trunc", as_value(format), timestamp)


def timestamp_add(unit: str, quantity: ColumnOrName | int, ts: ColumnOrName) -> Column:
    """The timestamp that is `quantity` units after `ts`. The unit is one from "microsecond" to "year"."""
    return call("timestampadd", as_value(unit), quantity, ts)


def timestamp_diff(unit: str, start: ColumnOrName, end: ColumnOrName) -> Column:
    """The number of whole units from `start` to `end`. The unit is one from "microsecond" to "year"."""
    return call("timestampdiff", as_value(unit), start, end)


def unix_timestamp(timestamp: ColumnOrName | None = None, format: str | None = None) -> Column:
    """The whole seconds from the start of 1970 in UTC to the timestamp or, with no argument, to the present.

    A string is read by `format`, which by default is "yyyy-MM-dd HH:mm:ss".

    >>> df = spark.createDataFrame([("1970-01-01 02:01 +02:00",)], "seen string")
    >>> df.select(F.unix_timestamp("seen", "yyyy-MM-dd HH:mm XXX")).first()[0]
    60
    """
    return call("unix_timestamp", *optional(timestamp, as_value(format)))


def to_unix_timestamp(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """Like `unix_timestamp`, but the pattern is a column."""
    return call("to_unix_timestamp", timestamp, *optional(format))


def from_unixtime(timestamp: ColumnOrName, format: str | None = None) -> Column:
    """Seconds since the start of 1970 in UTC, as text in the session's time zone.

    The default pattern is "yyyy-MM-dd HH:mm:ss".

    >>> df = spark.createDataFrame([(1_750_000_000,)], "seconds long")
    >>> df.select(F.from_unixtime("seconds", "MMMM yyyy")).first()[0]
    'June 2025'
    """
    return call("from_unixtime", timestamp, *optional(as_value(format)))


def unix_seconds(col: ColumnOrName) -> Column:
    """The seconds from the start of 1970 in UTC to the timestamp, rounded down."""
    return call("unix_seconds", col)


def unix_millis(col: ColumnOrName) -> Column:
    """The milliseconds from the start of 1970 in UTC to the timestamp, rounded down."""
    return call("unix_millis", col)


def unix_micros(col: ColumnOrName) -> Column:
    """The microseconds from the start of 1970 in UTC to the timestamp."""
    return call("unix_micros", col)


def timestamp_seconds(col: ColumnOrName) -> Column:
    """The timestamp that is so many seconds after the start of 1970 in UTC. They may have a fraction."""
    return call("timestamp_seconds", col)


def timestamp_millis(col: ColumnOrName) -> Column:
    """The timestamp that is so many milliseconds after the start of 1970 in UTC."""
    return call("timestamp_millis", col)


def timestamp_micros(col: ColumnOrName) -> Column:
    """The timestamp that is so many microseconds after the start of 1970 in UTC."""
    return call("timestamp_micros", col)


def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The timestamp moved by the offset of the zone `tz`, so that a time on UTC's clock becomes the time on that
    zone's.
    """
    return call("from_utc_timestamp", timestamp, as_value(tz))


def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The timestamp moved back by the offset of the zone `tz`, so that a time on that zone's clock becomes the time
    on UTC's.
    """
    return call("to_utc_timestamp", timestamp, as_value(tz))


def convert_timezone(sourceTz: Column | None, targetTz: Column, sourceTs: ColumnOrName) -> Column:
    """What a clock in one zone shows when a clock in another shows this. With None, that other is the session's."""
    return call("convert_timezone", *optional(sourceTz), targetTz, sourceTs)


def make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """The moment at which a clock shows this, in the zone or else in the session's."""
    return call("make_timestamp_ltz", years, months, days, hours, mins, secs, *optional(timezone))


def try_make_timestamp(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """As `make_timestamp`, but NULL if there is no such time."""
    return call("try_make_timestamp", years, months, days, hours, mins, secs, *optional(timezone))


def try_make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """As `make_timestamp_ltz`, but NULL if there is no such time."""
    return call("try_make_timestamp_ltz", years, months, days, hours, mins, secs, *optional(timezone))


def make_timestamp_ntz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
) -> Column:
    """A time on the clock, with no zone."""
    return call("make_timestamp_ntz", years, months, days, hours, mins, secs)


def try_make_timestamp_ntz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
) -> Column:
    """As `make_timestamp_ntz`, but NULL if there is no such time."""
    return call("try_make_timestamp_ntz", years, months, days, hours, mins, secs)
