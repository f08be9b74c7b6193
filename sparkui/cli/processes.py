"""Keeping a set of processes running, and leaving none behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from engine.core.errors import SetupError

_PR_SET_PDEATHSIG = 1
STEADY_AFTER = 10.0  # a process that lived this long is restarted at once; one that did not, after a growing wait


def python(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


@dataclass
class Process:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    pass_fds: Sequence[int] = ()
    started_at: float = 0.0
    restart_at: float | None = None
    delay: float = 0.0
    running: "subprocess.Popen[bytes]" = field(init=False)

    def start(self) -> None:
        # In a group of its own, so that Ctrl-C reaches only the supervisor, and a kill reaches all its children.
        self.running = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            env=self.environment,
            pass_fds=self.pass_fds,
            start_new_session=True,
            preexec_fn=_die_with_parent,
        )
        self.started_at, self.restart_at = time.monotonic(), None

    def kill(self) -> None:
        if self.restart_at is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.running.pid, signal.SIGKILL)
            self.running.wait()


class Processes:
    def __init__(self) -> None:
        self.all: list[Process] = []
        self.stop_requests = 0
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as nohup leaves it
                signal.signal(number, self._request_stop)

    def _request_stop(self, *_: object) -> None:
        self.stop_requests += 1

    def start(self, process: Process) -> Process:
        process.start()
        self.all.append(process)
        return process

    def run_until(self, done: Callable[[], bool], starting: bool = False) -> bool:
        """Restart whatever dies, until `done` (which gives True) or until asked to stop."""
        while not self.stop_requests:
            for process in self.all:
                self._keep_alive(process, starting)
            if done():
                return True
            time.sleep(0.1)
        return False

    def _keep_alive(self, process: Process, starting: bool) -> None:
        now = time.monotonic()
        if process.restart_at is None and (code := process.running.poll()) is not None:
            if starting and process.delay:
                raise SetupError(f"The {process.name} keeps stopping as it starts. Its output, above, says why.")
            process.kill()
            process.delay = 0 if now > process.started_at + STEADY_AFTER else min(10.0, 2 * process.delay or 0.25)
            process.restart_at = now + process.delay
            print(
                f"The {process.name} stopped (exit code {code}), and is being restarted.", file=sys.stderr, flush=True
            )
        if process.restart_at is not None and now >= process.restart_at:
            process.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing needs a gentle stop: all that matters is already in the database or in a file."""
        import psutil

        descendants = psutil.Process().children(recursive=True)
        for process in reversed(self.all):
            process.kill()
        # Fork servers end their children and then themselves, once their workers have gone.
        deadline = time.monotonic() + 5
        for descendant in descendants:
            with suppress(psutil.Error):
                while descendant.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)
                descendant.kill()
