"""The RDDs that a query becomes. Their records are batches: Arrow tables of many rows."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.core.units import MB
from engine.lineage.dependency import Dependency, MappedDependency, OneToOneDependency
from engine.lineage.node import LineageNode
from engine.sql.values.batch_sizes import split

if TYPE_CHECKING:
    from engine.io.filesystem import Location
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
        self.is_scan = last_operation == "Scan"

    def count_partitions(self) -> int:
        return self.dependencies[0].parent.num_partitions

    def produce(self, partition: int, task: Task) -> Batches:
        raise NotImplementedError

    def compute(self, partition: int, task: Task) -> Batches:
        return self._measured(self.produce(partition, task), partition, task)

    def _measured(self, batches: Iterable[Any], partition: int, task: Task) -> Iterator[Any]:
        totals = task.steps[self.id, partition] = [0, 0.0]
        started = time.perf_counter()
        for batch in batches:
            totals[:] = totals[0] + len(batch), totals[1] + time.perf_counter() - started
            if isinstance(batch, RowGroups):
                yield batch
            elif len(batch):
                yield from split(batch)
            started = time.perf_counter()
        totals[1] += time.perf_counter() - started

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"operators": ()}


@dataclass(frozen=True)
class RowGroups:
    """Neighbouring row groups of a Parquet file, which have not been read. They stand in for a batch."""

    file: Location
    file_size: int
    file_modified: float
    file_columns: int
    rows: range
    values: Sequence[str]  # the wanted columns in DuckDB's SQL, where the file's own are p0, p1 and so on
    nbytes: int  # about what they would take in memory

    def __len__(self) -> int:
        return len(self.rows)


class ScanRDD(BatchRDD):
    """`locate` does what `read` does, but may give `RowGroups` in place of batches."""

    def __init__(
        self,
        splits: Sequence[Any],
        read: Callable[[Any], Iterable[pa.Table]],
        operator: str,
        locate: Callable[[Any], Iterable[pa.Table | RowGroups]] | None = None,
    ) -> None:
        super().__init__([], [operator])
        self._splits, self._read = splits, read
        self._locate = locate or read

    def count_partitions(self) -> int:
        return max(1, len(self._splits))

    def produce(self, partition: int, task: Task) -> Batches:
        return self._counted(self._read, partition, task)

    def located(self, partition: int, task: Task) -> Iterator[pa.Table | RowGroups]:
        """For a statement, which DuckDB can run on a file as well as on a batch."""
        parts = self._measured(self._counted(self._locate, partition, task), partition, task)
        return task.sampler.watch(self, partition, parts) if task.sampler else parts

    def _counted(self, read: Callable[[Any], Iterable[Any]], partition: int, task: Task) -> Iterator[Any]:
        for batch in read(self._splits[partition]) if self._splits else ():
            task.metrics["input_records"] += len(batch)
            yield batch


class BroadcastDependency(MappedDependency):
    """Every partition of the child reads the parent's only one."""

    def parent_partitions(self, partition: int) -> Sequence[int]:
        return (0,)


def records_of(dependency: Any, partition: int, task: Task) -> Iterator[Any]:
    return dependency.parent.iterator(dependency.parent_partitions(partition)[0], task)


class MapBatchesRDD(BatchRDD):
    """A Python function of the partition's number and its records, and then of those of any broadcast RDDs."""

    def __init__(
        self, parent: LineageNode, function: Callable[..., Batches], operator: str, *broadcasts: LineageNode
    ) -> None:
        super().__init__([OneToOneDependency(parent), *map(BroadcastDependency, broadcasts)], [operator])
        self._function = function

    def produce(self, partition: int, task: Task) -> Batches:
        yield from self._function(partition, *[records_of(each, partition, task) for each in self.dependencies])


def chunks(batches: Iterable[pa.Table], size: int = CHUNK) -> Iterator[list[pa.Table]]:
    chunk, filled = [], 0
    for batch in batches:
        chunk.append(batch)
        if (filled := filled + batch.nbytes) >= size:
            yield chunk
            chunk, filled = [], 0
    if chunk:
        yield chunk


def first_batches(batches: Batches, rows: int) -> list[pa.Table]:
    """As many as it takes to have so many rows, or else all of them."""
    taken = []
    for batch in batches:
        taken.append(batch)
        if sum(map(len, taken)) >= rows:
            break
    return taken
