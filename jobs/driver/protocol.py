"""What the service and the drivers' worker share: a submission's order, its directory, and its keys in Redis."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.core import settings
from engine.core.events import storable
from engine.core.notebooks import is_notebook
from engine.io import staging

# Celery's queue for the drivers' worker, and its tasks. The arguments of each are the fields of an `Order`.
QUEUE = "drivers"
TASK = "kindling.drive"
SWEEP_TASK = "kindling.sweep"

DISPATCHER_BELL = "dispatcher:bell"
LEASE_SECONDS = 10
OUTCOME_FORMAT = 1
ERROR_LENGTH = 20_000


def alive_key(part: str) -> str:
    return f"alive:{part}"


def say_alive(redis: Any, part: str) -> None:
    """The heartbeat of a part of the service, for the health check."""
    redis.set(alive_key(part), "", ex=5)


def lease_key(submission: int) -> str:
    return f"submission:{submission}:lease"


def cancel_key(submission: int) -> str:
    return f"submission:{submission}:cancel"


def cells_key(console: int) -> str:
    """A list of the cells and questions that wait for the console."""
    return f"submission:{console}:cells"


def reply_key(console: int, question: str) -> str:
    return f"submission:{console}:reply:{question}"


def interrupt_key(console: int) -> str:
    """A set of the numbers of the cells that have been cancelled."""
    return f"submission:{console}:interrupt"


def checked_error(error: object) -> str:
    """What is kept of the text of an error that users' code sent: its end."""
    return storable(str(error)[-ERROR_LENGTH:])


@dataclass(frozen=True)
class Order:
    """All that a worker is told of a submission. Paths are relative to the data directory."""

    id: int
    owner: int
    is_staff: bool
    directory: str
    app: str  # empty for a script
    params: dict[str, Any]
    input_paths: list[str]  # within the owner's folder
    script: str
    starts_in: str | None  # a directory of the owner's folder, or None for the submission's private one
    args: list[str]
    conf: dict[str, str]
    is_console: bool
    datasets: list[str]
    pool: str
    other_pools: list[str]
    pool_ids: dict[str, int]  # by name, so that it stays in a pool that is renamed
    timeout: float | None
    spark_pool: dict[str, Any] | None = None  # the fields of a `SparkPool`, if it is to run on real Spark

    @property
    def runs_cells(self) -> bool:
        return self.is_console or is_notebook(self.script)


class Outcome(NamedTuple):
    state: str
    error: str
    time: float
    size: int | None = None  # of the submission's directory, if it has been measured


class SubmissionFiles:
    """Users' code may write inside `work` and `scratch` alone. The rest is the supervisor's, and trusted."""

    def __init__(self, directory: str) -> None:
        self.root = settings.data_directory() / directory
        self.work = self.root / "work"
        self.result = self.root / "result"
        self.log = self.root / "log.txt"
        self.scratch = self.root / "scratch"
        self.cells = self.root / "cells"
        self.cells_to_run = self.root / "cells.jsonl"  # a submitted notebook's, each a `RunCell`
        self._started = self.root / "started"
        self._outcome = self.root / "outcome.json"

    def log_part(self, start: int) -> Path:
        """The file that has the log from that byte on. Only a stream's log has more than one."""
        return self.root / f"log-from-{start}.txt" if start else self.log

    def log_starts(self) -> list[int]:
        """Where each part of the log that is still kept begins, in order."""
        later = sorted(int(part.stem.removeprefix("log-from-")) for part in self.root.glob("log-from-*.txt"))
        return [0, *later] if self.log.exists() else later

    def unfinished_writes(self) -> list[Path]:
        """The records of the writes that its driver began and did not end."""
        return [record for application in self.scratch.glob("app-*") for record in staging.records_of(application)]

    def remove_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def claim(self) -> bool:
        """True for the first caller only, so that an order that was sent twice runs once, and a deleted one never."""
        try:
            self._started.touch(exist_ok=False)
        except (FileExistsError, FileNotFoundError):
            return False
        return True

    @property
    def was_started(self) -> bool:
        return self._started.exists()

    def write_outcome(self, outcome: Outcome) -> None:
        """Redis keeps nothing on disk, so this is written, whole, before the ending is announced."""
        if outcome.state == "succeeded":
            for path in self.result.glob("*"):
                _make_durable(path)
        draft = self._outcome.with_suffix(".draft")
        draft.write_text(json.dumps({"format": OUTCOME_FORMAT, **outcome._asdict()}))
        _make_durable(draft)
        draft.replace(self._outcome)

    def outcome(self) -> Outcome | None:
        with suppress(FileNotFoundError):
            stored = json.loads(self._outcome.read_text())
            return Outcome(stored["state"], stored["error"], stored["time"], stored.get("size"))
        return None


def _make_durable(path: Path) -> None:
    with open(path, "rb") as file:
        os.fsync(file.fileno())
