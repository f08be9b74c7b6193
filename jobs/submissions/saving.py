"""Saving what a submission produced into a folder, where later work can read it."""

from pathlib import PurePosixPath

from engine.io.journal import is_temporary
from jobs.builtin.outputs.result import ROWS_FILE
from jobs.errors import Conflict
from jobs.files import copying, logs, paths, quota
from jobs.files.additions import Additions, gathering
from jobs.files.directory import Directory, Entry
from jobs.files.folder import Folder
from jobs.models import Submission
from jobs.notebooks import file_format
from jobs.submissions import cell_outputs


def usual_directory(submission: Submission) -> str:
    name = submission.app or PurePosixPath(submission.script).stem or "console"
    return f"results/{name}-{submission.pk}"


def save(folder: Folder, submission: Submission, to: str, overwrite: bool = False) -> Additions:
    """Into the directory `to`: a built-in application's result, or else the files, log and notebook of some code."""
    folder.require_writable(to)
    if not submission.is_finished:
        raise Conflict("It has not ended, so it has nothing to save yet.")
    with gathering() as additions:
        if submission.app:
            _add_result(additions, submission, to)
        else:
            _add_outputs(additions, folder, submission, to)
        if not additions.files:
            raise Conflict(
                "It printed nothing and wrote no file in its working directory, so there is nothing to save."
            )
        folder.add(additions, overwrite)
    return additions


def _add_result(additions: Additions, submission: Submission, to: str) -> None:
    if not submission.has_result:
        raise Conflict(f"There is no result, because the submission's state is {submission.state}.")
    result = Directory(submission.files.result)
    files = [entry for entry in result.entries() if entry.name.startswith("result.") or entry.name == ROWS_FILE]
    copying.add_copies(additions, result, files, "", to)


def _add_outputs(additions: Additions, folder: Folder, submission: Submission, to: str) -> None:
    inputs = {submission.script, *(dataset.name for dataset in submission.datasets.all())}

    def is_no_output(entry: Entry) -> bool:
        is_hidden = entry.name.startswith(".") or entry.name == "__pycache__"
        return entry.path in inputs or is_hidden or is_temporary(entry.name)

    work = Directory(submission.files.work)
    outputs = copying.few_enough_below(work, "", skip=is_no_output)
    quota.usage(folder.owner).require_room(sum(entry.size for entry in outputs))
    copying.add_copies(additions, work, outputs, "", to)
    if submission.is_notebook:
        executed = file_format.as_text(cell_outputs.executed_notebook(submission))
        additions.add_file(paths.join(to, submission.script), [executed.encode()])
        return
    log = logs.read(submission)
    if log and not work.exists(submission.files.log.name):
        additions.add_file(paths.join(to, submission.files.log.name), [log])
