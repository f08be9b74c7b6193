"""Functions of numbers."""

from __future__ import annotations

import numpy as np

from engine.sql import types as t
from engine.sql.builtins.kernels import in_numpy, known, with_odd_rows
from engine.sql.builtins.registry import builtin, template
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Expr
from engine.sql.types import DOUBLE

_CAPITALS = "{NAME}({all})"
# For the usual bases, the digits that surely fit in 64 bits, and what DuckDB needs before them.
_READABLE_BASES = {2: ("[01]{1,64}", "0b"), 10: ("[0-9]{1,19}", ""), 16: ("[0-9a-fA-F]{1,16}", "0x")}
_WRITABLE_BASES = {
    2: "bin({0})",
    10: "CAST({0} AS VARCHAR)",
    -10: "CAST(CAST(CAST({0} AS BIT) AS BIGINT) AS VARCHAR)",
    16: "hex({0})",
}
_SIGN = "CASE WHEN isnan($0) OR $0 = 0 THEN $0 ELSE sign($0) END"

for _name in (
    *("sqrt", "cbrt", "exp", "degrees", "radians"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
):
    template(_name, [DOUBLE], DOUBLE, f"{_name}($0)", label=_CAPITALS, nullable=True)
for _name, _inverse in {"cot": "tan", "csc": "sin", "sec": "cos"}.items():
    template(_name, [DOUBLE], DOUBLE, f"1 / {_inverse}($0)", label=_CAPITALS, nullable=True)
for _name, _sql in {"log2": "ln($0) / ln(2)", "log10": "log10($0)"}.items():
    template(_name, [DOUBLE], DOUBLE, f"CASE WHEN $0 > 0 THEN {_sql} END", label=_CAPITALS, nullable=True)
template("ln", [DOUBLE], DOUBLE, "CASE WHEN $0 > 0 THEN ln($0) END", nullable=True)
template("atan2", [DOUBLE] * 2, DOUBLE, "atan2($0 + 0.0, $1 + 0.0)", label=_CAPITALS)  # -0.0 + 0.0 is 0.0
template("pow", [DOUBLE] * 2, DOUBLE, "pow($0, $1)")
template("power", [DOUBLE] * 2, DOUBLE, "pow($0, $1)", label=_CAPITALS)
template("sign", [DOUBLE], DOUBLE, _SIGN, nullable=True)
template("signum", [DOUBLE], DOUBLE, _SIGN, label=_CAPITALS, nullable=True)
template("rint", [DOUBLE], DOUBLE, "round_even($0, 0)", nullable=True)
template("factorial", [t.INT], t.LONG, "CASE WHEN $0 BETWEEN 0 AND 20 THEN factorial($0) END", nullable=True)
template("pi", [], DOUBLE, "pi()", label=_CAPITALS)
template("e", [], DOUBLE, "exp(1)", label=_CAPITALS)
template("bin", [t.LONG], t.STRING, "bin($0)")
template(
    "width_bucket",
    [DOUBLE, DOUBLE, DOUBLE, t.LONG],
    t.LONG,
    "CASE WHEN $3 > 0 AND $1 <> $2 AND NOT isnan($0) THEN least(greatest(floor($3 * ($0 - $1) / ($2 "
    "- $1)) + 1, 0), $3 + 1) END",
    nullable=True,
)


def _log_label(_: str, first: str, second: str | None = None) -> str:
    return f"LOG(E(), {first})" if second is None else f"LOG({first}, {second})"


@builtin("log", DOUBLE, label=_log_label)
def logarithm(first: Expr, second: Expr | None = None) -> Expr:
    if second is None:
        return formula("CASE WHEN $0 > 0 THEN ln($0) END", DOUBLE, first, nullable=True)
    return formula("CASE WHEN $0 > 0 AND $1 > 0 THEN ln($1) / ln($0) END", DOUBLE, first, second, nullable=True)


@builtin("log1p", DOUBLE, label=_CAPITALS)
def log1p(x: Expr) -> Expr:
    in_domain = formula("CASE WHEN $0 > -1 THEN $0 END", DOUBLE, x, nullable=True, may_raise=False)
    return in_numpy(np.log1p, DOUBLE, in_domain)


@builtin("expm1", DOUBLE, label=_CAPITALS)
def expm1(x: Expr) -> Expr:
    return in_numpy(np.expm1, DOUBLE, x).changed(nullable=True)


@builtin("hypot", DOUBLE, label=_CAPITALS)
def hypot(x: Expr, y: Expr) -> Expr:
    return in_numpy(np.hypot, DOUBLE, x, y).changed(nullable=True)


def plain_conv(digits: str, source: int, target: int) -> str | None:
    if not (2 <= source <= 36 and 2 <= abs(target) <= 36 and digits.strip()):
        return None
    number = 0
    for digit in digits.strip().removeprefix("-"):
        if not (digit.isascii() and digit.isalnum()) or int(digit, 36) >= source:
            break
        number = number * source + int(digit, 36)
    if number >= 2**64:
        raise OverflowError(f"[ARITHMETIC_OVERFLOW] {digits} is too large for conv.")
    number = -number if digits.strip().startswith("-") else number
    if target > 0:
        return np.base_repr(number % 2**64, target)
    signed = (number + 2**63) % 2**64 - 2**63  # a negative base asks for a signed 64-bit result
    return np.base_repr(signed, -target)


@builtin("conv", t.STRING, t.INT, t.INT)
def convert_base(digits: Expr, source: Expr, target: Expr) -> Expr:
    if known(source) not in _READABLE_BASES or known(target) not in _WRITABLE_BASES:
        return b.in_python(plain_conv, t.STRING, digits, source, target).changed(nullable=True)
    pattern, prefix = _READABLE_BASES[known(source)]
    sql = _WRITABLE_BASES[known(target)].format(f"CAST('{prefix}' || $0 AS UBIGINT)")
    is_odd = f"NOT regexp_full_match($0, '{pattern}')"
    return with_odd_rows(sql, is_odd, plain_conv, t.STRING, digits, source, target).changed(nullable=True)
