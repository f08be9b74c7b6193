"""round, bround, ceil and floor."""

from __future__ import annotations

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from functools import partial
from typing import Any

from engine.sql import types as t
from engine.sql.builtins.kernels import with_odd_rows
from engine.sql.builtins.registry import builtin
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import as_decimal, numeric
from engine.sql.expressions.typed import Expr
from engine.sql.types import DOUBLE
from engine.sql.values.conversion import rounded

FAST_SCALES = range(-15, 16)  # a double holds these powers of ten exactly


def round_digits(scale: int, mode: str, value: Any) -> Any:
    """By the number's decimal digits, as Spark rounds: 1.005 goes up, though in binary it is a little less."""
    if not math.isfinite(value):
        return value
    result = rounded(Decimal(str(value)), max(-400, min(scale, 400)), mode)
    return type(value)(result or 0)  # never a negative zero


def too_long_to_round(scale: int) -> str:
    """The template that is true of the doubles for which `rounded_size` is wrong."""
    return f"abs($0) BETWEEN 1e{14 - scale} AND CAST('Infinity' AS DOUBLE)"


def rounded_size(scale: int, mode: str) -> str:
    """The template that rounds a double's absolute value by its decimal digits.

    A tie such as 1.005 has at most 15 digits, so the one double nearest to it is written as just those digits.
    Comparing with that double is therefore the same as comparing digits.
    """
    if scale >= 0:
        to_units, from_units = f"* 1e{scale}", f"/ 1e{scale}"
    else:
        to_units, from_units = f"/ 1e{-scale}", f"* 1e{-scale}"
    units = f"floor(abs($0) {to_units})"
    tie = f"({units} + 0.5) {from_units}"
    goes_up = f"abs($0) >= {tie}"
    if mode == ROUND_HALF_EVEN:
        goes_up = f"CASE WHEN abs($0) = {tie} THEN {units} % 2 = 1 ELSE {goes_up} END"
    return f"({units} + CAST({goes_up} AS INTEGER)) {from_units}"


def _round_double(value: Expr, scale: int, mode: str) -> Expr:
    if scale not in FAST_SCALES:
        return b.in_python(round_digits, DOUBLE, value, fixed=(scale, mode))
    sql = f"sign($0) * {rounded_size(scale, mode)} + 0"  # adding 0 turns -0.0 into 0.0
    is_odd = too_long_to_round(scale)
    return with_odd_rows(sql, is_odd, round_digits, DOUBLE, value, fixed=(scale, mode), may_raise=False)


def _round_exact(value: Expr, scale: int, mode: str) -> Expr:
    """An integer or a decimal."""
    kind = _rounded_type(value.type, scale)
    if scale >= as_decimal(value.type).scale:
        return formula("$0", kind, value, may_raise=False)
    if scale not in FAST_SCALES:
        return b.in_python(round_digits, kind, value, fixed=(scale, mode))
    if mode == ROUND_HALF_UP:
        return formula(f"round($0, {scale})", kind, value)
    if mode == ROUND_HALF_EVEN:
        return formula(f"round_even($0, {scale})", kind, value)
    cut = f"trunc($0, {scale})"
    step = f"{Decimal(1).scaleb(-scale):f}"
    if mode == ROUND_CEILING:
        sql = f"{cut} + CASE WHEN $0 > {cut} THEN {step} ELSE 0 END"
    else:
        sql = f"{cut} - CASE WHEN $0 < {cut} THEN {step} ELSE 0 END"
    return b.let(value, partial(formula, sql, kind))


def _rounded_type(kind: t.DataType, scale: int) -> t.DataType:
    if not isinstance(kind, t.DecimalType):
        return kind
    integer_digits = kind.precision - kind.scale + 1  # rounding up may add one
    fraction_digits = min(kind.scale, max(0, scale))
    return t.DecimalType(min(38, max(integer_digits, 1 - scale) + fraction_digits), fraction_digits)


def round_number(value: Expr, digits: Expr, *, mode: str) -> Expr:
    scale = b.value_of(digits, "The number of decimal places")
    if scale is None:
        return b.null(value.type)
    if value.type in (DOUBLE, t.FLOAT):
        result = cast(_round_double(cast(value, DOUBLE), scale, mode), value.type)
    else:
        result = _round_exact(value, scale, mode)
    return result.changed(nullable=True)


builtin("round", numeric, t.INT, defaults=[0])(partial(round_number, mode=ROUND_HALF_UP))
builtin("bround", numeric, t.INT, defaults=[0])(partial(round_number, mode=ROUND_HALF_EVEN))


def _ceil_or_floor(value: Expr, digits: Expr | None = None, *, name: str) -> Expr:
    if digits is not None:
        exact = {DOUBLE: t.DecimalType(30, 15), t.FLOAT: t.DecimalType(14, 7)}.get(value.type) or as_decimal(value.type)
        return round_number(cast(value, exact), digits, mode=ROUND_CEILING if name == "ceil" else ROUND_FLOOR)
    if isinstance(value.type, t.DecimalType):
        kind = _rounded_type(value.type, 0) if value.type.scale else value.type
        return formula(f"{name}($0)", kind, value, nullable=True)
    if isinstance(value.type, t.IntegralType):
        return cast(value, t.LONG).changed(nullable=True)
    out_of_range = f"CASE WHEN isnan($0) THEN 0 WHEN $0 > 0 THEN {2**63 - 1} WHEN $0 < 0 THEN {-(2**63)} END"
    return formula(f"coalesce(TRY_CAST({name}($0) AS BIGINT), {out_of_range})", t.LONG, value, nullable=True)


def _ceil_or_floor_label(name: str, *labels: str) -> str:
    if len(labels) == 1 and name != "ceiling":
        name = name.upper()
    return f"{name}({', '.join(labels)})"


builtin("ceil ceiling", numeric, t.INT, label=_ceil_or_floor_label)(partial(_ceil_or_floor, name="ceil"))
builtin("floor", numeric, t.INT, label=_ceil_or_floor_label)(partial(_ceil_or_floor, name="floor"))
