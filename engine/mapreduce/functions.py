"""MapReduce with Python functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from engine.api.rdd.rdd import RDD
from engine.api.rdd.reshaping import require_rdds
from engine.core.errors import InputError, require
from engine.lineage.hashing import portable_hash
from engine.mapreduce.phases import shuffled

Pairs = Iterable[tuple[Any, Any]]
Reducer = Callable[[Any, Iterator[Any]], Pairs]


def map_reduce(
    records: RDD,
    mapper: Callable[[Any], Pairs],
    reducer: Reducer,
    *,
    combiner: Reducer | None = None,
    partitioner: Callable[[Any, int], int] | None = None,
    reducers: int = 1,
) -> RDD:
    """The pairs that the reducers yield, with a partition for each.

    `mapper(record)`, `combiner(key, values)` and `reducer(key, values)` each yield pairs of key and value.
    `partitioner(key, reducers)` gives a key's reducer, from 0. A reducer meets its keys in order.
    """
    require_rdds([records])
    require(reducers > 0, f"reducers must be above 0, but is {reducers}.")
    partition = partial(_placed, partitioner, reducers) if partitioner else portable_hash
    pairs = records.flatMap(partial(_pairs_from, "mapper", mapper))
    combine = combiner and partial(_by_key, "combiner", combiner)
    return shuffled(pairs, reducers, partition, combine).mapPartitions(partial(_by_key, "reducer", reducer))


def _pairs_from(role: str, function: Callable[..., Pairs], *arguments: Any) -> Pairs:
    for pair in function(*arguments) or ():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"The {role} must yield pairs of key and value, not {pair!r:.80}. Use yield, not return.")
        yield pair


def _by_key(role: str, function: Reducer, pairs: Iterator[Any]) -> Pairs:
    for key, group in groupby(pairs, itemgetter(0)):
        yield from _pairs_from(role, function, key, map(itemgetter(1), group))


def _placed(partitioner: Callable[[Any, int], int], count: int, key: Any) -> int:
    if (place := partitioner(key, count)) not in range(count):
        raise InputError(
            f"The partitioner must give a number from 0 to {count - 1}, but gave {place!r} for {key!r:.80}."
        )
    return place
