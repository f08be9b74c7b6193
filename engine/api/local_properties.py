"""What a thread says about the jobs that it starts: their pool, group, description and tags."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from engine.scheduler.stage import DESCRIPTION, GROUP, PURPOSE, TAGS

__all__ = ["InheritableThread", "inheritable_thread_target"]

_thread = threading.local()


def current() -> dict[str, str]:
    """This thread's local properties."""
    return vars(_thread).setdefault("properties", {})


@contextmanager
def own_purpose(purpose: str) -> Iterator[None]:
    """The queries within are Kindling's own preparation for the user's. The dashboard says so, and folds them away."""
    outer = current().get(PURPOSE, "")
    current()[PURPOSE] = outer or purpose
    try:
        yield
    finally:
        if not outer:
            del current()[PURPOSE]


class LocalProperties:
    """The methods of SparkContext that set them."""

    def setLocalProperty(self, key: str, value: str | None) -> None:
        """Set a property of this thread's jobs, such as `spark.scheduler.pool`. None removes it."""
        if value is None:
            current().pop(key, None)
        else:
            current()[key] = str(value)

    def getLocalProperty(self, key: str) -> str | None:
        """What `setLocalProperty` has set in this thread, or None."""
        return current().get(key)

    def setJobDescription(self, value: str | None) -> None:
        """Describe this thread's jobs, for the dashboard."""
        self.setLocalProperty(DESCRIPTION, value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        """Name this thread's jobs, for `cancelJobGroup` and the dashboard."""
        self.setLocalProperty(GROUP, groupId)
        self.setJobDescription(description)
        self.setInterruptOnCancel(interruptOnCancel)

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """This only sets a local property, since a cancelled job's tasks are stopped either way."""
        self.setLocalProperty("spark.job.interruptOnCancel", str(interruptOnCancel).lower())

    def getJobTags(self) -> set[str]:
        """The tags that this thread's next job will have."""
        return {tag for tag in current().get(TAGS, "").split(",") if tag}

    def addJobTag(self, tag: str) -> None:
        """Tag this thread's later jobs, for `cancelJobsWithTag`."""
        if not tag or "," in tag:
            raise ValueError(f"A job tag cannot be empty or contain a comma: {tag!r}")
        self.setLocalProperty(TAGS, ",".join(sorted(self.getJobTags() | {tag})))

    def removeJobTag(self, tag: str) -> None:
        """Leave this tag off this thread's later jobs."""
        self.setLocalProperty(TAGS, ",".join(sorted(self.getJobTags() - {tag})))

    def clearJobTags(self) -> None:
        """Leave every tag off this thread's later jobs."""
        self.setLocalProperty(TAGS, None)


def inheritable_thread_target(f: object = None) -> Callable[..., Any]:
    """Wrap a function so that, in whichever thread it runs, it starts with this thread's local properties."""
    if not callable(f):  # given a SparkSession, it gives the decorator
        return inheritable_thread_target
    inherited = dict(current())

    @functools.wraps(f)
    def target(*args: Any, **kwargs: Any) -> Any:
        _thread.properties = dict(inherited)
        return f(*args, **kwargs)

    return target


class InheritableThread(threading.Thread):
    """A thread that starts with the local properties of the thread that started it."""

    def __init__(self, target: Callable[..., Any], *args: Any, session: object = None, **kwargs: Any) -> None:
        super().__init__(None, target, *args, **kwargs)

    def start(self) -> None:
        """Start the thread, with a copy of the calling thread's local properties."""
        self.run = inheritable_thread_target(self.run)  # type: ignore[method-assign]
        super().start()
