"""The API's routes."""

from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import File, Router, Status, UploadedFile
from ninja.pagination import paginate

from jobs import datasets, downloads, submissions
from jobs.api.schemas import AppOut, DatasetOut, SubmissionIn, SubmissionOut
from jobs.builtin.catalog import CATALOG
from jobs.errors import Rejected
from jobs.models import Dataset, Submission

router = Router()


def _submissions(request: HttpRequest) -> Any:
    return Submission.objects.visible_to(request.auth).select_related("owner").defer("code")


def _find(request: HttpRequest, submission_id: int) -> Submission:
    return get_object_or_404(_submissions(request), pk=submission_id)


@router.post("/datasets", response={201: DatasetOut})
def upload_dataset(request: HttpRequest, file: File[UploadedFile]) -> Status:
    return Status(201, datasets.store(request.auth, file))


@router.get("/datasets", response=list[DatasetOut])
@paginate
def list_datasets(request: HttpRequest) -> Any:
    return Dataset.objects.visible_to(request.auth)


@router.get("/apps", response=list[AppOut])
def list_apps(request: HttpRequest) -> list[dict[str, Any]]:
    return [{**vars(app), "params": app.parameters.model_json_schema()} for app in CATALOG.values()]


@router.post("/submissions", response={201: SubmissionOut})
def submit(request: HttpRequest, body: SubmissionIn) -> Status:
    user, pool, given = request.auth, body.pool or "", body.model_dump(exclude_none=True).keys() - {"pool"}
    if body.app is not None and body.dataset is not None and given <= {"app", "dataset", "params"}:
        (dataset,) = submissions.find_datasets(user, [body.dataset])
        return Status(201, submissions.submit_built_in(user, body.app, dataset, body.params or {}, pool))
    if body.code is not None and given <= {"code", "args", "datasets"}:
        attached = submissions.find_datasets(user, body.datasets or [])
        return Status(201, submissions.submit_script(user, body.code, body.args or [], attached, pool))
    raise Rejected("Give either app and dataset, with params if you like; or code, with args and datasets if you like.")


@router.get("/submissions", response=list[SubmissionOut])
@paginate
def list_submissions(request: HttpRequest) -> Any:
    return _submissions(request)


@router.get("/submissions/{int:submission_id}", response=SubmissionOut)
def get_submission(request: HttpRequest, submission_id: int) -> Submission:
    return _find(request, submission_id)


@router.post("/submissions/{int:submission_id}/cancel", response=SubmissionOut)
def cancel_submission(request: HttpRequest, submission_id: int) -> Submission:
    submissions.cancel(submission := _find(request, submission_id))
    return submission


@router.get("/submissions/{int:submission_id}/log")
def get_log(request: HttpRequest, submission_id: int) -> HttpResponse:
    return downloads.log(_find(request, submission_id))


@router.get("/submissions/{int:submission_id}/result.csv")
def get_result_as_csv(request: HttpRequest, submission_id: int) -> FileResponse:
    return downloads.result(_find(request, submission_id), "csv")


@router.get("/submissions/{int:submission_id}/result.json")
def get_result_as_json(request: HttpRequest, submission_id: int) -> FileResponse:
    return downloads.result(_find(request, submission_id), "json")
