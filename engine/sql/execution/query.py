"""One run of a plan: its planning, and its jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.api import local_properties
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from engine.core.units import MB
from engine.lineage.node import LineageNode
from engine.lineage.taskcontext import current_task
from engine.scheduler.stage import QUERY
from engine.sql.conf import ZONE, zone_named
from engine.sql.errors import AnalysisException, QueryError, from_task
from engine.sql.execution.lowering import Lowering
from engine.sql.execution.rdds import Batches, first_batches
from engine.sql.execution.recursion import Recursions
from engine.sql.execution.reporting import QueryReport
from engine.sql.physical import operators as p
from engine.sql.physical.planner import first_rows, physical_plan
from engine.sql.plan import nodes as n
from engine.sql.plan.optimizer import optimized
from engine.sql.sources.memory import PlannedRDD, Records, from_batches
from engine.sql.values.layout import empty_batch, from_bytes, to_bytes
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class Query:
    def __init__(self, session: SparkSession, plan: n.Plan, text: str = "", not_cached: n.Plan | None = None) -> None:
        """`not_cached` is a part of the plan to be computed even if it is cached, as when the cache is filled."""
        self._session = session
        self._plan = plan
        self._text = text
        self._not_cached = not_cached
        self.context = session.sparkContext
        shows_data = self.context.runtime.samples.shows_data
        self._lowering = Lowering(session.conf.parsed(ZONE, zone_named) if shows_data else None)
        self._report = QueryReport(self.context.runtime, text, self._lowering)

    # Planning

    def optimized(self, may_run: bool = False) -> n.Plan:
        if self._plan.is_streaming:
            raise AnalysisException("A DataFrame that reads a stream has no end. Run it with writeStream.start().")
        recursions = Recursions(self._session, self._materialized if may_run else None)

        def cached(part: n.Plan) -> n.Plan | None:
            scan = None if part is self._not_cached else self._session.catalog.cache.scan_of(part, may_run)
            return scan or recursions.unrolled(part)

        self._session.conf.take_effect()
        return optimized(self._plan, cached)

    def _materialized(self, plan: n.Plan) -> Records:
        return Query(self._session, plan, self._text).checkpointed(StorageLevel.MEMORY_AND_DISK_DESER)

    def outline(self) -> p.Operator:
        """The physical plan as it would be if every estimate were right. It runs nothing."""
        return physical_plan(self._session, self.optimized(), self._plan.visible, stages=None)

    def _adapted(self) -> p.Operator:
        """The physical plan, for which the map stages of large shuffles are run."""
        return physical_plan(self._session, self.optimized(may_run=True), self._plan.visible, stages=self)

    def planned(self, may_run: bool = True) -> PlannedRDD:
        """For jobs that are not the query's own, such as those on `df.rdd`."""
        with self._reported(is_action=False):
            root = self._adapted() if may_run else self.outline()
            node = self._lowering.rdd(root)
            if self._report.number is not None:
                self._report.announce(root, node)
        return PlannedRDD(node, root.estimate.most_rows, root.estimate.most_size)

    def lineage(self) -> LineageNode:
        return self.planned().node

    def measure(self, exchange: p.Exchange) -> p.ShuffleSizes:
        """A job of no partitions runs only the map stage that it would read."""
        self.context.run(self._announced(exchange), list, [])
        shuffle = self._lowering.shuffle(exchange.shuffle)
        bucket_bytes, bucket_pieces = [0] * exchange.shuffle.buckets, [0] * exchange.shuffle.buckets
        for output in self.context.runtime.map_outputs(shuffle.id):
            for bucket, size in zip(output.reducers, output.sizes):
                bucket_bytes[bucket] += size
                bucket_pieces[bucket] += 1
        return p.ShuffleSizes(self._report.rows_of(shuffle.parent), bucket_bytes, bucket_pieces)

    def values(self, rows: p.Operator) -> list[Any]:
        return [value for batch in self._fetched(self._announced(rows)) for value in batch.column(0).to_pylist()]

    # Reporting

    @contextmanager
    def _reported(self, is_action: bool = True) -> Iterator[None]:
        """The jobs that are started within this belong to the query."""
        outer_query = local_properties.current().get(QUERY)
        failure: BaseException | None = None
        try:
            yield
            for part in self._plan.walk() if is_action else ():
                if isinstance(part, n.Observe):
                    part.action_ended()
        except BaseException as error:
            failure = error
            if isinstance(error, InputError) and not isinstance(error, QueryError):
                raise from_task(str(error)) from None
            raise
        finally:
            self.context.setLocalProperty(QUERY, outer_query)
            self._report.end(failure)
            del failure

    def _announced(self, root: p.Operator) -> LineageNode:
        node = self._lowering.rdd(root)
        self._report.announce(root, node)
        local_properties.current()[QUERY] = str(self._report.number)
        return node

    # Actions

    @contextmanager
    def running(self) -> Iterator[LineageNode]:
        """The query's last RDD, for jobs that are to be shown as its own."""
        with self._reported():
            yield self._announced(self._adapted())

    def run(self, function: Callable[[Batches], Any]) -> list[Any]:
        with self.running() as node:
            return self.context.run(node, function)

    def checkpointed(self, local_level: StorageLevel | None, eager: bool = True) -> Records:
        """Its rows, with their lineage cut. They are among the application's own files if a level is given."""

        def marked(node: LineageNode) -> RDD:
            batches = RDD(self.context, node)
            if local_level:
                batches.persist(local_level).localCheckpoint()
            else:
                batches.checkpoint()
            return batches

        if eager:
            with self.running() as node:
                batches = marked(node)
                measured = batches.run(_rows_and_size)
            planned = PlannedRDD(node, sum(rows for rows, _ in measured), sum(size for _, size in measured))
        else:
            planned = self.planned()
            batches = marked(planned.node)
        source = Records(batches.node, self._plan.schema, "checkpoint", from_batches)
        source.rows, source.size = planned.rows, planned.size
        return source

    def _fetched(self, node: LineageNode, partitions: Sequence[int] | None = None) -> list[pa.Table]:
        return [from_bytes(data) for part in self.context.run(node, _packed, partitions) for data in part]

    def _as_one(self, batches: list[pa.Table]) -> pa.Table:
        return pa.concat_tables(batches) if batches else empty_batch([column.type for column in self._plan.visible])

    def collect(self) -> pa.Table:
        plan, is_cached = self._plan, self._session.catalog.cache.scan_of(self._plan)
        if isinstance(plan, n.Limit) and plan.count is not None and not plan.offset and not is_cached:
            return Query(self._session, plan.child, self._text).take(plan.count)
        return self._all_rows()

    def _all_rows(self) -> pa.Table:
        with self.running() as node:
            return self._as_one(self._fetched(node))

    def collect_about(self, count: int) -> pa.Table:
        """All the rows or, if there are more than `count`, some number that is more."""
        return self._as_one([from_bytes(data) for part in self.run(partial(_packed_up_to, count)) for data in part])

    def batches(self) -> Batches:
        """A job for each partition, so that the driver holds one at a time."""
        with self._reported(is_action=False):
            root = self._adapted()
        for partition in range(root.partitioning.count):
            with self._reported(is_action=partition == root.partitioning.count - 1):
                batches = self._fetched(self._announced(root), [partition])
            yield from batches

    def take(self, count: int) -> pa.Table:
        """It tries a few partitions, and more only if it must."""
        below = self._plan
        while isinstance(below, n.Project):
            below = below.child
        if isinstance(below, n.Recursion) or (
            isinstance(below, n.Sort) and below.is_global
        ):  # a limit saves these work
            return Query(self._session, n.Limit(self._plan, count), self._text)._all_rows()
        taken: list[pa.Table] = []
        with self._reported():
            rows = self._adapted()
            node = self._announced(first_rows(rows, count))
            unread = range(node.num_partitions)
            step = 1 if rows.estimate.most_size > 1 * MB else len(unread)
            while unread and sum(map(len, taken)) < count:
                taken += self._fetched_until(count - sum(map(len, taken)), unread[:step], rows, node)
                unread, step = unread[step:], 4 * step
        return self._as_one(taken)[:count]

    def _fetched_until(self, count: int, partitions: range, rows: p.Operator, node: LineageNode) -> list[pa.Table]:
        """The `node` has the first of the `rows` in each partition. A bad row fails it only if it is needed."""
        try:
            return self._fetched(node, partitions)
        except InputError:
            if partitions == range(1):
                raise
        taken: list[pa.Table] = []
        for partition in partitions:
            if (wanted := count - sum(map(len, taken))) > 0:
                taken += self._fetched(self._announced(first_rows(rows, wanted)), [partition])
        return taken


def _packed_up_to(count: int, batches: Batches) -> list[bytes]:
    return _packed(iter(first_batches(batches, count + 1)))


def _packed(batches: Batches) -> list[bytes]:
    """A result that is too big is refused before it has filled the runner."""
    packed, size = [], 0
    for data in map(to_bytes, batches):
        packed.append(data)
        current_task().check_result_size(size := size + len(data))
    return packed


def _rows_and_size(batches: Batches) -> tuple[int, int]:
    rows = size = 0
    for batch in batches:
        rows += len(batch)
        size += batch.nbytes
    return rows, size
