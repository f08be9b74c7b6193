"""Writing a DataFrame as a directory of files. Nothing is replaced before the commit, so it may overwrite its input."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import accumulate, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from engine.io import commit
from engine.io.directory_sink import DirectorySink, Draft, Mode, is_taken
from engine.io.filesystem import Location
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.errors import AnalysisException
from engine.sql.execution.query import Query
from engine.sql.execution.rdds import Batches, chunks
from engine.sql.expressions.typed import SortKey
from engine.sql.plan import nodes as n
from engine.sql.sources.formats import Format
from engine.sql.sources.listing import NULL_DIRECTORY
from engine.sql.sources.options import Options
from engine.sql.values.layout import batch_of
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def save(
    frame: DataFrame, path: str, file_format: Format, options: Options, mode: str, partition_by: Sequence[str]
) -> None:
    session = frame.sparkSession
    keys = [frame._attribute(name) for name in partition_by]
    key_ids = {key.id for key in keys}
    data_columns = [column for column in frame._plan.visible if column.id not in key_ids]
    has_duplicate_names = len({name.lower() for name in frame.columns}) < len(frame.columns)
    if has_duplicate_names or not data_columns:
        names = [column.name for column in data_columns]
        raise AnalysisException(f"[COLUMN_ALREADY_EXISTS] Files need columns, with different names, not {names}.")
    schema = t.StructType([column.field for column in data_columns])
    file_format.check(schema)

    default_overwrite = session.conf.parsed("spark.sql.sources.partitionOverwriteMode", str)
    is_dynamic = options.choice("partitionOverwriteMode", ["static", "dynamic"], default_overwrite) == "dynamic"
    directory = Location.of(path, session.sparkContext.conf)
    writer = _PartitionWriter(
        write_id=str(uuid.uuid4()),
        format=file_format,
        schema=schema,
        keys=[key.field for key in keys],
        most_rows=options.number("maxRecordsPerFile"),
        zone=session_zone(),
    )
    options.check_unused()

    if mode in ("ignore", "error") and is_taken(directory):
        if mode == "ignore":
            return
        raise _already_exists(directory, 'Use mode("overwrite") or mode("append").')
    entry = directory.entry()
    if entry and not entry.is_directory:
        raise _already_exists(directory, "It is a file, and output is a directory.")
    if mode == "overwrite":
        sink_mode = Mode.REPLACE_PARTITIONS if is_dynamic and keys else Mode.REPLACE_ALL
    else:
        sink_mode = Mode.APPEND if mode == "append" else Mode.CREATE

    # Sorted by the keys, a task has only one file open at a time.
    plan = n.Sort(frame._plan, list(map(SortKey, keys)), is_global=False) if keys else frame._plan
    query = Query(session, n.Project(plan, n.kept([*data_columns, *keys])), frame._text)
    sink = DirectorySink(session.sparkContext.runtime.store, directory, sink_mode, writer.write)
    commit.write(sink, query.run)


def _already_exists(directory: Location, advice: str) -> AnalysisException:
    error = AnalysisException(f"[PATH_ALREADY_EXISTS] {directory.url} already exists. {advice}")
    return directory.blamed(error, "exists")


def _escaped(text: str) -> str:
    """As Hive escapes the characters that cannot be in a directory's name."""
    return re.sub(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""", lambda found: f"%{ord(found[0]):02X}", text)


def _run_ends(column: pa.ChunkedArray) -> Iterable[int]:
    """The positions after each run of equal values."""
    import pyarrow.compute as pc  # slow to import

    if pa.types.is_nested(column.type):
        return accumulate(len(list(run)) for _, run in groupby(column.to_pylist()))
    return pc.run_end_encode(column.combine_chunks()).run_ends.to_pylist()


class _File(NamedTuple):
    directory: str  # such as "year=2024/month=3/", or empty
    number: int  # among the task's files in that directory


@dataclass
class _PartitionWriter:
    """What a task does. Its batches have the files' columns and then the keys, by which their rows are sorted."""

    write_id: str
    format: Format
    schema: t.StructType
    keys: list[t.StructField]
    most_rows: int  # in a file, or 0 for any number
    zone: tzinfo

    def write(self, temporary: Location, batches: Batches) -> list[Draft]:
        drafts = []
        for file, pieces in groupby(self._by_file(batches), key=itemgetter(0)):
            drafts.append(self._write_file(temporary, file, (rows for _, rows in pieces)))
        is_first = current_task().partition == 0
        if is_first and not drafts and not self.keys:  # so that the columns can be read back
            drafts.append(self._write_file(temporary, _File("", 0), iter(())))
        return drafts

    def _write_file(self, temporary: Location, file: _File, batches: Batches) -> Draft:
        task = current_task()
        name = f"part-{task.partition:05}-{self.write_id}-c{file.number:03}{self.format.extension}"
        draft = Draft.named(file.directory + name)
        location = temporary.child(draft.path)
        with location.open("wb") as stream, self.format.writing(stream, self.schema) as write:
            for batch in map(pa.concat_tables, chunks(batches)):
                write(batch)
                task.metrics["output_records"] += len(batch)
        task.metrics["output_bytes"] += location.filesystem.size(location.path)
        return draft

    def _by_file(self, batches: Batches) -> Iterator[tuple[_File, pa.Table]]:
        """The rows in order, in pieces that each go to one file."""
        current_directory = ""
        written = 0  # rows, in that directory
        for directory, rows in self._by_directory(batches):
            if directory != current_directory:
                current_directory = directory
                written = 0
            while len(rows):
                if self.most_rows > 0:
                    number, filled = divmod(written, self.most_rows)
                    piece = rows[: self.most_rows - filled]
                else:
                    number, piece = 0, rows
                yield _File(directory, number), piece
                written += len(piece)
                rows = rows[len(piece) :]

    def _by_directory(self, batches: Batches) -> Iterator[tuple[str, pa.Table]]:
        width = len(self.schema)
        for batch in batches:
            rows = batch_of(batch.columns[:width])
            if not self.keys:
                yield "", rows
                continue
            keys = batch.columns[width:]
            start = 0
            for end in sorted({end for key in keys for end in _run_ends(key)}):
                values = [key[start].as_py() for key in keys]
                yield "".join(map(self._directory_name, self.keys, values)), rows[start:end]
                start = end

    def _directory_name(self, key: t.StructField, value: object) -> str:
        text = NULL_DIRECTORY if value is None or value == "" else _escaped(as_text(value, key.dataType, self.zone))
        return f"{_escaped(key.name)}={text}/"
