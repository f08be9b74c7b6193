"""Reading what a submission printed."""

import os

from jobs.models import Submission


def read(submission: Submission, offset: int = 0, size: int = -1) -> bytes:
    try:
        with open(submission.files.log, "rb") as log:
            length = log.seek(0, os.SEEK_END)
            log.seek(min(offset, length))
            return log.read(size)
    except FileNotFoundError:
        return b""


def tail(submission: Submission, size: int) -> str:
    """The last `size` bytes, after an ellipsis if there are more."""
    log = submission.files.log
    skipped = max(0, log.stat().st_size - size) if log.exists() else 0
    text = read(submission, skipped).decode(errors="replace")
    return f"…{text}" if skipped else text
