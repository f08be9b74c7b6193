"""Keeping a DataFrame: in the cache, in a checkpoint, or under a name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.sql.plan.nodes import Scan
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def persist(frame: DataFrame, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> DataFrame:
    """Keep the partitions once an action has computed them. Later queries that build on this DataFrame read those."""
    frame.sparkSession.catalog.cache.add(frame.sparkSession, frame._plan, storageLevel)
    return frame


def cache(frame: DataFrame) -> DataFrame:
    """Persist it at the default level: in memory, or on disk where that runs out.

    >>> squares = spark.range(100).selectExpr("id * id AS square").cache()
    >>> squares.count(), squares.is_cached
    (100, True)
    >>> squares.unpersist().is_cached
    False
    """
    return persist(frame)


def unpersist(frame: DataFrame, blocking: bool = False) -> DataFrame:
    """Free the partitions that `persist` or `cache` has kept."""
    frame.sparkSession.catalog.cache.remove(frame._plan)
    return frame


def checkpoint(frame: DataFrame, eager: bool = True) -> DataFrame:
    """Save the rows in the context's checkpoint directory, and return a DataFrame whose plan starts from there.

    Unless it is `eager`, they are saved by the first action.
    """
    return _checkpointed(frame, eager, local_level=None)


def localCheckpoint(frame: DataFrame, eager: bool = True, storageLevel: StorageLevel | None = None) -> DataFrame:
    """As `checkpoint`, but among the application's own files, so it needs no checkpoint directory."""
    return _checkpointed(frame, eager, local_level=storageLevel or StorageLevel.MEMORY_AND_DISK_DESER)


def _checkpointed(frame: DataFrame, eager: bool, local_level: StorageLevel | None) -> DataFrame:
    source = frame._query().checkpointed(local_level, eager)
    # The columns keep their ids, so that `frame.age` still names one, unless one of them occurs twice.
    columns = frame._plan.visible
    are_distinct = len({column.id for column in columns}) == len(columns)
    return frame._derive(Scan.of(source, columns if are_distinct else None))


def createTempView(frame: DataFrame, name: str) -> None:
    """Give it a name by which this session's SQL can use it. It is an error if a view has that name already."""
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "session", replaces=False)


def createOrReplaceTempView(frame: DataFrame, name: str) -> None:
    """Give it a name by which this session's SQL can use it, in place of any view of that name.

    >>> spark.range(5).createOrReplaceTempView("numbers")
    >>> spark.sql("SELECT sum(id) AS total FROM numbers").collect()
    [Row(total=10)]
    """
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "session", replaces=True)


def createGlobalTempView(frame: DataFrame, name: str) -> None:
    """As `createTempView`, for all of the application's sessions, which call it `global_temp.NAME`."""
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "global", replaces=False)


def createOrReplaceGlobalTempView(frame: DataFrame, name: str) -> None:
    """As `createGlobalTempView`, in place of any global view of that name."""
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "global", replaces=True)


def inputFiles(frame: DataFrame) -> list[str]:
    """Return the URLs of the files that it is read from."""
    scans = [plan for plan in frame._plan.walk() if isinstance(plan, Scan)]
    return sorted({file for scan in scans for file in scan.source.files})
