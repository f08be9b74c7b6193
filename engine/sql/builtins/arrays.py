"""Functions of arrays."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins import text_kernels
from engine.sql.builtins.kernels import kernel, numbers_of, valid_rows, validity_of
from engine.sql.builtins.registry import apply, builtin, template
from engine.sql.builtins.text import joined
from engine.sql.conf import is_ansi
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import TIMES, an_array, coerced, common_type, integral, mismatch, sortable, unified
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.types import BOOLEAN, INT, STRING
from engine.sql.values.layout import from_numpy

_HAS_NULL = "len(list_filter({}, lambda x: x IS NULL)) > 0"


@builtin("array")
def array(*items: Expr) -> Expr:
    return b.array_of(unified(*items), common_type(items))


@builtin("size cardinality array_size")
def size(collection: Expr) -> Expr:
    if isinstance(collection.type, t.MapType):
        sql = "cardinality($0)"
    else:
        sql = "len($0)"
        collection = an_array(collection)
    if is_ansi():
        return formula(sql, INT, collection)
    return formula(f"coalesce({sql}, -1)", INT, collection, nullable=False)


def _with_element(items: Expr, value: Expr) -> tuple[Expr, Expr]:
    """An array and a value, in the type that holds both."""
    kind = common_type([Attribute(f"an element of {items.label}", items.type.elementType), value])
    both = (items.type.elementType, value.type)
    if t.FLOAT in both and any(isinstance(each, t.IntegralType) for each in both):
        kind = t.FLOAT  # here Spark takes the tightest type, where arithmetic would take a double
    return cast(items, t.ArrayType(kind, items.type.containsNull)), cast(value, kind)


def _of_array_and_value(items: Expr, value: Expr, *, sql: str, result: t.DataType | None, adds: bool = False) -> Expr:
    items, value = _with_element(items, value)
    if adds:
        return formula(sql, t.ArrayType(value.type), items, value, nullable=items.nullable)
    return formula(
        f"CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN {sql} END", result or items.type, items, value, nullable=True
    )


for _name, _result, _sql in [
    (
        "array_contains",
        BOOLEAN,
        f"CASE WHEN list_contains($0, $1) THEN true WHEN NOT {_HAS_NULL.format('$0')} THEN false END",
    ),
    ("array_position", t.LONG, "coalesce(list_position($0, $1), 0)"),
    ("array_remove", None, "list_filter($0, lambda x: x IS DISTINCT FROM $1)"),
]:
    builtin(_name, an_array, None)(partial(_of_array_and_value, sql=_sql, result=_result))
for _name, _sql in {"array_append": "$0 || [$1]", "array_prepend": "[$1] || $0"}.items():
    builtin(_name, an_array, None)(partial(_of_array_and_value, sql=_sql, result=None, adds=True))


def _of_two_arrays(left: Expr, right: Expr, *, sql: str, is_set: bool = True) -> Expr:
    left, right = unified(left, right)
    result = formula(
        f"CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN {sql} END", left.type if is_set else BOOLEAN, left, right
    )
    return b.let(result, partial(apply, "array_distinct")) if is_set else result.changed(nullable=True)


builtin("array_union", an_array)(partial(_of_two_arrays, sql="$0 || $1"))
builtin("array_intersect", an_array)(
    partial(_of_two_arrays, sql="list_filter($0, lambda x: list_position($1, x) IS NOT NULL)")
)
builtin("array_except", an_array)(
    partial(_of_two_arrays, sql="list_filter($0, lambda x: list_position($1, x) IS NULL)")
)
_NULL_MAY_MATCH = f"len($0) > 0 AND len($1) > 0 AND {_HAS_NULL.format('$0 || $1')}"
builtin("arrays_overlap", an_array)(
    partial(
        _of_two_arrays,
        sql=f"CASE WHEN list_has_any($0, $1) THEN true WHEN NOT ({_NULL_MAY_MATCH}) THEN false END",
        is_set=False,
    )
)
template("array_compact", [an_array], None, "list_filter($0, lambda x: x IS NOT NULL)")
template(
    "slice",
    [an_array, INT, INT],
    None,
    "CASE WHEN $1 = 0 OR $2 < 0 THEN error('[INVALID_PARAMETER_VALUE] A slice starts from 1 or -1, "
    "and its length is not negative.') "
    "WHEN $1 < -len($0) THEN $0[1:0] WHEN $1 < 0 THEN $0[$1:][1:$2] ELSE $0[$1:CAST($1 AS BIGINT) + $2 - 1] END",
)


def _first_of_each(arrays: pa.Array) -> pa.Array:
    """A kernel that keeps the first of the equal elements in each array."""
    elements = arrays.flatten()
    if not len(elements):
        return arrays
    lengths = np.where(valid_rows(arrays), np.diff(numbers_of(arrays.offsets)), 0)
    owners = np.repeat(np.arange(len(arrays)), lengths)
    codes = numbers_of(elements.dictionary_encode(null_encoding="encode").indices)
    _, firsts = np.unique(owners * len(elements) + codes, return_index=True)
    firsts.sort()
    offsets = np.searchsorted(owners[firsts], np.arange(len(arrays) + 1)).astype(np.int32)
    buffers = [validity_of(arrays), pa.py_buffer(offsets)]
    return pa.Array.from_buffers(arrays.type, len(arrays), buffers, children=[elements.take(from_numpy(firsts))])


@builtin("array_distinct", an_array)
def array_distinct(items: Expr) -> Expr:
    """DuckDB's list_distinct would drop NULLs and change the order, and searching for each element is quadratic."""
    if isinstance(items.type.elementType, t.IntegralType | t.StringType | t.DateType):
        return kernel(_first_of_each, items.type, items)
    return formula("list_filter($0, lambda x, i: list_position($0, x) = i)", items.type, items)


def _extreme(items: Expr, *, name: str) -> Expr:
    if isinstance(items.type.elementType, t.AtomicType):
        return formula(f"list_{name}($0)", items.type.elementType, items, nullable=True)
    return at(in_order(items, "ASC" if name == "min" else "DESC", "LAST"), b.literal(1))


builtin("array_min", an_array)(partial(_extreme, name="min"))
builtin("array_max", an_array)(partial(_extreme, name="max"))


def in_order(items: Expr, direction: str, nulls: str) -> Expr:
    """The array, sorted. `direction` is ASC or DESC, and `nulls` is FIRST or LAST."""
    if isinstance(items.type.elementType, t.AtomicType):
        return formula(f"list_sort($0, '{direction}', 'NULLS {nulls}')", items.type, items)

    def keyed(item: Expr) -> Expr:
        return b.unless_null(item, b.struct_of([("key", sortable(item)), ("item", item)]))

    return formula(
        f"list_transform(list_sort($0, '{direction}', 'NULLS {nulls}'), lambda e: e.f1)",
        items.type,
        b.each(items, keyed),
    )


@builtin("sort_array", an_array, BOOLEAN, defaults=[True])
def sort_array(items: Expr, ascending: Expr) -> Expr:
    if b.value_of(ascending, "The direction"):
        return in_order(items, "ASC", "FIRST")
    return in_order(items, "DESC", "LAST")


@builtin("array_join", an_array, STRING)
def array_join(items: Expr, separator: Expr, for_null: Expr | None = None) -> Expr:
    texts = b.each(items, lambda item: apply("coalesce", coerced(item, STRING), for_null))
    return joined(apply("array_compact", texts), separator)


@builtin("array_repeat", None, INT)
def array_repeat(value: Expr, count: Expr) -> Expr:
    return formula(
        "list_transform(range($1), lambda i: $0)",
        t.ArrayType(value.type, value.nullable),
        value,
        count,
        nullable=count.nullable,
    )


@builtin("flatten", an_array)
def flatten(arrays: Expr) -> Expr:
    if not isinstance(arrays.type.elementType, t.ArrayType):
        raise mismatch(arrays, "an array of arrays")
    sql = f"CASE WHEN NOT {_HAS_NULL.format('$0')} THEN flatten($0) END"
    return formula(sql, arrays.type.elementType, arrays, nullable=arrays.nullable or arrays.type.containsNull)


@builtin("concat")
def concat(*parts: Expr) -> Expr:
    if any(isinstance(part.type, t.ArrayType) for part in parts) or {part.type for part in parts} == {t.BINARY}:
        operands = unified(*parts)
    else:
        operands = [coerced(part, STRING) for part in parts] or [b.literal("")]
    return formula(b.places(len(operands), " || "), operands[0].type, *operands, may_raise=False)


@builtin("reverse")
def reverse(value: Expr) -> Expr:
    if isinstance(value.type, t.ArrayType):
        return formula("list_reverse($0)", value.type, value)
    if value.type == t.BINARY:
        return formula("unhex(regexp_replace(reverse(hex($0)), '(.)(.)', '\\2\\1', 'g'))", t.BINARY, value)
    return kernel(text_kernels.reverse, STRING, coerced(value, STRING))


def longest(*arrays: Expr) -> Expr:
    """The positions of the longest of the arrays, from 1. It is NULL if any of them is."""
    lengths = [f"len(${index})" for index in range(len(arrays))]
    sql = f"CASE WHEN {' + '.join(lengths)} IS NOT NULL THEN generate_series(1, greatest({', '.join(lengths)})) END"
    return formula(sql, t.ArrayType(t.LONG, False), *arrays)


def at(items: Expr, position: Expr) -> Expr:
    """The element at a position that counts from 1, or NULL if there is none."""
    return formula("($0)[$1]", items.type.elementType, items, position, nullable=True)


@builtin("arrays_zip", an_array)
def arrays_zip(first: Expr, *rest: Expr) -> Expr:
    arrays = (first, *rest)
    names = [field_name(items, str(index)) for index, items in enumerate(arrays)]

    def elements_at(position: Expr) -> Expr:
        return b.struct_of((name, at(items, position)) for name, items in zip(names, arrays))

    return b.each(longest(*arrays), elements_at)


def field_name(value: Expr, otherwise: str) -> str:
    """The name that a column, a field or an alias gives to its place in a struct."""
    return getattr(value, "name", otherwise)


@builtin("sequence")
def sequence(start: Expr, stop: Expr, step: Expr | None = None) -> Expr:
    if start.type in TIMES:
        return _sequence_of_times(start, stop, step)
    length = _length_of_sequence(start, stop, step)
    step = step or formula("CASE WHEN $0 <= $1 THEN 1 ELSE -1 END", t.BYTE, *unified(start, stop))
    bounds = unified(*map(integral, (start, stop, step)))
    wrong = "error('[ILLEGAL_SEQUENCE_BOUNDARIES] The step of a sequence must lead from its start to its stop.')"
    sql = (
        f"CASE WHEN $0 = $1 THEN [$0] WHEN sign($1 - CAST($0 AS HUGEINT)) <> sign($2) THEN {wrong} ELSE "
        "generate_series($0, $1, $2) END"
    )
    return formula(sql, t.ArrayType(bounds[0].type, False), *bounds).changed(length=length)


def _length_of_sequence(start: Expr, stop: Expr, step: Expr | None) -> int | None:
    """For the planner's estimate, if all three are written as numbers."""
    first, last, stride = [getattr(bound, "value", None) for bound in (start, stop, step or b.literal(1))]
    if isinstance(first, int) and isinstance(last, int) and isinstance(stride, int) and stride:
        return abs(last - first) // abs(stride) + 1
    return None


def _sequence_of_times(start: Expr, stop: Expr, step: Expr | None) -> Expr:
    start, stop = unified(start, stop)
    if step is None:
        sql = "generate_series($0, $1, CASE WHEN $0 <= $1 THEN INTERVAL 1 DAY ELSE -INTERVAL 1 DAY END)"
    elif isinstance(step.type, t.YearMonthIntervalType):
        # Each is counted from the start, so that the 31st comes back after a short month.
        series = "generate_series($0, $1, to_months($2))"
        from_start = f"list_transform({series}, lambda x, i: $0 + to_months(CAST($2 * (i - 1) AS INTEGER)))"
        sql = f"list_filter({from_start}, lambda x: x BETWEEN least($0, $1) AND greatest($0, $1))"
    elif isinstance(step.type, t.IntervalType):
        sql = "generate_series($0, $1, to_microseconds($2))"
    else:
        raise mismatch(step, "an interval")
    operands = [cast(start, t.TIMESTAMP_NTZ), cast(stop, t.TIMESTAMP_NTZ)]
    if step is not None:
        operands.append(step)
    return cast(formula(sql, t.ArrayType(t.TIMESTAMP_NTZ, False), *operands), t.ArrayType(start.type, False))


@builtin("array_insert", an_array, INT, None)
def array_insert(items: Expr, position: Expr, value: Expr) -> Expr:
    """A position past either end fills the gap with NULLs."""
    items, value = _with_element(items, value)
    gap = "list_resize($0[1:0], greatest(abs(CAST($1 AS BIGINT)) - 1 - len($0), 0))"
    before_the_end = "greatest(len($0) + $1 + 1, 0)"
    sql = (
        "CASE WHEN $0 IS NULL OR $1 IS NULL THEN NULL "
        "WHEN $1 = 0 THEN error('[INVALID_INDEX_OF_ZERO] Positions count from 1, or back from -1.') "
        f"WHEN $1 > 0 THEN $0[1:$1 - 1] || {gap} || [$2] || $0[$1:] "
        f"ELSE $0[1:{before_the_end}] || [$2] || {gap} || $0[{before_the_end} + 1:] END"
    )
    return formula(sql, t.ArrayType(value.type), items, position, value, nullable=items.nullable or position.nullable)
