"""The driver's end of the pipe to its supervisor. It is the driver's only way to the task board and to history."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from engine.core.channel import Channel, ChannelClosed
from engine.core.errors import SparkException
from engine.executor.forkserver import TUNING

if TYPE_CHECKING:
    from engine.core.events import Event
    from engine.scheduler.stage import TaskSet

EVENTS_PER_MESSAGE = 100

# Set in a driver that the service started. Any other starts a supervisor of its own.
service_channel: Channel | None = None


class Link:
    def __init__(self, channel: Channel, sidecar: subprocess.Popen[bytes] | None = None) -> None:
        self._channel, self._sidecar = channel, sidecar
        self.locality_wait = 0.0
        self.pool_property: str | None = None

    @classmethod
    def to_sidecar(cls, local_slots: int | None) -> Link:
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

    def _ask(self, **request: Any) -> dict[str, Any]:
        answer = self._channel.ask(request)
        if "error" in answer:
            raise SparkException(answer["error"])
        return answer

    def open(self, **application: Any) -> dict[str, Any]:
        return self._ask(op="open", **application)

    def submit(self, task_set: TaskSet, queues: Mapping[str, Any], ticket: bytes, events: list[Event]) -> None:
        self.record(events[:-EVENTS_PER_MESSAGE])
        stage = task_set.stage
        request = {
            "op": "submit",
            "number": task_set.number,
            "job": stage.job.id,
            "stage": stage.id,
            "stage_attempt": task_set.attempt,
            "pool": stage.job.properties.get(self.pool_property or ""),
            "locality_wait": self.locality_wait,
            "queues": queues,
            "events": events[-EVENTS_PER_MESSAGE:],
        }
        self._channel.send(request, ticket)

    def cancel(self, task_set: int, partition: int | None) -> None:
        self._channel.send({"op": "cancel", "number": task_set, "partition": partition})

    def record(self, events: list[Event]) -> None:
        for start in range(0, len(events), EVENTS_PER_MESSAGE):
            self._channel.send({"op": "record", "events": events[start : start + EVENTS_PER_MESSAGE]})

    def running_tasks(self) -> list[tuple[int, int, float]]:
        """Each with its task set, partition and seconds so far."""
        return self._ask(op="look")["running"]

    def slots(self) -> list[tuple[str, int]]:
        """Each with its host, and how many of this application's tasks it is running."""
        return self._ask(op="look")["slots"]

    def close(self) -> None:
        with suppress(ChannelClosed, SparkException):
            self._ask(op="close")
        if self._sidecar:
            self._channel.hang_up()
            self._sidecar.wait()
