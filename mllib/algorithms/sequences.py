"""Frequent patterns in sequences of sets of items, by PrefixSpan (Pei et al., 2001).

A pattern grows one item at a time, and only what follows it in each sequence is searched for the next. The sequences
are shuffled by each frequent item that a pattern could start with, so a task grows all the patterns of some first
items.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from operator import add
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Sequence = list[set[int]]  # of the items' ranks
Pattern = list[list[int]]
Match = tuple[Sequence, list[int]]  # a sequence, and each place at which the pattern can end in it


def frequent(sequences: RDD, least_share: float, longest: int) -> RDD:
    """An RDD of each pattern, as lists of items, with the number of sequences that have it."""
    least = max(1, math.ceil(least_share * sequences.count()))
    counts = sequences.flatMap(lambda sequence: {(item, 1) for items in sequence for item in items}).reduceByKey(add)
    common = counts.filter(lambda pair: pair[1] >= least).collect()
    items = [item for item, _ in sorted(common, key=lambda pair: (-pair[1], repr(pair[0])))]
    by_first_item = sequences.flatMap(partial(_suffixes, {item: rank for rank, item in enumerate(items)})).groupByKey()
    found = by_first_item.flatMap(lambda pair: _grown([[pair[0]]], list(pair[1]), least, longest - 1))
    return found.map(lambda pair: ([[items[rank] for rank in ranks] for ranks in pair[0]], pair[1]))


def _suffixes(ranks: dict[Any, int], original: Iterable[Iterable[Any]]) -> Iterator[tuple[int, Match]]:
    sequence = [{ranks[item] for item in items if item in ranks} for items in original]
    for item in set().union(*sequence):
        places = [place for place, items in enumerate(sequence) if item in items]
        yield item, (sequence[places[0] :], [place - places[0] for place in places])


def _grown(pattern: Pattern, matches: list[Match], least: int, room: int) -> Iterator[tuple[Pattern, int]]:
    """The pattern, and those that start with it. A new item either joins its last set, or begins another."""
    yield pattern, len(matches)
    if not room:
        return
    longer: dict[tuple[int, bool], list[Match]] = defaultdict(list)
    for sequence, ends in matches:
        new_ends = defaultdict(list)
        for end in ends:
            for item in sequence[end]:
                if item > pattern[-1][-1]:
                    new_ends[item, True].append(end)
        for place in range(ends[0] + 1, len(sequence)):
            for item in sequence[place]:
                new_ends[item, False].append(place)
        for extension, places in new_ends.items():
            longer[extension].append((sequence, places))
    for (item, joins_last_set), its_matches in longer.items():
        if len(its_matches) >= least:
            extended = [*pattern[:-1], [*pattern[-1], item]] if joins_last_set else [*pattern, [item]]
            yield from _grown(extended, its_matches, least, room - 1)
