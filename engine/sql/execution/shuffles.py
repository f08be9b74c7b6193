"""Shuffling batches. The last column of each says which reducer each row is for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from engine.lineage.dependency import ShuffleDependency
from engine.lineage.sources import even_share
from engine.lineage.taskcontext import current_task
from engine.sql.execution import database
from engine.sql.execution.rdds import Batches, BatchRDD, chunks
from engine.sql.values.layout import batch_of, from_bytes, from_numpy, to_bytes
from engine.storage.shuffle import MapOutput, ShuffleWriter, extents_for, read_extents

if TYPE_CHECKING:
    from engine.lineage.task import Task
    from engine.sql.execution.sampling import KeyCounter
    from engine.sql.physical.partitioning import Slice


class BatchShuffle(ShuffleDependency):
    key_counter: KeyCounter | None = None  # if the data is shown

    def write(self, records: Iterable[Any]) -> MapOutput:
        task = current_task()
        writer = ShuffleWriter(task.store, self.id)
        sample = task.sampler.start_shuffle(self.partitioner.numPartitions) if task.sampler else None
        for chunk in map(pa.concat_tables, chunks(records)):
            parts = [(0, chunk)] if self.partitioner.numPartitions == 1 else list(_by_reducer(chunk))
            if sample:
                for reducer, part in parts:
                    sample.note_sent(reducer, len(part))
                if self.key_counter:
                    self.key_counter.count(sample, chunk)
            writer.write({reducer: [to_bytes(part.combine_chunks())] for reducer, part in parts})
            task.metrics["shuffle_write_records"] += len(chunk)
        task.metrics["shuffle_write_bytes"] += writer.stream.size
        task.metrics["spill_bytes"] += writer.stream.spilled
        return writer.close()

    def __getstate__(self) -> Any:
        return super().__getstate__(), self.key_counter

    def __setstate__(self, state: Any) -> None:
        shuffle, self.key_counter = state
        super().__setstate__(shuffle)


def _by_reducer(batch: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """Rows keep their order, so that a rerun writes the same."""
    reducers = np.from_dlpack(batch.columns[-1].combine_chunks())
    counts = np.bincount(reducers)
    order = np.argsort(reducers.astype(np.min_scalar_type(len(counts))), kind="stable")
    rows = batch_of(batch.columns[:-1]).take(from_numpy(order))
    for reducer, (count, end) in enumerate(zip(counts.tolist(), np.cumsum(counts).tolist())):
        if count:
            yield reducer, rows[end - count : end]


class ExchangeRDD(BatchRDD):
    """Each of its partitions is a slice of the shuffle."""

    dependencies: list[Any]

    def __init__(self, shuffle: BatchShuffle, slices: Sequence[Slice], operator: str) -> None:
        super().__init__([shuffle], [operator])
        self._slices = slices

    def count_partitions(self) -> int:
        return len(self._slices)

    def produce(self, partition: int, task: Task) -> Batches:
        shuffle = self.dependencies[0].id
        outputs = task.map_outputs.get(shuffle)
        buckets, part, parts = self._slices[partition]
        extents = [extent for bucket in buckets for extent in extents_for(task.store, shuffle, outputs, bucket)]
        share = even_share(len(extents), parts, part)
        for (data,), size in read_extents(task.store, shuffle, outputs, extents[share.start : share.stop]):
            batch = from_bytes(data)
            task.metrics["shuffle_read_records"] += len(batch)
            task.metrics["shuffle_read_bytes"] += size
            yield batch


def round_robin(count: int, partition: int, batches: Batches) -> Batches:
    position = partition
    for batch in batches:
        yield batch_of([*batch.columns, from_numpy(np.arange(position, position + len(batch)) % count)])
        position += len(batch)


def by_range(count: int, partition: int, batches: Batches, sample: Batches) -> Batches:
    """The last column comes as a sort key. Every task cuts the same sample at the same places."""
    keys = sorted(key for batch in sample for key in batch.columns[-1].to_pylist())
    bounds = list(dict.fromkeys(keys[(index * len(keys) - 1) // count] for index in range(1, count) if keys))
    sql = f"SELECT {_search(bounds, 0)} FROM keys AS keys(key)"
    for batch in map(pa.concat_tables, chunks(batches)):
        reducers = pa.concat_tables(database.run(sql, {"keys": batch_of(batch.columns[-1:]).to_reader()}, {}))
        yield batch_of([*batch.columns[:-1], reducers.columns[0]])


def _search(bounds: Sequence[bytes], first: int) -> str:
    if not bounds:
        return str(first)
    middle = len(bounds) // 2
    low, high = _search(bounds[:middle], first), _search(bounds[middle + 1 :], first + middle + 1)
    return f"CASE WHEN key <= unhex('{bounds[middle].hex()}') THEN {low} ELSE {high} END"
