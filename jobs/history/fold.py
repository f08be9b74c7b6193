"""What each event does to history."""

import logging
from dataclasses import asdict
from typing import Any

from engine.core.events import METRICS, EventFields, cluster, driver, storable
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
    DataSample,
    Departure,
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
MOST_CHANGED_SETTINGS = 500


class Fold:
    """Applies one batch of events to the rows of history."""

    def __init__(self) -> None:
        self.rows = Rows()
        self._is_recorded: dict[str, bool] = {}  # by application
        self.streams: set[str] = set()  # the applications in which a batch has ended
        self.freed_a_place = False  # a submission has ended, so the dispatcher can start another

    def apply(self, application: str | None, fields: EventFields) -> None:
        event = cluster.decode(fields)  # None for a driver's
        if application is None:
            self._apply_to_cluster(event)
        elif isinstance(event, cluster.ApplicationStarted):
            self._start_application(application, event)
        elif not self._records(application):
            return
        elif isinstance(event, cluster.TaskChanged):
            self._change_task(application, event)
        elif isinstance(event, cluster.ApplicationEnded):
            self.end_application(application, event.time, event.error)
        elif report := reports.checked(fields):
            self._apply_report(application, report)
        else:
            log.warning(
                "Application %s sent a malformed %s event, which was not recorded.", application, fields["type"]
            )

    def _records(self, application: str) -> bool:
        """Not if it has been deleted, or began before the events that Redis still holds."""
        if application not in self._is_recorded:
            kept = Application.objects.filter(pk=application, deleted=False)
            self._is_recorded[application] = kept.select_for_update().exists()  # so a deletion waits for this batch
        return self._is_recorded[application]

    def _apply_to_cluster(self, event: cluster.ClusterEvent | None) -> None:
        match event:
            case cluster.SubmissionStarted():
                lifecycle.start(event.submission, event.time)
            case cluster.SubmissionEnded():
                lifecycle.finish(event.submission, Outcome(event.state, event.error, event.time, event.size))
                self.freed_a_place = True
            case cluster.CellChanged():
                Cell.objects.filter(console=event.submission, number=event.number).update(**event.changes)
            case cluster.SlotChanged(type="slot_joined"):
                self.rows.put(Executor, event.slot, host=event.host, joined=event.time)
            case cluster.SlotChanged(type="slot_left") if executor := self.rows.get(Executor, event.slot):
                executor.update(left=event.time, reason=event.reason)
                self.rows.put(Departure, (event.slot, event.time), reason=event.reason)

    def _start_application(self, application: str, event: cluster.ApplicationStarted) -> None:
        submission = Submission.objects.filter(pk=event.submission)
        if event.submission is not None and not submission.select_for_update().exists():
            return  # it was deleted before its events were recorded
        self._is_recorded[application] = True
        self.rows.put(
            Application,
            application,
            submission_id=event.submission,
            name=storable(event.name),
            conf={storable(key): storable(value) for key, value in event.conf.items()},
            started=event.time,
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

    def _change_task(self, application: str, event: cluster.TaskChanged) -> None:
        metrics = dict(event.details)
        error = metrics.pop("error", "")
        self.rows.put(
            TaskAttempt,
            (application, event.stage, event.stage_attempt, event.partition, event.attempt),
            state=event.outcome or TASK_STATES[event.type],
            slot=event.slot,
            pool=storable(event.pool),
            locality=event.locality,
            queued=event.queued,
            started=event.started,
            ended=event.time if event.type == "task_ended" else None,
            error=storable(error),
            **metrics,
        )
        if stage := self.rows.get(Stage, (application, event.stage)):
            if event.type == "task_started":
                stage["running"] += 1
            elif event.type == "task_ended":
                _count_ended_task(stage, event, metrics)

    def _apply_report(self, application: str, event: driver.DriverEvent) -> None:
        match event:
            case driver.JobStarted():
                self._start_job(application, event)
            case driver.JobEnded() if job := self.rows.get(Job, (application, event.job)):
                job.update(_ending(event))
            case driver.QueryStarted():
                self._start_query(application, event)
            case driver.QueryPlanned() if query := self.rows.get(Query, (application, event.query)):
                query.update(steps=[vars(step) for step in event.steps])
            case driver.QueryEnded() if query := self.rows.get(Query, (application, event.query)):
                query.update(_ending(event), figures=event.steps)
            case driver.StagePlanned():
                self._plan_stage(application, event)
            case driver.StageStarted() if stage := self.rows.get(Stage, (application, event.stage)):
                started = stage.get("started") or event.time
                stage.update(state="running", attempts=event.attempt + 1, started=started, ended=None)
            case driver.StageEnded() if stage := self.rows.get(Stage, (application, event.stage)):
                stage.update(_ending(event), accumulators=event.accumulators)
            case driver.BatchEnded():
                columns = {name: value for name, value in vars(event).items() if name not in ("type", "time", "batch")}
                self.rows.put(Batch, (application, event.batch), **columns)
                self.streams.add(application)
            case driver.TaskReplayed():
                self._change_task(application, _as_the_board_tells_it(event))
            case driver.ApplicationReplayed() if row := self.rows.get(Application, application):
                row.update(started=event.started, ended=event.ended)
            case driver.SourceSeen():
                self.rows.put(Source, (application, source_key(event.file)), text=event.text)
            case driver.BlocksChanged():
                for rdd, partition, memory, disk, slot, state in event.blocks:
                    self.rows.put(
                        Block, (application, rdd, partition), memory=memory, disk=disk, slot=slot, state=state
                    )
            case driver.DataSampled():
                sample = asdict(event.sample)
                key = (application, event.stage, event.partition)
                self.rows.put(DataSample, key, partitions=sample["partitions"], shuffle=sample["shuffle"] or {})
            case driver.SettingChanged() if row := self.rows.get(Application, application):
                changed = row.setdefault("changed_conf", {})
                if event.key in changed or len(changed) < MOST_CHANGED_SETTINGS:
                    changed[event.key] = event.value

    def _start_job(self, application: str, event: driver.JobStarted) -> None:
        self.rows.put(
            Job,
            (application, event.job),
            **_place(event),
            group=event.group,
            description=event.description,
            query=event.query,
            state="running",
            started=event.time,
            stages=[],
        )

    def _start_query(self, application: str, event: driver.QueryStarted) -> None:
        self.rows.put(
            Query,
            (application, event.query),
            **_place(event),
            text=event.text,
            purpose=event.purpose,
            steps=[vars(step) for step in event.steps],
            state="running",
            started=event.time,
        )

    def _plan_stage(self, application: str, event: driver.StagePlanned) -> None:
        if not event.tasks and not event.skipped:  # its job only runs the stages before it, as a query's planner asks
            return
        key = (application, event.stage)
        if (job := self.rows.get(Job, (application, event.job))) and event.stage not in job["stages"]:
            job["stages"].append(event.stage)
        for rdd in event.rdds:
            if rdd.level:
                rdd_key = (application, rdd.id)
                self.rows.put(
                    CachedRDD, rdd_key, name=rdd.name, label=rdd.label, level=rdd.level, partitions=rdd.partitions
                )
        if event.shared and (stage := self.rows.get(Stage, key)):
            stage["jobs"].append(event.job)
            return
        self.rows.put(
            Stage,
            key,
            **_place(event),
            job=event.job,
            jobs=[event.job],
            state="skipped" if event.skipped else "waiting",
            tasks=event.tasks,
            parents=event.parents,
            rdds=[vars(rdd) for rdd in event.rdds],
            call=event.call,
            shuffle=event.shuffle,
            done_by=event.done_by,
            running=0,
            succeeded=0,
            failed=0,
            metrics={},
        )


def _as_the_board_tells_it(task: driver.TaskReplayed) -> cluster.TaskChanged:
    shared = {name: value for name, value in vars(task).items() if name not in ("type", "error", "metrics")}
    details = {name: value for name, value in task.metrics.items() if name in METRICS} | {"error": task.error}
    return cluster.TaskChanged(type="task_ended" if task.outcome else "task_started", details=details, **shared)


def _place(event: driver.Place) -> dict[str, Any]:
    return {"name": event.name, "file": event.file, "line": event.line}


def _ending(event: driver.Ending) -> dict[str, Any]:
    return {"state": event.state, "error": event.error, "ended": event.time}


def _count_ended_task(stage: dict[str, Any], task: cluster.TaskChanged, metrics: dict[str, int]) -> None:
    """Add an attempt to its stage's row."""
    stage["running"] = max(0, stage["running"] - 1)
    totals = stage["metrics"]
    for name, value in metrics.items():
        totals[name] = totals.get(name, 0) + value
    if task.outcome == "succeeded":
        seconds = task.time - task.started
        stage["succeeded"] += 1
        totals["seconds"] = totals.get("seconds", 0) + seconds
        totals["longest"] = max(totals.get("longest", 0), seconds)
        totals["most_read"] = max(totals.get("most_read", 0), metrics.get("shuffle_read_records", 0))
    elif task.outcome in ("failed", "crashed", "over_limit"):
        stage["failed"] += 1
