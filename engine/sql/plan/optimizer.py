"""Rewriting a plan so that it moves less: filters go down, joins are put in order, and unused columns are dropped."""

from __future__ import annotations

from collections.abc import Callable

from engine.sql.plan.nodes import Plan
from engine.sql.plan.pruning import pruned
from engine.sql.plan.pushdown import Pushdown


def optimized(plan: Plan, cached: Callable[[Plan], Plan | None]) -> Plan:
    """`cached` gives the scan that takes the place of a part of the plan, if that part is cached."""
    with_filters_pushed = Pushdown(cached).pushed(plan, [])
    return pruned(with_filters_pushed, frozenset(column.id for column in plan.visible))
