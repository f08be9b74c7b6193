"""format_number, and Java's format strings."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from datetime import tzinfo
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from engine.sql import types as t
from engine.sql.builtins.kernels import known, with_odd_rows
from engine.sql.builtins.registry import apply, builtin
from engine.sql.builtins.rounding import FAST_SCALES, rounded_size
from engine.sql.conf import session_zone
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import coerced, numeric
from engine.sql.expressions.typed import Expr
from engine.sql.types import DOUBLE, INT, STRING
from engine.sql.values import decimal_formats
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import arrow_type
from engine.sql.values.text import as_text, double_text


def _has_many_digits(places: int) -> str:
    """The template that is true of NaN, and of a number that a double may not hold to so many decimal places."""
    return f"abs(CAST($0 AS DOUBLE)) >= 1e{14 - places}"


def plain_format_number(value: Any, places: int) -> str | None:
    if places < 0:
        return None
    if not math.isfinite(value):
        return {"nan": "NaN", "inf": "∞", "-inf": "-∞"}[str(value)]
    return f"{decimal_formats.half_even(value, places):,f}"


@builtin("format_number", numeric, None)
def format_number(value: Expr, form: Expr) -> Expr:
    """`form` is a number of decimal places, or a pattern."""
    form = coerced(form, INT) if isinstance(form.type, t.NumericType) else coerced(form, STRING)
    return _by_pattern(value, form) if form.type == STRING else _to_places(value, form)


def _by_pattern(value: Expr, pattern: Expr) -> Expr:
    """The usual patterns only trim, pad and surround what `_to_places` gives."""
    form = None if known(pattern) is None else decimal_formats.parsed(known(pattern))
    if not form or form.exponent_digits or form.group_size not in (0, 3) or form.least_whole_digits != 1:
        return b.in_python(decimal_formats.formatted, STRING, value, pattern).changed(nullable=True)
    if form.multiplier != 1:
        value = apply("*", cast(value, t.LONG) if isinstance(value.type, t.IntegralType) else value, form.multiplier)
    digits = "ltrim($0, '-')" if form.group_size else "replace(ltrim($0, '-'), ',', '')"
    if form.least_places < form.most_places:
        digits = f"rtrim(regexp_replace({digits}, '0{{1,{form.most_places - form.least_places}}}$', ''), '.')"
    if form.always_has_point:
        digits = f"replace({digits} || '.', '∞.', '∞')"
    sql = f"CASE WHEN $0 = 'NaN' THEN $0 WHEN $0[1] = '-' THEN $1 || {digits} || $2 ELSE $3 || {digits} || $4 END"
    plain = _to_places(value, b.literal(form.most_places))
    return b.once(plain, lambda text: formula(sql, STRING, text, *form.negative, *form.positive))


def _to_places(value: Expr, digits: Expr) -> Expr:
    places = known(digits)
    if places not in FAST_SCALES or places < 0:
        text = b.in_python(plain_format_number, STRING, value, digits)
    elif isinstance(value.type, t.IntegralType):
        text = formula("format('{:,}', $0) || $1", STRING, value, f"{0:.{places}f}"[1:], may_raise=False)
    else:
        number = "$0"
        if isinstance(value.type, t.DecimalType):  # multiplying keeps the minus of what is rounded to zero
            number = f"sign($0) * CAST(abs(round_even($0, {places})) AS DOUBLE)"
        sql = f"format('{{:,.{places}f}}', CAST({number} AS DOUBLE))"
        text = with_odd_rows(sql, _has_many_digits(places), plain_format_number, STRING, value, digits, may_raise=False)
    return text.changed(nullable=True)


class _Field(NamedTuple):
    """One conversion in a format, such as `%-8.2f`."""

    argument: int
    flags: str
    width: int
    precision: int | None
    letter: str


@lru_cache(200)
def _parsed(pattern: str) -> list[str | _Field]:
    """The format's plain texts and fields, in order."""
    next_arguments = itertools.count()
    parts: list[str | _Field] = []
    for found in re.finditer(r"%(?:(\d+)\$)?([-+ 0,#(]*)(\d*)(?:\.(\d+))?(.)|[^%]+|%", pattern):
        position, flags, width, precision, letter = found.groups()
        if letter is None:
            parts.append(found[0])
        elif letter in "%n":
            parts.append("%" if letter == "%" else "\n")
        else:
            argument = int(position) - 1 if position else next(next_arguments)
            parts.append(_Field(argument, flags, int(width or 0), int(precision) if precision else None, letter))
    return parts


def _number_text(field: _Field, kind: t.DataType, value: Any) -> str:
    letter = field.letter.lower()
    letters = {int: "dxoc", float: "fe", Decimal: "fe"}.get(type(value), "")
    if letter not in letters or "(" in field.flags:
        raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE] %{field.letter} cannot write the value {value!r}.")
    if letter == "c":
        return chr(value)
    if not math.isfinite(value):
        return double_text(value)
    grouping = "," if "," in field.flags else ""
    places = 6 if field.precision is None else field.precision
    prefix = "-" if math.copysign(1, value) < 0 else "".join(flag for flag in "+ " if flag in field.flags)
    if letter in "xo":  # Java writes the bits of a negative number
        digits = format(value % 2 ** arrow_type(kind).bit_width, letter)
        prefix = {"x": "0x", "o": "0"}[letter] if "#" in field.flags else ""
    elif letter == "d":
        digits = format(abs(value), f"{grouping}d")
    elif letter == "f":
        digits = format(rounded(Decimal(str(value)).copy_abs(), places), f"{grouping}f")
    else:
        digits = format(abs(value), f".{places}e")
    if "0" in field.flags:
        digits = digits.rjust(field.width - len(prefix), "0")
    return prefix + digits


def _field_text(field: _Field, kind: t.DataType, zone: tzinfo, value: Any) -> str:
    if field.letter in "bB":
        text = "false" if value is None or value is False else "true"
    elif field.letter in "sS" or value is None:
        text = as_text(value, kind, zone, null="null")[: field.precision]
    else:
        text = _number_text(field, kind, value)
    if field.letter.isupper():
        text = text.upper()
    return text.ljust(field.width) if "-" in field.flags else text.rjust(field.width)


def plain_format_string(kinds: Sequence[t.DataType], zone: tzinfo, pattern: str | None, *values: Any) -> str | None:
    if pattern is None:
        return None
    texts = []
    for part in _parsed(pattern):
        if isinstance(part, str):
            texts.append(part)
        elif part.argument in range(len(values)):
            texts.append(_field_text(part, kinds[part.argument], zone, values[part.argument]))
        else:
            raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE] The format {pattern!r} needs more arguments.")
    return "".join(texts)


def _fast_field(field: _Field, value: Expr) -> Expr:
    """The field's text. DuckDB's printf agrees with Java's on the usual numbers."""
    fixed = field, value.type, session_zone()
    flags = set(field.flags)
    is_usual = flags <= set("-+ 0,") and not any(set(pair) <= flags for pair in ("0,", "0-", "+ "))
    conversion = f"%{''.join(sorted(flags))}{field.width or ''}"
    places = 6 if field.precision is None else field.precision
    if field.letter == "s":
        text = _padded_text(field, cast(value, STRING))
    elif field.letter == "d" and isinstance(value.type, t.IntegralType) and is_usual:
        text = formula(f"printf('{conversion}d', $0)", STRING, value)
    elif field.letter == "f" and value.type in (DOUBLE, t.FLOAT) and is_usual and places in FAST_SCALES:
        sign = "CASE WHEN signbit($0) THEN -1 ELSE 1 END"
        sql = f"printf('{conversion}.{places}f', {sign} * {rounded_size(places, ROUND_HALF_UP)})"
        text = with_odd_rows(sql, _has_many_digits(places), _field_text, STRING, cast(value, DOUBLE), fixed=fixed)
    else:
        return b.in_python(_field_text, STRING, value, fixed=fixed, takes_nulls=True)
    return formula("coalesce($0, $1)", STRING, text, _field_text(*fixed, None))


def _padded_text(field: _Field, text: Expr) -> Expr:
    if field.precision is not None:
        text = formula(f"left($0, {field.precision})", STRING, text)
    if not field.width:
        return text
    pad = "rpad" if "-" in field.flags else "lpad"
    return formula(f"{pad}($0, CAST(greatest(length($0), {field.width}) AS INTEGER), ' ')", STRING, text)


@builtin("format_string printf", STRING, None)
def format_string(pattern: Expr, *values: Expr) -> Expr:
    parts = _parsed(known(pattern) or "")
    if parts and all(isinstance(part, str) or part.argument in range(len(values)) for part in parts):
        texts = [part if isinstance(part, str) else _fast_field(part, values[part.argument]) for part in parts]
        return formula(f"concat({b.places(len(texts))})", STRING, *texts, nullable=False)
    fixed = tuple(value.type for value in values), session_zone()
    text = b.in_python(plain_format_string, STRING, pattern, *values, fixed=fixed, takes_nulls=True)
    return text.changed(nullable=pattern.nullable)
