"""Transformations that match the keys of several RDDs. A side that is already partitioned right is not shuffled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from engine.api.rdd.by_key import reducer_count, shuffle
from engine.api.rdd.reshaping import require_rdds, shared_partitioner, zip_partitions
from engine.lineage import operators
from engine.lineage.combining import Pair
from engine.lineage.grouping import Groups, grouped_shards
from engine.lineage.partitioner import Partitioner
from engine.lineage.resultiterable import ResultIterable

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Match = Callable[..., Iterable[Pair]]  # is given each side's `Groups`, and makes the records of the result
_NO_PARTNER = (None,)


def _match_keys(sides: Sequence[RDD], match: Match, num_partitions: int | None) -> RDD:
    """Partition all the sides alike. Then, in each partition, group each side's values by key and call `match`."""
    require_rdds(sides)
    partitioner = _choose_partitioner(sides, num_partitions)
    pair_rdds = [side.mapPartitions(operators.first_two_items, preservesPartitioning=True) for side in sides]
    co_partitioned = [pairs if pairs.partitioner == partitioner else shuffle(pairs, partitioner) for pairs in pair_rdds]
    return zip_partitions(co_partitioned, partial(_match_partition, match), partitioner)


def _choose_partitioner(sides: Sequence[RDD], num_partitions: int | None) -> Partitioner:
    """The one that the sides share, if it has the right number of partitions, since nothing is shuffled then."""
    shared = shared_partitioner(sides)
    if shared is None:
        return Partitioner(reducer_count(sides[0], num_partitions, others=sides[1:]))
    count = reducer_count(sides[0], num_partitions)
    return shared if shared.numPartitions == count else Partitioner(count)


def _match_partition(match: Match, *sides: Iterable[Pair]) -> Iterator[Pair]:
    return chain.from_iterable(match(*groups) for groups in grouped_shards(sides))


def groupWith(rdd: RDD, other: RDD, *others: RDD) -> RDD:
    """As `cogroup`, for any number of RDDs."""
    return _match_keys([rdd, other, *others], _side_by_side, None)


def cogroup(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """Pair each key with `(its values here, its values in other)`.

    >>> sales = sc.parallelize([("Ayr", 3), ("Ayr", 4)])
    >>> refunds = sc.parallelize([("Ayr", 1), ("Wick", 2)])
    >>> sorted((town, list(sold), list(refunded)) for town, (sold, refunded) in sales.cogroup(refunds).collect())
    [('Ayr', [3, 4], [1]), ('Wick', [], [2])]
    """
    return _match_keys([rdd, other], _side_by_side, numPartitions)


def _side_by_side(*sides: Groups) -> Iterator[Pair]:
    distinct_keys = dict.fromkeys(chain(*sides))
    for key in distinct_keys:
        yield key, tuple([ResultIterable(side.get(key) or []) for side in sides])


def join(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """`(key, (left, right))` for every two pairs that have the same key.

    >>> sales = sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4)])
    >>> coasts = sc.parallelize([("Ayr", "west"), ("Wick", "east")])
    >>> sorted(sales.join(coasts).collect())
    [('Ayr', (3, 'west')), ('Ayr', (4, 'west'))]
    """
    return _match_keys([rdd, other], _join_groups, numPartitions)


def leftOuterJoin(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """As `join`, and `(key, (left, None))` where `other` lacks the key.

    >>> sales = sc.parallelize([("Ayr", 3), ("Oban", 5)])
    >>> coasts = sc.parallelize([("Ayr", "west"), ("Wick", "east")])
    >>> sorted(sales.leftOuterJoin(coasts).collect())
    [('Ayr', (3, 'west')), ('Oban', (5, None))]
    """
    return _match_keys([rdd, other], partial(_join_groups, left_outer=True), numPartitions)


def rightOuterJoin(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """As `join`, and `(key, (None, right))` where this RDD lacks the key."""
    return _match_keys([rdd, other], partial(_join_groups, right_outer=True), numPartitions)


def fullOuterJoin(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """As `join`, with None for whichever side lacks the key."""
    return _match_keys([rdd, other], partial(_join_groups, left_outer=True, right_outer=True), numPartitions)


def _join_groups(lefts: Groups, rights: Groups, left_outer: bool = False, right_outer: bool = False) -> Iterator[Pair]:
    partners_of_unmatched = _NO_PARTNER if left_outer else ()
    for key, values in lefts.items():
        partners = rights.get(key, partners_of_unmatched)
        if partners:
            for left in values:
                for right in partners:
                    yield key, (left, right)
    if right_outer:
        for key, right in _only_in_first(rights, lefts):
            yield key, (None, right)


def subtractByKey(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """The pairs whose key is not in `other`."""
    return _match_keys([rdd, other], _only_in_first, numPartitions)


def _only_in_first(lefts: Groups, rights: Groups) -> Iterator[Pair]:
    for key, values in lefts.items():
        if key not in rights:
            for value in values:
                yield key, value


def subtract(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """The records that are not in `other`, as often as they are here.

    >>> sorted(sc.parallelize("ember").subtract(sc.parallelize("burn")).collect())
    ['e', 'e', 'm']
    """
    return _match_keys(_as_keys(rdd, other), _only_in_first, numPartitions).keys()


def intersection(rdd: RDD, other: RDD) -> RDD:
    """The records that are in both, each once.

    >>> sorted(sc.parallelize("ember").intersection(sc.parallelize("burn")).collect())
    ['b', 'r']
    """
    return _match_keys(_as_keys(rdd, other), _in_both, None).keys()


def _in_both(lefts: Groups, rights: Groups) -> Iterator[Pair]:
    return ((key, None) for key in lefts if key in rights)


def _as_keys(*sides: RDD) -> list[RDD]:
    require_rdds(sides)
    return [side.mapPartitions(partial(operators.paired_with, None)) for side in sides]
