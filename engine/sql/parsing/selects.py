"""One SELECT, with its clauses taken in the order in which they act."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import TYPE_CHECKING, Any, TypeVar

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
from engine.sql.plan.nodes import Item, Limit, Plan, Project, Repartition, columns_of, kept
from engine.sql.plan.one_row import one_row
from engine.sql.plan.selecting import select, sort, where

if TYPE_CHECKING:
    from engine.sql.parsing.queries import Queries

T = TypeVar("T")
# The clauses that any query may have, and those that only a SELECT may.
COMMON_CLAUSES = ("with_", "order", "sort", "distribute", "cluster", "limit", "offset")
_SELECT_CLAUSES = (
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
    require_only(node, [*_SELECT_CLAUSES, *COMMON_CLAUSES])
    expressions = queries.expressions(node.args.get("windows") or ())
    plan = _from(queries, node)
    if clause := node.args.get("where"):
        plan = where(plan, resolve(expressions.of(clause.this), queries.scope(plan)))
    scope = queries.scope(plan)
    scope = replace(scope, after=_window_keys(expressions, node.args.get("group"), scope))
    items, scope = _select_list(expressions, node, scope)
    having = _condition(expressions, node.args.get("having"), scope)
    qualify = _condition(expressions, node.args.get("qualify"), scope)
    orders = _orders(expressions, node, items, replace(scope, before=_unambiguous(items)), scope)

    # ORDER BY and QUALIFY may need values that are not selected. Hidden columns hold them until the end.
    hidden = _hidden_items(items, orders, qualify)
    distinct = node.args.get("distinct")
    if distinct and hidden:
        hidden = _in_terms_of(items, hidden)
    computed = items if distinct else [*items, *hidden]

    values = [value for _, value in computed]
    if node.args.get("group") or having or grouping.has_aggregate(values):
        keys, grouping_sets = _keys(expressions, node.args.get("group"), items, scope)
        plan, values = grouping.grouped(plan, keys, [*values, having] if having else values, grouping_sets)
        if having:
            plan = where(plan, values.pop())
    plan = select(plan, grouping.relabelled(columns_of(computed), values))
    selected = plan.output[: len(items)]

    if distinct:
        require_only(distinct, [])
        plan = grouping.distinct(plan)
        if hidden:
            plan = select(plan, [*kept(selected), *hidden])
    if qualify:
        qualify_column, _ = hidden[-1]
        plan = where(plan, qualify_column)
    plan = _arranged(queries, plan, node, _on_columns(orders, items, hidden))
    if hidden:
        plan = Project(plan, kept(selected))
    return _hinted(queries, _limited(queries, plan, node), node)


def _select_list(expressions: Expressions, node: Any, scope: Scope) -> tuple[list[Item], Scope]:
    """The items, and a scope with their aliases in it. Each item may use the aliases of those before it."""
    items: list[Item] = []
    for syntax in expressions.all(node.expressions):
        new_items = list(select_items(syntax, scope))
        items += new_items
        aliases = {column.name.lower(): value.changed(label=column.name) for column, value in new_items}
        scope = replace(scope, after=scope.after | aliases)
    return items, scope


def _condition(expressions: Expressions, clause: Any, scope: Scope) -> Expr | None:
    return resolve(expressions.of(clause.this), scope) if clause else None


def _hidden_items(items: Sequence[Item], orders: Sequence[SortKey], qualify: Expr | None) -> list[Item]:
    """One for each sort key that is not selected, and then one for QUALIFY's condition."""
    sorted_by = [key.children[0] for key in orders]
    needed = [value for value in sorted_by if all(value != selected for _, selected in items)]
    if qualify:
        needed.append(qualify)
    return [(Attribute.holding(value), value) for value in needed]


def _on_columns(orders: Sequence[SortKey], items: Sequence[Item], hidden: Sequence[Item]) -> list[SortKey]:
    """The sort keys, each on the selected or hidden column that holds its value."""
    selected_columns = {value: column for column, value in items}
    hidden_columns = iter(columns_of(hidden))
    keys = []
    for key in orders:
        column = selected_columns.get(key.children[0]) or next(hidden_columns)
        keys.append(key.changed(children=(column,), label=f"{column.name} {key.direction}"))
    return keys


def ordered_and_limited(queries: Queries, plan: Plan, node: Any) -> Plan:
    """Apply the ORDER BY and LIMIT of a query that is not a plain SELECT."""
    scope = queries.scope(plan)
    orders = _orders(queries.expressions(), node, kept(plan.visible), scope, scope)
    return _limited(queries, _arranged(queries, plan, node, orders), node)


def _from(queries: Queries, node: Any) -> Plan:
    queries = replace(queries, hints=_join_strategies(node))
    plan = queries.relation(node.args["from_"].this) if node.args.get("from_") else one_row()
    joins = node.args.get("joins") or []
    laterals = node.args.get("laterals") or []
    # sqlglot keeps the two in separate lists, and either may use the other's columns.
    for part in sorted([*joins, *laterals], key=_place_in_text):
        if isinstance(part, exp.Join):
            plan = queries.joined(plan, [part])
        else:
            plan = queries.generated(plan, part.this, part.args.get("alias"), bool(part.args.get("outer")))
    return sampled(queries, plan, node.args.get("sample"))


def _place_in_text(node: Any) -> int:
    words = list(node.find_all(exp.Identifier, exp.Literal)) or [node]
    return min(word.meta.get("start", 0) for word in words)


def sampled(queries: Queries, plan: Plan, clause: Any) -> Plan:
    """TABLESAMPLE."""
    if not clause:
        return plan
    require_only(clause, ["percent", "size", "seed"])
    if clause.args.get("size"):
        return Limit(plan, queries.constant(clause.args["size"], "A sample's size"))
    seed = clause.args.get("seed") and queries.constant(clause.args["seed"], "A seed")
    random_number = drawn(seed)
    fraction = float(queries.constant(clause.args["percent"], "A percentage")) / 100
    return where(plan, apply("<", random_number, fraction))


def _hints(node: Any) -> list[Any]:
    clause = node.args.get("hint")
    if not clause:
        return []
    return [hint for hint in clause.expressions if isinstance(hint, exp.Anonymous)]


def _join_strategies(node: Any) -> dict[str, str]:
    """What hints such as BROADCAST(small) ask for, by the table's name."""
    strategies = {}
    for hint in _hints(node):
        if hint.name.lower() in HINTS:
            for table in hint.expressions:
                strategies[table.name.lower()] = HINTS[hint.name.lower()]
    return strategies


def _hinted(queries: Queries, plan: Plan, node: Any) -> Plan:
    """Apply the hints that are not about joins, such as REPARTITION."""
    for hint in _hints(node):
        if hint.name.lower() not in HINTS:
            parameters = [int(word.name) if word.is_int else word.name for word in hint.expressions]
            plan = DataFrame(plan, queries.session).hint(hint.name, *parameters)._plan
    return plan


def _unambiguous(items: Sequence[Item]) -> dict[str, Expr]:
    """The values of the select list by name, without any name that stands for two different values."""
    by_name: dict[str, set[Expr]] = {}
    for column, value in items:
        by_name.setdefault(column.name.lower(), set()).add(value)
    return {name: values.pop() for name, values in by_name.items() if len(values) == 1}


def _by_position(syntax: s.Syntax, items: Sequence[Item]) -> s.Syntax:
    """In GROUP BY and ORDER BY, a whole number stands for that item of the select list."""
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
    """The sort keys. A name means an alias before it means an input column, unless that would nest two aggregates."""
    clause = node.args.get("order") or node.args.get("sort") or node.args.get("cluster")
    keys = []
    for order in map(s.ordered, expressions.all(clause.expressions if clause else ())):
        if order.operand in (s.Name(("all",)), s.Name(("ALL",))) and not scope.find(["all"]):
            return [SortKey(value, order.descending, order.nulls_first) for _, value in items]
        order = replace(order, operand=_by_position(order.operand, items))
        key = sort_key(order, scope)
        aggregates = [part for part in key.walk() if isinstance(part, AggregateCall)]
        is_nested = any(grouping.has_aggregate(aggregate.children) for aggregate in aggregates)
        keys.append(sort_key(order, inputs_first) if is_nested else key)
    return keys


def _in_terms_of(items: Sequence[Item], hidden: Sequence[Item]) -> list[Item]:
    """Rewrite the hidden items to use only the selected columns, which are all that DISTINCT leaves."""
    columns = {value: column for column, value in items}
    selected_ids = {column.id for column in columns.values()}
    rewritten = [(column, value.rewritten(lambda node: columns.get(node))) for column, value in hidden]
    for column, value in rewritten:
        if not value.references <= selected_ids or grouping.has_aggregate([value]):
            raise UnresolvedColumn(f"[UNRESOLVED_COLUMN] With DISTINCT, `{column.name}` must be in the select list.")
    return rewritten


def _window_keys(expressions: Expressions, clause: Any, scope: Scope) -> dict[str, Expr]:
    """`GROUP BY window(…)` gives the select list a column called `window`, and likewise `session_window`."""
    for key in clause.expressions if clause else ():
        if isinstance(key, exp.Anonymous) and key.name.lower() in ("window", "session_window"):
            _, window = next(select_items(expressions.of(key), scope))
            return {key.name.lower(): window}
    return {}


def _keys(
    expressions: Expressions, clause: Any, items: Sequence[Item], scope: Scope
) -> tuple[list[Expr], list[list[int]] | None]:
    """The keys of GROUP BY, and its grouping sets if it has any. Each set is a list of positions among the keys."""
    if not clause:
        return [], None
    require_only(clause, ["expressions", "all", "rollup", "cube", "grouping_sets"])
    if clause.args.get("all"):
        return [value for _, value in items if not grouping.has_aggregate([value])], None
    keys: list[Expr] = []

    def add_keys(node: Any) -> list[int]:
        """Add one key, or those in a pair of brackets, and return their positions."""
        first_position = len(keys)
        for syntax in expressions.all(node.expressions if isinstance(node, exp.Tuple) else [node]):
            _, key = next(select_items(_by_position(syntax, items), scope))
            keys.append(key)
        return list(range(first_position, len(keys)))

    def sets_of(node: Any, members: Sequence[Any] = ()) -> list[list[int]]:
        if isinstance(node, exp.GroupingSets):
            return _flattened(map(sets_of, node.expressions))
        if not isinstance(node, exp.Rollup | exp.Cube):
            return [add_keys(node)]
        parts = [add_keys(member) for member in node.expressions or members]
        subsets = grouping.rollup(len(parts)) if isinstance(node, exp.Rollup) else grouping.cube(len(parts))
        return [_flattened(parts[index] for index in subset) for subset in subsets]

    trailing = _flattened(clause.args.get(name) or () for name in ("rollup", "cube", "grouping_sets"))
    if trailing:  # `a, b WITH ROLLUP`, or `a, b GROUPING SETS (…)`
        for entry in clause.expressions:
            add_keys(entry)
        return keys, sets_of(trailing[0], clause.expressions)
    sets_by_entry = [sets_of(entry) for entry in clause.expressions]
    if not any(isinstance(entry, exp.Rollup | exp.Cube | exp.GroupingSets) for entry in clause.expressions):
        return keys, None
    return keys, [_flattened(combination) for combination in product(*sets_by_entry)]


def _flattened(lists: Iterable[Iterable[T]]) -> list[T]:
    return list(chain.from_iterable(lists))


def _arranged(queries: Queries, plan: Plan, node: Any, orders: list[SortKey]) -> Plan:
    """DISTRIBUTE BY, CLUSTER BY, SORT BY and ORDER BY."""
    if clause := node.args.get("distribute"):
        keys = [resolve(queries.expressions().of(key.this), queries.scope(plan)) for key in clause.expressions]
        plan = Repartition(plan, None, keys)
    if node.args.get("cluster"):
        plan = Repartition(plan, None, [key.children[0] for key in orders])
    return sort(plan, orders, is_global=bool(node.args.get("order"))) if orders else plan


def _limited(queries: Queries, plan: Plan, node: Any) -> Plan:
    limit = _row_count(queries, node.args.get("limit"), "LIMIT")
    offset = _row_count(queries, node.args.get("offset"), "OFFSET")
    if limit is None and offset is None:
        return plan
    return Limit(plan, limit, offset or 0)


def _row_count(queries: Queries, clause: Any, keyword: str) -> int | None:
    """The number after LIMIT or OFFSET, if there is one."""
    if not clause:
        return None
    if not isinstance(clause, exp.Limit | exp.Offset):
        raise refused(clause)
    require_only(clause, ["expression"])
    if clause.expression.name.upper() == "ALL":
        return None
    count = queries.constant(clause.expression, keyword)
    if count is not None and (type(count) is not int or count < 0):
        raise AnalysisException(f"[INVALID_LIMIT_LIKE_EXPRESSION] {keyword} takes a whole number from 0 up.")
    return count
