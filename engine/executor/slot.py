"""A slot: claims tasks from the board, one at a time, and supervises the runners that run them.

It never unpickles anything, and no user's code can hold it up, so it can always beat, cancel and enforce limits.
"""

import logging
import os
import signal
import threading
import time
from typing import Any

from redis import RedisError

from engine.core import settings
from engine.core.events import METRICS
from engine.core.messages.envelope import Envelope, MalformedMessage
from engine.core.messages.tasks import RUNNER_OUTCOMES, Outcome, RunnerReport, TaskIdentity
from engine.executor import registry
from engine.executor.child import Child
from engine.executor.forkserver import ForkServer
from engine.executor.pulse import Pulse, Roll, slot_name
from engine.executor.runners import Runners
from engine.scheduler.board import ORDERS, Board, Send, SlotOrders, SlotReport, bell
from engine.scheduler.board_state import HeldTask
from engine.storage.connection import connect, dedicated_connection

log = logging.getLogger(__name__)

# The seconds between a slot's checks of its runners and its bell, with a task and without.
BUSY_TICK = 0.1
IDLE_TICK = 0.5
BELL_TEST = 10  # the seconds after which a quiet bell's connection is tested
ERROR_LENGTH = 4_000  # of a task's error in history: its end
MAX_METRIC = 10**14  # the board's JSON keeps 14 digits

TaskKey = tuple[str, int, int]


def _key(task: HeldTask) -> TaskKey:
    return task["set"], task["partition"], task["attempt"]


class Slot:
    def __init__(self, pulse: Pulse, url: str, server: ForkServer) -> None:
        self.name = pulse.slot
        self._pulse = pulse
        self._lease = settings.slot_lease()
        self._board = Board(connect(url), worker=pulse.worker)
        self._runners = Runners(self._board.redis, url, server)
        self._suspended: dict[TaskKey, Child] = {}
        self._bell = connect(url, tested_after=BELL_TEST).pubsub(ignore_subscribe_messages=True)
        self._working = threading.Lock()
        self._joined = False
        self._has_orders = False
        self._next_tick = 0.0
        self._next_tidy = 0.0

    def serve(self, linger: float) -> None:
        """Run tasks until none has been left for `linger` seconds."""
        with self._working:
            try:
                self._join()
                with dedicated_connection(self._board.redis) as send:
                    self._serve(linger, send)
            except RedisError as error:
                self._start_over(error)

    def stand_by(self) -> None:
        """Keep the lease, for ever, while Celery has no work for this slot."""
        while True:
            if self._working.acquire(blocking=False):
                try:
                    self._join()
                    self._tick()
                except RedisError as error:
                    self._start_over(error)
                finally:
                    self._working.release()
            time.sleep(IDLE_TICK)

    def _join(self) -> None:
        if not self._joined:
            self._bell.subscribe(bell(self.name))
            self._board.join(self.name)
            self._pulse.note_alive()
            self._joined = True

    def _start_over(self, error: RedisError) -> None:
        if self._joined:
            log.warning("Slot %s lost Redis (%s), and will join again when it is back.", self.name, error)
        self._joined = False
        self._bell.reset()
        self._runners.end(self._runners.applications)
        while self._suspended:
            _, runner = self._suspended.popitem()
            runner.end()

    def _serve(self, linger: float, send: Send) -> None:
        report = None
        ticket = b""
        leave_at = time.monotonic() + linger
        while True:
            leaving = report is None and time.monotonic() >= leave_at
            task, new_ticket, retry_after = self._board.claim(self.name, report, leaving, send)
            if task:
                ticket = new_ticket or ticket
                report = self._run(task, ticket)
                leave_at = time.monotonic() + linger
            elif leaving:
                return
            else:
                report = None
                self._wait_for_bell(min(IDLE_TICK, leave_at - time.monotonic(), retry_after or IDLE_TICK))

    def _wait_for_bell(self, seconds: float) -> None:
        self._hear_bell(max(0.001, seconds))
        if self._has_orders or time.monotonic() >= self._next_tidy:
            self._tick()

    def _hear_bell(self, seconds: float = 0) -> None:
        while rung := self._bell.get_message(timeout=seconds):
            self._has_orders |= rung["data"] == ORDERS
            seconds = 0

    def _run(self, task: HeldTask, ticket: bytes) -> SlotReport:
        """Start or resume a task, and stay with it until it ends or must give way."""
        if runner := self._suspended.pop(_key(task), None):
            runner.resume()
        elif runner := self._runners.take(task["app"]):
            runner.send(TaskIdentity(task["number"], task["stage"], task["partition"], task["attempt"]), ticket)
        else:  # its application has ended
            return SlotReport("killed")
        try:
            report = self._supervise(runner)
        except RedisError:
            runner.end()
            raise
        if report.outcome == "suspended":
            runner.pause()
            self._suspended[_key(task)] = runner
        elif report.outcome in RUNNER_OUTCOMES:
            self._runners.give_back(task["app"], runner)
        else:
            runner.end()
        return report

    def _supervise(self, runner: Child) -> SlotReport:
        # A brief task is not held up by a tick that falls due, but a stream of them does not put it off for ever.
        tick_at = max(self._next_tick, min(time.monotonic(), self._next_tidy) + BUSY_TICK)
        while True:
            if time.monotonic() >= tick_at:
                orders = self._tick()
                tick_at = time.monotonic() + BUSY_TICK
                if broken := runner.broken_limit():
                    return _stopped("over_limit", f"The task {broken}")
                if orders and orders.kill:
                    return SlotReport("killed")
                if orders and orders.suspend:
                    return SlotReport("suspended")
            if message := runner.wait(tick_at - time.monotonic()):
                return _finished(message)
            if runner.exit_code is not None:
                # SIGKILL comes from outside. Any other death is the task's own doing, and counts as a failure.
                outcome: Outcome = "lost" if runner.exit_code == -signal.SIGKILL else "crashed"
                return _stopped(outcome, f"The task's process {runner.describe_exit()}.")

    def _tick(self) -> SlotOrders | None:
        """Keep the worker's lease, and fetch any orders. Most ticks do not call the board at all."""
        self._next_tick = time.monotonic() + BUSY_TICK
        self._pulse.note_alive()
        if roll := self._pulse.take_beat(self._lease):
            self._beat(roll)
        if time.monotonic() >= self._next_tidy:
            self._next_tidy = time.monotonic() + IDLE_TICK
            self._runners.tidy()
        self._hear_bell()
        if self._pulse.is_called() or self._has_orders:
            return self._fetch_orders()
        return None

    def _beat(self, roll: Roll) -> None:
        news = self._board.beat_worker([slot_name(self._pulse.worker, number) for number in roll.silent])
        self._pulse.forget(roll.silent)
        if news.slots < roll.alive:
            self._pulse.call_the_roll()
        for application in news.orphans:
            registry.release(self._board.redis, application, "its driver stopped answering")

    def _fetch_orders(self) -> SlotOrders:
        """It carries out those that are not about the running task."""
        self._has_orders = False
        orders = self._board.orders(self.name, self._runners.applications)
        if orders.die:  # staff have asked, to show a class a real failure
            os.kill(os.getpid(), signal.SIGKILL)
        self._runners.end(orders.ended_apps)
        for key in self._suspended.keys() - set(map(_key, orders.suspended)):
            self._suspended.pop(key).end()
        return orders


def _stopped(outcome: Outcome, reason: str) -> SlotReport:
    return SlotReport(outcome, reason.encode(), {"error": reason})


def _finished(message: Envelope) -> SlotReport:
    """A runner may say anything, so only what has the expected shape is passed on."""
    try:
        report = message.open(RunnerReport)
    except MalformedMessage:
        report = None
    if report is None or report.outcome not in RUNNER_OUTCOMES or not isinstance(report.metrics, dict):
        return _stopped("crashed", "The task's process sent a message that made no sense.")
    details: dict[str, Any] = {
        name: value
        for name, value in report.metrics.items()
        if name in METRICS and type(value) is int and 0 <= value < MAX_METRIC
    }
    if report.error:
        details["error"] = str(report.error)[-ERROR_LENGTH:].encode(errors="replace").decode()
    return SlotReport(report.outcome, message.payload, details)
