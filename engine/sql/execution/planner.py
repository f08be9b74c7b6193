"""Cutting a logical plan into RDDs. Nothing runs here: the result is a lineage like any other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.lineage.narrow import CoalescedRDD, UnionRDD
from engine.lineage.node import LineageNode
from engine.sql import types as t
from engine.sql.execution import exchanges
from engine.sql.execution.expression_sql import to_sql
from engine.sql.execution.fragments import Fragment, listed, width
from engine.sql.execution.joins import plan_join
from engine.sql.execution.rdds import Batches, MapBatchesRDD
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import (
    Attribute,
    Constant,
    Expr,
    Formula,
    Now,
    PythonColumn,
    SortKey,
    references,
)
from engine.sql.plan import nodes as n
from engine.sql.plan.nodes import columns_of, kept
from engine.sql.plan.optimizer import optimized
from engine.sql.values.batch_sizes import copied, row_bytes, rows_that_fit
from engine.sql.values.conversion import instant
from engine.sql.values.layout import batch_of

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

TOP_K = 100_000  # up to so many rows, each task keeps its best rather than sort all
FIRST_PYTHON_ROWS = 10_000  # that a Python function is given at once, until the size of its results is known


class Planner:
    def __init__(self, session: SparkSession) -> None:
        self.session = session
        self._now = Constant(instant(datetime.now(UTC)), t.TIMESTAMP)

    def fragment(self, plan: n.Plan, cached: Callable[[n.Plan], n.Plan | None] | None = None) -> Fragment:
        """Its batches have the plan's visible columns, in order."""
        self.session.conf.take_effect()
        result = self.plan(optimized(plan, cached or self.session.catalog.cache.scan_of))
        repeats = len({column.id for column in plan.visible}) < len(plan.visible)
        return result.projected([(column.renewed() if repeats else column, column) for column in plan.visible])

    def plan(self, plan: n.Plan) -> Fragment:
        if isinstance(plan, n.Join):
            return plan_join(self, plan)
        return getattr(self, f"_{type(plan).__name__.lower()}")(plan)

    def timed(self, expression: Expr) -> Expr:
        return expression.rewritten(lambda node: self._now if isinstance(node, Now) else None)

    def evaluable(self, fragment: Fragment, expressions: Sequence[Expr]) -> tuple[Fragment, list[Any]]:
        """What Python computes is appended as columns, which leaves expressions that DuckDB can run."""
        python = _PythonColumns(fragment, self._now)
        rewritten = [expression.rewritten(python.replace) for expression in expressions]
        return python.fragment, rewritten

    def _items(self, fragment: Fragment, items: Sequence[n.Item]) -> tuple[Fragment, list[Any]]:
        fragment, values = self.evaluable(fragment, [value for _, value in items])
        return fragment, list(zip(columns_of(items), values))

    def _scan(self, scan: n.Scan) -> Fragment:
        source, places = scan.source, [at for _, at in scan.wanted]
        pushed = f"; pushed filters: {listed(scan.predicates)}" if scan.predicates else ""
        operator = f"Scan: {source.description}; columns: {listed(scan.output) or 'none'}{pushed}"
        share = width(scan.output) / width(map(Attribute.of, source.schema))
        return Fragment.of(
            source.rdd(self.session, places, scan.predicates, operator), scan.output, source.size * share
        )

    def _project(self, project: n.Project) -> Fragment:
        fragment, items = self._items(self.plan(project.child), project.items)
        computed = [column for column, value in items if not isinstance(value, Attribute)]
        return fragment.projected(items, f"Project: {listed(computed)}" if computed else "")

    def _filter(self, plan: n.Filter) -> Fragment:
        return self.filtered(self.plan(plan.child), b.conjuncts(plan.condition))

    def filtered(self, fragment: Fragment, tests: Sequence[Expr]) -> Fragment:
        """A UDF sees only the rows that have passed the conditions before it."""
        columns = fragment.columns
        groups: list[list[Expr]] = []
        for test in tests:
            if not groups or test.contains(PythonColumn):
                groups.append([])
            groups[-1].append(test)
        for group in groups:
            fragment, (test,) = self.evaluable(fragment, [b.conjunction(group)])
            fragment = fragment.then(
                f"Filter: {listed([b.conjunction(group)])}", kept(columns), f"WHERE {to_sql(test)}", [test]
            )
        return fragment

    def _aggregate(self, plan: n.Aggregate) -> Fragment:
        """Each task totals its own rows, so only one row for each of its groups is shuffled."""
        distinct_keys = {column.id: (column, key) for column, key in plan.keys}
        fragment, items = self._items(self.plan(plan.child), [*distinct_keys.values(), *plan.calls])
        count = len(items) - len(plan.calls)
        keys, calls = columns_of(items[:count]), items[count:]
        if not items:
            calls = [(Attribute("count", t.LONG), Formula("count(*)", t.LONG, False, []))]
        clause = f"GROUP BY {', '.join(map(str, range(1, count + 1)))}" if keys else ""
        described = _describe_aggregate(columns_of(plan.calls), keys)
        if items and not all(call.is_splittable for _, call in calls):
            used = references(call for _, call in calls) - {key.id for key in keys}
            arguments = kept(column for column in fragment.columns if column.id in used)
            fragment = fragment.projected([*items[:count], *arguments])
            fragment = self._together(fragment, keys, "as an exact percentile cannot be split")
            return fragment.then(f"Aggregate: {described}", [*kept(keys), *calls], clause, needs_whole_partition=True)
        parts = [column.renewed() for column, _ in calls]
        fragment = fragment.then(
            f"Partial aggregate: {described}", [*items[:count], *zip(parts, (call for _, call in calls))], clause
        )
        gathers_values = any(isinstance(part.type, t.ArrayType) for part in parts)
        fragment = self._together(fragment, keys, "to merge the partial results")
        merged = [(column, call.merging(part) if items else call) for (column, call), part in zip(calls, parts)]
        fragment = fragment.then(f"Aggregate: {described}", [*kept(keys), *merged], clause, needs_whole_partition=True)
        fragment = fragment if keys or gathers_values else replace(fragment, size=width(fragment.columns))
        return fragment if items else fragment.projected([])

    def _together(self, fragment: Fragment, keys: Sequence[Expr], why_in_one: str) -> Fragment:
        if not keys:
            return exchanges.single(fragment, why_in_one)
        return exchanges.clustered(fragment, keys, exchanges.partitions_for(self.session, fragment))

    def _window(self, plan: n.Window) -> Fragment:
        below = self.plan(plan.child)
        fragment, calls = self._items(below, plan.calls)
        keys, order = calls[0][1].partition, calls[-1][1].order
        fragment = self._together(fragment, keys, "as a window without PARTITION BY cannot be split")
        fragment, place = _numbered(fragment)
        items = [(column, call.changed(tie_breaker=place)) for column, call in calls]
        ordering = ", ".join(to_sql(key) for key in [*map(SortKey, keys), *order, place])
        operator = f"Window: {listed(columns_of(calls))}"
        return fragment.then(
            operator, [*kept(below.columns), *items], f"ORDER BY {ordering}", needs_whole_partition=True
        )

    def _generate(self, plan: n.Generate) -> Fragment:
        below = self.plan(plan.child)
        fragment, (array,) = self.evaluable(below, [plan.array])
        element = Formula("unnest($0)", plan.element.type, True, [array])
        return fragment.then(
            f"Generate: {listed([plan.element if plan.element.name != 'copy' else array])}",
            [*kept(below.columns), (plan.element, element)],
        )

    def _sort(self, plan: n.Sort) -> Fragment:
        below = self.plan(plan.child)
        fragment, keys = self.evaluable(below, plan.keys)
        if plan.is_global:
            fragment = exchanges.ranged(fragment, keys, exchanges.partitions_for(self.session, fragment))
        return _in_order(fragment, f"Sort: {listed(keys)}", keys, below.columns, needs_whole_partition=True)

    def _limit(self, plan: n.Limit) -> Fragment:
        most = None if plan.count is None else plan.count + plan.offset
        clause = f"{'' if plan.count is None else f'LIMIT {plan.count}'} OFFSET {plan.offset}"
        sort = plan.child
        while isinstance(sort, n.Project) and all(column is value for column, value in sort.items):
            sort = sort.child
        if isinstance(sort, n.Sort) and sort.is_global and most is not None and most <= TOP_K:
            fragment, keys = self.evaluable(self.plan(sort.child), sort.keys)
            fragment = _in_order(
                fragment, f"Partial top-k: {most}, by {listed(keys)}", keys, fragment.columns, f"LIMIT {most}"
            )
            fragment = exchanges.single(fragment, "to merge the best of each")
            fragment = _in_order(
                fragment, f"Top-k: {most}, by {listed(keys)}", keys, plan.output, clause, needs_whole_partition=True
            )
        else:
            fragment = self.plan(plan.child)
            fragment = fragment if most is None else first_rows(fragment, most)
            fragment = exchanges.single(fragment, "to count the rows off")
            fragment = fragment.then(
                f"Limit: {clause.lower().removeprefix('limit ').removesuffix(' offset 0').strip()}",
                None,
                clause,
                needs_whole_partition=True,
            )
        return fragment if most is None else replace(fragment, size=min(fragment.size, most * width(fragment.columns)))

    def _repartition(self, plan: n.Repartition) -> Fragment:
        below = self.plan(plan.child)
        fragment, keys = self.evaluable(below, plan.keys)
        count = plan.count or exchanges.partitions_for(self.session, fragment)
        if not plan.shuffles:
            return Fragment.of(CoalescedRDD(fragment.rdd(), count), fragment.columns, fragment.size)
        if not keys:
            return exchanges.round_robin(fragment, count)
        if isinstance(keys[0], SortKey):
            moved = exchanges.ranged(fragment, keys, count)
        else:
            moved = exchanges.hashed(fragment, keys, count)
        return moved.projected(kept(below.columns))

    def _hint(self, plan: n.Hint) -> Fragment:
        return self.plan(plan.child)

    def _mapbatches(self, plan: n.MapBatches) -> Fragment:
        fragment = self.plan(plan.child).projected([(column.renewed(), column) for column in plan.arguments])
        return Fragment.of(
            MapBatchesRDD(fragment.rdd(), plan.function, f"Python: {plan.name}"), plan.results, float("inf")
        )

    def _union(self, plan: n.Union) -> Fragment:
        parts = [self.plan(part).projected(kept(plan.output)) for part in plan.parts]
        nodes: list[LineageNode] = []
        for node in [part.rdd() for part in parts]:
            nodes += node.narrow_parents() if isinstance(node, UnionRDD) else [node]
        return Fragment.of(UnionRDD(nodes), plan.output, sum(part.size for part in parts))


def _describe_aggregate(results: Sequence[Attribute], keys: Sequence[Attribute]) -> str:
    parts = []
    if results:
        parts.append(listed(results))
    if keys:
        parts.append(f"by {listed(keys)}")
    return "; ".join(parts)


class _PythonColumns:
    """Grows a fragment by a column for each expression that Python computes."""

    def __init__(self, fragment: Fragment, now: Constant) -> None:
        self.fragment, self._now = fragment, now
        self._columns: dict[Expr, Attribute] = {}

    def replace(self, node: Expr) -> Expr | None:
        if not isinstance(node, PythonColumn):
            return self._now if isinstance(node, Now) else None
        if node not in self._columns:
            self._columns[node] = self._append(node)
        return self._columns[node]

    def _append(self, node: PythonColumn) -> Attribute:
        arguments = [child.rewritten(self.replace) for child in node.children]
        fragment, column = self.fragment, Attribute.holding(node)
        items = [*kept(fragment.columns), *((Attribute.holding(argument), argument) for argument in arguments)]
        function = partial(_appending, node.start, len(fragment.columns), len(arguments))
        rdd = MapBatchesRDD(fragment.projected(items).rdd(), function, f"Python: {listed([node])}")
        self.fragment = Fragment.of(rdd, [*fragment.columns, column], fragment.size, fragment.hashed_by)
        return column


def first_rows(fragment: Fragment, count: int) -> Fragment:
    """Of each partition. It reads no further than it must."""
    return fragment.then(f"Partial limit: {count}", None, f"LIMIT {count}").materialize(count)


def _numbered(fragment: Fragment) -> tuple[Fragment, Attribute]:
    place = Attribute("place", t.LONG)
    row_number = Formula("row_number() OVER ()", t.LONG, False, [])
    return fragment.then("", [*kept(fragment.columns), (place, row_number)]), place


def _in_order(
    fragment: Fragment,
    operator: str,
    keys: Sequence[Expr],
    columns: Sequence[Attribute],
    limit: str = "",
    needs_whole_partition: bool = False,
) -> Fragment:
    """Equal rows keep their order, so that it does not depend on how they were partitioned."""
    fragment, place = _numbered(fragment)
    clauses = f"ORDER BY {', '.join(to_sql(key) for key in (*keys, place))} {limit}"
    return fragment.then(operator, kept(columns), clauses, keys, needs_whole_partition)


def _appending(
    start: Callable[[int], Any], passed_on: int, arguments: int, partition: int, batches: Batches
) -> Batches:
    compute = start(partition)
    rows = FIRST_PYTHON_ROWS
    for batch in batches:
        done = 0
        while done < len(batch):
            given = batch if len(batch) <= rows and not done else copied(batch[done : done + rows])
            results = compute(len(given), *given.columns[passed_on : passed_on + arguments])
            appended = batch_of([*given.columns[:passed_on], results])
            yield appended
            done += len(given)
            rows = rows_that_fit(row_bytes(appended))
