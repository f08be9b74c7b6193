"""Functions of calendar dates. Each also takes a timestamp, or a string such as "2025-03-30", for a date."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import as_value, call, optional


def current_date() -> Column:
    """Today's date in the session's time zone. It is the same for every row of a query."""
    return call("current_date")


def curdate() -> Column:
    """Another name for `current_date`: today's date."""
    return call("curdate")


def make_date(year: ColumnOrName | int, month: ColumnOrName | int, day: ColumnOrName | int) -> Column:
    """The date with that year, month and day.

    One that is not in the calendar fails the query, or is NULL if ANSI mode is off.
    """
    return call("make_date", year, month, day)


def to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """The date that a string stands for, read by a pattern such as "dd/MM/yyyy", or by default as year-month-day.

    Text that does not fit fails the query, or is NULL if ANSI mode is off.

    >>> df = spark.createDataFrame([("30/03/2025",)], "day string")
    >>> df.select(F.to_date("day", "dd/MM/yyyy")).first()[0]
    datetime.date(2025, 3, 30)
    """
    return call("to_date", col, *optional(as_value(format)))


def try_to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """Like `to_date`, but text that does not fit always gives NULL."""
    return call("try_to_date", col, *optional(as_value(format)))


def date_format(date: ColumnOrName, format: str) -> Column:
    """A date or a timestamp as text, written by a pattern such as "yyyy-MM-dd HH:mm".

    >>> df = spark.createDataFrame([("2025-03-30",)], "day string")
    >>> df.select(F.date_format("day", "EEE d MMM yyyy")).first()[0]
    'Sun 30 Mar 2025'
    """
    return call("date_format", date, as_value(format))


def year(col: ColumnOrName) -> Column:
    """The year of a date.

    >>> df = spark.createDataFrame([("2025-03-30",)], "day string")
    >>> df.select(F.year("day")).first()[0]
    2025
    """
    return call("year", col)


def quarter(col: ColumnOrName) -> Column:
    """The quarter of the year, from 1 to 4."""
    return call("quarter", col)


def month(col: ColumnOrName) -> Column:
    """The month of the year, from 1 to 12.

    >>> df = spark.createDataFrame([("2025-03-30",)], "day string")
    >>> df.select(F.month("day")).first()[0]
    3
    """
    return call("month", col)


def monthname(col: ColumnOrName) -> Column:
    """The first three letters of the month's English name, such as "Mar"."""
    return call("monthname", col)


def weekofyear(col: ColumnOrName) -> Column:
    """The week of the year by ISO 8601: weeks start on Monday, and week 1 has the year's first Thursday."""
    return call("weekofyear", col)


def dayofyear(col: ColumnOrName) -> Column:
    """The day of the year, from 1 to 366."""
    return call("dayofyear", col)


def dayofmonth(col: ColumnOrName) -> Column:
    """The day of the month, from 1 to 31."""
    return call("dayofmonth", col)


def day(col: ColumnOrName) -> Column:
    """Another name for `dayofmonth`: the day of the month, from 1 to 31."""
    return call("day", col)


def dayofweek(col: ColumnOrName) -> Column:
    """The day of the week, from 1 for Sunday to 7 for Saturday.

    >>> df = spark.createDataFrame([("2025-03-31",)], "monday string")
    >>> df.select(F.dayofweek("monday")).first()[0]
    2
    """
    return call("dayofweek", col)


def weekday(col: ColumnOrName) -> Column:
    """The day of the week, from 0 for Monday to 6 for Sunday."""
    return call("weekday", col)


def dayname(col: ColumnOrName) -> Column:
    """The first three letters of the day's English name, such as "Sun"."""
    return call("dayname", col)


def extract(field: Column, source: ColumnOrName) -> Column:
    """One part of a date, a timestamp or an interval.

    `field` is a constant such as `lit("year")`, `lit("week")` or `lit("second")`.
    """
    return call("extract", field, source)


def date_part(field: Column, source: ColumnOrName) -> Column:
    """Another name for `extract`: the part of `source` that a constant such as `lit("year")` names."""
    return call("date_part", field, source)


def datepart(field: Column, source: ColumnOrName) -> Column:
    """Another name for `extract`: the part of `source` that a constant such as `lit("year")` names."""
    return call("datepart", field, source)


def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date that is `days` days after `start`, or before it if `days` is negative.

    >>> df = spark.createDataFrame([("2025-03-30",)], "borrowed string")
    >>> df.select(F.date_add("borrowed", 14)).first()[0]
    datetime.date(2025, 4, 13)
    """
    return call("date_add", start, days)


def dateadd(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """Another name for `date_add`: the date that is `days` days after `start`."""
    return call("dateadd", start, days)


def date_sub(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date that is `days` days before `start`, or after it if `days` is negative.

    >>> df = spark.createDataFrame([("2024-03-01",)], "due string")
    >>> df.select(F.date_sub("due", 1)).first()[0]
    datetime.date(2024, 2, 29)
    """
    return call("date_sub", start, days)


def add_months(start: ColumnOrName, months: ColumnOrName | int) -> Column:
    """The date that is `months` months after `start`.

    If that month is too short for the day, it is the month's last day.

    >>> df = spark.createDataFrame([("2025-01-31",)], "paid string")
    >>> df.select(F.add_months("paid", 1)).first()[0]
    datetime.date(2025, 2, 28)
    """
    return call("add_months", start, months)


def datediff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The number of days from `start` to `end`. It is negative if `end` is the earlier.

    >>> df = spark.createDataFrame([("2025-03-30", "2025-04-02")], "sent string, arrived string")
    >>> df.select(F.datediff("arrived", "sent")).first()[0]
    3
    """
    return call("datediff", end, start)


def date_diff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """Another name for `datediff`: the number of days from `start` to `end`."""
    return call("date_diff", end, start)


def months_between(date1: ColumnOrName, date2: ColumnOrName, roundOff: bool = True) -> Column:
    """The months from `date2` to `date1`: a whole number if both are the same day of the month, or both the last.

    Otherwise a day counts as 1/31 of a month, and `roundOff` keeps eight decimal places.
    """
    return call("months_between", date1, date2, roundOff)


def last_day(date: ColumnOrName) -> Column:
    """The last day of the date's month."""
    return call("last_day", date)


def next_day(date: ColumnOrName, dayOfWeek: str) -> Column:
    """The first date after `date` that falls on a day of the week, which is written as "Mo", "Mon" or "Monday"."""
    return call("next_day", date, as_value(dayOfWeek))


def trunc(date: ColumnOrName, format: str) -> Column:
    """The first day of the date's "year", "quarter", "month" or "week". An unknown unit gives NULL."""
    return call("trunc", date, as_value(format))


def unix_date(col: ColumnOrName) -> Column:
    """The number of days from 1970-01-01 to the date."""
    return call("unix_date", col)


def date_from_unix_date(days: ColumnOrName) -> Column:
    """The date that is `days` days after 1970-01-01."""
    return call("date_from_unix_date", days)
