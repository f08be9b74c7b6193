"""Files and Delta tables, in which each batch is written exactly once.

A batch's number is committed in the same step as its files, so a batch that is given again is known, and left out.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from engine.io import commit
from engine.io.directory_sink import DirectorySink, Draft, Mode
from engine.io.filesystem import Location
from engine.io.journal import Commits
from engine.lineage.taskcontext import current_task
from engine.sql.execution.rdds import Batches
from engine.sql.sources import writing
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import Options
from engine.sql.sources.partition_writer import PartitionWriter
from engine.sql.sources.registry import format_named
from engine.sql.streaming.sinks.sink import UNCOUNTED, StreamSink
from engine.storage.store import new_token

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

MARKERS = "_kindling_batches"  # a directory of empty files, each called QUERY_BATCH_TOKEN


class FileSink(StreamSink):
    output_modes = ("append",)
    needs_checkpoint = True

    def __init__(self, frame: DataFrame, path: str, format: str, options: Options, layout: Layout) -> None:
        self.description = f"{format} files in {path}"
        self._directory = Location.of(path, frame.sparkSession.sparkContext.conf)
        self._prepared = partial(
            writing.prepared, file_format=format_named(format, options), options=options, layout=layout
        )
        self._prepared(frame)  # so that columns which the format cannot hold are refused at once

    def _markers(self, query_id: str) -> dict[str, int]:
        """With their batches. The journals are read first, since a marker that they hide may be removed meanwhile."""
        commits, directory = Commits.of([self._directory]), self._directory.child(MARKERS)
        names = [name for name in directory.names() if name.startswith(query_id)]
        return {name: int(name.split("_")[1]) for name in names if not commits.hides(directory.child(name))}

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        markers = self._markers(query_id)
        if any(written >= batch for written in markers.values()):
            return UNCOUNTED
        query, writer = self._prepared(rows)
        write = partial(_write_partition, writer, f"{MARKERS}/{query_id}_{batch}_{new_token()}", batch == 0)
        commit.write(DirectorySink(query.context.runtime.store, self._directory, Mode.APPEND, write), query.run)
        for name in markers:
            self._directory.child(f"{MARKERS}/{name}").remove()
        return UNCOUNTED


def _write_partition(
    writer: PartitionWriter, marker: str, is_first_batch: bool, temporary: Location, batches: Batches
) -> list[Draft]:
    """Only the first batch leaves a file with no rows, from which a reader can tell the columns."""
    files = writer.write_files(temporary, lambda name: Draft.named(name).path, batches)
    drafts = [Draft(file.path, file.name) for file in files if file.rows or is_first_batch]
    if current_task().partition == 0:
        drafts.append(Draft.named(marker))
        temporary.child(drafts[-1].path).write_bytes(b"")
    return drafts


class DeltaSink(StreamSink):
    output_modes = ("append", "complete")
    needs_checkpoint = True

    def __init__(self, path: str, options: Options, layout: Layout, output_mode: str) -> None:
        from engine.sql.sources.delta.writing import save  # it needs an extra

        self.description = f"delta {path}"
        self._given = options.given()
        options.accept(self._given)  # each write checks them
        mode = "overwrite" if output_mode == "complete" else "append"
        self._save: Callable[..., None] = partial(save, path=path, mode=mode, layout=layout)

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        options = Options({**self._given, "txnAppId": query_id, "txnVersion": batch})
        options.accept(["checkpointLocation", "path", "queryName"])
        self._save(rows, options=options)
        return UNCOUNTED


class TableSink(StreamSink):
    """Another sink, whose files are a table's."""

    def __init__(self, files: StreamSink, name: str) -> None:
        self.description = f"table {name}"
        self.output_modes = files.output_modes
        self.needs_checkpoint = True
        self._files = files
        self._name = name

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        count = self._files.write(query_id, batch, rows)
        rows.sparkSession.catalog.refreshTable(self._name)
        return count
