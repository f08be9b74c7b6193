"""Expressions in DuckDB's SQL.

No text of the user's is ever part of that SQL: columns go by number, and values are quoted here.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from engine.sql import types as t
from engine.sql.expressions.typed import (
    AggregateCall,
    Attribute,
    Constant,
    Expr,
    Formula,
    HelperCall,
    Lambda,
    Outer,
    SortKey,
    Variable,
    WindowCall,
)
from engine.sql.values.layout import duckdb_type

_PLACE = re.compile(r"\$(\d+|w|k)")
_SHORT = 400  # SQL longer than this is computed once and given a name, rather than repeated


def to_sql(expression: Expr) -> str:
    match expression:
        case Attribute():
            return f"c{expression.id}"
        case Formula():
            return _formula(expression)
        case Constant():
            return _constant(expression)
        case Outer():
            return to_sql(expression.attribute)
        case Variable():
            return expression.names[0]
        case Lambda():
            return f"lambda {list_sql(expression.variables)}: {to_sql(expression.children[0])}"
        case HelperCall():
            return f"{expression.helper.name}({list_sql(expression.children)})"
        case AggregateCall():
            return _aggregate(expression)
        case WindowCall():
            return _window(expression)
        case SortKey():
            return f"{to_sql(expression.children[0])} {expression.direction}"
    raise TypeError(f"`{expression.label}` should have been given a step of its own in the plan.")


def list_sql(expressions: Iterable[Expr]) -> str:
    return ", ".join([to_sql(expression) for expression in expressions])


def _window(window: WindowCall) -> str:
    call = window.call
    order = list(window.order)
    counts_rows = not window.frame.startswith("RANGE") and not call.ranks_peers_alike
    if counts_rows and window.tie_breaker:
        order.append(window.tie_breaker)
    clauses = []
    if window.partition:
        clauses.append(f"PARTITION BY {list_sql(window.partition)}")
    if order:
        clauses.append(f"ORDER BY {list_sql(order)}")
    return _aggregate(call, over=f" OVER ({' '.join([*clauses, window.frame])})")


def _constant(constant: Constant) -> str:
    value = constant.value
    if isinstance(value, bytes):
        return f"unhex('{value.hex()}')"
    if isinstance(value, str) and not (value.isascii() and value.isprintable()):
        return f"decode(unhex('{value.encode(errors='replace').hex()}'))"
    if value is None:
        return f"CAST(NULL AS {duckdb_type(constant.type)})"
    plain = f"{value:f}" if isinstance(constant.type, t.DecimalType) else str(value)
    quoted = plain.replace("'", "''")
    return f"CAST('{quoted}' AS {duckdb_type(constant.type)})"


def _operand_texts(expression: Expr) -> dict[str, str]:
    return {str(index): to_sql(child) for index, child in enumerate(expression.children)}


def _formula(formula: Formula) -> str:
    texts = _operand_texts(formula)
    repeated = [place for place, text in texts.items() if len(text) > _SHORT]
    if repeated:
        uses = Counter(_PLACE.findall(formula.template))
        repeated = [place for place in repeated if uses[place] > 1]
    names = texts | {place: f"t{place}" for place in repeated}
    sql = _PLACE.sub(lambda found: names[found[1]], formula.template)
    for place in repeated:
        sql = f"list_transform([{texts[place]}], lambda t{place}: {sql})[1]"
    return f"({sql})"


def _aggregate(call: AggregateCall, over: str = "") -> str:
    texts = _operand_texts(call)
    condition = f" FILTER ({to_sql(call.children[-1])})" if call.is_filtered else ""
    if call.distinct and call.children:
        texts["0"] = f"DISTINCT {texts['0']}"
    texts["w"] = condition + over
    if call.kernel:
        texts["k"] = call.kernel.name
    sql = _PLACE.sub(lambda found: texts[found[1]], call.template)
    return f"CAST({sql} AS {duckdb_type(call.type)})"
