"""The Files page: looking at a directory or a file. `files_changing` has what can be done to them."""

from pathlib import PurePosixPath
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from engine.core.notebooks import is_notebook
from engine.core.units import MB
from jobs.accounts.access import can_run_code
from jobs.builtin.catalog import CATALOG
from jobs.driver.folder_layout import DATASETS, SHARED
from jobs.errors import Rejected
from jobs.files import dataset_links, downloads, editing, paths, quota, unpacking
from jobs.files.directory import Entry, explained
from jobs.files.folder import ELSEWHERE, Folder
from jobs.files.preview import choosing
from jobs.files.preview.reading import Preview
from jobs.models import Dataset
from jobs.notebooks import file_format
from sparkui.views.request_data import requested_page

ROWS_ON_A_PAGE = 100
LARGEST_NOTEBOOK_SHOWN = 5 * MB


class Row(NamedTuple):
    entry: Entry
    may_remove: bool
    is_notebook: bool


@login_required
@require_safe
@never_cache  # or Back would show files that have since been deleted
def browse(request: HttpRequest, path: str = "") -> HttpResponseBase:
    folder = Folder(request.user)
    entry = folder.entry(path)
    if "download" in request.GET:
        return downloads.from_folder(folder, entry)
    if entry.path == DATASETS:
        return _datasets_page(request, folder, entry)
    if entry.kind == "directory":
        return _directory_page(request, folder, entry)
    return _file_page(request, folder, entry)


def place_of(folder: Folder, entry: Entry) -> dict[str, Any]:
    """What every page about one entry shows."""
    steps = paths.steps_of(entry.path)
    parents = [("Files", "")] + [(steps[index], "/".join(steps[: index + 1])) for index in range(len(steps) - 1)]
    return {
        "entry": entry,
        "parents": parents if steps else [],
        "may_change": folder.may_change(entry.path),
        "may_remove": folder.may_remove(entry.path),
        "may_run_code": can_run_code(folder.owner),
        "apps": [app for app in CATALOG.values() if app.takes],
    }


def _directory_context(folder: Folder, entry: Entry) -> dict[str, Any]:
    return place_of(folder, entry) | {"usage": quota.usage(folder.owner), "upload_limit": settings.UPLOAD_LIMIT}


def _directory_page(request: HttpRequest, folder: Folder, directory: Entry) -> HttpResponse:
    listing = folder.listing(directory.path)
    page = requested_page(request, listing.entries, ROWS_ON_A_PAGE)
    is_top = directory.path in ("", SHARED)
    context = _directory_context(folder, directory) | {
        "page": page,
        "rows": [Row(entry, folder.may_remove(entry.path), _is_notebook(entry)) for entry in page],
        "is_empty": all(entry.path in ELSEWHERE for entry in listing.entries),
        "unreachable": [f"{name!a}" for name in listing.unreachable],
        "preview": None if is_top or page.number > 1 else choosing.of_directory(folder, directory.path),
        "may_be_input": not is_top and any(entry.kind != "other" for entry in listing.entries),
    }
    return render(request, "files/directory.html", context)


def _is_notebook(entry: Entry) -> bool:
    return entry.kind == "file" and is_notebook(entry.name)


def _datasets_page(request: HttpRequest, folder: Folder, directory: Entry) -> HttpResponse:
    """Staff also see the datasets that others have not shared, which are not in their folder."""
    names = {dataset.pk: name for name, dataset in dataset_links.by_name(request.user).items()}
    page = requested_page(request, Dataset.objects.visible_to(request.user).select_related("owner"), ROWS_ON_A_PAGE)
    rows = [(dataset, names.get(dataset.pk)) for dataset in page]
    return render(request, "files/datasets.html", _directory_context(folder, directory) | {"page": page, "rows": rows})


def _file_page(request: HttpRequest, folder: Folder, entry: Entry) -> HttpResponse:
    context = place_of(folder, entry)
    if entry.kind == "file":
        context |= _contents(folder, entry)
        context["is_notebook"] = _is_notebook(entry)
        context["is_code"] = PurePosixPath(entry.name).suffix.lower() in (".py", ".ipynb")
        context["is_zip"] = unpacking.is_zip(entry.name)
        context["may_be_input"] = not (context["is_code"] or context["is_zip"] or "is_picture" in context)
        context["may_edit"] = editing.can_open(folder, entry.path)
    if paths.parent(entry.path) == DATASETS:
        context["dataset"] = dataset_links.by_name(request.user).get(entry.name)
    return render(request, "files/file.html", context)


def _contents(folder: Folder, entry: Entry) -> dict[str, Any]:
    if not entry.size:
        return {"preview": Preview(problem="The file is empty.")}
    if downloads.picture_type(entry.name):
        return {"is_picture": True}
    if unpacking.is_zip(entry.name):
        return {"preview": Preview(problem="Unpack the zip to see its files.")}
    try:
        if is_notebook(entry.name):
            return {"cells": file_format.read(entry.name, folder.read(entry.path, LARGEST_NOTEBOOK_SHOWN)).cells}
        with folder.open(entry.path) as file:
            return {"preview": choosing.of_file(entry.name, file)}
    except Rejected as error:
        return {"preview": Preview(problem=str(error))}


def page_of_another_s_dataset(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    """For staff, who may look at, share or delete a dataset that is not in their folder."""
    with explained(dataset.name), open(dataset.path, "rb") as file:
        preview = choosing.of_file(dataset.name, file)
    entry = Entry(f"{DATASETS}/{dataset.name}", "file", dataset.size, dataset.created.timestamp())
    context = {"dataset": dataset, "preview": preview, "is_outside": True}
    return render(request, "files/file.html", place_of(Folder(request.user), entry) | context)
