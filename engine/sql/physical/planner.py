"""From a logical plan to a physical one: which rows must meet, and so where the exchanges go.

The plan is built from the scans upward. In adaptive execution each large shuffle is run as soon as it is planned, so
the operators above it are chosen by real sizes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, SortKey, references
from engine.sql.physical import global_windows, scans
from engine.sql.physical import operators as p
from engine.sql.physical.exchanges import Exchanges, Stages
from engine.sql.physical.join_filters import JoinFilter, passed_to, saving_work
from engine.sql.physical.joins import plan_join
from engine.sql.physical.partitioning import Partitioning, each_bucket
from engine.sql.physical.rows import RowSteps
from engine.sql.physical.settings import PlanSettings
from engine.sql.plan import nodes as n
from engine.sql.plan.estimates import Estimate, Estimator, times
from engine.sql.plan.nodes import columns_of, kept

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

TOP_K = 100_000  # up to so many rows, each task keeps its best rather than sort all


def physical_plan(
    session: SparkSession, optimized: n.Plan, columns: Sequence[Attribute], stages: Stages | None
) -> p.Operator:
    """Its output has those columns, in order. Without `stages` nothing is run."""
    planner = Planner(session, optimized, stages)
    repeats = len(set(columns)) < len(columns)
    items = [(column.renewed() if repeats else column, column) for column in columns]
    return planner.rows.projected(planner.plan(optimized), items)


def first_rows(rows: p.Operator, count: int, keys: Sequence[Expr] = ()) -> p.Operator:
    """Of each partition. Without keys, it reads no further than it must."""
    estimate = rows.estimate.at_most(count * rows.partitioning.count)
    return p.Limit([rows], rows.output, estimate, rows.partitioning, count, 0, keys, is_partial=True)


def _partial_aggregate(rows: p.Operator, keys: list[n.Item], calls: list[n.Item], groups: Estimate) -> p.Operator:
    in_every_task = times(groups.rows, rows.partitioning.count)
    estimate = groups._replace(rows=min(rows.estimate.rows, in_every_task))
    output = columns_of([*keys, *calls])
    return p.Aggregate([rows], output, estimate, rows.partitioning.through(keys), keys, calls, is_partial=True)


class Planner:
    def __init__(self, session: SparkSession, root: n.Plan, stages: Stages | None) -> None:
        self.session = session
        self.estimator = Estimator()
        self.estimator.of(root)
        self.exchanges = Exchanges(PlanSettings.of(session), stages)
        self.rows = RowSteps(self.estimator)
        self._uses = Counter(child for plan in root.walk() for child in plan.children)
        self._planned: dict[n.Plan, p.Operator] = {}

    def plan(self, plan: n.Plan, filters: Sequence[JoinFilter] = ()) -> p.Operator:
        """Rows that the filters would remove may be left out."""
        # What is costly and used twice is computed once for both uses, so neither's filters go into it.
        is_shared = self._uses[plan] > 1 and any(isinstance(part, n.Aggregate | n.Window) for part in plan.walk())
        if filters and not is_shared:
            return self._plan(plan, filters)
        if plan not in self._planned:
            self._planned[plan] = self._plan(plan, ())
        return scans.with_join_filters(self, self._planned[plan], filters)

    def _plan(self, plan: n.Plan, filters: Sequence[JoinFilter]) -> p.Operator:
        match plan:
            case n.Scan():
                return scans.with_join_filters(self, scans.plan_scan(self, plan, filters), filters)
            case n.Empty():
                return scans.empty(plan.output, self.estimator.of(plan))
            case n.Join():
                return plan_join(self, plan, filters)
            case n.Limit():
                return self._limit(plan)
            case n.Union():
                return self._union(plan, [self.plan(part, saving_work(filters)) for part in plan.parts])
        below = self.plan(plan.children[0], passed_to(plan.children[0], plan, filters))
        match plan:
            case n.Project():
                return self.rows.projected(below, plan.items)
            case n.Filter():
                return self.rows.filtered(below, b.conjuncts(plan.condition))
            case n.Aggregate():
                return self.aggregate(plan, below)
            case n.Window():
                return self._window(plan, below)
            case n.Generate():
                return self._generate(plan, below)
            case n.Sort():
                return self._sort(plan, below)
            case n.Repartition():
                return self._repartition(plan, below)
            case n.MapBatches():
                return self._map_batches(plan, below)
            case n.Hint():
                return below
        raise TypeError(f"There is no physical operator for {type(plan).__name__}.")

    def aggregate(self, plan: n.Aggregate, below: p.Operator) -> p.Operator:
        """Each task totals its own rows, so only one row for each of its groups is shuffled."""
        estimate = self.estimator.given(plan, [below.estimate])
        distinct_keys = list(dict(plan.keys).items())
        rows, keys = self.rows.evaluable_items(below, distinct_keys)
        rows, calls = self.rows.evaluable_items(rows, plan.calls)
        if not keys and not calls:  # it is one row with no columns, for which SQL needs some aggregate
            calls = [(Attribute("count", t.LONG), apply("count", 1))]
        key_columns = columns_of(keys)
        if plan.is_partial:
            return _partial_aggregate(rows, keys, calls, estimate)
        # A stream's state has few rows for each group, and they are together already.
        is_state = isinstance(plan.child, n.KeyedBatches) and bool(plan.child.keys)
        if all(call.is_splittable for _, call in calls) and not is_state:
            parts = [(column.renewed(), call) for column, call in calls]
            rows = _partial_aggregate(rows, keys, parts, estimate)
            rows = self._together(rows, key_columns, "to merge the partial results")
            calls = [(column, call.merging(part)) for column, (part, call) in zip(columns_of(calls), parts)]
            if isinstance(rows, p.Exchange) and rows.shuffle.sizes:
                estimate = rows.estimate
            is_large = below.estimate.most_size > self.exchanges.settings.partition_bytes
            if is_large and any(call.kernel for _, call in calls):
                merges = [(part, call.merging(part)) for part, call in parts]
                rows = p.Fold([rows], rows.output, rows.estimate, rows.partitioning, kept(key_columns), merges, True)
        else:
            used = references(call for _, call in calls) - {key.id for key in key_columns}
            rows = self.rows.projected(rows, [*keys, *kept(column for column in rows.output if column.id in used)])
            rows = self._together(rows, key_columns, "as an exact percentile cannot be split")
        output = [*key_columns, *columns_of(calls)]
        partitioning = rows.partitioning.through(kept(key_columns))
        result = p.Aggregate([rows], output, estimate, partitioning, kept(key_columns), calls, is_partial=False)
        return result if plan.output else self.rows.projected(result, [])

    def _together(self, rows: p.Operator, keys: Sequence[Expr], why_in_one: str) -> p.Operator:
        return self.exchanges.clustered(rows, keys) if keys else self.exchanges.single(rows, why_in_one)

    def _window(self, plan: n.Window, below: p.Operator) -> p.Operator:
        rows, calls = self._with_window_keys(*self.rows.evaluable_items(below, plan.calls))
        if global_windows.is_worth_splitting(self, rows, calls):
            rows = global_windows.plan_global_window(self, plan, rows, calls)
            return self.rows.narrowed(rows, [*below.output, *columns_of(calls)])
        rows = self._together(rows, calls[0][1].partition, "for a window without PARTITION BY")
        output = [*rows.output, *columns_of(calls)]
        estimate = self.estimator.reshaped(rows.estimate, rows.output, output)
        window = p.Window([rows], output, estimate, rows.partitioning, calls)
        return self.rows.narrowed(window, [*below.output, *columns_of(calls)])

    def _with_window_keys(self, rows: p.Operator, calls: list[Any]) -> tuple[p.Operator, list[Any]]:
        """Keys are computed first, as columns. DuckDB refuses to order a window by what may raise an error."""
        keys = [key for _, call in calls for key in (*call.partition, *(order.children[0] for order in call.order))]
        columns = {key: Attribute.holding(key) for key in keys if key.can_fail}
        rows = self.rows.projected(rows, [*kept(rows.output), *[(column, key) for key, column in columns.items()]])
        return rows, [(column, call.rewritten(columns.get)) for column, call in calls]

    def _generate(self, plan: n.Generate, below: p.Operator) -> p.Operator:
        rows, (array,) = self.rows.evaluable(below, [plan.array])
        estimate = self.estimator.given(plan, [rows.estimate])
        generate = p.Generate([rows], [*rows.output, plan.element], estimate, rows.partitioning, array)
        return self.rows.narrowed(generate, [*below.output, plan.element])

    def _sort(self, plan: n.Sort, below: p.Operator) -> p.Operator:
        rows, keys = self.rows.evaluable(below, plan.keys)
        if plan.is_global:
            rows = self.exchanges.adapted(rows, "range", keys)
        return self.rows.narrowed(p.Sort([rows], rows.output, rows.estimate, rows.partitioning, keys), below.output)

    def _limit(self, plan: n.Limit) -> p.Operator:
        most = None if plan.count is None else plan.count + plan.offset
        sort = plan.child
        while isinstance(sort, n.Project) and sort.only_chooses:
            sort = sort.child
        if isinstance(sort, n.Sort) and sort.is_global and most is not None and most <= TOP_K:
            rows, keys = self.rows.evaluable(self.plan(sort.child), sort.keys)
            why = "to merge the best of each"
        else:
            rows, keys = self.plan(plan.child), []
            why = "to count the rows off"
        if most is not None and not (keys and self.exchanges.is_gathered(rows)):
            rows = first_rows(rows, most, keys)
        rows = self.exchanges.single(rows, why)
        estimate = self.estimator.given(plan, [rows.estimate])
        limit = p.Limit([rows], rows.output, estimate, rows.partitioning, plan.count, plan.offset, keys, False)
        return self.rows.narrowed(limit, plan.output)

    def _repartition(self, plan: n.Repartition, below: p.Operator) -> p.Operator:
        if not plan.shuffles:
            count = min(plan.count or 1, below.partitioning.count)
            return p.Coalesce([below], below.output, below.estimate, Partitioning(count))
        rows, keys = self.rows.evaluable(below, plan.keys)
        how: p.Dealing = "round robin"
        if plan.is_by_number:
            how = "number"
        elif keys:
            how = "range" if isinstance(keys[0], SortKey) else "Murmur3"
        now = rows.partitioning
        if plan.count is None:
            rows = self.exchanges.adapted(rows, how, keys)
        elif not (now.is_murmur3 and tuple(keys) in now.hashed_by and now.slices == each_bucket(plan.count)):
            rows = self.exchanges.written(rows, how, keys, plan.count)
        return self.rows.narrowed(rows, below.output)

    def _map_batches(self, plan: n.MapBatches, below: p.Operator) -> p.Operator:
        rows = self.rows.projected(below, [(column.renewed(), column) for column in plan.arguments])
        partitioning = rows.partitioning.without_keys()
        if isinstance(plan, n.KeyedBatches) and plan.keys:
            partitioning = replace(rows.partitioning, hashed_by=(tuple(plan.keys),))
        return p.Python([rows], plan.results, self.estimator.of(plan), partitioning, plan.function, plan.name, plan)

    def _union(self, plan: n.Union, parts: Sequence[p.Operator]) -> p.Operator:
        parts = [self.rows.narrowed(part, plan.output) for part in parts]
        if len(parts) == 1:
            return parts[0]
        estimate = self.estimator.given(plan, [part.estimate for part in parts])
        return p.Union(parts, plan.output, estimate, Partitioning(sum(part.partitioning.count for part in parts)))
