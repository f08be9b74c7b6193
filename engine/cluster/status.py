"""How a program asks about its own jobs and stages."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from engine.core.events import Event

if TYPE_CHECKING:
    from engine.cluster.runtime import Runtime
    from engine.scheduler.stage import Stage

__all__ = ["SparkExecutorInfo", "SparkJobInfo", "SparkStageInfo", "StatusTracker"]

RETAINED = 1_000  # jobs, and stages


class SparkJobInfo(NamedTuple):
    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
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
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._jobs: dict[int, _JobRecord] = {}
        self._stages: dict[int, _StageRecord] = {}

    def note(self, event: Event) -> None:
        job, stage = self._jobs.get(event.get("job", -1)), self._stages.get(event.get("stage", -1))
        match event["type"]:
            case "job_started":
                self._jobs[event["job"]] = _JobRecord(event["group"], event["tags"])
            case "job_ended" if job:
                job.status = "SUCCEEDED" if event["state"] == "succeeded" else "FAILED"
            case "stage_planned" if job:
                job.stages.append(event["stage"])
                self._stages.setdefault(event["stage"], _StageRecord(event["name"], event["tasks"]))
            case "stage_started" if stage:
                stage.attempt = event["attempt"]
            case "stage_ended" if stage:
                stage.completed = event["done"]
        for records in (self._jobs, self._stages):
            if len(records) > RETAINED:
                del records[next(iter(records))]

    def note_failure(self, task_set_number: int) -> None:
        task_set = self._runtime.scheduler.task_sets.get(task_set_number)
        if task_set and (record := self._stages.get(task_set.stage.id)):
            record.failed += 1

    def _active_stages(self) -> dict[int, Stage]:
        with self._runtime.lock:
            return {task_set.stage.id: task_set.stage for task_set in self._runtime.scheduler.task_sets.values()}

    def progress(self, job_id: int) -> tuple[str, int, int] | None:
        """The job's earliest running stage: its name, and how many of how many tasks are done."""
        with self._runtime.lock:
            for stage in self._active_stages().values():
                if job_id in stage.jobs:
                    done = len(self._runtime.scheduler.done(stage))
                    return f"Stage {stage.id}: {stage.call_site}", done, len(stage.partitions)
        return None

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """Newest first. With no group, the jobs that have none."""
        with self._runtime.lock:
            return [job_id for job_id, job in reversed(self._jobs.items()) if job.group == (jobGroup or "")]

    def getJobIdsForTag(self, jobTag: str) -> list[int]:
        with self._runtime.lock:
            return [job_id for job_id, job in reversed(self._jobs.items()) if jobTag in job.tags]

    def getActiveJobsIds(self) -> list[int]:
        with self._runtime.lock:
            return sorted(self._runtime.scheduler.result_stages)

    def getActiveStageIds(self) -> list[int]:
        return sorted(self._active_stages())

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        job = self._jobs.get(jobId)
        return SparkJobInfo(jobId, list(job.stages), job.status) if job else None

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        with self._runtime.lock:
            if not (record := self._stages.get(stageId)):
                return None
            active, completed = 0, record.completed
            if stage := self._active_stages().get(stageId):
                numbers = {task_set.number for task_set in stage.task_sets}
                active = sum(number in numbers for number, _, _ in self._runtime.link.running_tasks())
                completed = len(self._runtime.scheduler.done(stage))
            return SparkStageInfo(stageId, record.attempt, record.name, record.tasks, active, completed, record.failed)

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        with self._runtime.lock:
            return [SparkExecutorInfo(host, 0, 0, running) for host, running in self._runtime.link.slots()]
