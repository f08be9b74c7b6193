"""Logs, results, datasets and the files of a folder, as responses that no browser will take for a page."""

from contextlib import suppress
from pathlib import PurePosixPath

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from jobs.builtin.outputs.frames import FRAMES_FILE
from jobs.builtin.outputs.result import ROWS_FILE
from jobs.errors import Conflict
from jobs.files import logs, packing
from jobs.files.directory import Entry, blocks_of
from jobs.files.folder import Folder
from jobs.models import Dataset, Submission

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "json": "application/json"}
PICTURE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


def log(submission: Submission, offset: int = 0) -> HttpResponse:
    """A header says which byte it starts at, since a stream's log may have dropped the one that was asked for."""
    start, data = logs.stretch(submission, offset)
    return HttpResponse(data, content_type="text/plain; charset=utf-8", headers={"Kindling-Offset": str(start)})


def code(submission: Submission) -> HttpResponse:
    if not submission.script:
        raise Conflict("Only a script has code. This is a built-in application or a console.")
    return HttpResponse(submission.code, content_type="text/plain; charset=utf-8")


def result(submission: Submission, extension: str) -> FileResponse:
    if not submission.app:
        raise Conflict("Only built-in applications have a result. What a script prints is in its log.")
    if not submission.has_result:
        raise Conflict(f"There is no result, because the submission's state is {submission.state}.")
    return FileResponse(
        open(submission.files.result / f"result.{extension}", "rb"),
        as_attachment=True,
        filename=f"{submission.app}-{submission.pk}.{extension}",
        content_type=CONTENT_TYPES[extension],
    )


def rows(submission: Submission) -> FileResponse:
    if not submission.has_rows:
        raise Conflict(
            "It has no rows.csv. Only kmeans, logistic_regression, pick_model and predict write one, as they succeed."
        )
    return FileResponse(
        open(submission.files.result / ROWS_FILE, "rb"),
        as_attachment=True,
        filename=f"{submission.app}-{submission.pk}-rows.csv",
        content_type=CONTENT_TYPES["csv"],
    )


def frames(submission: Submission, offset: int) -> HttpResponse:
    """The complete lines of a lesson's frames, from the byte `offset` on. A header says whether more may come."""
    data = b""
    if submission.app:
        with suppress(FileNotFoundError), open(submission.files.result / FRAMES_FILE, "rb") as file:
            file.seek(offset)
            data = file.read()
    headers = {"Kindling-Finished": str(submission.is_finished).lower(), "Cache-Control": "no-store"}
    complete_lines = data[: data.rfind(b"\n") + 1]
    return HttpResponse(complete_lines, content_type="application/x-ndjson", headers=headers)


def dataset(stored: Dataset) -> FileResponse:
    file = open(stored.path, "rb")  # noqa: SIM115 - the response closes it
    return FileResponse(file, as_attachment=True, filename=stored.name, content_type="application/octet-stream")


def picture_type(name: str) -> str | None:
    return PICTURE_TYPES.get(PurePosixPath(name).suffix.lower())


def from_folder(folder: Folder, entry: Entry) -> StreamingHttpResponse:
    """A file, or a directory as a zip. It is always an attachment: an <img> shows that, and runs no script in it."""
    if entry.kind == "directory":
        response = StreamingHttpResponse(packing.zip_of(folder, entry), content_type="application/zip")
        name = f"{entry.name or 'files'}.zip"
    else:
        content_type = picture_type(entry.name) or "application/octet-stream"
        response = FileResponse(folder.open(entry.path), content_type=content_type)
        # A program may be adding to it, and no more may be sent than the header has promised.
        response.streaming_content = blocks_of(response.file_to_stream, int(response["Content-Length"]))
        name = entry.name
    response["Content-Disposition"] = content_disposition_header(as_attachment=True, filename=name)
    response["Content-Security-Policy"] = "sandbox; default-src 'none'"
    response["Cache-Control"] = "private, no-cache"
    return response
