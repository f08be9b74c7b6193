"""The thread that runs one batch after another."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.api.local_properties import InheritableThread
from engine.api.rdd.rdd import RDD
from engine.core.callsite import CallSite, work_for
from engine.core.events.driver import BatchEnded
from engine.core.traversal import parents_first
from engine.storage.store import new_token
from engine.streaming.backpressure import Backpressure
from engine.streaming.checkpoint import Checkpoint
from engine.streaming.sources import Source
from engine.streaming.streams import Stream

LONGEST_LINEAGE = 10  # without a checkpoint directory, a state's is cut after so many of its RDDs


class Output(NamedTuple):
    stream: Stream
    function: Callable[[datetime, RDD], object]
    site: CallSite


class Loop:
    def __init__(self, sc: SparkContext, interval: float) -> None:
        self.sc, self.interval = sc, interval
        self.outputs: list[Output] = []
        self.checkpoint: Checkpoint | None = None
        self.restores, self.saves_every, self.remembers = False, 1, 0
        self.error: BaseException | None = None
        self.ended = threading.Event()
        self._batch = self._zero = (
            0  # the last batch that is done, and the tick of the clock at which 0 would have been
        )
        self._stopping, self._is_graceful, self._tag = threading.Event(), False, f"stream-{new_token()}"
        self._thread = InheritableThread(self._run, name="stream", daemon=True)

    def time_of(self, batch: int) -> datetime:
        """When it was due."""
        return datetime.fromtimestamp(round((self._zero + batch) * self.interval, 3))

    def start(self) -> None:
        root = Stream([output.stream for output in self.outputs], 1)
        self._streams = list(parents_first(root, lambda stream: stream.parents))[:-1]
        self._sources = [stream for stream in self._streams if isinstance(stream, Source)]
        self._pressure = Backpressure(self.sc.conf, self.interval)
        if self.checkpoint and self.restores:
            self._batch = self.checkpoint.restore(self._streams, self.interval)
        for source in self._sources:
            source.open()
        self._save()  # so that a restart finds where the sources began
        self._zero = int(time.time() / self.interval) - self._batch
        self._thread.start()

    def stop(self, is_graceful: bool) -> None:
        self._is_graceful = is_graceful
        self._stopping.set()
        if threading.current_thread() is not self._thread:
            while not self.ended.wait(0.05):
                if not is_graceful:
                    self.sc.cancelJobsWithTag(self._tag)

    def _run(self) -> None:
        self.sc.addJobTag(self._tag)
        try:
            while not self._stopping.wait(max(0, (self._zero + self._batch + 1) * self.interval - time.time())):
                self._run_batch(self._batch + 1)
            if self._is_graceful:
                self._finish()
        except BaseException as error:
            was_cut_short = self._stopping.is_set() and not self._is_graceful
            self.error = None if was_cut_short or self.sc is not SparkContext._active_spark_context else error
        finally:
            for source in self._sources:
                source.close()
            for stream in self._streams:
                stream.rdds.clear()
            self.ended.set()

    def _finish(self) -> None:
        """What has been received goes through, without waiting for the clock, until every output has seen it."""
        for source in self._sources:
            source.stop_receiving()
        self._run_batch(self._batch + 1)
        while any(source.is_holding() for source in self._sources):
            self._run_batch(self._batch + 1, [source for source in self._sources if source.is_holding()])
        for _ in range(max(-self._batch % output.stream.slide for output in self.outputs)):
            self._run_batch(self._batch + 1, [])
        self._save()

    def _run_batch(self, batch: int, read: Sequence[Source] | None = None) -> None:
        started, due, first_job = time.time(), self.time_of(batch), self.sc.runtime.jobs_started
        self.sc.setJobDescription(f"Batch {batch}")
        taken = []
        for source in self._sources:
            work_for(source.site)
            taken.append(source.take(self._pressure.limit) if read is None or source in read else source.nothing())
            source.receive(batch, taken[-1].rdd)
        for stream in self._streams:
            if batch % stream.slide == 0:
                rdd = stream.rdd(batch)
                if stream.has_state and not self.checkpoint and batch % (LONGEST_LINEAGE * stream.slide) == 0:
                    rdd.localCheckpoint()
                    rdd.count()
        for stream, function, site in self.outputs:
            if batch % stream.slide == 0:
                work_for(site)
                function(due, stream.rdd(batch))
        self._batch = batch
        if batch % self.saves_every == 0:
            self.sc.setJobDescription(f"Checkpoint after batch {batch}")
            self._save()
        for stream in self._streams:
            stream.forget_before(batch + 1 - self.remembers)
        seconds, was_held_back = time.time() - started, any(it.has_more for it in taken)
        self._pressure.note(max(it.records for it in taken), seconds, was_held_back)
        self.sc.runtime.record(
            BatchEnded(
                batch=batch,
                due=due.timestamp(),
                interval=self.interval,
                records=sum(it.records for it in taken),
                delay=max(0.0, started - due.timestamp()),
                seconds=seconds,
                held_back=was_held_back,
                first_job=first_job,
                jobs=self.sc.runtime.jobs_started - first_job,
            )
        )

    def _save(self) -> None:
        if self.checkpoint:
            self.checkpoint.save(self._batch, self._streams, self.interval)
