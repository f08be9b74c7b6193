"""GROUP BY, with its rollups, cubes and DISTINCT aggregates."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, Generator, Grouping, Subquery, WindowCall
from engine.sql.plan import file_facts, sessions, subqueries
from engine.sql.plan.decorrelation import outer_ids
from engine.sql.plan.nodes import Aggregate, Generate, Item, Plan, Project, columns_of, kept
from engine.sql.plan.selecting import extracted, forbid, select, with_generators

MAX_GROUPING_SETS = 4096
Sets = Sequence[Sequence[int]]  # for each grouping set, the places of its keys


def rollup(count: int) -> Sets:
    return [range(length) for length in range(count, -1, -1)]


def cube(count: int) -> Sets:
    if 2**count > MAX_GROUPING_SETS:
        raise AnalysisException(f"[GROUPING_SIZE_LIMIT_EXCEEDED] A cube may have at most {MAX_GROUPING_SETS} sets.")
    return [chosen for length in range(count, -1, -1) for chosen in combinations(range(count), length)]


def select_or_total(plan: Plan, items: Sequence[Item]) -> Plan:
    """A select list with an aggregate in it totals all the rows."""
    return grouped_select(plan, [], items) if has_aggregate([value for _, value in items]) else select(plan, items)


def has_aggregate(expressions: Sequence[Expr]) -> bool:
    return any(
        not isinstance(expression, Attribute) and expression.contains(AggregateCall) for expression in expressions
    )


def grouped_select(plan: Plan, keys: Sequence[Expr], items: Sequence[Item], sets: Sets | None = None) -> Plan:
    plan, values = grouped(plan, keys, [value for _, value in items], sets)
    return select(plan, relabelled(columns_of(items), values))


def relabelled(columns: Sequence[Attribute], values: Sequence[Expr]) -> list[Item]:
    """A rollup's keys become nullable."""
    return [
        (column.changed(nullable=column.nullable or value.nullable), value) for column, value in zip(columns, values)
    ]


def grouped(
    plan: Plan, keys: Sequence[Expr], results: Sequence[Expr], sets: Sets | None = None
) -> tuple[Plan, list[Expr]]:
    """The groups, and the results in terms of the groups' columns."""
    forbid(keys, "a key to group by", AggregateCall, WindowCall, Grouping)
    results, calls = extracted(results, AggregateCall)
    for _, call in calls:
        if not call.merge:  # type: ignore[attr-defined]
            raise AnalysisException(f"[WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE] `{call.label}` needs a window.")
        forbid(call.children, "an aggregate", AggregateCall, WindowCall, Generator, Grouping)
    unique = list(dict.fromkeys(keys))
    ungrouped_ids = plan.ids
    plan, computed = subqueries.attached(*file_facts.supplied(plan, [*unique, *(call for _, call in calls)]))
    calls = list(zip(columns_of(calls), computed[len(unique) :]))
    plan, values = with_generators(plan, computed[: len(unique)])
    for place, key in enumerate(unique):
        if sessions.is_session(key) and plan.is_streaming:
            plan, values[place] = sessions.marked(plan, values[place], key.label)
        elif sessions.is_session(key):
            plan, values[place] = sessions.merged(plan, values[place], values[:place] + values[place + 1 :])
    by = [
        (value if isinstance(value, Attribute) else Attribute.holding(value, key.label), value)
        for key, value in zip(unique, values)
    ]
    if sets is not None:
        sets = [{unique.index(keys[at]) for at in chosen} for chosen in sets]  # type: ignore[misc]
        plan, by, calls = _totalled_before_copying(plan, by, calls)
        plan, by = _copied_for_sets(plan, by, sets)
    plan = aggregate(plan, by, calls)

    def in_terms_of_groups(node: Expr) -> Expr | None:
        if isinstance(node, Grouping):
            return _grouping_id(node, unique, sets, by[-1][0] if by else node)
        return by[unique.index(node)][0] if node in unique else None

    results = [result.rewritten(in_terms_of_groups) for result in results]
    nodes = [node for result in results for node in result.walk()]
    if any(isinstance(node, Subquery) and outer_ids(node.plan) & (ungrouped_ids - plan.ids) for node in nodes):
        raise AnalysisException(
            "[UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY] A subquery can use only the keys of grouped rows."
        )
    stray = next((node for node in nodes if isinstance(node, Attribute) and node.id not in plan.ids), None)
    if stray is not None:
        raise AnalysisException(
            f"[MISSING_{'AGGREGATION' if keys else 'GROUP_BY'}] `{stray.name}` is neither grouped by nor inside an "
            f"aggregate. Group by it, or write first({stray.name}) if any of its values will do."
        )
    return plan, results


def _copies(plan: Plan, count: int) -> tuple[Plan, Attribute]:
    number = Attribute("copy", t.LONG, nullable=False)
    numbers = b.formula(f"range({count})", t.ArrayType(t.LONG, False)).changed(label=f"{count} copies", length=count)
    return Generate(plan, numbers, number), number


def _only_in(number: Attribute, copies: Sequence[int], value: Expr) -> Expr:
    return apply("when", apply("in", number, *copies), value).changed(label=value.label)


def _totalled_before_copying(plan: Plan, keys: list[Item], calls: list[Any]) -> tuple[Plan, list[Item], list[Item]]:
    """Sums, counts and extremes are first taken by all the keys, so that far fewer rows are copied."""
    if not keys or not all(call.skips_nulls and call.is_splittable and not call.distinct for _, call in calls):
        return plan, keys, calls
    parts = [(column.renewed(), call) for column, call in calls]
    merges: list[Item] = [(column, call.merging(part)) for (column, call), part in zip(calls, columns_of(parts))]
    return Aggregate(plan, keys, parts, is_partial=True), kept(columns_of(keys)), merges


def _copied_for_sets(plan: Plan, keys: list[Item], sets: Sets) -> tuple[Plan, list[Item]]:
    """Each row once for each grouping set, with NULL for the keys that the set leaves out."""
    plan, number = _copies(plan, len(sets))
    masked = [
        _only_in(number, [n for n, chosen in enumerate(sets) if at in chosen], value)
        for at, (_, value) in enumerate(keys)
    ]
    items = [(Attribute.holding(value, column.name), value) for (column, _), value in zip(keys, masked)]
    return Project(plan, [*kept(plan.output), *items]), kept([*columns_of(items), number])


def _grouping_id(node: Grouping, keys: list[Expr], sets: Sets | None, number: Expr) -> Expr:
    asked = node.children or keys
    if sets is None or not set(asked) <= set(keys):
        raise AnalysisException(
            f"[UNSUPPORTED_GROUPING_EXPRESSION] `{node.label}` is for the keys of a cube or a rollup."
        )
    ids = [sum((keys.index(key) not in chosen) << bit for bit, key in enumerate(reversed(asked))) for chosen in sets]
    return b.formula(f"{ids}[$0 + 1]", node.type, number).changed(label=node.label)


def aggregate(plan: Plan, keys: list[Item], calls: list[Any]) -> Plan:
    """DISTINCT aggregates take two rounds: one that groups by their arguments too, and one that totals those groups.

    So do those that take frequencies, which the first round counts.
    """
    by_arguments: dict[tuple[Expr, ...], int] = {}
    for _, call in calls:
        if arguments := _first_round_keys(call):
            by_arguments.setdefault(arguments, len(by_arguments) + 1)
    if not by_arguments:
        return Aggregate(plan, keys, calls)
    number = None
    # Each set of arguments gets a copy of the rows, and so do the plain aggregates, whose groups then stay whole.
    plain = [call for _, call in calls if not _first_round_keys(call)]
    keeps_order = plain and any(call.takes_frequencies for _, call in calls)
    if len(by_arguments) > 1 or keeps_order or not all(call.is_splittable for call in plain):
        plan, number = _copies(plan, len(by_arguments) + 1)
    extra: dict[tuple[int, Expr], Item] = {}
    first: list[Any] = []
    second = []
    for column, call in calls:
        if arguments := _first_round_keys(call):
            copy = by_arguments[arguments]
            values = [_only_in(number, [copy], child) if number else child for child in arguments]
            columns = [extra.setdefault((copy, value), (Attribute.holding(value), value))[0] for value in values]
            if not call.distinct:
                frequency = apply("sum", call.children[1])
                columns.append(Attribute.holding(frequency))
                first.append((columns[-1], frequency))
            again = call.changed(children=tuple(columns), distinct=False, takes_frequencies=False)
            second.append((column, again.filtered(apply("=", number, copy)) if number else again))
        else:
            first.append((part := column.renewed(), call.filtered(apply("=", number, 0)) if number else call))
            second.append((column, call.merging(part)))
    inner = Aggregate(plan, [*keys, *kept([number] if number else []), *extra.values()], first)
    return Aggregate(inner, kept(columns_of(keys)), second)


def _first_round_keys(call: AggregateCall) -> tuple[Expr, ...]:
    if call.distinct:
        return call.children
    return call.children[:1] if call.takes_frequencies else ()


def distinct(plan: Plan) -> Plan:
    return Aggregate(plan, kept(plan.visible), [])
