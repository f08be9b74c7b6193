"""Checking a run of a built-in application."""

from collections.abc import Sequence
from typing import Any, Unpack

from django.contrib.auth.models import User
from pydantic import ValidationError

from engine.core import settings
from jobs.builtin.catalog import CATALOG, BuiltIn
from jobs.builtin.outputs.result import MODEL_DIRECTORY
from jobs.errors import Rejected
from jobs.files.folder import Folder
from jobs.files.paths import normal
from jobs.models import Dataset, Submission
from jobs.submissions import query_tables
from jobs.submissions.queueing import Extras, enqueue


def submit_built_in(
    user: User,
    app: str,
    datasets: Sequence[Dataset],
    params: dict[str, Any],
    pool: str = "",
    paths: Sequence[str] = (),
    **extras: Unpack[Extras],
) -> Submission:
    """Its inputs are `datasets`, and the files or directories at `paths` in the user's folder."""
    if app not in CATALOG:
        raise Rejected(f"There is no application {app!r}. The built-in ones are {', '.join(CATALOG)}.")
    checked = _checked_parameters(CATALOG[app], params)
    input_paths = [_checked_path(user, path, is_in_a_chain=bool(extras.get("after"))) for path in paths]
    if app == "sql":
        datasets, input_paths = query_tables.inputs_of(user, checked["query"], datasets, input_paths)
    elif not CATALOG[app].takes:
        if datasets or input_paths:
            raise Rejected(f"{app} takes no dataset and no path.")
    elif len(datasets) + len(input_paths) != 1:
        raise Rejected(f"{app} takes one dataset, or one path.")
    if app == "predict":
        extras["neighbours"] = _model_of(user, checked["model"])
    submission = Submission(owner=user, app=app, params=checked, input_paths=input_paths, **extras)
    return enqueue(submission, datasets, pool)


def _model_of(user: User, number: int) -> str:
    """Where in the data directory that submission keeps the model that it trained."""
    trainer = Submission.objects.visible_to(user).filter(pk=number).first()
    if trainer is None or not trainer.has_model:
        raise Rejected(
            f"You have no submission {number} that has a model. Those are runs of kmeans, logistic_regression and "
            "pick_model that have succeeded."
        )
    return str((trainer.files.result / MODEL_DIRECTORY).relative_to(settings.data_directory()))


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


def _checked_path(user: User, path: str, is_in_a_chain: bool) -> str:
    if not normal(path):
        raise Rejected("The path is empty. Name a file or a directory in your folder.")
    if is_in_a_chain:  # an earlier step may be the one that writes it
        return normal(path)
    entry = Folder(user).entry(path)
    if entry.kind == "other":
        raise Rejected(f"{entry.path} is a link or a special file, and not a plain file or a directory.")
    return entry.path
