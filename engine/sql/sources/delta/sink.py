"""Tasks put their files straight into a Delta table's directory, where no reader sees them until the commit."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from engine.core import this_process
from engine.io import commit
from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.errors import AnalysisException, IllegalArgumentException
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Expr
from engine.sql.sources import writing
from engine.sql.sources.delta.log import ConcurrentWriteException, DataFile, LogError
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import Options
from engine.sql.sources.parquet_files import Parquet
from engine.sql.sources.partition_writer import PartitionWriter, texts_of_keys
from engine.storage.store import new_token

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

T = TypeVar("T")
MOST_ATTEMPTS = 30


def until_unopposed(attempt: Callable[[], T]) -> T:
    """Try again whenever another writer was first. The attempt must start from the table as it then is."""
    for number in range(1, MOST_ATTEMPTS):
        try:
            return attempt()
        except ConcurrentWriteException:
            time.sleep(random.uniform(0, 0.02 * number))  # or the two would keep meeting
    return attempt()


def transaction_of(options: Options) -> tuple[str, int] | None:
    """With these options, a write that is repeated changes nothing."""
    writer, number = options.text("txnAppId"), options.number("txnVersion", -1)
    if (writer is None) != (number < 0):
        raise IllegalArgumentException("Give both txnAppId and txnVersion, or neither.")
    return None if writer is None else (writer, number)


def write_and_commit(
    frame: DataFrame, table: Location, keys: Sequence[str], options: Options, finish: Callable[[list[DataFile]], None]
) -> None:
    """`finish` is to commit the new files. If it refuses them, they are removed."""
    query, writer = writing.prepared(frame, Parquet(options), options, Layout(keys))
    options.check_unused()
    commit.write(_DeltaSink(table, writer, finish), query.run)


class _DeltaSink(commit.Sink[list[DataFile]]):
    def __init__(self, table: Location, writer: PartitionWriter, finish: Callable[[list[DataFile]], None]) -> None:
        self._table = table
        self._writer = writer
        self._finish = finish
        self._may_be_committed = False

    def begin(self) -> commit.WritePartition[list[DataFile]]:
        self._table.make_directories()
        return partial(_write_partition, self._table, self._writer)

    def commit(self, drafts: list[list[DataFile]]) -> None:
        if this_process.require_room and self._table.is_local:
            this_process.require_room(self._table.path)
        self._may_be_committed = True  # after an interruption, nobody can say that it was not
        try:
            self._finish([file for files in drafts for file in files])
        except (AnalysisException, ConcurrentWriteException) as error:
            self._may_be_committed = isinstance(error, LogError)
            raise

    def close(self) -> None:
        if not self._may_be_committed:
            for entry in list(self._table.all_files()):
                if self._writer.write_id in entry.location.name:
                    entry.location.remove()


def _write_partition(table: Location, writer: PartitionWriter, batches: Batches) -> list[DataFile]:
    def path_for(name: str) -> str:
        table.child(os.path.dirname(name)).make_directories()
        return name.replace(writer.write_id, f"{writer.write_id}-{new_token()}")

    files = []
    for file in writer.write_files(table, path_for, batches):
        if file.rows:  # the log has the columns, so no empty file is needed for them
            files.append(DataFile(file.path, file.size, file.rows, texts_of_keys(writer.keys, file.values, UTC)))
        else:
            table.child(file.path).remove()
    return files


def checked(value: Expr, field: t.StructField) -> Expr:
    """The value in the column's type. A NULL fails the write if the column is NOT NULL."""
    value = cast(value, t.all_nullable(field.dataType))
    if field.nullable or not value.nullable:
        return value
    complaint = f"[DELTA_NOT_NULL_CONSTRAINT_VIOLATED] `{field.name}` cannot be NULL."
    return b.formula("coalesce($0, error($1))", value.type, value, complaint)
