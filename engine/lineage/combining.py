"""Combining the values of each key, before a shuffle and after it, within a task's memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.storage.spill import MemoryGauge, SpillShards

if TYPE_CHECKING:
    from engine.lineage.task import Task

_ABSENT = object()


class Aggregator(NamedTuple):
    create: Callable[[Any], Any] | None  # None where the first value is its own combiner
    merge_value: Callable[[Any, Any], Any]
    merge_combiners: Callable[[Any, Any], Any]


def _fold_into(
    combined: dict[Any, Any], pairs: Iterable[Any], create: Callable[[Any], Any] | None, merge: Callable[..., Any]
) -> None:
    so_far_of, absent = combined.get, _ABSENT
    for key, value in pairs:
        so_far = so_far_of(key, absent)
        if so_far is not absent:
            combined[key] = merge(so_far, value)
        else:
            combined[key] = value if create is None else create(value)


def combine_values(pairs: Iterable[Any], aggregator: Aggregator, task: Task) -> Iterator[Iterable[Any]]:
    """The map side. When memory fills, what it has is passed on, so a key may come out more than once."""
    combined: dict[Any, Any] = {}
    gauge = MemoryGauge(task.memory)
    for stride in gauge.strides(pairs):
        _fold_into(combined, stride, aggregator.create, aggregator.merge_value)
        if gauge.full:
            yield combined.items()
            combined.clear()
            gauge.emptied()
    yield combined.items()


def merge_combiners(pairs: Iterable[Any], aggregator: Aggregator, task: Task) -> Iterator[Any]:
    """The reduce side: each key once."""
    return chain.from_iterable(_merged_shards(pairs, aggregator.merge_combiners, task, level=0))


def _merged_shards(pairs: Iterable[Any], merge: Callable[..., Any], task: Task, level: int) -> Iterator[Iterable[Any]]:
    """Keys that do not fit are spilt into shards by their hash, and each shard is then merged by itself."""
    combined: dict[Any, Any] = {}
    gauge, shards = MemoryGauge(task.memory), SpillShards(task.spill_file, level)
    for stride in gauge.strides(pairs):
        _fold_into(combined, stride, None, merge)
        if gauge.full and shards.can_split(combined):
            shards.spill(combined)
            gauge.emptied()
    if not shards.used:
        yield combined.items()
        combined.clear()
        return
    shards.spill(combined)
    for shard in shards:
        yield from _merged_shards(shard, merge, task, level + 1)
