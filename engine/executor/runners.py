"""A slot's runners: one for each application that it has served lately."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from redis import Redis, ResponseError

from engine.core import settings
from engine.executor import registry
from engine.executor.child import Child
from engine.executor.forkserver import ForkServer
from engine.executor.limits import Limits
from engine.storage.store import key_prefix

IDLE_SECONDS = 300
PAUSE_AFTER = 1.0


class Runners:
    def __init__(self, redis: Redis, url: str, server: ForkServer) -> None:
        self._redis, self._url, self._server = redis, url, server
        self._idle: dict[str, tuple[Child, float]] = {}  # least recently used first

    @property
    def applications(self) -> list[str]:
        return list(self._idle)

    def take(self, application: str) -> Child | None:
        """The application's runner, started if need be, unless the application has ended."""
        if application in self._idle:
            runner, _ = self._idle.pop(application)
            runner.resume()
            return runner
        if not (entry := registry.find(self._redis, application)):
            return None
        limits = Limits()
        if entry.shares_cluster:
            output = settings.log_limit() if entry.is_submission else None
            limits = Limits(settings.runner_memory(), "KINDLING_RUNNER_MEMORY", settings.process_limit(), output)
        forward = partial(self._forward_output, application)
        return Child(self._server, "engine.executor.runner", entry.runner_spec(self._url), limits, forward)

    def _forward_output(self, application: str, text: bytes) -> None:
        with suppress(ResponseError):  # the application owns this key and may have spoilt it
            self._redis.rpush(key_prefix(application) + "inbox", b"output\n" + text)

    def give_back(self, application: str, runner: Child) -> None:
        self.end([application])  # it has two when one was suspended
        self._idle[application] = runner, time.monotonic()
        self.end(
            self.applications[: -settings.driver_places()]
        )  # any fewer, and a class's jobs would evict each other's

    def tidy(self) -> None:
        """End the runners that have been idle for long, have died, or have misbehaved while idle."""
        for application, (runner, since) in list(self._idle.items()):
            spoke = runner.wait(0) is not None
            if (
                spoke
                or runner.exit_code is not None
                or time.monotonic() > since + IDLE_SECONDS
                or runner.broken_limit()
            ):
                self.end([application])
            elif time.monotonic() > since + PAUSE_AFTER:
                runner.pause()  # or a thread that a task left behind could keep a core busy

    def end(self, applications: Iterable[str]) -> None:
        for application in applications:
            if application in self._idle:
                self._idle.pop(application)[0].end()
