"""Supervising one submission's driver, from its start to the outcome on disk."""

import errno
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from redis import RedisError

from engine.cluster.supervisor import Refused, Supervisor, Terms
from engine.core import events, settings
from engine.core.errors import DISK_FULL
from engine.core.events.cluster import SubmissionEnded, SubmissionStarted
from engine.core.events.driver import EndState
from engine.core.messages.children import Surroundings
from engine.core.messages.envelope import Envelope, MalformedMessage
from engine.core.units import format_duration
from engine.executor.child import Child
from engine.executor.confinement import policy
from engine.executor.forkserver import ForkServer
from engine.executor.limits import Limits
from engine.executor.registry import Reach
from jobs.driver.cell_feed import CellFeed
from jobs.driver.disk import DiskWatch
from jobs.driver.messages import DriverSpec, NextCell, ProgramEnded, SweeperSpec
from jobs.driver.protocol import (
    LEASE_SECONDS,
    Order,
    Outcome,
    SubmissionFiles,
    cancel_key,
    cells_key,
    checked_error,
    interrupt_key,
    lease_key,
)

CHECK_PERIOD = 0.1
SWEEP_SECONDS = 60
CONFINED = "\n\nA script can reach only its working directory and its attached datasets. Use relative paths."


def _driver_limits() -> Limits:
    return Limits(settings.driver_memory(), "KINDLING_DRIVER_MEMORY", settings.process_limit(), settings.log_limit())


def _explain(problem: OSError) -> str:
    if problem.errno == errno.ENOSPC:
        return DISK_FULL
    return f"The submission's files could not be written: {problem.strerror}."


class Supervision:
    def __init__(self, order: Order, url: str, server: ForkServer, offer: Callable[[str], None]) -> None:
        self._order = order
        self._url = url
        self._server = server
        self._files = SubmissionFiles(order.directory)
        self._disk = DiskWatch()
        self._datasets = [settings.data_directory() / path for path in order.datasets]
        # Only paths that users' code cannot replace: a rule for a link would open whatever that points at.
        self._writable = [self._files.work, self._files.scratch]
        if order.app:
            self._writable.append(self._files.result)
        self._reach = Reach(readable=list(map(str, self._datasets)), writable=list(map(str, self._writable)))
        terms = Terms(
            self._files.scratch,
            order.pool,
            frozenset(order.other_pools),
            submission=order.id,
            working_directory=str(self._files.work),
            reach=self._reach,
            warn=self._note,
        )
        self._supervisor = Supervisor(url, terms, offer)
        self._redis = self._supervisor.board.redis
        self._log: IO[bytes] | None = None
        self._cells = CellFeed(order.id, self._redis, self._files.log) if order.is_console else None
        self._error = ""  # what the program said that it ended with

    def run(self) -> None:
        """Run the submission, clean up after it, and record how it ended."""
        is_cancelled = self._renew_lease()  # before the claim: a started submission with no lease is taken for dead
        if not self._files.claim():
            return
        try:
            with open(self._files.log, "ab", buffering=0) as self._log:
                state, error = ("cancelled", "") if is_cancelled else self._drive(self._log)
        except RedisError:
            state, error = "failed", "Interrupted: the cluster's Redis was restarted or could not be reached."
        except OSError as problem:
            state, error = "failed", _explain(problem)
        complaint = self._disk.look(self._writable, now=True)
        with suppress(RedisError, OSError):
            self._sweep()
        with suppress(RedisError):
            self._supervisor.close("its submission failed" if error else "")
        self._files.remove_scratch()
        if complaint:
            self._disk.make_room(self._files.work)
            state, error = "failed", complaint
        self._record(Outcome(state, error, time.time()))

    def _record(self, outcome: Outcome) -> None:
        with suppress(OSError):  # on a full disk, the announcement alone must do
            self._files.write_outcome(outcome)
        with suppress(RedisError):
            events.publish(self._redis, SubmissionEnded(submission=self._order.id, **outcome._asdict()))
            self._redis.expire(lease_key(self._order.id), 2)
            self._redis.delete(cells_key(self._order.id), interrupt_key(self._order.id))

    def sweep_after_another(self) -> None:
        """For a submission whose supervisor died with its driver. The dispatcher ends it when the lease is let go."""
        self._sweep()
        self._redis.delete(lease_key(self._order.id))

    def _drive(self, log: IO[bytes]) -> tuple[EndState, str]:
        """Start the driver and see it to its end. Returns the submission's state and error."""
        events.publish(self._redis, SubmissionStarted(submission=self._order.id))
        surroundings = self._surroundings(self._prepare_directories())
        driver = Child(self._server, "jobs.driver.main", surroundings, self._driver_spec(), _driver_limits(), log.write)
        try:
            return self._watch(driver)
        except Refused as refusal:
            self._note(str(refusal))
            return "failed", str(refusal)
        finally:
            driver.end()

    def _sweep(self) -> None:
        """Finish or undo the writes that the driver was in the middle of."""
        records = self._files.unfinished_writes()
        if not records:
            return
        spec = SweeperSpec(list(map(str, records)))
        surroundings = self._surroundings(variables={})
        sweeper = Child(self._server, "jobs.driver.sweeper", surroundings, spec, _driver_limits(), lambda output: None)
        deadline = time.monotonic() + SWEEP_SECONDS
        try:
            while sweeper.exit_code is None and time.monotonic() < deadline and not sweeper.broken_limit():
                sweeper.wait(CHECK_PERIOD)
                self._renew_lease()
        finally:
            sweeper.end()

    def _prepare_directories(self) -> dict[str, str]:
        """Returns the environment variables by which the program finds them."""
        work = self._files.work
        for dataset in self._datasets:
            (work / dataset.name).symlink_to(dataset)
        temporary = self._files.scratch / "tmp"
        temporary.mkdir(parents=True)
        if self._order.app:
            self._files.result.mkdir()
        return {"HOME": str(work), "TMPDIR": str(temporary), "USER": "kindling"}

    def _surroundings(self, variables: dict[str, str]) -> Surroundings:
        return Surroundings(str(self._files.work), variables, policy.rules(**self._reach, redis_url=self._url))

    def _driver_spec(self) -> DriverSpec:
        order = self._order
        return DriverSpec(
            app=order.app,
            params=order.params,
            datasets=list(map(str, self._datasets)),
            result_directory=str(self._files.result),
            script=order.script,
            args=order.args,
            is_console=order.is_console,
            conf=order.conf,
        )

    def _watch(self, driver: Child) -> tuple[EndState, str]:
        """Answer the driver's messages, and check on it several times a second, until it ends or must be ended."""
        started = time.monotonic()
        next_check = 0.0
        while True:
            if message := driver.wait(next_check - time.monotonic()):
                self._handle(message, driver)
            elif driver.exit_code == 0:
                return "succeeded", ""
            elif driver.exit_code is not None:
                if self._error:
                    return "failed", self._error
                raise Refused(f"The program {driver.describe_exit()}.")
            if time.monotonic() >= next_check:
                next_check = time.monotonic() + CHECK_PERIOD
                if state := self._check(driver, started):
                    return state, ""

    def _handle(self, message: Envelope, driver: Child) -> None:
        try:
            if message.holds(ProgramEnded):
                ended = message.open(ProgramEnded)
                self._error = checked_error(ended.error) + (CONFINED if ended.access_denied else "")
            elif self._cells and message.holds(NextCell):
                driver.send(self._cells.exchange(message.open(NextCell)))
            elif (answer := self._supervisor.handle(message)) is not None:
                driver.send(answer)
        except MalformedMessage as error:
            raise Refused(f"The driver sent a message that made no sense: {error!r}") from None

    def _check(self, driver: Child, started: float) -> EndState | None:
        """Renew the leases and enforce the limits. Returns a state if the submission is to end without an error."""
        self._supervisor.beat()
        if self._renew_lease():
            self._note("Cancelled.")
            return "cancelled"
        if broken := driver.broken_limit():
            raise Refused(f"The program {broken}")
        if complaint := self._disk.look(self._writable):
            raise Refused(complaint)
        if self._cells:
            if self._cells.must_interrupt():
                driver.signal(signal.SIGINT)
            if self._cells.has_idled(self._supervisor.has_tasks):
                self._note(f"Closed after {format_duration(settings.console_idle())} idle (KINDLING_CONSOLE_IDLE).")
                return "succeeded"
            started = self._cells.running_since or time.monotonic()  # in a console, the time limit is for each cell
        if time.monotonic() > started + settings.time_limit():
            limit = format_duration(settings.time_limit())
            raise Refused(f"The program ran for more than {limit} (KINDLING_TIME_LIMIT).")
        return None

    def _renew_lease(self) -> bool:
        """True if the submission has been cancelled."""
        pipe = self._redis.pipeline(transaction=False)
        pipe.set(lease_key(self._order.id), "", ex=LEASE_SECONDS)
        pipe.exists(cancel_key(self._order.id))
        _, cancel_keys = pipe.execute(raise_on_error=False)  # while Redis is full, the lease must last as it is
        return cancel_keys == 1

    def _note(self, text: str) -> None:
        """Add a line of our own to the submission's log."""
        if self._log:
            self._log.write(f"\n[Kindling] {text}\n".encode(errors="replace"))
