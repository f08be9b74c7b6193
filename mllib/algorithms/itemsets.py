"""Frequent itemsets, by parallel FP-growth (Li et al., 2008).

Items are numbered from the commonest. Each partition finds the itemsets whose rarest item is one of its own, from the
baskets cut short after that item.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from operator import add
from typing import TYPE_CHECKING, Any

from engine.core.errors import InputError, require

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

Path = tuple[int, ...]


def frequent(baskets: RDD, support: float, partitions: int) -> RDD:
    """An RDD of `(items, count)`, with the rarest item first."""
    require(0 <= support <= 1, f"minSupport must be from 0 to 1, but is {support}.")
    least = math.ceil(support * baskets.count())
    counts = baskets.flatMap(_counted).reduceByKey(add).filter(lambda pair: pair[1] >= least).collect()
    items = [item for item, _ in sorted(counts, key=lambda pair: (-pair[1], repr(pair[0])))]
    numbers = baskets.context.broadcast({item: number for number, item in enumerate(items)})
    paths = baskets.flatMap(partial(_cut_short, numbers, partitions)).reduceByKey(add, partitions, _group)
    return paths.mapPartitionsWithIndex(partial(_mine, numbers, partitions, least))


def _counted(basket: Collection[Any]) -> list[tuple[Any, int]]:
    if len(set(basket)) < len(basket):
        raise InputError(f"Items in a transaction must be unique, but one is {basket!r:.200}.")
    return [(item, 1) for item in basket]


def _cut_short(numbers: Broadcast, groups: int, basket: Iterable[Any]) -> list[tuple[tuple[int, Path], int]]:
    path = tuple(sorted(numbers.value[item] for item in basket if item in numbers.value))
    ends = {number % groups: end for end, number in enumerate(path, 1)}
    return [((group, path[:end]), 1) for group, end in ends.items()]


def _group(key: tuple[int, Path]) -> int:
    return key[0]


def _mine(numbers: Broadcast, groups: int, least: int, group: int, pairs: Iterable[Any]) -> Iterator[Any]:
    items = list(numbers.value)
    for itemset, count in _grow({path: count for (_, path), count in pairs}, least, range(group, len(items), groups)):
        yield [items[number] for number in itemset], count


def _grow(paths: dict[Path, int], least: int, wanted: range | None = None) -> Iterator[tuple[Path, int]]:
    """Equal paths are one entry, as they would be one branch of an FP-tree."""
    totals = Counter[int]()
    for path, count in paths.items():
        for item in path:
            totals[item] += count
    before = defaultdict[int, Counter[Path]](Counter)  # for each item, the paths that lead to it
    for path, count in paths.items():
        kept = tuple(item for item in path if totals[item] >= least)
        for place, item in enumerate(kept):
            if wanted is None or item in wanted:
                before[item][kept[:place]] += count
    for item in sorted(before):
        yield (item,), totals[item]
        yield from (((item, *others), count) for others, count in _grow(before.pop(item), least))
