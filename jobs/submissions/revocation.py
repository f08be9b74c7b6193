"""Stopping work that its owner no longer has the right to run."""

from contextlib import suppress

from django.db.models import QuerySet
from django.utils import timezone

from jobs import cluster
from jobs.accounts.access import can_run_code
from jobs.models import Cell, Submission
from jobs.submissions import chains, lifecycle, on_spark

SUSPENDED = "Staff suspended its owner's account."
CODE_FORBIDDEN = "Staff took away its owner's permission to run code."
DEMOTED = "It had the rights of staff, and its owner is no longer staff."


def why_it_may_not_run(submission: Submission) -> str:
    """Empty if it may."""
    if not submission.owner.is_active:
        return SUSPENDED
    if not submission.app and not can_run_code(submission.owner):
        return CODE_FORBIDDEN
    return on_spark.objection(submission)


def cancel_all(submissions: QuerySet[Submission], reason: str) -> None:
    """Cancel those that have not ended, kernels included. Each one's page shows the reason."""
    unfinished = submissions.filter(state__in=Submission.UNFINISHED)
    ids = list(unfinished.values_list("pk", flat=True))
    if not ids:
        return
    unfinished.filter(pk__in=ids).update(state=Submission.CANCELLED, error=reason, ended=timezone.now())
    with suppress(*cluster.UNREACHABLE):  # the dispatcher repeats the signal
        for submission_id in ids:
            lifecycle.signal_cancel(submission_id)
    Cell.objects.filter(console__in=ids, state="waiting").update(state="cancelled")
    chains.cancel_stranded()
