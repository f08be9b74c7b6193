"""The directory of unfinished uploads, and clearing it after a web server that was killed.

Whoever has files there holds a shared lock on it. So all that the sweeper finds under the exclusive lock is left over.
"""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings as django_settings

from engine.core import settings
from jobs.models import Dataset, Submission

_MARK = ".unsettled"


def _directory() -> Path:
    return Path(django_settings.FILE_UPLOAD_TEMP_DIR)


@contextmanager
def _locked(how: int) -> Iterator[None]:
    descriptor = os.open(_directory(), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def in_use() -> Iterator[None]:
    with _locked(fcntl.LOCK_SH):
        yield


@contextmanager
def unsettled(directory: str) -> Iterator[None]:
    """For making or deleting a directory, such as `datasets/ID`, with its row. It stays only if the row does.

    Only a directory that is marked so is ever removed. One that merely has no row may belong to another database.
    """
    mark = _directory() / (directory.replace("/", "-") + _MARK)
    with in_use():
        with suppress(OSError):  # on a full disk, deleting must still work
            mark.touch()
        try:
            yield
        finally:
            _settle(directory)
            mark.unlink(missing_ok=True)


def _settle(directory: str) -> None:
    owners = Dataset.objects.filter(deleted=False) if directory.startswith("datasets/") else Submission.objects
    if not owners.filter(directory=directory).only("pk").order_by("-pk").first():  # it is among the latest, if anywhere
        shutil.rmtree(settings.data_directory() / directory, ignore_errors=True)


def sweep() -> None:
    with suppress(OSError), _locked(fcntl.LOCK_EX | fcntl.LOCK_NB):  # if it is in use, another time
        for leftover in _directory().iterdir():
            if marked := re.fullmatch(rf"(datasets|submissions)-([0-9a-f]+){_MARK}", leftover.name):
                _settle(f"{marked[1]}/{marked[2]}")
            leftover.unlink()
