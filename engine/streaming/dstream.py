"""The DStream that programs see. Most of its methods apply the RDD's method of the same name to each batch."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from datetime import datetime
from functools import partial
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NoReturn, Self

from engine.api.rdd.rdd import RDD
from engine.core.callsite import call_site
from engine.storage.level import StorageLevel
from engine.streaming.loop import Output
from engine.streaming.streams import LEVEL, Merge, RunningWindow, State, Stream, Transformed, Window

if TYPE_CHECKING:
    from engine.streaming.context import StreamingContext

__all__ = ["DStream"]

SHORTEST_RUNNING = 5  # as in PySpark, a window of fewer slides is simply reduced again, even with an inverse


def _with_time(function: Callable[..., Any], rdds: int) -> Callable[..., Any]:
    """A program's function may take the batch's time before its RDDs, or not."""
    parameters = inspect.signature(function).parameters.values()
    required = sum(it.default is it.empty and it.kind <= it.POSITIONAL_OR_KEYWORD for it in parameters)
    return function if required > rdds else lambda _, *given: function(*given)


def _for_each_batch(name: str, partitions_at: int | None = None) -> Any:
    """Unless it is told otherwise, a shuffle has one partition for each slot."""

    def method(self: DStream, *args: Any, **kwargs: Any) -> DStream:
        inspect.signature(getattr(RDD, name)).bind(None, *args, **kwargs)
        if partitions_at is not None and len(args) <= partitions_at:
            kwargs["numPartitions"] = self._partitions(kwargs.get("numPartitions"))
        return self._each(name, lambda rdd: getattr(rdd, name)(*args, **kwargs))

    method.__name__, method.__doc__ = name, getattr(RDD, name).__doc__
    return method


def _with_another(name: str) -> Any:
    def method(self: DStream, other: DStream | RDD, numPartitions: int | None = None) -> DStream:
        """`other` is another stream, or an RDD that is the same for every batch."""
        count = self._partitions(numPartitions)
        if isinstance(other, RDD):
            return self._each(name, lambda rdd: getattr(rdd, name)(other, count))
        return self.transformWith(lambda ours, theirs: getattr(ours, name)(theirs, count), other)._called(name)

    method.__name__ = name
    return method


class DStream:
    """An RDD for each batch. Nothing runs until it has an output, such as `pprint`, and its context is started."""

    driver_only = True
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, ssc: StreamingContext, stream: Stream) -> None:
        ssc.require_new()
        self._ssc, self.stream = ssc, stream

    def context(self) -> StreamingContext:
        return self._ssc

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DStream can be used only on the driver. Use transform or foreachRDD to reach its RDDs.")

    def _partitions(self, wanted: int | None) -> int:
        return wanted or self._ssc.sparkContext.defaultParallelism

    def _each(self, name: str, function: Callable[[RDD], RDD]) -> DStream:
        return self.transform(function)._called(name)

    def _called(self, name: str) -> Self:
        if self.stream.site.operation == "method":
            self.stream.site = self.stream.site._replace(operation=name)
        return self

    # Each batch by itself

    def transform(self, func: Callable[..., RDD]) -> DStream:
        """`func(rdd)` or `func(time, rdd)` runs on the driver, for each batch."""
        function, time_of = _with_time(func, 1), self._ssc.loop.time_of
        return DStream(self._ssc, Transformed([self.stream], lambda batch, rdd: function(time_of(batch), rdd)))

    def transformWith(self, func: Callable[..., RDD], other: DStream, keepSerializer: bool = False) -> DStream:
        function, time_of = _with_time(func, 2), self._ssc.loop.time_of
        return DStream(
            self._ssc, Transformed([self.stream, other.stream], lambda batch, *rdds: function(time_of(batch), *rdds))
        )

    filter, flatMap, flatMapValues, glom = map(_for_each_batch, ("filter", "flatMap", "flatMapValues", "glom"))
    mapPartitions, mapPartitionsWithIndex = map(_for_each_batch, ("mapPartitions", "mapPartitionsWithIndex"))
    mapValues, partitionBy, repartition = map(_for_each_batch, ("mapValues", "partitionBy", "repartition"))
    combineByKey, groupByKey = _for_each_batch("combineByKey", 3), _for_each_batch("groupByKey", 0)
    reduceByKey = _for_each_batch("reduceByKey", 1)
    cogroup, join, fullOuterJoin = map(_with_another, ("cogroup", "join", "fullOuterJoin"))
    leftOuterJoin, rightOuterJoin = map(_with_another, ("leftOuterJoin", "rightOuterJoin"))
    map = _for_each_batch("map")

    def union(self, other: DStream) -> DStream:
        return self.transformWith(RDD.union, other)

    def reduce(self, func: Merge) -> DStream:
        return self.map(_under_one_key).reduceByKey(func, 1).map(operator.itemgetter(1))

    def count(self) -> DStream:
        return self.mapPartitions(lambda records: [sum(1 for _ in records)]).reduce(operator.add)

    def countByValue(self) -> DStream:
        return self.map(_with_one).reduceByKey(operator.add)

    # Across batches

    def _durations(self, length: float, slide: float | None) -> tuple[int, int]:
        step = self.stream.slide
        in_batches = partial(self._ssc.batches_in, step=step)
        return in_batches(length, "windowDuration"), step if slide is None else in_batches(slide, "slideDuration")

    def window(self, windowDuration: float, slideDuration: float | None = None) -> DStream:
        """Every `slideDuration`, the records of the last `windowDuration`."""
        return DStream(self._ssc, Window(self.stream, *self._durations(windowDuration, slideDuration)))

    def reduceByKeyAndWindow(
        self,
        func: Merge,
        invFunc: Merge | None,
        windowDuration: float,
        slideDuration: float | None = None,
        numPartitions: int | None = None,
        filterFunc: Callable[[tuple[Any, Any]], bool] | None = None,
    ) -> DStream:
        """With an inverse, a window's length costs no time, but a key stays until `filterFunc` drops it."""
        (length, slide), count = self._durations(windowDuration, slideDuration), self._partitions(numPartitions)
        reduced = self.reduceByKey(func, count)
        if invFunc and length >= SHORTEST_RUNNING * slide:
            return DStream(self._ssc, RunningWindow(reduced.stream, length, slide, func, invFunc, count, filterFunc))
        totals = reduced.window(windowDuration, slideDuration).reduceByKey(func, count)
        return totals.filter(filterFunc) if filterFunc else totals

    def reduceByWindow(
        self, reduceFunc: Merge, invReduceFunc: Merge | None, windowDuration: float, slideDuration: float
    ) -> DStream:
        totals = self.map(_under_one_key).reduceByKeyAndWindow(
            reduceFunc, invReduceFunc, windowDuration, slideDuration, 1
        )
        return totals.map(operator.itemgetter(1))

    def countByWindow(self, windowDuration: float, slideDuration: float) -> DStream:
        return self.map(lambda _: 1).reduceByWindow(operator.add, operator.sub, windowDuration, slideDuration)

    def countByValueAndWindow(
        self, windowDuration: float, slideDuration: float, numPartitions: int | None = None
    ) -> DStream:
        durations = windowDuration, slideDuration
        return self.map(_with_one).reduceByKeyAndWindow(
            operator.add, operator.sub, *durations, numPartitions, operator.itemgetter(1)
        )

    def groupByKeyAndWindow(
        self, windowDuration: float, slideDuration: float, numPartitions: int | None = None
    ) -> DStream:
        return self.window(windowDuration, slideDuration).groupByKey(self._partitions(numPartitions))

    def updateStateByKey(
        self, updateFunc: Callable[[list[Any], Any], Any], numPartitions: int | None = None, initialRDD: Any = None
    ) -> DStream:
        """In each batch, every key's state becomes `updateFunc(its new values, its state or None)`. None drops it."""
        initial = initialRDD if isinstance(initialRDD, RDD) else self._ssc.sparkContext.parallelize(initialRDD or [], 1)
        return DStream(self._ssc, State(self.stream, updateFunc, self._partitions(numPartitions), initial))

    def slice(self, begin: datetime | float, end: datetime | float) -> list[RDD]:
        """The RDDs from the one time to the other, of those that are still remembered."""
        first, last = (it if isinstance(it, datetime) else datetime.fromtimestamp(it) for it in (begin, end))
        return [rdd for batch, rdd in self.stream.rdds.copy().items() if first <= self._ssc.loop.time_of(batch) <= last]

    def persist(self, storageLevel: StorageLevel) -> Self:
        self.stream.level = storageLevel
        return self

    def cache(self) -> Self:
        return self.persist(LEVEL)

    def checkpoint(self, interval: float) -> Self:
        """Save the context's checkpoint this often, rather than after every batch."""
        self._ssc.loop.saves_every = self._ssc.batches_in(interval, "The checkpoint interval")
        return self

    # Outputs

    def foreachRDD(self, func: Callable[..., object]) -> None:
        """`func(rdd)` or `func(time, rdd)` runs on the driver, for each batch."""
        self._ssc.require_new()
        self._ssc.loop.outputs.append(Output(self.stream, _with_time(func, 1), call_site()))

    def pprint(self, num: int = 10) -> None:
        def show(time: datetime, rdd: RDD) -> None:
            taken, rule = rdd.take(num + 1), "-" * 43
            print(rule, f"Time: {time}", rule, *taken[:num], *["..."] * (len(taken) > num), "", sep="\n", flush=True)

        self.foreachRDD(show)

    def saveAsTextFiles(self, prefix: str, suffix: str | None = None) -> None:
        """A directory for each batch, named `prefix-TIME.suffix`, with the time in milliseconds."""
        ending = f".{suffix}" if suffix else ""
        self.foreachRDD(lambda time, rdd: rdd.saveAsTextFile(f"{prefix}-{round(time.timestamp() * 1000)}{ending}"))


def _under_one_key(record: Any) -> tuple[None, Any]:
    return None, record


def _with_one(record: Any) -> tuple[Any, int]:
    return record, 1
