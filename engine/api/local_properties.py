"""What a thread says about the jobs that it starts: their pool, group, description and tags."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

from engine.scheduler.stage import DESCRIPTION, GROUP, TAGS

__all__ = ["InheritableThread", "inheritable_thread_target"]

_thread = threading.local()


def current() -> dict[str, str]:
    return vars(_thread).setdefault("properties", {})


class LocalProperties:
    """The methods of SparkContext that set them."""

    def setLocalProperty(self, key: str, value: str | None) -> None:
        if value is None:
            current().pop(key, None)
        else:
            current()[key] = str(value)

    def getLocalProperty(self, key: str) -> str | None:
        return current().get(key)

    def setJobDescription(self, value: str | None) -> None:
        self.setLocalProperty(DESCRIPTION, value)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        """Name this thread's jobs, for `cancelJobGroup` and the dashboard."""
        self.setLocalProperty(GROUP, groupId)
        self.setJobDescription(description)
        self.setInterruptOnCancel(interruptOnCancel)

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """A cancelled job's tasks are stopped either way."""
        self.setLocalProperty("spark.job.interruptOnCancel", str(interruptOnCancel).lower())

    def getJobTags(self) -> set[str]:
        return set(filter(None, current().get(TAGS, "").split(",")))

    def addJobTag(self, tag: str) -> None:
        if not tag or "," in tag:
            raise ValueError(f"A job tag cannot be empty or contain a comma: {tag!r}")
        self.setLocalProperty(TAGS, ",".join(sorted(self.getJobTags() | {tag})))

    def removeJobTag(self, tag: str) -> None:
        self.setLocalProperty(TAGS, ",".join(sorted(self.getJobTags() - {tag})))

    def clearJobTags(self) -> None:
        self.setLocalProperty(TAGS, None)


def inheritable_thread_target(f: Any = None) -> Callable[..., Any]:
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
        self.run = inheritable_thread_target(self.run)  # type: ignore[method-assign]
        super().start()
