"""The tasks that really ran, for the lessons about the cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.scheduler.messages import TaskEnded


class Attempt(NamedTuple):
    task_set: int
    partition: int
    slot: str
    outcome: str
    started: float  # in seconds since the watching began
    ended: float
    metrics: dict[str, int]


@contextmanager
def watching(sc: SparkContext) -> Iterator[list[Attempt]]:
    """A list that gets each attempt as it ends."""
    attempts: list[Attempt] = []
    start = time.perf_counter()

    def note(task: TaskEnded) -> None:
        ended = time.perf_counter() - start
        started = max(0.0, ended - task.seconds)
        metrics = task.report.metrics
        attempts.append(Attempt(task.task_set, task.partition, task.slot, task.outcome, started, ended, metrics))

    sc.runtime.task_observers.append(note)
    try:
        yield attempts
    finally:
        sc.runtime.task_observers.remove(note)
