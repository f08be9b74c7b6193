"""Transformations that bring equal keys together, by a shuffle unless the RDD is already partitioned that way."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.core.traversal import parents_first
from engine.lineage import combining, operators
from engine.lineage.combining import Aggregator
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.grouping import grouped_shards
from engine.lineage.hashing import portable_hash
from engine.lineage.node import LineageNode
from engine.lineage.partitioner import Partitioner
from engine.lineage.resultiterable import ResultIterable
from engine.lineage.shuffled import ShuffledRDD
from engine.lineage.taskcontext import current_task

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Merge = Callable[[Any, Any], Any]
PartitionFunc = Callable[[Any], int]
MAX_GROWTH = 200


def reducer_count(rdd: RDD, wanted: int | None, others: Sequence[RDD] = ()) -> int:
    """Unless it is given, a shuffle has as many partitions as its inputs have together.

    A loop of joins or unions doubles that each round, so past `MAX_GROWTH` shuffled inputs no longer add up.
    """
    if wanted is not None:
        return wanted
    if rdd.context.conf.contains("spark.default.parallelism"):
        return rdd.context.defaultParallelism
    nodes = [side.node for side in (rdd, *others)]
    count = max(1, sum(node.num_partitions for node in nodes))
    if count <= MAX_GROWTH:
        return count
    inputs = {
        step for node in nodes for step in parents_first(node, LineageNode.narrow_parents) if not step.narrow_parents()
    }
    shuffled = [step.num_partitions for step in inputs if step.dependencies]
    unshuffled = sum(step.num_partitions for step in inputs if not step.dependencies)
    return min(count, max(MAX_GROWTH, unshuffled, *shuffled)) if shuffled else count


def shuffle(rdd: RDD, partitioner: Partitioner, aggregator: Aggregator | None = None) -> RDD:
    return rdd.derive(ShuffledRDD(ShuffleDependency(rdd.snapshot_node(), partitioner, aggregator)))


def partitionBy(rdd: RDD, numPartitions: int | None, partitionFunc: PartitionFunc = portable_hash) -> RDD:
    """Move each pair to partition `partitionFunc(key) % numPartitions`."""
    partitioner = Partitioner(reducer_count(rdd, numPartitions), partitionFunc)
    return rdd if rdd.partitioner == partitioner else shuffle(rdd, partitioner)


def _combine(rdd: RDD, aggregator: Aggregator, count: int | None, function: PartitionFunc) -> RDD:
    partitioner = Partitioner(reducer_count(rdd, count), function)
    if rdd.partitioner == partitioner:
        return rdd.mapPartitions(partial(_combine_in_place, aggregator), True)
    return shuffle(rdd, partitioner, aggregator)


def _combine_in_place(aggregator: Aggregator, pairs: Iterable[Any]) -> Iterator[Any]:
    task = current_task()
    combiners = chain.from_iterable(combining.combine_values(pairs, aggregator, task))
    return combining.merge_combiners(combiners, aggregator, task)


def combineByKey(
    rdd: RDD,
    createCombiner: Callable[[Any], Any],
    mergeValue: Merge,
    mergeCombiners: Merge,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD:
    """Fold each key's values into a combiner within each partition, then shuffle the combiners and merge them."""
    return _combine(rdd, Aggregator(createCombiner, mergeValue, mergeCombiners), numPartitions, partitionFunc)


def reduceByKey(
    rdd: RDD, func: Merge, numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD:
    """Merge each key's values with `func`, which must be associative and commutative."""
    return _combine(rdd, Aggregator(None, func, func), numPartitions, partitionFunc)


def aggregateByKey(
    rdd: RDD,
    zeroValue: Any,
    seqFunc: Merge,
    combFunc: Merge,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD:
    """Fold each key's values into its own copy of `zeroValue` with `seqFunc`, and merge those with `combFunc`."""
    return rdd.combineByKey(partial(_from_zero, seqFunc, zeroValue), seqFunc, combFunc, numPartitions, partitionFunc)


def _from_zero(merge: Merge, zero: Any, value: Any) -> Any:
    return merge(copy.deepcopy(zero), value)


def foldByKey(
    rdd: RDD,
    zeroValue: Any,
    func: Merge,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD:
    """As `aggregateByKey`, with one function for both steps."""
    return rdd.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)


def groupByKey(rdd: RDD, numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash) -> RDD:
    """Pair each key with all its values. Every value is shuffled, so prefer `reduceByKey` for a total."""
    return rdd.partitionBy(numPartitions, partitionFunc).mapPartitions(_groups, True)


def _groups(pairs: Iterable[Any]) -> Iterator[Any]:
    shards = grouped_shards([pairs])
    return chain.from_iterable(zip(groups, map(ResultIterable, groups.values())) for (groups,) in shards)


def groupBy(
    rdd: RDD, f: Callable[[Any], Any], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD:
    """Group the records by `f(record)`."""
    return rdd.keyBy(f).groupByKey(numPartitions, partitionFunc)


def distinct(rdd: RDD, numPartitions: int | None = None) -> RDD:
    """Each record once."""
    return rdd.mapPartitions(partial(operators.paired_with, None)).reduceByKey(_first, numPartitions).keys()


def _first(kept: Any, _: Any) -> Any:
    return kept
