"""The progress bar that a long job shows in a terminal."""

import shutil
import sys
from typing import NamedTuple, Self


class Progress(NamedTuple):
    label: str
    done: int
    total: int


class ProgressBar:
    DELAY = 0.5  # a job that ends sooner shows no bar
    PERIOD = 0.2

    def __init__(self, wanted: bool) -> None:
        self._shown = wanted and sys.stderr.isatty()

    def __enter__(self) -> Self:
        return self

    def draw(self, progress: Progress | None) -> None:
        if self._shown and progress:
            label, done, total = progress
            columns = shutil.get_terminal_size().columns - 1
            counts = f" {done}/{total} tasks"
            width = max(10, min(40, columns - len(label) - len(counts) - 3))
            bar = ("#" * (width * done // total)).ljust(width, "-")
            self._write(f"{label} [{bar}]{counts}"[-columns:])

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._write("")

    def _write(self, line: str) -> None:
        sys.stderr.write(f"\r\x1b[K{line}\r")
        sys.stderr.flush()
