"""The statuses of a large shuffle. The driver sorts them by reducer and stores them, and each reducer fetches its own.

With m map tasks and r reducers there are m × r buckets. A reducer that was handed them all would need only m.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from struct import Struct
from typing import NamedTuple

from engine.storage.shuffle import MapOutputs, Statuses
from engine.storage.store import Extent, Origin, Store, Writer

MOST_IN_A_TICKET = 4_096  # buckets
_SAMPLED_OUTPUTS = 64  # whose heavy keys are passed on
_BUCKET = Struct("4q")  # its stream's token and `on_disk_from`, and its own position and size


class StoredStatuses(NamedTuple):
    shuffle_group: str
    origin: Origin  # of the stream that has them
    starts: array[int]  # where in that stream each reducer's are, and then where the last end
    heavy_keys: list[bytes]

    def extents(self, store: Store, reducer: int) -> Iterable[Extent]:
        return self._fetched(store, [self.starts[reducer : reducer + 2]] if reducer + 1 < len(self.starts) else [])

    def all_extents(self, store: Store) -> Iterable[Extent]:
        return self._fetched(store, pairwise(self.starts))

    def _fetched(self, store: Store, spans: Iterable[Iterable[int]]) -> Iterator[Extent]:
        for packed in store.read(Extent(self.origin, start, end - start) for start, end in spans if end > start):
            for token, on_disk_from, position, size in _BUCKET.iter_unpack(packed):
                yield Extent(Origin(self.shuffle_group, f"{token:012x}", on_disk_from), position, size)


def for_ticket(outputs: MapOutputs, store: Store, group: str) -> Statuses:
    """As they are if they are few. Otherwise they are put in that group of the store."""
    counts = [len(output.reducers) for output in outputs.all]
    if sum(counts) <= MOST_IN_A_TICKET:
        return outputs
    import numpy as np  # slow to import, and a small job does without

    origins = [output.origin for output in outputs.all]
    reducers = np.concatenate([output.reducers for output in outputs.all])
    columns = [
        np.repeat([int(origin.token, 16) for origin in origins], counts),
        np.repeat([origin.on_disk_from for origin in origins], counts),
        np.concatenate([output.positions for output in outputs.all]),
        np.concatenate([output.sizes for output in outputs.all]),
    ]
    buckets = np.column_stack(columns).astype(np.int64, copy=False)[np.argsort(reducers, kind="stable")]
    first_rows = list(accumulate(np.bincount(reducers).tolist(), initial=0))
    writer = Writer(store, group)
    writer.append([buckets[start:end].tobytes() for start, end in pairwise(first_rows)])
    starts = array("q", [row * _BUCKET.size for row in first_rows])
    return StoredStatuses(origins[0].group, writer.origin, starts, outputs.heavy_keys[:_SAMPLED_OUTPUTS])
