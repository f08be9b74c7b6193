"""A version of a Delta table as a source. The executors read its files as they read any other Parquet."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from engine.io.filesystem import Location, Split
from engine.sql.conf import session_zone
from engine.sql.errors import IllegalArgumentException
from engine.sql.sources.delta.log import DataFile, Snapshot
from engine.sql.sources.files import Files
from engine.sql.sources.listing import Listing, PartitionedFile
from engine.sql.sources.options import Options
from engine.sql.sources.parquet_files import Parquet
from engine.sql.values.times import parse_timestamp

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


def table_at(session: SparkSession, path: str, options: Options) -> Files:
    version: int | datetime | None = None
    if (moment := options.text("timestampAsOf")) is not None:
        version = moment_of(moment)
    if options.text("versionAsOf") is not None:
        if version:
            raise IllegalArgumentException("Give only one of versionAsOf and timestampAsOf.")
        version = options.number("versionAsOf")
    options.accept(["compression", "maxRecordsPerFile", "keepNotNull"])
    options.check_unused()
    snapshot = Snapshot.required(session, path, version)
    return source_of(session, snapshot, snapshot.files)


def moment_of(text: str) -> datetime:
    moment = parse_timestamp(session_zone(), text)
    if moment is None:
        raise IllegalArgumentException(f"[DELTA_TIMESTAMP_INVALID] {text!r} is no time, as 2026-01-31 14:00 is.")
    return moment.replace(tzinfo=UTC)


def location_of(snapshot: Snapshot, file: DataFile) -> Location:
    """A file that another writer has added may be given by its URL."""
    if "://" not in file.path and not file.path.startswith("file:"):
        return snapshot.location.child(file.path)
    return snapshot.location.at(file.path.partition("://")[2] or file.path.removeprefix("file:"))


def source_of(session: SparkSession, snapshot: Snapshot, files: Sequence[DataFile]) -> Files:
    splits = [
        PartitionedFile(Split(location_of(snapshot, file), 0, file.size), file.partition_values) for file in files
    ]
    description = f"delta {snapshot.location.name}, version {snapshot.version}"
    listing = Listing(session, splits, is_splittable=True)
    source = Files(listing, Parquet(Options({})), snapshot.schema, snapshot.partition_by, description)
    source.delta_path = snapshot.location.url
    return source
