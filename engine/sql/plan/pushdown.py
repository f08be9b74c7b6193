"""Moving filters down toward the scans, so that fewer rows go through the operators between."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, PythonColumn
from engine.sql.plan import join_order
from engine.sql.plan import nodes as n
from engine.sql.plan.conditions import across, equalities, implied_for, is_never_true, parts_of, rejects_nulls
from engine.sql.plan.estimates import Estimator
from engine.sql.plan.nodes import Plan
from engine.sql.sources.source import predicates_of

_LIGHT = 40  # a column with more parts than this is not computed a second time for the sake of a filter


class Pushdown:
    def __init__(self, cached: Callable[[Plan], Plan | None]) -> None:
        self._cached = cached
        self._estimator = Estimator()
        self._done: dict[tuple[Plan, tuple[Expr, ...]], Plan] = {}

    def pushed(self, plan: Plan, tests: Sequence[Expr]) -> Plan:
        """The plan's rows that pass the tests. A part that is used twice with the same tests stays one part."""
        key = (plan, tuple(tests))
        if key not in self._done:
            self._done[key] = self._push(self._cached(plan) or plan, list(tests))
        return self._done[key]

    def _push(self, plan: Plan, tests: list[Expr]) -> Plan:
        if any(map(is_never_true, tests)):
            return n.Empty(plan.output)
        if plan.is_volatile:
            return _filtered(plan.over(*[self.pushed(child, []) for child in plan.children]), tests)
        match plan:
            case n.Scan():
                return _filtered(replace(plan, predicates=predicates_of(tests, plan)), tests)
            case n.Filter():
                return self.pushed(plan.child, [*parts_of(plan.condition), *tests])
            case n.Join():
                join = _narrowest_join(plan, tests)
                return self._inner_joins(join, tests) if join.how == "inner" else self._outer_join(join, tests)
            case n.Limit(child=n.Project() as below) if self._is_sorted(below):  # which makes it a top-k
                return self.pushed(below.over(plan.over(below.child)), tests)
        known = _known_below(plan) if tests else {}
        down, staying = _split(tests, lambda test: bool(known) and test.references <= known.keys())
        down = [test.substituted(known) for test in down]
        return _filtered(_without_empty_inputs(plan, [self.pushed(child, down) for child in plan.children]), staying)

    def _is_sorted(self, plan: Plan) -> bool:
        while isinstance(plan, n.Project) and not self._cached(plan) and not plan.is_volatile:
            plan = plan.child
        return isinstance(plan, n.Sort) and plan.is_global and not self._cached(plan)

    def _outer_join(self, join: n.Join, tests: list[Expr]) -> Plan:
        """A filter passes to the side whose rows are all kept, and a condition to the other."""
        if join.how == "full":
            return _filtered(join.over(self.pushed(join.left, []), self.pushed(join.right, [])), tests)
        is_right = join.how == "right"
        preserved, matched = (join.right, join.left) if is_right else (join.left, join.right)
        down, staying = _split(tests, lambda test: test.references <= preserved.ids)
        pairs, rest = equalities(b.conjunction(parts_of(join.condition)), preserved.ids, matched.ids)
        equations = [pair.test for pair in pairs]
        own, others = _split(rest, lambda test: bool(test.references) and test.references <= matched.ids)
        own += [test for test in across(equations, down) if test.references <= matched.ids]
        sides = [self.pushed(preserved, down), self.pushed(matched, own)]
        if is_right:
            sides.reverse()
        return _filtered(replace(join.over(*sides), condition=b.conjunction([*equations, *others])), staying)

    def _inner_joins(self, join: n.Join, tests: list[Expr]) -> Plan:
        """Neighbouring inner joins are one set of tables with one set of conditions, whose order is ours to choose."""
        tables, conditions = self._flattened(join)
        conditions += tests
        conditions += across(conditions, conditions)
        filtered_tables = []
        for table in tables:
            own = [test for test in conditions if test.references <= table.ids]
            conditions = [test for test in conditions if not test.references <= table.ids]
            implied = [implied_for(test, table.ids) for test in conditions]
            filtered_tables.append(self.pushed(table, [*own, *filter(None, implied)]))
        result = join_order.joined(filtered_tables, conditions, self._estimator)
        return result if result.ids == join.ids else n.Project(result, n.kept(join.output))

    def _flattened(self, join: n.Join) -> tuple[list[Plan], list[Expr]]:
        left_tables, left_conditions = self._tables_in(join.left)
        right_tables, right_conditions = self._tables_in(join.right)
        left_ids = frozenset().union(*[table.ids for table in left_tables])
        if any(table.ids & left_ids for table in right_tables):  # a self-join, with columns that a select had dropped
            return [join.left, join.right], parts_of(join.condition)
        return [*left_tables, *right_tables], [*left_conditions, *right_conditions, *parts_of(join.condition)]

    def _tables_in(self, side: Plan) -> tuple[list[Plan], list[Expr]]:
        below = side
        while isinstance(below, n.Project) and below.only_chooses and not self._cached(below):
            below = below.child
        if isinstance(below, n.Join) and below.how == "inner" and not below.is_volatile and not self._cached(below):
            return self._flattened(below)
        return [side], []


def _filtered(plan: Plan, tests: Sequence[Expr]) -> Plan:
    return n.Filter(plan, b.conjunction(tests)) if tests and not isinstance(plan, n.Empty) else plan


def _split(tests: Sequence[Expr], passes: Callable[[Expr], bool]) -> tuple[list[Expr], list[Expr]]:
    """Those that go down, and those that stay. One that may fail does not overtake another, which may guard it."""
    down: list[Expr] = []
    staying: list[Expr] = []
    for test in tests:
        if passes(test) and not (staying and test.can_fail):
            down.append(test)
        else:
            staying.append(test)
    return down, staying


def _known_below(plan: Plan) -> dict[int, Expr]:
    """The columns by which rows may as well be removed before this operator, each in terms of its input."""
    match plan:
        case n.Project():
            light = [(column, value) for column, value in plan.items if value.weight <= _LIGHT]
            return {column.id: value for column, value in light if not value.contains(PythonColumn)}
        case n.Aggregate():
            return {column.id: value for column, value in plan.keys if not value.contains(PythonColumn)}
        case n.Window():
            return {key.id: key for key in plan.calls[0][1].partition if isinstance(key, Attribute)}
        case n.Generate() | n.Sort() | n.Repartition() | n.Hint() | n.Union():
            return {column.id: column for column in plan.children[0].output}
    return {}


def _without_empty_inputs(plan: Plan, inputs: list[Plan]) -> Plan:
    remaining = [child for child in inputs if not isinstance(child, n.Empty)]
    if isinstance(plan, n.Union | n.Project):
        return plan.over(*remaining) if remaining else n.Empty(plan.output)
    return plan.over(*inputs)


def _narrowest_join(join: n.Join, tests: Sequence[Expr]) -> n.Join:
    """An outer join need not add rows of NULLs if a filter removes them again, or if every row has its match."""
    if join.how not in ("left", "right", "full"):
        return join
    keeps_left = join.how != "right" and not any(rejects_nulls(test, join.right.ids) for test in tests)
    keeps_right = join.how != "left" and not any(rejects_nulls(test, join.left.ids) for test in tests)
    is_one_row = isinstance(join.right, n.Aggregate) and not join.right.keys
    if is_one_row and not b.conjuncts(join.condition):
        keeps_left = False
    if keeps_left:
        return replace(join, how="full" if keeps_right else "left")
    return replace(join, how="right" if keeps_right else "inner")
