"""How many rows an operator will give, and how large they will be.

Estimates choose the order of joins, what is broadcast and the numbers of partitions. A bad one costs only time.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import nodes as n
from engine.sql.plan.column_facts import ColumnFacts
from engine.sql.plan.conditions import Equality, equalities
from engine.sql.plan.selectivity import share_passing

USUAL_ELEMENTS = 10  # in an array of unknown length


class Estimate(NamedTuple):
    """Its numbers are infinite if nothing is known, as of an RDD."""

    rows: float
    most_rows: float  # if no filter removed any
    row_bytes: float

    @property
    def size(self) -> float:
        return times(self.rows, self.row_bytes)

    @property
    def most_size(self) -> float:
        return times(self.most_rows, self.row_bytes)

    def at_most(self, rows: float) -> Estimate:
        return Estimate(min(self.rows, rows), min(self.most_rows, rows), self.row_bytes)


def times(one: float, other: float) -> float:
    """Nothing times infinity is nothing."""
    return one * other if one and other else 0


class Estimator:
    def __init__(self) -> None:
        self.columns = ColumnFacts()
        self._estimates: dict[n.Plan, Estimate] = {}

    def of(self, plan: n.Plan) -> Estimate:
        if plan not in self._estimates:
            self._estimates[plan] = self.given(plan, [self.of(child) for child in plan.children])
        return self._estimates[plan]

    def given(self, plan: n.Plan, inputs: Sequence[Estimate]) -> Estimate:
        """The estimate for one operator, from those for its inputs. They may have been measured."""
        match plan:
            case n.Scan():
                self.columns.note_scan(plan)
                rows = plan.source.row_count()
                return Estimate(rows, rows, self.width(plan.output))
            case n.Empty():
                return Estimate(0, 0, self.width(plan.output))
            case n.Filter():
                return self.filtered(inputs[0], [plan.condition])
            case n.Project():
                self.columns.note_items(plan.items)
                return self.reshaped(inputs[0], plan.child.output, plan.output)
            case n.Window():
                return self.reshaped(inputs[0], plan.child.output, plan.output)
            case n.Aggregate():
                return self._aggregated(plan, inputs[0])
            case n.Generate():
                return self._generated(plan, inputs[0])
            case n.Join():
                return self._joined(plan, inputs[0], inputs[1])
            case n.Limit() if plan.count is not None:
                return inputs[0].at_most(plan.count)
            case n.MapBatches():
                return Estimate(math.inf, math.inf, self.width(plan.output))
            case n.Union():
                rows, most_rows = sum(part.rows for part in inputs), sum(part.most_rows for part in inputs)
                return Estimate(rows, most_rows, max(part.row_bytes for part in inputs))
        return inputs[0]

    def width(self, columns: Iterable[Attribute]) -> float:
        return max(1, sum([self.columns.of(column).width for column in columns]))

    def reshaped(self, below: Estimate, before: Iterable[Attribute], after: Iterable[Attribute]) -> Estimate:
        """The same rows with other columns. If they were measured to be wider than was thought, they stay so."""
        return below._replace(row_bytes=below.row_bytes * self.width(after) / self.width(before))

    def filtered(self, below: Estimate, tests: Sequence[Expr]) -> Estimate:
        rows = times(below.rows, share_passing(tests, self.columns))
        return below._replace(rows=max(rows, min(1, below.rows)))

    def _aggregated(self, plan: n.Aggregate, below: Estimate) -> Estimate:
        self.columns.note_items([*plan.keys, *plan.calls])
        groups = math.prod([self.columns.distinct(key) or math.inf for _, key in plan.keys])
        rows, most_rows = (min(below.rows, groups), below.most_rows) if plan.keys else (1, 1)
        row_bytes = self.width(plan.output)
        if plan.gathers_values:
            row_bytes += below.size / max(1, rows) if math.isfinite(rows) else 0
        return Estimate(rows, most_rows, row_bytes)

    def _generated(self, plan: n.Generate, below: Estimate) -> Estimate:
        elements = USUAL_ELEMENTS if plan.array.length is None else plan.array.length
        row_bytes = below.row_bytes + self.width([plan.element])
        return Estimate(times(below.rows, elements), times(below.most_rows, elements), row_bytes)

    def _joined(self, join: n.Join, left: Estimate, right: Estimate) -> Estimate:
        pairs, rest = equalities(join.condition, join.left.ids, join.right.ids)
        matches = self.matches(left.rows, right.rows, pairs, rest)
        if join.how == "mark":
            return left
        if join.how == "semi":
            return left._replace(rows=min(left.rows, matches))
        if join.how == "anti":
            return left._replace(rows=left.rows / 2)
        rows = matches
        if join.how in ("left", "full"):
            rows = max(rows, left.rows)
        if join.how in ("right", "full"):
            rows = max(rows, right.rows)
        most_matches = self.matches(left.most_rows, right.most_rows, pairs, [])
        most_rows = max(rows, most_matches, left.most_rows, right.most_rows)
        return Estimate(rows, most_rows, left.row_bytes + right.row_bytes)

    def matches(self, left_rows: float, right_rows: float, pairs: Sequence[Equality], rest: Sequence[Expr]) -> float:
        """The rows of an inner join: all the pairs of rows, divided by the number of values that the key can have."""
        rows = times(left_rows, right_rows)
        if pairs and 0 < rows < math.inf:
            rows /= self._key_values(left_rows, right_rows, pairs)
        return max(min(1, rows), times(rows, share_passing(rest, self.columns)))

    def _key_values(self, left_rows: float, right_rows: float, pairs: Sequence[Equality]) -> float:
        counts = []
        for pair in pairs:
            left, right = self.columns.distinct(pair.left), self.columns.distinct(pair.right)
            if left is not None and right is not None:
                # The smaller set of values is taken to lie within the larger, and filters to pick among them evenly.
                counts.append(max(min(left, right), min(left, left_rows), min(right, right_rows)))
            elif known := left or right:
                counts.append(known)
        if not counts:
            return max(1, min(left_rows, right_rows))  # as if the smaller side had each key once
        # A key of several columns has no more values than the smaller table has rows.
        left_table = max(self.columns.table_rows(pair.left) for pair in pairs)
        right_table = max(self.columns.table_rows(pair.right) for pair in pairs)
        return max(*counts, min(math.prod(counts), left_table, right_table))
