"""Gathering the values of each key from one or more inputs, within a task's memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from engine.lineage.taskcontext import current_task
from engine.storage.spill import MemoryGauge, SpillableList, SpillShards

Groups = dict[Any, Any]  # key -> its values, as a list or a SpillableList
_PIECE = 1_024  # a spilt group is cut into lists this long, so that reading it back needs little memory


def grouped_shards(inputs: Sequence[Iterable[Any]], level: int = 0) -> Iterator[list[Groups]]:
    """For each input, its values by key. All keys come at once if they fit, and otherwise a shard at a time."""
    task = current_task()
    tables: list[Groups] = [defaultdict(list) for _ in inputs]
    gauge = MemoryGauge(task.memory)
    shards = [SpillShards(task.spill_file, level) for _ in inputs]
    for pairs, table in zip(inputs, tables):
        for stride in gauge.strides(pairs):
            for key, value in stride:
                table[key].append(value)
            if gauge.full:
                _make_room(tables, shards)
                gauge.emptied()
    if any(side.used for side in shards):
        for table, side in zip(tables, shards):
            side.spill(table, _pieces)
        for shard in zip(*shards):
            yield from grouped_shards([_pairs(side) for side in shard], level + 1)
    else:
        yield tables
        for table in tables:
            table.clear()


def _make_room(tables: list[Groups], shards: list[SpillShards]) -> None:
    if any(side.used or side.can_split(table) for table, side in zip(tables, shards)):
        for table, side in zip(tables, shards):
            side.spill(table, _pieces)
        return
    # A few keys hold it all, and no hash can split one key. Their values stay on disk and are read as they are used.
    for table in tables:
        for key, values in table.items():
            if not isinstance(values, SpillableList):
                values = table[key] = SpillableList(values)
            values.spill(current_task().spill_file())


def _pieces(items: Iterable[tuple[Any, Any]]) -> Iterator[tuple[Any, list[Any]]]:
    for key, values in items:
        if type(values) is list and len(values) <= _PIECE:
            yield key, values
        else:
            remaining = iter(values)
            while piece := list(islice(remaining, _PIECE)):
                yield key, piece


def _pairs(pieces: Iterable[tuple[Any, list[Any]]]) -> Iterator[tuple[Any, Any]]:
    return chain.from_iterable(zip(repeat(key), values) for key, values in pieces)
