"""What a submission's driver and its supervisor say to each other, beside the calls that any driver makes.

They travel as those do: see engine/core/messages.
"""

import signal
from typing import Any, Literal, NamedTuple

from engine.core.events.driver import EndState

WAKE_UP = signal.SIGURG  # which a process ignores unless it has a handler
QuestionKind = Literal["complete", "inspect", "is_complete"]


class DriverSpec(NamedTuple):
    """What a driver is to run: a built-in application, a script, or cells."""

    app: str
    params: dict[str, Any]
    inputs: list[str]  # the paths of the attached datasets, and of a built-in application's other files
    result_directory: str
    script: str
    script_copy: str  # the path of its code as it was submitted
    args: list[str]
    starts_spark: bool  # a kernel has `spark` from the start, and not from its first use
    conf: dict[str, str]
    folder: str  # the path of the owner's folder
    is_staff: bool
    spark_pool: dict[str, Any] | None = None  # the fields of a `SparkPool`, if it is to run on real Spark


class SweeperSpec(NamedTuple):
    records: list[str]  # the paths of the records of unfinished writes
    directories: list[str]  # to search for the drafts of writers that left no record


class CheckQuota(NamedTuple):
    """A driver asks this before it commits a write to the folder. The answer is `QuotaChecked`."""


class QuotaChecked(NamedTuple):
    complaint: str  # empty if there is room


class ProgramEnded(NamedTuple):
    """A driver's last message."""

    error: str


class NextCell(NamedTuple):
    """A kernel asks for work, and says how the cell before ended. The answer is a `Request`, `NoCell` or `LastCell`."""

    state: EndState = "succeeded"
    error_name: str = ""
    error_value: str = ""
    traceback: str = ""


class RunCell(NamedTuple):
    number: int
    code: str
    is_rich: bool = False  # its values are shown as in a notebook, and not as at Python's prompt
    needs: int | None = None  # it is cancelled unless the cell with this number has succeeded


class Question(NamedTuple):
    """About code that is being typed. The kernel sends a `Reply`."""

    id: str
    kind: QuestionKind
    code: str
    cursor: int


class Reply(NamedTuple):
    id: str
    content: dict[str, Any]  # as in Jupyter's reply of that kind


class NoCell(NamedTuple):
    """Nothing is waiting. The supervisor sends `WAKE_UP` when something is."""


class LastCell(NamedTuple):
    """A submitted notebook has no more cells, so its kernel is to exit."""


class Output(NamedTuple):
    """Something that a cell shows, as Jupyter's message of that kind. The answer is `Shown`."""

    kind: str
    content: dict[str, Any]


class Shown(NamedTuple):
    """The kernel waits for this, so that what it prints next comes after its `Output`."""


Request = RunCell | Question
