"""The pages on which staff define pools."""

from collections import Counter
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.scheduler.pools import MAX_DOCUMENT
from jobs import cluster, pools
from jobs.errors import Rejected
from jobs.models import Pool, Scheduling
from jobs.models.pools import OWN_PREFIX
from sparkui.views.access import staff_required


class PoolForm(forms.ModelForm):
    members = forms.ModelMultipleChoiceField(
        User.objects.order_by("username"),
        label="Or only these people, and staff",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    class Meta:
        model = Pool
        fields = ["name", "weight", "min_share", "mode", "open_to_all", "members"]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if name.startswith(OWN_PREFIX) and not User.objects.filter(username=name.removeprefix(OWN_PREFIX)).exists():
            raise forms.ValidationError(f"Nobody has the username {name.removeprefix(OWN_PREFIX)}.")
        return name


SchedulingForm = forms.modelform_factory(Scheduling, fields=["between_pools"])


@staff_required
def index(request: HttpRequest) -> HttpResponse:
    form = SchedulingForm(request.POST or None, instance=Scheduling.current(), label_suffix="")
    if form.is_valid():
        return _saved(request, f"Between pools, the order is now {form.save().between_pools}.")
    return render(request, "pools/table.html" if request.htmx else "pools/index.html", {"rows": _rows(), "form": form})


def _rows() -> list[dict[str, Any]]:
    """The pools that staff defined, and then any other that is busy."""
    running, waiting = Counter[str](), Counter[str]()
    with suppress(*cluster.UNREACHABLE):
        state = cluster.board().look()
        running.update(slot["task"]["pool"] for slot in state["slots"].values() if slot.get("task"))
        waiting.update(task["pool"] for slot in state["slots"].values() for task in slot["suspended"])
        for task_set in state["sets"].values():
            waiting[task_set["pool"]] += task_set["waiting"]
    defined = {pool.name: pool for pool in Pool.objects.prefetch_related("members")}
    shown = [*defined.values(), *(Pool(name=name) for name in sorted((running + waiting).keys() - defined.keys()))]
    return [{"pool": pool, "running": running[pool.name], "waiting": waiting[pool.name]} for pool in shown]


@staff_required
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    pool = get_object_or_404(Pool, pk=pk) if pk else Pool(name=request.GET.get("name", ""))
    form = PoolForm(request.POST or None, instance=pool, label_suffix="")
    if form.is_valid():
        return _saved(request, f"Saved {form.save().name}. It applies to jobs that are running, too.")
    return render(request, "pools/edit.html", {"form": form})


@staff_required
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    (pool := get_object_or_404(Pool, pk=pk)).delete()
    return _saved(request, f"Deleted {pool.name}. Its jobs carry on, with a weight of 1.")


@staff_required
@require_POST
def import_file(request: HttpRequest) -> HttpResponse:
    document = request.FILES["file"].read(MAX_DOCUMENT + 1) if "file" in request.FILES else b""
    try:
        names = pools.import_allocations(document, "open_to_all" in request.POST)
    except Rejected as error:
        messages.error(request, f"Nothing was imported. {error}")
        return redirect("pools")
    return _saved(request, f"Imported {', '.join(names[:10])}{' and more' if names[10:] else ''}.")


def _saved(request: HttpRequest, message: str) -> HttpResponse:
    pools.publish()
    messages.success(request, message)
    return redirect("pools")
