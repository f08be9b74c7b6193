"""The versions of an operator's state, as files in the checkpoint. A runner keeps the last one that it used.

A version is a list of files. Each has the rows that a batch added, and the numbers of those that it removed. Every
attempt at a task writes a file with a name of its own, and the driver commits the list of the attempt that counted.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.streaming.reports import Reports, SavedState
from engine.sql.streaming.state.table import StateTable, times_in, where
from engine.sql.values.layout import batch_of, empty_batch, from_bytes, to_bytes
from engine.storage.store import new_token

MOST_FILES = 200  # in a version. After so many, all its rows are written again as one
KEPT_SECONDS = 120  # a runner forgets a state that it has not used for so long, such as that of a stopped query
_REMOVED = b"removed"  # in a file's metadata


@dataclass
class _Loaded:
    table: StateTable
    files: list[str] = field(default_factory=list)
    last_used: float = 0


_loaded: dict[str, _Loaded] = {}  # in this runner, by the partition's directory


@dataclass(frozen=True)
class StateStore:
    """What the tasks of one operator are given, for one batch. Its times are in microseconds."""

    operator: int
    directory: Location
    versions: Sequence[list[str]]  # for each partition, that which the batch starts from
    kinds: Sequence[t.DataType]  # of the columns
    key_count: int
    batch: int
    late_until: int  # a row is dropped if its time is no later than this, which is the batch before's watermark
    watermark: int
    reports: Reports

    def gathered(self, batches: Batches) -> pa.Table:
        """Rows that have the state's columns, as one table."""
        no_rows = empty_batch(self.kinds)
        return pa.concat_tables([no_rows, *(batch.cast(no_rows.schema) for batch in batches)])

    def on_time(self, batches: Batches) -> Batches:
        """The last two columns are each row's event time and how many rows it stands for. They are left off."""
        late_rows = 0
        for batch in batches:
            is_late = times_in(batch.columns[-2]) <= self.late_until
            if is_late.any():
                late_rows += int(times_in(batch.columns[-1])[is_late].sum())
                self.reports.measured("late rows", self.operator, late_rows)
            yield where(batch_of(batch.columns[:-2]), ~is_late)

    def load(self, partition: int) -> StateTable:
        """A runner that has an earlier version reads only the files that came after it."""
        directory, files = self.directory.child(str(partition)), self.versions[partition]
        loaded = _loaded.pop(directory.url, None)
        _forget_unused()
        if loaded is None or loaded.files != files[: len(loaded.files)]:
            loaded = _Loaded(self._new_table())
        for name in files[len(loaded.files) :]:
            added = from_bytes(directory.child(name).read_bytes())
            loaded.table.remove(np.frombuffer(added.schema.metadata[_REMOVED], "<i8").tolist())
            loaded.table.add(added.replace_schema_metadata())
        _loaded[directory.url] = _Loaded(loaded.table, files, time.monotonic())
        return loaded.table

    def _new_table(self) -> StateTable:
        return StateTable(empty_batch(self.kinds), self.key_count)

    def save(self, partition: int, removed: Sequence[int], added: pa.Table, now: int) -> tuple[StateTable, pa.Table]:
        """Make the next version. It returns that, and the rows, old or new, that had expired by `now`."""
        directory, files = self.directory.child(str(partition)), self.versions[partition]
        table = self.load(partition)
        del _loaded[directory.url]  # if this is cut short, it is neither version
        replaced = set(removed)
        expired = [number for number in table.expired(now) if number not in replaced]
        is_expired = times_in(added.columns[-1]) <= now
        expired_rows = pa.concat_tables([table.rows(expired), where(added, is_expired)])
        updated_count = len(added)
        removed, added = [*removed, *expired], where(added, ~is_expired)
        if removed or len(added):
            table.remove(removed)
            table.add(added)
            if len(files) >= MOST_FILES or table.next_number > 2 * len(table):  # most of what they hold is dead
                files, removed, added = [], [], table.all_rows()
                table = self._new_table()
                table.add(added)
            files = [*files, self._write(directory, removed, added)]
        _loaded[directory.url] = _Loaded(table, files, time.monotonic())
        saved = SavedState(files, len(table), table.size, updated_count, len(expired_rows))
        self.reports.saved(self.operator, partition, saved)
        return table, expired_rows

    def _write(self, directory: Location, removed: Sequence[int], added: pa.Table) -> str:
        name = f"{self.batch}-{new_token()}.arrow"
        metadata = {_REMOVED: np.array(removed, "<i8").tobytes()}
        directory.make_directories()
        directory.child(name).write_bytes(to_bytes(added.combine_chunks().replace_schema_metadata(metadata)))
        return name


def _forget_unused() -> None:
    for directory, loaded in list(_loaded.items()):
        if loaded.last_used < time.monotonic() - KEPT_SECONDS:
            del _loaded[directory]
