"""A streaming query that has been started."""

from __future__ import annotations

import atexit
import itertools
import threading
import time
import uuid
from collections import deque
from typing import TYPE_CHECKING, Any

from engine.api.context import SparkContext
from engine.api.local_properties import InheritableThread
from engine.core.callsite import call_site, work_for
from engine.core.errors import SparkException
from engine.core.events.driver import BatchEnded
from engine.sql.errors import PySparkValueError, StreamingQueryException
from engine.sql.streaming import listener as events
from engine.sql.streaming.batches import MicroBatches
from engine.sql.streaming.checkpoint import Planned
from engine.sql.streaming.loop import Loop, Trigger
from engine.sql.streaming.progress import StreamingQueryProgress, as_text, progress_of

if TYPE_CHECKING:
    from engine.sql.streaming.manager import StreamingQueryManager

__all__ = ["StreamingQuery"]

PROGRESS_KEPT = 100
_recorded_batches = itertools.count(1)  # of all the application's queries


def _now_as_text() -> str:
    return as_text(time.time_ns() // 1000)


def checked_timeout(timeout: float | None) -> float | None:
    if timeout is not None and (not isinstance(timeout, int | float) or timeout <= 0):
        raise PySparkValueError(f"[VALUE_NOT_POSITIVE] A timeout is a positive number of seconds, not {timeout!r}.")
    return timeout


class StreamingQuery:
    """What `writeStream.start()` returns. It runs on a thread of its own, until it is stopped or a batch fails."""

    driver_only = True

    def __init__(
        self, manager: StreamingQueryManager, batches: MicroBatches, name: str | None, trigger: Trigger, is_kept: bool
    ) -> None:
        """`is_kept` says that the checkpoint is the program's, and not a temporary one."""
        self.id = batches.checkpoint.query_id  # the same after a restart from the checkpoint
        self.runId = str(uuid.uuid4())
        self.name = name
        self._manager = manager
        self._context = manager.session.sparkContext
        self._batches = batches
        self._trigger = trigger
        self._is_kept = is_kept
        self._ids = uuid.UUID(self.id), uuid.UUID(self.runId)
        self._loop = Loop(batches, trigger, self._run_batch, self._report_idle)
        self._progress: deque[StreamingQueryProgress] = deque(maxlen=PROGRESS_KEPT)
        self._last_started = 0.0
        self._error: StreamingQueryException | None = None
        self._ended = threading.Event()
        self._site = call_site()
        self._thread = InheritableThread(self._run, name=f"stream {name or self.id}", daemon=True)

    @property
    def isActive(self) -> bool:
        """Whether it has neither been stopped nor failed."""
        return not self._ended.is_set()

    @property
    def status(self) -> dict[str, Any]:
        """What it is doing now: a `message`, `isDataAvailable` and `isTriggerActive`."""
        message = "Processing new data" if self._loop.is_in_batch else "Waiting for data to arrive"
        if not self.isActive:
            message = f"Terminated with exception: {self._error}" if self._error else "Stopped"
        has_rows = self.isActive and self._loop.has_new_rows
        return {"message": message, "isDataAvailable": has_rows, "isTriggerActive": self._loop.is_in_batch}

    @property
    def recentProgress(self) -> list[StreamingQueryProgress]:
        """That of each of the last hundred batches."""
        return list(self._progress)

    @property
    def lastProgress(self) -> StreamingQueryProgress | None:
        """That of the last batch, if there has been one."""
        return self._progress[-1] if self._progress else None

    def exception(self) -> StreamingQueryException | None:
        """The error that ended it, if one did."""
        return self._error

    def awaitTermination(self, timeout: float | None = None) -> bool | None:
        """Wait until it ends, and raise its error if it failed. With a timeout in seconds, say whether it has ended."""
        has_ended = self._ended.wait(checked_timeout(timeout))
        self._raise_any_error()
        return None if timeout is None else has_ended

    def processAllAvailable(self) -> None:
        """Wait until all the rows that have come are in the sink. It is for tests, since rows may never stop coming."""
        self._loop.wait_until_caught_up()
        self._raise_any_error()

    def stop(self) -> None:
        """End it now. A batch that this cuts short is run again after a restart from the checkpoint."""
        self._loop.ask_to_stop()
        if threading.current_thread() is not self._thread:
            while not self._ended.wait(0.05):  # again and again, since the running batch may start more jobs
                self._context.cancelJobsWithTag(self.runId)

    def explain(self, extended: bool = False) -> None:
        """Print the plan of the last batch."""
        if frame := self._batches.last_frame:
            frame.explain(extended)
        else:
            print("No physical plan. Waiting for data.")

    def __repr__(self) -> str:
        return f"<StreamingQuery {self.name or self.id}, {'active' if self.isActive else 'ended'}>"

    def _raise_any_error(self) -> None:
        if self._error:
            raise self._error

    def _start(self) -> None:
        self._manager.announce("onQueryStarted", events.QueryStartedEvent(*self._ids, self.name, _now_as_text()))
        atexit.register(self.stop)
        self._thread.start()

    # On its own thread

    def _run(self) -> None:
        work_for(self._site)
        try:
            self._context.addJobTag(self.runId)
            self._manager.session.conf.take_effect()
            self._loop.run()
        except BaseException as error:
            if not self._loop.is_stopping and self._context is SparkContext._active_spark_context:
                cause = error if isinstance(error, SparkException) else f"{type(error).__name__}: {error}"
                self._error = StreamingQueryException(
                    f"[STREAM_FAILED] The query {self.name or self.id} failed: {cause}"
                )
                self._error.__cause__ = error
        finally:
            self._end()

    def _end(self) -> None:
        try:
            self._batches.close()
            if not self._is_kept:
                self._batches.checkpoint.directory.remove()
            text, condition = (str(self._error), self._error.getCondition()) if self._error else (None, None)
            self._manager.announce("onQueryTerminated", events.QueryTerminatedEvent(*self._ids, text, condition))
        finally:
            atexit.unregister(self.stop)
            self._ended.set()
            self._loop.ended()
            self._manager.note_ended(self)

    def _report_idle(self) -> None:
        if self._context is not SparkContext._active_spark_context:
            self._loop.ask_to_stop()
        else:
            self._manager.announce("onQueryIdle", events.QueryIdleEvent(*self._ids, _now_as_text()))

    def _run_batch(self, planned: Planned, due: float, is_held_back: bool) -> None:
        runtime = self._context.runtime
        started, first_job = time.time(), runtime.jobs_started
        self._context.setJobDescription(f"Batch {planned.batch} of {self.name or 'a stream'}")
        outcome = self._batches.run(planned)
        seconds = time.time() - started
        since_last = self._last_started and started - self._last_started
        self._last_started = started
        names = {"id": self.id, "runId": self.runId, "name": self.name}
        progress = progress_of(self._batches, outcome, names, seconds, since_last)
        self._progress.append(progress)
        states = progress.stateOperators
        runtime.record(
            BatchEnded(
                batch=next(_recorded_batches),
                due=due,
                interval=self._trigger.interval,
                records=progress.numInputRows,
                delay=max(0.0, started - due),
                seconds=seconds,
                held_back=is_held_back,
                first_job=first_job,
                jobs=runtime.jobs_started - first_job,
                query=self.name or self.id[:8],
                query_batch=planned.batch,
                watermark=planned.watermark / 1e6 or None,
                state_rows=sum(state.numRowsTotal for state in states) if states else None,
                state_size=sum(state.memoryUsedBytes for state in states),
                late_rows=sum(state.numRowsDroppedByWatermark for state in states),
            )
        )
        self._manager.announce("onQueryProgress", events.QueryProgressEvent(progress))
