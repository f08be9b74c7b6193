"""The lines of a program around the one that made an RDD, a stage or a job."""

import os
from typing import Any

from jobs.models import Application, Source

AROUND = 12


def source_key(file: str) -> str:
    return file[-500:]


def excerpt(application: Application, file: str, line: int) -> dict[str, Any] | None:
    source = Source.objects.filter(application=application, file=source_key(file)).first()
    if not source or not source.text:
        return None
    lines = source.text.removesuffix("\n").split("\n")
    start = max(0, min(line - 1 - AROUND, len(lines) - 2 * AROUND - 1))
    shown = list(enumerate(lines, 1))[start : start + 2 * AROUND + 1]
    return {"file": os.path.basename(file), "line": line, "lines": [(number, text[:300]) for number, text in shown]}
