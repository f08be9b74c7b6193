"""The list of submissions, and each one's live page."""

import json
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.core.units import KB
from engine.tables.options import ReadOptions
from jobs import cluster
from jobs.builtin.catalog import CATALOG
from jobs.errors import Rejected
from jobs.files import downloads, logs, outputs
from jobs.models import Job, Stage, Submission
from jobs.submissions import lifecycle, submitting
from sparkui.filters import readable
from sparkui.forms import BuiltInForm, as_it_was
from sparkui.views import applications
from sparkui.views.live import number

LATEST_STAGES = 12
LOG_TAIL = 32 * KB


def _find(request: HttpRequest, pk: int) -> Submission:
    return get_object_or_404(Submission.objects.visible_to(request.user).select_related("owner"), pk=pk)


@login_required
def index(request: HttpRequest) -> HttpResponse:
    visible = Submission.objects.visible_to(request.user).select_related("owner").defer("code")
    page = Paginator(visible.prefetch_related("datasets"), 50).get_page(request.GET.get("page"))
    template = "submissions/list_live.html" if request.htmx else "submissions/list.html"
    return render(request, template, {"page": page, "is_live": not all(item.is_finished for item in page)})


@login_required
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    submission = _find(request, pk)
    # Read before the stages, so that the last update cannot miss any.
    is_live = not submission.is_finished or submission.applications.filter(ended=None).exists()
    stages = _stages(submission).exclude(state="skipped")
    has_outputs = not submission.app and (submission.is_console or not is_live)
    context = {
        "submission": submission,
        "is_live": is_live,
        "stages": _with_jobs(reversed(stages.reverse()[:LATEST_STAGES])),
        "stage_count": stages.count(),
        "log": logs.tail(submission, LOG_TAIL),
        "application": (application := submission.applications.first()),
        "last_query": application and application.query_set.order_by("number").only("number").last(),
        "is_streaming": application and application.batch_set.exists(),
        "advice": applications.advice_for(application, applications.latest_stages(application.stage_set))
        if application and not is_live
        else [],
        "outputs": outputs.listing(submission, outputs.MOST_ON_A_PAGE) if has_outputs else None,
        "result": _preview(submission) if submission.has_result else None,
        "caveats": submission.caveats,
        "missing": [] if submission.is_finished else cluster.missing_parts(),
    }
    if request.htmx:
        return render(request, "submissions/detail_live.html", context)
    context["params"] = _params_shown(submission)
    if submission.app and CATALOG[submission.app].knobs:
        context["form"] = BuiltInForm(CATALOG[submission.app], request.user, initial=as_it_was(submission))
    return render(request, "submissions/detail.html", context)


def _params_shown(submission: Submission) -> dict[str, Any]:
    """The query has a place of its own, and how to read the file is of interest only where it was set."""
    unset = ReadOptions._field_defaults | {"query": submission.params.get("query")}
    return {name: value for name, value in submission.params.items() if value not in ("", unset.get(name))}


@login_required
def all_stages(request: HttpRequest, pk: int) -> HttpResponse:
    submission = _find(request, pk)
    page = Paginator(_stages(submission), 100).get_page(request.GET.get("page"))
    return render(
        request, "submissions/stages.html", {"submission": submission, "page": page, "stages": _with_jobs(page)}
    )


def _stages(submission: Submission) -> Any:
    return (
        Stage.objects.filter(application__submission=submission)
        .defer("rdds")
        .order_by("application__started", "number")
    )


def _with_jobs(stages: Iterable[Stage]) -> list[tuple[Stage, Job | None]]:
    keys = [(stage, (stage.application_id, stage.job)) for stage in stages]
    applications, numbers = ({key[part] for _, key in keys} for part in (0, 1))
    jobs = {job.pk: job for job in Job.objects.filter(application__in=applications, number__in=numbers)}
    return [(stage, jobs.get(key)) for stage, key in keys]


def _preview(submission: Submission) -> dict[str, Any]:
    preview = json.loads((submission.files.result / "preview.json").read_text())
    bar = preview["bar_column"]
    # The first column names the row, so a vertex called 1234 must not become 1,234.
    rows = [(row[0], map(readable, row[1:]), row[bar] if bar else None) for row in preview["rows"]]
    return preview | {"rows": rows, "bar_max": max(row[bar] for row in preview["rows"]) if bar else None}


@login_required
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    lifecycle.cancel(submission := _find(request, pk))
    return redirect(submission)


@login_required
@require_POST
def run_again(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        changes = dict(json.loads(request.POST.get("changes", "{}")))
    except (ValueError, TypeError, RecursionError):
        raise Rejected("The changes to the parameters cannot be read.") from None
    return redirect(submitting.run_again(request.user, _find(request, pk), changes))


@login_required
def frames(request: HttpRequest, pk: int) -> HttpResponse:
    return downloads.frames(_find(request, pk), number(request, "from") or 0)


@login_required
def log(request: HttpRequest, pk: int) -> HttpResponse:
    return downloads.log(_find(request, pk))


@login_required
def result(request: HttpRequest, pk: int, extension: str) -> FileResponse:
    return downloads.result(_find(request, pk), extension)


@login_required
def output(request: HttpRequest, pk: int, path: str) -> FileResponse:
    return outputs.download(_find(request, pk), path)
