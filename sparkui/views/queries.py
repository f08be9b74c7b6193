"""An application's DataFrame and SQL queries, and each one's plan."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse

from jobs.history import source
from jobs.models import Query
from sparkui.drawing import plan
from sparkui.views.applications import STAGES_DRAWN, STAGES_LISTED, find, find_step
from sparkui.views.live import render_live
from sparkui.views.request_data import requested_page


@login_required
def index(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    queries = application.query_set.order_by("-number").defer("steps", "figures")
    context = {"application": application, "tab": "sql", "page": requested_page(request, queries, 30)}
    return render_live(request, "applications/queries.html", context, every=None if application.ended else "2s")


@login_required
def detail(request: HttpRequest, application_id: str, query_id: int) -> HttpResponse:
    application = find(request, application_id)
    query = find_step(application, Query, query_id)
    jobs = list(application.job_set.filter(query=query_id).order_by("number")[:STAGES_DRAWN])
    jobs_by_number = {job.number: job for job in jobs}
    stage_numbers = [number for job in jobs for number in job.stages][:STAGES_DRAWN]
    stages = list(application.stage_set.filter(number__in=stage_numbers).order_by("number"))
    shows_source = not application.is_built_in and not query.text
    context = {
        "application": application,
        "tab": "sql",
        "query": query,
        "jobs": jobs,
        "tree": plan.draw(query, stages),
        "changes": [change for step in query.steps for change in step.get("changes", [])],
        "source": source.excerpt(application, query.file, query.line) if shows_source else None,
        "stages": [(stage, jobs_by_number.get(stage.job)) for stage in stages[-STAGES_LISTED:]],
    }
    return render_live(request, "applications/query.html", context, every=None if query.ended else "1s")
