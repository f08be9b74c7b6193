"""Reading what a submission printed."""

from jobs.models import Submission


def read(submission: Submission, offset: int = 0, size: int = -1) -> bytes:
    try:
        with open(submission.files.log, "rb") as log:
            log.seek(min(offset, log.seek(0, 2)))
            return log.read(size)
    except FileNotFoundError:
        return b""


def tail(submission: Submission, size: int) -> str:
    log = submission.files.log
    skipped = max(0, log.stat().st_size - size) if log.exists() else 0
    return "…" * bool(skipped) + read(submission, skipped).decode(errors="replace")
