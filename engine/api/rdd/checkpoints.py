"""Checkpoints: saving an RDD's partitions to files, after which its lineage is forgotten."""

from __future__ import annotations

import os
import pickle
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any

from engine.api import part_files
from engine.core.errors import SparkException
from engine.core.traversal import parents_first
from engine.io.filesystem import Location
from engine.lineage.node import LineageNode
from engine.lineage.sources import FileRDD
from engine.storage.level import StorageLevel
from engine.storage.records import pickled_batches

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD


class CheckpointRDD(FileRDD):
    """Reads a checkpoint back, with one partition for each file."""

    def __init__(self, directory: Location, files: list[Location]) -> None:
        super().__init__(files.copy, _read)
        self.directory = directory
        self._num_partitions = self.count_partitions()


def _write(file: IO[bytes], records: Iterable[Any]) -> None:
    file.writelines(data for _, data in pickled_batches(records))
    pickle.dump([], file)  # an empty batch marks the end


def _read(place: Location) -> Iterator[Any]:
    with place.open() as file:
        while batch := pickle.load(file):
            yield from batch


class Checkpoints:
    """The RDDs that have been marked. Each is saved after the first job that computes it."""

    def __init__(self) -> None:
        self.directory: Location | None = None
        self.marked: weakref.WeakKeyDictionary[LineageNode, Location] = weakref.WeakKeyDictionary()
        self._lock = threading.Lock()

    def save_marked(self, sc: SparkContext, last: LineageNode) -> None:
        """Save the marked RDDs that the job for `last` has just computed."""
        if not self.marked:
            return
        if not self._lock.acquire(blocking=False):  # saving is itself a job, which comes here when it ends
            return
        try:
            due = [node for node in parents_first(last, self._parents_unless_marked) if node in self.marked]
            for node in due:
                save_now(sc, node, self.marked[node])
                del self.marked[node]
        finally:
            self._lock.release()

    def _parents_unless_marked(self, node: LineageNode) -> list[LineageNode]:
        """What lies behind a checkpoint is about to be forgotten, so it need not be saved."""
        return [] if node in self.marked else node.parents()


def save_now(sc: SparkContext, node: LineageNode, directory: Location) -> None:
    """Run a job that writes the RDD's partitions, and cut its lineage."""
    files = part_files.save(sc, node, directory, _write)
    node.cut_lineage(CheckpointRDD(directory, files))


def setCheckpointDir(sc: SparkContext, dirName: str | os.PathLike[str]) -> None:
    """Choose where `RDD.checkpoint` writes. On a cluster, every worker must be able to reach it."""
    directory = Location.of(dirName, sc.conf).child(str(uuid.uuid4()))
    directory.make_directories()
    sc.checkpoints.directory = directory


def getCheckpointDir(sc: SparkContext) -> str | None:
    """The directory that this application's checkpoints go in, or None before `setCheckpointDir`."""
    return sc.checkpoints.directory.url if sc.checkpoints.directory else None


def checkpoint(rdd: RDD) -> None:
    """Save this RDD to files after its next job, and forget its lineage. Cache it first, or it is computed twice."""
    if not (directory := rdd.context.checkpoints.directory):
        raise SparkException("Checkpoint directory has not been set. Call sc.setCheckpointDir() first.")
    _mark(rdd, directory.child(f"rdd-{rdd.id()}"))


def localCheckpoint(rdd: RDD) -> None:
    """As `checkpoint`, cached and saved among the application's own files, which go when the RDD does."""
    if not rdd.is_cached:
        rdd.persist(StorageLevel.MEMORY_AND_DISK_DESER)
    runtime = rdd.context.runtime
    group = f"checkpoint_{rdd.id()}"
    _mark(rdd, Location.of(runtime.store.path(group), rdd.context.conf))
    runtime.cleaner.watch(rdd.node, group)
    rdd.is_locally_checkpointed = True


def _mark(rdd: RDD, directory: Location) -> None:
    rdd.node = rdd.snapshot_node()
    rdd.is_checkpointed = True
    if not rdd.node.checkpoint:
        rdd.context.checkpoints.marked[rdd.node] = directory


def isCheckpointed(rdd: RDD) -> bool:
    """Whether it has been saved, and its lineage cut."""
    return rdd.node.checkpoint is not None


def isLocallyCheckpointed(rdd: RDD) -> bool:
    """Whether `localCheckpoint` has been called."""
    return rdd.is_locally_checkpointed


def getCheckpointFile(rdd: RDD) -> str | None:
    """The directory that `checkpoint` saved it in, or None."""
    saved = rdd.node.checkpoint
    if isinstance(saved, CheckpointRDD) and not rdd.is_locally_checkpointed:
        return saved.directory.url
    return None
