"""The changes of a submission's state once it is queued: started, finished or cancelled."""

from contextlib import suppress
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from jobs import cluster
from jobs.driver.protocol import Outcome, cancel_key
from jobs.driver.quota import size_key
from jobs.models import Cell, Submission
from jobs.submissions import chains


def cancel(submission: Submission) -> None:
    """If its driver has already written an outcome, it ends that way instead."""
    if outcome := submission.files.outcome():
        finish(submission.pk, outcome)
    elif _unfinished(submission.pk).update(state=Submission.CANCELLED, ended=timezone.now()):
        with suppress(*cluster.UNREACHABLE):  # the dispatcher repeats the signal
            signal_cancel(submission.pk)
        submission.cells.filter(state="waiting").update(state="cancelled")
        chains.cancel_stranded()
    with suppress(Submission.DoesNotExist):  # somebody has just deleted it
        submission.refresh_from_db()


def signal_cancel(submission_id: int) -> None:
    """Tell its supervisor to stop the driver."""
    cluster.board().redis.set(cancel_key(submission_id), "", ex=3600)


def start(submission_id: int, time: float) -> None:
    waiting = Submission.objects.filter(pk=submission_id, state=Submission.QUEUED)
    waiting.update(state=Submission.RUNNING)
    Submission.objects.filter(pk=submission_id, started=None).update(started=datetime.fromtimestamp(time, UTC))


def finish(submission_id: int, outcome: Outcome) -> None:
    """Record its outcome, unless it has one already, and free its place for another submission."""
    ended = datetime.fromtimestamp(outcome.time, UTC)
    with transaction.atomic():
        _unfinished(submission_id).update(state=outcome.state, error=outcome.error, ended=ended)
        Submission.objects.filter(pk=submission_id).update(admitted=None, size=outcome.size)
        Cell.objects.filter(console=submission_id, state__in=Cell.UNFINISHED).update(state="cancelled")
        if outcome.state != Submission.SUCCEEDED:
            chains.cancel_stranded()
    with suppress(*cluster.UNREACHABLE):  # not at once, since a supervisor that was taken for dead may only be slow
        for key in (cancel_key(submission_id), size_key(submission_id)):
            cluster.board().redis.expire(key, 60)


def _unfinished(submission_id: int) -> QuerySet[Submission]:
    return Submission.objects.filter(pk=submission_id, state__in=Submission.UNFINISHED)
