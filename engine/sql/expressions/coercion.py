"""Which types meet in which, by the rules of Spark's ANSI mode."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from engine.sql import types as t
from engine.sql.conf import is_ansi
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import DIGITS, cast
from engine.sql.expressions.typed import Constant, Expr

TIMES = [t.DATE, t.TIMESTAMP_NTZ, t.TIMESTAMP]
_TIME_CLASSES = (t.DateType, t.TimestampNTZType, t.TimestampType)
# The casts that Spark makes unasked: from the type that an argument has, to the one that its function takes.
IMPLICIT_CASTS: list[tuple[Any, Any]] = [
    (t.NullType, t.DataType),
    (t.AtomicType, t.StringType),
    (t.StringType, t.DataType),
    (t.NumericType, t.NumericType),
    (_TIME_CLASSES, _TIME_CLASSES),
]


def mismatch(operand: Expr, wanted: str) -> AnalysisException:
    return AnalysisException(
        f"[DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE] `{operand.label}` is {operand.type.simpleString()}, "
        f"where {wanted} is needed."
    )


def as_decimal(kind: Any) -> t.DecimalType:
    return kind if isinstance(kind, t.DecimalType) else t.DecimalType(DIGITS[kind], 0)


def decimal_type_of(operand: Expr) -> t.DecimalType:
    """An integer literal counts for only the digits that it has."""
    if isinstance(operand, Constant) and isinstance(operand.value, int):
        return t.DecimalType(len(str(abs(operand.value))), 0)
    return as_decimal(operand.type)


def wider(one: Any, other: Any) -> t.DataType | None:
    kinds = (one, other)
    if one == other or t.NULL in kinds:
        return other if one == t.NULL else one
    if t.STRING in kinds:
        rest = other if one == t.STRING else one
        if isinstance(rest, t.IntervalType) or not isinstance(rest, t.AtomicType):
            return None
        if not is_ansi():
            return t.STRING
        return t.LONG if isinstance(rest, t.IntegralType) else t.DOUBLE if isinstance(rest, t.NumericType) else rest
    if isinstance(one, t.NumericType) and isinstance(other, t.NumericType):
        return _wider_number(one, other)
    if one in TIMES and other in TIMES:
        return max(kinds, key=TIMES.index)
    return _wider_of_a_kind(one, other) if type(one) is type(other) else None


def _wider_number(*kinds: t.DataType) -> t.DataType:
    if t.FLOAT in kinds or t.DOUBLE in kinds:
        return t.DOUBLE
    if all(isinstance(kind, t.IntegralType) for kind in kinds):
        return max(kinds, key=DIGITS.__getitem__)
    decimals = [as_decimal(kind) for kind in kinds]
    integer_digits = max(decimal.precision - decimal.scale for decimal in decimals)
    scale = min(max(decimal.scale for decimal in decimals), 38 - integer_digits)
    return t.DecimalType(integer_digits + scale, scale)


def _wider_of_a_kind(one: Any, other: Any) -> t.DataType | None:
    match one:
        case t.IntervalType():
            return type(one)(min(one.startField, other.startField), max(one.endField, other.endField))
        case t.ArrayType() if (element := wider(one.elementType, other.elementType)) is not None:
            return t.ArrayType(element, one.containsNull or other.containsNull)
        case t.MapType():
            key, value = wider(one.keyType, other.keyType), wider(one.valueType, other.valueType)
            if key is not None and value is not None:
                return t.MapType(key, value, one.valueContainsNull or other.valueContainsNull)
        case t.StructType() if len(one) == len(other):
            merged: list[Any] = [wider(a.dataType, b.dataType) for a, b in zip(one, other)]
            if None not in merged:
                return t.StructType(
                    [t.StructField(a.name, kind, a.nullable or b.nullable) for a, b, kind in zip(one, other, merged)]
                )
    return None


def common_type(operands: Sequence[Expr]) -> Any:
    kind: t.DataType | None = t.NULL
    for operand in operands:
        if (kind := wider(kind, operand.type)) is None:
            described = ", ".join(f"`{shown.label}` ({shown.type.simpleString()})" for shown in operands[:6])
            raise AnalysisException(f"[DATATYPE_MISMATCH.DATA_DIFF_TYPES] No one type can hold all of {described}.")
    return kind


def unified(*operands: Expr) -> list[Expr]:
    kind = common_type(operands)
    return [cast(operand, kind) for operand in operands]


def comparable(*operands: Expr) -> list[Expr]:
    others = [operand for operand in operands if operand.type not in (t.STRING, t.NULL)]
    if others and not is_ansi():  # the older rule: text takes the type of what it is compared with
        operands = tuple(cast(side, common_type(others)) if side.type == t.STRING else side for side in operands)
    return [orderable(operand) for operand in unified(*operands)]


def orderable(operand: Expr) -> Expr:
    if operand.type == t.CALENDAR_INTERVAL:
        raise AnalysisException("[DATATYPE_MISMATCH.INVALID_ORDERING_TYPE] Months and days cannot be compared.")
    if has_map(operand.type):
        raise mismatch(operand, "a type that can be compared")
    return operand


def has_map(kind: t.DataType) -> bool:
    return "map<" in kind.simpleString()


def sortable(operand: Expr) -> Expr:
    """Within a struct or an array Spark puts NULL first and DuckDB last, so each part gets a flag before it."""

    def flagged(part: Expr) -> Expr:
        is_present = b.formula("$0 IS NOT NULL", t.BOOLEAN, part, nullable=False)
        return b.struct_of([("is present", is_present), ("value", sortable(part))]) if part.nullable else sortable(part)

    def flagged_fields(struct: Expr) -> Expr:
        return b.unless_null(
            struct, b.struct_of((name, flagged(field)) for name, field in b.fields_of(struct.changed(nullable=False)))
        )

    if isinstance(orderable(operand).type, t.ArrayType):
        return b.each(operand, flagged).changed(label=operand.label)
    return (
        b.let(operand, flagged_fields).changed(label=operand.label)
        if isinstance(operand.type, t.StructType)
        else operand
    )


def coerced(operand: Expr, kind: t.DataType) -> Expr:
    """An argument in the type that a function takes, if Spark converts to that without being asked."""
    source = operand.type
    is_implicit = any(isinstance(source, given) and isinstance(kind, taken) for given, taken in IMPLICIT_CASTS)
    if source != kind and not is_implicit:
        raise mismatch(operand, kind.simpleString())
    return cast(operand, kind)


def coerced_to_one_of(operand: Expr, *kinds: t.DataType) -> Expr:
    """For a function that takes any of these types. An argument of another is converted to the first."""
    return operand if operand.type in kinds else coerced(operand, kinds[0])


def bytes_or_text(operand: Expr) -> Expr:
    """As bytes. What is neither is first written as text."""
    return cast(coerced_to_one_of(operand, t.STRING, t.BINARY), t.BINARY)


def numeric(operand: Expr) -> Expr:
    return operand if isinstance(operand.type, t.NumericType) else coerced(operand, t.DOUBLE)


def integral(operand: Expr) -> Expr:
    if isinstance(operand.type, t.FractionalType):
        raise mismatch(operand, "a whole number")
    return operand if isinstance(operand.type, t.IntegralType) else coerced(operand, t.LONG)


def condition(operand: Expr) -> Expr:
    if operand.type not in (t.BOOLEAN, t.NULL):
        raise mismatch(operand, "a condition")
    return cast(operand, t.BOOLEAN)


def an_array(operand: Expr) -> Expr:
    if not isinstance(operand.type, t.ArrayType | t.NullType):
        raise mismatch(operand, "an array")
    return cast(operand, t.ArrayType(t.NULL)) if operand.type == t.NULL else operand


def a_map(operand: Expr) -> Expr:
    if not isinstance(operand.type, t.MapType):
        raise mismatch(operand, "a map")
    return operand
