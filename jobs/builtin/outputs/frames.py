"""The frames that a lesson's page plays, written to a file as the job runs. docs/formats.md describes it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the web process imports this module, and has no use for the engine's API
    from engine.api.context import SparkContext

FORMAT = 1
FRAMES_FILE = "frames.jsonl"  # in the directory of the result
# Each early round has a frame. After those, only one round in so many has.
EARLY_ROUNDS = 100
THEN_EVERY = 50


class Frames:
    """Appends a lesson's frames to a file. The fields may be anything that JSON holds, and NumPy's arrays."""

    def __init__(self, sc: SparkContext, path: Path) -> None:
        self._sc = sc
        self._path = path
        self.directory = path.parent  # where the application's other outputs go too
        self._first_job = 0
        self._append({"format": FORMAT, "application": sc.applicationId})

    def scene(self, **fields: object) -> None:
        """Record what is the same in all frames. A later call adds to it."""
        self._append({"scene": fields})

    def begin(self, title: str) -> None:
        """Start the work for the next frame. Jobs from here on have this description, and the frame links to them."""
        self._sc.setJobDescription(title)
        self._first_job = self._sc.runtime.jobs_started

    def add(self, title: str, **fields: object) -> None:
        """Record a frame."""
        jobs = list(range(self._first_job, self._sc.runtime.jobs_started))
        self._append({"frame": {"title": title, "jobs": jobs, **fields}})

    def _append(self, record: dict[str, object]) -> None:
        line = json.dumps(record, separators=(",", ":"), default=lambda array: array.tolist())
        with open(self._path, "a") as file:
            file.write(line + "\n")


def is_shown(round_number: int) -> bool:
    """Whether this round has a frame. The last round has one in any case."""
    return round_number <= EARLY_ROUNDS or round_number % THEN_EVERY == 0
