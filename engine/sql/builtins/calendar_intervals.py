"""Intervals that mix months, days and time. None of the three can be told in the others, so each is kept apart."""

from __future__ import annotations

from decimal import Decimal
from functools import partial

from engine.sql import types as t
from engine.sql.builtins.registry import builtin
from engine.sql.conf import is_ansi
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import coerced
from engine.sql.expressions.typed import Expr
from engine.sql.types import CALENDAR_INTERVAL, INT
from engine.sql.values.text import MICROSECONDS

_DAY = MICROSECONDS["day"]


def _interval(months: str, days: str, microseconds: str, *operands: Expr, is_try: bool = False) -> Expr:
    """From the SQL for each part. It is NULL if any operand is."""
    overflow = "NULL" if is_try or not is_ansi() else "error('[ARITHMETIC_OVERFLOW] This interval is too long.')"
    parts = f"struct_pack(f0 := {months}, f1 := {days}, f2 := {microseconds})"
    fits = f"abs({months}) < 2 ** 31 AND abs({days}) < 2 ** 31 AND abs({microseconds}) < 2 ** 63"
    any_null = b.places(len(operands), " IS NULL OR ") + " IS NULL"
    sql = f"CASE WHEN {any_null} THEN NULL WHEN {fits} THEN {parts} ELSE {overflow} END"
    return formula(sql, CALENDAR_INTERVAL, *operands, nullable=overflow == "NULL" or None)


def _make(
    years: Expr, months: Expr, weeks: Expr, days: Expr, hours: Expr, minutes: Expr, seconds: Expr, *, is_try: bool
) -> Expr:
    time = "(CAST($4 AS HUGEINT) * 60 + $5) * 60000000 + CAST(CAST($6 AS DECIMAL(30, 6)) * 1000000 AS HUGEINT)"
    operands = years, months, weeks, days, hours, minutes, seconds
    return _interval("CAST($0 AS BIGINT) * 12 + $1", "CAST($2 AS BIGINT) * 7 + $3", time, *operands, is_try=is_try)


for _name, _is_try in {"make_interval": False, "try_make_interval": True}.items():
    _register = builtin(_name, *[INT] * 6, t.DecimalType(18, 6), defaults=[*[0] * 6, Decimal("0.000000")])
    _register(partial(_make, is_try=_is_try))


def added(one: Expr, other: Expr) -> Expr:
    parts = [f"CAST(($0).f{field} AS HUGEINT) + ($1).f{field}" for field in range(3)]
    return _interval(parts[0], parts[1], parts[2], one, other)


def negated(interval: Expr) -> Expr:
    return _interval("-($0).f0", "-($0).f1", "-($0).f2", interval)


def scaled(interval: Expr, operator: str, factor: Expr, is_try: bool = False) -> Expr:
    """A fraction of a month is dropped, and that of a day becomes time."""
    months, days, time = (f"(($0).f{field} {operator} $1)" for field in range(3))
    rest = f"round({time} + ({days} - trunc({days})) * {_DAY})"
    return _interval(f"trunc({months})", f"trunc({days})", rest, interval, coerced(factor, t.DOUBLE), is_try=is_try)


def later(moment: Expr, interval: Expr) -> Expr:
    """Months and days are added on the local calendar, and the rest as elapsed time."""
    clock = b.local_time(moment) if moment.type == t.TIMESTAMP else moment
    clock = formula("$0 + to_months(($1).f0) + to_days(($1).f1)", clock.type, clock, interval)
    if moment.type == t.DATE and is_ansi():
        refusal = (
            "error('[INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION] To add hours to a date, cast it to a timestamp.')"
        )
        return formula(f"CASE WHEN ($1).f2 <> 0 AND $0 IS NOT NULL THEN {refusal} ELSE $0 END", t.DATE, clock, interval)
    moved = b.instant_of(clock) if moment.type == t.TIMESTAMP else clock
    return formula("$0 + to_microseconds(($1).f2)", moment.type, moved, interval)


def part_with(unit: str, interval: Expr) -> Expr:
    """Its months or else its days and time, as the plain interval that has this unit."""
    if unit in t.YEAR_MONTH.units:
        return formula("($0).f0", t.YEAR_MONTH, interval)
    return formula(f"CAST(($0).f1 AS BIGINT) * {_DAY} + ($0).f2", t.DAY_TIME, interval)
