"""One stage: its tasks and their attempts, and how they differ."""

from collections.abc import Callable
from typing import NamedTuple

from django.contrib.auth.decorators import login_required
from django.core.cache import cache
from django.core.paginator import Page, Paginator
from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse

from engine.core.units import format_duration, format_size
from jobs.history import source, summaries
from jobs.models import Stage, TaskAttempt
from sparkui.views import applications
from sparkui.views.live import render_live

# The title of each row in the table of quantiles, and how its values are written.
MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "seconds": ("Time", format_duration),
    "delay": ("Scheduler delay", format_duration),
    "input_records": ("Records read from files", "{:,}".format),
    "input_bytes": ("Input", format_size),
    "shuffle_read_records": ("Records from the shuffle", "{:,}".format),
    "shuffle_read_bytes": ("Shuffle read", format_size),
    "shuffle_write_records": ("Records to the shuffle", "{:,}".format),
    "shuffle_write_bytes": ("Shuffle write", format_size),
    "output_records": ("Records written to files", "{:,}".format),
    "spill_bytes": ("Spill", format_size),
    "result_bytes": ("Result", format_size),
}
ORDERS = {
    "": ("stage_attempt", "partition", "attempt"),
    "slowest": ((F("started") - F("ended")).asc(nulls_first=True),),  # those still running are first
}
LOCALITIES = {
    "PROCESS_LOCAL": "beside their cached blocks",
    "NODE_LOCAL": "on the host of their cached blocks",
    "ANY": "away from their cached blocks",
    "NO_PREF": "with no preference",
}


class Summary(NamedTuple):
    quantiles: list[tuple[str, list[str]]]
    localities: dict[str, int]  # how many tasks had each


@login_required
def detail(request: HttpRequest, application_id: str, stage_id: int) -> HttpResponse:
    application = applications.find(request, application_id)
    stage = applications.find_step(application, Stage, stage_id)
    tasks = summaries.tasks_of(stage)
    quantiles, localities = _summary(stage, tasks)
    task_count = sum(localities.values())
    context = {
        "application": application,
        "stage": stage,
        "source": source.excerpt(application, stage.file, stage.line),
        "quantiles": quantiles,
        "localities": [(count, LOCALITIES[name]) for name, count in localities.items()],
        "errors": _commonest_errors(tasks) if task_count > stage.succeeded else [],
        "page": _page_of_tasks(request, tasks, task_count),
        "advice": applications.advice_for(application, [stage]),
    }
    is_live = stage.state in ("waiting", "running")
    return render_live(request, "applications/stage.html", context, every="1s" if is_live else None)


def _summary(stage: Stage, tasks: QuerySet[TaskAttempt]) -> Summary:
    """It takes a reading of every task, so it is kept once the stage has ended, for its other pages of tasks."""

    def read() -> Summary:
        localities = dict(tasks.values_list("locality").annotate(count=Count("partition")))
        return Summary(_quantile_rows(stage, tasks), localities)

    if not stage.ended or stage.running:
        return read()
    version = f"{stage.ended}:{stage.succeeded}"  # a stage runs again if its output is lost
    return cache.get_or_set(f"stage:{stage.application_id}:{stage.number}:{version}", read)


def _quantile_rows(stage: Stage, tasks: QuerySet[TaskAttempt]) -> list[tuple[str, list[str]]]:
    """A measure that is zero for every task has no row."""
    quantiles = summaries.quantiles(stage, tasks)
    rows = []
    for name, (title, write) in MEASURES.items():
        values = quantiles.get(name, [])
        if any(values):
            rows.append((title, [write(value) for value in values]))
    return rows


def _commonest_errors(tasks: QuerySet[TaskAttempt]) -> QuerySet:
    return tasks.exclude(error="").values("error").annotate(count=Count("partition")).order_by("-count")[:5]


def _page_of_tasks(request: HttpRequest, tasks: QuerySet[TaskAttempt], task_count: int) -> Page:
    """Only the keys are sorted, since sorting whole rows would take three times as long."""
    order = ORDERS.get(request.GET.get("order", ""), ORDERS[""])
    paginator = Paginator(tasks.order_by(*order).values_list("pk", flat=True), 50)
    paginator.count = task_count  # which saves it a query
    page = paginator.get_page(request.GET.get("page"))
    keys = list(page.object_list)
    found = TaskAttempt.objects.in_bulk(keys)
    page.object_list = [found[key] for key in keys if key in found]
    return page
