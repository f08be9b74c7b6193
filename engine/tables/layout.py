"""How a file is to be read: all that the driver has decided, for the executors to follow."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.core.errors import InputError
from engine.tables.cells import separator_name
from engine.tables.numbers import NumberFormat, looks_numeric
from engine.tables.text import Storage

NAMES_LISTED = 12
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|[A-Z/0]+[!?])")


class Row(NamedTuple):
    """A record that has been cut into cells."""

    line: int  # from 0
    text: str
    cells: list[str]

    @property
    def filled_cells(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def of_width(rows: Iterable[Row], width: int) -> list[Row]:
    """The rows that have exactly so many cells."""
    return [row for row in rows if len(row.cells) == width]


def lower_half(rows: list[Row]) -> list[Row]:
    """Titles and headers come first, so these rows are the best evidence of what the data is like."""
    return rows[len(rows) // 2 :]


class Comments(NamedTuple):
    """How comment lines are recognised."""

    mark: str  # empty if there are none
    is_certain: bool  # if not, a marked line that has the shape of a row is one

    def is_marked(self, text: str) -> bool:
        """Whether a line starts with the mark. A spreadsheet's `#N/A` and the like do not count."""
        if not self.mark:
            return False
        text = text.lstrip()
        return text.startswith(self.mark) and not _SPREADSHEET_ERROR.match(text)

    def is_data(self, cells: Sequence[str], numeric: Sequence[bool]) -> bool:
        """Whether a marked line is data all the same, as `#ff0000,12` is in a table of colours."""
        if self.is_certain or len(cells) != len(numeric):
            return False
        if not any(numeric):  # a tag has its name right after the mark, and a remark has a space
            return bool(re.match(r"[^\s#]", cells[0].removeprefix(self.mark)))
        numbers = [cell for cell, is_numeric in zip(cells, numeric) if is_numeric]
        return cells[0] != self.mark and any(numbers) and all(looks_numeric(cell) for cell in numbers if cell)


class Layout(NamedTuple):
    """Each of its lists has one item for each column."""

    storage: Storage
    separator: str
    comments: Comments
    first_line: int  # of the data, from 0
    header: list[str] | None
    numeric: list[bool]
    filled: list[bool]  # spreadsheets often save columns with nothing in them
    formats: list[NumberFormat]
    totals: frozenset[str] = frozenset()  # the text of each row that is left out for summing others

    @property
    def width(self) -> int:
        return len(self.numeric)

    def name(self, column: int) -> str:
        if self.header and self.header[column]:
            return self.header[column]
        return f"column {column + 1}"

    def find(self, wanted: str) -> int:
        """A column by its name in any letter case, or by its number from 1, with or without a # before it."""
        wanted = wanted.strip()
        for fold in (str, str.casefold):  # an exact match comes first
            found = [column for column in range(self.width) if fold(self.name(column)) == fold(wanted)]
            if len(found) > 1:
                raise InputError(f"Several columns are called {wanted!r}. Give its number instead.")
            if found:
                return found[0]
        number = wanted.removeprefix("#")
        if number.isdecimal() and 1 <= int(number[:20]) <= self.width:
            return int(number) - 1
        raise InputError(f"There is no column {wanted!r}. The file has: {self.names(range(self.width))}.")

    def names(self, columns: Sequence[int]) -> str:
        more = f" and {len(columns) - NAMES_LISTED} more" if len(columns) > NAMES_LISTED else ""
        return ", ".join(map(self.name, columns[:NAMES_LISTED])) + more

    def describe(self) -> str:
        header = f"the header is: {self.names(range(self.width))}" if self.header else "there is no header"
        if self.storage.sheet:
            return f"The sheet is {self.storage.sheet}, and {header}."
        has_decimal_commas = any(number_format.decimal == "," for number_format in self.formats)
        decimal = ", with decimal commas" if has_decimal_commas else ""
        return f"Values are separated by {separator_name(self.separator)}s{decimal}, and {header}."
