"""Making a Delta table, appending to it and overwriting it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC
from functools import partial
from typing import TYPE_CHECKING

from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import wider
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan.nodes import Project
from engine.sql.sources import writing
from engine.sql.sources.delta import changing, log
from engine.sql.sources.delta.log import Change, DataFile, Snapshot
from engine.sql.sources.delta.sink import checked, transaction_of, until_unopposed, write_and_commit
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import Options
from engine.sql.sources.partition_writer import texts_of_keys

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.session import SparkSession


def _fitted(frame: DataFrame, schema: t.StructType) -> DataFrame:
    """Columns are matched by name. One that is missing is NULL, and one that is narrower is widened."""
    given = {column.name.lower(): column for column in frame._plan.visible}
    items = []
    for field in schema:
        value: Expr = given.get(field.name.lower()) or b.null(t.NULL)
        common = wider(value.type, field.dataType) if t.STRING not in (value.type, field.dataType) else value.type
        if value.type != t.NULL and (common is None or common.simpleString() != field.dataType.simpleString()):
            raise AnalysisException(
                f"[DELTA_FAILED_TO_MERGE_FIELDS] `{field.name}` is {field.dataType.simpleString()} in the table, and "
                f"{value.type.simpleString()} here. Cast it, or overwrite the table with overwriteSchema=True."
            )
        items.append((Attribute(field.name, t.all_nullable(field.dataType)), checked(value, field)))
    return frame._derive(Project(frame._plan, list(items)))


def _new_columns(frame: DataFrame, snapshot: Snapshot, may_add: bool) -> t.StructType:
    known = set(map(str.lower, snapshot.schema.names))
    added = t.StructType([field for field in frame.schema if field.name.lower() not in known]).toNullable()
    if added.fields and not may_add:
        raise AnalysisException(
            f"[DELTA_METADATA_MISMATCH] The table has no column `{added.names[0]}`. To add it, pass mergeSchema=True."
        )
    return added


def save(frame: DataFrame, path: str, options: Options, mode: str, layout: Layout) -> None:
    session = frame.sparkSession
    location = Location.of(path, session.sparkContext.conf)
    if layout.buckets:
        raise AnalysisException("[DELTA_OPERATION_NOT_ALLOWED] A Delta table cannot have buckets.")
    snapshot = Snapshot.find(location)
    if mode in ("ignore", "error") and location.names():
        if mode == "ignore":
            return
        raise writing.already_exists(location, 'Use mode("overwrite") or mode("append").')
    keys = [frame._attribute(name).name for name in layout.partition_by]
    write = _Write(location, mode, options, writing.replaces_only_partitions(frame, options))
    if snapshot:
        if snapshot.has(write.transaction):
            return
        snapshot.require_writable()
        if keys and list(map(str.lower, keys)) != list(map(str.lower, snapshot.partition_by)):
            raise AnalysisException(
                f"[DELTA_METADATA_MISMATCH] The table is partitioned by {snapshot.partition_by}, which cannot change."
            )
        keys = snapshot.partition_by
    replaced_rows = options.text("replaceWhere") if mode == "overwrite" else None
    if snapshot and not write.replaces_schema:
        added = _new_columns(frame, snapshot, options.flag("mergeSchema"))
        frame = _fitted(frame, t.StructType([*snapshot.schema, *added]))
    if snapshot and replaced_rows:
        changing.replace_where(frame, path, replaced_rows, options)
    else:
        schema = frame.schema if options.flag("keepNotNull") else frame.schema.toNullable()
        write_and_commit(frame, location, keys, options, partial(write.finish, schema, keys))


class _Write:
    """The commit of an append or an overwrite. Its files do not depend on the table's, so only this is tried again."""

    def __init__(self, location: Location, mode: str, options: Options, only_partitions: bool) -> None:
        self._location = location
        self._mode = mode
        self._only_partitions = only_partitions
        self._user_metadata = options.text("userMetadata")
        self.transaction = transaction_of(options)
        self._may_add_columns = options.flag("mergeSchema")
        self.replaces_schema = mode == "overwrite" and options.flag("overwriteSchema")

    def finish(self, schema: t.StructType, keys: Sequence[str], files: list[DataFile]) -> None:
        change = Change("WRITE", files, (), self._user_metadata, self.transaction)
        until_unopposed(partial(self._commit, schema, keys, change))

    def _commit(self, schema: t.StructType, keys: Sequence[str], change: Change) -> None:
        snapshot = Snapshot.find(self._location)
        if snapshot is None:
            log.create(self._location, schema, keys, change)
            return
        if snapshot.has(self.transaction):
            return
        if self._mode in ("error", "ignore"):
            raise writing.already_exists(self._location, "Another job wrote it while this one ran.")
        if self.replaces_schema and list(keys) == snapshot.partition_by:
            snapshot.commit(change, schema)
            return
        types = {field.name: field.dataType.simpleString() for field in snapshot.schema}
        added = t.StructType([field for field in schema if field.name not in types])
        differs = any(types.get(field.name) not in (None, field.dataType.simpleString()) for field in schema)
        if differs or list(keys) != snapshot.partition_by or (added.fields and not self._may_add_columns):
            raise AnalysisException(
                "[DELTA_METADATA_CHANGED] Another job changed the table's columns while this one ran."
            )
        if added.fields:
            snapshot.add_columns(added)
            self._commit(schema, keys, change)
        else:
            snapshot.commit(change._replace(removed=self._replaced(snapshot, change.added)))

    def _replaced(self, snapshot: Snapshot, added: Sequence[DataFile]) -> list[DataFile]:
        if self._mode != "overwrite":
            return []
        if not self._only_partitions:
            return snapshot.files
        keys = [snapshot.schema[name] for name in snapshot.partition_by]
        written = {tuple(file.partition_values.values()) for file in added}
        return [
            file
            for file in snapshot.files
            if tuple(texts_of_keys(keys, list(file.partition_values.values()), UTC).values()) in written
        ]


def registered(session: SparkSession, path: str, schema: t.StructType | None, layout: Layout) -> Layout:
    """For CREATE TABLE: make the table, unless it is there already, and give the layout that it has."""
    location = Location.of(path, session.sparkContext.conf)
    if schema is not None and not Snapshot.find(location):
        log.create(location, schema, layout.partition_by, Change("CREATE TABLE", []))
    return Layout(Snapshot.required(session, path).partition_by, cluster_by=layout.cluster_by)
