"""Transformations that work by position: putting RDDs together, numbering records, and changing the partitions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd import actions, by_key
from engine.core.errors import SparkException
from engine.lineage.narrow import CartesianRDD, CoalescedRDD, UnionRDD, ZippedPartitionsRDD
from engine.lineage.node import LineageNode
from engine.lineage.partitioner import Partitioner

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

_END = object()


def require_rdds(sides: Sequence[Any]) -> None:
    """Refuse anything but RDDs of one context."""
    for side in sides:
        # The class RDD is built from this module, so an RDD is recognised here by its node of the lineage.
        if not isinstance(getattr(side, "node", None), LineageNode):
            raise TypeError(f"An RDD is needed here, not a {type(side).__name__}. sc.parallelize() makes one.")
        if side.context is not sides[0].context:
            raise SparkException("These RDDs belong to different SparkContexts, one of which has been stopped.")


def shared_partitioner(sides: Sequence[RDD]) -> Partitioner | None:
    """The partitioner that all the sides have, if they are co-partitioned."""
    partitioner = sides[0].partitioner
    return partitioner if all(side.partitioner == partitioner for side in sides) else None


def union(rdd: RDD, other: RDD) -> RDD:
    """The records of both, duplicates included. Co-partitioned RDDs are merged partition by partition, and stay so.

    >>> sc.parallelize(["ash", "elm"]).union(sc.parallelize(["elm", "oak"])).collect()
    ['ash', 'elm', 'elm', 'oak']
    """
    require_rdds([rdd, other])
    if partitioner := shared_partitioner([rdd, other]):
        return zip_partitions([rdd, other], itertools.chain, partitioner)
    return concatenate([rdd, other])


def zip_partitions(
    sides: Sequence[RDD], function: Callable[..., Iterable[Any]], partitioner: Partitioner | None = None
) -> RDD:
    """An RDD whose partition n is `function` of partition n of each side."""
    parents = [side.snapshot_node() for side in sides]
    return sides[0].derive(ZippedPartitionsRDD(parents, function, partitioner))


def concatenate(sides: Sequence[RDD]) -> RDD:
    """An RDD with all the partitions of all the sides."""
    require_rdds(sides)
    return sides[0].derive(UnionRDD([side.snapshot_node() for side in sides]))


def cartesian(rdd: RDD, other: RDD) -> RDD:
    """Every pair of a record from here and a record from `other`.

    >>> sorted(sc.parallelize(["tea", "soup"]).cartesian(sc.parallelize(["S", "L"])).collect())
    [('soup', 'L'), ('soup', 'S'), ('tea', 'L'), ('tea', 'S')]
    """
    require_rdds([rdd, other])
    return rdd.derive(CartesianRDD(rdd.snapshot_node(), other.snapshot_node()))


def coalesce(rdd: RDD, numPartitions: int, shuffle: bool = False) -> RDD:
    """Merge neighbouring partitions until there are at most so many. With `shuffle`, it is `repartition`.

    >>> sc.parallelize("fire", 4).coalesce(2).glom().collect()
    [['f', 'i'], ['r', 'e']]
    """
    partitioner = Partitioner(numPartitions)  # which refuses a number below 1
    if not shuffle:
        return rdd.derive(CoalescedRDD(rdd.snapshot_node(), partitioner.numPartitions))
    by_target = rdd.mapPartitionsWithIndex(partial(_key_round_robin, numPartitions))
    return by_key.shuffle(by_target, partitioner).values()


def repartition(rdd: RDD, numPartitions: int) -> RDD:
    """Shuffle the records into so many partitions of nearly equal size.

    >>> sc.range(90, numSlices=1).repartition(3).glom().map(len).collect()
    [30, 30, 30]
    """
    return rdd.coalesce(numPartitions, shuffle=True)


def _key_round_robin(count: int, partition: int, records: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    """Key each record by its new partition. Each task starts at another, so that none gets all the first records."""
    targets = itertools.islice(itertools.cycle(range(count)), partition % count, None)
    return zip(targets, records)


def zip_records(rdd: RDD, other: RDD) -> RDD:
    """Pair the records by position. Both need the same number of partitions, and of records in each.

    >>> trees = sc.parallelize(["ash", "birch"])
    >>> trees.zip(trees.map(len)).collect()
    [('ash', 3), ('birch', 5)]
    """
    require_rdds([rdd, other])
    ours = rdd.getNumPartitions()
    theirs = other.getNumPartitions()
    if ours != theirs:
        raise ValueError(f"Can only zip with RDD which has the same number of partitions, not {ours} and {theirs}.")
    return zip_partitions([rdd, other], _zip_equal_lengths)


def _zip_equal_lengths(lefts: Iterable[Any], rights: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    for pair in itertools.zip_longest(lefts, rights, fillvalue=_END):
        if pair[0] is _END or pair[1] is _END:
            raise ValueError(
                "Can only zip RDDs with the same number of records in each partition. Join on zipWithIndex() instead."
            )
        yield pair


def zipWithIndex(rdd: RDD) -> RDD:
    """Pair each record with its position, from 0. It runs a job, to count the partitions before the last.

    >>> sc.parallelize(["gold", "silver", "bronze"]).zipWithIndex().collect()
    [('gold', 0), ('silver', 1), ('bronze', 2)]
    """
    all_but_last = range(rdd.getNumPartitions() - 1)
    sizes = rdd.context.run(rdd.node, actions.count_partition, all_but_last) if all_but_last else []
    starts = list(itertools.accumulate(sizes, initial=0))
    return rdd.mapPartitionsWithIndex(partial(_numbered, starts, 1))


def zipWithUniqueId(rdd: RDD) -> RDD:
    """As `zipWithIndex`, with no job but with gaps: partition k of n numbers its records k, k + n, k + 2n, …"""
    count = rdd.getNumPartitions()
    return rdd.mapPartitionsWithIndex(partial(_numbered, range(count), count))


def _numbered(starts: Sequence[int], step: int, partition: int, records: Iterable[Any]) -> Iterator[tuple[Any, int]]:
    return zip(records, itertools.count(starts[partition], step))
