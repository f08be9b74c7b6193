"""A query's two logs. A batch's offsets are written before it runs, and its commit after. docs/formats.md has more.

A batch that has offsets and no commit was cut short. It is run again on the same rows, from the same state.
"""

from __future__ import annotations

import fcntl
import json
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

from engine.io.filesystem import Location
from engine.sql.errors import AnalysisException, IllegalArgumentException
from engine.sql.streaming.sources.source import Offset

FORMAT = 1
_SWEPT_EVERY = 100  # batches. A task that is tried again leaves a file that no version has


class Planned(NamedTuple):
    """What a batch is to read, and the times that it goes by, in microseconds."""

    batch: int
    ends: list[Offset]  # for each source
    now: int
    watermark: int


class Committed(NamedTuple):
    """Where a batch has left the query. Before the first, there is one for batch -1."""

    batch: int
    ends: list[Offset]
    watermark: int  # that it went by
    next_watermarks: list[int]  # for each `withWatermark`
    versions: list[list[list[str]]]  # of the state: for each operator and partition, its files

    def state_files(self) -> Iterator[str]:
        for operator, partitions in enumerate(self.versions):
            for partition, names in enumerate(partitions):
                yield from (f"{operator}/{partition}/{name}" for name in names)


class Checkpoint:
    """Only one query at a time may have it open."""

    def __init__(self, directory: Location, shape: list[Any]) -> None:
        """`shape` is what a query must have in common with the one that began it."""
        self.directory = directory
        self.state = directory.child("state")
        self._held = ExitStack()
        for name in ("offsets", "commits"):
            directory.child(name).make_directories()
        try:
            self._lock()
            self.query_id = self._identified(shape)
        except BaseException:
            self.close()
            raise

    def _lock(self) -> None:
        if not self.directory.is_local:
            return
        file = self._held.enter_context(open(self.directory.child(".lock").path, "w"))  # noqa: SIM115
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise IllegalArgumentException(
                f"[CONCURRENT_QUERY] Another query is using the checkpoint {self.directory.url}. Stop that one first."
            ) from None

    def _identified(self, shape: list[Any]) -> str:
        url, file = self.directory.url, self.directory.child("query.json")
        afresh = "To start afresh, remove it or name another directory."
        if not file.exists():
            if self.directory.child("metadata").exists():
                raise AnalysisException(f"{url} is a checkpoint of Spark's own, which Kindling cannot read. {afresh}")
            file.write_bytes(json.dumps({"format": FORMAT, "id": str(uuid.uuid4()), "shape": shape}).encode())
        record = json.loads(file.read_bytes())
        if record["format"] > FORMAT:
            raise AnalysisException(f"{url} was written by a later Kindling. Upgrade this one.")
        if record["shape"] != shape:
            raise AnalysisException(
                f"[STATE_SCHEMA_NOT_COMPATIBLE] {url} is from a query with other sources, watermarks or state. {afresh}"
            )
        return record["id"]

    def close(self) -> None:
        self._held.close()

    def of_source(self, number: int) -> Location:
        return self.directory.child(f"sources/{number}")

    def last_commit(self) -> Committed | None:
        batches = [int(name) for name in self.directory.child("commits").names() if not name.startswith(".")]
        if not batches:
            return None
        return Committed(**json.loads(self.directory.child(f"commits/{max(batches)}").read_bytes()))

    def planned(self, batch: int) -> Planned | None:
        file = self.directory.child(f"offsets/{batch}")
        return Planned(**json.loads(file.read_bytes())) if file.exists() else None

    def plan(self, planned: Planned) -> None:
        self.directory.child(f"offsets/{planned.batch}").write_bytes(json.dumps(planned._asdict()).encode())

    def commit(self, committed: Committed, before: Committed | None = None) -> None:
        """What only the batch before needed is then removed."""
        self.directory.child(f"commits/{committed.batch}").write_bytes(json.dumps(committed._asdict()).encode())
        if before is None:
            return
        unwanted = set(before.state_files())
        if committed.batch % _SWEPT_EVERY == 0 and self.state.exists():
            unwanted |= {entry.location.path.removeprefix(f"{self.state.path}/") for entry in self.state.all_files()}
        for name in unwanted - set(committed.state_files()):
            self.state.child(name).remove()
        for log in ("offsets", "commits"):
            self.directory.child(f"{log}/{before.batch}").remove()
