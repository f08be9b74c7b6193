"""The RDDs that a query becomes. Their records are batches: Arrow tables of many rows."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from engine.core.units import MB
from engine.lineage.dependency import Dependency, MappedDependency, OneToOneDependency
from engine.lineage.node import LineageNode
from engine.sql.execution import database
from engine.sql.expressions.typed import Helper
from engine.sql.types import DataType
from engine.sql.values.batch_sizes import row_bytes, split
from engine.sql.values.layout import empty_batch

if TYPE_CHECKING:
    from engine.lineage.task import Task

Batches = Iterator[pa.Table]
CHUNK = 8 * MB  # each query costs DuckDB a few milliseconds, so small batches are gathered up to this


class BatchRDD(LineageNode):
    """One step of a plan. It reports its rows and its time, for the dashboard."""

    def __init__(self, dependencies: Sequence[Dependency], operators: Sequence[str]) -> None:
        super().__init__(dependencies)
        self.operators = list(operators)  # in the order in which they run
        self.name = " + ".join(dict.fromkeys(operator.partition(":")[0] for operator in operators))
        last_operation = operators[-1].partition(":")[0]
        self.call_site = self.call_site._replace(operation=last_operation)  # for the picture of the DAG

    def count_partitions(self) -> int:
        return self.dependencies[0].parent.num_partitions

    def produce(self, partition: int, task: Task) -> Batches:
        raise NotImplementedError

    def compute(self, partition: int, task: Task) -> Batches:
        totals = task.steps[self.id, partition] = [0, 0.0]
        started = time.perf_counter()
        for batch in self.produce(partition, task):
            totals[:] = totals[0] + len(batch), totals[1] + time.perf_counter() - started
            if len(batch):
                yield from split(batch)
            started = time.perf_counter()
        totals[1] += time.perf_counter() - started

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"operators": ()}


class ScanRDD(BatchRDD):
    def __init__(self, splits: Sequence[Any], read: Callable[[Any], Iterable[pa.Table]], operator: str) -> None:
        super().__init__([], [operator])
        self._splits, self._read = splits, read

    def count_partitions(self) -> int:
        return max(1, len(self._splits))

    def produce(self, partition: int, task: Task) -> Batches:
        for batch in self._read(self._splits[partition]) if self._splits else ():
            task.metrics["input_records"] += len(batch)
            yield batch


class BroadcastDependency(MappedDependency):
    """Every partition of the child reads the parent's only one."""

    def parent_partitions(self, partition: int) -> Sequence[int]:
        return (0,)


def _records(dependency: Any, partition: int, task: Task) -> Iterator[Any]:
    return dependency.parent.iterator(dependency.parent_partitions(partition)[0], task)


class MapBatchesRDD(BatchRDD):
    """A Python function of the partition's number and its records, and then of those of any broadcast RDDs."""

    def __init__(
        self, parent: LineageNode, function: Callable[..., Batches], operator: str, *broadcasts: LineageNode
    ) -> None:
        super().__init__([OneToOneDependency(parent), *map(BroadcastDependency, broadcasts)], [operator])
        self._function = function

    def produce(self, partition: int, task: Task) -> Batches:
        return self._function(partition, *[_records(dependency, partition, task) for dependency in self.dependencies])


class Table(NamedTuple):
    """What a name in a step's SQL stands for."""

    name: str
    types: Sequence[DataType]
    is_broadcast: bool = False


class Statement(NamedTuple):
    sql: str
    tables: Sequence[Table]
    helpers: Mapping[str, Helper]
    needs_whole_partition: bool  # if not, it is run on one chunk of its first table after another
    limit: int | None = None  # it stops once it has given so many rows


class SqlRDD(BatchRDD):
    """Operators that are fused into one statement, which DuckDB runs on each partition."""

    def __init__(self, parents: Sequence[LineageNode], statement: Statement, operators: Sequence[str]) -> None:
        kinds = [BroadcastDependency if table.is_broadcast else OneToOneDependency for table in statement.tables]
        super().__init__([kind(parent) for kind, parent in zip(kinds, parents)], operators)
        self._statement = statement

    def produce(self, partition: int, task: Task) -> Batches:
        sql, tables, helpers, needs_whole_partition, wanted = self._statement
        first, *others = [_records(dependency, partition, task) for dependency in self.dependencies]
        held = {table.name: Held(batches, table.types, task) for table, batches in zip(tables[1:], others)}
        for chunk in [first] if needs_whole_partition else chunks(first, CHUNK if wanted is None else 0):
            inputs = {tables[0].name: Held(chunk, tables[0].types, task), **held}
            input_row_bytes = sum(table.row_bytes for table in inputs.values())
            with closing(database.run(sql, inputs, helpers, input_row_bytes)) as run:  # type: ignore[type-var]
                for batch in run:
                    yield batch[:wanted]
                    if wanted is not None and (wanted := wanted - len(batch)) <= 0:
                        return


def chunks(batches: Iterable[pa.Table], size: int = CHUNK) -> Iterator[list[pa.Table]]:
    chunk, filled = [], 0
    for batch in batches:
        chunk.append(batch)
        if (filled := filled + batch.nbytes) >= size:
            yield chunk
            chunk, filled = [], 0
    if chunk:
        yield chunk


class Held:
    """All of some batches, for DuckDB to read: in memory if they fit, and otherwise in a file."""

    def __init__(self, batches: Iterable[pa.Table], types: Sequence[DataType], task: Task) -> None:
        self.row_bytes = 0.0  # in the batch that has the longest rows
        parts = chunks(map(self._measured, batches), max(task.memory // 4, 2 * CHUNK))
        self._table: pa.Table | None = pa.concat_tables(next(parts, [empty_batch(types)]))
        if more := next(parts, None):
            self._file = task.on_exit.enter_context(tempfile.NamedTemporaryFile(dir=task.store.access.directory))  # noqa: SIM115
            with pa.ipc.new_stream(self._file.name, self._table.schema) as writer:
                writer.write_table(self._table)
                self._table = None
                while more:
                    writer.write_table(pa.concat_tables(more))
                    more = next(parts, None)
            task.metrics["spill_bytes"] += self._file.seek(0, 2)

    def _measured(self, batch: pa.Table) -> pa.Table:
        self.row_bytes = max(self.row_bytes, row_bytes(batch))
        return batch

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._table is None:
            return pa.ipc.open_stream(pa.OSFile(self._file.name)).__arrow_c_stream__()
        return self._table.__arrow_c_stream__()
