"""The two sides of a shuffle: the map task that deals records into buckets, and the RDD that gathers them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.lineage import combining
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.lineage.taskcontext import current_task
from engine.storage.shuffle import MapOutput, ShuffleWriter, read_buckets
from engine.storage.spill import MemoryGauge

if TYPE_CHECKING:
    from engine.lineage.task import Task

RECORDS_PER_WRITE = 131_072
RECORDS_PER_BUCKET = 1_024  # with many reducers a write waits for more, so that buckets do not get tiny


def write_map_output(dependency: ShuffleDependency, pairs: Iterable[Any]) -> MapOutput:
    task = current_task()
    if dependency.aggregator:
        pairs = chain.from_iterable(combining.combine_values(pairs, dependency.aggregator, task))
    writer = ShuffleWriter(task.store, dependency.id)
    buckets = defaultdict[int, list[Any]](list)
    gauge, step = (
        MemoryGauge(task.memory // 2),
        max(RECORDS_PER_WRITE, RECORDS_PER_BUCKET * dependency.partitioner.numPartitions),
    )
    for stride in gauge.strides(pairs):
        dependency.partitioner.deal(stride, buckets)
        if gauge.full or sum(map(len, buckets.values())) >= 2 * step:
            writer.write(buckets)
            gauge.emptied()
    writer.write(buckets)
    task.metrics["shuffle_write_records"] += writer.records
    task.metrics["shuffle_write_bytes"] += writer.stream.size
    task.metrics["spill_bytes"] += writer.stream.spilled
    return writer.close()


class ShuffledRDD(LineageNode):
    dependencies: list[Any]

    def __init__(self, dependency: ShuffleDependency) -> None:
        super().__init__([dependency], dependency.partitioner)

    def count_partitions(self) -> int:
        return self.dependencies[0].partitioner.numPartitions

    def compute(self, partition: int, task: Task) -> Iterator[Any]:
        (dependency,) = self.dependencies
        pairs = chain.from_iterable(_fetch(dependency.id, partition, task))
        return combining.merge_combiners(pairs, dependency.aggregator, task) if dependency.aggregator else pairs


def _fetch(shuffle_id: int, reducer: int, task: Task) -> Iterator[Iterator[tuple[Any, Any]]]:
    for bucket, size in read_buckets(task.store, shuffle_id, task.map_outputs.get(shuffle_id), reducer):
        task.metrics["shuffle_read_records"] += len(bucket) // 2
        task.metrics["shuffle_read_bytes"] += size
        flat = iter(bucket)
        yield zip(flat, flat)
