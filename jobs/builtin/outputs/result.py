"""What a built-in application hands back, and the three files that it becomes. docs/formats.md describes them."""

import csv
import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

FORMAT = 1
PREVIEW_ROWS = 20
PREVIEW_COLUMNS = 12
# Beside those three, if the application trains a model or applies one.
ROWS_FILE = "rows.csv"
MODEL_DIRECTORY = "model"
MODEL_FILE = "trained.json"  # in that directory


class Stopwatch:
    """Times the parts of a run, one after another."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, name: str) -> None:
        now = time.perf_counter()
        self.seconds[name] = now - self._last
        self._last = now


@dataclass
class Result:
    facts: dict[str, Any]  # a few numbers, for the page and for result.json
    details: dict[str, Any]  # the rest of result.json
    header: Sequence[str]  # of result.csv
    rows: Sequence[Sequence[Any]]
    seconds: dict[str, float]  # how long each part of the run took
    notes: list[str] = field(default_factory=list)
    bar_column: int | None = None  # the page draws this column's values as bars
    table: dict[str, Any] | None = None  # the page shows this in place of `rows`, with values as SQL writes them
    has_names_for_values: bool = False  # so a vertex called 1234 must not be shown as 1,234
    has_colours: bool = False  # each row's first value is the number of its colour in the lesson's picture
    warnings: list[str] = field(default_factory=list)

    def write(self, directory: Path) -> None:
        shared = {"format": FORMAT, "notes": self.notes, "warnings": self.warnings, "seconds": self.seconds}
        preview = {
            "facts": self.facts,
            "header": self.header[:PREVIEW_COLUMNS],
            "rows": [row[:PREVIEW_COLUMNS] for row in self.rows[:PREVIEW_ROWS]],
            "row_count": len(self.rows),
            "column_count": len(self.header),
            "bar_column": self.bar_column,
            "table": self.table,
            "has_names_for_values": self.has_names_for_values,
            "has_colours": self.has_colours,
        }
        (directory / "preview.json").write_text(json.dumps(shared | preview))
        (directory / "result.json").write_text(json.dumps(shared | self.facts | self.details))
        with open(directory / "result.csv", "w", newline="", encoding="utf-8") as file:
            write_csv(file, [self.header, *self.rows])


def write_csv(file: IO[str], rows: Iterable[Iterable[object]], line_ending: str = "\r\n") -> None:
    """Write rows that are safe to open in a spreadsheet."""
    csv.writer(file, lineterminator=line_ending).writerows(map(_escape_formula, row) for row in rows)


def _escape_formula(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless a quote comes first."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value


def round_limit_notes(converged: bool, rounds: int) -> list[str]:
    return [] if converged else [f"It had not converged when it stopped, after round {rounds}."]
