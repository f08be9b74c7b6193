"""Holding a person's running code to their quota.

The file system knows nothing of the quota, so the supervisor measures the folder and its submission's own directory.
It objects when the person is over the quota and those have grown, which leaves somebody who is already over it free to
read and to delete.

A person may run several programs at once, and each one's supervisor sees the same growth. A program that is seen to
be writing takes the blame at once. Any other waits a little, and is blamed only if no program has taken it.
"""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine.core.units import MB, format_size
from jobs.driver.disk import is_disk_full
from jobs.driver.folder_gauge import FolderGauge
from jobs.driver.protocol import Order

SIZE_SECONDS = 3600  # for which Redis keeps a submission's size, unless it hears of its end
BLAME_SECONDS = 3600  # for which Redis remembers who took the blame
ALLOWANCE_SECONDS = 60  # the dispatcher renews one every second, while its owner has anything running
FILLING_THE_DISK = 4 * MB  # on a full disk, less growth than this is let pass
SMALL_RECORDS = 1 * MB  # of log, result and cell's outputs, which a run may add even over the quota
# A kernel is ended if it writes this much more after a complaint, and has had this long to stop.
MOST_OVERRUN = 16 * MB
SECONDS_TO_STOP = 3
ROUTINE_SECONDS = 0.5  # between measurements of a run that seems to be within the quota
AFTERMATH_SECONDS = 1  # a culprit's tasks write on for a moment while they are being stopped
DISK_IS_FULL = "The disk is full, and this program was filling it. Nothing older was deleted. Write less."


class Allowance(NamedTuple):
    """Workers have no database, so the dispatcher keeps this in Redis. The sizes are in bytes."""

    quota: int
    datasets: int
    ended_submissions: int = 0
    running: Sequence[int] = ()  # the ids of the unfinished ones, whose supervisors keep their sizes in Redis

    def publish(self, redis: Any, owner: int) -> None:
        redis.set(_allowance_key(owner), json.dumps(self), ex=ALLOWANCE_SECONDS)


def _allowance_key(owner: int) -> str:
    return f"folder:{owner}:allowance"


def size_key(submission: int) -> str:
    return f"submission:{submission}:size"


def _culprit_key(owner: int) -> str:
    """Holds the submission that last took the blame. Its time to live tells how long ago that was."""
    return f"folder:{owner}:culprit"


def explain_use(quota: int, files: int, datasets: int, submissions: int) -> str:
    """What takes a person's space, and how to free it."""
    return (
        f"You keep {format_size(files + datasets + submissions)}, and may keep {format_size(quota)} "
        f"(KINDLING_USER_QUOTA): {format_size(files)} of files, {format_size(datasets)} of datasets, and "
        f"{format_size(submissions)} of submissions' outputs, logs and results. Delete what you do not need on the "
        "Files page, or on the Submissions page, which can put the largest first."
    )


class Activity(NamedTuple):
    """What a supervisor can see of its program."""

    bytes_written: Callable[[], int]  # to any file, by the driver and by the commands that it has run
    is_saving: Callable[[], bool]  # with one of Spark's writers
    has_tasks: Callable[[], bool]


class QuotaWatch:
    """A *run* is a script or one cell. The methods that return text give a complaint, or nothing if all is well."""

    def __init__(self, order: Order, redis: Any, gauge: FolderGauge, activity: Activity) -> None:
        self._order = order
        self._redis = redis
        self._gauge = gauge
        self._activity = activity
        self._allowance = Allowance(0, 0)  # until the first measurement
        self._other_submissions = 0  # the bytes that they keep
        self._run_began: float | None = None
        # As they were when the folder's size was last accepted
        self._accepted_size = 0
        self._accepted_at = 0.0
        self._accepted_bytes_written = 0
        # Since the run began or ended
        self._suspected_at: float | None = None
        self._first_blamed_at: float | None = None
        self._overrun = 0
        self._records_before = 0

    def accept_folder(self) -> None:
        """What it holds now is not this program's doing. Call this before anything else."""
        self._measure()
        self._accept()

    def begin_run(self) -> None:
        """A small folder is always measured, since the gauge misses growth while others are freeing the disk."""
        if self._gauge.is_quick or self._may_be_over():
            self.accept_folder()
        self._start_afresh(run_began=time.monotonic())

    def end_run(self, is_thorough: bool = False) -> str:
        """A large folder is measured only if there is reason to, so that a trivial cell stays quick."""
        complaint = ""
        if is_thorough or self._gauge.is_quick or self._may_be_over() or self._may_be_filling_the_disk():
            complaint = self._judge(may_wait=False)
        self._start_afresh(run_began=None)
        return complaint

    def check(self) -> str:
        """Called several times a second."""
        return self._judge(may_wait=True) if self._is_time_to_measure() else ""

    def check_commit(self) -> str:
        """For what is written, but can still be taken back: a writer's drafts, or a built-in application's result."""
        self._measure()
        if self._gauge.size <= self._room:
            return ""
        self._take_the_blame()
        return self._over_the_quota()

    @property
    def is_defied(self) -> bool:
        """Whether it writes on regardless: in a cell that will not stop, or in the background."""
        if self._first_blamed_at is None:
            return False
        return self._overrun > MOST_OVERRUN and time.monotonic() > self._first_blamed_at + SECONDS_TO_STOP

    def _start_afresh(self, run_began: float | None) -> None:
        self._run_began = run_began
        self._suspected_at = self._first_blamed_at = None
        self._overrun = 0
        self._records_before = self._gauge.records

    # When to measure

    @property
    def _room(self) -> int:
        """For the folder and the working directory."""
        return self._allowance.quota - self._allowance.datasets - self._other_submissions - self._gauge.records

    def _may_be_over(self) -> bool:
        return self._gauge.size + self._gauge.possible_growth() > self._room

    def _may_be_filling_the_disk(self) -> bool:
        return self._gauge.possible_growth() > FILLING_THE_DISK and is_disk_full()

    def _is_time_to_measure(self) -> bool:
        """Each wait is a multiple of the time that measuring takes, which bounds its share of the processor."""
        now, took = time.monotonic(), self._gauge.took
        waited = now - self._gauge.measured_at
        may_have_passed = self._gauge.possible_growth() > 0 and self._may_be_over()
        if may_have_passed or self._suspected_at or self._may_be_filling_the_disk():
            return waited > (max(1, 100 * took) if self._run_began is None else 4 * took)
        # The gauge's estimate misses files that are moved in, so the folder is also measured now and then.
        if self._run_began is None:
            return waited > max(30, 1000 * took)
        return min(waited, now - self._run_began) > max(ROUTINE_SECONDS, 50 * took)

    def _measure(self) -> None:
        self._gauge.measure()
        if published := self._redis.get(_allowance_key(self._order.owner)):
            self._allowance = Allowance(*json.loads(published))
        self._exchange_sizes()

    def _exchange_sizes(self) -> None:
        """Tell the person's other supervisors what this submission keeps, and learn what theirs do."""
        pipe = self._redis.pipeline(transaction=False)
        pipe.set(size_key(self._order.id), self._gauge.work + self._gauge.records, ex=SIZE_SECONDS)
        for other in set(self._allowance.running) - {self._order.id}:
            pipe.get(size_key(other))
        _, *sizes = pipe.execute(raise_on_error=False)  # Redis may be too full for the first
        self._other_submissions = self._allowance.ended_submissions + sum(int(size or 0) for size in sizes)

    # Whom to blame

    def _judge(self, may_wait: bool) -> str:
        self._measure()
        if self._gauge.size > self._room and self._gauge.records > self._records_before + SMALL_RECORDS:
            self._records_before = self._gauge.records
            return self._over_the_quota()  # no other program can have written those
        growth = self._gauge.size - self._accepted_size
        if growth > 0 and self._gauge.size > self._room:
            complaint = self._over_the_quota()
        elif growth > FILLING_THE_DISK and is_disk_full():
            complaint = DISK_IS_FULL
        else:
            self._accept()
            return ""
        if not self._is_seen_writing(min(growth, abs(self._gauge.size - self._room))):
            if self._has_another_culprit():
                self._accept()
                return ""
            if may_wait and not self._has_waited():
                return ""
        self._take_the_blame()
        return complaint

    def _is_seen_writing(self, size: int) -> bool:
        is_being_stopped = self._run_began is not None and self._first_blamed_at is not None
        written = self._activity.bytes_written() - self._accepted_bytes_written
        return is_being_stopped or written >= size or self._activity.is_saving()

    def _has_another_culprit(self) -> bool:
        key = _culprit_key(self._order.owner)
        culprit, milliseconds_left = self._redis.pipeline().get(key).pttl(key).execute()
        if culprit is None or int(culprit) == self._order.id:
            return False
        blamed_at = time.monotonic() - (BLAME_SECONDS - milliseconds_left / 1000)
        return blamed_at > max(self._accepted_at - AFTERMATH_SECONDS, self._run_began or 0)

    def _has_waited(self) -> bool:
        """Whether it has left others the time to take the blame. The likelier it is to be guilty, the less that is."""
        self._suspected_at = self._suspected_at or time.monotonic()
        if self._activity.has_tasks():
            patience = 0.3
        elif self._run_began is not None:
            patience = 1.0
        else:
            patience = 5.0
        # If the allowance has just shrunk, the culprit learns of it only at its next routine measurement.
        return time.monotonic() > self._suspected_at + ROUTINE_SECONDS + patience

    def _take_the_blame(self) -> None:
        self._redis.set(_culprit_key(self._order.owner), self._order.id, ex=BLAME_SECONDS)
        if self._first_blamed_at is None:
            self._first_blamed_at = time.monotonic()
        else:
            self._overrun += self._gauge.size - self._accepted_size
        self._accept()

    def _accept(self) -> None:
        self._accepted_size = self._gauge.size
        self._accepted_at = time.monotonic()
        self._accepted_bytes_written = self._activity.bytes_written()
        self._suspected_at = None

    def _over_the_quota(self) -> str:
        submissions = self._other_submissions + self._gauge.work + self._gauge.records
        use = explain_use(self._allowance.quota, self._gauge.folder, self._allowance.datasets, submissions)
        return f"This write passed your quota. Nothing older was deleted. {use}"
