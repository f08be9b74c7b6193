"""The files that a script wrote. It may have left links and pipes among them, so only plain files are ever opened."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import NamedTuple

from django.http import FileResponse, Http404

from jobs.models import Submission

MAX_LISTED = 1_000
MAX_DEPTH = 20


class Output(NamedTuple):
    path: str
    size: int


def listing(submission: Submission) -> list[Output]:
    return sorted(islice(_walk(submission), MAX_LISTED))


def _walk(submission: Submission) -> Iterator[Output]:
    root = submission.files.work
    with suppress(OSError):
        for place, directories, names, descriptor in islice(os.fwalk(root), MAX_LISTED):
            prefix = os.path.relpath(place, root)
            directories[:] = [name for name in directories if _is_shown(name) and prefix.count("/") < MAX_DEPTH]
            for name in filter(_is_shown, names):
                path, facts = os.path.normpath(f"{prefix}/{name}"), os.lstat(name, dir_fd=descriptor)
                if stat.S_ISREG(facts.st_mode) and path != submission.script:
                    yield Output(path, facts.st_size)


def _is_shown(name: str) -> bool:
    return name.isprintable() and not name.startswith(".") and name != "__pycache__"


def download(submission: Submission, path: str) -> FileResponse:
    """Opened a step at a time, so that a script cannot swap in a link between a check and the reading."""
    steps = path.split("/")
    if not all(step and _is_shown(step) for step in steps) or len(steps) > MAX_DEPTH + 2:
        raise Http404
    with suppress(OSError), ExitStack() as opened:
        opened.callback(os.close, descriptor := os.open(submission.files.work, os.O_RDONLY))
        for step in steps:
            descriptor = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
            opened.callback(os.close, descriptor)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            file = open(os.dup(descriptor), "rb")  # noqa: SIM115 - the response closes it
            return FileResponse(file, as_attachment=True, filename=steps[-1], content_type="application/octet-stream")
    raise Http404
