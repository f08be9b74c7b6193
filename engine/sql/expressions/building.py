"""Small pieces from which typed expressions are built."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any

import numpy as np

from engine.sql import types as t
from engine.sql.conf import in_effect, session_zone
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.execution.database import evaluate
from engine.sql.expressions.typed import (
    AggregateCall,
    Constant,
    Expr,
    Formula,
    Helper,
    HelperCall,
    Lambda,
    Opaque,
    Outer,
    SortKey,
    Variable,
)
from engine.sql.values import conversion, zones
from engine.sql.values.layout import duckdb_type
from engine.sql.values.text import as_text

_NUMPY = {np.int8: t.BYTE, np.int16: t.SHORT, np.int32: t.INT, np.int64: t.LONG, np.float32: t.FLOAT}
_LITERALS = {
    type(None): t.NULL,
    bool: t.BOOLEAN,
    float: t.DOUBLE,
    str: t.STRING,
    bytes: t.BINARY,
    bytearray: t.BINARY,
    datetime: t.TIMESTAMP,
    date: t.DATE,
    timedelta: t.DAY_TIME,
}


def literal(value: Any) -> Constant:
    kind: t.DataType | None = _NUMPY.get(type(value))
    value = value.item() if isinstance(value, np.generic) else value
    kind = kind or next((_LITERALS[base] for base in type(value).__mro__ if base in _LITERALS), None)
    if not kind and isinstance(value, int) and -(2**63) <= value < 2**63:
        kind = t.INT if -(2**31) <= value < 2**31 else t.LONG
    elif not kind and isinstance(value, int | Decimal):
        _, digits, exponent = (value := Decimal(value)).as_tuple()
        kind = t.DecimalType(max(len(digits) + max(0, int(exponent)), -int(exponent)), max(0, -int(exponent)))
    elif not kind:
        raise PySparkTypeError(f"[UNSUPPORTED_FEATURE.LITERAL_TYPE] A {type(value).__name__} cannot be a literal.")
    return constant(conversion.storer(kind)(value), kind)


def constant(stored: Any, kind: t.DataType) -> Constant:
    label = as_text(stored, kind, session_zone() if kind == t.TIMESTAMP else UTC)
    if kind in (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ) and stored is not None:
        label = f"{t.sql_name(kind)} '{label}'"
    return Constant(stored, kind).changed(label=f"X'{stored.hex().upper()}'" if isinstance(stored, bytes) else label)


TRUE, FALSE = literal(True), literal(False)


def null(kind: t.DataType) -> Constant:
    return Constant(None, kind)


def formula(
    template: str, kind: t.DataType, *operands: Any, nullable: bool | None = None, may_raise: bool = True
) -> Expr:
    """Operands that are not expressions become literals. Unless it is said, it is nullable if any operand is.

    The optimizer has more freedom with a formula that is known not to raise an error for any row.
    """
    children = [operand if isinstance(operand, Expr) else literal(operand) for operand in operands]
    if not isinstance(kind, t.BooleanType | t.StringType):  # DuckDB's idea of the type is often not Spark's
        template = f"CAST({template} AS {duckdb_type(kind)})"
    if nullable is None:
        nullable = any(child.nullable for child in children)
    return Formula(template, kind, nullable, children, may_raise)


def places(count: int, separator: str = ", ", start: int = 0) -> str:
    return separator.join(f"${index}" for index in range(start, start + count))


def in_python(
    function: Callable[..., Any],
    kind: t.DataType,
    *operands: Expr,
    fixed: tuple[Any, ...] = (),
    takes_nulls: bool = False,
) -> Expr:
    """`function(*fixed, *operands)` for each row. Unless it takes NULLs, any NULL gives NULL."""
    helper = Helper(function, fixed, tuple(operand.type for operand in operands), kind, takes_nulls)
    return HelperCall(helper, any(operand.nullable for operand in operands), operands)


def in_arrow(function: Callable[..., Any], kind: t.DataType, *operands: Expr, fixed: tuple[Any, ...] = ()) -> Expr:
    """A kernel: `function(*fixed, *arrays)` gives an Arrow array for up to 2,048 rows at once, NULLs and all."""
    parameters = tuple(operand.type for operand in operands)
    helper = Helper(function, fixed, parameters, kind, takes_nulls=True, takes_arrays=True)
    return HelperCall(helper, any(operand.nullable for operand in operands), operands)


def function_of(kinds: Sequence[tuple[t.DataType, bool]], body: Callable[..., Expr]) -> Lambda:
    variables = [Variable(kind, nullable) for kind, nullable in kinds]
    return Lambda(variables, body(*variables))


def each(array: Expr, body: Callable[..., Expr], indexed: bool = False) -> Expr:
    """The array of `body(element)` or, with a position that starts at 1, of `body(element, position)`."""
    parameters = [(array.type.elementType, array.type.containsNull)]
    if indexed:
        parameters.append((t.LONG, False))
    function = function_of(parameters, body)
    kind = t.ArrayType(function.type, function.nullable)
    result = formula("list_transform($0, $1)", kind, array, function, nullable=array.nullable, may_raise=False)
    return result.changed(length=array.length)


def let(value: Expr, body: Callable[[Expr], Expr]) -> Expr:
    """`body(value)`, for a body that uses it many times. Without this, nested calls would grow exponentially."""
    return body(value) if value.weight <= 8 else once(value, body)


def once(value: Expr, body: Callable[[Expr], Expr]) -> Expr:
    """As `let`, for a value that may be costly however small it is, such as a text from a regular expression."""
    if not value.children:
        return body(value)
    function = function_of([(value.type, value.nullable)], body)
    return formula(
        "list_transform([$0], $1)[1]", function.type, value, function, nullable=function.nullable, may_raise=False
    )


def array_of(items: Sequence[Expr], kind: t.DataType) -> Expr:
    array = t.ArrayType(kind, any(item.nullable for item in items))
    return formula(f"[{places(len(items))}]", array, *items, nullable=False, may_raise=False).changed(length=len(items))


def struct_of(fields: Iterable[tuple[str, Expr]]) -> Expr:
    fields = list(fields)
    kind = t.StructType([t.StructField(name, value.type, value.nullable) for name, value in fields])
    template = ", ".join(f"f{index} := ${index}" for index in range(len(fields)))
    return Formula(f"struct_pack({template})", kind, False, [value for _, value in fields], may_raise=False)


def field_of(struct: Expr, index: int) -> Expr:
    field = struct.type.fields[index]
    return formula(
        f"($0).f{index}", field.dataType, struct, nullable=struct.nullable or field.nullable, may_raise=False
    )


def fields_of(struct: Expr) -> list[tuple[str, Expr]]:
    return [(name, field_of(struct, index).changed(label=name)) for index, name in enumerate(struct.type.names)]


def entries_of(mapping: Expr) -> Expr:
    kind = mapping.type
    entry = t.StructType().add("key", kind.keyType, False).add("value", kind.valueType, kind.valueContainsNull)
    template = "list_transform(map_entries($0), lambda e: struct_pack(f0 := e.key, f1 := e.value))"
    return formula(template, t.ArrayType(entry, False), mapping)


def map_of(entries: Expr) -> Expr:
    key, value = entries.type.elementType.fields
    sql = "map_from_entries($0)"
    if str(in_effect().get("spark.sql.mapKeyDedupPolicy")).upper() == "LAST_WIN":
        firsts = "list_filter($0, lambda e, i: list_position(list_transform($0, lambda o: o.f0), e.f0) = i)"
        sql = f"map_from_entries(list_transform({firsts}, lambda e: list_filter($0, lambda o: o.f0 = e.f0)[-1]))"
    return formula(sql, t.MapType(key.dataType, value.dataType, value.nullable), entries)


def unless_null(operand: Expr, result: Expr) -> Expr:
    if not operand.nullable:
        return result
    return formula("CASE WHEN $0 IS NOT NULL THEN $1 END", result.type, operand, result, may_raise=False)


def conjunction(conditions: Sequence[Expr], operator: str = "and") -> Expr:
    if len(conditions) < 2:
        return conditions[0] if conditions else TRUE
    joined = formula(places(len(conditions), f" {operator} "), t.BOOLEAN, *conditions, may_raise=False)
    label = f" {operator.upper()} ".join(condition.label for condition in conditions)
    return joined.changed(operator=operator, label=f"({label})")


def conjuncts(condition: Expr | None, operator: str = "and") -> list[Expr]:
    if condition is None or (condition is TRUE and operator == "and"):
        return []
    if condition.operator != operator:
        return [condition]
    return [part for child in condition.children for part in conjuncts(child, operator)]


def sort_bytes(keys: Sequence[Expr]) -> Expr:
    """Bytes that compare as the keys do. DuckDB would pack short keys into a number, but not with a text among them."""
    sort_keys = [key for key in (*keys, SortKey(literal(""))) if isinstance(key, SortKey)]
    arguments = ", ".join(f"${index}, '{key.direction}'" for index, key in enumerate(sort_keys))
    return formula(f"create_sort_key({arguments})", t.BINARY, *(key.children[0] for key in sort_keys))


def is_constant(expression: Expr) -> bool:
    if expression.references or expression.contains(Opaque, AggregateCall, Outer):
        return False
    return all(node.names for node in expression.walk() if isinstance(node, Variable))


def value_of(expression: Expr, what: str = "This argument") -> Any:
    """The stored value of an expression that is the same for every row."""
    if isinstance(expression, Constant):
        return expression.value
    if not is_constant(expression):
        raise AnalysisException(
            f"[DATATYPE_MISMATCH.NON_FOLDABLE_INPUT] {what} must be a constant, and `{expression.label}` is not."
        )
    return evaluate([expression]).column(0)[0].as_py()


def local_time(instant: Expr, zone: tzinfo | None = None) -> Expr:
    """The time on a clock in the zone, which by default is the session's."""
    return _shifted(instant, zone or session_zone(), towards_clock=True)


def instant_of(clock: Expr, zone: tzinfo | None = None) -> Expr:
    return _shifted(clock, zone or session_zone(), towards_clock=False)


def _shifted(moment: Expr, zone: tzinfo, towards_clock: bool) -> Expr:
    kind, sign = (t.TIMESTAMP_NTZ, "+") if towards_clock else (t.TIMESTAMP, "-")
    if not isinstance(zone, timezone):  # DuckDB's own zones take three times as long
        return in_arrow(zones.shifted, kind, moment, fixed=(towards_clock, zone)).changed(may_raise=False)
    seconds = int(zone.utcoffset(None).total_seconds())
    return formula(f"$0 {sign} to_seconds({seconds})" if seconds else "$0", kind, moment, may_raise=False)
