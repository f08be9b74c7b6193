"""Supervising one submission's driver, from its start to the outcome on disk."""

import errno
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from redis import RedisError

from engine.cluster.supervisor import Refused, Supervisor, Terms
from engine.core import events, settings
from engine.core.errors import DISK_FULL
from engine.core.units import format_duration
from engine.executor.child import Child
from engine.executor.confinement import policy
from engine.executor.forkserver import ForkServer
from engine.executor.limits import Limits
from jobs.driver.cell_feed import CellFeed
from jobs.driver.disk import DiskWatch
from jobs.driver.protocol import (
    LEASE_SECONDS,
    Order,
    Outcome,
    SubmissionFiles,
    cancel_key,
    cells_key,
    interrupt_key,
    lease_key,
)

CHECK_PERIOD = 0.1
SWEEP_SECONDS = 60
ERROR_LENGTH = 20_000
CONFINED = "\n\nA script can reach only its working directory and its attached datasets. Use relative paths."


def _driver_limits() -> Limits:
    return Limits(settings.driver_memory(), "KINDLING_DRIVER_MEMORY", settings.process_limit(), settings.log_limit())


class Supervision:
    def __init__(self, order: Order, url: str, server: ForkServer, offer: Callable[[str], None]) -> None:
        self._order, self._server, self._files = order, server, SubmissionFiles(order.directory)
        self._url, self._disk = url, DiskWatch()
        self._datasets = [settings.data_directory() / path for path in order.datasets]
        # Only paths that users' code cannot replace: a rule for a link would open whatever that points at.
        self._writable = [self._files.work, self._files.scratch, *([self._files.result] if order.app else [])]
        self._reach = {"readable": list(map(str, self._datasets)), "writable": list(map(str, self._writable))}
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

    def run(self) -> None:
        is_cancelled = self._renew_lease()  # before the claim: a started submission with no lease is taken for dead
        if not self._files.claim():
            return
        try:
            with open(self._files.log, "ab", buffering=0) as self._log:
                state, error = ("cancelled", "") if is_cancelled else self._drive(self._log)
        except RedisError:
            state, error = "failed", "Interrupted: the cluster's Redis was restarted or could not be reached."
        except OSError as problem:
            state, error = "failed", f"The submission's files could not be written: {problem.strerror}."
            error = DISK_FULL if problem.errno == errno.ENOSPC else error
        complaint = self._disk.look(self._writable, now=True)
        with suppress(RedisError, OSError):
            self._sweep()
        with suppress(RedisError):
            self._supervisor.close(error and "its submission failed")
        self._files.remove_scratch()
        if complaint:
            self._disk.make_room(self._files.work)
            state, error = "failed", complaint
        outcome = Outcome(state, error, time.time())
        with suppress(OSError):  # on a full disk, the announcement alone must do
            self._files.write_outcome(outcome)
        with suppress(RedisError):
            self._announce("submission_ended", **outcome._asdict())
            self._redis.expire(lease_key(self._order.id), 2)
            self._redis.delete(cells_key(self._order.id), interrupt_key(self._order.id))

    def sweep_after_another(self) -> None:
        """For a submission whose supervisor died with its driver. The dispatcher ends it when the lease is let go."""
        self._sweep()
        self._redis.delete(lease_key(self._order.id))

    def _drive(self, log: IO[bytes]) -> tuple[str, str]:
        self._announce("submission_started")
        driver = Child(self._server, "jobs.driver.main", self._prepare(), _driver_limits(), log.write)
        try:
            return self._watch(driver)
        except Refused as refusal:
            self._note(str(refusal))
            return "failed", str(refusal)
        finally:
            driver.end()

    def _sweep(self) -> None:
        """Finish or undo the writes that the driver was in the middle of."""
        if not (records := self._files.unfinished_writes()):
            return
        spec = {
            "directory": str(self._files.work),
            "confinement": policy.rules(**self._reach, redis_url=self._url),
            "records": list(map(str, records)),
        }
        sweeper = Child(self._server, "jobs.driver.sweeper", spec, _driver_limits(), lambda output: None)
        deadline = time.monotonic() + SWEEP_SECONDS
        try:
            while sweeper.exit_code is None and time.monotonic() < deadline and not sweeper.broken_limit():
                sweeper.wait(CHECK_PERIOD)
                self._renew_lease()
        finally:
            sweeper.end()

    def _prepare(self) -> dict[str, Any]:
        order, work = self._order, self._files.work
        for dataset in self._datasets:
            (work / dataset.name).symlink_to(dataset)
        (temporary := self._files.scratch / "tmp").mkdir(parents=True)
        if order.app:
            self._files.result.mkdir()
        return {
            "directory": str(work),
            "environment": {"HOME": str(work), "TMPDIR": str(temporary), "USER": "kindling"},
            "app": order.app,
            "params": order.params,
            "script": order.script,
            "args": order.args,
            "conf": order.conf,
            "is_console": order.is_console,
            "datasets": list(map(str, self._datasets)),
            "confinement": policy.rules(**self._reach, redis_url=self._url),
            "result": str(self._files.result),
        }

    def _watch(self, driver: Child) -> tuple[str, str]:
        error, next_check, deadline = "", 0.0, time.monotonic() + settings.time_limit()
        while True:
            if message := driver.wait(next_check - time.monotonic()):
                if message.fields.get("op") == "ending":
                    error = events.storable(str(message.fields.get("error"))[-ERROR_LENGTH:])
                elif self._cells and message.fields.get("op") == "next_cell":
                    driver.send(self._cells.exchange(message.fields))
                elif (answer := self._supervisor.handle(message)) is not None:
                    driver.send(answer)
            elif driver.exit_code == 0:
                return "succeeded", ""
            elif driver.exit_code is not None:
                if error:
                    return "failed", error + (CONFINED if "PermissionError" in error else "")
                raise Refused(f"The program {driver.describe_exit()}.")
            if time.monotonic() >= next_check:
                next_check = time.monotonic() + CHECK_PERIOD
                self._supervisor.beat()
                if self._renew_lease():
                    self._note("Cancelled.")
                    return "cancelled", ""
                if broken := driver.broken_limit():
                    raise Refused(f"The program {broken}")
                if complaint := self._disk.look(self._writable):
                    raise Refused(complaint)
                if self._cells:
                    if self._cells.must_interrupt():
                        driver.signal(signal.SIGINT)
                    if self._cells.has_idled(self._supervisor.has_tasks):
                        self._note(
                            f"Closed after {format_duration(settings.console_idle())} idle (KINDLING_CONSOLE_IDLE)."
                        )
                        return "succeeded", ""
                    deadline = (self._cells.running_since or time.monotonic()) + settings.time_limit()
                if time.monotonic() > deadline:
                    limit = format_duration(settings.time_limit())
                    raise Refused(f"The program ran for more than {limit} (KINDLING_TIME_LIMIT).")

    def _renew_lease(self) -> bool:
        """True if the submission has been cancelled."""
        pipe = self._redis.pipeline(transaction=False)
        pipe.set(lease_key(self._order.id), "", ex=LEASE_SECONDS).exists(cancel_key(self._order.id))
        return pipe.execute(raise_on_error=False)[1] == 1  # while Redis is full, the lease must last as it is

    def _announce(self, kind: str, **fields: Any) -> None:
        events.publish(self._redis, [events.event(kind, submission=self._order.id, **fields)])

    def _note(self, text: str) -> None:
        if self._log:
            self._log.write(f"\n[Kindling] {text}\n".encode(errors="replace"))
