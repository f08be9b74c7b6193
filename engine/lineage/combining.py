"""Combining the values of each key, before a shuffle and after it, within a task's memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.storage.spill import Look, MemoryGauge, SpillShards

if TYPE_CHECKING:
    from engine.lineage.task import Task

Pair = tuple[Any, Any]
Merge = Callable[[Any, Any], Any]
_ABSENT = object()


class Aggregator(NamedTuple):
    """How to combine values. A *combiner* is one key's result so far, such as a running total."""

    create: Callable[[Any], Any] | None  # first value -> combiner. None if that value is itself the combiner
    merge_value: Merge  # combiner, value -> combiner
    merge_combiners: Merge  # combiner, combiner -> combiner


def combine_values(
    pairs: Iterable[Pair], aggregator: Aggregator, task: Task, look: Look | None = None
) -> Iterator[Iterable[Pair]]:
    """The map side: batches of `(key, combiner)`. A batch ends when memory fills, so a key may be in several."""
    combiners: dict[Any, Any] = {}
    gauge = MemoryGauge(task.memory)
    for stride in gauge.strides(pairs, look):
        _fold_into(combiners, stride, aggregator.create, aggregator.merge_value)
        if gauge.full:
            yield combiners.items()
            combiners.clear()
            gauge.emptied()
    yield combiners.items()


def merge_combiners(pairs: Iterable[Pair], aggregator: Aggregator, task: Task) -> Iterator[Pair]:
    """The reduce side: each key once, with all of its combiners merged."""
    return chain.from_iterable(_merge_by_shard(pairs, aggregator.merge_combiners, task, level=0))


def _merge_by_shard(pairs: Iterable[Pair], merge: Merge, task: Task, level: int) -> Iterator[Iterable[Pair]]:
    """If the keys do not fit in memory, spill them into shards by their hash, and merge each shard by itself."""
    combiners: dict[Any, Any] = {}
    gauge = MemoryGauge(task.memory)
    shards = SpillShards(task.spill_file, level)
    for stride in gauge.strides(pairs):
        _fold_into(combiners, stride, None, merge)
        if gauge.full and shards.can_split(combiners):
            shards.spill(combiners)
            gauge.emptied()

    if shards.used:
        shards.spill(combiners)
        for shard in shards:
            yield from _merge_by_shard(shard, merge, task, level + 1)
    else:
        yield combiners.items()
        combiners.clear()


def _fold_into(
    combiners: dict[Any, Any], pairs: Iterable[Pair], create: Callable[[Any], Any] | None, merge: Merge
) -> None:
    """Merge each value into its key's combiner."""
    # The loop runs once for every record, and Python reads local names fastest.
    get_combiner = combiners.get
    absent = _ABSENT
    for key, value in pairs:
        combiner = get_combiner(key, absent)
        if combiner is not absent:
            combiners[key] = merge(combiner, value)
        else:
            combiners[key] = value if create is None else create(value)
