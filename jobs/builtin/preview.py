"""How a built-in application would read a file, for the form to show before anything runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from pydantic import ValidationError

from engine.core.errors import InputError, Remedy
from engine.tables.detection import EDGE_LISTS, Kind, Reading
from engine.tables.options import ReadOptions
from engine.tables.rows import Selection, Tally, selected_rows
from engine.tables.text import BadLine
from jobs.builtin.catalog import BuiltIn
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.first_rows import FirstRows
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.inputs.remarks import Remarks
from jobs.builtin.outputs.caveats import Caveats
from jobs.builtin.parameters import CellParameters

ROWS_SHOWN = 5
COLUMNS_SHOWN = 100
LONGEST_CELL = 40
LONGEST_LINE = 200
# The parameters that name columns, and what the form calls them.
ROLES = {"source": "Source", "target": "Target", "weight": "Weight", "columns": "Feature", "label": "Label"}


class Column(NamedTuple):
    name: str
    key: str  # what stands for it in a parameter
    roles: list[str]


@dataclass
class Preview:
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # those of ROLES that the person can assign by ticking
    problem: str = ""
    caveats: Caveats = field(default_factory=Caveats)


def preview_of(app: BuiltIn, file: InputFile, typed: Mapping[str, str]) -> Preview:
    """Read the start of a text file with the parameters `typed` into the form so far. `file` need not have the rest."""
    with _collecting(app, file) as preview:
        if preview.roles:
            _show_table(preview, app, file, file.as_table(_kind_of_table(app, typed)), typed)
        elif issubclass(app.parameters, CellParameters):
            _show_rows(preview, file.as_table("words"))
        else:
            _show_text(preview, file)
    return preview


def preview_of_rows(app: BuiltIn, rows: FirstRows, typed: Mapping[str, str]) -> Preview:
    """For Parquet and JSON, which have no layout to detect."""
    remarks = Remarks(ReadOptions())
    with _collecting(app, remarks) as preview:
        if preview.roles:
            _show_table(preview, app, remarks, rows.as_reading(), typed)
        else:
            _show_rows(preview, rows.as_reading())
    return preview


@contextmanager
def _collecting(app: BuiltIn, remarks: Remarks) -> Iterator[Preview]:
    """A preview to fill in, which then gets the remarks, and the problem if one was raised."""
    preview = Preview(roles={role: title for role, title in ROLES.items() if role in app.parameters.model_fields})
    remedies: Sequence[Remedy] = ()
    try:
        yield preview
    except InputError as error:
        preview.problem = str(error)
        remedies = error.remedies
    preview.notes = remarks.notes + preview.notes
    preview.caveats = Caveats.of(remarks.doubts, remedies)


def read_options(app: BuiltIn, typed: Mapping[str, str]) -> ReadOptions:
    given = {name: typed[name] for name in app.reading_parameters if typed.get(name)}
    try:
        checked = app.parameters.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}.") from None
    return ReadOptions(**checked.model_dump(include=set(app.reading_parameters)))


def _show_text(preview: Preview, file: InputFile) -> None:
    lines = (line for line in file.as_text().lines if line.strip())
    preview.rows = [[line[:LONGEST_LINE]] for line in islice(lines, ROWS_SHOWN)]


def _show_table(preview: Preview, app: BuiltIn, file: Remarks, reading: Reading, typed: Mapping[str, str]) -> None:
    """The rows are filled in first, so that they are shown even if choosing the columns raises a problem."""
    kind = _kind_of_table(app, typed)
    given = {role: typed.get(role, "") for role in preview.roles}
    _show_rows(preview, reading)
    if kind in EDGE_LISTS:
        choice = columns.for_edges(reading, given["source"], given["target"], given.get("weight", ""))
    else:
        choice = columns.for_points(reading, given["columns"], given.get("label"), app.takes_words)
    file.use(reading, choice)
    for index, column in enumerate(preview.columns):
        column.roles.extend(role for role, chosen in choice.roles.items() if index in chosen)
    if kind in EDGE_LISTS:
        _read_first_rows(file, reading, selecting.edges(choice, file.options.missing))
    elif kind == "numbers":
        _read_first_rows(file, reading, selecting.points(choice, file.options.missing))


def _kind_of_table(app: BuiltIn, typed: Mapping[str, str]) -> Kind:
    if "source" in app.parameters.model_fields:
        return "weighted edges" if typed.get("weight", "").strip() else "edges"
    return "words" if app.takes_words else "numbers"


def _show_rows(preview: Preview, reading: Reading) -> None:
    layout = reading.layout
    width = min(layout.width, COLUMNS_SHOWN)
    preview.columns = [Column(layout.name(index), columns.key_of(layout, index), []) for index in range(width)]
    for row in reading.rows[:ROWS_SHOWN]:
        preview.rows.append([cell[:LONGEST_CELL] for cell in row.cells[:width]])
    if layout.width > COLUMNS_SHOWN:
        preview.roles = {}  # ticking a box would drop the columns that have no box
        preview.notes.append(f"These are {COLUMNS_SHOWN} of {layout.width:,} columns.")


def _read_first_rows(file: Remarks, reading: Reading, selection: Selection) -> None:
    """Parse the rows as the executors will, so that a bad line is reported before the job runs."""
    tally = Tally()
    for row in reading.rows:
        try:
            list(selected_rows(row.text, selection, tally))
        except BadLine as bad:
            raise bad.after(row.line) from None
    notes, doubts = tally.findings(reading.layout.comments.mark)
    file.remark([f"In the first {len(reading.rows)} rows: {note}" for note in notes], doubts)
