"""Writing one partition's rows, as a file for each directory and bucket that they belong in."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa

from engine.io.directory_sink import Draft
from engine.io.filesystem import Location
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.execution.rdds import Batches, chunks
from engine.sql.sources.formats import Format
from engine.sql.sources.listing import NULL_DIRECTORY
from engine.sql.values.layout import batch_of
from engine.sql.values.text import as_text


def escaped(text: str) -> str:
    """As Hive escapes the characters that cannot be in a directory's name."""
    return re.sub(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""", lambda found: f"%{ord(found[0]):02X}", text)


def _run_ends(column: pa.ChunkedArray) -> Iterable[int]:
    """The positions after each run of equal values."""
    import pyarrow.compute as pc  # slow to import

    if pa.types.is_nested(column.type):
        return accumulate(len(list(run)) for _, run in groupby(column.to_pylist()))
    return pc.run_end_encode(column.combine_chunks()).run_ends.to_pylist()


def directory_of(values: Mapping[str, str | None]) -> str:
    """Such as "year=2024/month=3/"."""
    return "".join(f"{escaped(name)}={escaped(text) if text else NULL_DIRECTORY}/" for name, text in values.items())


def texts_of_keys(keys: Sequence[t.StructField], values: Sequence[Any], zone: tzinfo) -> dict[str, str | None]:
    return {key.name: None if value is None else as_text(value, key.dataType, zone) for key, value in zip(keys, values)}


class _Group(NamedTuple):
    """The rows that may share a file."""

    values: tuple[Any, ...]  # of the keys
    bucket: int | None


class WrittenFile(NamedTuple):
    path: str  # within the directory that it was written in
    name: str  # that it is to have in the output
    values: tuple[Any, ...]  # of the keys
    rows: int
    size: int


@dataclass
class PartitionWriter:
    """What a task does. Its batches have the files' columns, and then the keys and bucket by which they are sorted."""

    write_id: str
    format: Format
    schema: t.StructType
    keys: list[t.StructField]
    has_buckets: bool
    most_rows: int  # in a file, or 0 for any number
    zone: tzinfo

    def write(self, temporary: Location, batches: Batches) -> list[Draft]:
        files = self.write_files(temporary, lambda name: Draft.named(name).path, batches)
        return [Draft(file.path, file.name) for file in files]

    def write_files(self, directory: Location, path_for: Callable[[str], str], batches: Batches) -> list[WrittenFile]:
        """`path_for` turns a file's name into a path that no other attempt at this task has."""
        files = []
        for (group, number), pieces in groupby(self._by_file(batches), key=itemgetter(0)):
            files.append(self._write_file(directory, path_for, group, number, (rows for _, rows in pieces)))
        is_first = current_task().partition == 0
        if is_first and not files and not self.keys and not self.has_buckets:  # so that the columns can be read back
            files.append(self._write_file(directory, path_for, _Group((), None), 0, iter(())))
        return files

    def _write_file(
        self, directory: Location, path_for: Callable[[str], str], group: _Group, number: int, batches: Batches
    ) -> WrittenFile:
        task = current_task()
        texts = texts_of_keys(self.keys, group.values, self.zone)
        ending = f"-c{number:03}" if group.bucket is None else f"_{group.bucket:05}.c{number:03}"
        name = f"{directory_of(texts)}part-{task.partition:05}-{self.write_id}{ending}{self.format.extension}"
        path = path_for(name)
        location = directory.child(path)
        rows = 0
        with location.open("wb") as stream, self.format.writing(stream, self.schema) as write:
            for batch in map(pa.concat_tables, chunks(batches)):
                write(batch)
                rows += len(batch)
        size = location.filesystem.size(location.path)
        task.metrics["output_records"] += rows
        task.metrics["output_bytes"] += size
        return WrittenFile(path, name, group.values, rows, size)

    def _by_file(self, batches: Batches) -> Iterator[tuple[tuple[_Group, int], pa.Table]]:
        """The rows in order, in pieces that each go to one file: that of a group, with a number among the group's."""
        current = None
        written = 0  # rows, of that group
        for group, rows in self._by_group(batches):
            if group != current:
                current = group
                written = 0
            while len(rows):
                if self.most_rows > 0:
                    number, filled = divmod(written, self.most_rows)
                    piece = rows[: self.most_rows - filled]
                else:
                    number, piece = 0, rows
                yield (group, number), piece
                written += len(piece)
                rows = rows[len(piece) :]

    def _by_group(self, batches: Batches) -> Iterator[tuple[_Group, pa.Table]]:
        width = len(self.schema)
        for batch in batches:
            rows, keys = batch_of(batch.columns[:width]), batch.columns[width:]
            start = 0
            for end in sorted({len(batch), *(end for key in keys for end in _run_ends(key))}):
                values = [_as_key(key[start].as_py()) for key in keys]
                yield _Group(tuple(values[: len(self.keys)]), values[-1] if self.has_buckets else None), rows[start:end]
                start = end


def _as_key(value: Any) -> Any:
    """An empty text has the directory of NULL. There is one NaN, which a tuple then finds equal to itself."""
    if isinstance(value, float) and math.isnan(value):
        return math.nan
    return None if value == "" else value
