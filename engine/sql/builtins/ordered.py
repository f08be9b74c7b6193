"""Aggregates that take their rows in an order, which WITHIN GROUP gives."""

from __future__ import annotations

from collections.abc import Sequence

from engine.sql import types as t
from engine.sql.builtins.aggregates import collect_list
from engine.sql.builtins.percentiles import commonest
from engine.sql.builtins.registry import apply, builtin
from engine.sql.builtins.text import joined
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import coerced, coerced_to_one_of
from engine.sql.expressions.typed import Expr, SortKey

_PERCENTILES = {"percentile_cont": "percentile", "percentile_disc": "percentile_disc"}


def within_group(name: str, operands: Sequence[Expr], keys: Sequence[SortKey], is_distinct: bool) -> Expr:
    if name in ("listagg", "string_agg"):
        return _ordered_listagg(operands, keys, is_distinct)
    if name not in ("mode", *_PERCENTILES):
        raise AnalysisException(
            f"[INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX] `{name}` takes no WITHIN GROUP."
        )
    if len(keys) != 1:
        raise AnalysisException(f"[INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS] `{name}` takes one order.")
    value, descending = keys[0].children[0], keys[0].descending
    if name == "mode":  # Spark names the column by the opposite order
        label = f"mode() WITHIN GROUP (ORDER BY {value.label}{'' if descending else ' DESC'})"
        return commonest(value, highest=descending).changed(label=label)
    number = coerced(value, t.DOUBLE)
    result = apply(_PERCENTILES[name], apply("negative", number) if descending else number, *operands)
    if descending and isinstance(result.type, t.ArrayType):
        result = b.each(result, lambda each: formula("0 - $0", t.DOUBLE, each))
    elif descending:
        result = formula("0 - $0", t.DOUBLE, result)
    order = f"{value.label} DESC" if descending else value.label
    return result.changed(label=f"{name}({operands[0].label}) WITHIN GROUP (ORDER BY {order})")


@builtin("listagg string_agg", defaults=[None])
def listagg(value: Expr, separator: Expr) -> Expr:
    return _all_joined(collect_list(coerced_to_one_of(value, t.STRING, t.BINARY)), separator)


def _ordered_listagg(operands: Sequence[Expr], keys: Sequence[SortKey], is_distinct: bool) -> Expr:
    label = f"{apply('listagg', *operands).label} WITHIN GROUP (ORDER BY {', '.join(key.label for key in keys)})"
    value, *separator = operands
    if is_distinct and any(key.children[0] != value for key in keys):
        raise AnalysisException(
            "[INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT] With DISTINCT, order by the value itself."
        )
    pair = b.struct_of([("place", b.sort_bytes(keys)), ("value", coerced_to_one_of(value, t.STRING, t.BINARY))])
    pairs = collect_list(b.unless_null(value, pair))
    values = b.each(formula("list_sort($0)", pairs.type, pairs), lambda each: b.field_of(each, 1))
    return _all_joined(values, separator[0] if separator else b.null(t.NULL)).changed(label=label)


def _all_joined(values: Expr, separator: Expr) -> Expr:
    kind = values.type.elementType
    between = b.value_of(coerced(separator, kind), "The separator")
    if kind == t.BINARY:
        digits = joined(b.each(values, lambda each: apply("hex", each)), b.literal((between or b"").hex()))
        whole = formula("unhex($0)", kind, digits)
    else:
        whole = joined(values, b.literal(between or ""))
    return formula("CASE WHEN len($0) > 0 THEN $1 END", kind, values, whole, nullable=True)
