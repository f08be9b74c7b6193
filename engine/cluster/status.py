"""How a program asks about its own jobs and stages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from engine.cluster.progress import Progress

if TYPE_CHECKING:  # the scheduler is imported later, while the sidecar starts
    from threading import RLock

    from engine.cluster.link import Link
    from engine.core.events.driver import DriverEvent
    from engine.scheduler.dag import DAGScheduler
    from engine.scheduler.stage import Stage

__all__ = ["SparkExecutorInfo", "SparkJobInfo", "SparkStageInfo", "StatusTracker"]

RETAINED = 1_000  # jobs, and stages


class SparkJobInfo(NamedTuple):
    """A job, whose status is RUNNING, SUCCEEDED or FAILED."""

    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    """A stage, and how far its tasks have got."""

    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class SparkExecutorInfo(NamedTuple):
    """One for each slot. Slots listen on no port, and blocks live in Redis rather than in any of them."""

    host: str
    port: int
    cacheSize: int
    numRunningTasks: int
    usedOnHeapStorageMemory: int = 0
    usedOffHeapStorageMemory: int = 0
    totalOnHeapStorageMemory: int = 0
    totalOffHeapStorageMemory: int = 0


@dataclass
class _JobRecord:
    group: str
    tags: list[str]
    status: str = "RUNNING"
    stages: list[int] = field(default_factory=list)


@dataclass
class _StageRecord:
    name: str
    tasks: int
    attempt: int = 0
    completed: int = 0
    failed: int = 0


class StatusTracker:
    """What `sc.statusTracker()` gives. It remembers the last thousand jobs and stages."""

    def __init__(self, scheduler: DAGScheduler, link: Link, lock: RLock) -> None:
        self._scheduler = scheduler
        self._link = link
        self._lock = lock
        self._jobs: dict[int, _JobRecord] = {}
        self._stages: dict[int, _StageRecord] = {}

    def note(self, event: DriverEvent) -> None:
        """Take in one of the scheduler's events."""
        if event.type == "job_started":
            self._jobs[event.job] = _JobRecord(event.group, event.tags)
        elif event.type == "job_ended" and event.job in self._jobs:
            self._jobs[event.job].status = "SUCCEEDED" if event.state == "succeeded" else "FAILED"
        elif event.type == "stage_planned" and event.job in self._jobs:
            self._jobs[event.job].stages.append(event.stage)
            self._stages.setdefault(event.stage, _StageRecord(event.name, event.tasks))
        elif event.type == "stage_started" and event.stage in self._stages:
            self._stages[event.stage].attempt = event.attempt
        elif event.type == "stage_ended" and event.stage in self._stages:
            self._stages[event.stage].completed = event.done
        for records in (self._jobs, self._stages):
            if len(records) > RETAINED:
                oldest = next(iter(records))
                del records[oldest]

    def note_failure(self, task_set_number: int) -> None:
        """Count a failed attempt at one of this task set's tasks."""
        task_set = self._scheduler.task_sets.get(task_set_number)
        if task_set and (record := self._stages.get(task_set.stage.id)):
            record.failed += 1

    def _active_stages(self) -> dict[int, Stage]:
        with self._lock:
            return {task_set.stage.id: task_set.stage for task_set in self._scheduler.task_sets.values()}

    def progress(self, job_id: int) -> Progress | None:
        """Of the job's earliest running stage."""
        with self._lock:
            for stage in self._active_stages().values():
                if job_id in stage.jobs:
                    done = len(self._scheduler.done(stage))
                    return Progress(f"Stage {stage.id}: {stage.call_site}", done, len(stage.partitions))
        return None

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The ids of the jobs in a group, newest first. With no group, those of the jobs that have none."""
        with self._lock:
            return [job_id for job_id, job in reversed(self._jobs.items()) if job.group == (jobGroup or "")]

    def getJobIdsForTag(self, jobTag: str) -> list[int]:
        """The ids of the jobs that have this tag, newest first."""
        with self._lock:
            return [job_id for job_id, job in reversed(self._jobs.items()) if jobTag in job.tags]

    def getActiveJobsIds(self) -> list[int]:
        """The ids of the jobs that have started and not ended, in order."""
        with self._lock:
            return sorted(self._scheduler.result_stages)

    def getActiveStageIds(self) -> list[int]:
        """The ids of the stages that have launched tasks and not ended, in order."""
        return sorted(self._active_stages())

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        """A job's stages and status, or None if it is unknown or has been forgotten."""
        job = self._jobs.get(jobId)
        return SparkJobInfo(jobId, list(job.stages), job.status) if job else None

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        """A stage's counts of tasks, or None if it is unknown or has been forgotten."""
        with self._lock:
            record = self._stages.get(stageId)
            if record is None:
                return None
            active, completed = 0, record.completed
            if stage := self._active_stages().get(stageId):
                numbers = {task_set.number for task_set in stage.task_sets}
                active = sum(number in numbers for number, _, _ in self._link.running_tasks())
                completed = len(self._scheduler.done(stage))
            return SparkStageInfo(stageId, record.attempt, record.name, record.tasks, active, completed, record.failed)

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        """Each slot of the cluster, with how many of this application's tasks it is running."""
        with self._lock:
            return [SparkExecutorInfo(host, 0, 0, running) for host, running in self._link.slots()]
