"""Lengths of time, and windows of time to group by."""

from __future__ import annotations

from decimal import Decimal

from engine.sql.column import Column, ColumnOrName, column_syntax
from engine.sql.expressions import syntax as s
from engine.sql.functions.calls import as_value, call, optional, or_value


def make_dt_interval(
    days: ColumnOrName | int = 0,
    hours: ColumnOrName | int = 0,
    mins: ColumnOrName | int = 0,
    secs: ColumnOrName | float = 0,
) -> Column:
    """An interval of days, hours, minutes and seconds, which can be added to a date or a timestamp."""
    return call("make_dt_interval", days, hours, mins, secs)


def make_ym_interval(years: ColumnOrName | int = 0, months: ColumnOrName | int = 0) -> Column:
    """An interval of years and months, which can be added to a date or a timestamp."""
    return call("make_ym_interval", years, months)


def window(
    timeColumn: ColumnOrName, windowDuration: str, slideDuration: str | None = None, startTime: str | None = None
) -> Column:
    """A struct with the `start` and `end` of each window of time that a row is in, to group by. A window begins every
    `slideDuration`, or else when the last one ends, counting from `startTime` after the start of 1970 in UTC.

    >>> df = spark.createDataFrame([("2025-03-30 08:01:00",), ("2025-03-30 08:04:00",)], "seen string")
    >>> counts = df.groupBy(F.window("seen", "5 minutes")).count()
    >>> counts.select(F.date_format("window.start", "HH:mm").alias("start"), "count").collect()
    [Row(start='08:00', count=2)]
    """
    durations = [windowDuration, slideDuration or windowDuration, startTime or "0 seconds"]
    return Column(s.call("window", column_syntax(timeColumn), *map(s.Literal, durations)))


def make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """An interval that mixes months, days and time, to add to a date or a timestamp."""
    return _mixed_interval("make_interval", years, months, weeks, days, hours, mins, secs)


def try_make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """As `make_interval`, but one that is too long gives NULL."""
    return _mixed_interval("try_make_interval", years, months, weeks, days, hours, mins, secs)


def _mixed_interval(name: str, *parts: ColumnOrName | None) -> Column:
    return call(name, *[or_value(part, 0) for part in parts[:-1]], or_value(parts[-1], Decimal(0)))


def session_window(timeColumn: ColumnOrName, gapDuration: Column | str) -> Column:
    """A struct with the `start` and `end` of a row's session, to group by. A session ends after a gap with no rows.

    >>> clicks = spark.createDataFrame([(0,), (50,), (500,)], "second int")
    >>> sessions = clicks.groupBy(F.session_window(F.timestamp_seconds("second"), "1 minute")).count()
    >>> [row["count"] for row in sessions.orderBy("session_window").collect()]
    [2, 1]
    """
    return call("session_window", timeColumn, as_value(gapDuration))


def window_time(windowColumn: ColumnOrName) -> Column:
    """The last microsecond of a window."""
    return call("window_time", windowColumn)


def time_bucket(bucket_size: Column, ts: ColumnOrName, origin: Column | None = None) -> Column:
    """The start of the time's bucket, when buckets of a constant interval are counted from `origin`, or from 1970."""
    return call("time_bucket", bucket_size, ts, *optional(origin))
