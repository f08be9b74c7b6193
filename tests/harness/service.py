"""A real `kindling up` in a directory of its own, and a client for its API."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import psutil
import requests

from engine.scheduler.board import Board
from engine.storage.connection import connect

T = TypeVar("T")
KINDLING = [sys.executable, "-P", "-m", "sparkui"]


def wait_for(condition: Callable[[], T | None], seconds: float = 60, period: float | None = None) -> T:
    """With no `period`, it asks less often as time passes, since asking takes CPU from what is being waited for."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        if waited > seconds:
            raise TimeoutError(f"waited {seconds} s for {condition}")
        time.sleep(min(0.02 + waited / 5, 0.2) if period is None else period)
    return value


def outside_environment() -> dict[str, str]:
    """This process's, less whatever points at somebody's real service."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("KINDLING_", "DATABASE_URL"))}


class Client:
    def __init__(self, address: str, token: str) -> None:
        self.address, self.session = address, requests.Session()
        self.session.headers.update({"Authorization": f"Bearer {token}", "Connection": "close"})

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        return self.session.request(method, f"{self.address}/api/v1/{path}", timeout=120, **options)

    def _checked(self, method: str, path: str, **options: Any) -> requests.Response:
        if not (response := self.request(method, path, **options)).ok:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response

    def upload(self, name: str, content: bytes | str) -> int:
        return self._checked("POST", "datasets", files={"file": (name, content)}).json()["id"]

    def stalled_upload(self, sent: int, declared: int) -> socket.socket:
        """A connection that has sent the start of a file, and then nothing."""
        head = (
            f"POST /api/v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: {declared}\r\n"
            f"Authorization: {self.session.headers['Authorization']!s}\r\n"
            "Content-Type: multipart/form-data; boundary=cut\r\n\r\n"
            '--cut\r\nContent-Disposition: form-data; name="file"; filename="stalled.txt"\r\n\r\n'
        )
        parts = urlsplit(self.address)
        connection = socket.create_connection((parts.hostname, parts.port), timeout=20)
        connection.sendall(head.encode() + b"x" * sent)
        return connection

    def notebook(self, submission: int) -> dict[str, Any]:
        return self._checked("GET", f"submissions/{submission}/notebook").json()

    def submit(self, **body: Any) -> int:
        return self._checked("POST", "submissions", json=body).json()["id"]

    def get(self, submission: int) -> dict[str, Any]:
        return self._checked("GET", f"submissions/{submission}").json()

    def wait(self, submission: int, seconds: float = 120, period: float | None = None) -> dict[str, Any]:
        """Ask every `period`, as a simple client would. With none, the server holds each request, which costs less."""
        path = f"submissions/{submission}" if period else f"submissions/{submission}?wait=5"

        def ended() -> dict[str, Any] | None:
            found = self._checked("GET", path).json()
            return found if found["ended"] else None

        return wait_for(ended, seconds, period)

    def cancel(self, submission: int) -> str:
        return self._checked("POST", f"submissions/{submission}/cancel").json()["state"]

    def log(self, submission: int) -> str:
        return self._checked("GET", f"submissions/{submission}/log").text

    def result(self, submission: int) -> dict[str, Any]:
        if (ended := self.wait(submission, period=0.2))["state"] != "succeeded":
            raise RuntimeError(ended["error"])
        return self._checked("GET", f"submissions/{submission}/result.json").json()


class Service:
    def __init__(
        self,
        home: Path,
        slots: int = 2,
        settings: Mapping[str, str] | None = None,
        flags: Sequence[str] = (),
        kindling: Sequence[str] = KINDLING,
    ) -> None:
        self.home, self._kindling, self._flags = home, list(kindling), ["--slots", str(slots), *flags]
        # Its jobs do not give way, or the tests that run beside them would slow them tenfold.
        ours = {"KINDLING_HOME": str(home), "KINDLING_NICENESS": "0"}
        self.environment = outside_environment() | ours | dict(settings or {})
        self._output_file = home.with_name(home.name + ".log")
        self.port = 0

    @property
    def output(self) -> str:
        return self._output_file.read_text()

    def start(self) -> Self:
        with open(self._output_file, "w") as output:
            command = [*self._kindling, "up", "--port", str(self.port), *self._flags]
            self.process = subprocess.Popen(
                command, env=self.environment, cwd=self.home.parent, stdout=output, stderr=output
            )
        wait_for(lambda: self.process.poll() is not None or re.search("shown again|state is in", self.output), 120)
        if "is running at" not in self.output:
            self.stop()
            raise RuntimeError(self.output)
        listening = [link for link in psutil.Process(self.process.pid).net_connections() if link.status == "LISTEN"]
        self.port = listening[0].laddr.port
        self.address = f"http://127.0.0.1:{self.port}"
        self.redis_url = self.environment.get("KINDLING_REDIS_URL") or (self.home / "redis-url").read_text()
        self.board = Board(connect(self.redis_url))
        return self

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait(30)

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop()

    def run(self, *arguments: str) -> str:
        """The output of another `kindling` command."""
        done = subprocess.run([*self._kindling, *arguments], env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def client(self, user: str, *flags: str) -> Client:
        return Client(self.address, self.run("token", user, *flags).strip())

    def sign_in_links(self, usernames: Sequence[str]) -> list[str]:
        """Each works once. Whoever has no account gets one, and may run code."""
        script = (
            "from jobs.accounts.access import *\n"
            f"for name in {list(usernames)}:\n"
            "    user, _ = User.objects.get_or_create(username=name)\n"
            "    allow_code(user, True)\n"
            "    print(sign_in_path(user))"
        )
        return [self.address + path for path in self.run("manage", "shell", "--verbosity=0", "-c", script).split()]

    def signed_in(self, usernames: Sequence[str]) -> list[requests.Session]:
        """For each, a session that has what their browser would."""
        sessions = []
        for link in self.sign_in_links(usernames):
            session = requests.Session()
            session.headers["Connection"] = "close"
            session.get(link).raise_for_status()
            session.headers["X-CSRFToken"] = session.cookies["kindling_csrf"]
            sessions.append(session)
        return sessions

    def is_ready(self) -> bool:
        with suppress(requests.RequestException):
            return requests.get(f"{self.address}/healthz", timeout=5).ok
        return False

    def processes(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, words: str) -> psutil.Process:
        """The process that `kindling up` started with these words in its command."""
        return wait_for(lambda: next(iter(_matching(psutil.Process(self.process.pid).children(), words)), None))

    def uploads_held(self) -> int:
        """How many files of unfinished uploads there are, with a name or without."""
        directory = self.home / "data/uploads"
        held = list(map(str, directory.iterdir()))
        for worker in self.child("gunicorn").children():
            for descriptor in Path(f"/proc/{worker.pid}/fd").glob("*"):
                with suppress(OSError):
                    held.append(os.readlink(descriptor))
        return len({path for path in held if path.startswith(f"{directory}/")})

    def slot(self, number: int) -> psutil.Process:
        """The child of that slot's Celery worker, which claims and supervises."""
        return wait_for(lambda: _matching(self.child(f"slot_worker slot-{number}").children(), "slot_worker"))[0]

    def runners(self, slot: int) -> list[psutil.Process]:
        return self.forked_by(f"slot_worker slot-{slot}")

    def forked_by(self, worker: str) -> list[psutil.Process]:
        return [
            child for server in _matching(self.child(worker).children(), "forkserver") for child in server.children()
        ]


def _matching(processes: Sequence[psutil.Process], words: str) -> list[psutil.Process]:
    found = []
    for process in processes:
        with suppress(psutil.Error):
            if words in " ".join(process.cmdline()):
                found.append(process)
    return found
