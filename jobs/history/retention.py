"""Forgetting old history. Submissions, their logs, files and results, and datasets are never touched."""

import time

from engine.core import settings
from jobs.models import Application, Executor

BATCH = 20  # applications, so that the database is never locked for long


def prune() -> bool:
    """Delete a batch of what is too old to keep. True if there may be more."""
    horizon = time.time() - settings.history_kept()
    old = list(Application.objects.filter(ended__lt=horizon).values_list("pk", flat=True)[:BATCH])
    Application.objects.filter(pk__in=old).delete()
    Executor.objects.filter(left__lt=horizon).delete()
    return len(old) == BATCH
