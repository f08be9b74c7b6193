"""WITH RECURSIVE. When a query that has one is run, each level is first computed by a query of its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from engine.sql.errors import SparkRuntimeException
from engine.sql.plan import nodes as n
from engine.sql.plan.nodes import Plan
from engine.sql.sources.memory import Records

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class Recursions:
    """Those of one query."""

    def __init__(self, session: SparkSession, materialize: Callable[[Plan], Records] | None) -> None:
        """Without `materialize` nothing is run, and the first two levels stand for all."""
        self._session = session
        self._materialize = materialize
        self._done: dict[Plan, Plan] = {}

    def unrolled(self, plan: Plan) -> Plan | None:
        """What takes the place of a recursion, or of a limit on one, which may be all that ends it."""
        below = plan.child if isinstance(plan, n.Limit) else plan
        while isinstance(plan, n.Limit) and isinstance(below, n.Project):
            below = below.child
        if not isinstance(below, n.Recursion):
            return None
        if plan not in self._done:
            wanted = plan.count + plan.offset if isinstance(plan, n.Limit) and plan.count is not None else None
            self._done[plan] = _replaced(plan, below, self._levels(below, wanted))
        return self._done[plan]

    def _levels(self, recursion: n.Recursion, wanted_rows: int | None) -> Plan:
        if not self._materialize:
            return n.Union([recursion.anchor, _replaced(recursion.step, recursion.previous, recursion.anchor)])
        most_rows = self._session.conf.parsed("spark.sql.cteRecursionRowLimit", int)
        levels: list[Plan] = []
        rows = 0.0
        plan = recursion.anchor
        while rows < (math.inf if wanted_rows is None else wanted_rows):
            source = self._materialize(plan)
            if not source.rows:
                break
            levels.append(n.Scan.of(source, recursion.output))
            rows += source.rows
            if 0 <= recursion.most_levels < len(levels):
                raise SparkRuntimeException(
                    f"[RECURSION_LEVEL_LIMIT_EXCEEDED] It has not ended after {recursion.most_levels} levels. "
                    "If it is meant to go on, raise spark.sql.cteRecursionLevelLimit."
                )
            if 0 <= most_rows < rows and wanted_rows is None:
                raise SparkRuntimeException(
                    f"[RECURSION_ROW_LIMIT_EXCEEDED] The recursion has given over {most_rows:,} rows. "
                    "If it is meant to, raise spark.sql.cteRecursionRowLimit."
                )
            plan = _replaced(recursion.step, recursion.previous, levels[-1])
        return n.Union(levels) if levels else n.Empty(recursion.output)


def _replaced(plan: Plan, old: Plan, new: Plan) -> Plan:
    """What does not use `old` stays the same plan, so that it is still found in the cache."""
    if plan is old:
        return new
    children = [_replaced(child, old, new) for child in plan.children]
    return plan if children == list(plan.children) else plan.over(*children)
