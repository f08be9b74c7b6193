"""The reduce side of a shuffle: the RDD that gathers the buckets that map tasks wrote (see shuffle_write.py)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.lineage.combining import merge_combiners
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.storage.shuffle import read_buckets

if TYPE_CHECKING:
    from engine.lineage.task import Task


class ShuffledRDD(LineageNode):
    """The result of a shuffle. Its partition n is bucket n of every map task."""

    dependencies: Sequence[ShuffleDependency]

    def __init__(self, dependency: ShuffleDependency) -> None:
        super().__init__([dependency], dependency.partitioner)

    def count_partitions(self) -> int:
        return self.dependencies[0].partitioner.numPartitions

    def compute(self, partition: int, task: Task) -> Iterator[tuple[Any, Any]]:
        (dependency,) = self.dependencies
        pairs = chain.from_iterable(_fetch_buckets(dependency.id, partition, task))
        if dependency.aggregator:
            return merge_combiners(pairs, dependency.aggregator, task)
        return pairs


def _fetch_buckets(shuffle_id: int, reducer: int, task: Task) -> Iterator[Iterator[tuple[Any, Any]]]:
    """The pairs of each bucket that was written for this reducer."""
    map_outputs = task.map_outputs.get(shuffle_id)
    for bucket, size in read_buckets(task.store, shuffle_id, map_outputs, reducer):
        task.metrics["shuffle_read_records"] += len(bucket) // 2
        task.metrics["shuffle_read_bytes"] += size
        items = iter(bucket)  # key, value, key, value, …
        yield zip(items, items)  # one iterator twice, so each pair takes the next two items
