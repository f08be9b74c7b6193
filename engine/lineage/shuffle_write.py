"""The map side of a shuffle: a task deals its pairs into a bucket for each reducer, and writes the buckets out.

The reduce side, which reads them back, is in shuffled.py.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Any

from engine.lineage.combining import Aggregator, combine_values
from engine.lineage.partitioner import Partitioner
from engine.lineage.taskcontext import current_task
from engine.storage.shuffle import MapOutput, ShuffleWriter
from engine.storage.spill import Look, MemoryGauge

RECORDS_PER_WRITE = 131_072
RECORDS_PER_BUCKET = 1_024  # with many reducers a write waits for more, so that buckets do not get tiny


def write_map_output(
    shuffle_id: int, partitioner: Partitioner, aggregator: Aggregator | None, pairs: Iterable[tuple[Any, Any]]
) -> MapOutput:
    """Write one partition's pairs to the store, and return where each reducer will find its share."""
    task = current_task()
    writer: ShuffleWriter
    look: Look | None = None  # at the pairs as they are before any combining
    if task.sampler:
        from engine.lineage.sampling.map_side import SamplingWriter  # only now, for the runner's start-up time

        sample = task.sampler.start_shuffle(partitioner.numPartitions)
        writer = SamplingWriter(task.store, shuffle_id, sample, combines=aggregator is not None)
        look = writer.census.look
    else:
        writer = ShuffleWriter(task.store, shuffle_id)
    if aggregator:
        pairs = chain.from_iterable(combine_values(pairs, aggregator, task, look))

    buckets: defaultdict[int, list[Any]] = defaultdict(list)
    gauge = MemoryGauge(task.memory // 2)
    records_per_write = max(RECORDS_PER_WRITE, RECORDS_PER_BUCKET * partitioner.numPartitions)
    for stride in gauge.strides(pairs, None if aggregator else look):
        partitioner.deal(stride, buckets)
        records_waiting = sum(map(len, buckets.values())) // 2  # a record is two items, its key and its value
        if gauge.full or records_waiting >= records_per_write:
            writer.write(buckets)
            gauge.emptied()
    writer.write(buckets)

    task.metrics["shuffle_write_records"] += writer.records
    task.metrics["shuffle_write_bytes"] += writer.stream.size
    task.metrics["spill_bytes"] += writer.stream.spilled
    return writer.close()
