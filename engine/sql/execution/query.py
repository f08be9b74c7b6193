"""One run of a plan: its jobs, and what the dashboard is told of it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.api import local_properties
from engine.core.errors import InputError
from engine.lineage.node import LineageNode
from engine.lineage.taskcontext import current_task
from engine.scheduler.stage import QUERY
from engine.sql.errors import QueryError, from_task
from engine.sql.execution import explaining
from engine.sql.execution.planner import Planner, first_rows
from engine.sql.execution.rdds import Batches
from engine.sql.plan import nodes as n
from engine.sql.values.layout import empty_batch, from_bytes, to_bytes

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_numbers = itertools.count()


class Query:
    def __init__(self, session: SparkSession, plan: n.Plan, text: str = "") -> None:
        self._session = session
        self._plan = plan
        self._text = text
        self.context = session.sparkContext

    def lineage(self) -> LineageNode:
        return Planner(self._session).fragment(self._plan).rdd()

    @contextmanager
    def running(self, node: LineageNode) -> Iterator[None]:
        """The jobs that are started within this belong to the query."""
        runtime = self.context.runtime
        properties = local_properties.current()
        steps = explaining.steps_of(node)
        number = next(_numbers)
        outer_query = properties.get(QUERY)
        measured = runtime.watch_steps([step.id for step in steps])
        runtime.record(explaining.query_started(number, self._text, steps))
        properties[QUERY] = str(number)
        failure: BaseException | None = None
        try:
            yield
        except BaseException as error:
            failure = error
            if isinstance(error, InputError) and not isinstance(error, QueryError):
                raise from_task(str(error)) from None
            raise
        finally:
            self.context.setLocalProperty(QUERY, outer_query)
            runtime.record(explaining.query_ended(number, steps, measured, failure))
            del failure

    def run(self, function: Callable[[Batches], Any]) -> list[Any]:
        with self.running(node := self.lineage()):
            return self.context.run(node, function)

    def _fetched(self, node: LineageNode, partitions: Sequence[int] | None = None) -> list[pa.Table]:
        return [from_bytes(data) for part in self.context.run(node, _packed, partitions) for data in part]

    def _as_one(self, batches: list[pa.Table]) -> pa.Table:
        return pa.concat_tables(batches) if batches else empty_batch([column.type for column in self._plan.visible])

    def collect(self) -> pa.Table:
        plan, is_cached = self._plan, self._session.catalog.cache.scan_of(self._plan)
        if isinstance(plan, n.Limit) and plan.count is not None and not plan.offset and not is_cached:
            return Query(self._session, plan.child, self._text).take(plan.count)
        with self.running(node := self.lineage()):
            return self._as_one(self._fetched(node))

    def collect_about(self, count: int) -> pa.Table:
        """All the rows or, if there are more than `count`, some number that is more."""
        return self._as_one([from_bytes(data) for part in self.run(partial(_packed_up_to, count)) for data in part])

    def batches(self) -> Batches:
        """A job for each partition, so that the driver holds one at a time."""
        node = self.lineage()
        for partition in range(node.num_partitions):
            with self.running(node):
                batches = self._fetched(node, [partition])
            yield from batches

    def take(self, count: int) -> pa.Table:
        """It tries a few partitions, and more only if it must."""
        below = self._plan
        while isinstance(below, n.Project):
            below = below.child
        is_sorted = isinstance(below, n.Sort) and below.is_global
        fragment = Planner(self._session).fragment(n.Limit(self._plan, count) if is_sorted else self._plan)
        node = (fragment if is_sorted else first_rows(fragment, count)).rdd()
        taken: list[pa.Table] = []
        unread = range(node.num_partitions)
        step = 1 if fragment.size > 2**20 else len(unread)
        with self.running(node):
            while unread and sum(map(len, taken)) < count:
                taken += self._fetched(node, unread[:step])
                unread, step = unread[step:], 4 * step
        return self._as_one(taken)[:count]


def _packed_up_to(count: int, batches: Batches) -> list[bytes]:
    taken = []
    for batch in batches:
        taken.append(batch)
        if sum(map(len, taken)) > count:
            break
    return _packed(iter(taken))


def _packed(batches: Batches) -> list[bytes]:
    """A result that is too big is refused before it has filled the runner."""
    packed, size = [], 0
    for data in map(to_bytes, batches):
        packed.append(data)
        current_task().check_result_size(size := size + len(data))
    return packed
