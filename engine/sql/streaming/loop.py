"""The thread on the driver that looks for new rows, and runs one micro-batch after another."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from engine.sql.streaming.batches import MicroBatches
from engine.sql.streaming.checkpoint import Planned
from engine.sql.streaming.sources.source import Offset

# The longer a stream has been idle, the less often its sources are asked.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 0.25
_TIMEOUT_CHECKS = 1  # seconds between the batches that only look for timeouts by the clock
_IDLE_EVENTS = 10  # seconds


class Trigger(NamedTuple):
    interval: float = 0  # in seconds. With 0, a batch starts as soon as there are rows
    is_once: bool = False  # one batch, of all that there is
    is_available_now: bool = False  # all that there is, in as many batches as the sources' limits call for


class Loop:
    def __init__(
        self,
        batches: MicroBatches,
        trigger: Trigger,
        run_batch: Callable[[Planned, float, bool], None],
        report_idle: Callable[[], None],
    ) -> None:
        """`run_batch` is also given when the batch was due, and whether it leaves rows waiting."""
        self._batches = batches
        self._trigger = trigger
        self._run_batch = run_batch
        self._report_idle = report_idle
        self.is_stopping = False
        self.is_in_batch = False
        self.has_new_rows = False
        self._changed = threading.Condition()  # it guards the rest
        self._has_ended = False
        self._waiting_since = 0.0  # when somebody last began to wait for it to catch up
        self._caught_up_as_of = 0.0

    # On other threads

    def ask_to_stop(self) -> None:
        with self._changed:
            self.is_stopping = True
            self._changed.notify_all()

    def wait_until_caught_up(self) -> None:
        with self._changed:
            self._waiting_since = asked = time.monotonic()
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._has_ended or self._caught_up_as_of >= asked)

    # On its own

    def run(self) -> None:
        unfinished = self._batches.unfinished()
        if unfinished:
            self._run(unfinished, time.time(), False)
        if self._trigger.is_once:
            if not unfinished:
                latest = self._batches.latest_offsets()
                self._run_if_needed(latest, latest, time.time())
        elif self._trigger.is_available_now:
            latest = self._batches.latest_offsets()
            while not self.is_stopping and self._run_if_needed(self._batches.limited(latest), latest, time.time()):
                pass
        else:
            self._run_until_stopped()

    def ended(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _run_until_stopped(self) -> None:
        batches, interval = self._batches, self._trigger.interval
        follows_clock = any(operator.follows_clock for operator in batches.plan.operators)
        due = last_batch = last_event = time.time()
        while not self.is_stopping:
            looked = time.monotonic()
            latest = batches.latest_offsets()
            if self._run_if_needed(batches.limited(latest), latest, due):
                last_batch = last_event = time.time()
                pause = 0.0
            else:
                if follows_clock and batches.committed.batch >= 0 and time.time() > last_batch + _TIMEOUT_CHECKS:
                    self._run(batches.log(latest), due, False)
                    last_batch = time.time()
                if time.time() > last_event + _IDLE_EVENTS:
                    self._report_idle()
                    last_event = time.time()
                with self._changed:
                    self._caught_up_as_of = looked
                    self._changed.notify_all()
                pause = min(_SHORTEST_PAUSE + (time.time() - last_batch) / 20, _LONGEST_PAUSE)
            due = _next_tick(due, interval) if interval else time.time() + pause
            self._wait_until(due)
            due = min(due, time.time())

    def _wait_until(self, moment: float) -> None:
        def is_woken() -> bool:
            return self.is_stopping or (not self._trigger.interval and self._waiting_since > self._caught_up_as_of)

        with self._changed:
            self._changed.wait_for(is_woken, moment - time.time())

    def _run_if_needed(self, ends: list[Offset], latest: list[Offset], due: float) -> bool:
        """A batch with no rows is needed once the watermark has moved, to close the windows that it has passed."""
        self.has_new_rows = ends != self._batches.committed.ends
        if not (self.has_new_rows or self._batches.has_windows_to_close or self._batches.needs_first_batch):
            return False
        self._run(self._batches.log(ends), due, ends != latest)
        return True

    def _run(self, planned: Planned, due: float, is_held_back: bool) -> None:
        self.is_in_batch = True
        try:
            self._run_batch(planned, due, is_held_back)
        finally:
            self.is_in_batch = False


def _next_tick(last: float, interval: float) -> float:
    """Batches are due at the multiples of the interval. Those that a long batch has overrun become one."""
    after = max(last + 0.001, time.time() - interval)  # the last may be rounded to just before its own tick
    return (after // interval + 1) * interval
