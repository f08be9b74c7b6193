"""StreamingContext: where a program's streams start, and what runs them."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from engine.api.context import SparkContext
from engine.api.rdd.rdd import RDD
from engine.api.reading import fixed_records
from engine.core.callsite import UserTraceback
from engine.core.conf import boolean
from engine.core.errors import SparkException, require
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
    """Describe the streams and their outputs, and then `start()`. Durations are in seconds."""

    driver_only = True
    _active: ClassVar[StreamingContext | None] = None
    _resuming: ClassVar[Path | None] = None

    def __init__(self, sparkContext: SparkContext, batchDuration: float) -> None:
        if not isinstance(sparkContext, SparkContext):
            raise TypeError(
                f"A SparkContext is needed, such as spark.sparkContext, not a {type(sparkContext).__name__}."
            )
        require(batchDuration >= 0.001, f"batchDuration is in seconds, and at least 0.001, not {batchDuration}.")
        self.sparkContext = self._sc = sparkContext
        self.interval = round(float(batchDuration), 3)
        self.loop, self._state = Loop(sparkContext, self.interval), "new"
        if self._resuming is not None:
            self.checkpoint(self._resuming)
            self.loop.restores = True

    @classmethod
    def getOrCreate(cls, checkpointPath: Path, setupFunc: Callable[[], StreamingContext]) -> StreamingContext:
        """The context that `setupFunc` makes. If there is a checkpoint, it will go on from there.

        A checkpoint holds no code, so unlike in Spark the function is always called.
        """
        StreamingContext._resuming = checkpointPath  # before it is made, since the function may start it too
        try:
            made = setupFunc()
        finally:
            StreamingContext._resuming = None
        if not isinstance(made, StreamingContext) or not made.loop.restores:
            raise TypeError(f"setupFunc must make and return a new StreamingContext, not {made!r}.")
        return made

    @classmethod
    def getActive(cls) -> StreamingContext | None:
        return cls._active if cls._active and not cls._active.loop.ended.is_set() else None

    @classmethod
    def getActiveOrCreate(
        cls, checkpointPath: Path | None, setupFunc: Callable[[], StreamingContext]
    ) -> StreamingContext:
        return cls.getActive() or (
            setupFunc() if checkpointPath is None else cls.getOrCreate(checkpointPath, setupFunc)
        )

    def checkpoint(self, directory: Path) -> None:
        """Save the state and the sources' positions there after each batch, for `getOrCreate`."""
        self.require_new()
        if not self.loop.restores:  # or else `getOrCreate` has named it
            self.loop.checkpoint = Checkpoint(self.sparkContext, directory)

    def remember(self, duration: float) -> None:
        """Keep each RDD for that long, for `slice`."""
        self.loop.remembers = round(duration / self.interval)

    def batches_in(self, duration: float, name: str, step: int = 1) -> int:
        count = round(duration / self.interval)
        is_multiple = count > 0 and count % step == 0 and abs(count * self.interval - duration) < 1e-4
        require(is_multiple, f"{name} must be a multiple of {step * self.interval:g} seconds, but is {duration}.")
        return count

    def require_new(self) -> None:
        if self._state != "new":
            raise SparkException(
                f"This StreamingContext has been {self._state}. To change or run it again, make another."
            )

    # Running

    def start(self) -> None:
        self.require_new()
        require(
            self.loop.outputs, "No output operations registered, so nothing to execute. Call pprint() or foreachRDD()."
        )
        if self.getActive():
            raise SparkException("Only one StreamingContext may run at a time. Stop the other first.")
        self.loop.start()
        self._state, StreamingContext._active = "started", self
        atexit.register(self._at_exit)

    def _at_exit(self) -> None:
        self.stop(False, self.sparkContext.conf.parsed("spark.streaming.stopGracefullyOnShutdown", boolean))

    def awaitTermination(self, timeout: float | None = None) -> None:
        self.awaitTerminationOrTimeout(timeout)

    def awaitTerminationOrTimeout(self, timeout: float | None) -> bool:
        """Whether it has stopped. A batch that fails stops it, and its error is raised here."""
        if self._state == "new":
            raise SparkException(
                "This StreamingContext has not been started, so it would never end. Call start() first."
            )
        has_ended = self.loop.ended.wait(timeout)
        if has_ended and (error := self.loop.error):
            self.loop.error = None
            raise error
        return has_ended

    def stop(self, stopSparkContext: bool = True, stopGraceFully: bool = False) -> None:
        """Gracefully, all that has been received is processed first. Otherwise the running batch is cancelled."""
        was_started, self._state = self._state != "new", "stopped"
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

    def queueStream(self, rdds: Sequence[Any], oneAtATime: bool = True, default: Any = None) -> DStream:
        """A batch from each RDD or list, and then from `default`. What is appended later is taken too."""
        return DStream(
            self, sources.Queue(self.sparkContext, rdds if isinstance(rdds, list) else list(rdds), oneAtATime, default)
        )

    def socketTextStream(self, hostname: str, port: int, storageLevel: StorageLevel | None = None) -> DStream:
        """The lines that a server sends. They wait in the driver, so they need no storage level."""
        return DStream(self, SocketLines(self.sparkContext, hostname, port))

    def textFileStream(self, directory: Path) -> DStream:
        """The lines of the files that appear there from now on."""
        return DStream(self, sources.Directory(self.sparkContext, directory, partial(read_lines, True, None)))

    def binaryRecordsStream(self, directory: Path, recordLength: int) -> DStream:
        require(recordLength > 0, f"recordLength must be at least 1, not {recordLength}.")
        return DStream(self, sources.Directory(self.sparkContext, directory, partial(fixed_records, recordLength)))

    def redisStream(self, url: str, key: str, field: str | None = None, start: str = "earliest") -> DStream:
        """A Redis Stream's entries, as dictionaries or as one field's text. `start` may be "latest", or an id."""
        return DStream(self, sources.RedisStream(self.sparkContext, url, key, field, start))

    def transform(self, dstreams: Sequence[DStream], transformFunc: Callable[[list[RDD]], RDD]) -> DStream:
        return DStream(self, Transformed([it.stream for it in dstreams], lambda _, *rdds: transformFunc(list(rdds))))

    def union(self, *dstreams: DStream) -> DStream:
        require(dstreams, "A union takes at least one stream.")
        return self.transform(dstreams, self.sparkContext.union)

    addStreamingListener = unsupported("A streaming listener")
