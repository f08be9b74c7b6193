"""Frequent itemsets, by parallel FP-growth (Li et al., 2008).

1. The frequent items are numbered, from the commonest. A basket becomes a *path*: its items' numbers, in order.
2. The items are dealt into groups, one for each partition. For each group, a path is cut after its last item of that
   group, and the prefix is sent to that partition.
3. Each partition runs FP-growth, for the itemsets whose rarest item is in its group. Its prefixes have all that it
   needs, since the other items of such a set come earlier in a path.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import partial
from operator import add
from typing import TYPE_CHECKING

from engine.core.errors import InputError, require

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

Path = tuple[int, ...]
Prefix = tuple[int, Path]  # a group, and a path that ends with an item of that group


def frequent(baskets: RDD, support: float, partitions: int) -> RDD:
    """An RDD of `(items, count)`, for the sets in at least the share `support` of the baskets. Rare items are first."""
    require(0 <= support <= 1, f"minSupport must be from 0 to 1, but is {support}.")
    min_count = math.ceil(support * baskets.count())
    counts = baskets.flatMap(_count_items).reduceByKey(add).filter(lambda pair: pair[1] >= min_count).collect()
    commonest_first = sorted(counts, key=lambda pair: (-pair[1], repr(pair[0])))
    numbers = baskets.context.broadcast({item: number for number, (item, _) in enumerate(commonest_first)})
    prefixes = baskets.flatMap(partial(_prefixes, numbers, partitions)).reduceByKey(add, partitions, _group_of)
    return prefixes.mapPartitionsWithIndex(partial(_mine_group, numbers, partitions, min_count))


def _count_items(basket: Collection[Hashable]) -> list[tuple[Hashable, int]]:
    if len(set(basket)) < len(basket):
        raise InputError(f"Items in a transaction must be unique, but one is {basket!r:.200}.")
    return [(item, 1) for item in basket]


def _prefixes(numbers: Broadcast, groups: int, basket: Iterable[Hashable]) -> list[tuple[Prefix, int]]:
    path = tuple(sorted(numbers.value[item] for item in basket if item in numbers.value))
    # A later item of a group overwrites an earlier one, which leaves the longest prefix for each.
    lengths = {number % groups: length for length, number in enumerate(path, 1)}
    return [((group, path[:length]), 1) for group, length in lengths.items()]


def _group_of(prefix: Prefix) -> int:
    return prefix[0]


def _mine_group(
    numbers: Broadcast, groups: int, min_count: int, group: int, prefixes: Iterable[tuple[Prefix, int]]
) -> Iterator[tuple[list[Hashable], int]]:
    items = list(numbers.value)
    paths = {path: count for (_, path), count in prefixes}
    own_items = range(group, len(items), groups)
    for itemset, count in _fp_growth(paths, min_count, own_items):
        yield [items[number] for number in itemset], count


def _fp_growth(paths: dict[Path, int], min_count: int, wanted: range | None = None) -> Iterator[tuple[Path, int]]:
    """The frequent itemsets whose rarest item is `wanted`, with their counts.

    `paths` stands for the FP-tree: equal paths are one entry, as they would be one branch.
    """
    item_counts: Counter[int] = Counter()
    for path, count in paths.items():
        for item in path:
            item_counts[item] += count

    # An item's conditional pattern base is the paths that lead to it.
    pattern_bases: defaultdict[int, Counter[Path]] = defaultdict(Counter)
    for path, count in paths.items():
        frequent_items = tuple(item for item in path if item_counts[item] >= min_count)
        for place, item in enumerate(frequent_items):
            if wanted is None or item in wanted:
                pattern_bases[item][frequent_items[:place]] += count

    for item in sorted(pattern_bases):
        yield (item,), item_counts[item]
        for others, count in _fp_growth(pattern_bases.pop(item), min_count):
            yield (item, *others), count
