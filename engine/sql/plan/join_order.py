"""Choosing the order of inner joins, so that the rows between them are few."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr
from engine.sql.plan.conditions import equalities
from engine.sql.plan.estimates import Estimator
from engine.sql.plan.nodes import Join, Plan

WORTH_REORDERING = 10_000  # rows. Smaller tables are joined as written, so that their rows come in the expected order
_MOST_TABLES = 40  # the search takes time that grows as the cube of their number
_PAIRS_FOR_A_ROW = 20  # comparing so many pairs of rows costs about as much as making one row


def joined(tables: Sequence[Plan], conditions: Sequence[Expr], estimator: Estimator) -> Plan:
    """All the tables in one tree of joins. Each condition goes to the first join that has its columns."""
    joins = _Joins(tables, conditions, estimator)
    if 2 < len(tables) <= _MOST_TABLES:
        largest = max(estimator.of(table).most_rows for table in tables)
        if WORTH_REORDERING <= largest < math.inf:
            joins.join_cheapest_first()
    joins.join_as_written()
    return joins.tables[0]


class _Joins:
    def __init__(self, tables: Sequence[Plan], conditions: Sequence[Expr], estimator: Estimator) -> None:
        self.tables = list(tables)  # two of these become one with each join
        self._conditions = list(conditions)
        self._estimator = estimator

    def join_cheapest_first(self) -> None:
        """Again and again, join the two tables that a condition connects and that give the fewest rows."""
        costs: dict[tuple[Plan, Plan], float] = {}
        while len(self.tables) > 1:
            pairs = list(combinations(self.tables, 2))
            for pair in pairs:
                if pair not in costs:
                    costs[pair] = self._cost(*pair)
            cheapest = min(pairs, key=costs.__getitem__)
            if costs[cheapest] == math.inf:
                return
            self._join(*cheapest)

    def join_as_written(self) -> None:
        """Except that a table waits until a condition connects it to the rest."""
        while len(self.tables) > 1:
            result, *waiting = self.tables
            connected = (table for table in waiting if self._between(result, table))
            self._join(result, next(connected, waiting[0]))

    def _between(self, left: Plan, right: Plan) -> list[Expr]:
        ids = left.ids | right.ids
        return [test for test in self._conditions if test.references <= ids]

    def _cost(self, left: Plan, right: Plan) -> float:
        tests = self._between(left, right)
        if not tests:
            return math.inf
        left_rows, right_rows = self._estimator.of(left).rows, self._estimator.of(right).rows
        pairs, rest = equalities(b.conjunction(tests), left.ids, right.ids)
        result = self._estimator.matches(left_rows, right_rows, pairs, rest)
        if not pairs:
            return result + left_rows * right_rows / _PAIRS_FOR_A_ROW
        return result + min(left_rows, right_rows)  # the smaller side is moved, and made into a hash table

    def _join(self, left: Plan, right: Plan) -> None:
        tests = self._between(left, right)
        self._conditions = [test for test in self._conditions if test not in tests]
        self.tables[self.tables.index(left)] = Join(left, right, "inner", b.conjunction(tests))
        self.tables.remove(right)
