"""Submitting the same work anew."""

from typing import Any

from django.contrib.auth.models import User

from engine.core import settings
from jobs.errors import Conflict, Forbidden
from jobs.models import Dataset, Pool, Submission
from jobs.submissions.built_in import submit_built_in
from jobs.submissions.own_code import start_console, submit_path, submit_script
from jobs.submissions.queueing import Extras


def run_again(user: User, earlier: Submission, changes: dict[str, Any] | None = None) -> Submission:
    """With any `changes` to a built-in application's parameters. Files in the folder are taken as they are now."""
    datasets = list(earlier.datasets.all())
    if gone := earlier.datasets.exclude(pk__in=Dataset.objects.visible_to(user)).first():
        raise Conflict(f"{gone.name} has been deleted, or is no longer shared.")
    if (earlier.path or earlier.input_paths) and user != earlier.owner:
        raise Forbidden(f"It used {earlier.owner.username}'s folder, so nobody else can run it again.")
    if earlier.neighbours and not earlier.app and not (settings.data_directory() / earlier.neighbours).exists():
        raise Conflict("It ran a hand-in whose files are no longer kept.")
    pool = earlier.pool if earlier.pool in Pool.names_open_to(user) else ""
    extras = Extras(conf=earlier.conf, timeout=earlier.timeout, labels=earlier.labels, neighbours=earlier.neighbours)
    unfinished = user.submissions.filter(pk__in=earlier.after, state__in=Submission.UNFINISHED)
    extras["after"] = list(unfinished.values_list("pk", flat=True))  # one that failed would only cancel it again
    if earlier.app:
        params = earlier.params | (changes or {})
        return submit_built_in(user, earlier.app, datasets, params, pool, earlier.input_paths, **extras)
    if earlier.is_console:
        return start_console(user, datasets, pool, earlier.path, **extras)
    if earlier.path:
        return submit_path(user, earlier.path, earlier.args, pool, **extras)
    return submit_script(user, earlier.code, earlier.args, datasets, pool, earlier.script, **extras)
