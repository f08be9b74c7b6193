"""The lines of a program around the one that made an RDD, a stage or a job."""

import os
from typing import NamedTuple

from jobs.models import Application, Source

AROUND = 12  # lines before it, and after it
LONGEST_LINE = 300


class Excerpt(NamedTuple):
    file: str
    line: int
    lines: list[tuple[int, str]]  # each with its number


def source_key(file: str) -> str:
    """The end of a path, as far as it fits in `Source.file`."""
    return file[-500:]


def excerpt(application: Application, file: str, line: int, around: int = AROUND) -> Excerpt | None:
    """None if the driver could not read the file."""
    source = Source.objects.filter(application=application, file=source_key(file)).first()
    if not source or not source.text:
        return None
    lines = source.text.removesuffix("\n").split("\n")
    count = 2 * around + 1
    start = max(0, min(line - 1 - around, len(lines) - count))
    shown = [(number, text[:LONGEST_LINE]) for number, text in enumerate(lines[start : start + count], start + 1)]
    return Excerpt(os.path.basename(file), line, shown)
