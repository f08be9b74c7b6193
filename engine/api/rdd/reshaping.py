"""Transformations that work by position: putting RDDs together, numbering records, and changing the partitions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd import actions, by_key
from engine.core.errors import SparkException
from engine.lineage.narrow import CartesianRDD, CoalescedRDD, UnionRDD, ZippedPartitionsRDD
from engine.lineage.partitioner import Partitioner

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

_END = object()


def require_rdds(sides: Sequence[Any]) -> None:
    from engine.api.rdd.rdd import RDD

    for side in sides:
        if not isinstance(side, RDD):
            raise TypeError(f"An RDD is needed here, not a {type(side).__name__}. sc.parallelize() makes one.")
        if side.context is not sides[0].context:
            raise SparkException("These RDDs belong to different SparkContexts, one of which has been stopped.")


def shared_partitioner(sides: Sequence[RDD]) -> Partitioner | None:
    return sides[0].partitioner if all(side.partitioner == sides[0].partitioner for side in sides) else None


def union(rdd: RDD, other: RDD) -> RDD:
    """The records of both, duplicates included. Co-partitioned RDDs are merged partition by partition, and stay so."""
    require_rdds([rdd, other])
    if partitioner := shared_partitioner([rdd, other]):
        return zip_partitions([rdd, other], itertools.chain, partitioner)
    return one_after_another([rdd, other])


def zip_partitions(
    sides: Sequence[RDD], function: Callable[..., Iterable[Any]], partitioner: Partitioner | None = None
) -> RDD:
    """`function` of the same partition of each side."""
    return sides[0].derive(ZippedPartitionsRDD([side.snapshot_node() for side in sides], function, partitioner))


def one_after_another(sides: Sequence[RDD]) -> RDD:
    require_rdds(sides)
    return sides[0].derive(UnionRDD([side.snapshot_node() for side in sides]))


def cartesian(rdd: RDD, other: RDD) -> RDD:
    """Every pair of a record from here and a record from `other`."""
    require_rdds([rdd, other])
    return rdd.derive(CartesianRDD(rdd.snapshot_node(), other.snapshot_node()))


def coalesce(rdd: RDD, numPartitions: int, shuffle: bool = False) -> RDD:
    """Merge neighbouring partitions until there are at most so many. With `shuffle`, it is `repartition`."""
    partitioner = Partitioner(numPartitions)
    if not shuffle:
        return rdd.derive(CoalescedRDD(rdd.snapshot_node(), partitioner.numPartitions))
    return by_key.shuffle(rdd.mapPartitionsWithIndex(partial(_dealt_in_turn, numPartitions)), partitioner).values()


def repartition(rdd: RDD, numPartitions: int) -> RDD:
    """Shuffle the records into so many partitions of nearly equal size."""
    return rdd.coalesce(numPartitions, shuffle=True)


def _dealt_in_turn(count: int, partition: int, records: Iterable[Any]) -> Iterator[Any]:
    places = itertools.islice(itertools.cycle(range(count)), partition % count, None)
    return zip(places, records)


def zip_records(rdd: RDD, other: RDD) -> RDD:
    """Pair the records by position. Both need the same number of partitions, and of records in each."""
    require_rdds([rdd, other])
    if (ours := rdd.getNumPartitions()) != (theirs := other.getNumPartitions()):
        raise ValueError(f"Can only zip with RDD which has the same number of partitions, not {ours} and {theirs}.")
    return zip_partitions([rdd, other], _in_step)


def _in_step(lefts: Iterable[Any], rights: Iterable[Any]) -> Iterator[Any]:
    for pair in itertools.zip_longest(lefts, rights, fillvalue=_END):
        if pair[0] is _END or pair[1] is _END:
            raise ValueError(
                "Can only zip RDDs with the same number of records in each partition. Join on zipWithIndex() instead."
            )
        yield pair


def zipWithIndex(rdd: RDD) -> RDD:
    """Pair each record with its position, from 0. It runs a job, to count the partitions before the last."""
    earlier = range(rdd.getNumPartitions() - 1)
    sizes = rdd.context.run(rdd.node, actions.length, earlier) if earlier else []
    return rdd.mapPartitionsWithIndex(partial(_numbered, list(itertools.accumulate(sizes, initial=0)), 1))


def zipWithUniqueId(rdd: RDD) -> RDD:
    """As `zipWithIndex`, with no job but with gaps: partition k of n numbers its records k, k + n, k + 2n, …"""
    count = rdd.getNumPartitions()
    return rdd.mapPartitionsWithIndex(partial(_numbered, range(count), count))


def _numbered(starts: Sequence[int], step: int, partition: int, records: Iterable[Any]) -> Iterator[Any]:
    return zip(records, itertools.count(starts[partition], step))
