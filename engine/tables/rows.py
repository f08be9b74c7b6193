"""Reading a table one row at a time, in plain Python. This defines what is read, and says what is wrong with a row."""

import csv
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.core.errors import InputError, Remedy
from engine.tables.cells import is_missing, records_in, split_cells
from engine.tables.layout import Layout
from engine.tables.numbers import decimal_remedy, is_number, marks_that_fit, unit_of
from engine.tables.options import Doubt
from engine.tables.text import BadLine

USUAL_SHARE_OF_MARKED = 0.25  # when fewer rows start with the comment mark, they may have been commented out
LEAVE_OUT_MISSING = Remedy("Leave out rows with missing values", {"missing": "leave out"})


class Selection(NamedTuple):
    """The columns to read, and what they may hold."""

    layout: Layout
    numbers: Sequence[int]
    texts: Sequence[int]
    missing_texts: frozenset[str] = frozenset([""])  # in lower case
    leaves_out_missing: bool = False
    ragged: bool = False  # whether rows that start with numbers may differ in their number of further columns
    by_line: bool = False  # in plain Python throughout, as a textbook's program would


class Tally(Counter[str]):
    """Counts of the lines that were read, by kind.

    - "rows": all that were read as data
    - "marked": read as data, though they start with the comment mark
    - "uneven": read as data, though they have more or fewer cells than the rest
    - "over several lines": with a line break in a quoted cell
    - "comments": skipped
    - "incomplete": left out for a missing value
    """

    def findings(self, mark: str) -> tuple[list[str], list[Doubt]]:
        """The notes and the doubts to show the user. `mark` is what starts a comment."""
        notes = []
        doubts = []
        if self["comments"]:
            notes.append(f"Comment lines (starting with {mark}) among the data: {self['comments']:,}, skipped.")
        if self["incomplete"]:
            notes.append(f"Rows with missing values: {self['incomplete']:,}, left out.")
        if self["over several lines"]:
            notes.append(f"Rows with a quoted cell over several lines: {self['over several lines']:,}.")
        if self["marked"]:
            text = f"Lines that start with {mark} but have the shape of a row: {self['marked']:,}, read as data."
            if self["marked"] < USUAL_SHARE_OF_MARKED * self["rows"]:
                doubts.append(Doubt(text, [Remedy("Skip them as comments", {"comment": mark})]))
            else:
                notes.append(text)
        if self["uneven"]:
            doubts.append(
                Doubt(f"Lines with more or fewer values than the rest: {self['uneven']:,}. Only two are used.")
            )
        return notes, doubts


def selected_rows(text: str, selection: Selection, tally: Tally) -> Iterator[tuple[list[float], list[str]]]:
    """Each row's numbers and texts."""
    layout = selection.layout
    cells_needed = max([*selection.numbers, *selection.texts]) + 1
    for line, record in records_in(text, layout.separator, layout.comments.mark):
        try:
            cells = _cells(record, layout, tally)
            if not any(cells) or record in layout.totals:
                continue
            if len(cells) != layout.width:
                _check_width(cells, cells_needed, selection, tally)
                cells += [""] * (cells_needed - len(cells))
            if _is_complete(cells, selection):
                tally["rows"] += 1
                numbers = [_number(cells[column], layout, column) for column in selection.numbers]
                texts = [cells[column] for column in selection.texts]
                yield numbers, texts
            else:
                tally["incomplete"] += 1
        except InputError as problem:
            raise BadLine(line, problem) from None


def _cells(record: str, layout: Layout, tally: Tally) -> list[str]:
    """The record's cells, or an empty list for a comment."""
    is_marked = layout.comments.is_marked(record)
    try:
        cells = split_cells(record, layout.separator)
    except csv.Error:
        if not is_marked:
            raise InputError(f"a quote is not closed properly, or its cell is too long: {record[:80]!r}.") from None
        cells = []
    if is_marked:
        is_data = layout.comments.is_data(cells, layout.numeric)
        tally["marked" if is_data else "comments"] += 1
        return cells if is_data else []
    if "\n" in record:
        tally["over several lines"] += 1
    return cells


def _check_width(cells: list[str], needed: int, selection: Selection, tally: Tally) -> None:
    """Refuse a row of the wrong width, unless the difference does no harm."""
    layout = selection.layout
    has_extra_values = any(cells[layout.width :])
    lacks_filled_columns = any(layout.filled[len(cells) :])
    if not has_extra_values and not lacks_filled_columns:
        return
    if selection.ragged and len(cells) >= needed and all(map(is_number, cells[:needed])):
        tally["uneven"] += 1
        return
    shown = layout.separator.join(cells)[:80]
    raise InputError(f"expected {layout.width} values, but found {len(cells)}: {shown!r}.")


def _is_complete(cells: list[str], selection: Selection) -> bool:
    """Whether no selected value is missing. A missing one is an error, unless such rows are to be left out."""
    gaps = [column for column in selection.numbers if is_missing(cells[column])]
    gaps += [column for column in selection.texts if cells[column].lower() in selection.missing_texts]
    if gaps and not selection.leaves_out_missing:
        raise InputError(
            f"{selection.layout.name(gaps[0])} has a missing value ({cells[gaps[0]]!r}). "
            "Fill it in, or set the parameter `missing` to leave out such rows.",
            remedies=[LEAVE_OUT_MISSING],
        )
    return not gaps


def _number(cell: str, layout: Layout, column: int) -> float:
    expected = layout.formats[column]
    number = expected.value_of(cell)
    if number is not None and math.isfinite(number):
        return number
    found = f"{layout.name(column)} is {cell[:80]!r}"
    marks = marks_that_fit(cell)
    if marks and expected.decimal not in marks:
        problem = f"{found}, but the decimal mark is taken to be {expected.decimal!r}."
        raise InputError(problem, remedies=[decimal_remedy(marks[0])])
    if marks and unit_of(cell) != expected.unit:
        raise InputError(f"{found}, but the rows above are in {expected.unit or 'plain numbers'}.")
    raise InputError(f"{found}, which is not a finite number.")
