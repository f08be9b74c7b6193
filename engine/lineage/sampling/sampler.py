"""Watching the records of each RDD go by. It reads none that the task would not have read, and keeps none."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, islice, repeat
from operator import length_hint
from typing import TYPE_CHECKING, Any

from engine.core.events.samples import (
    FIRST_RECORDS,
    PARTITIONS_SAMPLED,
    SAMPLES_IN_A_TASK,
    PartitionSample,
    ShuffleSample,
    TaskSample,
)
from engine.lineage.sampling import keys
from engine.lineage.sampling.record_text import record_text
from engine.storage.blocks import BlockChange, BlockId
from engine.storage.shuffle import MapOutput, Statuses

if TYPE_CHECKING:
    from engine.lineage.node import LineageNode


class Sampler:
    """Of one task."""

    def __init__(self, map_outputs: Mapping[int, Statuses]) -> None:
        self._samples: dict[BlockId, PartitionSample] = {}
        self._countdowns: dict[BlockId, Iterator[bool]] = {}
        self._counted_as: dict[BlockId, BlockId] = {}  # each with its parent, which comes before it
        self._last_watched: BlockId | None = None
        self._shuffle: ShuffleSample | None = None
        self._followed = keys.keys_to_follow(map_outputs.values())

    def watch(self, node: LineageNode, partition: int, records: Iterator[Any]) -> Iterator[Any]:
        """The same records."""
        block = BlockId(node.id, partition)
        last_watched, self._last_watched = self._last_watched, None
        if partition >= PARTITIONS_SAMPLED or block in self._samples or len(self._samples) >= SAMPLES_IN_A_TASK:
            return records
        sample = self._samples[block] = PartitionSample(node.id, partition)
        if node.watch_batches:
            return node.watch_batches(sample, records)
        if self._followed:
            records = keys.following(self._followed, records, sample.keys)
        self._last_watched = block
        if last_watched and self._has_as_many_records(node, partition, last_watched):
            self._counted_as[block] = last_watched
            return chain(_noting_first(sample, records), records)
        countdown = self._countdowns[block] = repeat(True, sys.maxsize)
        return chain.from_iterable(_first_and_rest(sample, records, countdown))

    def _has_as_many_records(self, node: LineageNode, partition: int, other: BlockId) -> bool:
        """So it has if it maps that other, which nothing else has read from."""
        if not node.is_one_for_one or node.persistence:
            return False
        parents = [BlockId(dependency.parent.id, partition) for dependency in node.dependencies]
        return parents == [other] and not self._samples[other].count

    def start_shuffle(self, reducers: int) -> ShuffleSample:
        places = min(reducers, PARTITIONS_SAMPLED + 1)
        self._shuffle = ShuffleSample(reducers, records=[0] * places, bytes=[0] * places)
        return self._shuffle

    def finish(self, map_output: MapOutput | None, changes: Sequence[BlockChange]) -> TaskSample:
        for block, countdown in self._countdowns.items():
            self._samples[block].count += sys.maxsize - length_hint(countdown)
        for block, parent in self._counted_as.items():
            self._samples[block].count = self._samples[parent].count
            self._samples[block].is_complete = self._samples[parent].is_complete
        stored = {change.block for change in changes if change.used_here}
        missed = {change.block for change in changes if not change.memory and not change.disk}
        for block in (stored - missed) & self._samples.keys():
            self._samples[block].from_cache = True
        if not map_output or not self._shuffle:
            return TaskSample(list(self._samples.values()))
        for reducer, size in zip(map_output.reducers, map_output.sizes):
            self._shuffle.note_sent(reducer, size=size)
        return TaskSample(list(self._samples.values()), self._shuffle)


def _first_and_rest(
    sample: PartitionSample, records: Iterator[Any], countdown: Iterator[bool]
) -> Iterator[Iterable[Any]]:
    """`compress` takes one item from the countdown for each record, and so counts them with no Python code."""
    yield _noting_first(sample, records)
    if not sample.is_complete:
        yield compress(records, countdown)
        sample.is_complete = True


def _noting_first(sample: PartitionSample, records: Iterator[Any]) -> Iterator[Any]:
    for record in islice(records, FIRST_RECORDS):
        sample.count += 1
        sample.first.append([record_text(record)])
        yield record
    sample.is_complete = sample.count < FIRST_RECORDS
