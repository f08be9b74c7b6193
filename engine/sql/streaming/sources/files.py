"""The files that arrive in a directory, oldest first. An offset is how many of them have been read.

Each listing that finds new files is kept in the checkpoint, so the order is the same after a restart.
"""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

from engine.core.units import parse_size
from engine.io.filesystem import Location, Split
from engine.sql import types as t
from engine.sql.errors import IllegalArgumentException
from engine.sql.sources.files import Files, cast_partition_values, partition_columns_of
from engine.sql.sources.formats import Format
from engine.sql.sources.listing import Listing, PartitionedFile, files_at
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source
from engine.sql.streaming.sources.source import StreamSource

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class ArrivingFiles(StreamSource):
    kind = "files"

    def __init__(
        self, session: SparkSession, path: str, file_format: Format, options: Options, schema: t.StructType
    ) -> None:
        self._session = session
        self._path = path
        self._format = file_format
        self._options = options
        self._most_files = options.number("maxFilesPerTrigger") or math.inf
        self._most_bytes = parse_size(options.text("maxBytesPerTrigger", "0")) or math.inf
        self._is_latest_first = options.flag("latestFirst")
        if self._most_files < 1:
            raise IllegalArgumentException(f"maxFilesPerTrigger must be positive, not {self._most_files}.")
        in_directories = partition_columns_of(self._listed(), schema)
        known = set(map(str.lower, schema.names))
        self.schema = t.StructType(
            [*schema, *(each for each in in_directories if each.name.lower() not in known)]
        ).toNullable()
        self.description = f"{file_format.name} files in {path}"
        self._seen: set[str] = set()
        self._found: list[tuple[str, int, dict[str, Any]]] = []  # each file's URL, size, and values from directories

    def _listed(self) -> list[PartitionedFile]:
        return files_at(self._session, [self._path], self._options)

    def open(self, directory: Location) -> int:
        self._log = directory
        directory.make_directories()
        for name in sorted(filter(str.isdigit, directory.names()), key=int):
            self._add(json.loads(directory.child(name).read_bytes()))
        return 0

    def _add(self, files: list[Any]) -> None:
        self._found += files
        self._seen.update(url for url, _, _ in files)

    def latest(self, start: int) -> int:
        """An empty file is left for later, since it may not have been written yet."""
        new = [file for file in self._listed() if file.split.end and file.split.file.url not in self._seen]
        if new:
            new.sort(key=_modified, reverse=self._is_latest_first)
            files = [(split.file.url, split.end, values) for split, values in new]
            self._log.child(str(len(self._found))).write_bytes(json.dumps(files).encode())
            self._add(files)
        return len(self._found)

    def limited(self, start: int, latest: int) -> int:
        end, size = start, 0
        while end < latest and end - start < self._most_files:
            size += self._found[end][1]
            if size > self._most_bytes and end > start:
                break
            end += 1
        return end

    def rows(self, start: int, end: int) -> Source:
        conf = self._session.sparkContext.conf
        names = {name.lower(): name for name in self.schema.names}
        files = []
        for url, size, values in self._found[start:end]:
            wanted = {names[name.lower()]: text for name, text in values.items() if name.lower() in names}
            files.append(PartitionedFile(Split(Location.of(url, conf), 0, size), wanted))
        in_directories = partition_columns_of(files, self.schema)
        cast_partition_values(files, in_directories)
        listing = Listing(self._session, files, self._format.is_splittable)
        return Files(listing, self._format, self.schema, in_directories.names, f"{len(files):,} new {self.description}")


def _modified(file: PartitionedFile) -> float:
    entry = file.split.file.entry()
    return entry.modified if entry else 0
