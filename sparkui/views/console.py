"""The console: cells that run against a live `sc`."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from engine.core import settings
from engine.core.units import KB
from jobs.errors import Rejected
from jobs.models import Submission
from jobs.submissions import consoles, submitting
from sparkui.forms import ConsoleForm
from sparkui.views.live import number

CELLS_SHOWN = 50


def _find(request: HttpRequest, pk: int) -> Submission:
    return get_object_or_404(Submission.objects.visible_to(request.user), pk=pk, is_console=True)


@login_required
def index(request: HttpRequest) -> HttpResponse:
    submitting.require_code_permission(request.user)
    form = ConsoleForm(request.user, request.POST if request.method == "POST" else None)
    try:
        if form.is_valid():
            return redirect(form.submit())
    except Rejected as error:
        form.add_error(None, str(error))
    own = request.user.submissions.filter(is_console=True).prefetch_related("datasets")[:10]
    return render(request, "console/index.html", {"form": form, "submissions": own, "idle": settings.console_idle()})


@login_required
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    console, refusal = _find(request, pk), None
    if request.method == "POST":
        try:
            if (code := request.POST.get("code", "").replace("\r\n", "\n")).strip():
                consoles.run(request.user, console, code, shows_tables=True)
        except Rejected as error:
            refusal = error
        if not request.htmx and not refusal:
            return redirect(console)
    cells = list(console.cells.reverse()[:CELLS_SHOWN])[::-1]
    # The page says which state it shows, and is left alone while that holds, so that text in it can be selected.
    application = console.applications.first()
    version = f"{console.state}-{len(cells) and cells[-1].number + 1}-{application is not None}"
    if not all(cell.is_finished for cell in cells):
        version = "busy"
    if request.htmx and request.GET.get("seen") == version != "busy":
        return HttpResponse(status=204)
    earlier = console.cells.filter(number=number(request, "edit")).first()
    context = {
        "console": console,
        "cells": [(cell, consoles.output(cell, 20 * KB)) for cell in cells],
        "version": version,
        "application": application,
        "refusal": refusal,
        "draft": request.POST.get("code") if refusal else earlier and earlier.code,
    }
    response = render(request, "console/cells.html" if request.htmx else "console/detail.html", context)
    if request.method == "POST" and not refusal:
        response["HX-Trigger"] = "accepted"
    response.status_code = refusal.status if refusal and not request.htmx else 200
    return response


@login_required
@require_POST
def interrupt(request: HttpRequest, pk: int, cell: int) -> HttpResponse:
    console = _find(request, pk)
    consoles.cancel(get_object_or_404(console.cells, number=cell))
    return redirect(console)
