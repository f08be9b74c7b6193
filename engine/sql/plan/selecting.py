"""Select lists, filters and sorts. What cannot be computed row by row is given an operator of its own, below."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import condition
from engine.sql.expressions.typed import (
    AggregateCall,
    Attribute,
    Expr,
    FileFacts,
    Generator,
    Grouping,
    PythonColumn,
    SortKey,
    Subquery,
    Variable,
    WindowCall,
    references,
)
from engine.sql.plan import file_facts, subqueries
from engine.sql.plan.nodes import Filter, Generate, Item, Plan, Project, Sort, Window, kept


def extracted(expressions: Iterable[Expr], kind: type) -> tuple[list[Expr], list[Item]]:
    """The expressions with a new column in place of each outermost node of that kind, and those columns."""
    found: dict[Expr, Item] = {}

    def replace(node: Expr) -> Expr | None:
        if not isinstance(node, kind):
            return None
        return found.setdefault(node, (Attribute.holding(node), node))[0]

    return [expression.rewritten(replace) for expression in expressions], list(found.values())


def forbid(expressions: Iterable[Expr], place: str, *kinds: type) -> None:
    advice = {
        AggregateCall: "an aggregate. Aggregate first, give the result a name, and use that",
        WindowCall: "a window function. Make it a column first, and use that",
        Generator: "a generator. Make it a column first, and use that",
        Grouping: "only for cube, rollup and grouping sets",
        Subquery: "a subquery, which is not supported there",
    }
    for expression in expressions:
        for node in expression.walk():
            if isinstance(node, kinds):
                raise AnalysisException(
                    f"[UNSUPPORTED_EXPR_FOR_OPERATOR] `{expression.label}` cannot be in {place}: it "
                    f"has {advice[type(node)]}."
                )
            if isinstance(node, PythonColumn) and any(isinstance(part, Variable) for part in node.walk()):
                raise AnalysisException(
                    "[UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF] A UDF cannot take a lambda's parameter."
                )


def with_windows(plan: Plan, expressions: list[Expr]) -> tuple[Plan, list[Expr]]:
    expressions, calls = extracted(expressions, WindowCall)
    by_partition: defaultdict[frozenset[Expr], list[Any]] = defaultdict(list)
    for column, call in calls:
        plan, arguments = with_windows(plan, list(call.children))
        call = call.changed(children=tuple(arguments))
        by_partition[frozenset(call.partition)].append((column, call))  # type: ignore[attr-defined]
    for alike in by_partition.values():
        plan = Window(plan, alike)
    return plan, expressions


def with_generators(plan: Plan, expressions: list[Expr]) -> tuple[Plan, list[Expr]]:
    expressions, generators = extracted(expressions, Generator)
    for element, generator in generators:
        forbid(generator.children, "another generator", Generator)
        plan = Generate(plan, generator.children[0], element)
    return plan, expressions


def row_by_row(plan: Plan, expressions: Sequence[Expr], place: str) -> tuple[Plan, list[Expr]]:
    forbid(expressions, place, AggregateCall, Grouping)
    return with_generators(*with_windows(*subqueries.attached(*file_facts.supplied(plan, expressions))))


def select(plan: Plan, items: Sequence[Item]) -> Plan:
    computed = [
        (at, value)
        for at, (_, value) in enumerate(items)
        if value.children or isinstance(value, Subquery | AggregateCall | WindowCall | FileFacts)
    ]
    plan, values = row_by_row(plan, [value for _, value in computed], "this select")
    changed = {at: value for (at, _), value in zip(computed, values)}
    return Project(plan, [(column, changed.get(at, value)) for at, (column, value) in enumerate(items)])


def _widened(plan: Plan, needed: frozenset[int]) -> Plan:
    """The plan with columns that a select below had dropped."""
    if not (missing := needed - plan.ids):
        return plan
    child = _widened(plan.children[0], missing)
    if isinstance(plan, Project):
        return Project(child, [*plan.items, *kept(column for column in child.output if column.id in missing)])
    return plan.over(child)


def _narrowed(plan: Plan, columns: list[Attribute]) -> Plan:
    return plan if len(plan.output) == len(columns) else Project(plan, kept(columns))


def where(plan: Plan, test: Expr) -> Plan:
    forbid([test], "a filter", AggregateCall, WindowCall, Generator, Grouping)
    result, tests = file_facts.supplied(_widened(plan, test.references), b.conjuncts(condition(test)))
    if plain := [part for part in tests if not part.contains(Subquery)]:
        result = Filter(result, b.conjunction(plain))
    for part in tests:
        if part.contains(Subquery):
            result = subqueries.filtered(result, part)
    return _narrowed(result, plan.output)


def sort(plan: Plan, keys: Sequence[SortKey], is_global: bool = True) -> Plan:
    result, values = row_by_row(_widened(plan, references(keys)), keys, "a sort")
    return _narrowed(Sort(result, values, is_global), plan.output)  # type: ignore[arg-type]


def aliased(plan: Plan, *qualifier: str, names: Sequence[str] = (), renew: bool = False) -> Plan:
    """The same rows under a table's name. With `renew`, no other use of the plan has the same ids."""
    if names and len(names) != len(plan.visible):
        raise AnalysisException(
            f"[ASSIGNMENT_ARITY_MISMATCH] There are {len(plan.visible)} columns, but {len(names)} names."
        )
    lowered = tuple(map(str.lower, qualifier))
    columns = [column.renewed() if renew or names else column for column in plan.visible]
    names = names or [column.name for column in columns]
    columns = [column.changed(name=name, label=name, qualifier=lowered) for column, name in zip(columns, names)]
    return Project(plan, list(zip(columns, plan.visible)))
