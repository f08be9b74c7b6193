"""What each event does to history."""

import logging
from typing import Any

from pydantic import ValidationError

from engine.core.events import DRIVER_EVENTS, Event, storable
from jobs.driver.protocol import Outcome
from jobs.history import reports
from jobs.history.rows import Rows
from jobs.history.source import source_key
from jobs.models import (
    Application,
    Batch,
    Block,
    CachedRDD,
    Cell,
    Executor,
    Job,
    Query,
    Source,
    Stage,
    Submission,
    TaskAttempt,
)
from jobs.submissions import lifecycle

log = logging.getLogger(__name__)

TASK_STATES = {"task_started": "running", "task_resumed": "running", "task_suspended": "suspended"}


class Fold:
    def __init__(self) -> None:
        self.rows = Rows()
        self.freed_a_place = False

    def apply(self, application: str | None, event: Event) -> None:
        kind = event["type"]
        if application is None:
            self._of_cluster(event)
        elif kind == "application_started":
            self._start_application(application, event)
        elif self.rows.get(Application, application) is None:
            return  # it began before the events that the stream still holds
        elif kind.startswith("task_"):
            self._of_task(application, event)
        elif kind in DRIVER_EVENTS:
            try:
                self._of_driver(application, reports.REPORTS.validate_python(event))
            except ValidationError:
                log.warning("Application %s sent a malformed %s event, which was not recorded.", application, kind)
        elif kind == "application_ended":
            self.end_application(application, event["time"], event["error"])

    def _of_cluster(self, event: Event) -> None:
        match event["type"]:
            case "submission_started":
                lifecycle.start(event["submission"], event["time"])
            case "submission_ended":
                lifecycle.finish(event["submission"], Outcome(event["state"], event["error"], event["time"]))
                self.freed_a_place = True
            case "cell_started" | "cell_ended":
                Cell.objects.filter(console=event["submission"], number=event["number"]).update(**event["changes"])
            case "slot_joined":
                self.rows.put(Executor, event["slot"], host=event["host"], joined=event["time"])
            case "slot_left" if executor := self.rows.get(Executor, event["slot"]):
                executor.update(left=event["time"], reason=event["reason"])

    def _start_application(self, application: str, event: Event) -> None:
        self.rows.put(
            Application,
            application,
            submission_id=Submission.objects.filter(pk=event["submission"]).values_list("pk", flat=True).first(),
            name=storable(event["name"]),
            conf={storable(key): storable(value) for key, value in event["conf"].items()},
            started=event["time"],
        )

    def end_application(self, application: str, time: float, error: str) -> None:
        """Whatever it left unfinished will never report now."""
        self.rows.write()
        Application.objects.filter(pk=application, ended=None).update(ended=time, error=error)
        for model in (Job, Query, Stage):
            unfinished = model.objects.filter(application=application, state__in=("waiting", "running"))
            unfinished.update(state="cancelled", ended=time)
        Stage.objects.filter(application=application, running__gt=0).update(running=0)
        TaskAttempt.objects.filter(application=application, ended=None).update(state="killed", ended=time)

    def _of_task(self, application: str, event: Event) -> None:
        kind, details = event["type"], event.get("details") or {}
        state = TASK_STATES.get(kind) or event["outcome"]
        if "error" in details:
            details["error"] = storable(details["error"])
        key = (application, event["stage"], event["stage_attempt"], event["partition"], event["attempt"])
        event.update(state=state, ended=event["time"] if kind == "task_ended" else None, **details)
        event["pool"] = storable(event["pool"])
        self.rows.put(TaskAttempt, key, **event)
        if stage := self.rows.get(Stage, (application, event["stage"])):
            stage["running"] = max(0, stage["running"] + (kind == "task_started") - (kind == "task_ended"))
            stage["succeeded"] += state == "succeeded"
            stage["failed"] += state in ("failed", "crashed", "over_limit")
            for name in details.keys() - {"error"}:
                stage["metrics"][name] = stage["metrics"].get(name, 0) + details[name]
            if state == "succeeded":
                totals, seconds = stage["metrics"], event["ended"] - event["started"]
                totals["seconds"] = totals.get("seconds", 0) + seconds
                totals["longest"] = max(totals.get("longest", 0), seconds)
                totals["most_read"] = max(totals.get("most_read", 0), details.get("shuffle_read_records", 0))

    def _of_driver(self, application: str, report: reports.AnyReport) -> None:
        match report:
            case reports.JobStarted():
                about = report.model_dump(include={"name", "file", "line", "group", "description", "query"})
                self.rows.put(Job, (application, report.job), state="running", started=report.time, stages=[], **about)
            case reports.JobEnded() if job := self.rows.get(Job, (application, report.job)):
                job.update(state=report.state, error=report.error, ended=report.time)
            case reports.QueryStarted():
                about = report.model_dump(include={"name", "file", "line", "text", "steps"})
                self.rows.put(Query, (application, report.query), state="running", started=report.time, **about)
            case reports.QueryEnded() if query := self.rows.get(Query, (application, report.query)):
                query.update(state=report.state, error=report.error, ended=report.time, figures=report.steps)
            case reports.StagePlanned():
                self._plan_stage(application, report)
            case reports.StageStarted() if stage := self.rows.get(Stage, (application, report.stage)):
                started = stage.get("started") or report.time
                stage.update(state="running", attempts=report.attempt + 1, started=started, ended=None)
            case reports.StageEnded() if stage := self.rows.get(Stage, (application, report.stage)):
                stage.update(
                    state=report.state, error=report.error, ended=report.time, accumulators=report.accumulators
                )
            case reports.BatchEnded():
                self.rows.put(
                    Batch, (application, report.batch), **report.model_dump(exclude={"type", "time", "batch"})
                )
            case reports.SourceSeen():
                self.rows.put(Source, (application, source_key(report.file)), text=report.text)
            case reports.BlocksChanged():
                for rdd, partition, memory, disk, slot in report.blocks:
                    self.rows.put(Block, (application, rdd, partition), memory=memory, disk=disk, slot=slot)

    def _plan_stage(self, application: str, report: reports.StagePlanned) -> None:
        key = (application, report.stage)
        if job := self.rows.get(Job, (application, report.job)):
            job["stages"].append(report.stage)
        for rdd in report.rdds:
            if rdd.level:
                self.rows.put(
                    CachedRDD, (application, rdd.id), **rdd.model_dump(include={"name", "label", "level", "partitions"})
                )
        if report.shared and (stage := self.rows.get(Stage, key)):
            stage["jobs"].append(report.job)
            return
        about: dict[str, Any] = report.model_dump(
            include={"name", "file", "line", "tasks", "parents", "rdds", "done_by"}
        )
        counts = {"running": 0, "succeeded": 0, "failed": 0, "metrics": {}}
        self.rows.put(
            Stage,
            key,
            job=report.job,
            jobs=[report.job],
            state="skipped" if report.skipped else "waiting",
            **about,
            **counts,
        )
