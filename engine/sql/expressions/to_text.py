"""Casts to string, none of which can fail. `values.text.as_text` defines the answers, for one value."""

from __future__ import annotations

from functools import partial
from typing import Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr
from engine.sql.values.text import MICROSECONDS, MONTHS, SEPARATOR_BEFORE, as_text

_text = partial(b.formula, may_raise=False)


def to_text(operand: Expr) -> Expr:
    match operand.type:
        case t.StringType():
            return operand
        case t.DecimalType(precision=precision, scale=scale) if precision == scale:  # DuckDB leaves out the first 0
            return _text("replace(CAST($0 AS VARCHAR), '.', '0.')", t.STRING, operand)
        case t.FloatType() | t.DoubleType():
            return b.let(operand, _floating_point)
        case t.NumericType() | t.BooleanType() | t.NullType() | t.DateType() | t.TimestampNTZType():
            return _text("CAST($0 AS VARCHAR)", t.STRING, operand)
        case t.TimestampType():
            return to_text(b.local_time(operand))
        case t.BinaryType():
            return b.in_arrow(_decoded, t.STRING, operand).changed(may_raise=False)
        case t.IntervalType():
            return b.let(operand, _interval)
        case t.ArrayType():
            return _listed("[", b.each(operand, _item), "]")
        case t.MapType():
            return _listed("{", b.each(b.entries_of(operand), _entry), "}")
        case t.StructType():
            return b.let(operand, _struct)
    return b.in_python(_in_python, t.STRING, operand, fixed=(operand.type, session_zone()))


def _in_python(kind: t.DataType, zone: Any, value: Any) -> str:
    return as_text(value, kind, zone, null="null")


def _floating_point(number: Expr) -> Expr:
    """Java's way: the fewest digits that tell the number apart, with an exponent below 0.001 and from ten million."""
    shortest = b.in_arrow(_shortest_digits, t.STRING, number).changed(may_raise=False)
    plain = _text("CAST($0 AS VARCHAR)", t.STRING, number)
    if number.type == t.FLOAT:  # DuckDB gives some floats the digits of a double
        plain = b.once(shortest, _with_point)
    sql = (
        "CASE WHEN $0 = 0 OR (abs($0) >= 0.001 AND abs($0) < 1e7) THEN $1 WHEN isnan($0) THEN 'NaN' "
        "WHEN isinf($0) THEN CASE WHEN $0 < 0 THEN '-Infinity' ELSE 'Infinity' END WHEN $0 IS NOT NULL THEN $2 END"
    )
    return _text(sql, t.STRING, number, plain, b.once(shortest, _with_exponent))


def _shortest_digits(numbers: pa.Array) -> pa.Array:
    """They look like 12, 0.0005, -12345678.9 or 1.5e+20."""
    return numbers.cast(pa.string())


def _with_point(text: Expr) -> Expr:
    return _text("CASE WHEN contains($0, '.') THEN $0 ELSE $0 || '.0' END", t.STRING, text)


def _with_exponent(text: Expr) -> Expr:
    unsigned = "ltrim($0, '-')"
    exponent = (
        "CASE WHEN contains($0, 'e') THEN CAST(split_part($0, 'e', 2) AS INTEGER) "
        f"WHEN starts_with({unsigned}, '0.') THEN strlen(ltrim($0, '-0.')) - strlen({unsigned}) + 1 "
        f"ELSE strlen(split_part({unsigned}, '.', 1)) - 1 END"
    )
    sign = "CASE WHEN starts_with($0, '-') THEN '-' ELSE '' END"
    digits = _text("trim(replace(split_part($0, 'e', 1), '.', ''), '-0')", t.STRING, text)
    return _text(f"{sign} || $1 || 'E' || {exponent}", t.STRING, text, b.once(digits, _mantissa))


def _mantissa(digits: Expr) -> Expr:
    return _text("left($0, 1) || '.' || CASE WHEN strlen($0) > 1 THEN substr($0, 2) ELSE '0' END", t.STRING, digits)


def _decoded(values: pa.Array) -> pa.Array:
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:  # some are not UTF-8
        return pa.array(
            [None if value is None else value.decode(errors="replace") for value in values.to_pylist()], pa.string()
        )


def _interval(interval: Expr) -> Expr:
    units = interval.type.units[interval.type.startField : interval.type.endField + 1]
    sizes = MICROSECONDS | MONTHS
    pieces = ["'INTERVAL '''", "CASE WHEN $0 < 0 THEN '-' ELSE '' END"]
    rest = "$0"
    for unit in units:
        if unit != units[0]:
            pieces.append(f"'{SEPARATOR_BEFORE[unit]}'")
        form = "%02d" if unit in ("hour", "minute", "second") else "%d"
        pieces.append(f"printf('{form}', abs(CAST({rest} AS BIGINT) // {sizes[unit]}))")
        rest = f"($0 % {sizes[unit]})"
    if units[-1] == "second":
        pieces.append(f"rtrim(printf('.%06d', abs({rest})), '.0')")
    ending = f"' {interval.type.simpleString().removeprefix('interval ').upper()}"
    return _text(" || ".join([*pieces, "$1"]), t.STRING, interval, ending)


def _item(value: Expr) -> Expr:
    return _text("coalesce($0, 'null')", t.STRING, to_text(value), nullable=False)


def _entry(entry: Expr) -> Expr:
    return _text("$0 || ' -> ' || $1", t.STRING, _item(b.field_of(entry, 0)), _item(b.field_of(entry, 1)))


def _struct(struct: Expr) -> Expr:
    fields = [_item(field) for _, field in b.fields_of(struct)]
    return b.unless_null(struct, _listed("{", b.array_of(fields, t.STRING), "}"))


def _listed(opening: str, texts: Expr, closing: str) -> Expr:
    return _text("$0 || array_to_string($1, ', ') || $2", t.STRING, opening, texts, closing)
