"""Keeping an RDD's partitions once they have been computed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.core.errors import SparkException
from engine.core.traversal import parents_first
from engine.lineage.node import LineageNode, Persistence
from engine.scheduler.stage import shuffles_read
from engine.storage.blocks import PRIORITIES
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def persist(rdd: RDD, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY, priority: int = 0) -> RDD:
    """Keep each partition from the first time that it is computed.

    When memory runs out, blocks of the lowest `priority` (from -100 to 100) are evicted first, and no block is
    evicted for one of lower priority.
    """
    if not isinstance(storageLevel, StorageLevel):
        raise TypeError(f"storageLevel must be a StorageLevel, such as StorageLevel.MEMORY_ONLY, not {storageLevel!r}")
    if priority not in PRIORITIES:
        raise ValueError(f"priority must be a whole number from {PRIORITIES[0]} to {PRIORITIES[-1]}, not {priority!r}")
    if rdd.is_cached and rdd.getStorageLevel() != storageLevel:
        raise SparkException("This RDD already has another storage level. Call unpersist() before changing it.")
    if storageLevel.useMemory or storageLevel.useDisk:
        _keep(rdd, Persistence(storageLevel, priority))
    return rdd


def persist_decoded(rdd: RDD) -> RDD:
    """For the libraries' read-only array blocks: runners keep them as objects, so a round fetches nothing."""
    _keep(rdd, Persistence(StorageLevel.MEMORY_AND_DISK_DESER, decoded=True))
    return rdd


def _keep(rdd: RDD, persistence: Persistence) -> None:
    rdd.node = rdd.snapshot_node()
    rdd.node.persistence = persistence
    rdd.context.runtime.cleaner.watch_blocks(rdd.node)


def cache(rdd: RDD) -> RDD:
    """Keep each partition in memory from the first time that it is computed. It is `persist()` with the default level.

    >>> squares = sc.range(100).map(lambda n: n * n).cache()
    >>> squares.count()  # computes the squares, and keeps them
    100
    >>> squares.max()  # reads what was kept
    9801
    """
    return rdd.persist()


def unpersist(rdd: RDD, blocking: bool = False) -> RDD:
    """Stop keeping this RDD's partitions, and free their blocks. It waits for that, whatever `blocking` says."""
    if rdd.is_cached:
        rdd.node.persistence = None
        rdd.context.runtime.unpersist(rdd.node)
    return rdd


def getStorageLevel(rdd: RDD) -> StorageLevel:
    """The level that this RDD is persisted at, or `StorageLevel.NONE`."""
    return rdd.node.persistence.level if rdd.node.persistence else StorageLevel.NONE


def cleanShuffleDependencies(rdd: RDD, blocking: bool = False) -> None:
    """Free the shuffles that this RDD comes from. A later job that needs one makes it again."""
    lineage = list(parents_first(rdd.node, LineageNode.parents))
    rdd.context.runtime.free_shuffles([shuffle.id for shuffle in shuffles_read(lineage)])
