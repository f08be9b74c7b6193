"""A submission's log and result, as responses that no browser will take for a page."""

from django.http import FileResponse, HttpResponse

from jobs import submissions
from jobs.errors import NoResult
from jobs.models import Submission

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}


def log(submission: Submission) -> HttpResponse:
    return HttpResponse(submissions.log_text(submission), content_type="text/plain; charset=utf-8")


def result(submission: Submission, extension: str) -> FileResponse:
    if not submission.app:
        raise NoResult("Only built-in applications have a result. What a script prints is in its log.")
    if not submission.has_result:
        raise NoResult(f"There is no result, because the submission's state is {submission.state}.")
    return FileResponse(
        open(submission.files.result / f"result.{extension}", "rb"),
        as_attachment=True,
        filename=f"{submission.app}-{submission.pk}.{extension}",
        content_type=CONTENT_TYPES[extension],
    )
