"""How code that is running in a task finds out about that task."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.lineage.task import Task

__all__ = ["TaskContext"]

running: Task | None = None  # a runner runs one at a time


def current_task() -> Task:
    """The task that this runner is running."""
    if running is None:
        raise RuntimeError("This can be used only inside a task.")
    return running


class TaskContext:
    """What a function that is running in a task can ask about that task. Get it with `TaskContext.get()`."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @classmethod
    def get(cls) -> TaskContext | None:
        """The running task's context, or None on the driver."""
        return cls(running) if running else None

    def stageId(self) -> int:
        """The id of the stage that the task belongs to."""
        return self._task.identity.stage

    def partitionId(self) -> int:
        """The index of the partition that the task computes."""
        return self._task.partition

    def attemptNumber(self) -> int:
        """0 for the first attempt at this partition."""
        return self._task.identity.attempt

    def taskAttemptId(self) -> int:
        """Different for every attempt at every task of the application."""
        identity = self._task.identity
        return (identity.task_set << 34) + (identity.partition << 10) + identity.attempt

    def getLocalProperty(self, key: str) -> str | None:
        """A property that was set with `setLocalProperty` in the thread that started the job, or None."""
        return self._task.properties.get(key)

    def cpus(self) -> int:
        """The number of cores that the task has, which is always one."""
        return 1

    def cpuAmount(self) -> Decimal:
        """The same as `cpus`, as a Decimal."""
        return Decimal(1)

    def resources(self) -> dict[str, Any]:
        """The task's GPUs and other resources. Kindling assigns none."""
        return {}
