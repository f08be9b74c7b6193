"""The pages that submit work."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from jobs.accounts.access import can_run_code
from jobs.builtin.catalog import CATALOG
from jobs.builtin.inputs.table_names import table_name
from jobs.errors import Rejected
from jobs.models import Dataset, Submission
from jobs.submissions.submitting import require_code_permission
from sparkui.forms import BuiltInForm, ScriptForm, SqlForm, as_it_was
from sparkui.starters import STARTERS
from sparkui.views.live import number


def _posted(request: HttpRequest) -> tuple[Any, ...]:
    return (request.POST, request.FILES) if request.method == "POST" else ()


def _earlier(request: HttpRequest) -> dict[str, Any]:
    if (pk := number(request, "edit")) is None:
        return {}
    return as_it_was(get_object_or_404(Submission.objects.visible_to(request.user), pk=pk))


@login_required
def built_in(request: HttpRequest, app: str = "pagerank") -> HttpResponse:
    if app not in CATALOG:
        raise Http404
    form = BuiltInForm(
        CATALOG[app],
        request.user,
        *_posted(request),
        initial={"dataset": request.GET.get("dataset")} | _earlier(request),
    )
    return _submit_or_show(request, form, "submit/built_in.html", app)


@login_required
def sql(request: HttpRequest) -> HttpResponse:
    pk = number(request, "dataset")
    chosen = Dataset.objects.usable_by(request.user).filter(**{} if pk is None else {"pk": pk}).first()
    initial = {"query": f"SELECT *\nFROM {table_name(chosen.name)}\nLIMIT 20"} if chosen else {}
    return _submit_or_show(
        request, SqlForm(request.user, *_posted(request), initial=initial | _earlier(request)), "submit/sql.html", "sql"
    )


@login_required
def script(request: HttpRequest) -> HttpResponse:
    require_code_permission(request.user)
    _, code = STARTERS.get(request.GET.get("starter", ""), STARTERS["word-count"])
    return _submit_or_show(
        request,
        ScriptForm(request.user, *_posted(request), initial={"code": code} | _earlier(request)),
        "submit/script.html",
        "script",
    )


def _submit_or_show(
    request: HttpRequest, form: BuiltInForm | ScriptForm | SqlForm, template: str, chosen: str
) -> HttpResponse:
    try:
        if form.is_valid():
            return redirect(form.submit())
    except Rejected as error:
        form.add_error(None, str(error))
    context = {
        "form": form,
        "apps": CATALOG.values(),
        "chosen": chosen,
        "starters": STARTERS,
        "can_run_code": can_run_code(request.user),
        "submissions": request.user.submissions.defer("code").prefetch_related("datasets")[:5],
    }
    return render(request, template, context)
