"""The rows that are added to a Delta table. An offset is `[the last version that is all read, files of the next]`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import unquote

from engine.io.filesystem import Location
from engine.sql.errors import AnalysisException, UnsupportedOperationException
from engine.sql.sources.delta.log import DataFile, Snapshot
from engine.sql.sources.delta.reading import source_of
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source
from engine.sql.streaming.sources.source import StreamSource

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class DeltaSource(StreamSource):
    """Unless it is given a `startingVersion`, it first reads the whole table as it is then."""

    kind = "delta"

    def __init__(self, session: SparkSession, path: str, options: Options) -> None:
        self._session = session
        self._path = path
        self._table = Snapshot.required(session, path)
        self.schema = self._table.schema
        self.description = f"delta {self._table.location.name}"
        self._starting_version = options.text("startingVersion")
        self._most_files = options.number("maxFilesPerTrigger", 1000)
        self._skips_changes = options.flag("skipChangeCommits")
        self._repeats_changes = options.flag("ignoreChanges")
        self._ignores_deletes = options.flag("ignoreDeletes")
        self._read_whole: int | None = None  # the version of which all the files are new to the stream

    def open(self, directory: Location) -> list[int]:
        if self._starting_version is not None:
            is_latest = self._starting_version.lower() == "latest"
            return [self._table.version if is_latest else int(self._starting_version) - 1, 0]
        record = directory.child("first version")
        if not record.exists():
            directory.make_directories()
            record.write_bytes(str(self._table.version).encode())
        self._read_whole = int(record.read_bytes())
        return [self._read_whole - 1, 0]

    def _commit(self, version: int) -> Location:
        return self._table.location.child(f"_delta_log/{version:020}.json")

    def latest(self, start: list[int]) -> list[int]:
        version = max(start[0], self._table.version)
        while self._commit(version + 1).exists():
            version += 1
        return [version, 0]

    def _new_files(self, version: int) -> list[DataFile]:
        snapshot = Snapshot.required(self._session, self._path, version)
        if version == self._read_whole:
            return snapshot.files
        if version >= self._table.version and snapshot.schema != self.schema:
            raise AnalysisException(
                f"[DELTA_SCHEMA_CHANGED] Version {version} has other columns. Start the query again."
            )
        actions = [json.loads(line) for line in self._commit(version).read_bytes().splitlines()]
        added, removed = (
            {unquote(action[kind]["path"]) for action in actions if action.get(kind, {}).get("dataChange")}
            for kind in ("add", "remove")
        )
        if removed and self._skips_changes:
            return []
        if removed and not self._repeats_changes and (added or not self._ignores_deletes):
            raise UnsupportedOperationException(
                f"[DELTA_SOURCE_TABLE_IGNORE_CHANGES] Version {version} of {self._path} changed or deleted rows, and a "
                "stream can only follow new ones. To pass over such versions, give the option skipChangeCommits=true."
            )
        return [file for file in snapshot.files if file.path in added]

    def _between(self, start: list[int], end: list[int]) -> Iterator[tuple[list[int], DataFile]]:
        """Each file, with the offset just before it."""
        for version in range(start[0] + 1, end[0] + (2 if end[1] else 1)):
            for index, file in enumerate(self._new_files(version)):
                if start <= [version - 1, index] < end:
                    yield [version - 1, index], file

    def limited(self, start: list[int], latest: list[int]) -> list[int]:
        first_left_out = next(islice(self._between(start, latest), self._most_files, None), None)
        return first_left_out[0] if first_left_out else latest

    def rows(self, start: list[int], end: list[int]) -> Source:
        return source_of(self._session, self._table, [file for _, file in self._between(start, end)])
