"""A shuffle's bytes. Each map task writes a bucket for every reducer, and each reducer reads its own buckets.

A map task returns a `MapOutput`, which says where its buckets are. The driver hands those to the reducers:
all together if they are few, and otherwise sorted by reducer (stored_statuses.py).
"""

import pickle
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Protocol

from engine.storage import records
from engine.storage.chunks import SHUFFLE_GROUPS
from engine.storage.store import DataLost, Extent, Origin, Store, Writer


def shuffle_group(shuffle_id: int) -> str:
    return f"{SHUFFLE_GROUPS}{shuffle_id}"


class MapOutput(NamedTuple):
    """Where one map task's buckets are.

    Bucket i is for `reducers[i]`, and is `sizes[i]` bytes of the task's stream, from `positions[i]`. They are sorted by
    reducer. A reducer has several buckets if the task wrote more than once, and none if it had no records for it.
    """

    origin: Origin
    reducers: "array[int]"
    positions: "array[int]"
    sizes: "array[int]"
    checksum: int  # tells the scheduler whether a rerun wrote the same records
    heavy_keys: bytes = b""  # pickled, with their counts, in a job that shows its data

    def extents(self, reducer: int | None = None) -> Iterator[Extent]:
        """Where the buckets of one reducer are, or those of all."""
        if reducer is None:
            span = range(len(self.reducers))
        else:
            span = range(bisect_left(self.reducers, reducer), bisect_right(self.reducers, reducer))
        return (Extent(self.origin, self.positions[i], self.sizes[i]) for i in span)


class Statuses(Protocol):
    """Where the buckets of a whole shuffle are."""

    @property
    def heavy_keys(self) -> list[bytes]: ...

    def extents(self, store: Store, reducer: int) -> Iterable[Extent]:
        """In the order of the map tasks."""

    def all_extents(self, store: Store) -> Iterable[Extent]: ...


class MapOutputs:
    """The outputs of all of a shuffle's map tasks. Those of a small shuffle travel whole, in a task set's ticket."""

    def __init__(self, outputs: Iterable[MapOutput]) -> None:
        self.all = [output for output in outputs if output.reducers]

    @property
    def heavy_keys(self) -> list[bytes]:
        return [output.heavy_keys for output in self.all if output.heavy_keys]

    def extents(self, store: Store, reducer: int) -> Iterable[Extent]:
        return chain.from_iterable(output.extents(reducer) for output in self._by_reducer[reducer])

    def all_extents(self, store: Store) -> Iterable[Extent]:
        return chain.from_iterable(output.extents() for output in self.all)

    @cached_property
    def _by_reducer(self) -> defaultdict[int, list[MapOutput]]:
        """For each reducer, the outputs that have a bucket for it."""
        found = defaultdict(list)
        for output in self.all:
            for reducer in set(output.reducers):
                found[reducer].append(output)
        return found


class FetchFailed(BaseException):
    """Map output is gone. Not an Exception, so that a user's `except Exception` cannot turn it into missing rows."""

    def __init__(self, shuffle_id: int, lost_tokens: set[str]) -> None:
        self.shuffle_id = shuffle_id
        self.lost_tokens = lost_tokens


class ShuffleWriter:
    """Writes one map task's buckets to the store, and notes where each went."""

    def __init__(self, store: Store, shuffle_id: int) -> None:
        self.stream = Writer(store, shuffle_group(shuffle_id))
        self.records = 0
        self._index: list[tuple[int, int, int]] = []  # each bucket's reducer, position and size
        self._checksum = 0

    def write(self, buckets: dict[int, list[Any]]) -> None:
        """Send and empty the buckets. Each is flat, `[key, value, key, value, …]`, which pickles faster than pairs."""
        pieces = []
        position = self.stream.size
        for reducer in sorted(buckets):
            bucket = buckets.pop(reducer)
            piece = records.dumps(bucket)
            pieces.append(piece)
            self._index.append((reducer, position, len(piece)))
            self._checksum = zlib.crc32(piece, self._checksum ^ reducer)
            self.records += len(bucket) // 2
            position += len(piece)
        self.stream.append(pieces)

    def close(self) -> MapOutput:
        self._index.sort()
        reducers = array("q", [reducer for reducer, _, _ in self._index])
        positions = array("q", [position for _, position, _ in self._index])
        sizes = array("q", [size for _, _, size in self._index])
        return MapOutput(self.stream.origin, reducers, positions, sizes, self._checksum)


def read_buckets(
    store: Store, shuffle_id: int, outputs: Statuses | None, reducer: int
) -> Iterator[tuple[list[Any], int]]:
    """One reducer's buckets with their sizes, in the order of the map tasks, so that a rerun sees the same order."""
    return read_extents(store, shuffle_id, outputs, extents_for(store, shuffle_id, outputs, reducer))


def extents_for(store: Store, shuffle_id: int, outputs: Statuses | None, reducer: int) -> Iterable[Extent]:
    if outputs is None:  # its stage was skipped for a cached block, which has since been lost
        raise FetchFailed(shuffle_id, set())
    return outputs.extents(store, reducer)


def read_extents(
    store: Store, shuffle_id: int, outputs: Statuses | None, extents: Iterable[Extent]
) -> Iterator[tuple[list[Any], int]]:
    assert outputs
    try:
        for piece in store.read(extents):
            yield pickle.loads(piece), len(piece)
    except DataLost:
        # Report the losses of every reducer, so that the scheduler can rerun all those map tasks at once.
        lost_tokens = store.missing(shuffle_group(shuffle_id), outputs.all_extents(store))
        raise FetchFailed(shuffle_id, lost_tokens) from None
