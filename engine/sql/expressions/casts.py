"""CAST, as Spark does it. DuckDB's own rounds where Spark cuts, and reads and writes other formats."""

from __future__ import annotations

from decimal import Decimal
from functools import partial
from typing import Any

from engine.sql import types as t
from engine.sql.conf import is_ansi, session_zone
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.to_text import to_text
from engine.sql.expressions.typed import Constant, Expr
from engine.sql.values import time_parsing, times
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import duckdb_type
from engine.sql.values.text import MICROSECONDS, MONTHS

DIGITS: dict[t.DataType, int] = {t.BYTE: 3, t.SHORT: 5, t.INT: 10, t.LONG: 20}
_SPACE = "' ' || chr(9) || chr(10) || chr(13)"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_safe = partial(formula, may_raise=False)


def cast(operand: Expr, kind: t.DataType, is_try: bool = False) -> Expr:
    """What cannot be converted fails the query or, for `try_cast` and with ANSI mode off, becomes NULL."""
    source = operand.type
    if source == kind:
        return operand
    if source == t.NULL:  # raise_error has this type too, and must still be computed
        nothing = b.null(kind) if isinstance(operand, Constant) else _safe("CAST($0 AS VARCHAR)", kind, operand)
        return nothing.changed(label=operand.label)
    if isinstance(operand, Constant) and (folded := _folded(operand.value, source, kind)) is not None:
        return Constant(folded, kind).changed(label=operand.label)
    if (direct := _unchecked(operand, kind, is_try)) is not None:
        return direct.changed(label=operand.label)
    # With ANSI mode off Spark wraps an integer that does not fit. Here that is still an error.
    if is_try or (not is_ansi() and (source == t.STRING or isinstance(kind, t.DecimalType))):
        return _attempt(operand, kind).changed(nullable=True, label=operand.label)
    return b.let(operand, partial(_or_fail, kind)).changed(label=operand.label)


def _or_fail(kind: t.DataType, operand: Expr) -> Expr:
    is_text = operand.type == t.STRING
    before = f"[{'CAST_INVALID_INPUT' if is_text else 'CAST_OVERFLOW'}] The value '"
    after = f"' {'is malformed' if is_text else 'does not fit'}, so it cannot be cast to {t.sql_name(kind)}."
    after += " Use try_cast to get NULL for such values."
    template = "coalesce($1, CASE WHEN $0 IS NOT NULL THEN error($2 || CAST($0 AS VARCHAR) || $3) END)"
    nullable = operand.nullable or not isinstance(operand.type, t.IntegralType)
    return formula(template, kind, operand, _attempt(operand, kind), before, after, nullable=nullable)


def _folded(value: Any, source: t.DataType, kind: t.DataType) -> Any:
    """The commonest casts of literals, done at once so that they stay literals."""
    if value is None:
        return None
    if isinstance(source, t.IntegralType | t.DecimalType) and kind == t.DOUBLE:
        return float(value)
    if isinstance(source, t.IntegralType | t.DecimalType) and isinstance(kind, t.DecimalType):
        number = rounded(Decimal(value), kind.scale)
        return number if abs(number) < 10 ** (kind.precision - kind.scale) else None
    if isinstance(source, t.IntegralType) and isinstance(kind, t.IntegralType):
        return value if DIGITS[source] <= DIGITS[kind] or abs(value) < 128 else None
    if source == t.STRING and kind == t.DATE:
        return times.parse_date(value)
    if source == t.STRING and kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ):
        return times.parse_timestamp(session_zone() if kind == t.TIMESTAMP else None, value)
    return None


def _unchecked(operand: Expr, kind: Any, is_try: bool) -> Expr | None:
    """The casts that need no check of their own that the value is well formed, or that it fits."""
    source = operand.type
    match source, kind:
        case _, t.StringType():
            return to_text(operand)
        case t.StringType(), t.BinaryType():
            return _safe("encode($0)", kind, operand)
        case t.NumericType(), t.BooleanType():
            return _safe("$0 <> 0", kind, operand)
        case t.DecimalType(), t.DoubleType() if source.precision > 15:
            return _nearest_double(operand)
        case t.DoubleType(), t.FloatType():
            return _safe("coalesce(TRY_CAST($0 AS FLOAT), $0 * CAST('Infinity' AS DOUBLE))", kind, operand)
        case t.BooleanType(), t.DecimalType():
            return formula("$0", kind, operand, may_raise=kind.precision == kind.scale)
        case (t.NumericType(), t.FloatType() | t.DoubleType()) | (t.BooleanType(), t.NumericType()):
            return _safe("$0", kind, operand)
        case t.IntegralType(), t.IntegralType() if DIGITS[source] < DIGITS[kind]:
            return _safe("$0", kind, operand)
        case t.IntegralType(), t.DecimalType() if DIGITS[source] <= kind.precision - kind.scale:
            return _safe("$0", kind, operand)
        case t.DecimalType(), t.DecimalType() if 0 <= kind.scale - source.scale <= kind.precision - source.precision:
            return _safe("$0", kind, operand)
        case t.TimestampType(), t.DateType() | t.TimestampNTZType():
            return _safe("$0", kind, b.local_time(operand))
        case t.DateType() | t.TimestampNTZType(), t.DateType() | t.TimestampNTZType():
            return _safe("$0", kind, operand)
        case t.DateType() | t.TimestampNTZType(), t.TimestampType():
            return b.instant_of(cast(operand, t.TIMESTAMP_NTZ))
        case t.TimestampType(), t.IntegralType():
            return cast(_safe("epoch_us(date_trunc('second', $0)) // 1000000", t.LONG, operand), kind, is_try)
        case t.TimestampType(), t.NumericType():
            return cast(_safe("epoch_us($0) * 0.000001", t.DecimalType(26, 6), operand), kind, is_try)
        case t.FloatType(), t.TimestampType():
            return cast(cast(operand, t.DOUBLE), kind, is_try)
        case t.DoubleType(), t.TimestampType() if is_try or not is_ansi():
            return formula("make_timestamp(TRY_CAST(trunc($0 * 1000000) AS BIGINT))", kind, operand, nullable=True)
        case t.NumericType(), t.TimestampType():
            return formula("make_timestamp(CAST(trunc($0 * CAST(1000000 AS BIGINT)) AS BIGINT))", kind, operand)
        case t.IntervalType(), t.IntegralType():
            return cast(_safe(f"$0 // {_unit(source)}", t.LONG, operand), kind, is_try)
        case t.IntegralType(), t.IntervalType():
            return formula(f"CAST($0 AS BIGINT) * {_unit(kind)}", kind, operand)
        case t.IntervalType(), t.IntervalType() if type(source) is type(kind):
            unit = 1 if kind.endField == t.DAY_TIME.SECOND else _unit(kind)
            return _safe(f"$0 // {unit} * {unit}", kind, operand)
    return _nested(operand, kind, is_try)


def _nearest_double(decimal: Expr) -> Expr:
    """DuckDB divides by a power of ten. Past 15 digits that may miss the nearest double, which the text gives."""
    by_text = "CAST(CAST($0 AS VARCHAR) AS DOUBLE)"
    if decimal.type.scale > 15:
        return _safe(by_text, t.DOUBLE, decimal)
    is_short = f"abs(CAST($0 AS DOUBLE)) < 9e{15 - decimal.type.scale}"
    sql = f"CASE WHEN {is_short} THEN CAST($0 AS DOUBLE) ELSE {by_text} END"
    return b.let(decimal, partial(_safe, sql, t.DOUBLE))


def _unit(interval: Any) -> int:
    return (MICROSECONDS | MONTHS)[interval.units[interval.endField]]


def _nested(operand: Expr, kind: Any, is_try: bool) -> Expr | None:
    source = operand.type
    if type(source) is not type(kind) or isinstance(kind, t.AtomicType):
        return None
    if t.all_nullable(source) == t.all_nullable(kind):
        return _safe("$0", kind, operand)
    if isinstance(kind, t.ArrayType):
        return _safe("$0", kind, b.each(operand, lambda element: cast(element, kind.elementType, is_try)))
    if isinstance(kind, t.MapType):
        entry = t.StructType().add("key", kind.keyType).add("value", kind.valueType)
        return _safe("$0", kind, b.map_of(cast(b.entries_of(operand), t.ArrayType(entry), is_try)))
    if len(source) != len(kind):
        return None

    def rebuild(struct: Expr) -> Expr:
        fields = [
            (field.name, cast(b.field_of(struct, index), field.dataType, is_try)) for index, field in enumerate(kind)
        ]
        return b.unless_null(struct, b.struct_of(fields))

    return _safe("$0", kind, b.let(operand, rebuild))


def _attempt(operand: Expr, kind: t.DataType) -> Expr:
    """NULL where it cannot be done."""
    target = duckdb_type(kind)
    match operand.type, kind:
        case t.StringType(), t.NumericType() | t.BooleanType():
            return b.once(operand, partial(_read_number_or_boolean, kind))
        case t.StringType(), t.DateType():
            return b.once(operand, _read_date)
        case t.StringType(), t.TimestampType() | t.TimestampNTZType():
            zone = session_zone() if kind == t.TIMESTAMP else None
            return b.in_arrow(time_parsing.parse_timestamps, kind, operand, fixed=(zone,)).changed(may_raise=False)
        case (t.IntegralType(), t.IntegralType()) | (t.IntegralType() | t.DecimalType(), t.DecimalType()):
            return _safe(f"TRY_CAST($0 AS {target})", kind, operand)
        case t.FractionalType(), t.IntegralType():
            return _safe(f"TRY_CAST(trunc($0) AS {target})", kind, operand)
        case t.FractionalType(), t.DecimalType():  # by its digits: 1.005 is a little less than that in binary
            return _safe(f"TRY_CAST(CAST($0 AS VARCHAR) AS {target})", kind, operand)
    raise AnalysisException(
        f"[DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION] `{operand.label}` is {operand.type.simpleString()}, "
        f"which cannot be cast to {kind.simpleString()}."
    )


def _read_number_or_boolean(kind: t.DataType, text: Expr) -> Expr:
    def matching(pattern: str, value: str = "$0") -> str:
        number = f"TRY_CAST({value} AS {duckdb_type(kind)})"
        return rf"CASE WHEN regexp_full_match($0, '\s*(?:{pattern})\s*') THEN {number} END"

    match kind:
        case t.IntegralType() if is_ansi():
            return _safe(matching(r"[+-]?\d+"), kind, text)
        case t.IntegralType():
            return _safe(matching(r"[+-]?\d+(\.\d*)?", "split_part($0, '.', 1)"), kind, text)
        case t.DecimalType():
            return _safe(matching(_NUMBER), kind, text)
        case t.FractionalType():
            suffixed = matching(f"{_NUMBER}[dDfF]", f"rtrim($0, 'dDfF' || {_SPACE})")
            return _safe(f"coalesce({matching(f'{_NUMBER}|(?i)[+-]?inf(inity)?|nan')}, {suffixed})", kind, text)
    word = r"lower(regexp_replace($0, '^[\x00- \x7f]+|[\x00- \x7f]+$', '', 'g'))"
    yes, no = "('t', 'true', 'y', 'yes', '1')", "('f', 'false', 'n', 'no', '0')"
    return _safe(f"CASE WHEN {word} IN {yes} THEN true WHEN {word} IN {no} THEN false END", kind, text)


def _read_date(text: Expr) -> Expr:
    """DuckDB reads the usual form, and a kernel the rest."""
    usual = r"\d{4}-\d\d-\d\d(?:[ T].*)?"
    by_kernel = b.in_arrow(time_parsing.parse_dates, t.DATE, text).changed(may_raise=False)
    sql = "CASE WHEN regexp_full_match($0, $1) THEN TRY_CAST(left($0, 10) AS DATE) WHEN $0 IS NOT NULL THEN $2 END"
    return _safe(sql, t.DATE, text, usual, by_kernel)
