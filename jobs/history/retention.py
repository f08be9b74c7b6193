"""Forgetting history: that of old applications, that of deleted submissions, and a stream's old batches."""

import time
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import F, Q

from engine.core import settings
from jobs.models import (
    Application,
    Batch,
    Block,
    CachedRDD,
    DataSample,
    Departure,
    Executor,
    Job,
    Query,
    Stage,
    TaskAttempt,
)
from jobs.submissions.history_deletion import APPLICATIONS_AT_ONCE, delete_applications, delete_in_pieces

BATCHES_KEPT = 1_000
BATCHES_PRUNED_AT_ONCE = 100


def prune() -> bool:
    """Delete some of what is not to be kept. True if there may be more."""
    horizon = time.time() - settings.history_kept()
    lately_uploaded = Q(submission__app="event_log", submission__created__gte=datetime.fromtimestamp(horizon, UTC))
    unwanted = Application.objects.filter((Q(ended__lt=horizon) & ~lately_uploaded) | Q(deleted=True))
    ids = list(unwanted.values_list("pk", flat=True)[:APPLICATIONS_AT_ONCE])
    delete_applications(ids)
    Executor.objects.filter(left__lt=horizon).delete()
    Departure.objects.filter(time__lt=horizon).delete()
    return len(ids) == APPLICATIONS_AT_ONCE


def prune_stream(application: str) -> None:
    """Keep its latest batches. Whatever had ended before the first of those goes, but for what is still cached."""
    batches = Batch.objects.filter(application=application)
    if batches.count() < BATCHES_KEPT + BATCHES_PRUNED_AT_ONCE:
        return
    newest_first = batches.order_by("-due")  # not by number, since a program's second stream counts from 1 again
    first_kept = newest_first[BATCHES_KEPT - 1 :].first()
    if first_kept is None:  # its submission has just been deleted
        return
    _forget_work_before(first_kept)
    with transaction.atomic():
        count, _ = batches.filter(due__lt=first_kept.due).delete()
        Application.objects.filter(pk=application).update(pruned_batches=F("pruned_batches") + count)


def _forget_work_before(batch: Batch) -> None:
    application = batch.application_id
    old_jobs = Job.objects.filter(application=application, number__lt=batch.first_job)
    still_needed = [stage for job in old_jobs.filter(ended=None) for stage in job.stages]
    old_stages = Stage.objects.filter(application=application, job__lt=batch.first_job).exclude(number__in=still_needed)
    if last_old_stage := old_stages.order_by("number").last():
        _forget_dropped_rdds(application, up_to=max((rdd["id"] for rdd in last_old_stage.rdds), default=0))
        for model in (TaskAttempt, DataSample):
            of_old_stages = model.objects.filter(application=application, stage__lte=last_old_stage.number)
            delete_in_pieces(of_old_stages.exclude(stage__in=still_needed), "stage")
    delete_in_pieces(old_stages, "number")
    delete_in_pieces(old_jobs.exclude(ended=None), "number")
    delete_in_pieces(Query.objects.filter(application=application, ended__lt=batch.due + batch.delay), "number")


def _forget_dropped_rdds(application: str, up_to: int) -> None:
    blocks = Block.objects.filter(application=application, rdd__lte=up_to)
    delete_in_pieces(blocks.filter(memory=0, disk=0), "rdd")
    rdds = CachedRDD.objects.filter(application=application, number__lte=up_to)
    rdds.exclude(number__in=blocks.values("rdd")).delete()
