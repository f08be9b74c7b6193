"""Sorting: a sample sets the range of keys for each partition, a shuffle moves them there, and each sorts its own."""

from __future__ import annotations

import heapq
import math
import operator
import random
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from engine.api.rdd.by_key import PartitionFunc, reducer_count, shuffle
from engine.lineage.combining import Pair
from engine.lineage.hashing import portable_hash
from engine.lineage.operators import unchanged
from engine.lineage.partitioner import Partitioner
from engine.lineage.taskcontext import current_task
from engine.storage.spill import MemoryGauge

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from engine.api.rdd.rdd import RDD

KeyFunc = Callable[[Any], Any]
SAMPLES_PER_RANGE = 300
_WORTH_NUMPY = 100_000  # pairs
_MADE_AT_ONCE = 4_096  # sorted pairs: few enough to be in the processor's cache when they are read


def sortByKey(
    rdd: RDD, ascending: bool | None = True, numPartitions: int | None = None, keyfunc: KeyFunc = unchanged
) -> RDD:
    """Sort the pairs by `keyfunc(key)`. Pairs with equal keys keep their order. It runs a job, to sample the keys.

    >>> sc.parallelize([("Oban", 5), ("Wick", 1), ("Ayr", 3)]).sortByKey().collect()
    [('Ayr', 3), ('Oban', 5), ('Wick', 1)]
    """
    count = Partitioner(reducer_count(rdd, numPartitions)).numPartitions  # which refuses a number below 1
    sort_partition = partial(sorted_pairs, keyfunc, not ascending)
    if count == 1:
        together = rdd.coalesce(1) if rdd.getNumPartitions() > 1 else rdd
        return together.mapPartitions(sort_partition, preservesPartitioning=True)

    keys_per_partition = math.ceil(SAMPLES_PER_RANGE * count / max(1, rdd.getNumPartitions()))
    samples = rdd.mapPartitionsWithIndex(partial(_sample_keys, keyfunc, keys_per_partition)).collect()
    if not samples:
        return rdd
    partitioner = _range_partitioner(_range_bounds(samples, count), keyfunc, bool(ascending))
    return shuffle(rdd, partitioner).mapPartitions(sort_partition, preservesPartitioning=True)


def sortBy(rdd: RDD, keyfunc: KeyFunc, ascending: bool = True, numPartitions: int | None = None) -> RDD:
    """Sort the records by `keyfunc(record)`.

    >>> sc.parallelize(["birch", "ash", "willow"]).sortBy(len, ascending=False).collect()
    ['willow', 'birch', 'ash']
    """
    return rdd.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()


def repartitionAndSortWithinPartitions(
    rdd: RDD,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
    ascending: bool = True,
    keyfunc: KeyFunc = unchanged,
) -> RDD:
    """`partitionBy`, and then each partition sorted by `keyfunc(key)`."""
    sort_partition = partial(sorted_pairs, keyfunc, not ascending)
    return rdd.partitionBy(numPartitions, partitionFunc).mapPartitions(sort_partition, preservesPartitioning=True)


def _sample_keys(keyfunc: KeyFunc, size: int, partition: int, pairs: Iterator[Pair]) -> list[tuple[Any, float]]:
    """Up to `size` random keys of a partition, each with the number of records that it stands for.

    This is reservoir sampling. It is as if every record drew a number from 0 to 1, and the lowest draws were kept. The
    highest kept draw is the chance that a later record gets in, which tells how many records to skip before one does.
    """
    draw = random.Random(partition).random
    # Draws are negated, so that the heap has the highest on top. The index keeps it from ever comparing keys.
    reservoir = [(-draw(), index, pair[0]) for index, pair in enumerate(islice(pairs, size))]
    heapq.heapify(reservoir)
    weight = 1.0
    while len(reservoir) == size:
        negated_draw, index, _ = reservoir[0]
        highest_draw = -negated_draw
        to_skip = int(math.log(1 - draw()) / math.log1p(-highest_draw))
        pair = next(islice(pairs, to_skip, None), None)
        if pair is None:
            break
        heapq.heapreplace(reservoir, (-highest_draw * draw(), index, pair[0]))
        share_kept = -reservoir[0][0]
        weight = 1 / share_kept
    return [(keyfunc(key), weight) for _, _, key in reservoir]


def _range_bounds(samples: list[tuple[Any, float]], count: int) -> list[Any]:
    """Cut the keys into `count` ranges of equal weight, and return the highest key of each but the last."""
    samples.sort(key=itemgetter(0))
    running_weights = list(accumulate(weight for _, weight in samples))
    bounds = []
    for ranges_below in range(1, count):
        weight_below = running_weights[-1] * ranges_below / count
        key, _ = samples[bisect_right(running_weights, weight_below)]
        bounds.append(key)
    return bounds


def _range_partitioner(bounds: list[Any], keyfunc: KeyFunc, ascending: bool) -> Partitioner:
    count = len(bounds) + 1
    if ascending and keyfunc is unchanged:
        return Partitioner(count, partial(bisect_left, bounds))  # which runs no Python code for each record
    return Partitioner(count, partial(_range_of_key, bounds, keyfunc, ascending))


def _range_of_key(bounds: list[Any], keyfunc: KeyFunc, ascending: bool, key: Any) -> int:
    position = bisect_left(bounds, keyfunc(key))
    return position if ascending else len(bounds) - position


def sorted_pairs(keyfunc: KeyFunc, reverse: bool, pairs: Iterable[Pair]) -> Iterable[Pair]:
    """An external sort of one partition. Whenever memory fills, a sorted run is spilt. Then the runs are merged."""
    order = itemgetter(0) if keyfunc is unchanged else lambda pair: keyfunc(pair[0])

    def sorted_run(held: list[Pair]) -> Iterable[Pair]:
        if keyfunc is unchanged and (by_numpy := _sorted_by_whole_numbers(held, reverse)):
            return by_numpy
        held.sort(key=order, reverse=reverse)
        return held

    task = current_task()
    held: list[Pair] = []
    spilt_runs = []
    gauge = MemoryGauge(task.memory)
    for stride in gauge.strides(pairs):
        held += stride
        if gauge.full:
            spilt_runs.append(task.spill_file().write(sorted_run(held)))
            held.clear()
            gauge.emptied()
    last_run = sorted_run(held)
    if not spilt_runs:
        return last_run
    return chain.from_iterable(merge_runs([*spilt_runs, last_run], order, reverse))


def _sorted_by_whole_numbers(pairs: list[Pair], reverse: bool) -> Iterator[Pair] | None:
    """None unless there are many plain pairs, whose keys all fit in 64 bits. If so, it empties the list.

    Sorted objects are scattered in memory, and reading them takes longer than sorting did. These are made anew.
    """
    if len(pairs) < _WORTH_NUMPY or set(map(type, pairs)) != {tuple} or set(map(len, pairs)) != {2}:
        return None
    keys = _as_whole_numbers(list(map(itemgetter(0), pairs)))
    if keys is None:
        return None
    import numpy as np  # slow to import

    value_list = list(map(itemgetter(1), pairs))
    values = _as_whole_numbers(value_list)
    if values is None:
        values = np.fromiter(value_list, object, len(pairs))
    pairs.clear()  # so that the new objects take the memory of the old
    order = np.argsort(~keys if reverse else keys, kind="stable")  # ~ reverses their order, and cannot overflow
    batches = np.array_split(order, math.ceil(len(order) / _MADE_AT_ONCE))
    return chain.from_iterable(zip(keys[batch].tolist(), values[batch].tolist()) for batch in batches)


def _as_whole_numbers(items: list[Any]) -> NDArray[Any] | None:
    """None unless they are all plain integers of up to 64 bits."""
    if set(map(type, items)) != {int}:
        return None
    import numpy as np  # slow to import

    try:
        return np.fromiter(items, np.int64, len(items))
    except OverflowError:
        return None


def merge_runs(
    runs: Sequence[Iterable[Any]], order: KeyFunc, reverse: bool, window_size: int = 4096
) -> Iterator[list[Any]]:
    """Merge sorted runs, a batch at a time, since `list.sort` merges several times faster than a heap would.

    A window of each run is in memory. The window that ends first sets the batch's limit, since nothing that is still
    unread can come before that.
    """
    readers = [iter(run) for run in runs]
    windows = [(reader, list(islice(reader, window_size))) for reader in readers]
    first_of = max if reverse else min
    while windows := [(reader, window) for reader, window in windows if window]:
        last_keys = [order(window[-1]) for _, window in windows]
        limiting = first_of(range(len(windows)), key=last_keys.__getitem__)
        batch: list[Any] = []
        for index, (reader, window) in enumerate(windows):
            if index == limiting:
                count = len(window)
            else:
                # Keys equal to the limit are taken only from earlier runs, which keeps the sort stable.
                count = _count_before(window, last_keys[limiting], order, reverse, or_equal=index < limiting)
            batch += window[:count]
            window[:] = [*window[count:], *islice(reader, count)]
        batch.sort(key=order, reverse=reverse)
        yield batch


def _count_before(window: list[Any], limit: Any, order: KeyFunc, reverse: bool, or_equal: bool) -> int:
    """How many records at the start of a sorted window come before the key `limit`."""
    precedes = operator.gt if reverse else operator.lt

    def is_past_limit(record: Any) -> bool:
        if or_equal:
            return precedes(limit, order(record))
        return not precedes(order(record), limit)

    return bisect_left(window, True, key=is_past_limit)
