"""The DAG, the source, the data and the timeline of some stages, for an application's page and for a job's."""

import time
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest

from jobs.history import samples, source, summaries
from jobs.models import Application, Stage, StageRDD, TaskAttempt
from sparkui.drawing import dag, timeline
from sparkui.views import by_partition, data
from sparkui.views.request_data import query_number

REPLAY_STEPS = 60
LINES_BESIDE_DATA = 2  # before the selected one, and after it


class Replay(NamedTuple):
    """The position of the slider that goes back through stages that have ended."""

    step: int
    seconds: float  # since the first stage started
    is_playing: bool
    steps: int = REPLAY_STEPS

    @property
    def is_at_end(self) -> bool:
        return self.step == self.steps

    @property
    def next(self) -> int:
        return self.step + 1


class Repeat(NamedTuple):
    """Where the selected RDD stands among those that its node is drawn for."""

    number: int
    of: int
    previous: int | None  # an RDD's id
    next: int | None


def context(
    request: HttpRequest, application: Application, stages: list[Stage], end: float | None
) -> dict[str, object]:
    """What applications/picture.html needs. `end` is None while the stages run."""
    started = [stage for stage in stages if stage.started]
    start = min((stage.started for stage in started), default=application.started)
    tasks = TaskAttempt.objects.filter(application=application, stage__in=[stage.number for stage in started])

    replay = _replay(request, end - start) if end and stages else None
    moment = None
    if replay and not replay.is_at_end:
        moment = start + replay.seconds
        _rewind(stages, tasks, moment)

    drawing = dag.draw(stages)
    return _selection(request, application, stages, drawing) | {
        "application": application,
        "dag": drawing,
        "timeline": timeline.draw(tasks, start, end or time.time(), moment),
        "replay": replay,
    }


def _selection(
    request: HttpRequest, application: Application, stages: list[Stage], drawing: dag.Drawing
) -> dict[str, object]:
    """In the query string, `rdd` selects an RDD, and `shuffle` the number of a stage that writes one."""
    writer = next((stage for stage in stages if stage.number == query_number(request, "shuffle") and stage.rdds), None)
    rdd = _selected_rdd(request, stages, drawing)
    if rdd is None:
        return {}
    shows_data = samples.is_shown(application)
    file, line = (writer.file, writer.line) if writer else (rdd["file"], rdd["line"])
    around = LINES_BESIDE_DATA if shows_data else source.AROUND
    context: dict[str, object] = {"shows_data": shows_data, "source": source.excerpt(application, file, line, around)}
    if writer:
        context["writer"] = writer
        context["shuffle"] = data.shuffle(request, application, stages, writer) if shows_data else None
    else:
        context["selected"] = rdd
        context["partitions"] = data.partitions(application, stages, rdd) if shows_data else None
        context["repeat"] = _repeat(drawing, rdd["id"])
    if request.GET.get("view") == "partitions":
        having_it = (stage for stage in reversed(stages) if rdd["id"] in (each["id"] for each in stage.rdds))
        context["by_partition"] = by_partition.drawing(application, stages, writer or next(having_it))
    return context


def _repeat(drawing: dag.Drawing, rdd_id: int) -> Repeat | None:
    row = drawing.row_of(rdd_id)
    ids = row.outputs if row else []
    if len(ids) < 2 or rdd_id not in ids:
        return None
    place = ids.index(rdd_id)
    return Repeat(place + 1, len(ids), ids[place - 1] if place else None, next(iter(ids[place + 1 :]), None))


def _replay(request: HttpRequest, duration: float) -> Replay:
    """In the query string, `at` is the step to show, and `play` asks to go on from there."""
    step = query_number(request, "at")
    if step is None or step >= REPLAY_STEPS:
        return Replay(REPLAY_STEPS, duration, is_playing=False)
    return Replay(step, duration * step / REPLAY_STEPS, is_playing="play" in request.GET)


def _rewind(stages: list[Stage], tasks: QuerySet[TaskAttempt], moment: float) -> None:
    """Put the stages back as they were at that moment. They are not saved."""
    rows = tasks.values_list("stage").annotate(
        done=Count("partition", filter=Q(state="succeeded", ended__lte=moment)),
        active=Count("partition", filter=Q(started__lte=moment, ended__gt=moment)),
        failed=Count("partition", filter=Q(state__in=summaries.FAILED, ended__lte=moment)),
    )
    counts_by_stage = {number: counts for number, *counts in rows}
    for stage in stages:
        had_ended = stage.ended and stage.ended < moment
        if stage.state != "skipped" and not had_ended:
            stage.state = "running" if stage.started and stage.started <= moment else "waiting"
            stage.succeeded, stage.running, stage.failed = counts_by_stage.get(stage.number, (0, 0, 0))


def _selected_rdd(request: HttpRequest, stages: list[Stage], drawing: dag.Drawing) -> StageRDD | None:
    """The one that was clicked, or else the one being computed, or else the last one drawn."""
    rdds = {rdd["id"]: rdd for stage in stages for rdd in stage.rdds}
    clicked = query_number(request, "rdd")
    if clicked in rdds:
        return rdds[clicked]
    for stage in stages:
        if stage.state == "running" and stage.rdds:
            return stage.rdds[-1]
    return drawing.boxes[-1].rows[-1].node.rdd if drawing.boxes else None
