"""Writing a DataFrame as a directory of files. Nothing is replaced before the commit, so it may overwrite its input."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING

from engine.io import commit
from engine.io.directory_sink import DirectorySink, Mode, is_taken
from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.builtins.hashes import bucket_of
from engine.sql.conf import session_zone
from engine.sql.errors import AnalysisException
from engine.sql.execution.query import Query
from engine.sql.expressions.typed import Attribute, SortKey
from engine.sql.plan import nodes as n
from engine.sql.sources.formats import Format
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import Options
from engine.sql.sources.partition_writer import PartitionWriter

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def prepared(frame: DataFrame, file_format: Format, options: Options, layout: Layout) -> tuple[Query, PartitionWriter]:
    """The query whose batches are to be written, and what each of its tasks does with them."""
    keys = [frame._attribute(name) for name in layout.partition_by]
    key_ids = {key.id for key in keys}
    data_columns = [column for column in frame._plan.visible if column.id not in key_ids]
    has_duplicate_names = len({name.lower() for name in frame.columns}) < len(frame.columns)
    if has_duplicate_names or not data_columns:
        names = [column.name for column in data_columns]
        raise AnalysisException(f"[COLUMN_ALREADY_EXISTS] Files need columns, with different names, not {names}.")
    schema = t.StructType([column.field for column in data_columns])
    file_format.check(schema)
    writer = PartitionWriter(
        write_id=str(uuid.uuid4()),
        format=file_format,
        schema=schema,
        keys=[key.field for key in keys],
        has_buckets=layout.buckets > 0,
        most_rows=options.number("maxRecordsPerFile"),
        zone=session_zone(),
    )
    plan = frame._plan
    if layout.buckets:
        bucket = bucket_of([frame._attribute(name) for name in layout.bucket_by], layout.buckets)
        keys.append(Attribute.holding(bucket, "bucket"))
        plan = n.Project(plan, [*n.kept(plan.visible), (keys[-1], bucket)])
    if keys:  # sorted by them, a task has only one file open at a time
        plan = n.Sort(plan, list(map(SortKey, [*keys, *map(frame._attribute, layout.sort_by)])), is_global=False)
    return Query(frame.sparkSession, n.Project(plan, n.kept([*data_columns, *keys])), frame._text), writer


def replaces_only_partitions(frame: DataFrame, options: Options) -> bool:
    default = frame.sparkSession.conf.parsed("spark.sql.sources.partitionOverwriteMode", str)
    return options.choice("partitionOverwriteMode", ["static", "dynamic"], default) == "dynamic"


def save(frame: DataFrame, path: str, file_format: Format, options: Options, mode: str, layout: Layout) -> None:
    session = frame.sparkSession
    query, writer = prepared(frame, file_format, options, layout)
    is_dynamic = replaces_only_partitions(frame, options)
    directory = Location.of(path, session.sparkContext.conf)
    options.check_unused()

    if mode in ("ignore", "error") and is_taken(directory):
        if mode == "ignore":
            return
        raise already_exists(directory, 'Use mode("overwrite") or mode("append").')
    entry = directory.entry()
    if entry and not entry.is_directory:
        raise already_exists(directory, "It is a file, and output is a directory.")
    if mode == "overwrite":
        sink_mode = Mode.REPLACE_PARTITIONS if is_dynamic and layout.partition_by else Mode.REPLACE_ALL
    else:
        sink_mode = Mode.APPEND if mode == "append" else Mode.CREATE

    sink = DirectorySink(session.sparkContext.runtime.store, directory, sink_mode, writer.write)
    commit.write(sink, query.run)


def already_exists(directory: Location, advice: str) -> AnalysisException:
    error = AnalysisException(f"[PATH_ALREADY_EXISTS] {directory.url} already exists. {advice}")
    return directory.blamed(error, "exists")
