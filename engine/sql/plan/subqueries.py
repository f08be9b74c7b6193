"""Subqueries become joins. The conditions that mention the query around them become the joins' conditions.

Where those cannot be pulled up so far, as from below a LIMIT, decorrelation.py has a slower way that always works.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, Outer, Subquery, references
from engine.sql.plan.decorrelation import decorrelated, for_no_rows
from engine.sql.plan.nodes import (
    Aggregate,
    Filter,
    Generate,
    Hint,
    Join,
    Limit,
    Plan,
    Project,
    Sort,
    TableFunction,
    kept,
)
from engine.sql.plan.one_row import is_one_row


def attached(plan: Plan, expressions: Sequence[Expr]) -> tuple[Plan, list[Expr]]:
    """The plan with the subqueries' answers as columns, and the expressions in terms of those."""
    answers: dict[str, Expr] = {}

    def answer(node: Expr) -> Expr | None:
        nonlocal plan
        if node.operator == "not" and node.contains(Subquery):
            node = node.changed(children=(_negated(node.children[0]),))
            return node.changed(children=(node.children[0].rewritten(answer),))
        if not isinstance(node, Subquery):
            return None
        if node.token not in answers:
            node = node.changed(children=tuple(child.rewritten(answer) for child in node.children))
            plan, value = {"scalar": _scalar, "exists": _exists, "in": _among, "not in": _among}[node.kind](plan, node)
            answers[node.token] = value.changed(label=node.label)
        return answers[node.token]

    rewritten = [expression.rewritten(answer) for expression in expressions]
    return plan, rewritten


def _negated(test: Expr) -> Expr:
    """The same condition, with each IN marked as being under one more NOT."""
    if isinstance(test, Subquery) and test.kind in ("in", "not in"):
        return test.changed(kind="in" if test.kind == "not in" else "not in", token=f"not {test.token}")
    return test.changed(children=tuple(map(_negated, test.children))) if test.operator in ("and", "or", "not") else test


def filtered(plan: Plan, test: Expr) -> Plan:
    """EXISTS and IN, when they are a whole condition, are semi joins."""
    is_negated = test.operator == "not"
    query = test.children[0] if is_negated else test
    is_plain = isinstance(query, Subquery) and not any(child.contains(Subquery) for child in query.children)
    if isinstance(query, Subquery) and is_plain and query.kind != "scalar" and not (is_negated and query.nullable):
        rows, tests = _Correlation(plan).separated(_rows_of(query))
        tests += [apply("=", *pair) for pair in zip(query.children, query.plan.visible)]
        return Join(plan, rows, "anti" if is_negated else "semi", b.conjunction(tests))
    plan, (test,) = attached(plan, [test])
    return Filter(plan, test)


def _rows_of(query: Subquery) -> Plan:
    """EXISTS cares neither what the rows hold nor how many there are."""
    plan = query.plan
    while query.kind == "exists" and (
        isinstance(plan, Project | Sort) or (isinstance(plan, Limit) and plan.count and not plan.offset)
    ):
        plan = plan.child
    return plan


def _marked(plan: Plan, rows: Plan, tests: list[Expr]) -> tuple[Plan, Expr]:
    mark = Attribute("exists", t.BOOLEAN, nullable=False)
    return Join(plan, rows, "mark", b.conjunction(tests), mark), mark


def _exists(plan: Plan, query: Subquery) -> tuple[Plan, Expr]:
    return _marked(plan, *_Correlation(plan).separated(_rows_of(query)))


def _among(plan: Plan, query: Subquery) -> tuple[Plan, Expr]:
    """As in Spark it is never NULL. Under NOT, a NULL that might have been a match counts as one."""
    rows, tests = _Correlation(plan).separated(query.plan)
    equal = [apply("=", *pair) for pair in zip(query.children, query.plan.visible)]
    marked, is_found = _marked(plan, rows, [*tests, *equal])
    if not query.nullable or query.kind == "in":
        return marked, is_found
    unknown = apply("isnull", b.conjunction(equal))
    if len(equal) == 1 and not tests:  # then all that matters is whether there are NULLs, and whether there are others
        flag = Attribute("is null", t.BOOLEAN, nullable=False)
        rows = Hint(Aggregate(rows, [(flag, apply("isnull", query.plan.visible[0]))], []), "broadcast")
        unknown = apply("or", flag, apply("isnull", query.children[0]))
    marked, is_unsure = _marked(marked, rows, [*tests, unknown])
    return marked, apply("or", is_found, is_unsure)


def _scalar(plan: Plan, query: Subquery) -> tuple[Plan, Expr]:
    rows, value = query.plan, query.plan.visible[0]
    result: Expr = value
    while isinstance(rows, Project):
        result = result.substituted({column.id: computed for column, computed in rows.items})
        rows = rows.child
    if not isinstance(rows, Aggregate) or rows.keys:
        result, rows = _the_only(result, rows)
    correlation = _Correlation(plan)
    totals, tests = correlation.separated(rows, is_scalar=True)
    # An outer row with no group of its own gets what the aggregates give for no rows.
    for_none = {column.id: for_no_rows(column) for column, _ in rows.calls}
    return Join(plan, totals, "left", b.conjunction(tests)), correlation.inward(result).substituted(for_none)


def _the_only(value: Expr, rows: Plan) -> tuple[Expr, Aggregate]:
    is_own = not value.contains(Outer)
    wanted = [value] if is_own else [column for column in rows.output if column.id in value.references]
    calls = [apply("count", 1), *(apply("first", part).children[0] for part in wanted)]
    count, *boxes = columns = [Attribute.holding(call) for call in calls]
    firsts = [b.field_of(box, 0) for box in boxes]
    if is_own:
        value = firsts[0]
    else:
        value = value.substituted({vars(column)["id"]: first for column, first in zip(wanted, firsts)})
    complaint = "[SCALAR_SUBQUERY_TOO_MANY_ROWS] A subquery that stands for one value gave more than one row."
    checked = b.formula(
        "CASE WHEN $0 > 1 THEN error($2) WHEN $0 = 1 THEN $1 END", value.type, count, value, complaint, nullable=True
    )
    return checked, Aggregate(rows, [], list(zip(columns, calls)))


def lateral_join(outer: Plan, subquery: Plan, how: str, test: Expr | None) -> Plan:
    """Each outer row beside the rows that the subquery gives for it. The two have no ids in common."""
    if how not in ("inner", "left"):
        raise AnalysisException(f"[INVALID_LATERAL_JOIN_TYPE] A lateral join is inner, cross or left, and not {how}.")
    if how == "inner" and not test and (in_place := _on_top_of(outer, subquery)):
        joined = in_place
    else:
        rows, tests = _Correlation(outer).separated(subquery)
        joined = Join(outer, rows, how, b.conjunction([*tests, *b.conjuncts(test)]))
    by_id = {column.id: column for column in joined.output}
    columns = [by_id[column.id] for column in subquery.output]
    return Project(joined, kept([*outer.output, *columns]))


def _on_top_of(outer: Plan, subquery: Plan) -> Plan | None:
    """A subquery that reads no table, and works row by row, needs no join: it can go on from the outer rows."""
    if is_one_row(subquery):
        return outer
    if not isinstance(subquery, Project | Filter | Generate | TableFunction):
        return None
    below = _on_top_of(outer, subquery.child)
    if below is None:
        return None
    inward = _Correlation(outer).inward
    match subquery:
        case Project():
            return Project(below, [*kept(outer.output), *[(column, inward(value)) for column, value in subquery.items]])
        case Filter():
            return Filter(below, inward(subquery.condition))
        case Generate():
            return Generate(below, inward(subquery.array), subquery.element)
    return subquery.passing_on(below, outer.output)


class _CannotBePulledError(Exception):
    pass


class _Correlation:
    def __init__(self, outer: Plan) -> None:
        self._outer, self._ids = outer, outer.ids

    def _mentions(self, expression: Expr) -> bool:
        return any(isinstance(node, Outer) and node.attribute.id in self._ids for node in expression.walk())

    def inward(self, expression: Expr) -> Expr:
        return expression.rewritten(
            lambda node: node.attribute if isinstance(node, Outer) and node.attribute.id in self._ids else None
        )

    def separated(self, plan: Plan, is_scalar: bool = False) -> tuple[Plan, list[Expr]]:
        """The plan without its conditions on the outer row, and those conditions, whose columns it then passes on."""
        try:
            return self._pulled(plan, is_scalar)
        except _CannotBePulledError:
            return decorrelated(self._outer, plan)

    def _pulled(self, plan: Plan, is_scalar: bool = False) -> tuple[Plan, list[Expr]]:
        own = [expression for expression in plan.expressions if self._mentions(expression)]
        below = [self._pulled(child) for child in plan.children]
        tests = [test for _, found in below for test in found]
        if not own and not tests:
            return plan, []
        child = below[0][0]
        match plan:
            case Filter():
                rest = self._set_aside(plan.condition, tests)
                return Filter(child, rest), tests
            case Join(how="inner"):
                rest = self._set_aside(plan.condition, tests)
                return Join(child, below[1][0], "inner", rest), tests
            case Join(how="left" | "semi" | "anti" | "mark") if not own and not below[1][1]:
                return plan.over(child, plan.right), tests
            case Project() if not own:
                needed = references(tests) - plan.ids
                passed_on = kept(column for column in child.output if column.id in needed)
                return Project(child, [*plan.items, *passed_on]), tests
            case Sort() | Hint() | Generate() if not own:
                return plan.over(child), tests
            case Aggregate() if not own and (plan.keys or is_scalar):
                return self._grouped_by_outer(plan, child, tests)
        raise _CannotBePulledError

    def _set_aside(self, test: Expr | None, tests: list[Expr]) -> Expr:
        tests += [self.inward(part) for part in b.conjuncts(test) if self._mentions(part)]
        return b.conjunction([part for part in b.conjuncts(test) if not self._mentions(part)])

    def _grouped_by_outer(self, plan: Aggregate, child: Plan, tests: list[Any]) -> tuple[Plan, list[Expr]]:
        sides = [sorted(test.children, key=lambda side: bool(side.references & self._ids)) for test in tests]
        if all(
            test.operator == "=" and not pair[0].references & self._ids and pair[1].references <= self._ids
            for test, pair in zip(tests, sides)
        ):
            keys = [(Attribute.holding(inner), inner) for inner, _ in sides]
            return Aggregate(child, [*plan.keys, *keys], plan.calls), [
                apply("=", key, outer) for (key, _), (_, outer) in zip(keys, sides)
            ]
        # Otherwise the aggregate is computed for each combination of values that the outer rows have.
        used = references(tests)
        domain = {column.id: (column.renewed(), column) for column in self._outer.output if column.id in used}
        copies = {number: copy for number, (copy, _) in domain.items()}
        pairs = Join(
            child, Aggregate(self._outer, list(domain.values()), []), "inner", b.conjunction(tests).substituted(copies)
        )
        return Aggregate(pairs, [*plan.keys, *kept(copies.values())], plan.calls), [
            apply("<=>", *pair) for pair in domain.values()
        ]
