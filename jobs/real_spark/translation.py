"""Turns Spark's listener events, one by one, into the events that our history is made of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.core.events import driver
from jobs.real_spark import stages
from jobs.real_spark.stages import Fields
from jobs.real_spark.tasks import Tasks

Events = Iterator[driver.DriverEvent]


@dataclass
class SeenJob:
    name: str
    started: float
    stages: list[driver.StagePlanned]  # until it has ended
    state: str = "unfinished"
    seconds: float | None = None


@dataclass
class SeenStage:
    """One that has been submitted."""

    submitted: float
    pool: str
    succeeded: int = 0


class Translation:
    def __init__(self) -> None:
        self.name = ""
        self.conf: dict[str, str] = {}
        self.started: float | None = None
        self.has_ended = False
        self.last_time = 0.0
        self.jobs: dict[int, SeenJob] = {}
        self.stages: dict[int, SeenStage] = {}
        self.task_count = 0
        self._planned: set[int] = set()
        self._written_by: dict[int, int] = {}  # for each shuffle, the stage that wrote it
        self._tasks = Tasks()

    def events_for(self, event: Fields) -> Events:
        """It raises LookupError, TypeError or the like if the event is not as Spark writes it."""
        match event["Event"]:
            case "SparkListenerEnvironmentUpdate":
                self.conf = dict(event["Spark Properties"])
            case "SparkListenerApplicationStart":
                self.name, self.started = event["App Name"], self._time(event["Timestamp"])
                yield driver.ApplicationReplayed(started=self.started, ended=None)
            case "SparkListenerApplicationEnd":
                self._time(event["Timestamp"])
                self.has_ended = True
            case "SparkListenerJobStart":
                yield from self._start_job(event)
            case "SparkListenerJobEnd" if event["Job ID"] in self.jobs:
                yield from self._end_job(event)
            case "SparkListenerStageSubmitted":
                yield self._start_stage(event["Stage Info"], event.get("Properties") or {})
            case "SparkListenerStageCompleted" if event["Stage Info"]["Stage ID"] in self.stages:
                yield self._end_stage(event["Stage Info"])
            case "SparkListenerTaskStart" if stage := self.stages.get(event["Stage ID"]):
                self.task_count += 1
                self._time(event["Task Info"]["Launch Time"])
                yield self._tasks.started(event, stage.submitted, stage.pool)
            case "SparkListenerTaskEnd" if stage := self.stages.get(event["Stage ID"]):
                if task := self._tasks.ended(event, stage.submitted, stage.pool):
                    self._time(event["Task Info"]["Finish Time"])
                    stage.succeeded += task.outcome == "succeeded"
                    yield task

    def _time(self, milliseconds: int | None) -> float:
        if milliseconds is None:
            return self.last_time
        self.last_time = max(self.last_time, milliseconds / 1000)
        return milliseconds / 1000

    def _start_job(self, event: Fields) -> Events:
        number, time = event["Job ID"], self._time(event["Submission Time"])
        properties = event.get("Properties") or {}
        planned = self._plan(event["Stage Infos"], number, time)
        place = stages.place(properties.get("callSite.short") or (planned[-1].name if planned else f"job {number}"))
        self.jobs[number] = SeenJob(place["name"], time, planned)
        group, description = properties.get("spark.jobGroup.id", ""), properties.get("spark.job.description", "")
        yield driver.JobStarted(time=time, **place, job=number, group=group, tags=[], description=description)
        yield from planned

    def _plan(self, infos: list[Fields], job: int, time: float) -> list[driver.StagePlanned]:
        """Spark lists all of a job's ancestors. We stop at those whose output is known to be there."""
        by_id = {info["Stage ID"]: info for info in infos}
        needed = {max(by_id, default=0)}
        planned: list[driver.StagePlanned] = []
        for number in sorted(by_id, reverse=True):  # children come before their parents
            if number not in needed:
                continue
            stage = stages.planned(by_id[number], job, time, writes_shuffle=bool(planned))
            stage.parents = [parent for parent in stage.parents if parent in by_id and parent < number]
            if number in self._planned:
                stage.shared = True
            elif stage.shuffle in self._written_by:
                stage = replace(
                    stage, skipped=True, parents=[], done_by=self._written_by[stages.last_rdd(by_id[number])]
                )
            needed.update(stage.parents)
            self._planned.add(number)
            planned.append(stage)
        return planned[::-1]

    def _end_job(self, event: Fields) -> Events:
        job, time = self.jobs[event["Job ID"]], self._time(event["Completion Time"])
        error = (event["Job Result"].get("Exception") or {}).get("Message") or ""
        state: driver.EndState = "succeeded" if event["Job Result"]["Result"] == "JobSucceeded" else "failed"
        for stage in job.stages:
            if stage.stage in self.stages or stage.skipped or stage.shared:
                continue
            if state == "succeeded":  # it lay behind a cached RDD
                yield replace(stage, skipped=True)
            else:
                yield driver.StageEnded(
                    time=time, stage=stage.stage, state="cancelled", error="", done=0, accumulators=[]
                )
        job.state, job.seconds, job.stages = state, time - job.started, []
        yield driver.JobEnded(time=time, job=event["Job ID"], state=state, error=error)

    def _start_stage(self, info: Fields, properties: Fields) -> driver.StageStarted:
        number, time = info["Stage ID"], self._time(info.get("Submission Time"))
        stage = self.stages.setdefault(number, SeenStage(time, properties.get("spark.scheduler.pool", "default")))
        stage.submitted = time
        return driver.StageStarted(
            time=time, stage=number, attempt=info["Stage Attempt ID"], tasks=info["Number of Tasks"]
        )

    def _end_stage(self, info: Fields) -> driver.StageEnded:
        number, error = info["Stage ID"], info.get("Failure Reason") or ""
        if not error:
            self._written_by[stages.last_rdd(info)] = number
        return driver.StageEnded(
            time=self._time(info.get("Completion Time")),
            stage=number,
            state="failed" if error else "succeeded",
            error=error,
            done=self.stages[number].succeeded,
            accumulators=[],
        )
