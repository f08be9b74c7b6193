"""How a built-in application would read a file, for the form to show before anything runs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.io.filesystem import Location
from engine.io.tables.cells import is_comment, split_cells
from engine.io.tables.layout import Layout, sample_lines
from jobs.builtin import columns
from jobs.builtin.catalog import BuiltIn

ROWS, COLUMNS, LONGEST_CELL, LONGEST_LINE = 5, 100, 40, 200
ROLES = {"source": "Source", "target": "Target", "columns": "Feature", "label": "Label"}


class Column(NamedTuple):
    name: str
    key: str  # what stands for it in a parameter
    roles: list[str]


class Preview(NamedTuple):
    rows: list[list[str]]
    notes: list[str]
    columns: list[Column]
    roles: dict[str, str]  # the parameters that name columns, and their titles
    problem: str = ""


def preview_of(app: BuiltIn, path: Path, typed: Mapping[str, str]) -> Preview:
    file = Location("file", "", str(path), {})
    _, lines = sample_lines(file)
    roles = {role: title for role, title in ROLES.items() if role in app.parameters.model_fields}
    if not roles:
        return Preview([[line[:LONGEST_LINE]] for line in islice(filter(str.strip, lines), ROWS)], [], [], {})
    header = typed.get("header", "")
    header = header if header in columns.HEADER_CHOICES else "detect"
    layout = (
        columns.understand_table(file, header)
        if app.takes_words
        else columns.layout_of(file, header, "source" in roles)
    )
    choose: Any = columns.for_edges if "source" in roles else partial(columns.for_points, takes_words=app.takes_words)
    given = {role: typed.get(role, "") for role in roles}
    try:
        chosen, problem = choose(layout, **given).roles, ""
    except InputError as error:
        chosen, problem = {}, str(error)
    shown = [
        Column(layout.name(column), _key(layout, column), [role for role in chosen if column in chosen[role]])
        for column in range(min(layout.width, COLUMNS))
    ]
    cells = (split_cells(line, layout.separator) for line in lines[layout.first_line :] if not is_comment(line))
    rows = [[cell[:LONGEST_CELL] for cell in row[: len(shown)]] for row in islice(filter(any, cells), ROWS)]
    if layout.width > COLUMNS:  # ticking a box would drop the columns that have none
        return Preview(rows, [*layout.notes(), f"These are {COLUMNS} of {layout.width:,} columns."], shown, {}, problem)
    return Preview(rows, layout.notes(), shown, roles, problem)


def _key(layout: Layout, column: int) -> str:
    with suppress(InputError):
        if "," not in (name := layout.name(column)) and layout.find(name) == column:
            return name
    return f"#{column + 1}"
