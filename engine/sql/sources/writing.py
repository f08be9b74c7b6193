"""Writing a DataFrame as a directory of files.

Each attempt at a task writes under `_temporary`. Only when all have succeeded is anything replaced, so a job that
fails loses nothing, and a job may overwrite its own input.
"""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import tzinfo
from itertools import groupby
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.io import commit
from engine.io.filesystem import Location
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
from engine.storage.store import new_token
from engine.taskcontext import current_task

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
    filesystem, drafts = directory.filesystem, directory.child(f"_temporary-{new_token()}")
    name = f"part-{{:05}}-{uuid.uuid4()}-c{{:03}}{kind.extension}"
    task = _Task(
        drafts, name, kind, schema, [key.field for key in keys], options.number("maxRecordsPerFile"), session_zone()
    )
    options.all_used_by(kind)
    if existed := filesystem.exists(directory.path):
        if mode == "ignore":
            return
        if mode == "error" or not filesystem.isdir(directory.path):
            advice = (
                'Use mode("overwrite") or mode("append").'
                if mode == "error"
                else "It is a file, and output is a directory."
            )
            raise AnalysisException(f"[PATH_ALREADY_EXISTS] {directory.url} already exists. {advice}")
    plan = n.Sort(frame._plan, list(map(SortKey, keys)), is_global=False) if keys else frame._plan
    filesystem.makedirs(drafts.path, exist_ok=True)
    try:
        written = [
            it
            for files in Query(session, n.Project(plan, n.kept([*data, *keys])), frame._text).run(task.write)
            for it in files
        ]
    except BaseException:
        commit.remove(drafts if existed else directory)
        raise
    if existed and mode == "overwrite":
        emptied = {os.path.dirname(name) for _, name in written}
        old = (
            [directory.child(it).path for it in emptied] if is_dynamic else filesystem.ls(directory.path, detail=False)
        )
        for entry in old:
            if entry.rstrip("/") not in (drafts.path, directory.path) and filesystem.exists(entry):
                filesystem.rm(entry, recursive=True)
    for draft, name in written:
        filesystem.makedirs(os.path.dirname(directory.child(name).path), exist_ok=True)
        filesystem.mv(drafts.child(draft).path, directory.child(name).path)
    commit.remove(drafts)
    filesystem.touch(directory.child("_SUCCESS").path)


def _escaped(text: str) -> str:
    return re.sub(r"""[\x00-\x1f"#%'*/:=?\\\x7f{\[\]^]""", lambda found: f"%{ord(found[0]):02X}", text)


@dataclass
class _Task:
    drafts: Location
    name: str
    format: Format
    schema: t.StructType
    keys: list[t.StructField]
    most_rows: int
    zone: tzinfo

    def write(self, batches: Batches) -> list[tuple[str, str]]:
        """For each file, the name of its draft and the name that it is to have."""
        task = current_task()
        files: list[tuple[str, str]] = []
        parts = self._in_directories(batches)
        for (directory, number), group in groupby(parts, key=lambda part: part[0]):
            files.append(self._file(directory, number, (batch for _, batch in group)))
        if not files and not self.keys and not task.identity["partition"]:  # so that the columns can be read back
            files.append(self._file("", 0, iter(())))
        return files

    def _file(self, directory: str, number: int, batches: Batches) -> tuple[str, str]:
        task = current_task()
        name = self.name.format(task.identity["partition"], number)
        draft = self.drafts.child(own_name := f"{new_token()}-{name}")
        with ExitStack() as stack:
            write = stack.enter_context(self.format.writing(stack.enter_context(draft.open("wb")), self.schema))
            for batch in map(pa.concat_tables, chunks(batches)):
                write(batch)
                task.metrics["output_records"] += len(batch)
        task.metrics["output_bytes"] += draft.filesystem.size(draft.path)
        return own_name, directory + name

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
