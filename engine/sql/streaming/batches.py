"""The steps of one micro-batch: choose its offsets, log them, run its plan into the sink, and commit."""

from __future__ import annotations

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.io.filesystem import Location
from engine.sql.dataframe import DataFrame
from engine.sql.execution.query import Query
from engine.sql.execution.rdds import Batches
from engine.sql.plan import nodes as n
from engine.sql.streaming.checkpoint import Checkpoint, Committed, Planned
from engine.sql.streaming.incremental import Clocks, IncrementalPlan, partitions_for
from engine.sql.streaming.reports import Findings
from engine.sql.streaming.sinks.sink import StreamSink
from engine.sql.streaming.sources.source import Offset

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_MILLISECOND = 1000


class Outcome(NamedTuple):
    planned: Planned
    starts: list[Offset]
    findings: Findings
    output_rows: int


class MicroBatches:
    def __init__(self, session: SparkSession, plan: IncrementalPlan, sink: StreamSink, directory: Location) -> None:
        self._session = session
        self.plan = plan
        self.sink = sink
        self.last_frame: DataFrame | None = None
        with ExitStack() as opened:
            self.sources = [new_source() for new_source in plan.sources]
            self.checkpoint = Checkpoint(directory, self._shape())
            opened.callback(self.checkpoint.close)
            first_offsets = []
            for number, source in enumerate(self.sources):
                opened.callback(source.close)
                first_offsets.append(source.open(self.checkpoint.of_source(number)))
            self.committed = self.checkpoint.last_commit() or self._begin(first_offsets)
            self.close = opened.pop_all().close

    def _shape(self) -> list[Any]:
        states = [[each.name, *(column.type.simpleString() for column in each.columns)] for each in self.plan.operators]
        return [[source.kind for source in self.sources], len(self.plan.watermarks), states]

    def _begin(self, offsets: list[Offset]) -> Committed:
        versions: list[list[list[str]]] = [[[]] * partitions_for(self._session, each) for each in self.plan.operators]
        beginning = Committed(-1, offsets, 0, [0] * len(self.plan.watermarks), versions)
        self.checkpoint.commit(beginning)
        return beginning

    # Choosing a batch

    @property
    def watermark(self) -> int:
        """The next batch's. Of several, it is the slowest."""
        return min(self.committed.next_watermarks, default=0)

    @property
    def has_windows_to_close(self) -> bool:
        return self.watermark > self.committed.watermark and any(each.follows_watermark for each in self.plan.operators)

    @property
    def needs_first_batch(self) -> bool:
        """As in Spark, a new query begins with a batch even if it has no rows, unless it reads only files."""
        return self.committed.batch < 0 and any(source.kind != "files" for source in self.sources)

    def unfinished(self) -> Planned | None:
        return self.checkpoint.planned(self.committed.batch + 1)

    def latest_offsets(self) -> list[Offset]:
        return [source.latest(start) for source, start in zip(self.sources, self.committed.ends)]

    def limited(self, latest: list[Offset]) -> list[Offset]:
        ranges = zip(self.sources, self.committed.ends, latest)
        return [end if start == end else source.limited(start, end) for source, start, end in ranges]

    def log(self, ends: list[Offset]) -> Planned:
        now = int(time.time() * 1000) * _MILLISECOND
        planned = Planned(self.committed.batch + 1, ends, now, self.watermark)
        self.checkpoint.plan(planned)
        return planned

    # Running it

    def run(self, planned: Planned) -> Outcome:
        before = self.committed
        self._session.conf.take_effect()
        self.plan.reports.clear()
        inputs = [source.rows(start, end) for source, start, end in zip(self.sources, before.ends, planned.ends)]
        clocks = Clocks(planned.now, planned.watermark, before.watermark)
        batch = self.plan.for_batch(planned.batch, clocks, inputs, self.checkpoint.state, before.versions)
        self.last_frame = DataFrame(batch.root, self._session)
        output_rows = self.sink.write(self.checkpoint.query_id, planned.batch, self.last_frame)
        self._finish_states(batch.stateful)

        findings = self.plan.reports.findings
        versions = [
            [findings.states[operator, partition].files for partition in range(len(partitions))]
            for operator, partitions in enumerate(before.versions)
        ]
        self.committed = Committed(planned.batch, planned.ends, planned.watermark, self._watermarks(findings), versions)
        self.checkpoint.commit(self.committed, before)
        for source, end in zip(self.sources, planned.ends):
            source.committed(end)
        return Outcome(planned, before.ends, findings, output_rows)

    def _finish_states(self, parts: list[n.Plan]) -> None:
        """A sink need not read every partition: `foreachBatch` may show only a few rows, or skip a repeat."""
        for operator, part in reversed(list(enumerate(parts))):
            partitions = range(len(self.committed.versions[operator]))
            if any((operator, partition) not in self.plan.reports.findings.states for partition in partitions):
                Query(self._session, part).run(read_all)

    def _watermarks(self, findings: Findings) -> list[int]:
        """A watermark never goes back."""
        watermarks = []
        for number, (node, old) in enumerate(zip(self.plan.watermarks, self.committed.next_watermarks)):
            seen = [latest // _MILLISECOND * _MILLISECOND for latest in findings.values("latest event", number)]
            watermarks.append(max([old, *(latest - node.delay for latest in seen)]))
        return watermarks


def read_all(batches: Batches) -> int:
    return sum(map(len, batches))
