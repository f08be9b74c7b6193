"""A shuffle's bytes: each map task writes a bucket for every reducer, and each reducer reads its bucket of all."""

import pickle
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from engine.storage import records
from engine.storage.store import DataLost, Extent, Origin, Store, Writer


def shuffle_group(shuffle_id: int) -> str:
    return f"shuffle_{shuffle_id}"


class MapOutput(NamedTuple):
    """Where one map task's buckets are. The three arrays run in step, sorted by reducer."""

    origin: Origin
    reducers: "array[int]"
    positions: "array[int]"
    sizes: "array[int]"
    checksum: int  # tells the scheduler whether a rerun wrote the same records

    def extents(self, reducer: int | None = None) -> Iterator[Extent]:
        """Those of one reducer, or of all."""
        span = range(len(self.reducers))
        if reducer is not None:
            span = range(bisect_left(self.reducers, reducer), bisect_right(self.reducers, reducer))
        return (Extent(self.origin, self.positions[i], self.sizes[i]) for i in span)


class MapOutputs:
    """Those of a whole shuffle. A reducer looks only at the ones that have something for it."""

    def __init__(self, outputs: Iterable[MapOutput]) -> None:
        self.all = [output for output in outputs if output.reducers]

    @cached_property
    def by_reducer(self) -> defaultdict[int, list[MapOutput]]:
        found = defaultdict(list)
        for output in self.all:
            for reducer in set(output.reducers):
                found[reducer].append(output)
        return found


class FetchFailed(BaseException):
    """Map output is gone. Not an Exception, so that a user's `except Exception` cannot turn it into missing rows."""

    def __init__(self, shuffle_id: int, lost_tokens: set[str]) -> None:
        self.shuffle_id, self.lost_tokens = shuffle_id, lost_tokens


class ShuffleWriter:
    def __init__(self, store: Store, shuffle_id: int) -> None:
        self.stream = Writer(store, shuffle_group(shuffle_id))
        self.records = 0
        self._index: list[tuple[int, int, int]] = []
        self._checksum = 0

    def write(self, buckets: dict[int, list[Any]]) -> None:
        """Send and empty the buckets. Each is flat, `[key, value, key, value, …]`, which pickles faster than pairs."""
        pieces, position = [], self.stream.size
        for reducer in sorted(buckets):
            pieces.append(piece := records.dumps(bucket := buckets.pop(reducer)))
            self._index.append((reducer, position, len(piece)))
            self._checksum = zlib.crc32(piece, self._checksum ^ reducer)
            self.records += len(bucket) // 2
            position += len(piece)
        self.stream.append(pieces)

    def close(self) -> MapOutput:
        self._index.sort()
        reducers, positions, sizes = (array("q", [entry[column] for entry in self._index]) for column in range(3))
        return MapOutput(self.stream.origin, reducers, positions, sizes, self._checksum)


def read_buckets(
    store: Store, shuffle_id: int, outputs: MapOutputs | None, reducer: int
) -> Iterator[tuple[list[Any], int]]:
    """One reducer's buckets with their sizes, in the order of the map tasks, so that a rerun sees the same order."""
    if outputs is None:  # its stage was skipped for a cached block, which has since been lost
        raise FetchFailed(shuffle_id, set())
    try:
        for piece in store.read(extent for output in outputs.by_reducer[reducer] for extent in output.extents(reducer)):
            yield pickle.loads(piece), len(piece)
    except DataLost:
        everything = (extent for output in outputs.all for extent in output.extents())
        raise FetchFailed(shuffle_id, store.missing(shuffle_group(shuffle_id), everything)) from None
