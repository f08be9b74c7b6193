"""One SELECT, with its clauses taken in the order in which they act."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql.builtins import apply
from engine.sql.builtins.rows import drawn
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve, select_items, sort_key
from engine.sql.expressions.scope import Scope, UnresolvedColumn
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, SortKey
from engine.sql.parsing.dialect import refused, require_only
from engine.sql.parsing.expressions import Expressions
from engine.sql.plan import grouping
from engine.sql.plan.combining import HINTS
from engine.sql.plan.nodes import Item, Limit, Plan, Project, Repartition, Scan, columns_of, kept
from engine.sql.plan.selecting import select, sort, where
from engine.sql.sources.memory import Range

if TYPE_CHECKING:
    from engine.sql.parsing.queries import Queries

ENDINGS = ("with_", "order", "sort", "distribute", "cluster", "limit", "offset")
_CLAUSES = (
    "expressions",
    "hint",
    "distinct",
    "from_",
    "joins",
    "laterals",
    "sample",
    "where",
    "group",
    "having",
    "qualify",
    "windows",
)


def plan_select(queries: Queries, node: Any) -> Plan:
    require_only(node, [*_CLAUSES, *ENDINGS])
    expressions = queries.expressions(node.args.get("windows") or ())
    plan = _from(queries, node)
    if clause := node.args.get("where"):
        plan = where(plan, resolve(expressions.of(clause.this), queries.scope(plan)))
    scope = queries.scope(plan)
    keys = _window_keys(expressions, node.args.get("group"), scope)
    scope, items = replace(scope, after=keys), list[Item]()
    for syntax in expressions.all(node.expressions):
        items += (new := list(select_items(syntax, scope)))
        scope = replace(scope, after=scope.after | {it.name.lower(): value.changed(label=it.name) for it, value in new})
    having, qualify = (
        clause and resolve(expressions.of(clause.this), scope) for clause in map(node.args.get, ("having", "qualify"))
    )
    orders = _orders(expressions, node, items, replace(scope, before=_unambiguous(items)), scope)
    hidden = [
        (Attribute.holding(key.children[0]), key.children[0])
        for key in orders
        if key.children[0].sql not in {it.sql for _, it in items}
    ]
    hidden += [(Attribute.holding(qualify), qualify)] if qualify else []
    if node.args.get("distinct") and hidden:
        hidden = _in_terms_of(items, hidden)
    computed = items if node.args.get("distinct") else [*items, *hidden]
    values = [value for _, value in computed]
    if node.args.get("group") or having or grouping.has_aggregate(values):
        by, sets = _keys(expressions, node.args.get("group"), items, scope)
        plan, values = grouping.grouped(plan, by, [*values, having] if having else values, sets)
        plan = where(plan, values.pop()) if having else plan
    plan = select(plan, grouping.relabelled(columns_of(computed), values))
    result = plan.output[: len(items)]
    if clause := node.args.get("distinct"):
        require_only(clause, [])
        plan = select(grouping.distinct(plan), [*kept(result), *hidden]) if hidden else grouping.distinct(plan)
    plan = where(plan, hidden[-1][0]) if qualify else plan
    columns = {value.sql: column for column, value in items}
    extra = iter(hidden)
    ordering = [columns.get(key.children[0].sql) or next(extra)[0] for key in orders]
    orders = [key.changed(children=(it,), label=f"{it.name} {key.direction}") for key, it in zip(orders, ordering)]
    plan = _arranged(queries, plan, node, orders)
    return _hinted(queries, _limited(queries, Project(plan, kept(result)) if hidden else plan, node), node)


def ended(queries: Queries, plan: Plan, node: Any) -> Plan:
    """The ORDER BY and LIMIT of a query that is not a plain SELECT."""
    scope = queries.scope(plan)
    return _limited(
        queries,
        _arranged(queries, plan, node, _orders(queries.expressions(), node, kept(plan.visible), scope, scope)),
        node,
    )


def one_row() -> Plan:
    """What a SELECT with no FROM reads."""
    return Scan(Range(range(1), 1, "one row"), [])


def _from(queries: Queries, node: Any) -> Plan:
    asked = [hint for hint in _hints(node) if hint.name.lower() in HINTS]
    queries = replace(
        queries, hints={table.name.lower(): HINTS[hint.name.lower()] for hint in asked for table in hint.expressions}
    )
    plan = queries.relation(node.args["from_"].this) if node.args.get("from_") else one_row()
    joins, laterals = node.args.get("joins") or [], node.args.get("laterals") or []
    # sqlglot keeps the two in separate lists, and either may use the other's columns.
    for part in sorted(
        [*joins, *laterals],
        key=lambda it: min(name.meta.get("start", 0) for name in [*it.find_all(exp.Identifier, exp.Literal)] or [it]),
    ):
        if isinstance(part, exp.Join):
            plan = queries.joined(plan, [part])
        else:
            plan = queries.generated(plan, part.this, part.args.get("alias"), bool(part.args.get("outer")))
    return sampled(queries, plan, node.args.get("sample"))


def sampled(queries: Queries, plan: Plan, clause: Any) -> Plan:
    if not clause:
        return plan
    require_only(clause, ["percent", "size", "seed"])
    if clause.args.get("size"):
        return Limit(plan, queries.constant(clause.args["size"], "A sample's size"))
    seed = clause.args.get("seed") and queries.constant(clause.args["seed"], "A seed")
    return where(plan, apply("<", drawn(seed), float(queries.constant(clause.args["percent"], "A percentage")) / 100))


def _hints(node: Any) -> list[Any]:
    return (
        [hint for hint in node.args["hint"].expressions if isinstance(hint, exp.Anonymous)]
        if node.args.get("hint")
        else []
    )


def _hinted(queries: Queries, plan: Plan, node: Any) -> Plan:
    for hint in _hints(node):
        if hint.name.lower() not in HINTS:
            parameters = [int(it.name) if it.is_int else it.name for it in hint.expressions]
            plan = DataFrame(plan, queries.session).hint(hint.name, *parameters)._plan
    return plan


def _unambiguous(items: Sequence[Item]) -> dict[str, Expr]:
    by_name: dict[str, dict[str, Expr]] = {}
    for column, value in items:
        by_name.setdefault(column.name.lower(), {})[value.sql] = value
    return {name: next(iter(values.values())) for name, values in by_name.items() if len(values) == 1}


def _by_position(syntax: s.Syntax, items: Sequence[Item]) -> s.Syntax:
    if not isinstance(syntax, s.Literal) or type(syntax.value) is not int:
        return syntax
    if not 1 <= syntax.value <= len(items):
        raise AnalysisException(
            f"[POS_OUT_OF_RANGE] There is no column {syntax.value}: the select list has {len(items)}."
        )
    return s.Resolved(items[syntax.value - 1][1])


def _orders(
    expressions: Expressions, node: Any, items: Sequence[Item], scope: Scope, inputs_first: Scope
) -> list[SortKey]:
    """An alias goes before a column of the same name, except within an aggregate."""
    clause = node.args.get("order") or node.args.get("sort") or node.args.get("cluster")
    keys = []
    for order in map(s.ordered, expressions.all(clause.expressions if clause else ())):
        if order.operand in (s.Name(("all",)), s.Name(("ALL",))) and not scope.find(["all"]):
            return [SortKey(value, order.descending, order.nulls_first) for _, value in items]
        order = replace(order, operand=_by_position(order.operand, items))
        key = sort_key(order, scope)
        is_nested = any(grouping.has_aggregate(it.children) for it in key.walk() if isinstance(it, AggregateCall))
        keys.append(sort_key(order, inputs_first) if is_nested else key)
    return keys


def _in_terms_of(items: Sequence[Item], hidden: Sequence[Item]) -> list[Item]:
    columns = {value.sql: column for column, value in items}
    rewritten = [(column, value.rewritten(lambda node: columns.get(node.sql))) for column, value in hidden]
    for column, value in rewritten:
        if not value.references <= {it.id for it in columns.values()} or grouping.has_aggregate([value]):
            raise UnresolvedColumn(f"[UNRESOLVED_COLUMN] With DISTINCT, `{column.name}` must be in the select list.")
    return rewritten


def _window_keys(expressions: Expressions, clause: Any, scope: Scope) -> dict[str, Expr]:
    """`GROUP BY window(…)` gives the select list a column called `window`."""
    for key in clause.expressions if clause else ():
        if isinstance(key, exp.Anonymous) and key.name.lower() == "window":
            return {"window": next(select_items(expressions.of(key), scope))[1]}
    return {}


def _keys(expressions: Expressions, clause: Any, items: Sequence[Item], scope: Scope) -> tuple[list[Expr], Any]:
    if not clause:
        return [], None
    require_only(clause, ["expressions", "all", "rollup", "cube", "grouping_sets"])
    if clause.args.get("all"):
        return [value for _, value in items if not grouping.has_aggregate([value])], None
    keys: list[Expr] = []

    def places(node: Any) -> list[int]:
        nodes = node.expressions if isinstance(node, exp.Tuple) else [node]
        keys.extend(next(select_items(_by_position(it, items), scope))[1] for it in expressions.all(nodes))
        return list(range(len(keys) - len(nodes), len(keys)))

    def sets_of(node: Any, members: Sequence[Any] = ()) -> list[list[int]]:
        if isinstance(node, exp.GroupingSets):
            return [chosen for it in node.expressions for chosen in sets_of(it)]
        if not isinstance(node, exp.Rollup | exp.Cube):
            return [places(node)]
        parts = list(map(places, node.expressions or members))
        choices = (grouping.rollup if isinstance(node, exp.Rollup) else grouping.cube)(len(parts))
        return [[place for at in chosen for place in parts[at]] for chosen in choices]

    trailing = [it for name in ("rollup", "cube", "grouping_sets") for it in clause.args.get(name) or ()]
    if trailing:  # `a, b WITH ROLLUP`, or `a, b GROUPING SETS (…)`
        for it in clause.expressions:
            places(it)
        return keys, sets_of(trailing[0], clause.expressions)
    factors = list(map(sets_of, clause.expressions))
    is_plain = not any(isinstance(it, exp.Rollup | exp.Cube | exp.GroupingSets) for it in clause.expressions)
    return keys, None if is_plain else [[place for part in parts for place in part] for parts in product(*factors)]


def _arranged(queries: Queries, plan: Plan, node: Any, orders: list[SortKey]) -> Plan:
    if clause := node.args.get("distribute"):
        plan = Repartition(
            plan, None, [resolve(queries.expressions().of(it.this), queries.scope(plan)) for it in clause.expressions]
        )
    if node.args.get("cluster"):
        plan = Repartition(plan, None, [key.children[0] for key in orders])
    return sort(plan, orders, is_global=bool(node.args.get("order"))) if orders else plan


def _limited(queries: Queries, plan: Plan, node: Any) -> Plan:
    numbers: list[int | None] = []
    for name in ("limit", "offset"):
        if (clause := node.args.get(name)) and not isinstance(clause, exp.Limit | exp.Offset):
            raise refused(clause)
        if clause:
            require_only(clause, ["expression"])
        numbers.append(
            queries.constant(clause.expression, name.upper())
            if clause and clause.expression.name.upper() != "ALL"
            else None
        )
        if numbers[-1] is not None and (type(numbers[-1]) is not int or numbers[-1] < 0):
            raise AnalysisException(f"[INVALID_LIMIT_LIKE_EXPRESSION] {name.upper()} takes a whole number from 0 up.")
    return plan if numbers == [None, None] else Limit(plan, numbers[0], numbers[1] or 0)
