"""An application beside another, such as the same script before a change."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from engine.core.units import format_duration, format_size
from jobs.history import comparing
from jobs.history.comparing import Run
from jobs.models import Application
from sparkui.views.applications import find

CHOICES = 50
# Each row's title, its figure, and how that is written.
MEASURES: list[tuple[str, Callable[[Run], float], Callable[[Any], str]]] = [
    ("Time", lambda run: run.application.seconds, format_duration),
    ("Time in tasks", lambda run: run.total.task_seconds, format_duration),
    ("Jobs", lambda run: run.jobs, "{:,}".format),
    ("Stages", lambda run: run.total.stages, "{:,}".format),
    ("Tasks", lambda run: run.total.tasks, "{:,}".format),
    ("Read from files", lambda run: run.total.input_bytes, format_size),
    ("Shuffled", lambda run: run.total.shuffle_bytes, format_size),
]


class Row(NamedTuple):
    title: str
    texts: list[str]
    ratio: str


@login_required
def compare(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    others = Application.objects.visible_to(request.user).exclude(pk=application.pk).defer("conf")
    if application.submission:
        others = others.filter(submission__owner=application.submission.owner)
    if chosen := request.GET.get("with"):
        other = find(request, chosen)
    else:
        other = others.filter(name=application.name, started__lt=application.started).first() or others.first()
    context: dict[str, object] = {"application": application, "tab": "compare"}
    if other:
        runs = [comparing.run_of(other), comparing.run_of(application)]
        lines = [line for run in runs for line in run.lines]
        context |= {
            "other": other,
            "choices": dict.fromkeys([*others[:CHOICES], other]),
            "runs": runs,
            "rows": [_row(title, list(map(figure, runs)), write) for title, figure, write in MEASURES],
            "longest": max((line.task_seconds for line in lines), default=0) or 1,
            "largest": max((line.shuffle_bytes for line in lines), default=0) or 1,
        }
    return render(request, "applications/compare.html", context)


def _row(title: str, figures: list[float], write: Callable[[Any], str]) -> Row:
    theirs, ours = figures
    ratio = f"× {ours / theirs:,.2f}" if theirs else ""
    return Row(title, list(map(write, figures)), "the same" if ours == theirs else ratio)
