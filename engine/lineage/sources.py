"""RDDs that have no parent."""

from __future__ import annotations

import math
import pickle
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from engine.core.closures import Snapshot
from engine.lineage.node import LineageNode
from engine.storage.store import INLINE, Extent, Origin, Store, Writer

if TYPE_CHECKING:
    from engine.lineage.task import Task


def even_share(length: int, parts: int, index: int) -> range:
    """The positions that part `index` gets, when `length` items are cut into `parts` of nearly equal size."""
    return range(index * length // parts, (index + 1) * length // parts)


class RangeRDD(LineageNode):
    """A range of whole numbers. Only its bounds are sent to the executors."""

    def __init__(self, numbers: range, slices: int) -> None:
        super().__init__()
        self._numbers = numbers
        self._slices = slices

    def count_partitions(self) -> int:
        return self._slices

    def compute(self, partition: int, task: Task) -> Iterator[int]:
        share = even_share(len(self._numbers), self._slices, partition)
        return iter(self._numbers[share.start : share.stop])


class EmptyRDD(LineageNode):
    def count_partitions(self) -> int:
        return 0


class ParallelCollectionRDD(LineageNode):
    """The driver's own collection. A small one travels with the stage; a task fetches only its slice of a big one."""

    def __init__(self, items: Sequence[Any], slices: int, store: Store) -> None:
        super().__init__()
        pieces = [Snapshot(part).data for part in _slice_like_pyspark(items, slices)]
        self._positions = array("q", accumulate(map(len, pieces), initial=0))  # where each slice's bytes start
        self.group = f"collection_{self.id}"
        self._data: bytes | Origin
        if self._positions[-1] < INLINE:
            self._data = b"".join(pieces)
        else:
            writer = Writer(store, self.group)
            writer.append(pieces)
            self._data = writer.origin

    @property
    def is_stored(self) -> bool:
        """Whether its bytes are in the store, from which they must be freed."""
        return isinstance(self._data, Origin)

    def count_partitions(self) -> int:
        return len(self._positions) - 1

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        start, end = self._positions[partition : partition + 2]
        if isinstance(self._data, Origin):
            pickled = task.store.unpack(Extent(self._data, start, end - start))
        else:
            pickled = self._data[start:end]
        return iter(pickle.loads(pickled))


def _slice_like_pyspark(items: Sequence[Any], slices: int) -> Iterator[Sequence[Any]]:
    """PySpark shares out batches rather than items, and programs that call `glom` can see the difference."""
    batch_size = max(1, min(len(items) // slices, 1024))
    batch_count = math.ceil(len(items) / batch_size)
    for index in range(slices):
        batches = even_share(batch_count, slices, index)
        yield items[batches.start * batch_size : batches.stop * batch_size]


class FileRDD(LineageNode):
    """One partition for each split of some files. They are listed when a job first needs them, and not before."""

    def __init__(self, list_splits: Callable[[], Sequence[Any]], read: Callable[[Any], Iterable[Any]]) -> None:
        super().__init__()
        self._list_splits: Callable[[], Sequence[Any]] | None = list_splits
        self._read = read

    def count_partitions(self) -> int:
        assert self._list_splits
        self._splits = self._list_splits()
        self._list_splits = None  # so that it is not sent to the executors
        return len(self._splits)

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        return iter(self._read(self._splits[partition]))
