"""How code that is running in a task finds out about that task."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.lineage.task import Task

__all__ = ["TaskContext"]

running: Task | None = None  # a runner runs one at a time


def current_task() -> Task:
    if running is None:
        raise RuntimeError("This can be used only inside a task.")
    return running


class TaskContext:
    def __init__(self, task: Task) -> None:
        self._task = task

    @classmethod
    def get(cls) -> TaskContext | None:
        """The running task's context, or None on the driver."""
        return cls(running) if running else None

    def stageId(self) -> int:
        return self._task.identity["stage"]

    def partitionId(self) -> int:
        return self._task.partition

    def attemptNumber(self) -> int:
        """0 for the first attempt at this partition."""
        return self._task.identity["attempt"]

    def taskAttemptId(self) -> int:
        """Different for every attempt at every task of the application."""
        identity = self._task.identity
        return (identity["number"] << 34) + (identity["partition"] << 10) + identity["attempt"]

    def getLocalProperty(self, key: str) -> str | None:
        return self._task.stage.properties.get(key)

    def cpus(self) -> int:
        return 1

    def cpuAmount(self) -> Decimal:
        return Decimal(1)

    def resources(self) -> dict[str, Any]:
        return {}
