"""Transformations that bring equal keys together, by a shuffle unless the RDD is already partitioned that way.

To follow a `reduceByKey`, start below. It adds a `ShuffleDependency` and a `ShuffledRDD` to the lineage, and runs
nothing. When an action needs the result:

1. Each map task combines its own values by key (engine/lineage/combining.py), and deals them into a bucket for each
   reducer (engine/lineage/shuffle_write.py).
2. The buckets are pickled (engine/storage/shuffle.py), and written to Redis (engine/storage/store.py).
3. Each reduce task fetches its bucket from every map task, and merges them (engine/lineage/shuffled.py).
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.core.traversal import parents_first
from engine.lineage import combining, operators
from engine.lineage.combining import Aggregator, Merge, Pair
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.grouping import Groups, grouped_shards
from engine.lineage.hashing import portable_hash
from engine.lineage.node import LineageNode
from engine.lineage.partitioner import Partitioner
from engine.lineage.resultiterable import ResultIterable
from engine.lineage.shuffled import ShuffledRDD
from engine.lineage.taskcontext import current_task

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

PartitionFunc = Callable[[Any], int]
MAX_GROWTH = 200  # partitions; see `reducer_count`


def reduceByKey(
    rdd: RDD, func: Merge, numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD:
    """Merge each key's values with `func`, which must be associative and commutative.

    >>> sales = sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4)])
    >>> sorted(sales.reduceByKey(lambda total, more: total + more).collect())
    [('Ayr', 7), ('Oban', 5)]
    """
    aggregator = Aggregator(create=None, merge_value=func, merge_combiners=func)
    return _combine(rdd, aggregator, numPartitions, partitionFunc)


def combineByKey(
    rdd: RDD,
    createCombiner: Callable[[Any], Any],
    mergeValue: Merge,
    mergeCombiners: Merge,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD:
    """Fold each key's values into a combiner within each partition, then shuffle the combiners and merge them.

    >>> sales = sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4), ("Ayr", 3)])
    >>> amounts = sales.combineByKey(lambda first: {first}, lambda seen, amount: seen | {amount}, set.union)
    >>> sorted(amounts.collect())
    [('Ayr', {3, 4}), ('Oban', {5})]
    """
    return _combine(rdd, Aggregator(createCombiner, mergeValue, mergeCombiners), numPartitions, partitionFunc)


def _combine(rdd: RDD, aggregator: Aggregator, num_partitions: int | None, partition_function: PartitionFunc) -> RDD:
    partitioner = Partitioner(reducer_count(rdd, num_partitions), partition_function)
    if rdd.partitioner == partitioner:  # each key's values are already together
        return rdd.mapPartitions(partial(_combine_within_partition, aggregator), preservesPartitioning=True)
    return shuffle(rdd, partitioner, aggregator)


def shuffle(rdd: RDD, partitioner: Partitioner, aggregator: Aggregator | None = None) -> RDD:
    """Move each pair to its key's partition. With an aggregator, values are combined before and after they move."""
    dependency = ShuffleDependency(rdd.snapshot_node(), partitioner, aggregator)
    return rdd.derive(ShuffledRDD(dependency))


def _combine_within_partition(aggregator: Aggregator, pairs: Iterable[Pair]) -> Iterator[Pair]:
    task = current_task()
    combiners = chain.from_iterable(combining.combine_values(pairs, aggregator, task))
    return combining.merge_combiners(combiners, aggregator, task)


def aggregateByKey(
    rdd: RDD,
    zeroValue: Any,
    seqFunc: Merge,
    combFunc: Merge,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD:
    """Fold each key's values into its own copy of `zeroValue` with `seqFunc`, and merge those with `combFunc`.

    >>> words = sc.parallelize([("tree", "ash"), ("bird", "wren"), ("tree", "birch")])
    >>> longest = words.aggregateByKey(0, lambda length, word: max(length, len(word)), max)
    >>> sorted(longest.collect())
    [('bird', 4), ('tree', 5)]
    """
    create_combiner = partial(_merge_into_zero, seqFunc, zeroValue)
    return rdd.combineByKey(create_combiner, seqFunc, combFunc, numPartitions, partitionFunc)


def _merge_into_zero(merge: Merge, zero: Any, value: Any) -> Any:
    return merge(copy.deepcopy(zero), value)


def foldByKey(
    rdd: RDD,
    zeroValue: Any,
    func: Merge,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD:
    """As `aggregateByKey`, with one function for both steps.

    >>> sorted(sc.parallelize([("Ayr", -3), ("Oban", 5), ("Oban", 2)]).foldByKey(0, max).collect())
    [('Ayr', 0), ('Oban', 5)]
    """
    return rdd.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)


def groupByKey(rdd: RDD, numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash) -> RDD:
    """Pair each key with all its values. Every value is shuffled, so prefer `reduceByKey` for a total.

    >>> sales = sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4)])
    >>> sorted(sales.groupByKey().mapValues(list).collect())
    [('Ayr', [3, 4]), ('Oban', [5])]
    """
    return rdd.partitionBy(numPartitions, partitionFunc).mapPartitions(_group_partition, preservesPartitioning=True)


def _group_partition(pairs: Iterable[Pair]) -> Iterator[Pair]:
    shards = grouped_shards([pairs])
    return chain.from_iterable(_as_pairs(groups) for (groups,) in shards)


def _as_pairs(groups: Groups) -> Iterator[Pair]:
    return zip(groups.keys(), map(ResultIterable, groups.values()))


def groupBy(
    rdd: RDD, f: Callable[[Any], Any], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD:
    """Group the records by `f(record)`.

    >>> sorted(sc.parallelize(["ash", "birch", "elm"]).groupBy(len).mapValues(list).collect())
    [(3, ['ash', 'elm']), (5, ['birch'])]
    """
    return rdd.keyBy(f).groupByKey(numPartitions, partitionFunc)


def distinct(rdd: RDD, numPartitions: int | None = None) -> RDD:
    """Each record once.

    >>> sorted(sc.parallelize("ember").distinct().collect())
    ['b', 'e', 'm', 'r']
    """
    as_keys = rdd.mapPartitions(partial(operators.paired_with, None))
    return as_keys.reduceByKey(_keep_first, numPartitions).keys()


def _keep_first(first: None, second: None) -> None:
    return first


def partitionBy(rdd: RDD, numPartitions: int | None, partitionFunc: PartitionFunc = portable_hash) -> RDD:
    """Move each pair to partition `partitionFunc(key) % numPartitions`.

    >>> houses = sc.parallelize([(11, "red"), (14, "blue"), (17, "grey")])
    >>> houses.partitionBy(2).glom().collect()
    [[(14, 'blue')], [(11, 'red'), (17, 'grey')]]
    """
    partitioner = Partitioner(reducer_count(rdd, numPartitions), partitionFunc)
    return rdd if rdd.partitioner == partitioner else shuffle(rdd, partitioner)


def reducer_count(rdd: RDD, wanted: int | None, others: Sequence[RDD] = ()) -> int:
    """How many partitions a shuffle of `rdd` and `others` has. By default, as many as they have together.

    A loop of joins or unions would double that each round, so past `MAX_GROWTH` earlier shuffles do not add up.
    """
    if wanted is not None:
        return wanted
    if rdd.context.conf.contains("spark.default.parallelism"):
        return rdd.context.defaultParallelism
    nodes = [side.node for side in (rdd, *others)]
    total = max(1, sum(node.num_partitions for node in nodes))
    if total <= MAX_GROWTH:
        return total

    inputs = _stage_inputs(nodes)
    shuffle_widths = [node.num_partitions for node in inputs if node.dependencies]
    if not shuffle_widths:
        return total
    source_partitions = sum(node.num_partitions for node in inputs if not node.dependencies)
    return min(total, max(MAX_GROWTH, source_partitions, *shuffle_widths))


def _stage_inputs(nodes: Iterable[LineageNode]) -> set[LineageNode]:
    """The sources and the shuffles at which the stages of these RDDs start."""
    inputs = set()
    for node in nodes:
        for ancestor in parents_first(node, LineageNode.narrow_parents):
            if not ancestor.narrow_parents():
                inputs.add(ancestor)
    return inputs
