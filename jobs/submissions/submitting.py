"""Checking a submission and putting it in the queue. The pages and the API both come here."""

import secrets
from collections.abc import Sequence
from typing import IO, Any, TypedDict, Unpack

from django.contrib.auth.models import User
from django.db import transaction
from pydantic import ValidationError

from engine.core import notebooks
from engine.core.events import storable
from engine.core.units import KB, MB, format_size
from jobs import cluster
from jobs.accounts.access import can_run_code
from jobs.builtin.catalog import CATALOG, BuiltIn
from jobs.builtin.inputs.table_names import table_name, words_in
from jobs.errors import Conflict, DiskFull, Forbidden, Rejected, TooLarge, TooMany
from jobs.files import drafts
from jobs.files.datasets import by_table_name, checked_file_name
from jobs.models import Dataset, Pool, Submission

MAX_CODE = 1 * MB
MAX_ARGUMENTS = 64 * KB
MAX_DATASETS = 100
CONSOLES_PER_USER = 2
MAX_UNFINISHED = 500  # for one person


class Extras(TypedDict, total=False):
    """The fields of a `Submission` that only some callers set."""

    conf: dict[str, str]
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


def submit_built_in(
    user: User, app: str, datasets: Sequence[Dataset], params: dict[str, Any], pool: str = "", **extras: Unpack[Extras]
) -> Submission:
    if app not in CATALOG:
        raise Rejected(f"There is no application {app!r}. The built-in ones are {', '.join(CATALOG)}.")
    checked = _checked_parameters(CATALOG[app], params)
    if app == "sql":
        datasets = _tables_of(user, checked["query"], datasets)
    elif len(datasets) != 1:
        raise Rejected(f"{app} takes one dataset.")
    return _enqueue(Submission(owner=user, app=app, params=checked, **extras), datasets, pool)


def _checked_parameters(app: BuiltIn, params: dict[str, Any]) -> dict[str, Any]:
    """With the defaults filled in."""
    try:
        return app.parameters.model_validate(params).model_dump()
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            place = ".".join(map(str, problem["loc"]))
            problems.append(f"{place}: {problem['msg']}")
        names = ", ".join(app.own_parameters + app.reading_parameters)
        raise Rejected(f"{'; '.join(problems)}. {app.name} takes {names}.") from None


def _tables_of(user: User, query: str, given: Sequence[Dataset]) -> Sequence[Dataset]:
    """Unless they are given, a query gets the datasets that it names."""
    if not query.strip() or storable(query) != query:
        raise Rejected("The query is empty, or is not text.")
    names = [table_name(dataset.name) for dataset in given]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Rejected(f"Two of the datasets would both be the table {repeated[0]}.")
    words = words_in(query)
    return given or [dataset for name, dataset in by_table_name(user).items() if name in words]


def require_code_permission(user: User) -> None:
    if not can_run_code(user):
        raise Forbidden("You do not have the permission to run your own code. Ask a member of staff for it.")


def checked_code(code: str) -> str:
    if len(code) > MAX_CODE:
        raise TooLarge(f"Code may be at most {format_size(MAX_CODE)}.")
    if storable(code) != code:
        raise Rejected("Code must be text, with no NUL characters.")
    return code


def _refuse_notebook(name: str, code: str = "") -> None:
    if notebooks.is_notebook(name, code):
        raise Rejected(notebooks.REFUSAL.format(name[:200]))


def read_script(name: str, file: IO[bytes]) -> str:
    _refuse_notebook(name)
    data = file.read(MAX_CODE + 1)
    if len(data) > MAX_CODE:
        raise TooLarge(f"A script may be at most {format_size(MAX_CODE)}.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Rejected("The script must be Python, saved as UTF-8.") from None


def submit_script(
    user: User,
    code: str,
    args: Sequence[str],
    datasets: Sequence[Dataset],
    pool: str = "",
    name: str = "main.py",
    **extras: Unpack[Extras],
) -> Submission:
    require_code_permission(user)
    if not checked_code(code).strip():
        raise Rejected("The script is empty.")
    _refuse_notebook(name, code)
    script = Submission(owner=user, script=checked_file_name(name), code=code, args=list(args), **extras)
    return _enqueue(script, datasets, pool)


def start_console(user: User, datasets: Sequence[Dataset], pool: str = "", **extras: Unpack[Extras]) -> Submission:
    require_code_permission(user)
    if user.submissions.filter(is_console=True, state__in=Submission.UNFINISHED).count() >= CONSOLES_PER_USER:
        raise TooMany(f"You already have {CONSOLES_PER_USER} consoles open. Close one first.")
    return _enqueue(Submission(owner=user, is_console=True, **extras), datasets, pool)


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


def run_again(user: User, earlier: Submission, changes: dict[str, Any] | None = None) -> Submission:
    """Submit the same work anew, with any `changes` to a built-in application's parameters."""
    datasets = list(earlier.datasets.all())
    if gone := earlier.datasets.exclude(pk__in=Dataset.objects.visible_to(user)).first():
        raise Conflict(f"{gone.name} has been deleted, or is no longer shared.")
    pool = earlier.pool if earlier.pool in Pool.names_open_to(user) else ""
    if earlier.app:
        return submit_built_in(user, earlier.app, datasets, earlier.params | (changes or {}), pool)
    if earlier.is_console:
        return start_console(user, datasets, pool, conf=earlier.conf)
    return submit_script(user, earlier.code, earlier.args, datasets, pool, earlier.script, conf=earlier.conf)


def _enqueue(submission: Submission, datasets: Sequence[Dataset], pool: str) -> Submission:
    _check_launch(submission, datasets)
    submission.pool = _checked_pool(submission.owner, pool)
    if submission.owner.submissions.filter(state__in=Submission.UNFINISHED).count() >= MAX_UNFINISHED:
        raise TooMany(f"You already have {MAX_UNFINISHED} submissions waiting. Let some finish, or cancel them.")
    submission.directory = f"submissions/{secrets.token_hex(12)}"
    with drafts.unsettled(submission.directory):
        _make_directory(submission)
        with transaction.atomic():
            submission.save()
            submission.datasets.add(*datasets)
    cluster.ring_dispatcher()
    return submission


def _checked_pool(user: User, pool: str) -> str:
    own, *shared = Pool.names_open_to(user)
    if pool in shared:
        return pool
    if pool in ("", "default", own):
        return own
    raise Rejected(f"There is no pool {pool!r} that you may use. Yours are: {', '.join([own, *shared])}.")


def _make_directory(submission: Submission) -> None:
    try:
        submission.files.work.mkdir(parents=True)
        if submission.script:
            (submission.files.work / submission.script).write_text(submission.code, encoding="utf-8")
    except OSError as error:
        raise DiskFull(error) from None
