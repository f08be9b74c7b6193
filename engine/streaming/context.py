"""StreamingContext: where a program's streams start, and what runs them."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import ClassVar, Literal

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.api.reading import fixed_records
from engine.core.callsite import UserTraceback
from engine.core.conf import parse_boolean
from engine.core.errors import InputError, SparkException, require
from engine.core.unsupported import unsupported
from engine.io.lines import read_lines
from engine.storage.level import StorageLevel
from engine.streaming import sources
from engine.streaming.checkpoint import Checkpoint
from engine.streaming.dstream import DStream
from engine.streaming.loop import Loop
from engine.streaming.sockets import SocketLines
from engine.streaming.streams import Transformed

__all__ = ["StreamingContext"]

Path = str | os.PathLike[str]


class StreamingContext:
    """Makes streams, and runs a batch of them every `batchDuration` seconds.

    Describe the streams and their outputs first, and then call `start`. All durations are in seconds.

    >>> ssc = StreamingContext(sc, 0.1)
    >>> lines = ssc.queueStream([["to be or", "not to be"]])
    >>> counts = []
    >>> lines.flatMap(str.split).countByValue().foreachRDD(lambda rdd: counts.extend(rdd.collect()))
    >>> ssc.start()
    >>> ssc.stop(stopSparkContext=False, stopGraceFully=True)
    >>> sorted(counts)
    [('be', 2), ('not', 1), ('or', 1), ('to', 2)]
    """

    driver_only = True
    _active: ClassVar[StreamingContext | None] = None
    _resuming: ClassVar[Path | None] = None  # the checkpoint directory, while `getOrCreate` runs its function

    def __init__(self, sparkContext: SparkContext, batchDuration: float) -> None:
        if not isinstance(sparkContext, SparkContext):
            raise TypeError(
                f"A SparkContext is needed, such as spark.sparkContext, not a {type(sparkContext).__name__}."
            )
        require(batchDuration >= 0.001, f"batchDuration is in seconds, and at least 0.001, not {batchDuration}.")
        self.sparkContext = self._sc = sparkContext
        self.interval = round(float(batchDuration), 3)
        self.loop = Loop(sparkContext, self.interval)
        self._state: Literal["new", "started", "stopped"] = "new"
        if self._resuming is not None:
            self.checkpoint(self._resuming)
            self.loop.restores_checkpoint = True

    @classmethod
    def getOrCreate(cls, checkpointPath: Path, setupFunc: Callable[[], StreamingContext]) -> StreamingContext:
        """The context that `setupFunc` makes. If the directory has a checkpoint, the context goes on from there.

        A checkpoint holds no code, so unlike in Spark the function is always called.
        """
        StreamingContext._resuming = checkpointPath  # before it is made, since the function may start it too
        try:
            context = setupFunc()
        finally:
            StreamingContext._resuming = None
        if not isinstance(context, StreamingContext) or not context.loop.restores_checkpoint:
            raise TypeError(f"setupFunc must make and return a new StreamingContext, not {context!r}.")
        return context

    @classmethod
    def getActive(cls) -> StreamingContext | None:
        """The context that is running, if there is one."""
        if cls._active is None or cls._active.loop.ended.is_set():
            return None
        return cls._active

    @classmethod
    def getActiveOrCreate(
        cls, checkpointPath: Path | None, setupFunc: Callable[[], StreamingContext]
    ) -> StreamingContext:
        """The context that is running, or else a new one as from `getOrCreate`. With no path, it has no checkpoint."""
        active = cls.getActive()
        if active is not None:
            return active
        if checkpointPath is None:
            return setupFunc()
        return cls.getOrCreate(checkpointPath, setupFunc)

    def checkpoint(self, directory: Path) -> None:
        """Save the state and the sources' positions there after each batch, for `getOrCreate`."""
        self.require_new()
        if not self.loop.restores_checkpoint:  # or else `getOrCreate` has named it
            self.loop.checkpoint = Checkpoint(self.sparkContext, directory)

    def remember(self, duration: float) -> None:
        """Keep each batch's RDDs for that long, so that `DStream.slice` can give them."""
        self.loop.batches_remembered = round(duration / self.interval)

    def batches_in(self, duration: float, name: str, step: int = 1) -> int:
        """A duration as a number of batches, which must be a multiple of `step`. `name` is for the error."""
        count = round(duration / self.interval)
        is_multiple = count > 0 and count % step == 0 and abs(count * self.interval - duration) < 1e-4
        require(is_multiple, f"{name} must be a multiple of {step * self.interval:g} seconds, but is {duration}.")
        return count

    def require_new(self) -> None:
        """Check that the context has not been started or stopped, and so can still be changed."""
        if self._state != "new":
            raise SparkException(
                f"This StreamingContext has been {self._state}. To change or run it again, make another."
            )

    # Running

    def start(self) -> None:
        """Start running batches, in a thread of their own. Only one context may run at a time."""
        self.require_new()
        if not self.loop.outputs:
            raise InputError("No output operations registered, so nothing to execute. Call pprint() or foreachRDD().")
        if self.getActive():
            raise SparkException("Only one StreamingContext may run at a time. Stop the other first.")
        self.loop.start()
        self._state = "started"
        StreamingContext._active = self
        atexit.register(self._at_exit)

    def _at_exit(self) -> None:
        is_graceful = self.sparkContext.conf.parsed("spark.streaming.stopGracefullyOnShutdown", parse_boolean)
        self.stop(stopSparkContext=False, stopGraceFully=is_graceful)

    def awaitTermination(self, timeout: float | None = None) -> None:
        """Wait until the context stops, or for `timeout` seconds. If a batch failed, its error is raised here."""
        self.awaitTerminationOrTimeout(timeout)

    def awaitTerminationOrTimeout(self, timeout: float | None) -> bool:
        """Wait as `awaitTermination` does, and return whether the context has stopped."""
        if self._state == "new":
            raise SparkException(
                "This StreamingContext has not been started, so it would never end. Call start() first."
            )
        has_ended = self.loop.ended.wait(timeout)
        error = self.loop.error
        if has_ended and error:
            self.loop.error = None  # so that `stop` does not report it again
            raise error
        return has_ended

    def stop(self, stopSparkContext: bool = True, stopGraceFully: bool = False) -> None:
        """Stop running batches, and by default stop the SparkContext too.

        A graceful stop first processes all that has been received. Otherwise the running batch is cancelled.
        """
        was_started = self._state != "new"
        self._state = "stopped"
        atexit.unregister(self._at_exit)
        if was_started:
            self.loop.stop(stopGraceFully)
        else:
            self.loop.ended.set()
        if self.loop.error:
            print(f"The stream had failed:\n{UserTraceback.of(self.loop.error)}", file=sys.stderr)
        if stopSparkContext:
            self.sparkContext.stop()

    # Sources

    def queueStream(
        self, rdds: Iterable[sources.QueueItem], oneAtATime: bool = True, default: sources.QueueItem | None = None
    ) -> DStream:
        """A stream with a batch for each RDD or list in `rdds`, or with all that are waiting unless `oneAtATime`.

        When none is left, each batch is `default`. If `rdds` is a list, what is appended to it later is taken too.
        """
        queue = rdds if isinstance(rdds, list) else list(rdds)
        return DStream(self, sources.Queue(self.sparkContext, queue, oneAtATime, default))

    def socketTextStream(self, hostname: str, port: int, storageLevel: StorageLevel | None = None) -> DStream:
        """A stream of the lines that a TCP server sends. They wait in the driver, so `storageLevel` has no effect."""
        return DStream(self, SocketLines(self.sparkContext, hostname, port))

    def textFileStream(self, directory: Path) -> DStream:
        """A stream of the lines of the files that appear in a directory after the start. Move each one there whole."""
        return DStream(self, sources.Directory(self.sparkContext, directory, partial(read_lines, True, None)))

    def binaryRecordsStream(self, directory: Path, recordLength: int) -> DStream:
        """Like `textFileStream`, for files of records that are each `recordLength` bytes."""
        require(recordLength > 0, f"recordLength must be at least 1, not {recordLength}.")
        return DStream(self, sources.Directory(self.sparkContext, directory, partial(fixed_records, recordLength)))

    def redisStream(self, url: str, key: str, field: str | None = None, start: str = "earliest") -> DStream:
        """A stream of a Redis Stream's entries, each as a dictionary, or as the text of one `field`.

        `start` is "earliest", "latest", or the id of the entry after which to begin.
        """
        return DStream(self, sources.RedisStream(self.sparkContext, url, key, field, start))

    def transform(self, dstreams: Sequence[DStream], transformFunc: Callable[[list[RDD]], RDD]) -> DStream:
        """A stream whose RDD for each batch is `transformFunc(a list of those streams' RDDs)`."""
        parents = [dstream.stream for dstream in dstreams]
        return DStream(self, Transformed(parents, lambda _batch, *rdds: transformFunc(list(rdds))))

    def union(self, *dstreams: DStream) -> DStream:
        """A stream with the records of all those streams, which must have the same slide duration."""
        require(dstreams, "A union takes at least one stream.")
        return self.transform(dstreams, self.sparkContext.union)

    addStreamingListener = unsupported("A streaming listener")
