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
# A process that lived this many seconds is restarted at once. One that did not waits, twice as long each time.
STEADY_AFTER = 10.0
FIRST_DELAY = 0.25
LONGEST_DELAY = 10.0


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
    restart_at: float | None = None  # set while it is not running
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
        self.started_at = time.monotonic()
        self.restart_at = None

    def kill(self) -> None:
        if self.restart_at is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.running.pid, signal.SIGKILL)
            self.running.wait()

    def schedule_restart(self, now: float) -> None:
        if now > self.started_at + STEADY_AFTER:
            self.delay = 0
        else:
            self.delay = min(LONGEST_DELAY, max(FIRST_DELAY, 2 * self.delay))
        self.restart_at = now + self.delay


class Processes:
    def __init__(self) -> None:
        self.all: list[Process] = []
        self.stop_requests = 0
        signal.signal(signal.SIGINT, self._request_stop)
        signal.signal(signal.SIGTERM, self._request_stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup it is ignored, and must stay so
            signal.signal(signal.SIGHUP, self._request_stop)

    def _request_stop(self, *_: object) -> None:
        self.stop_requests += 1

    def start(self, process: Process) -> Process:
        process.start()
        self.all.append(process)
        return process

    def stop(self, process: Process) -> None:
        process.kill()
        self.all.remove(process)

    def run_until(self, done: Callable[[], bool], starting: bool = False) -> bool:
        """Restart whatever dies. Gives True once `done` does, and False if a signal asks to stop first.

        While `starting`, a process that dies twice is an error.
        """
        while not self.stop_requests:
            for process in self.all:
                self._keep_alive(process, starting)
            if done():
                return True
            time.sleep(0.1)
        return False

    def run_for(self, seconds: float) -> bool:
        """As `run_until`, for so long."""
        deadline = time.monotonic() + seconds
        return self.run_until(lambda: time.monotonic() >= deadline)

    def _keep_alive(self, process: Process, starting: bool) -> None:
        now = time.monotonic()
        if process.restart_at is None and process.running.poll() is not None:
            if starting and process.delay:
                raise SetupError(f"The {process.name} keeps stopping as it starts. Its output, above, says why.")
            process.kill()  # for any children that it left
            process.schedule_restart(now)
            message = f"The {process.name} stopped (exit code {process.running.returncode}), and is being restarted."
            print(message, file=sys.stderr, flush=True)
        if process.restart_at is not None and now >= process.restart_at:
            process.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Nothing needs a gentle stop: all that matters is already in the database or in a file."""
        import psutil  # not before it is needed, for start-up time and idle memory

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
