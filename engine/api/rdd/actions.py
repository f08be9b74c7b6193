"""Actions that bring records, or one value made from them, to the driver. Each runs a job.

The actions `sum`, `min` and `max` hide Python's own in this file, which reaches those through `builtins`.
"""

from __future__ import annotations

import builtins
import functools
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from engine.lineage.combining import Merge, Pair
from engine.lineage.taskcontext import current_task
from engine.storage.records import pickled_batches, unpickled

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

T = TypeVar("T")
SortKey = Callable[[Any], Any]


def collect(rdd: RDD) -> list[Any]:
    """All the records, in order, as a list on the driver.

    >>> sc.parallelize(["ash", "elm"]).map(str.title).collect()
    ['Ash', 'Elm']
    """
    batches_by_partition = rdd.context.run(rdd.snapshot_node(), _as_batches)
    return list(unpickled(chain.from_iterable(batches_by_partition)))


def _as_batches(records: Iterable[Any]) -> list[bytes]:
    """Pickle records as they come, so that a result that is too big is refused before it has filled the runner."""
    task = current_task()
    batches = []
    size = 0
    for _, batch in pickled_batches(records):
        batches.append(batch)
        size += len(batch)
        task.check_result_size(size)
    return batches


def collectWithJobGroup(rdd: RDD, groupId: str, description: str, interruptOnCancel: bool = False) -> list[Any]:
    """`setJobGroup`, and then `collect`."""
    rdd.context.setJobGroup(groupId, description, interruptOnCancel)
    return rdd.collect()


def toLocalIterator(rdd: RDD, prefetchPartitions: bool = False) -> Iterator[Any]:
    """All the records, with one job for each partition, so that the driver holds only one at a time."""
    node = rdd.snapshot_node()
    partitions = range(node.num_partitions)
    partitions_per_job = 2 if prefetchPartitions else 1
    for start in partitions[::partitions_per_job]:
        for batches in rdd.context.run(node, _as_batches, partitions[start : start + partitions_per_job]):
            yield from unpickled(batches)


def take(rdd: RDD, num: int) -> list[Any]:
    """The first `num` records. It tries one partition, and more only as it finds that it needs them.

    >>> sc.range(1990, 2030).take(3)
    [1990, 1991, 1992]
    """
    taken: list[Any] = []
    partitions = range(rdd.getNumPartitions())
    partitions_read = 0
    while len(taken) < num and partitions_read < len(partitions):
        missing = num - len(taken)
        to_read = _partitions_to_try(partitions_read, len(taken), missing)
        chosen = partitions[partitions_read : partitions_read + to_read]
        for records in rdd.context.run(rdd.node, partial(_head, missing), chosen):
            taken += records
        partitions_read += to_read
    return taken[:num]


def _partitions_to_try(partitions_read: int, found: int, missing: int) -> int:
    """As many as should hold the missing records, judging by those read so far, but at most four times as many."""
    if partitions_read == 0:
        return 1
    most = 4 * partitions_read
    if found == 0:
        return most
    return builtins.min(math.ceil(missing * partitions_read / found), most)


def _head(count: int, records: Iterable[Any]) -> list[Any]:
    return list(islice(records, count))


def first(rdd: RDD) -> Any:
    """The first record. Raises `ValueError` if there is none.

    >>> sc.parallelize(["town,sales", "Ayr,3"]).first()
    'town,sales'
    """
    records = rdd.take(1)
    if not records:
        raise ValueError("RDD is empty")
    return records[0]


def isEmpty(rdd: RDD) -> bool:
    """Whether there is no record at all."""
    return not rdd.take(1)


def count(rdd: RDD) -> int:
    """The number of records.

    >>> sc.range(1990, 2030).filter(lambda year: year % 4 == 0).count()
    10
    """
    return builtins.sum(rdd.run(count_partition))


def count_partition(records: Iterable[Any]) -> int:
    return builtins.sum(1 for _ in records)


def sum(rdd: RDD) -> Any:
    """The total of the records.

    >>> sc.parallelize([12, 7, 30]).sum()
    49
    """
    return builtins.sum(rdd.run(builtins.sum))


def reduce(rdd: RDD, f: Merge) -> Any:
    """Merge all the records with `f`, which must be associative and commutative.

    >>> sc.parallelize([2, 5, 7]).reduce(lambda product, factor: product * factor)
    70
    """
    partials = list(chain.from_iterable(rdd.run(partial(reduce_partition, f))))
    if not partials:
        raise ValueError("Can not reduce() empty RDD")
    return functools.reduce(f, partials)


def reduce_partition(f: Merge, records: Iterator[Any]) -> list[Any]:
    """A list of the partition's one merged value, or an empty list if it has no records."""
    try:
        first_record = next(records)
    except StopIteration:
        return []
    return [functools.reduce(f, records, first_record)]


def aggregate(rdd: RDD, zeroValue: Any, seqOp: Merge, combOp: Merge) -> Any:
    """Fold each partition into its own copy of `zeroValue` with `seqOp`, then fold those with `combOp`.

    >>> words = sc.parallelize(["ash", "birch", "willow"])
    >>> words.aggregate(0, lambda letters, word: letters + len(word), lambda left, right: left + right)
    14
    """
    partials = rdd.run(partial(fold_partition, seqOp, zeroValue))
    return functools.reduce(combOp, partials, zeroValue)


def fold_partition(f: Callable[[T, Any], T], zero: T, records: Iterable[Any]) -> T:
    return functools.reduce(f, records, zero)


def fold(rdd: RDD, zeroValue: Any, op: Merge) -> Any:
    """As `aggregate`, with one function for both steps.

    >>> sc.parallelize([{"rain"}, {"wind"}, {"rain"}]).fold(set(), set.union) == {"rain", "wind"}
    True
    """
    return rdd.aggregate(zeroValue, op, op)


def max(rdd: RDD, key: SortKey | None = None) -> Any:
    """The largest record, or the one with the largest `key(record)`.

    >>> sc.parallelize(["yew", "birch", "ash"]).max(key=len)
    'birch'
    """
    return rdd.reduce(partial(builtins.max, key=key) if key else builtins.max)


def min(rdd: RDD, key: SortKey | None = None) -> Any:
    """The smallest record, or the one with the smallest `key(record)`."""
    return rdd.reduce(partial(builtins.min, key=key) if key else builtins.min)


def top(rdd: RDD, num: int, key: SortKey | None = None) -> list[Any]:
    """The `num` largest records, largest first.

    >>> sc.parallelize([12, 7, 30, 18]).top(2)
    [30, 18]
    """
    return _best(rdd, partial(heapq.nlargest, num, key=key))


def takeOrdered(rdd: RDD, num: int, key: SortKey | None = None) -> list[Any]:
    """The `num` smallest records, smallest first.

    >>> sc.parallelize([("Ayr", 3), ("Oban", 5), ("Wick", 1)]).takeOrdered(2, key=lambda sale: sale[1])
    [('Wick', 1), ('Ayr', 3)]
    """
    if num < 0:
        raise ValueError("top N cannot be negative.")
    return _best(rdd, partial(heapq.nsmallest, num, key=key))


def _best(rdd: RDD, choose: Callable[[Iterable[Any]], list[Any]]) -> list[Any]:
    """Choose within each partition, and then among those that were chosen."""
    return choose(chain.from_iterable(rdd.run(choose)))


def foreach(rdd: RDD, f: Callable[[Any], Any]) -> None:
    """Call `f` on each record, on the executors."""
    rdd.map(f).count()


def foreachPartition(rdd: RDD, f: Callable[[Iterator[Any]], object]) -> None:
    """Call `f` on each partition's iterator, on the executors."""
    rdd.run(partial(_visit, f))


def _visit(f: Callable[[Iterator[Any]], object], records: Iterator[Any]) -> None:
    outcome = f(records)
    if isinstance(outcome, Iterator):  # a generator does nothing until it is read
        count_partition(outcome)


def countByValue(rdd: RDD) -> dict[Any, int]:
    """How often each record occurs.

    >>> dict(sc.parallelize(["rain", "sun", "rain"]).countByValue())
    {'rain': 2, 'sun': 1}
    """
    counts: dict[Any, int] = defaultdict(int)
    for partial_counts in rdd.run(Counter):
        for value, times in partial_counts.items():
            counts[value] += times
    return counts


def countByKey(rdd: RDD) -> dict[Any, int]:
    """How often each key occurs.

    >>> dict(sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4)]).countByKey())
    {'Ayr': 2, 'Oban': 1}
    """
    return rdd.keys().countByValue()


def collectAsMap(rdd: RDD) -> dict[Any, Any]:
    """The pairs as a dictionary, which keeps the last value of a repeated key.

    >>> sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4)]).collectAsMap()
    {'Ayr': 4, 'Oban': 5}
    """
    return dict(rdd.collect())


def reduceByKeyLocally(rdd: RDD, func: Merge) -> dict[Any, Any]:
    """As `reduceByKey`, into a dictionary on the driver and with no shuffle."""
    partials = rdd.run(partial(_merged_by_key, func))
    pairs = chain.from_iterable(merged.items() for merged in partials)
    return _merged_by_key(func, pairs)


def _merged_by_key(merge: Merge, pairs: Iterable[Pair]) -> dict[Any, Any]:
    merged: dict[Any, Any] = {}
    for key, value in pairs:
        merged[key] = merge(merged[key], value) if key in merged else value
    return merged


def lookup(rdd: RDD, key: Any) -> list[Any]:
    """The values of one key. With a partitioner, only that key's partition is read.

    >>> sc.parallelize([("Ayr", 3), ("Oban", 5), ("Ayr", 4)]).lookup("Ayr")
    [3, 4]
    """
    partitions = None
    if rdd.partitioner:  # an executor works out which, since the driver may hash text differently
        partitions = rdd.context.parallelize([key], 1).map(rdd.partitioner).collect()
    values_by_partition = rdd.context.run(rdd.node, partial(_values_of, key), partitions)
    return list(chain.from_iterable(values_by_partition))


def _values_of(key: Any, pairs: Iterable[Pair]) -> list[Any]:
    return [pair[1] for pair in pairs if pair[0] == key]
