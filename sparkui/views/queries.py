"""An application's DataFrame and SQL queries, and each one's plan."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse

from jobs.history import samples, source
from jobs.models import Application, Query, Stage
from sparkui.drawing import plan
from sparkui.views import data
from sparkui.views.applications import STAGES_DRAWN, STAGES_LISTED, find, find_step
from sparkui.views.live import render_live
from sparkui.views.request_data import query_number, requested_page

OWN_QUERIES_LISTED = 30


@login_required
def index(request: HttpRequest, application_id: str) -> HttpResponse:
    application = find(request, application_id)
    queries = application.query_set.order_by("-number").defer("steps", "figures")
    context = {
        "application": application,
        "tab": "sql",
        "page": requested_page(request, queries.filter(purpose=""), 30),
        "own_queries": queries.exclude(purpose="")[:OWN_QUERIES_LISTED],
        "shows_own_queries": "own" in request.GET,
    }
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
    if samples.is_shown(application):
        context |= {"shows_data": True} | _data_of_step(request, application, query, stages)
    return render_live(request, "applications/query.html", context, every=None if query.ended else "1s")


def _data_of_step(
    request: HttpRequest, application: Application, query: Query, stages: list[Stage]
) -> dict[str, object]:
    """The rows that leave the `step` in the query string and, if it is an exchange, the shuffle that brought them."""
    step = next((step for step in query.steps if step["id"] == query_number(request, "step")), None)
    rdds = {rdd["id"]: rdd for stage in stages for rdd in stage.rdds}
    if step is None or plan.rdd_of(step) not in rdds:
        return {}
    rdd = rdds[plan.rdd_of(step)]
    writers = (stage for stage in stages if stage.shuffle is not None and stage.shuffle == rdd.get("shuffle"))
    writer = next(writers, None)
    return {
        "step": step["id"],
        "title": " + ".join(operator.partition(":")[0] for operator in step["operators"]),
        "partitions": data.partitions(application, stages, rdd),
        "shuffle": data.shuffle(request, application, stages, writer) if writer else None,
    }
