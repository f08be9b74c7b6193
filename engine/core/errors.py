"""The errors that programs can catch."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.core import conditions
from engine.core.callsite import UserTraceback

__all__ = ["InputError", "JobCancelled", "Py4JJavaError", "PySparkException", "PythonException", "SparkException"]

DISK_FULL = (
    "The disk is full, so this job could not keep its shuffles, blocks or output. "
    "Filter or aggregate earlier, cache less, or ask for more disk space."
)


def condition_of(message: str) -> str | None:
    """As in Spark, a message starts with the name of its condition in brackets, such as [DIVIDE_BY_ZERO]."""
    found = re.match(r"\[([A-Z][A-Z0-9_.]*)\]", message)
    return found[1] if found else None


class SparkException(Exception):
    """A job failed, or the cluster could not run it."""

    def __init__(
        self,
        *args: object,
        message: str | None = None,
        errorClass: str | None = None,
        messageParameters: dict[str, str] | None = None,
        **others: Any,
    ) -> None:
        """The keywords are PySpark's, for programs that raise these errors themselves."""
        if errorClass:
            args = (f"[{errorClass}] {message or messageParameters or ''}".strip(),)
        elif message is not None:
            args = (message,)
        super().__init__(*args, **others)
        self._parameters = messageParameters

    def getCondition(self) -> str | None:
        """Spark's name for this kind of error, which the message starts with."""
        return condition_of(str(self))

    getErrorClass = getCondition

    def getMessage(self) -> str:
        """The whole message, with the condition."""
        return str(self)

    def getMessageParameters(self) -> dict[str, str]:
        """What the error is about, such as the missing column, under Spark's names. Only common conditions have any."""
        return self._parameters or conditions.parameters_in(str(self), self.getCondition())

    def getSqlState(self) -> str | None:
        """The SQL standard's code for a common condition, such as 22012 for a division by zero."""
        return conditions.sql_state(self.getCondition())

    def getQueryContext(self) -> list[object]:
        """Always empty: the traceback says where in the program the query is."""
        return []

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the user's frames and none of ours."""
        traceback = UserTraceback.of(self)
        frames = [(file, line, function) for file, line, function in traceback.frames if "/IPython/" not in file]
        return [str(traceback._replace(frames=frames))]


class JobCancelled(SparkException):
    """A job was cancelled before it finished."""


class Remedy(NamedTuple):
    """Another way to run a built-in application, which a page offers as a button."""

    label: str
    params: dict[str, Any]


class InputError(ValueError):
    """The data or a parameter is wrong. Trying again cannot help, so a task that raises this is not retried."""

    def __init__(self, *args: object, remedies: Sequence[Remedy] = ()) -> None:
        super().__init__(*args)
        self.remedies = list(remedies)


class QuotaExceededError(SparkException, OSError):
    """A write would leave a person with more than the service lets them keep."""


class SetupError(Exception):
    """Kindling cannot start as it is set up. The message says what to change."""


def require(condition: object, complaint: str) -> None:
    """Raise an `InputError` unless the condition is true."""
    if not condition:
        raise InputError(complaint)


# The names under which PySpark programs catch a failed job.
Py4JJavaError = PySparkException = PythonException = SparkException
