"""Actions that bring records, or one value made from them, to the driver. Each runs a job."""

from __future__ import annotations

import builtins
import functools
import heapq
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from engine.lineage.taskcontext import current_task
from engine.storage.records import pickled_batches, unpickled

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Merge = Callable[[Any, Any], Any]
Key = Callable[[Any], Any] | None


def _as_batches(records: Iterable[Any]) -> list[bytes]:
    """Pickled as they come, so that a result that is too big is refused before it has filled the runner."""
    task, batches, size = current_task(), [], 0
    for _, batch in pickled_batches(records):
        batches.append(batch)
        task.check_result_size(size := size + len(batch))
    return batches


def collect(rdd: RDD) -> list[Any]:
    """All the records, in order, as a list on the driver."""
    return list(unpickled(chain.from_iterable(rdd.context.run(rdd.snapshot_node(), _as_batches))))


def collectWithJobGroup(rdd: RDD, groupId: str, description: str, interruptOnCancel: bool = False) -> list[Any]:
    """`setJobGroup`, and then `collect`."""
    rdd.context.setJobGroup(groupId, description, interruptOnCancel)
    return rdd.collect()


def toLocalIterator(rdd: RDD, prefetchPartitions: bool = False) -> Iterator[Any]:
    """All the records, with one job for each partition, so that the driver holds only one at a time."""
    node, step = rdd.snapshot_node(), 2 if prefetchPartitions else 1
    for start in range(0, node.num_partitions, step):
        for batches in rdd.context.run(node, _as_batches, range(node.num_partitions)[start : start + step]):
            yield from unpickled(batches)


def take(rdd: RDD, num: int) -> list[Any]:
    """The first `num` records. It tries one partition, and more only as it finds that it needs them."""
    taken: list[Any] = []
    unread = range(rdd.getNumPartitions())
    while len(taken) < num and unread:
        read, missing = unread.start, num - len(taken)
        likely_needed = math.ceil(missing * read / len(taken)) if taken else 4 * read
        width = builtins.max(1, builtins.min(likely_needed, 4 * read))
        for records in rdd.context.run(rdd.node, partial(_head, missing), unread[:width]):
            taken += records
        unread = unread[width:]
    return taken[:num]


def _head(count: int, records: Iterable[Any]) -> list[Any]:
    return list(islice(records, count))


def first(rdd: RDD) -> Any:
    """The first record."""
    for record in rdd.take(1):
        return record
    raise ValueError("RDD is empty")


def isEmpty(rdd: RDD) -> bool:
    """Whether there is no record at all."""
    return not rdd.take(1)


def count(rdd: RDD) -> int:
    """The number of records."""
    return builtins.sum(rdd.run(length))


def length(records: Iterable[Any]) -> int:
    return builtins.sum(1 for _ in records)


def sum(rdd: RDD) -> Any:
    """The total of the records."""
    return builtins.sum(rdd.run(builtins.sum))


def reduce(rdd: RDD, f: Merge) -> Any:
    """Merge all the records with `f`, which must be associative and commutative."""
    if partials := list(chain.from_iterable(rdd.run(partial(reduced, f)))):
        return functools.reduce(f, partials)
    raise ValueError("Can not reduce() empty RDD")


def reduced(f: Merge, records: Iterator[Any]) -> list[Any]:
    """A partition as one value, or as none if it is empty."""
    return [functools.reduce(f, records, start) for start in islice(records, 1)]


def aggregate(rdd: RDD, zeroValue: Any, seqOp: Merge, combOp: Merge) -> Any:
    """Fold each partition into its own copy of `zeroValue` with `seqOp`, then fold those with `combOp`."""
    return functools.reduce(combOp, rdd.run(partial(folded, seqOp, zeroValue)), zeroValue)


def folded(f: Merge, zero: Any, records: Iterable[Any]) -> Any:
    return functools.reduce(f, records, zero)


def fold(rdd: RDD, zeroValue: Any, op: Merge) -> Any:
    """As `aggregate`, with one function for both steps."""
    return rdd.aggregate(zeroValue, op, op)


def max(rdd: RDD, key: Key = None) -> Any:
    """The largest record."""
    return rdd.reduce(partial(builtins.max, key=key) if key else builtins.max)


def min(rdd: RDD, key: Key = None) -> Any:
    """The smallest record."""
    return rdd.reduce(partial(builtins.min, key=key) if key else builtins.min)


def top(rdd: RDD, num: int, key: Key = None) -> list[Any]:
    """The `num` largest records, largest first."""
    return _best(rdd, partial(heapq.nlargest, num, key=key))


def takeOrdered(rdd: RDD, num: int, key: Key = None) -> list[Any]:
    """The `num` smallest records, smallest first."""
    if num < 0:
        raise ValueError("top N cannot be negative.")
    return _best(rdd, partial(heapq.nsmallest, num, key=key))


def _best(rdd: RDD, choose: Callable[[Iterable[Any]], list[Any]]) -> list[Any]:
    return choose(chain.from_iterable(rdd.run(choose)))


def foreach(rdd: RDD, f: Callable[[Any], Any]) -> None:
    """Call `f` on each record, on the executors."""
    rdd.map(f).count()


def foreachPartition(rdd: RDD, f: Callable[[Iterator[Any]], Any]) -> None:
    """Call `f` on each partition's iterator, on the executors."""
    rdd.run(partial(_visit, f))


def _visit(f: Callable[[Iterator[Any]], Any], records: Iterator[Any]) -> None:
    if isinstance(outcome := f(records), Iterator):  # a generator does nothing until it is read
        length(outcome)


def countByValue(rdd: RDD) -> dict[Any, int]:
    """How often each record occurs."""
    counts: dict[Any, int] = defaultdict(int)
    for partial_counts in rdd.run(Counter):
        for value, times in partial_counts.items():
            counts[value] += times
    return counts


def countByKey(rdd: RDD) -> dict[Any, int]:
    """How often each key occurs."""
    return rdd.keys().countByValue()


def collectAsMap(rdd: RDD) -> dict[Any, Any]:
    """The pairs as a dictionary, which keeps the last value of a repeated key."""
    return dict(rdd.collect())


def reduceByKeyLocally(rdd: RDD, func: Merge) -> dict[Any, Any]:
    """As `reduceByKey`, into a dictionary on the driver and with no shuffle."""
    partials = rdd.run(partial(_merged_by_key, func))
    return _merged_by_key(func, chain.from_iterable(map(operator.methodcaller("items"), partials)))


def _merged_by_key(merge: Merge, pairs: Iterable[Any]) -> dict[Any, Any]:
    merged: dict[Any, Any] = {}
    for key, value in pairs:
        merged[key] = merge(merged[key], value) if key in merged else value
    return merged


def lookup(rdd: RDD, key: Any) -> list[Any]:
    """The values of one key. With a partitioner, only that key's partition is read."""
    partitions = None
    if rdd.partitioner:  # an executor works out which, since the driver may hash text differently
        partitions = rdd.context.parallelize([key], 1).map(rdd.partitioner).collect()
    return list(chain.from_iterable(rdd.context.run(rdd.node, partial(_values_of, key), partitions)))


def _values_of(key: Any, pairs: Iterable[Any]) -> list[Any]:
    return [pair[1] for pair in pairs if pair[0] == key]
