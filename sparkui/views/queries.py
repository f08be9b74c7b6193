"""An application's DataFrame and SQL queries, and each one's plan."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from jobs.history import source
from jobs.models import Query
from sparkui.drawing import plan
from sparkui.views.applications import STAGES_DRAWN, find
from sparkui.views.live import render_live


@login_required
def index(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    page = Paginator(application.query_set.order_by("-number").defer("steps", "figures"), 30).get_page(
        request.GET.get("page")
    )
    context = {"application": application, "tab": "sql", "page": page, "every": None if application.ended else "2s"}
    return render_live(request, "applications/queries.html", context)


@login_required
def detail(request: HttpRequest, application_id: str, query_id: int) -> HttpResponse:
    application = find(request, application_id)
    query = get_object_or_404(Query, application=application, number=query_id)
    jobs = list(application.job_set.filter(query=query_id).order_by("number")[:STAGES_DRAWN])
    numbers = [number for job in jobs for number in job.stages][:STAGES_DRAWN]
    stages = list(application.stage_set.filter(number__in=numbers).order_by("number"))
    is_built_in = application.submission and application.submission.app
    context = {
        "application": application,
        "tab": "sql",
        "query": query,
        "jobs": jobs,
        "tree": plan.draw(query, stages),
        "source": None if is_built_in or query.text else source.excerpt(application, query.file, query.line),
        "stages": [(stage, next((job for job in jobs if job.number == stage.job), None)) for stage in stages[-30:]],
        "every": None if query.ended else "1s",
    }
    return render_live(request, "applications/query.html", context)
