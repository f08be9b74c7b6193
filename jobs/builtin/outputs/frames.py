"""The frames that a lesson's page plays, written to a file as the job runs. docs/formats.md describes it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.api.context import SparkContext

FORMAT = 1
FRAMES_FILE = "frames.jsonl"  # in the directory of the result
EARLY_ROUNDS, THEN_EVERY = 100, 50


class Frames:
    def __init__(self, sc: SparkContext, path: Path) -> None:
        self._sc, self._path = sc, path
        self._first_job = 0
        self._append({"format": FORMAT, "application": sc.applicationId})

    def scene(self, **fields: Any) -> None:
        """What holds for all frames. A later call adds to it."""
        self._append({"scene": fields})

    def begin(self, title: str) -> None:
        """The jobs from now on make the next frame, and have this description."""
        self._sc.setJobDescription(title)
        self._first_job = self._sc.runtime.jobs_started

    def frame(self, title: str, **fields: Any) -> None:
        jobs = list(range(self._first_job, self._sc.runtime.jobs_started))
        self._append({"frame": {"title": title, "jobs": jobs, **fields}})

    def _append(self, record: dict[str, Any]) -> None:
        with open(self._path, "a") as file:
            file.write(json.dumps(record, separators=(",", ":"), default=lambda array: array.tolist()) + "\n")


def is_shown(number: int) -> bool:
    """Whether a round that is not the last has a frame."""
    return number <= EARLY_ROUNDS or number % THEN_EVERY == 0
