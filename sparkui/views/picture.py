"""The DAG, the source and the timeline of some stages. An application's page and a job's page both show them."""

import time
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest

from jobs.history import source, summaries
from jobs.models import Application, Stage, StageRDD, TaskAttempt
from sparkui.drawing import dag, timeline
from sparkui.views.request_data import query_number

REPLAY_STEPS = 60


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
    selected = _selected_rdd(request, stages, drawing)
    return {
        "application": application,
        "dag": drawing,
        "selected": selected,
        "source": source.excerpt(application, selected["file"], selected["line"]) if selected else None,
        "timeline": timeline.draw(tasks, start, end or time.time(), moment),
        "replay": replay,
    }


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
    nodes = [node for box in drawing.boxes for node in box.nodes]
    return nodes[-1].rdd if nodes else None
