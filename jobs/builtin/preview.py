"""How a built-in application would read a file, for the form to show before anything runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from engine.core.errors import InputError, Remedy
from engine.tables.options import ReadOptions
from engine.tables.rows import Selection, Tally, selected_rows
from engine.tables.text import BadLine
from engine.tables.weighing import Kind, Reading
from jobs.builtin.catalog import BuiltIn
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.caveats import Caveats

ROWS, COLUMNS, LONGEST_CELL, LONGEST_LINE = 5, 100, 40, 200
ROLES = {"source": "Source", "target": "Target", "columns": "Feature", "label": "Label"}


class Column(NamedTuple):
    name: str
    key: str  # what stands for it in a parameter
    roles: list[str]


@dataclass
class Preview:
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # the parameters that name columns, and their titles
    problem: str = ""
    caveats: Caveats = field(default_factory=Caveats)


def preview_of(app: BuiltIn, path: Path, typed: Mapping[str, str]) -> Preview:
    """`path` may have only the start of the file."""
    preview, file = Preview(), InputFile(path, _options(app, typed), look_at_end=False)
    preview.roles = {role: title for role, title in ROLES.items() if role in app.parameters.model_fields}
    remedies: Sequence[Remedy] = ()
    try:
        if preview.roles:
            _show_table(preview, app, file, {role: typed.get(role, "") for role in preview.roles})
        else:
            preview.rows = [[line[:LONGEST_LINE]] for line in islice(filter(str.strip, file.as_text().lines), ROWS)]
    except InputError as error:
        preview.problem, remedies = str(error), error.remedies
    preview.notes[:0] = file.notes
    preview.caveats = Caveats.of(file.doubts, remedies)
    return preview


def _options(app: BuiltIn, typed: Mapping[str, str]) -> ReadOptions:
    try:
        checked = app.parameters.model_validate({it: typed[it] for it in app.reading_parameters if typed.get(it)})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}.") from None
    return ReadOptions(**checked.model_dump(include=set(app.reading_parameters)))


def _show_table(preview: Preview, app: BuiltIn, file: InputFile, given: dict[str, str]) -> None:
    """The rows come first, so that they are shown with any problem."""
    kind: Kind = "edges" if "source" in given else "words" if app.takes_words else "numbers"
    reading = file.as_table(kind)
    layout = reading.layout
    preview.columns = [
        Column(layout.name(at), columns.key_of(layout, at), []) for at in range(min(layout.width, COLUMNS))
    ]
    preview.rows = [[cell[:LONGEST_CELL] for cell in row.cells[: len(preview.columns)]] for row in reading.rows[:ROWS]]
    if layout.width > COLUMNS:  # ticking a box would drop the columns that have none
        preview.roles = {}
        preview.notes.append(f"These are {COLUMNS} of {layout.width:,} columns.")
    if kind == "edges":
        choice = columns.for_edges(reading, **given)
    else:
        choice = columns.for_points(reading, given["columns"], given.get("label"), app.takes_words)
    file.use(reading, choice)
    for at, column in enumerate(preview.columns):
        column.roles.extend(role for role, chosen in choice.roles.items() if at in chosen)
    if kind != "words":
        select = selecting.edges if kind == "edges" else selecting.points
        _read_first_rows(file, reading, select(choice, file.options.missing))


def _read_first_rows(file: InputFile, reading: Reading, selection: Selection) -> None:
    """As the executors will."""
    tally = Tally()
    for row in reading.rows:
        try:
            list(selected_rows(row.text, selection, tally))
        except BadLine as bad:
            raise bad.after(row.line) from None
    notes, doubts = tally.findings(reading.layout.comments.mark)
    file.remark([f"In the first {len(reading.rows)} rows: {note}" for note in notes], doubts)
