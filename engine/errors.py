"""The errors that programs can catch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

__all__ = ["InputError", "JobCancelled", "Py4JJavaError", "PySparkException", "PythonException", "SparkException"]

DISK_FULL = (
    "The disk is full, so this job could not keep its shuffles, blocks or output. "
    "Filter or aggregate earlier, cache less, or ask for more disk space."
)


class SparkException(Exception):
    """A job failed, or the cluster could not run it."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the user's frames and none of ours."""
        from engine.callsite import UserTraceback

        story = UserTraceback.of(self)
        return [str(story._replace(frames=[frame for frame in story.frames if "/IPython/" not in frame[0]]))]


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


class SetupError(Exception):
    """Kindling cannot start as it is set up. The message says what to change."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise InputError(complaint)


def unsupported(what: str, advice: str = "") -> Callable[..., NoReturn]:
    """A method that Spark has and Kindling has not."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{what} is not supported. {advice}".strip())

    return refuse


class _Refusing(type):
    def __call__(cls, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"{cls.__name__} is not supported. docs/differences.md lists what Kindling has.")

    def __getattr__(cls, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return cls()


def unsupported_classes(*names: str) -> list[type]:
    """Classes that Spark has and Kindling has not. Programs often import what they never use, so only use fails."""
    return [_Refusing(name, (), {}) for name in names]


# The names under which PySpark programs catch a failed job.
Py4JJavaError = PySparkException = PythonException = SparkException
