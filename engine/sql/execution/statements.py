"""The RDD whose tasks run a statement of DuckDB's SQL, and how its input is given to DuckDB."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from engine.lineage.dependency import OneToOneDependency
from engine.lineage.node import LineageNode
from engine.sql.errors import QueryError
from engine.sql.execution import database
from engine.sql.execution.rdds import (
    CHUNK,
    Batches,
    BatchRDD,
    BroadcastDependency,
    RowGroups,
    ScanRDD,
    chunks,
    first_batches,
    records_of,
)
from engine.sql.expressions.typed import Helper
from engine.sql.types import DataType
from engine.sql.values.batch_sizes import row_bytes
from engine.sql.values.layout import empty_batch

if TYPE_CHECKING:
    from engine.lineage.task import Task

_CHUNKS_FOR_A_BROADCAST = 8  # its hash table is built anew for each chunk, so a chunk is so many times its size
_FEW_ROWS = 10_000  # so many can be held back until it is known that none of them fails
_UNREAD_CHUNK = 16 * CHUNK  # row groups take no memory until DuckDB comes to them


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
        self.statement = statement

    def produce(self, partition: int, task: Task) -> Batches:
        wanted = self.statement.limit
        takes_a_few = wanted is not None and wanted <= _FEW_ROWS and not self.statement.needs_whole_partition
        run = self._run_up_to_a_bad_row if takes_a_few else self._run
        others = {
            table.name: Held(records_of(dependency, partition, task), table.types, task)
            for table, dependency in zip(self.statement.tables[1:], self.dependencies[1:])
        }
        for chunk in self._chunks(partition, task, sum(table.size for table in others.values())):
            with closing(run(chunk, others, task)) as batches:  # type: ignore[type-var]
                for batch in batches:
                    yield batch[:wanted]
                    if wanted is not None and (wanted := wanted - len(batch)) <= 0:
                        return

    def _chunks(self, partition: int, task: Task, other_bytes: int) -> Iterator[Iterable[Any]]:
        """Of the first table. Each is all batches, or all row groups."""
        first = self.dependencies[0]
        if self.statement.needs_whole_partition:
            yield records_of(first, partition, task)
        elif self.statement.limit is not None:
            yield from chunks(records_of(first, partition, task), 0)
        else:
            rdd = first.parent
            parts = rdd.located(partition, task) if isinstance(rdd, ScanRDD) else records_of(first, partition, task)
            size = _CHUNKS_FOR_A_BROADCAST * other_bytes
            for kind, alike in groupby(parts, type):
                if kind is RowGroups:
                    yield from chunks(alike, max(size, min(_UNREAD_CHUNK, task.memory // 2)))
                else:
                    yield from chunks(alike, max(CHUNK, min(size, task.memory // 8)))

    def _run_up_to_a_bad_row(self, chunk: Iterable[pa.Table], others: dict[str, Held], task: Task) -> Batches:
        """Give the rows before one that fails, and only then its error. A limit may have been reached by then."""
        rows = pa.concat_tables(chunk)
        try:
            with closing(self._run([rows], others, task)) as output:  # type: ignore[type-var]
                batches = first_batches(output, self.statement.limit or 0)
        except QueryError:
            if len(rows) <= 1:
                raise
        else:
            yield from batches
            return
        middle = len(rows) // 2
        yield from self._run_up_to_a_bad_row([rows[:middle]], others, task)
        yield from self._run_up_to_a_bad_row([rows[middle:]], others, task)

    def _run(self, chunk: Iterable[Any], others: dict[str, Held], task: Task) -> Batches:
        sql, (first, *_), helpers, _, _ = self.statement
        other_row_bytes = sum(table.row_bytes for table in others.values())
        if isinstance(chunk, list) and isinstance(chunk[0], RowGroups):
            from engine.sql.execution import handed_files  # which imports fsspec, and that is slow

            with handed_files.query_of(_joined_up(chunk)) as query:
                sql = f"WITH {first.name} AS NOT MATERIALIZED ({query}) {sql}"
                yield from database.run(sql, others, helpers, max(map(row_bytes, chunk)) + other_row_bytes)
        else:
            held = Held(chunk, first.types, task)
            yield from database.run(sql, {first.name: held, **others}, helpers, held.row_bytes + other_row_bytes)


def _joined_up(parts: Sequence[RowGroups]) -> list[RowGroups]:
    """Those that follow each other in a file become one, which DuckDB then opens once."""
    joined = [parts[0]]
    for part in parts[1:]:
        last = joined[-1]
        if last.file == part.file and last.rows.stop == part.rows.start and last.values == part.values:
            joined[-1] = replace(last, rows=range(last.rows.start, part.rows.stop), nbytes=last.nbytes + part.nbytes)
        else:
            joined.append(part)
    return joined


class Held:
    """All of some batches, for DuckDB to read: in memory if they fit, and otherwise in a file."""

    def __init__(self, batches: Iterable[pa.Table], types: Sequence[DataType], task: Task) -> None:
        self.row_bytes = 0.0  # in the batch that has the longest rows
        self.size = 0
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
        self.size += batch.nbytes
        return batch

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._table is None:
            return pa.ipc.open_stream(pa.OSFile(self._file.name)).__arrow_c_stream__()
        return self._table.__arrow_c_stream__()
