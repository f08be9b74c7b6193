"""rows.csv: the input's rows as they are written there, each with a model's answer. The tasks write it in parts."""

import shutil
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.lineage.taskcontext import current_task
from engine.tables.rows import Selection
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.columns import Choice, present
from jobs.builtin.outputs.result import ROWS_FILE, write_csv
from jobs.builtin.trained.base import Trained

_FORMULA = r"^[=+\-@\t\r]"
_SIGNED_NUMBER = r"^[+-][$€£]?[0-9.,' ]*([eE][+-]?[0-9]+)? ?[%$€£]?$"


class Written(NamedTuple):
    rows: int
    unanswered: int
    counts: Counter[Any]  # of each answer, unless they are measurements
    total: float  # of the answers, if they are

    def notes(self, model: Trained) -> list[str]:
        if not self.unanswered:
            return []
        cause = "a feature is missing, or is of a kind that the model has not seen"
        return [f"Rows with no {model.column} in rows.csv: {self.unanswered:,}. In each, {cause}."]


def write(file: Input, choice: Choice, model: Trained, directory: Path) -> Written:
    """The chosen columns are the model's features, in its order."""
    layout, features = choice.layout, choice.roles["columns"]
    file.sc.setJobDescription(f"Write each row with its {model.column}")
    columns = sorted({*present(layout), *features})
    cells = file.scan(Selection(layout, [], columns, missing_texts=frozenset()))
    places = [(columns.index(feature), layout.formats[feature]) for feature in features]
    answered = model.answered(cells, len(columns), places)
    with TemporaryDirectory(dir=directory) as drafts:
        parts = answered.run(partial(_write_part, drafts))
        with open(directory / ROWS_FILE, "w", newline="", encoding="utf-8") as whole:
            write_csv(whole, [_header([layout.name(column) for column in columns], model.column)], "\n")
            whole.flush()
            for path, _ in parts:
                with open(path, "rb") as part:
                    shutil.copyfileobj(part, whole.buffer)
                Path(path).unlink()
    return _together(written for _, written in parts)


def _header(names: list[str], answer: str) -> list[str]:
    taken = {name.lower() for name in names}
    while answer in taken:  # as when the input is itself a rows.csv
        answer = f"new {answer}"
    return [*names, answer]


def _together(parts: Iterable[Written]) -> Written:
    whole = Written(0, 0, Counter(), 0)
    for part in parts:
        whole = Written(*(ours + theirs for ours, theirs in zip(whole, part)))  # type: ignore[operator]
    return whole


def _write_part(directory: str, batches: Iterable[pa.Table]) -> tuple[str, Written]:
    identity = current_task().identity
    path = f"{directory}/{identity.partition}-{identity.task_set}-{identity.attempt}"
    written = []
    with open(path, "wb") as part:
        for batch in batches:
            columns = [_safe_for_a_spreadsheet(column.combine_chunks()) for column in batch.columns]
            quoting = "needed" if any(map(_needs_quotes, columns)) else "none"  # "needed" quotes every text
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
            pyarrow.csv.write_csv(pa.table(columns, names=batch.column_names), part, options)
            written.append(_summary(batch.columns[-1]))
    return path, _together(written)


def _summary(answers: pa.ChunkedArray) -> Written:
    if pa.types.is_floating(answers.type):
        return Written(len(answers), answers.null_count, Counter(), pc.sum(answers, min_count=0).as_py())
    counts = {entry["values"]: entry["counts"] for entry in answers.drop_null().value_counts().to_pylist()}
    return Written(len(answers), answers.null_count, Counter(counts), 0)


def _bytes_of(column: pa.Array) -> bytes:
    """One search of these is far cheaper than a search of each cell."""
    return bytes(column.buffers()[2] or b"") if column.type == pa.string() else b""


def _needs_quotes(column: pa.Array) -> bool:
    text = _bytes_of(column)
    return any(mark in text for mark in (b",", b'"', b"\n", b"\r"))


def _safe_for_a_spreadsheet(column: pa.Array) -> pa.Array:
    """As `write_csv` has it, but a number is text here, and keeps its sign."""
    if not _bytes_of(column).translate(None, b"0123456789.-"):
        return column
    is_formula = pc.and_not(
        pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _SIGNED_NUMBER)
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", column, ""), column)
