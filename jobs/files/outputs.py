"""The files that a script wrote. It may have left links and pipes among them, so only plain files are ever opened."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import NamedTuple

from django.http import FileResponse, Http404

from engine.io.journal import is_temporary
from jobs.models import Submission

MOST_ON_A_PAGE = 1_000
MOST_IN_THE_API = 100_000
MAX_DEPTH = 20


class Output(NamedTuple):
    path: str
    size: int


class Listing(NamedTuple):
    files: list[Output]
    is_cut: bool  # there are more, or there may be in directories that were not looked into


def listing(submission: Submission, most: int) -> Listing:
    """At most `most` files, from at most as many directories."""
    root = submission.files.work
    files: list[Output] = []
    is_cut = False
    with suppress(OSError):
        for visited, (place, directories, names, descriptor) in enumerate(os.fwalk(root)):
            prefix = os.path.relpath(place, root)
            directories[:] = sorted(name for name in directories if _is_shown(name) and not is_temporary(name))
            if directories and prefix.count("/") >= MAX_DEPTH:
                directories.clear()
                is_cut = True
            written = (file for file in _plain_files(prefix, names, descriptor) if file.path != submission.script)
            files += islice(written, most + 1 - len(files))
            if len(files) > most or visited > most:
                is_cut = True
                break
    return Listing(sorted(files[:most]), is_cut)


def _plain_files(prefix: str, names: list[str], descriptor: int) -> Iterator[Output]:
    for name in sorted(filter(_is_shown, names)):
        with suppress(FileNotFoundError):  # a console may still be at work
            status = os.lstat(name, dir_fd=descriptor)
            if stat.S_ISREG(status.st_mode):
                yield Output(os.path.normpath(f"{prefix}/{name}"), status.st_size)


def _is_shown(name: str) -> bool:
    return name.isprintable() and not name.startswith(".") and name != "__pycache__"


def download(submission: Submission, path: str) -> FileResponse:
    """Opened a step at a time, so that a script cannot swap in a link between a check and the reading."""
    steps = path.split("/")
    if not all(step and _is_shown(step) for step in steps) or len(steps) > MAX_DEPTH + 2:
        raise Http404
    with suppress(OSError), ExitStack() as opened:
        descriptor = os.open(submission.files.work, os.O_RDONLY)
        opened.callback(os.close, descriptor)
        for step in steps:
            descriptor = os.open(step, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
            opened.callback(os.close, descriptor)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            file = open(os.dup(descriptor), "rb")  # noqa: SIM115 - the response closes it
            return FileResponse(file, as_attachment=True, filename=steps[-1], content_type="application/octet-stream")
    raise Http404
