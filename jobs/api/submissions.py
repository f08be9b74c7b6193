"""The routes for submissions."""

import json
from typing import Annotated, Any, Unpack

from django.contrib.auth.models import User
from django.db import IntegrityError
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Header, Query, Router, Schema, Status
from ninja.pagination import LimitOffsetPagination, paginate
from ninja.responses import NinjaJSONEncoder

from engine.core.conf import SHOW_DATA
from jobs.api import waiting
from jobs.api.shapes import REFUSALS, Count, Error, Text, examples, refuse_unknown_parameters
from jobs.api.submission_shapes import EXAMPLES, SubmissionIn, SubmissionOut
from jobs.builtin.catalog import CATALOG
from jobs.errors import Conflict, Forbidden, Rejected
from jobs.files import downloads, outputs
from jobs.models import Submission
from jobs.submissions import built_in, cell_outputs, clearing, lifecycle, own_code, queueing
from jobs.submissions.search import Search

router = Router(tags=["Submissions"])
_IDEMPOTENCY_KEY = Header(None, alias="Idempotency-Key", min_length=1, max_length=200)
_FOR_ANY_KIND = {"pool", "after", "timeout", "labels", "show_data"}
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class AppOut(Schema):
    name: str
    title: str
    description: str
    takes: str
    params: dict[str, Any]


class Filters(Schema):
    state: list[str] = Field([], description="Any of queued, running, succeeded, failed and cancelled.")
    owner: str = Field("", description="A username.")
    app: str = Field("", description="A built-in application's name, or script, notebook or console.")
    label: list[str] = Field([], description="It must have all of them.")
    since: str = Field("", description="Submitted since a date (2026-03-01), a time, or that long ago (2h).")
    before: str = Field("", description="Submitted before a date, a time, or that long ago (30d).")
    q: str = Field("", description="Words in its name, inputs, parameters, arguments, labels or error.")

    def search(self, sort: str = "") -> Search:
        return Search(self.state, self.owner, self.app, self.label, self.since, self.q, self.before, sort)


class DeletedOut(Schema):
    ids: list[int]
    count: int
    size: int  # the bytes that they kept
    unfinished: int  # those that passed the filters, and were left because they have not ended
    remaining: int  # those that were left because one request deletes only so many


class FileOut(Schema):
    path: str
    size: int


class FilesOut(Schema):
    items: list[FileOut]
    count: int
    truncated: bool  # the script wrote more files than can be listed


def _visible(request: HttpRequest) -> QuerySet[Submission]:
    return Submission.objects.visible_to(request.auth).select_related("owner").defer("code")


def _find(request: HttpRequest, submission_id: int) -> Submission:
    return get_object_or_404(_visible(request), pk=submission_id)


@router.get("/apps", response={200: list[AppOut], REFUSALS: Error})
def list_built_in_applications(request: HttpRequest) -> list[AppOut]:
    return [
        AppOut(
            name=app.name,
            title=app.title,
            description=app.description,
            takes=app.takes,
            params=app.parameters.model_json_schema(),
        )
        for app in CATALOG.values()
    ]


@router.post("/submissions", response={201: SubmissionOut, REFUSALS: Error}, openapi_extra=examples(EXAMPLES))
def submit(request: HttpRequest, body: SubmissionIn, key: Text | None = _IDEMPOTENCY_KEY) -> Status:
    """Sent again with the same `Idempotency-Key` and body, it gives the first submission and makes no other."""
    if key is None:
        return Status(201, _submit(request.auth, body))
    digest = body.digest()
    earlier = request.auth.submissions.filter(idempotency_key=key)
    try:
        submission = earlier.first() or _submit(request.auth, body, idempotency_key=key, request_digest=digest)
    except IntegrityError:  # the retry overtook the first request
        submission = earlier.get()
    if submission.request_digest != digest:
        raise Conflict(f"That Idempotency-Key belongs to submission {submission.pk}, which had another body.")
    return Status(201, submission)


def _submit(user: User, body: SubmissionIn, **extras: Unpack[queueing.Extras]) -> Submission:
    given = set(body.model_dump(exclude_none=True)) - _FOR_ANY_KIND
    conf = (body.conf or {}) | ({SHOW_DATA: "true"} if body.show_data else {})
    extras |= queueing.Extras(after=body.after or [], timeout=body.timeout, labels=body.labels or [], conf=conf)
    pool = body.pool or ""
    if body.app is not None and given <= {"app", "params", "dataset"}:
        attached = queueing.find_datasets(user, [] if body.dataset is None else [body.dataset])
        return built_in.submit_built_in(user, body.app, attached, body.params or {}, pool, **extras)
    if body.app is not None and given <= {"app", "params", "datasets", "paths"}:
        attached = queueing.find_datasets(user, body.datasets or [])
        return built_in.submit_built_in(user, body.app, attached, body.params or {}, pool, body.paths or [], **extras)
    if body.app is not None and given <= {"app", "params", "path"}:
        return built_in.submit_built_in(user, body.app, [], body.params or {}, pool, [body.path or ""], **extras)
    if body.path is not None and given <= {"path", "args", "conf"}:
        return own_code.submit_path(user, body.path, body.args or [], pool, **extras)
    if body.code is not None and given <= {"code", "name", "args", "conf", "datasets"}:
        attached = queueing.find_datasets(user, body.datasets or [])
        name = body.name or "main.py"
        return own_code.submit_script(user, body.code, body.args or [], attached, pool, name, **extras)
    raise Rejected(
        "Give either app and dataset or path, and perhaps params; or code, and perhaps name, args, conf and datasets; "
        "or the path of a file to run, and perhaps args and conf."
    )


@router.get("/submissions", response={200: list[SubmissionOut], REFUSALS: Error})
@paginate
def list_submissions(request: HttpRequest, filters: Query[Filters], sort: str = "") -> QuerySet[Submission]:
    """The newest first or, with `sort=size`, the largest."""
    return filters.search(sort).within(_visible(request)).prefetch_related("applications", "datasets")


@router.delete("/submissions", response={200: DeletedOut, REFUSALS: Error})
def delete_submissions(
    request: HttpRequest, filters: Query[Filters], everybody: bool = False, dry_run: bool = False
) -> dict[str, Any]:
    """Those that pass the filters and have ended. It needs a filter. With `dry_run` it only says what would go.

    Staff, too, delete only their own, unless they give an `owner` or `everybody=true`.
    """
    refuse_unknown_parameters(request, *Filters.model_fields, "everybody", "dry_run")
    _require_clear_filters(request)
    if everybody and not request.auth.is_staff:
        raise Forbidden("Only staff may delete everybody's submissions.")
    within_reach = _visible(request) if everybody or filters.owner else request.auth.submissions.all()
    choice = clearing.choose(filters.search().within(within_reach))
    if not dry_run:
        clearing.delete(request.auth, choice)
    return choice._asdict() | {"count": len(choice.ids)}


def _require_clear_filters(request: HttpRequest) -> None:
    """A filter that is empty, as from a shell's unset variable, would let everything through."""
    if not request.GET.keys() & Filters.model_fields.keys():
        raise Rejected(f"Say which submissions to delete, with any of: {', '.join(Filters.model_fields)}.")
    if request.body:
        raise Rejected("This route takes no body, and nothing was deleted. Put the filters in the address.")
    for name, values in request.GET.lists():
        if not all(value.replace(",", "").strip() for value in values):
            raise Rejected(f"{name} is empty, so nothing was deleted.")
        if len(values) > 1 and name not in ("state", "label"):
            raise Rejected(f"{name} is given twice, so nothing was deleted.")


@router.get("/submissions/{int:submission_id}", response={200: SubmissionOut, REFUSALS: Error})
def get_a_submission(request: HttpRequest, submission_id: int, wait: Seconds = 0) -> Submission | StreamingHttpResponse:
    """With `wait`, it answers as soon as the submission has ended, or else after that many seconds, up to 300."""
    submission = _find(request, submission_id)
    if submission.is_finished or not wait:
        return submission

    def as_it_is_now() -> bytes:
        current = _visible(request).filter(pk=submission_id).first()
        if current is None:  # the status has been sent, so it is too late for a 404
            return json.dumps({"id": submission_id, "state": "deleted", "error": "It has been deleted."}).encode()
        described = SubmissionOut.from_orm(current)
        return json.dumps(described.model_dump(), cls=NinjaJSONEncoder).encode()

    return waiting.answer_when_ended(submission_id, wait, as_it_is_now)


@router.delete("/submissions/{int:submission_id}", response={204: None, REFUSALS: Error})
def delete_a_submission(request: HttpRequest, submission_id: int) -> Status:
    """With its files and its history. One that has not ended must be cancelled first."""
    refuse_unknown_parameters(request)
    clearing.delete(request.auth, clearing.choose_one(_find(request, submission_id)))
    return Status(204, None)


@router.post("/submissions/{int:submission_id}/cancel", response={200: SubmissionOut, REFUSALS: Error})
def cancel_a_submission(request: HttpRequest, submission_id: int) -> Submission:
    submission = _find(request, submission_id)
    lifecycle.cancel(submission)
    return submission


@router.get("/submissions/{int:submission_id}/code")
def get_the_code(request: HttpRequest, submission_id: int) -> HttpResponse:
    """A script as it was submitted, whatever it has since done to its own file."""
    refuse_unknown_parameters(request)
    return downloads.code(_find(request, submission_id))


@router.get("/submissions/{int:submission_id}/notebook")
def get_the_executed_notebook(request: HttpRequest, submission_id: int) -> HttpResponse:
    """With the outputs that it has so far."""
    refuse_unknown_parameters(request)
    return cell_outputs.download(_find(request, submission_id))


@router.get("/submissions/{int:submission_id}/log")
def get_the_log(request: HttpRequest, submission_id: int, offset: Count = 0) -> HttpResponse:
    """As text, from the byte `offset` on."""
    return downloads.log(_find(request, submission_id), offset)


@router.get("/submissions/{int:submission_id}/result.csv")
def get_the_result_as_csv(request: HttpRequest, submission_id: int) -> FileResponse:
    return downloads.result(_find(request, submission_id), "csv")


@router.get("/submissions/{int:submission_id}/result.json")
def get_the_result_as_json(request: HttpRequest, submission_id: int) -> FileResponse:
    return downloads.result(_find(request, submission_id), "json")


@router.get("/submissions/{int:submission_id}/rows.csv")
def get_the_rows(request: HttpRequest, submission_id: int) -> FileResponse:
    """The input's rows, each with its `cluster` or `prediction`."""
    return downloads.rows(_find(request, submission_id))


@router.get("/submissions/{int:submission_id}/files", response={200: FilesOut, REFUSALS: Error})
def list_the_files_that_it_wrote(
    request: HttpRequest, submission_id: int, page: Query[LimitOffsetPagination.Input]
) -> dict[str, Any]:
    files, is_cut = outputs.listing(_find(request, submission_id), outputs.MOST_IN_THE_API)
    return {"items": files[page.offset : page.offset + page.limit], "count": len(files), "truncated": is_cut}


@router.get("/submissions/{int:submission_id}/files/{path:path}")
def download_a_file(request: HttpRequest, submission_id: int, path: str) -> FileResponse:
    return outputs.download(_find(request, submission_id), path)
