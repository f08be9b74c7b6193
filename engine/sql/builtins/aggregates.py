"""Aggregates. Each is a formula over a few that can be computed for parts of a group and then merged."""

from __future__ import annotations

from functools import partial

from engine.sql import types as t
from engine.sql.builtins.arithmetic import decimal_arithmetic, signed
from engine.sql.builtins.registry import apply, builtin
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import an_array, condition, integral, orderable, sortable
from engine.sql.expressions.typed import AggregateCall, Expr, Grouping
from engine.sql.types import BOOLEAN, DOUBLE, LONG

_JOIN_LISTS = "coalesce(flatten(list($0)$w), [])"


def _self_merging(name: str, value: Expr, kind: t.DataType | None = None) -> AggregateCall:
    """An aggregate that also merges its own partial results, as the sum of sums is the sum."""
    call = AggregateCall(f"{name}($0)$w", f"{name}($0)$w", kind or value.type, True, [value])
    return call.changed(function=name, skips_nulls=True)


def _not_null(value: Expr) -> Expr:
    return apply("isnotnull", value)


@builtin("count")
def count(first: Expr, *rest: Expr) -> Expr:
    counted = f"CASE WHEN {b.places(1 + len(rest), ' IS NOT NULL AND ')} IS NOT NULL THEN 1 END" if rest else "$0"
    call = AggregateCall(f"count({counted})$w", "coalesce(sum($0)$w, 0)", LONG, False, [first, *rest])
    return call.changed(function="count", skips_nulls=True)


builtin("count_if", condition)(lambda test: count(formula("nullif($0, false)", BOOLEAN, test)))


def count_distinct(value: Expr) -> Expr:
    over_window = AggregateCall("count(DISTINCT $0)$w", "any_value($0)$w", LONG, False, [value])
    return count(value).changed(distinct=True, over_window=over_window.changed(is_splittable=False))


def _summable(operand: Expr) -> Expr:
    """A timestamp counts as its seconds."""
    return cast(operand, DOUBLE) if operand.type == t.TIMESTAMP else signed(operand)


@builtin("sum", _summable)
def total(value: Expr) -> Expr:
    kind = value.type
    if isinstance(kind, t.DecimalType):
        kind = t.DecimalType(min(38, kind.precision + 10), kind.scale)
    elif isinstance(kind, t.IntegralType):
        kind = LONG
    elif kind == t.FLOAT:
        kind = DOUBLE
    return _self_merging("sum", value, kind)


@builtin("avg mean", _summable)
def average(value: Expr, *, is_try: bool = False) -> Expr:
    kind = value.type
    if isinstance(kind, t.DecimalType):
        result = t.DecimalType(min(38, kind.precision + 4), min(38, kind.scale + 4))
        return decimal_arithmetic("/", try_total(value) if is_try else total(value), count(value), result, is_try)
    if isinstance(kind, t.IntervalType):
        return formula("round($0 / $1)", type(kind)(), total(value), count(value))
    value = cast(value, DOUBLE)
    return formula("$0 / $1", DOUBLE, total(value), count(value))


builtin("try_avg", _summable)(partial(average, is_try=True))


@builtin("try_sum", _summable)
def try_total(value: Expr) -> Expr:
    """Whole numbers are summed as decimals, which have room for any sum of them."""
    if isinstance(value.type, t.IntegralType):
        return cast(total(cast(value, t.DecimalType(20, 0))), LONG, is_try=True)
    if isinstance(value.type, t.DecimalType) and total(value).type.precision < value.type.precision + 10:
        return _total_in_halves(value)
    return total(value)


def _total_in_halves(value: Expr) -> Expr:
    """A decimal's first and last 19 digits are summed apart, so that only putting them together can overflow."""
    digits = "CAST(replace(CAST($0 AS VARCHAR), '.', '') AS HUGEINT)"
    half = f"CAST('{10**19}' AS HUGEINT)"
    high, low = (total(formula(f"{digits} {operator} {half}", t.DecimalType(28, 0), value)) for operator in ("//", "%"))
    fits = "abs(CAST($0 AS DOUBLE) * 1e19 + CAST($1 AS DOUBLE)) < 1.5e38"
    whole = f"CAST(CAST($0 AS HUGEINT) * {half} + CAST($1 AS HUGEINT) AS VARCHAR) || 'e-{value.type.scale}'"
    text = formula(f"CASE WHEN {fits} THEN {whole} END", t.STRING, high, low, nullable=True)
    return cast(text, total(value).type, is_try=True)


def _register_self_merging(names: str, duckdb_name: str, takes: object) -> None:
    builtin(names, takes)(lambda value: _self_merging(duckdb_name, value))


_register_self_merging("bit_and", "bit_and", integral)
_register_self_merging("bit_or", "bit_or", integral)
_register_self_merging("bit_xor", "bit_xor", integral)
_register_self_merging("bool_and every", "bool_and", condition)
_register_self_merging("bool_or some any", "bool_or", condition)
_register_self_merging("product", "product", DOUBLE)


def _first_or_last(value: Expr, ignore_nulls: Expr | None = None, *, name: str) -> Expr:
    """The value is boxed in a struct, to tell a NULL value from a part of the group that had no row."""
    box = b.struct_of([("value", value)])
    merge = "any_value($0)$w" if name == "first" else "list_filter(list($0)$w, lambda x: x IS NOT NULL)[-1]"
    call = AggregateCall(f"{name}($0)$w", merge, box.type, True, [box]).changed(function=name)
    skips = ignore_nulls is not None and b.value_of(ignore_nulls, "ignoreNulls")
    if not skips:
        return b.field_of(call, 0)
    over_window = AggregateCall(f"{name}_value($0 IGNORE NULLS)$w", None, value.type, True, [value])
    return b.field_of(call.filtered(_not_null(value)), 0).changed(over_window=over_window.changed(function=name))


builtin("first first_value any_value", None, BOOLEAN, label="{name}({0})")(partial(_first_or_last, name="first"))
builtin("last last_value", None, BOOLEAN, label="{name}({0})")(partial(_first_or_last, name="last"))


def _extreme_by(value: Expr, order: Expr, how_many: Expr | None = None, *, name: str) -> Expr:
    """`max_by` and `min_by`: the value whose `order` is the most extreme, or an array of several such values."""
    pair = b.struct_of([("order", sortable(order)), ("value", value)])
    if how_many is None:
        sql = f"arg_{name}($0, ($0).f0)$w"
        return b.field_of(AggregateCall(sql, sql, pair.type, True, [pair]), 1)
    direction = "DESC" if name == "max" else "ASC"
    k = int(b.value_of(how_many, "k"))
    top_of_part = f"list_sort(list($0)$w, '{direction}')[:{k}]"
    top_of_all = f"list_sort(flatten(list($0)$w), '{direction}')[:{k}]"
    call = AggregateCall(top_of_part, top_of_all, t.ArrayType(pair.type), True, [pair])
    return b.each(call.filtered(_not_null(order)), lambda chosen: b.field_of(chosen, 1))


def _extreme(value: Expr, *, name: str) -> Expr:
    if isinstance(value.type, t.StructType | t.ArrayType):
        return _extreme_by(value, value, name=name)
    return _self_merging(name, value)


builtin("max", orderable)(partial(_extreme, name="max"))
builtin("min", orderable)(partial(_extreme, name="min"))
builtin("max_by", None, orderable, t.INT)(partial(_extreme_by, name="max"))
builtin("min_by", None, orderable, t.INT)(partial(_extreme_by, name="min"))


@builtin("collect_list array_agg", label="collect_list({0})")
def collect_list(value: Expr) -> Expr:
    call = AggregateCall("coalesce(list($0)$w, [])", _JOIN_LISTS, t.ArrayType(value.type, False), False, [value])
    return call.filtered(_not_null(value))


@builtin("collect_set", orderable)
def collect_set(value: Expr) -> Expr:
    merge = f"list_sort(list_distinct({_JOIN_LISTS}))"
    call = AggregateCall(
        "coalesce(list_sort(list(DISTINCT $0)$w), [])", merge, t.ArrayType(value.type, False), False, [value]
    )
    return call.filtered(_not_null(value))


@builtin("collect_union", an_array)
def collect_union(items: Expr) -> Expr:
    sql = f"list_sort(list_distinct({_JOIN_LISTS}))"
    return AggregateCall(sql, sql, t.ArrayType(orderable(items).type.elementType, False), False, [items])


builtin("grouping")(lambda key: Grouping(t.BYTE, False, [key]))
builtin("grouping_id")(lambda *keys: Grouping(LONG, False, keys))
