"""Keeping a DataFrame: in the cache, in a checkpoint, or under a name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.api.rdd.rdd import RDD
from engine.sql.execution.planner import Planner
from engine.sql.plan.nodes import Scan
from engine.sql.sources.memory import Records, from_batches
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def persist(frame: DataFrame, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> DataFrame:
    """Keep its partitions from the first time that they are computed, for it and for all that is made from it."""
    frame.sparkSession.catalog.cache.add(frame.sparkSession, frame._plan, storageLevel)
    return frame


def cache(frame: DataFrame) -> DataFrame:
    return persist(frame)


def unpersist(frame: DataFrame, blocking: bool = False) -> DataFrame:
    frame.sparkSession.catalog.cache.remove(frame._plan)
    return frame


def storageLevel(frame: DataFrame) -> StorageLevel:
    return frame.sparkSession.catalog.cache.level_of(frame._plan)


def is_cached(frame: DataFrame) -> bool:
    return storageLevel(frame) != StorageLevel.NONE


def checkpoint(frame: DataFrame, eager: bool = True) -> DataFrame:
    """The same rows, saved in the checkpoint directory, with a plan that starts there."""
    return _checkpointed(frame, eager, None)


def localCheckpoint(frame: DataFrame, eager: bool = True, storageLevel: StorageLevel | None = None) -> DataFrame:
    """As `checkpoint`, among the application's own files."""
    return _checkpointed(frame, eager, storageLevel or StorageLevel.MEMORY_AND_DISK_DESER)


def _checkpointed(frame: DataFrame, eager: bool, level: StorageLevel | None) -> DataFrame:
    fragment = Planner(frame.sparkSession).fragment(frame._plan)
    batches = RDD(frame.sparkSession.sparkContext, fragment.rdd())
    if level:
        batches.persist(level).localCheckpoint()
    else:
        batches.checkpoint()
    source = Records(batches.node, frame.schema, "checkpoint", from_batches)
    source.size = fragment.size
    if eager:
        with frame._query().running(batches.node):
            source.size = sum(batches.run(lambda parts: sum(batch.nbytes for batch in parts)))
    columns = frame._plan.visible
    return frame._derive(Scan.of(source, columns if len({it.id for it in columns}) == len(columns) else None))


def createTempView(frame: DataFrame, name: str) -> None:
    """A name by which this session's SQL can use it."""
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "session", replaces=False)


def createOrReplaceTempView(frame: DataFrame, name: str) -> None:
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "session", replaces=True)


def createGlobalTempView(frame: DataFrame, name: str) -> None:
    """All the application's sessions can use it, as `global_temp.NAME`."""
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "global", replaces=False)


def createOrReplaceGlobalTempView(frame: DataFrame, name: str) -> None:
    frame.sparkSession.catalog.tables.add_view(name, frame._plan, "global", replaces=True)


def inputFiles(frame: DataFrame) -> list[str]:
    return sorted({file for plan in frame._plan.walk() if isinstance(plan, Scan) for file in plan.source.files})
