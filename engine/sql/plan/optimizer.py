"""Rewriting a plan so that it moves less: filters go down toward the scans, and unused columns are dropped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, PythonColumn, references
from engine.sql.plan import nodes as n
from engine.sql.plan.nodes import Plan
from engine.sql.sources.source import predicates_of

_LIGHT = 40  # a column with more parts than this is not computed a second time for the sake of a filter


def optimized(plan: Plan, cached: Callable[[Plan], Plan | None]) -> Plan:
    return _pruned(_Pushing(cached).pushed(plan, []), {column.id for column in plan.visible})


def _filtered(plan: Plan, tests: Sequence[Expr]) -> Plan:
    return n.Filter(plan, b.conjunction(tests)) if tests else plan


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


def _factored(test: Expr) -> list[Expr]:
    """`(a AND x) OR (a AND y)` implies `a`, which may be what a join needs."""
    first, *others = [b.conjuncts(branch) for branch in b.conjuncts(test, "or")]
    if not others:
        return [test]
    shared = [part for part in first if all(part in branch for branch in others)]
    return [*(part for part in shared if not part.can_fail), test]


def _is_volatile(plan: Plan) -> bool:
    return any(expression.is_volatile for expression in plan.expressions)


def _parts(test: Expr | None) -> list[Expr]:
    return [part for conjunct in b.conjuncts(test) for part in _factored(conjunct)]


class _Pushing:
    def __init__(self, cached: Callable[[Plan], Plan | None]) -> None:
        self._cached = cached

    def pushed(self, plan: Plan, tests: list[Expr]) -> Plan:
        plan = self._cached(plan) or plan
        if any(value.is_volatile for value in plan.expressions if not isinstance(value, Attribute)):
            return _filtered(plan.over(*[self.pushed(child, []) for child in plan.children]), tests)
        known: dict[int, Expr] = {}
        match plan:
            case n.Scan():
                return _filtered(replace(plan, predicates=predicates_of(tests, plan)), tests)
            case n.Filter():
                return self.pushed(plan.child, [*_parts(plan.condition), *tests])
            case n.Join(how="inner"):
                return self._reordered(plan, tests)
            case n.Join():
                return self._outer_join(plan, tests)
            case n.Limit(child=n.Project() as below) if self._is_sorted(below):  # which makes it a top-k
                return self.pushed(below.over(plan.over(below.child)), tests)
            case n.Project():
                known = {
                    column.id: value
                    for column, value in plan.items
                    if value.weight <= _LIGHT and not value.contains(PythonColumn)
                }
            case n.Aggregate():
                known = {column.id: value for column, value in plan.keys if not value.contains(PythonColumn)}
            case n.Window():
                known = {key.id: key for key in plan.calls[0][1].partition if isinstance(key, Attribute)}
            case n.Generate() | n.Sort() | n.Repartition() | n.Hint() | n.Union():
                known = {column.id: column for column in plan.children[0].output}
        down, staying = _split(tests, lambda test: bool(known) and test.references <= known.keys())
        down = [test.substituted(known) for test in down]
        return _filtered(plan.over(*[self.pushed(child, down) for child in plan.children]), staying)

    def _is_sorted(self, plan: Plan) -> bool:
        while isinstance(plan, n.Project) and not self._cached(plan) and not _is_volatile(plan):
            plan = plan.child
        return isinstance(plan, n.Sort) and plan.is_global and not self._cached(plan)

    def _outer_join(self, join: n.Join, tests: list[Expr]) -> Plan:
        """A filter passes to the side whose rows are all kept, and a condition to the other."""
        if join.how == "full":
            return _filtered(join.over(self.pushed(join.left, []), self.pushed(join.right, [])), tests)
        is_right = join.how == "right"
        preserved, matched = (join.right, join.left) if is_right else (join.left, join.right)
        down, staying = _split(tests, lambda test: test.references <= preserved.ids)
        own, shared = _split(
            _parts(join.condition), lambda test: bool(test.references) and test.references <= matched.ids
        )
        sides = [self.pushed(preserved, down), self.pushed(matched, own)]
        if is_right:
            sides.reverse()
        return _filtered(replace(join.over(*sides), condition=b.conjunction(shared)), staying)

    def _reordered(self, join: n.Join, tests: list[Expr]) -> Plan:
        """Inner joins in the order written, except that a table waits until a condition connects it to the rest."""
        tables: list[Plan] = []
        conditions: list[Expr] = []
        self._flatten(join, tables, conditions, is_top=True)
        conditions += tests

        def take(ids: set[int]) -> list[Expr]:
            ready = [test for test in conditions if test.references <= ids]
            conditions[:] = [test for test in conditions if not test.references <= ids]
            return ready

        def connects(one: Plan, other: Plan) -> bool:
            return any(test.references <= one.ids | other.ids for test in conditions)

        result, *waiting = [self.pushed(table, take(table.ids)) for table in tables]
        while waiting:
            connected = (candidate for candidate in waiting if connects(result, candidate))
            table = next(connected, waiting[0])
            waiting.remove(table)
            result = n.Join(result, table, "inner", b.conjunction(take(result.ids | table.ids)))
        return result

    def _flatten(self, plan: Plan, tables: list[Plan], conditions: list[Expr], is_top: bool = False) -> None:
        is_inner = isinstance(plan, n.Join) and plan.how == "inner" and not _is_volatile(plan)
        if isinstance(plan, n.Join) and is_inner and (is_top or not self._cached(plan)):
            for side in plan.children:
                self._flatten(side, tables, conditions)
            conditions += _parts(plan.condition)
        else:
            tables.append(plan)


def _merged(upper: n.Project) -> n.Project | None:
    """A loop of withColumn over different columns is one projection, as long as nothing is then computed twice."""
    if not isinstance(lower := upper.child, n.Project):
        return None
    values = {column.id: value for column, value in lower.items}
    computed = [value for value in upper.expressions if not isinstance(value, Attribute)]
    others = [value for value in lower.expressions if not isinstance(value, Attribute)]
    if any(value.contains(PythonColumn) for value in others):
        return None
    if any(not isinstance(values[column_id], Attribute) for column_id in references(computed)):
        return None
    items = [
        (column, values[value.id] if isinstance(value, Attribute) else value.substituted(values))
        for column, value in upper.items
    ]
    return n.Project(lower.child, items)


def _pruned(plan: Plan, needed: set[int] | frozenset[int]) -> Plan:
    match plan:
        case n.Scan():
            return replace(plan, wanted=[(column, at) for column, at in plan.wanted if column.id in needed])
        case n.Project():
            items_by_id = {column.id: (column, value) for column, value in plan.items if column.id in needed}
            plan = replace(plan, items=list(items_by_id.values()))
        case n.Aggregate() | n.Window():
            plan = replace(plan, calls=[(column, call) for column, call in plan.calls if column.id in needed])
            if isinstance(plan, n.Window) and not plan.calls:
                return _pruned(plan.child, needed)
    while isinstance(plan, n.Project) and (merged := _merged(plan)):
        plan = merged
    used = references(plan.expressions)
    if not isinstance(plan, n.Project | n.Aggregate | n.MapBatches):
        used |= needed
    # Sizes decide the number of partitions, so below a random number they must not depend on what is asked for above.
    if _is_volatile(plan) and any(isinstance(below, _SIZED) for below in plan.children[0].walk()):
        used |= plan.children[0].ids
    result = plan.over(*[_pruned(child, used & child.ids) for child in plan.children])
    if isinstance(result, n.Project | n.Aggregate) or result.ids <= needed:
        return result
    columns_by_id = {column.id: column for column in result.output if column.id in needed}
    return n.Project(result, n.kept(columns_by_id.values()))


_SIZED = (n.Join, n.Aggregate, n.Sort, n.Window, n.Repartition)
