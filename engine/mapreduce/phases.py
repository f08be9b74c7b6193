"""The combine, shuffle and sort phases between mappers and reducers, be those functions or programs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from engine.api.rdd.rdd import RDD
from engine.api.rdd.sorting import KeyFunc, sorted_pairs
from engine.lineage.operators import unchanged

Combine = Callable[[Iterator[Any]], Iterable[Any]]  # it takes all of a task's pairs, in order of key


def shuffle_and_sort(
    pairs: RDD, reducers: int, partition: Callable[[Any], int], combine: Combine | None, order: KeyFunc = unchanged
) -> RDD:
    """Each map task sorts and combines its own pairs. Each reducer then gets its share, sorted."""
    if combine:
        pairs = pairs.mapPartitions(partial(sorted_pairs, order, False)).mapPartitions(combine)
    return pairs.repartitionAndSortWithinPartitions(reducers, partition, keyfunc=order)
