"""Supervising one submission's driver, from its start to the outcome on disk."""

import errno
import time
from collections.abc import Callable
from contextlib import closing, suppress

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
from engine.executor.limits import Limits, bytes_written
from jobs.builtin import lesson_pools
from jobs.driver.cell_feed import CellFeed
from jobs.driver.disk import records_size, space_used
from jobs.driver.folder_gauge import FolderGauge
from jobs.driver.folder_layout import FolderLayout
from jobs.driver.log_writer import LogWriter
from jobs.driver.messages import CheckQuota, DriverSpec, ProgramEnded, QuotaChecked, SweeperSpec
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
from jobs.driver.quota import SMALL_RECORDS, Activity, QuotaWatch
from jobs.driver.workspace import Workspace
from jobs.real_spark.pools import SparkPool

CHECK_PERIOD = 0.1
IDLE_CHECK_PERIOD = 0.5  # for a kernel that is running no cell
SWEEP_SECONDS = 60
NOTEBOOK_SETTINGS = {"spark.sql.catalogImplementation": "hive"}  # its tables keep their names
# The modules that its children run.
PROGRAM = "jobs.driver.main"
KERNEL = "jobs.driver.kernel.main"
SWEEPER = "jobs.driver.sweeper"


def _driver_limits(output: int | None) -> Limits:
    return Limits(settings.driver_memory(), "KINDLING_DRIVER_MEMORY", settings.process_limit(), output)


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
        self._workspace = Workspace(order, self._files)
        terms = Terms(
            self._files.scratch,
            order.pool,
            frozenset(order.other_pools),
            submission=order.id,
            working_directory=str(self._workspace.directory),
            reach=self._workspace.reach,
            home=str(self._workspace.home),
            warn=self._note,
            on_batch=self._renew_log_limit,
            pool_ids=order.pool_ids,
            lent_pools=lesson_pools.lent_to(order.app, order.id),
        )
        self._supervisor = Supervisor(url, terms, offer)
        self._redis = self._supervisor.board.redis
        self._log: LogWriter | None = None
        self._driver: Child | None = None
        self._gauge = FolderGauge(self._workspace.under_quota, self._files, self._keep_leases)
        activity = Activity(self._bytes_written, self._is_saving, self._supervisor.has_tasks)
        self._quota = QuotaWatch(order, self._redis, self._gauge, activity)
        self._cells: CellFeed | None = None
        if order.runs_cells:
            self._cells = CellFeed(order, self._redis, self._files, self._write_log, self._quota)
        self._error = ""  # what the program said that it ended with

    def run(self) -> None:
        """Run the submission, clean up after it, and record how it ended."""
        is_cancelled = self._renew_lease()  # before the claim: a started submission with no lease is taken for dead
        if not self._files.claim():
            return
        try:
            with closing(LogWriter(self._files)) as self._log:
                state, error = ("cancelled", "") if is_cancelled else self._drive()
        except Refused as refusal:  # before its driver had started
            state, error = "failed", str(refusal)
        except RedisError:
            state, error = "failed", "Interrupted: the cluster's Redis was restarted or could not be reached."
        except OSError as problem:
            state, error = "failed", _explain(problem)
        complaint = self._workspace.complaint(now=True)
        with suppress(RedisError, OSError):
            self._sweep()
        with suppress(RedisError):
            self._supervisor.close("its submission failed" if error else "")
        self._files.remove_scratch()
        if complaint:
            self._workspace.make_room()
            state, error = "failed", complaint
        self._record(Outcome(state, error, time.time(), space_used(self._files.root)))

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

    def _drive(self) -> tuple[EndState, str]:
        """Start the driver and see it to its end. Returns the submission's state and error."""
        events.publish(self._redis, SubmissionStarted(submission=self._order.id))
        variables = self._workspace.prepare()
        if not self._order.app:  # which cannot write in the folder
            self._survey_folder()
        driver = self._driver = self._start_driver(variables)
        try:
            if self._cells:
                self._cells.open(driver)
            return self._watch(driver)
        except Refused as refusal:
            self._note(str(refusal))
            return "failed", str(refusal)
        finally:
            driver.end()
            if self._cells:
                self._cells.close()

    def _survey_folder(self) -> None:
        """Remove the drafts that dead writers left there, and note what the folder holds before the program starts."""
        self._quota.accept_folder()
        if self._gauge.has_drafts:
            self._run_sweeper(SweeperSpec(records=[], directories=list(map(str, self._workspace.under_quota))))
            self._quota.accept_folder()
        if not self._cells:
            self._quota.begin_run()

    def _start_driver(self, variables: dict[str, str]) -> Child:
        surroundings = self._surroundings(variables)
        spec = self._driver_spec()
        if self._cells:  # in a kernel, each cell has a limit of its own on what it prints
            limits = _driver_limits(output=None)
            return Child(self._server, KERNEL, surroundings, spec, limits, self._cells.output.printed)
        return Child(self._server, PROGRAM, surroundings, spec, _driver_limits(settings.log_limit()), self._write_log)

    def _sweep(self) -> None:
        """Finish or undo the writes that the driver was in the middle of."""
        if records := self._files.unfinished_writes():
            self._run_sweeper(SweeperSpec(records=list(map(str, records)), directories=[]))

    def _run_sweeper(self, spec: SweeperSpec) -> None:
        surroundings = self._surroundings(variables={})
        limits = _driver_limits(settings.log_limit())
        sweeper = Child(self._server, SWEEPER, surroundings, spec, limits, on_output=lambda output: None)
        deadline = time.monotonic() + SWEEP_SECONDS
        try:
            while sweeper.exit_code is None and time.monotonic() < deadline and not sweeper.broken_limit():
                sweeper.wait(CHECK_PERIOD)
                self._renew_lease()
        finally:
            sweeper.end()

    def _surroundings(self, variables: dict[str, str]) -> Surroundings:
        rules = policy.rules(**self._workspace.reach, redis_url=self._url, store_url=settings.store_url())
        if self._order.spark_pool:
            rules = policy.for_another_engine(rules, SparkPool(**self._order.spark_pool).needed_paths())
        return Surroundings(str(self._workspace.directory), variables, rules)

    def _driver_spec(self) -> DriverSpec:
        order = self._order
        starts_spark = order.is_console and order.starts_in is None  # a session for Livy's clients
        defaults = NOTEBOOK_SETTINGS if order.runs_cells and not starts_spark else {}
        return DriverSpec(
            app=order.app,
            params=order.params,
            inputs=self._workspace.inputs,
            result_directory=str(self._files.result),
            script=order.script,
            script_copy=str(self._files.work / order.script),
            args=order.args,
            starts_spark=starts_spark,
            conf=defaults | order.conf,
            folder=str(FolderLayout(order.owner).own),
            is_staff=order.is_staff,
            spark_pool=order.spark_pool,
        )

    def _watch(self, driver: Child) -> tuple[EndState, str]:
        """Answer the driver's messages, and check on it several times a second, until it ends or must be ended."""
        started = time.monotonic()
        checked_at = 0.0
        while True:
            if message := driver.wait(checked_at + self._check_period - time.monotonic()):
                self._handle(message, driver)
            elif driver.exit_code is not None and self._cells and self._cells.error:
                return "failed", self._cells.error
            elif driver.exit_code == 0:
                self._check_last_writes()
                return "succeeded", ""
            elif driver.exit_code is not None:
                if self._error:
                    return "failed", self._error
                raise Refused(f"The program {driver.describe_exit()}.")
            if time.monotonic() >= checked_at + self._check_period:
                checked_at = time.monotonic()
                if state := self._check(driver, started):
                    return state, ""

    @property
    def _is_idle(self) -> bool:
        return self._cells is not None and self._cells.running is None

    @property
    def _check_period(self) -> float:
        return IDLE_CHECK_PERIOD if self._is_idle else CHECK_PERIOD

    def _check_last_writes(self) -> None:
        if self._order.app:
            self._check_result()
        elif complaint := self._quota.end_run(is_thorough=True):
            raise Refused(complaint)

    def _check_result(self) -> None:
        """A built-in application that fails has no result, so one that does not fit is removed."""
        if records_size(self._files) > SMALL_RECORDS and (complaint := self._quota.check_commit()):
            for file in self._files.result.glob("result.*"):
                file.unlink()
            raise Refused(complaint)

    def _handle(self, message: Envelope, driver: Child) -> None:
        try:
            if message.holds(ProgramEnded):
                self._error = checked_error(message.open(ProgramEnded).error)
            elif message.holds(CheckQuota):
                driver.send(QuotaChecked(self._quota.check_commit()))
            elif self._cells and self._cells.handle(message):
                return
            elif (answer := self._supervisor.handle(message)) is not None:
                driver.send(answer)
        except MalformedMessage as error:
            raise Refused(f"The driver sent a message that made no sense: {error!r}") from None

    def _check(self, driver: Child, started: float) -> EndState | None:
        """Renew the leases and enforce the limits. Returns a state if the submission is to end without an error."""
        self._supervisor.beat()
        if self._renew_lease():
            self._note("Closed." if self._order.is_console else "Cancelled.")
            return "cancelled"
        if broken := driver.broken_limit():
            raise Refused(f"The program {broken}")
        if complaint := self._workspace.complaint(is_idle=self._is_idle):
            raise Refused(complaint)
        if self._cells:
            self._cells.check()
        elif not self._order.app and (complaint := self._quota.check()):
            raise Refused(complaint)
        if self._cells and self._order.is_console:
            return self._check_console(self._cells)
        self._check_time(started)
        return None

    def _check_console(self, cells: CellFeed) -> EndState | None:
        if cells.running:  # the time limit is for each cell
            self._check_time(cells.running.since)
        elif cells.has_idled(self._supervisor.has_tasks):
            self._note(f"Closed after {format_duration(settings.console_idle())} idle (KINDLING_CONSOLE_IDLE).")
            return "succeeded"
        return None

    def _check_time(self, started: float) -> None:
        limits = {"KINDLING_TIME_LIMIT": settings.time_limit(), "its timeout": self._order.timeout}
        for name, limit in limits.items():
            if limit is not None and time.monotonic() > started + limit:
                raise Refused(f"The program ran for more than {format_duration(limit)} ({name}).")

    def _bytes_written(self) -> int:
        return bytes_written(self._driver.pid) if self._driver and self._driver.pid else 0

    def _is_saving(self) -> bool:
        return bool(self._files.unfinished_writes())

    def _keep_leases(self) -> None:
        self._supervisor.beat()
        self._renew_lease()

    def _renew_lease(self) -> bool:
        """True if the submission has been cancelled."""
        pipe = self._redis.pipeline(transaction=False)
        pipe.set(lease_key(self._order.id), "", ex=LEASE_SECONDS)
        pipe.exists(cancel_key(self._order.id))
        _, cancel_keys = pipe.execute(raise_on_error=False)  # while Redis is full, the lease must last as it is
        return cancel_keys == 1

    def _renew_log_limit(self) -> None:
        """For a script's stream, the limit is on what one batch prints. In a kernel it stays with the cell."""
        if self._driver and self._log and not self._cells:
            self._driver.restart_output_count()
            self._log.rotate()

    def _note(self, text: str) -> None:
        """Add a line of our own to the submission's log."""
        self._write_log(f"\n[Kindling] {text}\n".encode(errors="replace"))

    def _write_log(self, data: bytes) -> None:
        if self._log:
            self._log.write(data)
