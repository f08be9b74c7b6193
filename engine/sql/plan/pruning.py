"""Dropping the columns that nothing above uses, so that they are neither read nor shuffled."""

from __future__ import annotations

from dataclasses import replace

from engine.sql.expressions.typed import Attribute, PythonColumn, references
from engine.sql.plan import nodes as n
from engine.sql.plan.nodes import Plan

Ids = frozenset[int]
_SIZED = (n.Join, n.Aggregate, n.Sort, n.Window, n.Repartition)


def pruned(plan: Plan, needed: Ids) -> Plan:
    first_try = _Pruning({})
    result = first_try.pruned(plan, needed)
    # An aggregate or a window that is used twice is computed once only if both uses ask for the same columns.
    for_all_uses = {part: Ids().union(*needs) for part, needs in first_try.asked.items() if len(needs) > 1}
    return _Pruning(for_all_uses).pruned(plan, needed) if for_all_uses else result


class _Pruning:
    def __init__(self, for_all_uses: dict[Plan, Ids]) -> None:
        self._for_all_uses = for_all_uses
        self.asked: dict[Plan, set[Ids]] = {}
        self._done: dict[tuple[Plan, Ids], Plan] = {}

    def pruned(self, plan: Plan, needed: Ids) -> Plan:
        computed = needed | self._for_all_uses.get(plan, needed)
        if isinstance(plan, n.Aggregate | n.Window):
            self.asked.setdefault(plan, set()).add(needed)
        if (plan, computed) not in self._done:
            self._done[plan, computed] = self._prune(plan, computed)
        result = self._done[plan, computed]
        if isinstance(result, n.Project | n.Aggregate) or result.ids <= needed:
            return result
        columns_by_id = {column.id: column for column in result.output if column.id in needed}
        return n.Project(result, n.kept(columns_by_id.values()))

    def _prune(self, plan: Plan, needed: Ids) -> Plan:
        match plan:
            case n.Scan():
                return replace(plan, wanted=[(column, at) for column, at in plan.wanted if column.id in needed])
            case n.Project():
                items_by_id = {column.id: (column, value) for column, value in plan.items if column.id in needed}
                plan = replace(plan, items=list(items_by_id.values()))
            case n.Aggregate() | n.Window():
                plan = replace(plan, calls=[(column, call) for column, call in plan.calls if column.id in needed])
                if isinstance(plan, n.Window) and not plan.calls:
                    return self.pruned(plan.child, needed)
        while isinstance(plan, n.Project) and (merged := _merged(plan)):
            plan = merged
        used = references(plan.expressions)
        if not isinstance(plan, n.Project | n.Aggregate | n.MapBatches):
            used |= needed
        # Sizes decide the number of partitions, so below a random number they must not depend on what is used above.
        if plan.is_volatile and any(isinstance(below, _SIZED) for below in plan.children[0].walk()):
            used |= plan.children[0].ids
        return plan.over(*[self.pruned(child, used & child.ids) for child in plan.children])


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
