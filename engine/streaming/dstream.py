"""The DStream that programs see. Most of its methods apply the RDD's method of the same name to each batch."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NoReturn, Self

from engine.api.rdd.rdd import RDD
from engine.core.callsite import call_site
from engine.lineage.hashing import portable_hash
from engine.storage.level import StorageLevel
from engine.streaming.loop import Output
from engine.streaming.streams import LEVEL, Merge, RunningWindow, State, Stream, Transformed, Update, Window

if TYPE_CHECKING:
    from engine.streaming.context import StreamingContext

__all__ = ["DStream"]

PartitionFunc = Callable[[Any], int]

# As in PySpark, a window of fewer slides than this is simply reduced again, even if there is an inverse function.
SHORTEST_RUNNING_WINDOW = 5


class DStream:
    """A discretised stream: an RDD for each batch.

    Nothing runs until the stream has an output, such as `pprint`, and its context is started. Durations are in seconds.
    Unless `numPartitions` is given, a shuffle has one partition for each slot.
    """

    driver_only = True
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]  # for annotations like DStream[str]

    def __init__(self, ssc: StreamingContext, stream: Stream) -> None:
        ssc.require_new()
        self._ssc = ssc
        self.stream = stream

    def context(self) -> StreamingContext:
        """The StreamingContext that this stream belongs to."""
        return self._ssc

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DStream can be used only on the driver. Use transform or foreachRDD to reach its RDDs.")

    def _partitions(self, wanted: int | None) -> int:
        return wanted or self._ssc.sparkContext.defaultParallelism

    # Each batch by itself

    def transform(self, func: Callable[..., RDD]) -> DStream:
        """A stream of the RDDs that `func(rdd)` or `func(time, rdd)` gives. It runs on the driver, for each batch."""
        return self._transformed([self.stream], func)

    def transformWith(self, func: Callable[..., RDD], other: DStream, keepSerializer: bool = False) -> DStream:
        """Like `transform`, with `func(rdd, other_rdd)` or `func(time, rdd, other_rdd)` for two streams."""
        return self._transformed([self.stream, other.stream], func)

    def _transformed(self, parents: list[Stream], func: Callable[..., RDD]) -> DStream:
        function = _taking_time(func, len(parents))
        time_of = self._ssc.loop.time_of
        return DStream(self._ssc, Transformed(parents, lambda batch, *rdds: function(time_of(batch), *rdds)))

    def map(self, f: Callable[[Any], Any], preservesPartitioning: bool = False) -> DStream:
        """A stream of `f(record)` for each record."""
        return self.transform(lambda rdd: rdd.map(f, preservesPartitioning))

    def flatMap(self, f: Callable[[Any], Iterable[Any]], preservesPartitioning: bool = False) -> DStream:
        """A stream of all the items of `f(record)`, for each record."""
        return self.transform(lambda rdd: rdd.flatMap(f, preservesPartitioning))

    def filter(self, f: Callable[[Any], object]) -> DStream:
        """A stream of the records for which `f(record)` is true."""
        return self.transform(lambda rdd: rdd.filter(f))

    def mapPartitions(
        self, f: Callable[[Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False
    ) -> DStream:
        """A stream of all the items of `f(records)`, for each partition of each batch."""
        return self.transform(lambda rdd: rdd.mapPartitions(f, preservesPartitioning))

    def mapPartitionsWithIndex(
        self, f: Callable[[int, Iterator[Any]], Iterable[Any]], preservesPartitioning: bool = False
    ) -> DStream:
        """Like `mapPartitions`, with `f(partition number, records)`."""
        return self.transform(lambda rdd: rdd.mapPartitionsWithIndex(f, preservesPartitioning))

    def glom(self) -> DStream:
        """A stream with one record for each partition of a batch: the list of that partition's records."""
        return self.transform(lambda rdd: rdd.glom())

    def repartition(self, numPartitions: int) -> DStream:
        """Shuffle each batch into so many partitions."""
        return self.transform(lambda rdd: rdd.repartition(numPartitions))

    def union(self, other: DStream) -> DStream:
        """A stream with the records of both, which must have the same slide duration."""
        return self.transformWith(lambda rdd, other_rdd: rdd.union(other_rdd), other)

    def reduce(self, func: Merge) -> DStream:
        """A stream with one record for each batch that has any: all its records, combined by `func(a, b)`."""
        return self.map(_under_one_key).reduceByKey(func, 1).map(operator.itemgetter(1))

    def count(self) -> DStream:
        """A stream with one record for each batch: its number of records."""
        return self.mapPartitions(lambda records: [sum(1 for _ in records)]).reduce(operator.add)

    def countByValue(self) -> DStream:
        """A stream of `(record, how often it occurs in its batch)`."""
        return self.map(_with_one).reduceByKey(operator.add)

    # Each batch of `(key, value)` pairs by itself

    def mapValues(self, f: Callable[[Any], Any]) -> DStream:
        """A stream of `(key, f(value))`."""
        return self.transform(lambda rdd: rdd.mapValues(f))

    def flatMapValues(self, f: Callable[[Any], Iterable[Any]]) -> DStream:
        """A stream of `(key, item)`, for each item of `f(value)`."""
        return self.transform(lambda rdd: rdd.flatMapValues(f))

    def partitionBy(self, numPartitions: int | None, partitionFunc: PartitionFunc = portable_hash) -> DStream:
        """Shuffle each batch, so that a pair is in the partition `partitionFunc(key) % numPartitions`."""
        return self.transform(lambda rdd: rdd.partitionBy(numPartitions, partitionFunc))

    def reduceByKey(
        self, func: Merge, numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
    ) -> DStream:
        """A stream with a pair for each key of a batch, whose values are combined by `func(a, b)`."""
        partitions = self._partitions(numPartitions)
        return self.transform(lambda rdd: rdd.reduceByKey(func, partitions, partitionFunc))

    def groupByKey(self, numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash) -> DStream:
        """A stream of `(key, its values in that batch)`."""
        partitions = self._partitions(numPartitions)
        return self.transform(lambda rdd: rdd.groupByKey(partitions, partitionFunc))

    def combineByKey(
        self,
        createCombiner: Callable[[Any], Any],
        mergeValue: Merge,
        mergeCombiners: Merge,
        numPartitions: int | None = None,
        partitionFunc: PartitionFunc = portable_hash,
    ) -> DStream:
        """Combine each key's values in a batch into a result of another type, as `RDD.combineByKey` does."""
        partitions = self._partitions(numPartitions)
        return self.transform(
            lambda rdd: rdd.combineByKey(createCombiner, mergeValue, mergeCombiners, partitions, partitionFunc)
        )

    def join(self, other: DStream | RDD, numPartitions: int | None = None) -> DStream:
        """A stream of `(key, (value, other value))`, for the keys that both sides have in a batch.

        In this and the other joins, `other` is a stream, or an RDD that is the same for every batch.
        """
        return self._joined(RDD.join, other, numPartitions)

    def leftOuterJoin(self, other: DStream | RDD, numPartitions: int | None = None) -> DStream:
        """Like `join`, and a key that only this stream has gives `(key, (value, None))`."""
        return self._joined(RDD.leftOuterJoin, other, numPartitions)

    def rightOuterJoin(self, other: DStream | RDD, numPartitions: int | None = None) -> DStream:
        """Like `join`, and a key that only the other has gives `(key, (None, other value))`."""
        return self._joined(RDD.rightOuterJoin, other, numPartitions)

    def fullOuterJoin(self, other: DStream | RDD, numPartitions: int | None = None) -> DStream:
        """Like `join`, and a key that only one side has gets None for the other."""
        return self._joined(RDD.fullOuterJoin, other, numPartitions)

    def cogroup(self, other: DStream | RDD, numPartitions: int | None = None) -> DStream:
        """A stream of `(key, (its values here, its values in the other))`, for each key of either in a batch."""
        return self._joined(RDD.cogroup, other, numPartitions)

    def _joined(self, join: Callable[[RDD, RDD, int], RDD], other: DStream | RDD, wanted: int | None) -> DStream:
        partitions = self._partitions(wanted)
        if isinstance(other, RDD):
            return self.transform(lambda rdd: join(rdd, other, partitions))
        return self.transformWith(lambda rdd, other_rdd: join(rdd, other_rdd, partitions), other)

    # Windows and state

    def _in_batches(self, window_seconds: float, slide_seconds: float | None) -> tuple[int, int]:
        """A window's length and slide. Both must be multiples of this stream's own slide."""
        step = self.stream.slide
        length = self._ssc.batches_in(window_seconds, "windowDuration", step)
        slide = step if slide_seconds is None else self._ssc.batches_in(slide_seconds, "slideDuration", step)
        return length, slide

    def window(self, windowDuration: float, slideDuration: float | None = None) -> DStream:
        """A stream that has, once in every `slideDuration`, the records of the last `windowDuration`."""
        length, slide = self._in_batches(windowDuration, slideDuration)
        return DStream(self._ssc, Window(self.stream, length, slide))

    def reduceByKeyAndWindow(
        self,
        func: Merge,
        invFunc: Merge | None,
        windowDuration: float,
        slideDuration: float | None = None,
        numPartitions: int | None = None,
        filterFunc: Callable[[tuple[Any, Any]], bool] | None = None,
    ) -> DStream:
        """`reduceByKey` over a sliding window, keeping the pairs for which `filterFunc` is true.

        `invFunc(total, value)` undoes `func`. With it, each window's totals come from the previous window's, so a long
        window costs no more time than a short one. A key then stays, after its values have left, until `filterFunc`
        drops it.
        """
        length, slide = self._in_batches(windowDuration, slideDuration)
        partitions = self._partitions(numPartitions)
        batch_totals = self.reduceByKey(func, partitions)
        if invFunc and length >= SHORTEST_RUNNING_WINDOW * slide:
            running = RunningWindow(batch_totals.stream, length, slide, func, invFunc, partitions, filterFunc)
            return DStream(self._ssc, running)
        totals = batch_totals.window(windowDuration, slideDuration).reduceByKey(func, partitions)
        return totals.filter(filterFunc) if filterFunc else totals

    def reduceByWindow(
        self, reduceFunc: Merge, invReduceFunc: Merge | None, windowDuration: float, slideDuration: float
    ) -> DStream:
        """`reduce` over a sliding window. `invReduceFunc` undoes `reduceFunc`, as in `reduceByKeyAndWindow`."""
        pairs = self.map(_under_one_key)
        totals = pairs.reduceByKeyAndWindow(reduceFunc, invReduceFunc, windowDuration, slideDuration, numPartitions=1)
        return totals.map(operator.itemgetter(1))

    def countByWindow(self, windowDuration: float, slideDuration: float) -> DStream:
        """A stream of the number of records in each sliding window."""
        return self.map(lambda _: 1).reduceByWindow(operator.add, operator.sub, windowDuration, slideDuration)

    def countByValueAndWindow(
        self, windowDuration: float, slideDuration: float, numPartitions: int | None = None
    ) -> DStream:
        """A stream of `(record, how often it occurs)`, for each sliding window."""
        return self.map(_with_one).reduceByKeyAndWindow(
            operator.add, operator.sub, windowDuration, slideDuration, numPartitions, filterFunc=_has_any_count
        )

    def groupByKeyAndWindow(
        self, windowDuration: float, slideDuration: float, numPartitions: int | None = None
    ) -> DStream:
        """A stream of `(key, its values)`, for each sliding window."""
        return self.window(windowDuration, slideDuration).groupByKey(numPartitions)

    def updateStateByKey(
        self,
        updateFunc: Update,
        numPartitions: int | None = None,
        initialRDD: RDD | Iterable[tuple[Any, Any]] | None = None,
    ) -> DStream:
        """A stream of `(key, state)`, in which every key's state is updated in every batch.

        `updateFunc(new values, state)` gives the next state, or None to drop the key. A new key's state is None.

        >>> from pyspark.streaming import StreamingContext
        >>> ssc = StreamingContext(sc, 0.1)
        >>> sales = ssc.queueStream([[("tea", 2), ("jam", 1), ("tea", 3)]])
        >>> stock = sales.updateStateByKey(lambda sold, left: left - sum(sold), initialRDD=[("tea", 9), ("jam", 4)])
        >>> latest = {}
        >>> stock.foreachRDD(lambda rdd: latest.update(rdd.collect()))
        >>> ssc.start()
        >>> ssc.stop(stopSparkContext=False, stopGraceFully=True)
        >>> sorted(latest.items())
        [('jam', 3), ('tea', 4)]
        """
        initial = initialRDD if isinstance(initialRDD, RDD) else self._ssc.sparkContext.parallelize(initialRDD or [], 1)
        return DStream(self._ssc, State(self.stream, updateFunc, self._partitions(numPartitions), initial))

    def slice(self, begin: datetime | float, end: datetime | float) -> list[RDD]:
        """The RDDs of the batches from one time to another, both included, as far as they are still remembered."""
        first = _as_datetime(begin)
        last = _as_datetime(end)
        remembered = self.stream.rdds.copy()  # the loop's thread changes the original
        return [rdd for batch, rdd in remembered.items() if first <= self._ssc.loop.time_of(batch) <= last]

    def persist(self, storageLevel: StorageLevel) -> Self:
        """Cache each batch's RDD at that level."""
        self.stream.level = storageLevel
        return self

    def cache(self) -> Self:
        """Cache each batch's RDD, in memory and on disk."""
        return self.persist(LEVEL)

    def checkpoint(self, interval: float) -> Self:
        """Save the context's checkpoint once in so many seconds, and not after every batch."""
        self._ssc.loop.batches_per_checkpoint = self._ssc.batches_in(interval, "The checkpoint interval")
        return self

    # Outputs

    def foreachRDD(self, func: Callable[..., object]) -> None:
        """Call `func(rdd)` or `func(time, rdd)` on the driver, for each batch."""
        self._ssc.require_new()
        self._ssc.loop.outputs.append(Output(self.stream, _taking_time(func, 1), call_site()))

    def pprint(self, num: int = 10) -> None:
        """Print each batch's time, and its first `num` records."""

        def show(time: datetime, rdd: RDD) -> None:
            records = rdd.take(num + 1)
            rule = "-" * 43
            lines = [rule, f"Time: {time}", rule, *records[:num]]
            if len(records) > num:
                lines.append("...")
            print(*lines, "", sep="\n", flush=True)

        self.foreachRDD(show)

    def saveAsTextFiles(self, prefix: str, suffix: str | None = None) -> None:
        """Save each batch as text, in a directory `prefix-TIME.suffix`. The time is in milliseconds since 1970."""
        ending = f".{suffix}" if suffix else ""

        def save(time: datetime, rdd: RDD) -> None:
            milliseconds = round(time.timestamp() * 1000)
            rdd.saveAsTextFile(f"{prefix}-{milliseconds}{ending}")

        self.foreachRDD(save)


def _taking_time(function: Callable[..., Any], rdd_count: int) -> Callable[..., Any]:
    """A program's function may take the batch's time before its RDDs, or not. The result always takes it."""
    required = 0
    for parameter in inspect.signature(function).parameters.values():
        is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        if is_positional and parameter.default is parameter.empty:
            required += 1
    if required > rdd_count:
        return function
    return lambda _time, *rdds: function(*rdds)


def _as_datetime(time: datetime | float) -> datetime:
    return time if isinstance(time, datetime) else datetime.fromtimestamp(time)


def _under_one_key(record: Any) -> tuple[None, Any]:
    return None, record


def _with_one(record: Any) -> tuple[Any, int]:
    return record, 1


def _has_any_count(pair: tuple[Any, int]) -> bool:
    return pair[1] != 0
