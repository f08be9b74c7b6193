"""Writing a DataFrame as a directory of files. Nothing is replaced before the commit, so it may overwrite its input."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import groupby
from typing import TYPE_CHECKING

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
from engine.sql.sources.files import NULL_DIRECTORY
from engine.sql.sources.formats import Format
from engine.sql.sources.options import Options
from engine.sql.values.layout import batch_of
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def save(frame: DataFrame, path: str, kind: Format, options: Options, mode: str, partition_by: Sequence[str]) -> None:
    session = frame.sparkSession
    keys = [frame._attribute(name) for name in partition_by]
    data = [column for column in frame._plan.visible if column.id not in {key.id for key in keys}]
    if len({name.lower() for name in frame.columns}) < len(frame.columns) or not data:
        raise AnalysisException(
            f"[COLUMN_ALREADY_EXISTS] Files need columns, with different names, not {[it.name for it in data]}."
        )
    kind.check(schema := t.StructType([column.field for column in data]))
    usual = session.conf.parsed("spark.sql.sources.partitionOverwriteMode", str)
    is_dynamic = options.choice("partitionOverwriteMode", ["static", "dynamic"], usual) == "dynamic" and keys
    directory = Location.of(path, session.sparkContext.conf)
    name = f"part-{{:05}}-{uuid.uuid4()}-c{{:03}}{kind.extension}"
    task = _Task(name, kind, schema, [key.field for key in keys], options.number("maxRecordsPerFile"), session_zone())
    options.all_used_by(kind)
    if mode in ("ignore", "error") and is_taken(directory):
        if mode == "ignore":
            return
        raise _already_exists(directory, 'Use mode("overwrite") or mode("append").')
    if (entry := directory.entry()) and not entry.is_directory:
        raise _already_exists(directory, "It is a file, and output is a directory.")
    overwrite = Mode.REPLACE_PARTITIONS if is_dynamic else Mode.REPLACE_ALL
    how = {"overwrite": overwrite, "append": Mode.APPEND}.get(mode, Mode.CREATE)
    plan = n.Sort(frame._plan, list(map(SortKey, keys)), is_global=False) if keys else frame._plan
    query = Query(session, n.Project(plan, n.kept([*data, *keys])), frame._text)
    sink = DirectorySink(session.sparkContext.runtime.store, directory, how, task.write)
    commit.write(sink, query.run)


def _already_exists(directory: Location, advice: str) -> AnalysisException:
    return AnalysisException(f"[PATH_ALREADY_EXISTS] {directory.url} already exists. {advice}")


def _escaped(text: str) -> str:
    return re.sub(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""", lambda found: f"%{ord(found[0]):02X}", text)


@dataclass
class _Task:
    name: str
    format: Format
    schema: t.StructType
    keys: list[t.StructField]
    most_rows: int
    zone: tzinfo

    def write(self, temporary: Location, batches: Batches) -> list[Draft]:
        drafts = []
        for (directory, number), group in groupby(self._in_directories(batches), key=lambda part: part[0]):
            drafts.append(self._file(temporary, directory, number, (batch for _, batch in group)))
        is_first = current_task().partition == 0
        if is_first and not drafts and not self.keys:  # so that the columns can be read back
            drafts.append(self._file(temporary, "", 0, iter(())))
        return drafts

    def _file(self, temporary: Location, directory: str, number: int, batches: Batches) -> Draft:
        task = current_task()
        draft = Draft.named(directory + self.name.format(task.partition, number))
        place = temporary.child(draft.path)
        with place.open("wb") as file, self.format.writing(file, self.schema) as write:
            for batch in map(pa.concat_tables, chunks(batches)):
                write(batch)
                task.metrics["output_records"] += len(batch)
        task.metrics["output_bytes"] += place.filesystem.size(place.path)
        return draft

    def _in_directories(self, batches: Batches) -> Iterator[tuple[tuple[str, int], pa.Table]]:
        """The rows come sorted by their keys. Each run of them, with its directory and the number of its file."""
        last, count = "", 0
        for batch in batches:
            rows = batch_of(batch.columns[: len(self.schema)])
            values = zip(*(column.to_pylist() for column in batch.columns[len(self.schema) :]))
            runs = [(key, sum(1 for _ in run)) for key, run in groupby(values)] or [((), len(batch))]
            for key, length in runs:
                directory = "".join(
                    f"{_escaped(it.name)}={self._spelt(value, it)}/" for it, value in zip(self.keys, key)
                )
                last, count = directory, count if directory == last else 0
                while length:
                    number, filled = divmod(count, self.most_rows) if self.most_rows > 0 else (0, 0)
                    taken = min(length, self.most_rows - filled) if self.most_rows > 0 else length
                    yield (directory, number), rows[:taken]
                    rows, length, count = rows[taken:], length - taken, count + taken

    def _spelt(self, value: object, field: t.StructField) -> str:
        return NULL_DIRECTORY if value is None or value == "" else _escaped(as_text(value, field.dataType, self.zone))
