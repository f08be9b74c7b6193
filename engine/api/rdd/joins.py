"""Transformations that match the keys of several RDDs. A side that is already partitioned right is not shuffled."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.api.rdd.by_key import reducer_count, shuffle
from engine.api.rdd.reshaping import require_rdds, shared_partitioner
from engine.lineage import operators
from engine.lineage.grouping import Groups, grouped_shards
from engine.lineage.narrow import ZippedPartitionsRDD
from engine.lineage.partitioner import Partitioner
from engine.lineage.resultiterable import ResultIterable

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Match = Callable[..., Iterable[Any]]  # from each side's values by key, to records
_NO_PARTNER = (None,)


def _matched(sides: Sequence[RDD], match: Match, wanted: int | None) -> RDD:
    require_rdds(sides)
    shared = shared_partitioner(sides)
    count = reducer_count(sides[0], wanted, () if shared else sides[1:])
    partitioner = shared if shared and shared.numPartitions == count else Partitioner(count)
    pairs = [side.mapPartitions(operators.first_two_items, True) for side in sides]
    parents = [
        (side if side.partitioner == partitioner else shuffle(side, partitioner)).snapshot_node() for side in pairs
    ]
    return sides[0].derive(ZippedPartitionsRDD(parents, partial(_match_partition, match), partitioner))


def _match_partition(match: Match, *sides: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(match(*groups) for groups in grouped_shards(sides))


def groupWith(rdd: RDD, other: RDD, *others: RDD) -> RDD:
    """As `cogroup`, for any number of RDDs."""
    return _matched([rdd, other, *others], _side_by_side, None)


def cogroup(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """Pair each key with `(its values here, its values in other)`."""
    return _matched([rdd, other], _side_by_side, numPartitions)


def _side_by_side(*sides: Groups) -> Iterator[Any]:
    for key in dict.fromkeys(chain(*sides)):
        yield key, tuple([ResultIterable(side.get(key) or []) for side in sides])


def join(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """`(key, (left, right))` for every two pairs that have the same key."""
    return _matched([rdd, other], partial(_joined, False, False), numPartitions)


def leftOuterJoin(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """As `join`, and `(key, (left, None))` where `other` lacks the key."""
    return _matched([rdd, other], partial(_joined, True, False), numPartitions)


def rightOuterJoin(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """As `join`, and `(key, (None, right))` where this RDD lacks the key."""
    return _matched([rdd, other], partial(_joined, False, True), numPartitions)


def fullOuterJoin(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """As `join`, with None for whichever side lacks the key."""
    return _matched([rdd, other], partial(_joined, True, True), numPartitions)


def _joined(every_left: bool, every_right: bool, lefts: Groups, rights: Groups) -> Iterator[Any]:
    unmatched = _NO_PARTNER if every_left else ()
    for key, values in lefts.items():
        if partners := rights.get(key, unmatched):
            for left in values:
                for right in partners:
                    yield key, (left, right)
    if every_right:
        yield from ((key, (None, right)) for key, right in _only_in_first(rights, lefts))


def subtractByKey(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """The pairs whose key is not in `other`."""
    return _matched([rdd, other], _only_in_first, numPartitions)


def _only_in_first(lefts: Groups, rights: Groups) -> Iterator[Any]:
    return ((key, value) for key, values in lefts.items() if key not in rights for value in values)


def subtract(rdd: RDD, other: RDD, numPartitions: int | None = None) -> RDD:
    """The records that are not in `other`, as often as they are here."""
    return _matched(_as_keys(rdd, other), _only_in_first, numPartitions).keys()


def intersection(rdd: RDD, other: RDD) -> RDD:
    """The records that are in both, each once."""
    return _matched(_as_keys(rdd, other), _in_both, None).keys()


def _in_both(lefts: Groups, rights: Groups) -> Iterator[Any]:
    return ((key, None) for key in lefts if key in rights)


def _as_keys(*sides: RDD) -> list[RDD]:
    require_rdds(sides)
    return [side.mapPartitions(partial(operators.paired_with, None)) for side in sides]
