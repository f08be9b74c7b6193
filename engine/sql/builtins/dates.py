"""Functions of dates and times. A timestamp is an instant, read on the clock of the session's time zone."""

from __future__ import annotations

import re
from contextlib import suppress
from decimal import Decimal
from functools import partial

from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.builtins import calendar_intervals
from engine.sql.builtins.logic import choice_of
from engine.sql.builtins.registry import apply, builtin, template
from engine.sql.conf import ZONE, in_effect, is_ansi, zone_named
from engine.sql.errors import IllegalArgumentException, ParseException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import coerced, integral
from engine.sql.expressions.typed import Constant, Expr, Now
from engine.sql.types import DATE, INT, LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ
from engine.sql.values import time_patterns, zones
from engine.sql.values.text import MICROSECONDS, MONTHS

_MICROSECONDS_IN = MICROSECONDS | {"week": 7 * MICROSECONDS["day"], "millisecond": 1000, "microsecond": 1}
_MONTHS_IN = MONTHS | {"quarter": 3}
_UNITS = {unit: unit for unit in ("quarter", *MONTHS, *_MICROSECONDS_IN)}
_TRUNCATIONS = _UNITS | {"yyyy": "year", "yy": "year", "mon": "month", "mm": "month", "dd": "day"}
_PARTS = {
    "year": "year($0)",
    "quarter": "quarter($0)",
    "month": "month($0)",
    "day dayofmonth": "day($0)",
    "dayofweek": "dayofweek($0) + 1",
    "weekday": "isodow($0) - 1",
    "dayofyear": "dayofyear($0)",
    "weekofyear": "weekofyear($0)",
}
# The words that `extract` takes, and the function that each stands for.
_FIELDS = {name: name for name in ("year", "month", "day", "hour", "minute", "second", "quarter", "dayofweek")}
_FIELDS |= {f"{name}s": name for name in ("year", "month", "day", "hour", "minute", "second")}
_FIELDS |= {"week": "weekofyear", "dow": "dayofweek", "doy": "dayofyear"}
_FIELDS |= {"y": "year", "d": "day", "h": "hour", "m": "minute", "s": "second", "mon": "month"}
_SECONDS_IN_31_DAYS = 31 * 24 * 60 * 60


def clock(operand: Expr) -> Expr:
    """The date and time that the session's clock shows at that moment."""
    return operand if operand.type == TIMESTAMP_NTZ else b.local_time(coerced(operand, TIMESTAMP))


def days(operand: Expr) -> Expr:
    """Check that an operand is a whole number of days."""
    return cast(operand, INT) if operand.type == STRING else coerced(integral(operand), INT)


for _names, _sql in _PARTS.items():
    template(_names, [DATE], INT, _sql, may_raise=False)
for _name in ("hour", "minute", "second"):
    template(_name, [clock], INT, f"{_name}($0)", may_raise=False)
template("dayname", [DATE], STRING, "strftime($0, '%a')", may_raise=False)
template("monthname", [DATE], STRING, "strftime($0, '%b')", may_raise=False)
template("date_add dateadd", [DATE, days], DATE, "$0 + $1", label="date_add({all})")
template("date_sub", [DATE, days], DATE, "$0 - $1")
template("datediff date_diff", [DATE, DATE], INT, "$0 - $1", may_raise=False)
template("add_months", [DATE, INT], DATE, "$0 + to_months($1)")
template("last_day", [DATE], DATE, "last_day($0)")
template("unix_date", [DATE], INT, "$0 - DATE '1970-01-01'", may_raise=False)
template("date_from_unix_date", [INT], DATE, "DATE '1970-01-01' + $0")
for _name, _scale in {"seconds": 10**6, "millis": 1000, "micros": 1}.items():
    template(
        f"unix_{_name}",
        [TIMESTAMP],
        LONG,
        f"(epoch_us($0) - (epoch_us($0) % {_scale} + {_scale}) % {_scale}) // {_scale}",
        may_raise=False,
    )
    if _scale < 10**6:
        template(f"timestamp_{_name}", [LONG], TIMESTAMP, f"make_timestamp($0 * {_scale})")


def _seconds(operand: Expr) -> Expr:
    return coerced(operand, t.DOUBLE if operand.type == STRING else operand.type)


@builtin("timestamp_seconds", _seconds)
def timestamp_of_seconds(seconds: Expr) -> Expr:
    if seconds.type in (t.FLOAT, t.DOUBLE):
        seconds = formula("CASE WHEN isfinite($0) THEN $0 END", seconds.type, seconds, nullable=True, may_raise=False)
    return cast(seconds, TIMESTAMP)


def now() -> Expr:
    return Now(TIMESTAMP, False)


builtin("current_timestamp now")(now)
builtin("current_date curdate", label="current_date()")(lambda: cast(now(), DATE))
builtin("localtimestamp")(lambda: cast(now(), TIMESTAMP_NTZ))
builtin("current_timezone")(lambda: b.literal(in_effect().get(ZONE)))


# DuckDB's TRY cannot be used for this, since it refuses an operand that may itself raise an error.
_DATE_OR_NULL = (
    "CASE WHEN abs(CAST($0 AS BIGINT)) < 290000 AND $1 BETWEEN 1 AND 12 THEN "
    "CASE WHEN $2 BETWEEN 1 AND day(last_day(make_date($0, $1, 1))) THEN make_date($0, $1, $2) END END"
)


@builtin("make_date", INT)
def make_date(year: Expr, month: Expr, day: Expr) -> Expr:
    return formula("make_date($0, $1, $2)" if is_ansi() else _DATE_OR_NULL, DATE, year, month, day)


def _make_clock_time(
    year: Expr, month: Expr, day: Expr, hour: Expr, minute: Expr, second: Expr, *, is_try: bool
) -> Expr:
    """A 60th second is the start of the next minute."""
    is_wrong = "$3 NOT BETWEEN 0 AND 23 OR $4 NOT BETWEEN 0 AND 59 OR $5 NOT BETWEEN 0 AND 60"
    complaint = "'[DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION] There is no time ' || concat_ws(':', $3, $4, $5)"
    time_of_day = "to_microseconds(CAST((($3 * 60 + $4) * 60 + $5) * 1000000 AS BIGINT))"
    if is_try or not is_ansi():
        sql = f"CASE WHEN NOT ({is_wrong}) THEN ({_DATE_OR_NULL}) + {time_of_day} END"
    else:
        sql = f"CASE WHEN {is_wrong} THEN error({complaint}) ELSE make_date($0, $1, $2) + {time_of_day} END"
    made = formula(sql, TIMESTAMP_NTZ, year, month, day, hour, minute, second)
    return made.changed(nullable=made.nullable or is_try or not is_ansi())


def _make_timestamp(
    year: Expr,
    month: Expr,
    day: Expr,
    hour: Expr,
    minute: Expr,
    second: Expr,
    zone: Expr | None = None,
    *,
    is_try: bool,
) -> Expr:
    made = _make_clock_time(year, month, day, hour, minute, second, is_try=is_try)
    return b.instant_of(made) if zone is None else apply("to_utc_timestamp", formula("$0", TIMESTAMP, made), zone)


def _of_date_or_fields(first: Expr, *rest: Expr, prefix: str) -> Expr:
    if first.type != DATE:
        return apply(f"{prefix}make_timestamp_ltz", first, *rest)
    if rest:
        raise not_supported("The types time, variant, geometry and geography", "A timestamp made of a date and a time")
    return cast(first, TIMESTAMP)


_CLOCK_FIELDS = (INT, INT, INT, INT, INT, t.DecimalType(16, 6))
for _prefix, _is_try in (("", False), ("try_", True)):
    builtin(f"{_prefix}make_timestamp")(partial(_of_date_or_fields, prefix=_prefix))
    builtin(f"{_prefix}make_timestamp_ltz", *_CLOCK_FIELDS, STRING)(partial(_make_timestamp, is_try=_is_try))
    builtin(f"{_prefix}make_timestamp_ntz", *_CLOCK_FIELDS)(partial(_make_clock_time, is_try=_is_try))


def _conversion_label(name: str, *labels: str) -> str:
    source = ["current_timezone()"] if len(labels) == 2 else []
    return f"{name}({', '.join([*source, *labels])})"


@builtin("convert_timezone", label=_conversion_label)
def convert_timezone(first: Expr, second: Expr, third: Expr | None = None) -> Expr:
    """With two arguments, the zone that it comes from is the session's."""
    source, target, moment = (first, second, third) if third else (apply("current_timezone"), first, second)
    clock_time = formula("$0", TIMESTAMP, coerced(moment, TIMESTAMP_NTZ))
    moved = apply("from_utc_timestamp", apply("to_utc_timestamp", clock_time, source), target)
    return formula("$0", TIMESTAMP_NTZ, moved)


def _of_both(sql: str, kind: t.DataType, first: Expr, second: Expr) -> Expr:
    """A formula that uses two times again and again. Each may have been read from text, or moved to a zone."""
    pair = b.struct_of([("first", first), ("second", second)])
    return b.once(pair, lambda both: formula(sql, kind, b.field_of(both, 0), b.field_of(both, 1)))


@builtin("months_between", clock, clock, t.BOOLEAN, defaults=[True])
def months_between(end: Expr, start: Expr, round_off: Expr) -> Expr:
    months = "(year($0) - year($1)) * 12 + month($0) - month($1)"
    same_day = "day($0) = day($1) OR (CAST($0 AS DATE) = last_day($0) AND CAST($1 AS DATE) = last_day($1))"
    into_month = "date_diff('second', date_trunc('month', {0}), {0})"
    rest = f"({into_month.format('$0')} - {into_month.format('$1')}) / {_SECONDS_IN_31_DAYS}"
    exact = _of_both(f"{months} + CASE WHEN {same_day} THEN 0 ELSE {rest} END", t.DOUBLE, end, start)
    return formula("CASE WHEN $1 THEN round($0, 8) ELSE $0 END", t.DOUBLE, exact, round_off)


@builtin("next_day", DATE, STRING)
def next_day(day: Expr, name: Expr) -> Expr:
    names = [[full[:2].lower(), full[:3].lower(), full.lower()] for full in time_patterns.DAY_NAMES]
    number = " ".join(f"WHEN lower($1) IN {tuple(forms)} THEN {weekday}" for weekday, forms in enumerate(names, 1))
    unknown = ""
    if is_ansi():
        unknown = "WHEN $1 IS NOT NULL THEN error('[ILLEGAL_DAY_OF_WEEK] There is no day called ' || $1)"
    return formula(
        f"$0 + CAST(((CASE {number} {unknown} END) - isodow($0) + 6) % 7 + 1 AS INTEGER)",
        DATE,
        day,
        name,
        nullable=True,
    )


def _truncated(moment: Expr, unit: Expr, units: dict[str, str]) -> Expr:
    """An unknown unit gives NULL."""
    if isinstance(unit, Constant):
        given = str(unit.value).lower()
        units = {given: units[given]} if given in units else {}
    if not units:
        return b.null(moment.type)
    cases = " ".join(f"WHEN '{word}' THEN date_trunc('{name}', $0)" for word, name in units.items())
    truncated = formula(f"CASE lower($1) {cases} END", moment.type, moment, unit, nullable=True, may_raise=False)
    if isinstance(unit, Constant):
        return truncated
    sql = f"CASE WHEN lower($0) IN {tuple(units)} THEN $1 END"  # only then is the moment read, which may fail
    return formula(sql, moment.type, unit, truncated, may_raise=False)


_CALENDAR = {word: name for word, name in _TRUNCATIONS.items() if name in ("year", "quarter", "month", "week")}
builtin("trunc", DATE, STRING)(lambda day, unit: _truncated(day, unit, _CALENDAR))
builtin("date_trunc", STRING, clock)(lambda unit, moment: b.instant_of(_truncated(moment, unit, _TRUNCATIONS)))


@builtin("date_part", STRING, None)
def extract(field: Expr, source: Expr) -> Expr:
    name = choice_of(field, _FIELDS, "The field")
    if source.type == t.CALENDAR_INTERVAL:
        source = calendar_intervals.part_with(name, source)
    if isinstance(source.type, t.IntervalType) and name in source.type.units:
        sizes = [(MICROSECONDS | MONTHS)[unit] for unit in source.type.units]
        index = source.type.units.index(name)
        is_largest_unit = index == 0
        rest = "$0" if is_largest_unit else f"($0 % {sizes[index - 1]})"
        if name == "second":
            return formula(f"{rest} * 0.000001", t.DecimalType(8, 6), source)
        return formula(f"{rest} // {sizes[index]}", INT if is_largest_unit else t.BYTE, source)
    if name == "second":
        return formula("microsecond($0) * 0.000001", t.DecimalType(8, 6), clock(source))
    return apply(name, source)


builtin("extract datepart", STRING, None, label="{name}({0} FROM {1})")(extract)


def _shifted(moment: Expr, zone_name: Expr, *, towards_clock: bool) -> Expr:
    if isinstance(zone_name, Constant) and zone_name.value is not None:
        with suppress(IllegalArgumentException):  # as in Spark, an unknown zone is an error only once a row needs it
            shift = b.local_time if towards_clock else b.instant_of
            return formula("$0", TIMESTAMP, shift(moment, zone_named(zone_name.value)), may_raise=False)
    return b.in_arrow(zones.shifted_by_name, TIMESTAMP, moment, zone_name, fixed=(towards_clock,))


builtin("from_utc_timestamp", TIMESTAMP, STRING)(partial(_shifted, towards_clock=True))
builtin("to_utc_timestamp", TIMESTAMP, STRING)(partial(_shifted, towards_clock=False))


@builtin("timestampadd", STRING, LONG, TIMESTAMP)
def timestamp_add(unit: Expr, count: Expr, moment: Expr) -> Expr:
    name = choice_of(unit, _UNITS, "The unit")
    if name in _MICROSECONDS_IN:
        interval = formula(f"$0 * {_MICROSECONDS_IN[name]}", t.DAY_TIME, count)
    else:
        interval = formula(f"$0 * {_MONTHS_IN[name]}", t.YEAR_MONTH, count)
    return apply("+", moment, interval)


@builtin("timestampdiff", STRING, clock, clock)
def timestamp_difference(unit: Expr, start: Expr, end: Expr) -> Expr:
    name = choice_of(unit, _UNITS, "The unit")
    if name in _MICROSECONDS_IN:
        return formula(f"(epoch_us($1) - epoch_us($0)) // {_MICROSECONDS_IN[name]}", LONG, start, end)
    months = "(year($1) - year($0)) * 12 + month($1) - month($0)"
    into = "date_diff('microsecond', date_trunc('month', {0}), {0})"
    unfinished = (
        f"CASE WHEN sign({into.format('$1')} - {into.format('$0')}) = -sign({months}) THEN sign({months}) ELSE 0 END"
    )
    return _of_both(f"({months} - {unfinished}) // {_MONTHS_IN[name]}", LONG, start, end)


@builtin("make_dt_interval", LONG, LONG, LONG, t.DecimalType(18, 6), defaults=[0, 0, 0, Decimal("0.000000")])
def make_day_time(day: Expr, hour: Expr, minute: Expr, second: Expr) -> Expr:
    return formula("((($0 * 24 + $1) * 60 + $2) * 60 + $3) * 1000000", t.DAY_TIME, day, hour, minute, second)


template("make_ym_interval", [INT, INT], t.YEAR_MONTH, "12 * $0 + $1", defaults=[0, 0])


def parse_interval(text: str) -> Constant:
    """The interval that a text such as `2 hours 30 minutes` stands for."""
    words = text.lower().strip().removeprefix("interval")
    terms = re.findall(r"([+-]?\s*\d+(?:\.\d+)?)\s*([a-z]+?)s?\b", words)
    other_words = re.sub(r"[+-]?\s*\d+(?:\.\d+)?\s*[a-z]+", "", words).strip()
    units = {unit for _, unit in terms}
    is_months = units <= MONTHS.keys()
    sizes = MONTHS if is_months else _MICROSECONDS_IN
    if not terms or other_words or not units <= sizes.keys():
        raise ParseException(
            f"[INVALID_INTERVAL_FORMAT] {text!r} is no interval. Write it as '2 hours 30 minutes'. "
            "Months and years cannot be mixed with smaller units."
        )
    kind = t.YearMonthIntervalType if is_months else t.DayTimeIntervalType
    field_of_unit = {"week": "day", "millisecond": "second", "microsecond": "second"}
    fields = [kind.units.index(field_of_unit.get(unit, unit)) for unit in units]
    value = int(sum(Decimal(count.replace(" ", "")) * sizes[unit] for count, unit in terms))
    return b.constant(value, kind(min(fields), max(fields)))
