"""Gathering the values of each key from one or more inputs, within a task's memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from engine.lineage.taskcontext import current_task
from engine.storage.spill import MemoryGauge, SpillableList, SpillShards

Groups = dict[Any, Any]  # key -> its values, as a list or a SpillableList
_PIECE_LENGTH = 1_024  # a spilt group is cut into lists this long, so that reading it back needs little memory


def grouped_shards(inputs: Sequence[Iterable[tuple[Any, Any]]], level: int = 0) -> Iterator[list[Groups]]:
    """Yield a list that has, for each input, its values by key.

    If all the keys fit in memory, there is one such list. Otherwise they are spilt into shards by their hash, and
    there is a list for each shard. A key is in the same shard for every input.
    """
    task = current_task()
    tables: list[Groups] = [defaultdict(list) for _ in inputs]
    spills = [SpillShards(task.spill_file, level) for _ in inputs]
    gauge = MemoryGauge(task.memory)
    for pairs, table in zip(inputs, tables):
        for stride in gauge.strides(pairs):
            for key, value in stride:
                table[key].append(value)
            if gauge.full:
                _make_room(tables, spills)
                gauge.emptied()

    if any(shards.used for shards in spills):
        _spill_to_shards(tables, spills)
        for shard_of_each_input in zip(*spills):
            yield from grouped_shards([_pieces_to_pairs(shard) for shard in shard_of_each_input], level + 1)
    else:
        yield tables
        for table in tables:
            table.clear()


def _make_room(tables: list[Groups], spills: list[SpillShards]) -> None:
    if any(shards.used or shards.can_split(table) for table, shards in zip(tables, spills)):
        _spill_to_shards(tables, spills)
    else:
        _spill_values(tables)


def _spill_to_shards(tables: list[Groups], spills: list[SpillShards]) -> None:
    for table, shards in zip(tables, spills):
        shards.spill(table, _groups_to_pieces)


def _spill_values(tables: list[Groups]) -> None:
    """For a few keys with very many values, which no hash can split. The values are read from disk as they are used."""
    for table in tables:
        for key, values in table.items():
            if not isinstance(values, SpillableList):
                values = SpillableList(values)
                table[key] = values
            values.spill(current_task().spill_file())


def _groups_to_pieces(groups: Iterable[tuple[Any, Iterable[Any]]]) -> Iterator[tuple[Any, list[Any]]]:
    for key, values in groups:
        if type(values) is list and len(values) <= _PIECE_LENGTH:
            yield key, values
        else:
            remaining = iter(values)
            while piece := list(islice(remaining, _PIECE_LENGTH)):
                yield key, piece


def _pieces_to_pairs(pieces: Iterable[tuple[Any, list[Any]]]) -> Iterator[tuple[Any, Any]]:
    return chain.from_iterable(zip(repeat(key), values) for key, values in pieces)
