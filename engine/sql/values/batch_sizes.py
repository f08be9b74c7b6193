"""Keeping batches small in bytes as well as in rows.

An Arrow array holds at most 2 GB of strings, and a runner's memory may be no more than that.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pyarrow as pa

from engine.core.units import MB
from engine.sql.values.layout import batch_of

BATCH_ROWS = 122_880
BATCH_BYTES = 32 * MB  # the target; a batch of over twice this is split, unless it is one row
UNMEASURED_ROWS = 4_096  # in a batch whose values may be of any length, until some have been measured


def row_bytes(batch: pa.Table | pa.RecordBatch) -> float:
    return batch.nbytes / max(1, len(batch))


def rows_that_fit(bytes_per_row: float) -> int:
    return max(1, min(BATCH_ROWS, int(BATCH_BYTES / max(1, bytes_per_row))))


def is_oversized(values: pa.Table | pa.ChunkedArray | pa.Array) -> bool:
    return len(values) > 1 and values.nbytes > 2 * BATCH_BYTES


def copied(part: pa.Table) -> pa.Table:
    """A slice refers to the whole table that it was cut from, and would keep all of that in a cache."""
    return batch_of([pa.concat_arrays(column.chunks) for column in part.columns])


def split(batch: pa.Table) -> Iterable[pa.Table]:
    return map(copied, _halved(batch)) if is_oversized(batch) else [batch]


def _halved(batch: pa.Table) -> Iterator[pa.Table]:
    """Not into equal parts, since the long values may all lie together."""
    if is_oversized(batch):
        middle = len(batch) // 2
        yield from _halved(batch[:middle])
        yield from _halved(batch[middle:])
    else:
        yield batch


def gathered(parts: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Small parts, put together into full batches. Nothing is copied."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for part in parts:
        waiting.append(part)
        rows += len(part)
        size += part.get_total_buffer_size()
        if rows >= BATCH_ROWS or size >= BATCH_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting = []
            rows = size = 0
    if waiting:
        yield pa.Table.from_batches(waiting)
