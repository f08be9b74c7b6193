"""Storage and executors, and the buttons that break them for a class."""

from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from engine.scheduler.board_state import SlotState, empty_board
from jobs import cluster
from jobs.history import summaries
from jobs.models import Application, Block, Departure
from jobs.scheduling import interventions
from sparkui.views import applications
from sparkui.views.access import staff_required
from sparkui.views.live import render_live

RDDS_SHOWN = 12
BLOCKS_SHOWN = 48  # of each RDD
DEPARTURES_SHOWN = 10


class SlotRow(NamedTuple):
    name: str
    state: SlotState
    application: Application | None = None  # whose task it is running, if the viewer may see that
    seconds: float | None = None  # for which that task has run


class Host(NamedTuple):
    name: str
    slots: list[SlotRow]

    @property
    def busy(self) -> int:
        return sum("task" in row.state for row in self.slots)


@login_required
def storage(request: HttpRequest, application_id: str) -> HttpResponse:
    application = applications.find(request, application_id)
    rdds = summaries.cached_rdds(application)
    shown = sorted(rdds, key=lambda rdd: rdd.cached == 0)[:RDDS_SHOWN]  # those with something stored come first
    context = {
        "application": application,
        "tab": "storage",
        "rdds": [(rdd, _first_blocks(application, rdd)) for rdd in shown],
        "more": len(rdds) - len(shown),
    }
    return render_live(request, "applications/storage.html", context, every=None if application.ended else "1s")


def _first_blocks(application: Application, rdd: summaries.RDDSummary) -> list[Block]:
    """With an empty one for each partition that was never cached."""
    stored = application.block_set.filter(rdd=rdd.number, partition__lt=BLOCKS_SHOWN)
    by_partition = {block.partition: block for block in stored}
    partitions = range(min(BLOCKS_SHOWN, rdd.partitions))
    return [by_partition.get(partition) or Block(partition=partition) for partition in partitions]


@login_required
@require_POST
def drop_block(request: HttpRequest, application_id: str, rdd: int, partition: int) -> HttpResponse:
    block = get_object_or_404(
        Block, application=applications.find(request, application_id), rdd=rdd, partition=partition
    )
    if interventions.drop_blocks([block]):
        messages.success(
            request, f"Dropped partition {partition}. The next job that needs it rebuilds it from lineage."
        )
    else:
        messages.error(request, "That block has already gone.")
    return redirect("storage", application_id)


@login_required
def of_application(request: HttpRequest, application_id: str) -> HttpResponse:
    application = applications.find(request, application_id)
    slots = summaries.executors(application)
    departures = Departure.objects.filter(name__in=[slot.name for slot in slots], time__gte=application.started)
    if application.ended:
        departures = departures.filter(time__lte=application.ended)
    context = {
        "application": application,
        "executors": slots,
        "departures": departures.order_by("-time")[:DEPARTURES_SHOWN],
        "tab": "executors",
    }
    return render_live(request, "applications/executors.html", context, every=None if application.ended else "1s")


@login_required
def executors(request: HttpRequest) -> HttpResponse:
    state = empty_board()
    with suppress(*cluster.UNREACHABLE):
        state = cluster.board().look()
    application_ids = [slot["task"]["app"] for slot in state["slots"].values() if "task" in slot]
    visible = Application.objects.visible_to(request.user).in_bulk(application_ids)
    slots = []
    for name, slot in sorted(state["slots"].items(), key=lambda item: (item[1]["host"], len(item[0]), item[0])):
        if task := slot.get("task"):
            slots.append(SlotRow(name, slot, visible.get(task["app"]), state["time"] - task["started"]))
        else:
            slots.append(SlotRow(name, slot))
    departures = Departure.objects.order_by("-time")[:DEPARTURES_SHOWN]
    hosts = [Host(name, list(own)) for name, own in groupby(slots, key=lambda row: row.state["host"])]
    return render_live(request, "executors.html", {"hosts": hosts, "departures": departures}, every="1s")


@staff_required
@require_POST
def kill_executor(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "")
    dropped = interventions.kill_executor(name)
    messages.success(request, f"Killed {name}, and dropped its {dropped} cached blocks. Celery is starting another.")
    return redirect("executors")
