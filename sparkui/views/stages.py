"""One stage: its tasks and their attempts, and how they differ."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Count, F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from engine.core.units import format_duration, format_size
from jobs.history import source, summaries
from jobs.models import Stage, TaskAttempt
from sparkui.views import applications
from sparkui.views.live import render_live

MEASURES = {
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
    "slowest": ((F("started") - F("ended")).asc(nulls_first=True),),
}
LOCALITIES = {
    "PROCESS_LOCAL": "beside their cached blocks",
    "ANY": "away from their cached blocks",
    "NO_PREF": "with no preference",
}


@login_required
def detail(request: HttpRequest, application_id: str, stage_id: int) -> HttpResponse:
    application = applications.find(request, application_id)
    stage = get_object_or_404(Stage, application=application, number=stage_id)
    tasks = summaries.tasks_of(stage)
    quantiles = summaries.quantiles(stage, tasks)
    localities = dict(tasks.values_list("locality").annotate(count=Count("partition")))
    ordered = tasks.order_by(*ORDERS.get(request.GET.get("order", ""), ORDERS[""]))
    pages = Paginator(ordered.values_list("pk", flat=True), 50)  # sorting whole rows would take three times as long
    pages.count = sum(localities.values())
    page = pages.get_page(request.GET.get("page"))
    found = TaskAttempt.objects.in_bulk(keys := list(page.object_list))
    page.object_list = [found[key] for key in keys if key in found]
    context = {
        "application": application,
        "stage": stage,
        "source": source.excerpt(application, stage.file, stage.line),
        "quantiles": [
            (title, list(map(show, quantiles[name])))
            for name, (title, show) in MEASURES.items()
            if any(quantiles.get(name, ()))
        ],
        "localities": [(count, LOCALITIES[name]) for name, count in localities.items()],
        "errors": tasks.exclude(error="").values("error").annotate(count=Count("partition")).order_by("-count")[:5]
        if pages.count > stage.succeeded
        else [],
        "page": page,
        "advice": applications.advice_for(application, [stage]),
        "every": "1s" if stage.state in ("waiting", "running") else None,
    }
    return render_live(request, "applications/stage.html", context)
