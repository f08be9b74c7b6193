"""An application's pages: its jobs, and for it or for one job the DAG, the source and the timeline."""

import time
from collections.abc import Sequence
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from jobs.history import advice, source, summaries
from jobs.models import Application, Job, Stage, TaskAttempt
from sparkui.drawing import dag, timeline
from sparkui.views.live import number, render_live

STAGES_DRAWN = 400  # the latest
REPLAY_STEPS = 60


def find(request: HttpRequest, application_id: str) -> Application:
    return get_object_or_404(Application.objects.visible_to(request.user), pk=application_id)


def latest_stages(stages: QuerySet) -> list[Stage]:
    return list(stages.order_by("-number")[:STAGES_DRAWN])[::-1]


@login_required
def index(request: HttpRequest) -> HttpResponse:
    page = Paginator(Application.objects.visible_to(request.user).defer("conf"), 50).get_page(request.GET.get("page"))
    return render_live(request, "applications/list.html", {"page": page, "every": "3s"})


@login_required
def overview(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    stages = latest_stages(application.stage_set.exclude(state="skipped"))
    context = _picture(
        request, application, stages, None if application.ended is None else max(_ends(stages), default=0)
    )
    page = Paginator(application.job_set.order_by("-number"), 20).get_page(request.GET.get("page"))
    context |= {"page": page, "advice": advice_for(application, stages), "tab": "overview"}
    return render_live(request, "applications/overview.html", context)


def advice_for(application: Application, stages: Sequence[Stage]) -> list[advice.Advice]:
    """None for a built-in application, whose lines its user cannot change."""
    return [] if application.submission and application.submission.app else advice.advise(stages)


@login_required
def job(request: HttpRequest, application_id: str, job_id: int) -> HttpResponse:
    application = find(request, application_id)
    found = get_object_or_404(Job, application=application, number=job_id)
    stages = latest_stages(application.stage_set.filter(number__in=found.stages[-STAGES_DRAWN:]))
    context = _picture(request, application, stages, found.ended) | {"job": found}
    context["stages"] = [(stage, found) for stage in stages[-30:]]
    return render_live(request, "applications/job.html", context)


def _ends(stages: Sequence[Stage]) -> list[float]:
    return [stage.ended for stage in stages if stage.ended]


def _picture(request: HttpRequest, application: Application, stages: list[Stage], end: float | None) -> dict[str, Any]:
    """`end` is None while it runs. Once it has ended, `at` asks for an earlier moment, and `play` for the next."""
    start = min((stage.started for stage in stages if stage.started), default=application.started)
    tasks = TaskAttempt.objects.filter(application=application, stage__in=[s.number for s in stages if s.started])
    step, moment = number(request, "at") if end else None, None
    if end and step is not None and step < REPLAY_STEPS:
        _rewind(stages, tasks, moment := start + (end - start) * step / REPLAY_STEPS)
    drawing, chosen = dag.draw(stages), number(request, "rdd")
    nodes = [node for box in drawing.boxes for node in box.nodes]
    rdds = {rdd["id"]: rdd for stage in stages for rdd in stage.rdds}
    running = [stage for stage in stages if stage.state == "running" and stage.rdds]
    selected = rdds.get(chosen) or (running[0].rdds[-1] if running else nodes[-1].rdd if nodes else None)
    is_playing = moment is not None and "play" in request.GET
    return {
        "application": application,
        "dag": drawing,
        "selected": selected,
        "source": selected and source.excerpt(application, selected["file"], selected["line"]),
        "timeline": timeline.draw(tasks, start, end or time.time(), moment),
        "replay": {
            "step": REPLAY_STEPS if moment is None else step,
            "steps": REPLAY_STEPS,
            "seconds": (moment or end) - start,
            "is_playing": is_playing,
            "next": (step or 0) + 1,
        }
        if end and stages
        else None,
        "every": None if end is not None else "1s",
    }


def _rewind(stages: list[Stage], tasks: QuerySet, moment: float) -> None:
    """Make the stages, which are not saved, as they were then."""
    begun = Q(started__lte=moment)
    counts = tasks.values_list("stage").annotate(
        done=Count("partition", filter=Q(state="succeeded", ended__lte=moment)),
        active=Count("partition", filter=begun & Q(ended__gt=moment)),
        failed=Count("partition", filter=Q(state__in=summaries.FAILED, ended__lte=moment)),
    )
    then = {row[0]: row[1:] for row in counts}
    for stage in stages:
        if stage.state != "skipped" and (stage.ended or moment) >= moment:
            stage.state = "running" if stage.started and stage.started <= moment else "waiting"
            stage.succeeded, stage.running, stage.failed = then.get(stage.number, (0, 0, 0))


@login_required
def environment(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    context = {"application": application, "tab": "environment", **summaries.environment(application)}
    return render_live(request, "applications/environment.html", context)
