"""Filters that a join's small side passes down the other, so that rows with no match go before they are shuffled."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.physical.operators import Exchange
from engine.sql.plan import nodes as n
from engine.sql.plan.conditions import equalities


class JoinFilter(NamedTuple):
    """A row is of no use unless its `column` is among the values of `key` in `small_side`."""

    column: Attribute
    small_side: Exchange
    key: Expr
    saves_work: bool = False  # whether a shuffle or a union lies between here and the join


def passed_to(child: n.Plan, plan: n.Plan, filters: Sequence[JoinFilter]) -> list[JoinFilter]:
    """Those of the filters on an operator's rows that may as well remove its child's."""
    if not filters or plan.is_volatile:
        return []
    origins = _origins(child, plan)
    shuffles = isinstance(plan, n.Aggregate | n.Window | n.Sort | n.Repartition)
    return [
        each._replace(column=origins[each.column.id], saves_work=each.saves_work or shuffles)
        for each in filters
        if each.column.id in origins
    ]


def saving_work(filters: Sequence[JoinFilter]) -> list[JoinFilter]:
    return [each._replace(saves_work=True) for each in filters]


def _origins(child: n.Plan, plan: n.Plan) -> dict[int, Attribute]:
    """For each column that has the same values as one of the child's, that one."""
    match plan:
        case n.Project():
            return {column.id: value for column, value in plan.items if isinstance(value, Attribute)}
        case n.Aggregate():
            return {column.id: value for column, value in plan.keys if isinstance(value, Attribute)}
        case n.Window():
            return {key.id: key for key in plan.calls[0][1].partition if isinstance(key, Attribute)}
        case n.Filter() | n.Generate() | n.Sort() | n.Repartition() | n.Hint() | n.Union():
            return {column.id: column for column in child.output}
        case n.Join():
            return _origins_in_join(child, plan)
    return {}


def _origins_in_join(side: n.Plan, join: n.Join) -> dict[int, Attribute]:
    """A side whose columns may be filled with NULLs is filtered only through the other side's keys."""
    is_left = side is join.left
    left_is_never_filled = join.how not in ("right", "full")
    right_is_never_filled = join.how in ("inner", "right")
    origins = {}
    if left_is_never_filled if is_left else right_is_never_filled:
        origins = {column.id: column for column in side.output}
    if right_is_never_filled if is_left else left_is_never_filled:
        pairs, _ = equalities(join.condition, join.left.ids, join.right.ids)
        for _, left, right in pairs:
            own, other = (left, right) if is_left else (right, left)
            if isinstance(own, Attribute) and isinstance(other, Attribute):
                origins[other.id] = own
    return origins
