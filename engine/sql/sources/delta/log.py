"""A Delta table's log, which the package `deltalake` reads and appends to. Only the driver does either."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from engine.core.unsupported import not_supported
from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.errors import AnalysisException, QueryError
from engine.sql.values.interchange import imported

try:
    import deltalake
    from deltalake.exceptions import CommitFailedError, DeltaError, TableNotFoundError
    from deltalake.transaction import (
        AddAction,
        CommitProperties,
        RemoveAction,
        Transaction,
        create_table_with_add_actions,
    )
except ModuleNotFoundError:
    raise ImportError("Delta tables need the package deltalake. Run: pip install 'kindling[delta]'") from None

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

STATEMENT = "statement"  # in a commit's details. `deltalake` calls every one of our commits a WRITE.
_S3_OPTIONS = {
    "key": "AWS_ACCESS_KEY_ID",
    "secret": "AWS_SECRET_ACCESS_KEY",
    "token": "AWS_SESSION_TOKEN",
    "endpoint_url": "AWS_ENDPOINT_URL",
}
_RULES_IN_COLUMNS = ("delta.generationExpression", "delta.invariants", "delta.identity.start")


class ConcurrentWriteException(QueryError):
    """Another writer made the version that this one was about to."""


class LogError(AnalysisException):
    """`deltalake` failed, perhaps only after it had committed, as it can while it writes a checkpoint."""


class DataFile(NamedTuple):
    path: str  # within the table's directory
    size: int
    rows: int | None
    partition_values: dict[str, Any]  # as text in a file that is being added, and otherwise in their stored form


class Change(NamedTuple):
    """What one commit does."""

    statement: str  # such as WRITE or MERGE
    added: Sequence[DataFile]
    removed: Sequence[DataFile] = ()
    user_metadata: str | None = None
    transaction: tuple[str, int] | None = None  # a writer's own name, and its own number for this write


def _address(location: Location) -> tuple[str, dict[str, str]]:
    if not location.is_s3:
        return location.path if location.is_local else location.url, {}
    options = {name: location.options[ours] for ours, name in _S3_OPTIONS.items() if ours in location.options}
    options["AWS_ALLOW_HTTP"] = str(options.get("AWS_ENDPOINT_URL", "").startswith("http:")).lower()
    if region := location.options.get("client_kwargs", {}).get("region_name"):
        options["AWS_REGION"] = region
    return f"s3://{location.path}", options


@contextmanager
def _explained(location: Location) -> Iterator[None]:
    try:
        yield
    except CommitFailedError as error:
        raise ConcurrentWriteException(f"[DELTA_CONCURRENT_WRITE] {location.url} was not changed: {error}") from None
    except DeltaError as error:
        raise LogError(f"[DELTA_OPERATION_NOT_ALLOWED] {location.url}: {error}") from None


def _delta_schema(schema: t.StructType) -> Any:
    try:
        return deltalake.Schema.from_json(schema.json())
    except (ValueError, DeltaError):
        raise AnalysisException(
            f"[DELTA_UNSUPPORTED_DATA_TYPES] A Delta table cannot hold all of {schema.toDDL()}."
        ) from None


def _milliseconds() -> int:
    return int(time.time() * 1000)


def _additions(change: Change) -> list[Any]:
    is_new_data = change.statement != "OPTIMIZE"
    return [
        AddAction(
            file.path,
            file.size,
            file.partition_values,
            _milliseconds(),
            is_new_data,
            json.dumps({"numRecords": file.rows}),
        )
        for file in change.added
    ]


def _details(change: Change) -> Any:
    """`deltalake` is not to try again by itself: it cannot know which files the change was computed from."""
    details = {STATEMENT: change.statement} | ({"userMetadata": change.user_metadata} if change.user_metadata else {})
    transactions = [Transaction(*change.transaction)] if change.transaction else None
    return CommitProperties(details, max_commit_retries=0, app_transactions=transactions)


def create(location: Location, schema: t.StructType, partition_by: Sequence[str], change: Change) -> None:
    url, options = _address(location)
    location.make_directories()
    try:
        with _explained(location):
            create_table_with_add_actions(
                url,
                _delta_schema(schema),
                _additions(change),
                partition_by=list(partition_by),
                storage_options=options,
                commit_properties=_details(change),
            )
    except LogError:
        if Snapshot.find(location):
            raise ConcurrentWriteException(f"[DELTA_CONCURRENT_WRITE] {location.url} has just been made.") from None
        raise


class Snapshot:
    """One version of a table."""

    def __init__(self, location: Location, table: Any) -> None:
        self.location = location
        self.table = table
        self.version: int = table.version()
        self.schema = t.StructType.fromJson(json.loads(table.schema().to_json()))
        self.partition_by: list[str] = table.metadata().partition_columns
        self.properties: dict[str, str] = table.metadata().configuration

    @classmethod
    def find(cls, location: Location, version: int | datetime | None = None) -> Snapshot | None:
        """The latest, unless an earlier version or moment is given."""
        url, options = _address(location)
        if not location.child("_delta_log").names():
            return None
        with _explained(location):
            try:
                table = deltalake.DeltaTable(url, storage_options=options)
            except TableNotFoundError:
                return None
            if isinstance(version, int) and not 0 <= version <= table.version():
                raise AnalysisException(
                    f"[DELTA_VERSION_NOT_FOUND] The versions are 0 to {table.version()}, not {version}."
                )
            if isinstance(version, datetime) and version.timestamp() * 1000 < min(_commit_times(table)):
                raise AnalysisException(
                    f"[DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION] It has no version at {version}."
                )
            if version is not None:
                table.load_as_version(version)
        return cls(location, table)

    @classmethod
    def required(cls, session: SparkSession, path: str, version: int | datetime | None = None) -> Snapshot:
        location = Location.of(path, session.sparkContext.conf)
        if snapshot := cls.find(location, version):
            return snapshot
        if not location.exists():
            raise location.blamed(AnalysisException(f"[PATH_NOT_FOUND] Path does not exist: {location.url}"), "missing")
        raise AnalysisException(
            f"[DELTA_MISSING_DELTA_TABLE] {location.url} has no _delta_log, so it is no Delta table."
        )

    @cached_property
    def files(self) -> list[DataFile]:
        """The oldest first."""
        features = self.table.protocol().reader_features or ()
        has_deletion_vectors = "deletionVectors" in features and len(self.table.deletion_vectors().read_all())
        if has_deletion_vectors or self.properties.get("delta.columnMapping.mode", "none") != "none":
            raise not_supported("A Delta table with column mapping or deletion vectors")
        actions = pa.table(self.table.get_add_actions(flatten=True))
        names = ["modification_time", "path", "size_bytes", "num_records"]
        columns = [actions[name].to_pylist() for name in names] if len(actions) else []
        for key in self.partition_by if len(actions) else ():
            columns.append(imported(actions[f"partition.{key}"], self.schema[key]).to_pylist())
        rows = sorted(zip(*columns), key=itemgetter(0, 1))
        return [
            DataFile(unquote(path), size, count, dict(zip(self.partition_by, values)))
            for _, path, size, count, *values in rows
        ]

    def has(self, transaction: tuple[str, int] | None) -> bool:
        """Whether that writer has already committed that write, or a later one."""
        if transaction is None:
            return False
        writer, number = transaction
        latest = self.table.transaction_version(writer)
        return latest is not None and latest >= number

    def require_writable(self) -> None:
        """Other writers keep to rules that the table states. One that cannot must not write."""
        has_rules = any(rule in field.metadata for field in self.schema for rule in _RULES_IN_COLUMNS)
        has_constraints = any(name.startswith("delta.constraints.") for name in self.properties)
        if has_rules or has_constraints or self.properties.get("delta.enableChangeDataFeed", "").lower() == "true":
            raise not_supported("Writing a Delta table that has constraints, generated columns or a change feed")

    def commit(self, change: Change, new_schema: t.StructType | None = None) -> None:
        """Make the next version, unless another writer has. With a new schema, all the old files are removed."""
        actions = _additions(change)
        if new_schema is None:
            is_new_data = change.statement != "OPTIMIZE"
            actions += [RemoveAction(file.path, is_new_data, _milliseconds(), file.size) for file in change.removed]
        with _explained(self.location):
            self.table.create_write_transaction(
                actions,
                "append" if new_schema is None else "overwrite",
                _delta_schema(new_schema or self.schema),
                self.partition_by,
                commit_properties=_details(change),
            )

    def add_columns(self, columns: t.StructType) -> None:
        with _explained(self.location):
            self.table.alter.add_columns(_delta_schema(columns).fields)

    def set_comment(self, column: str, comment: str) -> None:
        with _explained(self.location):
            self.table.alter.set_column_metadata(column, {"comment": comment})

    def set_properties(self, properties: Mapping[str, str]) -> None:
        with _explained(self.location):
            self.table.alter.set_table_properties(dict(properties))

    def vacuum(self, hours: int | None, checks_hours: bool) -> None:
        """Also of the files that no version ever had, which killed writers leave."""
        with _explained(self.location):
            self.table.vacuum(hours, dry_run=False, enforce_retention_duration=checks_hours, full=True)

    def restore(self, version: int) -> dict[str, Any]:
        with _explained(self.location):
            return self.table.restore(version)


def _commit_times(table: Any) -> list[int]:
    return [commit["timestamp"] for commit in table.history()]
