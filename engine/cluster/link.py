"""The driver's end of the pipe to its supervisor. It is the driver's only way to the task board and to history."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from engine.core.channel import Channel, ChannelClosed
from engine.core.errors import SparkException
from engine.core.messages import supervisor as calls
from engine.core.messages.envelope import M, MalformedMessage
from engine.executor.forkserver import TUNING

if TYPE_CHECKING:
    from engine.core.events.driver import DriverEvent
    from engine.scheduler.stage import TaskSet

EVENTS_PER_MESSAGE = 100

# Set in a driver that the service started. Any other starts a supervisor of its own.
service_channel: Channel | None = None


class Link:
    def __init__(self, channel: Channel, sidecar: subprocess.Popen[bytes] | None = None) -> None:
        self._channel = channel
        self._sidecar = sidecar
        self.locality_wait = 0.0
        self.uses_pools = False  # if not, the pool that a thread names is ignored

    @classmethod
    def to_sidecar(cls, local_slots: int | None) -> Link:
        """Start a supervisor, for so many slots of its own or, with None, for the shared cluster."""
        ours, theirs = socket.socketpair()
        with theirs:
            arguments = [str(theirs.fileno()), str(local_slots or "cluster")]
            sidecar = subprocess.Popen(
                [sys.executable, "-P", "-m", "engine.cluster.sidecar", *arguments],
                env=os.environ | TUNING,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the driver, which may only mean to cancel a job
            )
        return cls(Channel(ours), sidecar)

    def _ask(self, question: NamedTuple, expected: type[M]) -> M:
        answer = self._channel.ask(question)
        if answer.holds(calls.Refusal):
            raise SparkException(answer.open(calls.Refusal).reason)
        return answer.open(expected)

    def open(self, application: calls.Open) -> calls.Opened:
        return self._ask(application, calls.Opened)

    def submit(self, task_set: TaskSet, queues: calls.TaskQueues, ticket: bytes, events: list[DriverEvent]) -> None:
        """Launch tasks. The latest events go in the same message, which saves the supervisor a call to Redis."""
        self.record(events[:-EVENTS_PER_MESSAGE])
        stage = task_set.stage
        request = calls.Submit(
            task_set=task_set.number,
            job=stage.job.id,
            stage=stage.id,
            stage_attempt=task_set.attempt,
            pool=stage.job.pool if self.uses_pools else None,
            locality_wait=self.locality_wait,
            queues=queues,
            events=[vars(event) for event in events[-EVENTS_PER_MESSAGE:]],
        )
        self._channel.send(request, ticket)

    def cancel(self, task_set: int, partition: int | None) -> None:
        self._channel.send(calls.Cancel(task_set, partition))

    def record(self, events: list[DriverEvent]) -> None:
        for start in range(0, len(events), EVENTS_PER_MESSAGE):
            self._channel.send(calls.Record([vars(event) for event in events[start : start + EVENTS_PER_MESSAGE]]))

    def running_tasks(self) -> list[tuple[int, int, float]]:
        """Each with its task set, partition and seconds so far."""
        return self._ask(calls.Look(), calls.Activity).running

    def slots(self) -> list[tuple[str, int]]:
        """Each with its host, and how many of this application's tasks it is running."""
        return self._ask(calls.Look(), calls.Activity).slots

    def close(self) -> None:
        # After Ctrl-C, what comes back may be the answer to the question that was interrupted.
        with suppress(ChannelClosed, MalformedMessage, SparkException):
            self._ask(calls.Close(), calls.Closed)
        if self._sidecar:
            self._channel.hang_up()
            self._sidecar.wait()
