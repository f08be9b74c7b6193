"""The list of submissions, and each one's live page."""

import json
from collections.abc import Iterable
from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.core.conf import without_secrets
from engine.core.units import KB
from jobs import cluster
from jobs.builtin.catalog import CATALOG
from jobs.errors import Rejected
from jobs.files import downloads, logs, outputs, paths
from jobs.models import Job, Stage, Submission
from jobs.submissions import again, cell_outputs, chains, lifecycle
from sparkui.filters import readable
from sparkui.forms.built_in import BuiltInForm
from sparkui.forms.search import SearchForm
from sparkui.forms.submission import initial_values
from sparkui.views import applications, waiting
from sparkui.views.request_data import query_number, requested_page

LATEST_STAGES = 12
LOG_TAIL = 32 * KB


def _find(request: HttpRequest, pk: int) -> Submission:
    return get_object_or_404(Submission.objects.visible_to(request.user).select_related("owner"), pk=pk)


@login_required
def index(request: HttpRequest) -> HttpResponse:
    visible = Submission.objects.visible_to(request.user).select_related("owner").defer("code")
    form = SearchForm(request.GET)
    try:
        found, problem = form.within(visible), ""
    except Rejected as refusal:
        found, problem = visible.none(), str(refusal)
    page = requested_page(request, found.prefetch_related("datasets"), 50)
    context = {"form": form, "problem": problem, "page": page, "is_live": not all(item.is_finished for item in page)}
    return render(request, "submissions/list_live.html" if request.htmx else "submissions/list.html", context)


@login_required
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    submission = _find(request, pk)
    context = _live_context(submission)
    if request.htmx:
        return render(request, "submissions/detail_live.html", context)
    context["directory"] = paths.parent(submission.path)
    context["settings"] = without_secrets(submission.conf.items())
    if submission.app and CATALOG[submission.app].knobs:
        context["form"] = BuiltInForm(CATALOG[submission.app], request.user, initial=initial_values(submission))
    return render(request, "submissions/detail.html", context)


def _live_context(submission: Submission) -> dict[str, object]:
    """What the part of its page that is refreshed shows."""
    context = {
        "submission": submission,
        "turn": waiting.turn_of(submission),
        "chain": chains.around(submission),
        "missing": [] if submission.is_finished else cluster.missing_parts(),
    }
    if submission.state == Submission.QUEUED:  # a whole class may be asking, and there is nothing more to look up
        return context | {"is_live": True}
    return context | _progress(submission)


def _progress(submission: Submission) -> dict[str, object]:
    # Read before the stages, so that the last refresh cannot miss any.
    is_live = not submission.is_finished or submission.applications.filter(ended=None).exists()
    stages = _stages(submission).exclude(state="skipped")
    has_outputs = not submission.app and (submission.is_console or not is_live)
    context = {
        "is_live": is_live,
        "stages": _with_jobs(reversed(stages.reverse()[:LATEST_STAGES])),
        "stage_count": stages.count(),
        "log": logs.tail(submission, LOG_TAIL),
        "log_dropped": logs.dropped(submission),
        "outputs": outputs.listing(submission, outputs.MOST_ON_A_PAGE) if has_outputs else None,
        "result": _result_preview(submission) if submission.has_result else None,
        "caveats": submission.caveats,
    }
    if application := submission.applications.first():
        context["application"] = application
        context["last_query"] = application.query_set.filter(purpose="").order_by("number").only("number").last()
        context["is_streaming"] = application.batch_set.exists()
        if not is_live and not submission.app:
            context["advice"] = applications.advice_for(application, applications.latest_stages(application.stage_set))
    return context


@login_required
def all_stages(request: HttpRequest, pk: int) -> HttpResponse:
    submission = _find(request, pk)
    page = requested_page(request, _stages(submission), 100)
    context = {"submission": submission, "page": page, "stages": _with_jobs(page)}
    return render(request, "submissions/stages.html", context)


def _stages(submission: Submission) -> QuerySet[Stage]:
    stages = Stage.objects.filter(application__submission=submission)
    return stages.defer("rdds").order_by("application__started", "number")


def _with_jobs(stages: Iterable[Stage]) -> list[tuple[Stage, Job | None]]:
    """Each stage with its first job, from one query."""
    listed = list(stages)
    application_ids = {stage.application_id for stage in listed}
    job_numbers = {stage.job for stage in listed}
    jobs = {job.pk: job for job in Job.objects.filter(application__in=application_ids, number__in=job_numbers)}
    return [(stage, jobs.get((stage.application_id, stage.job))) for stage in listed]


def _result_preview(submission: Submission) -> dict[str, Any]:
    """preview.json, with each row as its name, its other values, and the length of its bar."""
    preview = json.loads((submission.files.result / "preview.json").read_text())
    bar_column = preview["bar_column"]
    rows = []
    for row in preview["rows"]:
        name, *values = row  # the name is left as it is, or a vertex called 1234 would become 1,234
        if not preview.get("has_names_for_values"):
            values = ["" if value is None else readable(value) for value in values]
        rows.append((name, values, (row[bar_column] or 0) if bar_column else 0))
    bar_max = max(bar for _, _, bar in rows) if bar_column else None
    return preview | {"rows": rows, "bar_max": bar_max}


@login_required
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    submission = _find(request, pk)
    lifecycle.cancel(submission)
    return redirect(submission)


@login_required
@require_POST
def run_again(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        changes = dict(json.loads(request.POST.get("changes", "{}")))
    except (ValueError, TypeError, RecursionError):
        raise Rejected("The changes to the parameters cannot be read.") from None
    return redirect(again.run_again(request.user, _find(request, pk), changes))


@login_required
def frames(request: HttpRequest, pk: int) -> HttpResponse:
    return downloads.frames(_find(request, pk), query_number(request, "from") or 0)


@login_required
def log(request: HttpRequest, pk: int) -> HttpResponse:
    return downloads.log(_find(request, pk))


@login_required
def executed_notebook(request: HttpRequest, pk: int) -> HttpResponse:
    return cell_outputs.download(_find(request, pk))


@login_required
def result(request: HttpRequest, pk: int, extension: str) -> FileResponse:
    return downloads.result(_find(request, pk), extension)


@login_required
def rows(request: HttpRequest, pk: int) -> FileResponse:
    return downloads.rows(_find(request, pk))


@login_required
def output(request: HttpRequest, pk: int, path: str) -> FileResponse:
    return outputs.download(_find(request, pk), path)
