"""Storing uploaded files."""

import secrets
import shutil

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from engine.units import format_size
from jobs.errors import DiskFull, Rejected, TooLarge
from jobs.models import Dataset


def checked_file_name(name: str) -> str:
    if not name.isprintable() or name.startswith(".") or "/" in name or not 0 < len(name.encode()) <= 200:
        raise Rejected("A file's name must be at most 200 bytes of printable text, and not start with a dot.")
    return name


def too_large() -> TooLarge:
    return TooLarge(f"An upload may be at most {format_size(settings.UPLOAD_LIMIT)} (KINDLING_UPLOAD_LIMIT).")


def store(owner: User, upload: UploadedFile) -> Dataset:
    if upload.size > settings.UPLOAD_LIMIT:
        raise too_large()
    if not upload.size:
        raise Rejected(f"{upload.name} is empty.")
    name, directory = checked_file_name(upload.name), f"datasets/{secrets.token_hex(12)}"
    dataset = Dataset(owner=owner, name=name, directory=directory, size=upload.size)
    try:
        dataset.path.parent.mkdir(parents=True)
        with open(dataset.path, "wb") as file:
            file.writelines(upload.chunks())
        dataset.path.chmod(0o400)
    except OSError as error:
        shutil.rmtree(dataset.path.parent, ignore_errors=True)
        raise DiskFull(error) from None
    dataset.save()
    return dataset
