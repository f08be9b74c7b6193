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
from engine.mapreduce.phases import shuffle_and_sort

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
    """Run a MapReduce job on an RDD. It gives an RDD of the pairs that the reducers yield, with a partition for each.

    `mapper(record)`, `combiner(key, values)` and `reducer(key, values)` each yield pairs of key and value.
    `partitioner(key, reducers)` gives the number of a key's reducer, from 0. A reducer meets its keys in order.

    >>> def mapper(word):
    ...     yield len(word), word
    >>> def reducer(length, words):
    ...     yield length, sorted(words)
    >>> map_reduce(sc.parallelize(["oak", "birch", "elm"]), mapper, reducer).collect()
    [(3, ['elm', 'oak']), (5, ['birch'])]
    """
    require_rdds([records])
    require(reducers > 0, f"reducers must be above 0, but is {reducers}.")
    partition = partial(_checked_partition, partitioner, reducers) if partitioner else portable_hash
    pairs = records.flatMap(partial(_pairs_from, "mapper", mapper))
    combine = partial(_reduce_sorted, "combiner", combiner) if combiner else None
    sorted_pairs = shuffle_and_sort(pairs, reducers, partition, combine)
    return sorted_pairs.mapPartitions(partial(_reduce_sorted, "reducer", reducer))


def _pairs_from(role: str, function: Callable[..., Pairs], *arguments: Any) -> Pairs:
    """Call a program's function, and check what it yields. `role` is for the error."""
    for pair in function(*arguments) or ():
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"The {role} must yield pairs of key and value, not {pair!r:.80}. Use yield, not return.")
        yield pair


def _reduce_sorted(role: str, function: Reducer, sorted_pairs: Iterator[tuple[Any, Any]]) -> Pairs:
    for key, group in groupby(sorted_pairs, itemgetter(0)):
        values = map(itemgetter(1), group)
        yield from _pairs_from(role, function, key, values)


def _checked_partition(partitioner: Callable[[Any, int], int], reducers: int, key: Any) -> int:
    number = partitioner(key, reducers)
    if number not in range(reducers):
        raise InputError(
            f"The partitioner must give a number from 0 to {reducers - 1}, but gave {number!r} for {key!r:.80}."
        )
    return number
