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
from engine.lineage.hashing import portable_hash
from engine.lineage.operators import unchanged
from engine.lineage.partitioner import Partitioner
from engine.lineage.taskcontext import current_task
from engine.storage.spill import MemoryGauge

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

KeyFunc = Callable[[Any], Any]
SAMPLES_PER_RANGE = 300


def sortByKey(
    rdd: RDD, ascending: bool | None = True, numPartitions: int | None = None, keyfunc: KeyFunc = unchanged
) -> RDD:
    """Sort the pairs by `keyfunc(key)`. Pairs with equal keys keep their order. It runs a job, to sample the keys."""
    count = Partitioner(reducer_count(rdd, numPartitions)).numPartitions
    sort = partial(sorted_pairs, keyfunc, not ascending)
    if count == 1:
        return (
            rdd.coalesce(1).mapPartitions(sort, True) if rdd.getNumPartitions() > 1 else rdd.mapPartitions(sort, True)
        )
    size = math.ceil(SAMPLES_PER_RANGE * count / max(1, rdd.getNumPartitions()))
    samples = rdd.mapPartitionsWithIndex(partial(_sample_keys, keyfunc, size)).collect()
    if not samples:
        return rdd
    bounds = _bounds(samples, count)
    if ascending and keyfunc is unchanged:
        place: PartitionFunc = partial(bisect_left, bounds)  # which calls no Python for each record
    else:
        place = partial(_place, bounds, keyfunc, bool(ascending))
    return shuffle(rdd, Partitioner(count, place)).mapPartitions(sort, True)


def sortBy(rdd: RDD, keyfunc: KeyFunc, ascending: bool = True, numPartitions: int | None = None) -> RDD:
    """Sort the records by `keyfunc(record)`."""
    return rdd.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()


def repartitionAndSortWithinPartitions(
    rdd: RDD,
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
    ascending: bool = True,
    keyfunc: KeyFunc = unchanged,
) -> RDD:
    """`partitionBy`, and then each partition sorted by `keyfunc(key)`."""
    return rdd.partitionBy(numPartitions, partitionFunc).mapPartitions(
        partial(sorted_pairs, keyfunc, not ascending), True
    )


def _sample_keys(keyfunc: KeyFunc, size: int, partition: int, pairs: Iterator[Any]) -> list[tuple[Any, float]]:
    """Random keys, each with the number of records that it stands for.

    It is as if every record drew a number and the lowest were kept, but those that would lose are skipped in bulk.
    """
    draw = random.Random(partition).random
    kept = [(-draw(), index, pair[0]) for index, pair in enumerate(islice(pairs, size))]
    heapq.heapify(kept)
    weight = 1.0
    while len(kept) == size:
        losers = int(math.log(1 - draw()) / math.log1p(kept[0][0]))
        if (pair := next(islice(pairs, losers, None), None)) is None:
            break
        heapq.heapreplace(kept, (kept[0][0] * draw(), kept[0][1], pair[0]))
        weight = -1 / kept[0][0]
    return [(keyfunc(key), weight) for _, _, key in kept]


def _bounds(samples: list[tuple[Any, float]], count: int) -> list[Any]:
    """The highest key of each range but the last."""
    samples.sort(key=itemgetter(0))
    totals = list(accumulate(weight for _, weight in samples))
    return [samples[bisect_right(totals, totals[-1] * part / count)][0] for part in range(1, count)]


def _place(bounds: list[Any], keyfunc: KeyFunc, ascending: bool, key: Any) -> int:
    position = bisect_left(bounds, keyfunc(key))
    return position if ascending else len(bounds) - position


def sorted_pairs(keyfunc: KeyFunc, reverse: bool, pairs: Iterable[Any]) -> Iterable[Any]:
    """Whenever memory fills, what it holds is sorted and spilt. The runs are merged at the end."""
    order = itemgetter(0) if keyfunc is unchanged else lambda pair: keyfunc(pair[0])
    task = current_task()
    held: list[Any] = []
    runs, gauge = [], MemoryGauge(task.memory)
    for stride in gauge.strides(pairs):
        held += stride
        if gauge.full:
            held.sort(key=order, reverse=reverse)
            runs.append(task.spill_file().write(held))
            held.clear()
            gauge.emptied()
    held.sort(key=order, reverse=reverse)
    return chain.from_iterable(merged([*runs, held], order, reverse)) if runs else held


def merged(runs: Sequence[Iterable[Any]], order: KeyFunc, reverse: bool, step: int = 4096) -> Iterator[list[Any]]:
    """Sorted runs as one, a stretch at a time, which `list.sort` merges several times faster than a heap would.

    A stretch ends where the first of the runs' windows does, since nothing that is still unread can come before that.
    """
    precedes = operator.gt if reverse else operator.lt
    sources = [(source, window) for source in map(iter, runs) if (window := list(islice(source, step)))]
    while sources:
        ends = [order(window[-1]) for _, window in sources]
        first = (max if reverse else min)(range(len(ends)), key=ends.__getitem__)
        stretch: list[Any] = []
        for index, (source, window) in enumerate(sources):

            def must_wait(record: Any, end: Any = ends[first], is_later: bool = index > first) -> bool:
                """Of equal keys, those of later runs wait, which keeps the sort stable."""
                return not precedes(order(record), end) if is_later else precedes(end, order(record))

            count = len(window) if index == first else bisect_left(window, True, key=must_wait)
            stretch += window[:count]
            window[:] = [*window[count:], *islice(source, count)]
        sources = [(source, window) for source, window in sources if window]
        stretch.sort(key=order, reverse=reverse)
        yield stretch
