"""The pages that submit work."""

from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from jobs.accounts.access import can_run_code
from jobs.builtin.catalog import CATALOG, by_shelf
from jobs.builtin.inputs.table_names import table_name
from jobs.files import paths
from jobs.models import Dataset, Submission
from jobs.submissions import available_inputs, input_previews
from jobs.submissions.own_code import require_code_permission
from sparkui.forms.built_in import BuiltInForm, SqlForm
from sparkui.forms.inputs import HOME
from sparkui.forms.own_code import ScriptForm
from sparkui.forms.submission import SubmissionForm, initial_values
from sparkui.starters import STARTERS
from sparkui.views.request_data import posted, query_number

TABLES_DESCRIBED = 12


@login_required
def built_in(request: HttpRequest, app: str = "pagerank") -> HttpResponse:
    if app not in CATALOG:
        raise Http404
    path = _path_asked_for(request)
    initial = {"dataset": HOME + path if path else request.GET.get("dataset"), "model": query_number(request, "model")}
    form = BuiltInForm(CATALOG[app], request.user, *posted(request), initial=initial | _values_to_edit(request))
    return _submit_or_show(request, form, "submit/built_in.html", chosen=app)


@login_required
def sql(request: HttpRequest) -> HttpResponse:
    if request.htmx:
        return _columns_of_tables(request)
    table = _first_table(request)
    path = _path_asked_for(request)
    initial = {"query": f"SELECT *\nFROM {table}\nLIMIT 20" if table else "", "paths": [path] if path else []}
    form = SqlForm(request.user, *posted(request), initial=initial | _values_to_edit(request))
    return _submit_or_show(request, form, "submit/sql.html", chosen="sql")


@login_required
def script(request: HttpRequest) -> HttpResponse:
    require_code_permission(request.user)
    starter = STARTERS.get(request.GET.get("starter", ""), STARTERS["word-count"])
    path = _path_asked_for(request)
    initial = {"code": starter.code, "path": path, "show_data": not path}
    form = ScriptForm(request.user, *posted(request), initial=initial | _values_to_edit(request))
    return _submit_or_show(request, form, "submit/script.html", chosen="script")


def _columns_of_tables(request: HttpRequest) -> HttpResponse:
    """The SQL form asks for these once it has loaded, since reading them may take a moment."""
    tables = available_inputs.tables(request.user)[:TABLES_DESCRIBED]
    columns = [input_previews.column_names(request.user, table.source) for table in tables]
    return render(request, "submit/columns.html", {"columns": columns})


def _path_asked_for(request: HttpRequest) -> str:
    return paths.normal(request.GET.get("path", ""))


def _first_table(request: HttpRequest) -> str | None:
    """The one that the address names, or else the latest, as a query writes it."""
    if path := _path_asked_for(request):
        return available_inputs.name_in_a_query(request.user, path)
    dataset_id = query_number(request, "dataset")
    if dataset_id is None:
        return next((table.name for table in available_inputs.tables(request.user)), None)
    dataset = Dataset.objects.usable_by(request.user).filter(pk=dataset_id).first()
    return table_name(dataset.name) if dataset else None


def _values_to_edit(request: HttpRequest) -> dict[str, Any]:
    """Those of the submission that `?edit=` names, if any."""
    pk = query_number(request, "edit")
    if pk is None:
        return {}
    earlier = get_object_or_404(Submission.objects.visible_to(request.user), pk=pk)
    if earlier.owner != request.user:  # staff get its code, since its path is in somebody else's folder
        return initial_values(earlier) | {"path": "", "paths": []}
    return initial_values(earlier)


def _input_query(request: HttpRequest) -> str:
    """What the links to the other applications need in order to keep the file that this page was opened for."""
    given = {name: request.GET[name] for name in ("dataset", "path") if request.GET.get(name)}
    return "?" + urlencode(given) if given else ""


def _submit_or_show(request: HttpRequest, form: SubmissionForm, template: str, chosen: str) -> HttpResponse:
    if submission := form.submit_if_valid():
        return redirect(submission)
    context = {
        "form": form,
        "apps": CATALOG.values(),
        "shelves": by_shelf(),
        "chosen": chosen,
        "form_comes_first": form.is_bound or request.path != reverse("home") or bool(request.GET),
        "input_query": _input_query(request),
        "has_own_values": form.is_bound or "edit" in request.GET or chosen == "predict",
        "starters": STARTERS,
        "can_run_code": can_run_code(request.user),
        "submissions": request.user.submissions.defer("code").prefetch_related("datasets")[:5],
    }
    return render(request, template, context)
