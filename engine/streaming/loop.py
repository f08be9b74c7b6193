"""The thread on the driver that runs one batch after another. `Loop._run_batch` has the steps of a batch."""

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
from engine.streaming.sources import Source, Taken
from engine.streaming.streams import Stream

LONGEST_LINEAGE = 10  # without a checkpoint directory, a state's lineage is cut after so many of its RDDs


class Output(NamedTuple):
    """A call of `foreachRDD`. Only the streams that lead to an output are computed."""

    stream: Stream
    function: Callable[[datetime, RDD], object]
    site: CallSite


class Loop:
    """Batches are numbered from 1, and one is due at each multiple of the interval. A late one starts at once."""

    def __init__(self, sc: SparkContext, interval: float) -> None:
        self.sc = sc
        self.interval = interval  # in seconds

        # The program sets these before the start.
        self.outputs: list[Output] = []
        self.checkpoint: Checkpoint | None = None
        self.restores_checkpoint = False
        self.batches_per_checkpoint = 1
        self.batches_remembered = 0  # beyond those that windows and states need

        self.ended = threading.Event()
        self.error: BaseException | None = None  # what ended it, if a batch failed

        self._last_batch = 0  # the last that is done
        self._first_tick = 0  # when batch 0 would have been due, in intervals since 1970
        self._stopping = threading.Event()
        self._is_graceful = False
        self._job_tag = f"stream-{new_token()}"
        self._thread = InheritableThread(self._run, name="stream", daemon=True)

    def time_of(self, batch: int) -> datetime:
        """When that batch is due."""
        return datetime.fromtimestamp(round(self._due_at(batch), 3))

    def _due_at(self, batch: int) -> float:
        return (self._first_tick + batch) * self.interval

    # On the program's thread

    def start(self) -> None:
        self._streams = _streams_leading_to(self.outputs)
        self._sources = [stream for stream in self._streams if isinstance(stream, Source)]
        self._backpressure = Backpressure(self.sc.conf, self.interval)
        if self.checkpoint and self.restores_checkpoint:
            self._last_batch = self.checkpoint.restore(self._streams, self.interval)
        for source in self._sources:
            source.open()
        self._save_checkpoint()  # so that a restart finds where the sources began
        self._first_tick = int(time.time() / self.interval) - self._last_batch
        self._thread.start()

    def stop(self, is_graceful: bool) -> None:
        """Ask the loop to end, and wait until it has. An output's function may call this too, and does not wait."""
        self._is_graceful = is_graceful
        self._stopping.set()
        if threading.current_thread() is self._thread:
            return
        while not self.ended.wait(0.05):
            if not is_graceful:  # again and again, since the running batch may start more jobs
                self.sc.cancelJobsWithTag(self._job_tag)

    # On the loop's thread

    def _run(self) -> None:
        self.sc.addJobTag(self._job_tag)
        try:
            while self._wait_for_next_batch():
                self._run_batch(reading=self._sources)
            if self._is_graceful:
                self._drain()
        except BaseException as error:
            was_cancelled = self._stopping.is_set() and not self._is_graceful
            context_has_stopped = self.sc is not SparkContext._active_spark_context
            if not was_cancelled and not context_has_stopped:
                self.error = error
        finally:
            for source in self._sources:
                source.close()
            for stream in self._streams:
                stream.rdds.clear()
            self.ended.set()

    def _wait_for_next_batch(self) -> bool:
        """False if the loop is asked to stop before then."""
        seconds_left = max(0, self._due_at(self._last_batch + 1) - time.time())
        return not self._stopping.wait(seconds_left)

    def _drain(self) -> None:
        """Run batches, without waiting for the clock, until every output has seen all that was received."""
        for source in self._sources:
            source.stop_receiving()
        self._run_batch(reading=self._sources)
        while holding := [source for source in self._sources if source.is_holding()]:
            self._run_batch(reading=holding)
        # A window gives its output only once in each slide, so empty batches follow until every one has.
        batches_left = max(-self._last_batch % output.stream.slide for output in self.outputs)
        for _ in range(batches_left):
            self._run_batch(reading=[])
        self._save_checkpoint()

    def _run_batch(self, reading: Sequence[Source]) -> None:
        """Run the next batch. Sources that it is not `reading` give it no records."""
        batch = self._last_batch + 1
        due = self.time_of(batch)
        started = time.time()
        first_job = self.sc.runtime.jobs_started
        self.sc.setJobDescription(f"Batch {batch}")

        inputs = self._take_records(batch, reading)
        self._define_rdds(batch)
        self._run_outputs(batch)
        self._last_batch = batch
        if batch % self.batches_per_checkpoint == 0:
            self.sc.setJobDescription(f"Checkpoint after batch {batch}")
            self._save_checkpoint()
        for stream in self._streams:
            stream.forget_before(batch + 1 - self.batches_remembered)

        seconds = time.time() - started
        was_held_back = any(taken.has_more for taken in inputs)
        self._backpressure.update(max(taken.records for taken in inputs), seconds, was_held_back)
        self.sc.runtime.record(
            BatchEnded(
                batch=batch,
                due=due.timestamp(),
                interval=self.interval,
                records=sum(taken.records for taken in inputs),
                delay=max(0.0, started - due.timestamp()),
                seconds=seconds,
                held_back=was_held_back,
                first_job=first_job,
                jobs=self.sc.runtime.jobs_started - first_job,
            )
        )

    def _take_records(self, batch: int, reading: Sequence[Source]) -> list[Taken]:
        inputs = []
        for source in self._sources:
            work_for(source.site)
            taken = source.take(self._backpressure.limit) if source in reading else source.nothing()
            source.remember(batch, taken.rdd)
            inputs.append(taken)
        return inputs

    def _define_rdds(self, batch: int) -> None:
        """Give every stream that is due its RDD, even if no output reads it in this batch, since a window may later."""
        for stream in self._streams:
            if not stream.is_due(batch):
                continue
            rdd = stream.rdd(batch)
            if stream.has_state and not self.checkpoint and batch % (LONGEST_LINEAGE * stream.slide) == 0:
                rdd.localCheckpoint()
                rdd.count()  # a checkpoint is made by the next job

    def _run_outputs(self, batch: int) -> None:
        for output in self.outputs:
            if output.stream.is_due(batch):
                work_for(output.site)
                output.function(self.time_of(batch), output.stream.rdd(batch))

    def _save_checkpoint(self) -> None:
        if self.checkpoint:
            self.checkpoint.save(self._last_batch, self._streams, self.interval)


def _streams_leading_to(outputs: list[Output]) -> list[Stream]:
    """Each comes after its parents. The order is the same in every run of a program, and checkpoints rely on that."""
    above_all = Stream([output.stream for output in outputs], slide=1)
    return [stream for stream in parents_first(above_all, lambda stream: stream.parents) if stream is not above_all]
