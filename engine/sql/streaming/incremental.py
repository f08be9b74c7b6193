"""From a stream's plan, the plan of one micro-batch.

A scan of the stream becomes a scan of the batch's rows. An operator that would need earlier rows becomes steps that
read and write its state. The rest stay as they are, and the usual planner then plans it all.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from engine.core.traversal import parents_first
from engine.io.filesystem import Location
from engine.sql.expressions.typed import PythonColumn
from engine.sql.plan import nodes as n
from engine.sql.plan.streaming_nodes import Deduplicate, StatefulGroups, Watermark
from engine.sql.sources.source import Source
from engine.sql.streaming.reports import Reports
from engine.sql.streaming.sources.source import CountedRows, StreamScan, StreamSource, no_rows
from engine.sql.streaming.state.aggregation import Aggregation
from engine.sql.streaming.state.deduplication import Deduplication
from engine.sql.streaming.state.groups import GroupsWithState
from engine.sql.streaming.state.joins import StreamJoin
from engine.sql.streaming.state.operator import StatefulOperator
from engine.sql.streaming.state.store import StateStore
from engine.sql.streaming.state.table import NEVER, times_in

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class Clocks(NamedTuple):
    """The times that one batch goes by, in microseconds."""

    now: int
    watermark: int
    watermark_before: int  # that of the batch before, by which rows are late


class BatchPlan(NamedTuple):
    root: n.Plan
    stateful: list[n.Plan]  # the part that ends in each stateful operator


def _stateful_operator(plan: n.Plan, output_mode: str) -> StatefulOperator | None:
    match plan:
        case n.Aggregate() if not plan.is_partial and (plan.calls or output_mode == "complete"):
            return Aggregation(plan, output_mode)
        case n.Aggregate() if not plan.is_partial:
            keys = n.Project(plan.child, plan.keys)
            return Deduplication(Deduplicate(keys, keys.output, is_within_watermark=False))
        case Deduplicate():
            return Deduplication(plan)
        case n.Join() if plan.left.is_streaming and plan.right.is_streaming:
            return StreamJoin(plan)
        case StatefulGroups():
            return GroupsWithState(plan)
    return None


class IncrementalPlan:
    """Its sources, watermarks and operators are in the same order in every run of a program, as a checkpoint needs."""

    def __init__(self, root: n.Plan, output_mode: str) -> None:
        self._root = root
        self._nodes = list(parents_first(root, lambda plan: [child for child in plan.children if child.is_streaming]))
        scans = [plan.source for plan in self._nodes if isinstance(plan, n.Scan)]
        self.scans = {scan.new_source: scan for scan in scans if isinstance(scan, StreamScan)}
        self.sources = list(self.scans)
        self.watermarks = [plan for plan in self._nodes if isinstance(plan, Watermark)]
        self._stateful = {plan: each for plan in self._nodes if (each := _stateful_operator(plan, output_mode))}
        self.operators = list(self._stateful.values())
        self.reports = Reports()

    def for_batch(
        self,
        batch: int,
        clocks: Clocks,
        inputs: Sequence[Source],
        state_directory: Location,
        versions: Sequence[Sequence[list[str]]],
    ) -> BatchPlan:
        """`inputs` has the new rows of each source, and `versions` the state of each operator."""
        planned: dict[n.Plan, n.Plan] = {}
        held_back: dict[n.Plan, int] = {}
        for plan in self._nodes:
            children = [planned.get(child, child) for child in plan.children]
            held_back[plan] = max([0, *(held_back.get(child, 0) for child in plan.children)])
            if operator := self._stateful.get(plan):
                number = self.operators.index(operator)
                store = StateStore(
                    number,
                    state_directory.child(str(number)),
                    versions[number],
                    kinds=[column.type for column in operator.columns],
                    key_count=operator.key_count,
                    batch=batch,
                    late_until=clocks.watermark_before - held_back[plan],
                    watermark=clocks.watermark - held_back[plan],
                    reports=self.reports,
                )
                if isinstance(plan, n.Aggregate) and isinstance(operator, Deduplication):
                    children = [n.Project(children[0], plan.keys)]
                planned[plan] = operator.plan(children, store, clocks.now)
                held_back[plan] += operator.holds_back
            else:
                planned[plan] = self._stateless(plan, children, dict(zip(self.sources, inputs)))
        return BatchPlan(planned[self._root], [planned[plan] for plan in self._stateful])

    def _stateless(
        self, plan: n.Plan, children: list[n.Plan], inputs: Mapping[Callable[[], StreamSource], Source]
    ) -> n.Plan:
        if isinstance(plan, n.Scan) and isinstance(scan := plan.source, StreamScan):
            rows = CountedRows(scan.fitted(inputs[scan.new_source]), self.reports, self.sources.index(scan.new_source))
            return replace(plan, source=rows)
        if isinstance(plan, Watermark):
            number, time = self.watermarks.index(plan), plan.column
            watch = partial(_watching, self.reports, number)
            watched = PythonColumn(watch, time.type, time.nullable, [time], token=f"watermark {number}")
            watched = watched.changed(label=f"watermark({time.name})")
            return n.Project(children[0], [(column, watched if column == time else column) for column in plan.output])
        return plan.over(*children)


def _watching(reports: Reports, watermark: int, partition: int) -> Callable[[int, pa.ChunkedArray], pa.ChunkedArray]:
    def watch(row_count: int, column: pa.ChunkedArray) -> pa.ChunkedArray:
        times = times_in(column)
        times = times[times != NEVER]
        if len(times):
            reports.measured("earliest event", watermark, int(times.min()))
            reports.measured("latest event", watermark, int(times.max()))
        return column

    return watch


def plan_of_an_empty_batch(session: SparkSession, root: n.Plan) -> n.Plan:
    """For `explain`."""
    plan = IncrementalPlan(root, "update")
    inputs = [no_rows(scan.own_schema, scan.description) for scan in plan.scans.values()]
    versions: list[list[list[str]]] = [[[]] * partitions_for(session, operator) for operator in plan.operators]
    return plan.for_batch(0, Clocks(0, 0, 0), inputs, Location.of("", session.sparkContext.conf), versions).root


def partitions_for(session: SparkSession, operator: StatefulOperator) -> int:
    """Spark's usual 200 would make every batch slow, so unless the program has chosen, there is one for each slot."""
    chosen = session.conf.get("spark.sql.shuffle.partitions", None)
    return int(chosen or session.sparkContext.defaultParallelism) if operator.keys else 1
