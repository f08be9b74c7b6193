"""What every kind of submission goes through: the common checks, and its place in the queue."""

import secrets
import shutil
from collections.abc import Sequence
from typing import TypedDict

from django.contrib.auth.models import User
from django.db import transaction

from engine.core import settings
from engine.core.events import storable
from engine.core.units import KB, format_size
from jobs import cluster
from jobs.driver import cell_queue
from jobs.driver.disk import space_used
from jobs.driver.messages import RunCell
from jobs.errors import DiskFull, Rejected, TooLarge, TooMany
from jobs.files import dataset_links, drafts, quota
from jobs.models import Cell, Dataset, Pool, Submission
from jobs.submissions import chains, on_spark

MAX_ARGUMENTS = 64 * KB
MAX_DATASETS = 100
MAX_LABELS = 20
MAX_LABEL = 100  # characters
MAX_UNFINISHED = 500  # for one person
MAX_WITH_NEIGHBOURS = 10  # among those


class Extras(TypedDict, total=False):
    """The fields of a `Submission` that only some callers set."""

    conf: dict[str, str]
    timeout: float | None
    after: list[int]
    labels: list[str]
    neighbours: str
    idempotency_key: str
    request_digest: str


def find_datasets(user: User, ids: Sequence[int]) -> list[Dataset]:
    if len(ids) > MAX_DATASETS:
        raise Rejected(f"A submission may have at most {MAX_DATASETS} datasets.")
    possible_ids = [number for number in ids if 0 < number < 2**63]  # the database would refuse the others
    found = Dataset.objects.visible_to(user).in_bulk(possible_ids)
    if missing := [number for number in ids if number not in found]:
        raise Rejected(f"You have no dataset {missing[0]}.")
    return list(found.values())


def enqueue(
    submission: Submission, datasets: Sequence[Dataset], pool: str, cells: Sequence[tuple[Cell, RunCell]] = ()
) -> Submission:
    """A notebook comes with its `cells`: each one's row, and the order to run it."""
    _check_launch(submission, datasets)
    submission.after = chains.checked_after(submission)
    submission.labels = _checked_labels(submission.labels)
    submission.pool = _checked_pool(submission.owner, pool)
    if objection := on_spark.objection(submission):
        raise Rejected(objection)
    if submission.owner.submissions.filter(state__in=Submission.UNFINISHED).count() >= MAX_UNFINISHED:
        raise TooMany(f"You already have {MAX_UNFINISHED} submissions waiting. Let some finish, or cancel them.")
    if submission.neighbours:
        _require_room_for_neighbours(submission)
    dataset_links.refresh(submission.owner)
    submission.directory = f"submissions/{secrets.token_hex(12)}"
    with drafts.unsettled(submission.directory):
        _make_directory(submission, [order for _, order in cells])
        with transaction.atomic():
            submission.save()
            submission.datasets.add(*datasets)
            Cell.objects.bulk_create(row for row, _ in cells)
    if submission.after:  # what it needs may have failed already
        chains.cancel_stranded()
        submission.refresh_from_db(fields=["state", "error", "ended"])
    cluster.ring_dispatcher()
    return submission


def _check_launch(submission: Submission, datasets: Sequence[Dataset]) -> None:
    texts = [*submission.args, *submission.conf, *submission.conf.values()]
    if sum(len(text) + 1 for text in texts) > MAX_ARGUMENTS:
        raise TooLarge(f"Arguments and settings may be at most {format_size(MAX_ARGUMENTS)} together.")
    if any(storable(text) != text for text in texts):
        raise Rejected("Arguments and settings must be text, with no NUL characters.")
    if len(datasets) > MAX_DATASETS:
        raise Rejected(f"A submission may have at most {MAX_DATASETS} datasets.")
    names = [submission.script, *(dataset.name for dataset in datasets)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Rejected(f"Two files are called {repeated[0]}, and they would share one working directory.")


def _require_room_for_neighbours(submission: Submission) -> None:
    """Their copy is made at once, but is not measured for the quota while it waits. So only a few may wait."""
    unfinished = submission.owner.submissions.filter(state__in=Submission.UNFINISHED)
    if unfinished.exclude(neighbours="").count() >= MAX_WITH_NEIGHBOURS:
        raise TooMany(f"You already have {MAX_WITH_NEIGHBOURS} runs of hand-ins or of models waiting. Let some finish.")
    quota.usage(submission.owner).require_room(space_used(settings.data_directory() / submission.neighbours))


def checked_label(text: str) -> str:
    label = text.strip()
    if not 0 < len(label) <= MAX_LABEL or not label.isprintable() or set(label) & set(',"\\'):
        raise Rejected(f"A label must have 1 to {MAX_LABEL} characters, and no comma, double quote or backslash.")
    return label


def _checked_labels(labels: Sequence[str]) -> list[str]:
    if len(labels) > MAX_LABELS:
        raise Rejected(f"A submission may have at most {MAX_LABELS} labels.")
    return list(dict.fromkeys(map(checked_label, labels)))


def _checked_pool(user: User, pool: str) -> str:
    own, *shared = Pool.names_open_to(user)
    if pool in shared:
        return pool
    if pool in ("", "default", own):
        return own
    raise Rejected(f"There is no pool {pool!r} that you may use. Yours are: {', '.join([own, *shared])}.")


def _make_directory(submission: Submission, cells: Sequence[RunCell]) -> None:
    try:
        submission.files.work.mkdir(parents=True)
        if submission.neighbours:
            shutil.copytree(
                settings.data_directory() / submission.neighbours, submission.files.work, dirs_exist_ok=True
            )
        if submission.script:
            (submission.files.work / submission.script).write_text(submission.code, encoding="utf-8")
        if submission.is_notebook:
            submission.files.cells_to_run.write_bytes(b"\n".join(map(cell_queue.encode, cells)))
    except OSError as error:
        raise DiskFull(error) from None
