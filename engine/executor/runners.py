"""A slot's runners: one for each application that it has served lately."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from redis import Redis, ResponseError

from engine.core import settings
from engine.core.messages import inbox
from engine.core.messages.children import RunnerSpec
from engine.executor import registry
from engine.executor.child import Child
from engine.executor.forkserver import ForkServer
from engine.executor.limits import Limits
from engine.storage.store import key_prefix

IDLE_SECONDS = 300
PAUSE_AFTER = 1.0


class IdleRunner(NamedTuple):
    process: Child
    since: float


class Runners:
    def __init__(self, redis: Redis, url: str, server: ForkServer) -> None:
        self._redis = redis
        self._url = url
        self._server = server
        self._most_kept = settings.driver_places()  # any fewer, and a class's jobs would evict each other's runners
        self._idle: dict[str, IdleRunner] = {}  # by application, the least recently used first

    @property
    def applications(self) -> list[str]:
        return list(self._idle)

    def take(self, application: str) -> Child | None:
        """The application's runner, started if need be, unless the application has ended."""
        if application in self._idle:
            runner = self._idle.pop(application).process
            runner.resume()
            return runner
        entry = registry.find(self._redis, application)
        if entry is None:
            return None
        return Child(
            self._server,
            "engine.executor.runner",
            entry.runner_surroundings(self._url),
            RunnerSpec(entry.store_access(self._url)),
            _runner_limits(entry),
            on_output=partial(self._forward_output, application),
        )

    def _forward_output(self, application: str, text: bytes) -> None:
        with suppress(ResponseError):  # the application owns this key and may have spoilt it
            self._redis.rpush(key_prefix(application) + inbox.KEY, inbox.encode(inbox.Printed(), text))

    def give_back(self, application: str, runner: Child) -> None:
        """Keep a runner that has finished its task, for the application's next."""
        self.end([application])  # it has two when one was suspended
        self._idle[application] = IdleRunner(runner, time.monotonic())
        self.end(self.applications[: -self._most_kept])

    def tidy(self) -> None:
        """End the runners that have been idle for long, have died, or have misbehaved while idle."""
        for application, (runner, since) in list(self._idle.items()):
            spoke_unasked = runner.wait(0) is not None
            idle_for = time.monotonic() - since
            if spoke_unasked or runner.exit_code is not None or idle_for > IDLE_SECONDS or runner.broken_limit():
                self.end([application])
            elif idle_for > PAUSE_AFTER:
                runner.pause()  # or a thread that a task left behind could keep a core busy

    def end(self, applications: Iterable[str]) -> None:
        for application in applications:
            if application in self._idle:
                self._idle.pop(application).process.end()


def _runner_limits(entry: registry.Entry) -> Limits:
    if not entry.shares_cluster:
        return Limits()
    output = settings.log_limit() if entry.is_submission else None
    return Limits(settings.runner_memory(), "KINDLING_RUNNER_MEMORY", settings.process_limit(), output)
