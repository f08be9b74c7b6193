"""Working out a table's separator, decimal mark, title, header and kinds of column from the start of its file."""

from __future__ import annotations

import csv
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from engine.errors import InputError
from engine.io.filesystem import Location
from engine.io.tables.cells import (
    BLANKS,
    OPEN_QUOTE_ADVICE,
    has_grouped_digits,
    has_open_quote,
    is_comment,
    is_missing,
    looks_numeric,
    split_cells,
)
from engine.units import MB, format_size

SAMPLE_BYTES = MAX_LINE = 1 * MB
SAMPLE_ROWS = 200
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", BLANKS: "spaces"}
_EDGE_END = r"(?:node|vertex|page|user|id|name|url|[ _-])*"
_SOURCE = re.compile(
    rf"{_EDGE_END}(?:source|src|from|start|origin|follower){_EDGE_END}|(?:node|vertex|id|user)[ _]?[1a]"
)
_TARGET = re.compile(
    rf"{_EDGE_END}(?:target|dst|dest|destination|to|end|followee){_EDGE_END}|(?:node|vertex|id|user)[ _]?[2b]"
)


class Row(NamedTuple):
    line: int  # from 0
    cells: list[str]


class Layout(NamedTuple):
    encoding: str
    separator: str
    decimal: str
    first_line: int  # of the data, from 0
    titles: list[int]  # the lines before it that are neither blank, a comment nor the header
    header: list[str] | None
    numeric: list[bool]
    filled: list[bool]  # spreadsheets often save columns with nothing in them

    @property
    def width(self) -> int:
        return len(self.numeric)

    def name(self, column: int) -> str:
        return (self.header and self.header[column]) or f"column {column + 1}"

    def find(self, wanted: str) -> int:
        """A column by its name in any letter case, or by its number from 1, with or without a # before it."""
        wanted = wanted.strip()
        for fold in (str, str.casefold):
            found = [column for column in range(self.width) if fold(self.name(column)) == fold(wanted)]
            if len(found) > 1:
                raise InputError(f"Several columns are called {wanted!r}. Give its number instead.")
            if found:
                return found[0]
        if (number := wanted.removeprefix("#")).isdecimal() and 1 <= int(number[:20]) <= self.width:
            return int(number) - 1
        raise InputError(f"There is no column {wanted!r}. The file has: {self.names(range(self.width))}.")

    def names(self, columns: Sequence[int]) -> str:
        more = f" and {len(columns) - 12} more" if len(columns) > 12 else ""
        return ", ".join(map(self.name, columns[:12])) + more

    def edge_columns(self) -> list[int]:
        """Source and target: as the header names them, or else the first two."""
        columns = [
            column for column in range(self.width) if self.filled[column] and (not self.header or self.header[column])
        ]
        if len(columns) < 2:
            raise InputError(f"An edge needs a source and a target, but line {self.first_line + 1} has only one value.")
        return _named_ends(self.header or []) or columns[:2]

    def notes(self) -> list[str]:
        header = f"the header is: {self.names(range(self.width))}" if self.header else "there is no header"
        decimal = ", with decimal commas" if self.decimal == "," else ""
        notes = [f"Values are separated by {SEPARATORS[self.separator]}{decimal}, and {header}."]
        if self.titles:
            notes.append(f"Skipped as a title: line {', '.join(str(line + 1) for line in self.titles)}.")
        return notes


def understand(file: Location, header: bool | None = None, edges: bool = False) -> Layout:
    """`header` says whether there is one, for files that leave it open. An edge list may have no numbers at all."""
    encoding, lines = sample_lines(file)
    numbered = [(index, line) for index, line in enumerate(lines) if line.strip(' \t,;"') and not is_comment(line)]
    while numbered and numbered[0][1].startswith("%"):  # the comments at the top of Matrix Market and KONECT files
        numbered.pop(0)
    if not numbered:
        raise InputError("The file has no data: it is empty, or has only blank lines and comments (#).")
    try:
        readings = {
            mark: [Row(index, split_cells(line, mark)) for index, line in numbered[:SAMPLE_ROWS]] for mark in SEPARATORS
        }
    except csv.Error as error:
        raise InputError(f"The file cannot be read as a table: {error}.") from None
    separator = _choose_separator(readings)
    rows = readings[separator]
    width = _usual_width(rows)
    start = _first_data_row(rows, width, edges)
    has_header = start > 0 and _could_be_header(rows[start - 1].cells, width, rows[start:])
    if header is not None and header != has_header:
        start += 1 if header else -1
        has_header = header
    if start >= len(rows):
        raise InputError("The file has a header but no rows of data.")
    for row in rows[:start]:
        # Half of a row would otherwise pass for a title, and take the header with it.
        if len(row.cells) > 1 and has_open_quote(lines[row.line]):
            raise InputError(f"Line {row.line + 1}: {OPEN_QUOTE_ADVICE}")
    body = [row for row in rows[start:] if len(row.cells) == width]
    numeric = _numeric_columns(body, width)
    return Layout(
        encoding=encoding,
        separator=separator,
        decimal="." if edges else _decimal_mark(body, numeric, separator),
        first_line=rows[start].line,
        titles=[row.line for row in rows[: start - has_header]],
        header=(rows[start - 1].cells + [""] * width)[:width] if has_header else None,
        numeric=numeric,
        filled=[any(row.cells[column] for row in body) for column in range(width)],
    )


def sample_lines(file: Location) -> tuple[str, list[str]]:
    from charset_normalizer import from_bytes

    try:
        with file.open() as opened:
            data = opened.read(SAMPLE_BYTES)
    except (EOFError, zlib.error, OSError) as error:
        if not file.compression:
            raise
        raise InputError(f"The file cannot be unpacked as {file.compression}: {error}.") from None
    is_whole = len(data) < SAMPLE_BYTES
    if not is_whole:  # cut after a line, at an even place, so that no character is halved
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if not end:
            raise InputError(f"The first line is longer than {format_size(MAX_LINE)}, which is the limit.")
        data = data[: end + (end % 2 and data[end : end + 1] == b"\0")]
    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False)
    reading = min(readings, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if reading is None or "\0" in (text := str(reading)):
        raise InputError("The file is not text. If it is a spreadsheet or an archive, save it as CSV.")
    return reading.encoding, re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows))  # a tie goes to later rows, since titles come first
    return widths.most_common(1)[0][0]


def _choose_separator(readings: dict[str, list[Row]]) -> str:
    def share_of_numbers(mark: str) -> float:
        width, below_header = _usual_width(readings[mark]), readings[mark][len(readings[mark]) // 2 :]
        cells = [cell for row in below_header if len(row.cells) == width for cell in row.cells if cell]
        return sum(map(looks_numeric, cells)) / max(1, len(cells))

    def irregular_rows(mark: str) -> int:
        width = _usual_width(readings[mark])
        return sum(len(row.cells) != width for row in readings[mark])

    marks = [mark for mark, rows in readings.items() if _usual_width(rows) > 1]
    # Text has spaces in it, so they separate only when nothing else does, or when they leave even rows of numbers.
    others = [mark for mark in marks if mark != BLANKS]
    if (
        BLANKS in marks
        and others
        and (share_of_numbers(BLANKS) <= 0.5 or irregular_rows(BLANKS) > min(map(irregular_rows, others)) == 0)
    ):
        marks.remove(BLANKS)

    def is_outdone(mark: str) -> bool:
        """As a decimal comma is, by a semicolon that cuts more rows evenly, and into more cells."""
        wider = (it for it in others if _usual_width(readings[it]) > _usual_width(readings[mark]))
        return any(irregular_rows(other) < irregular_rows(mark) for other in wider)

    marks = [mark for mark in marks if not is_outdone(mark)]
    return max(marks, key=share_of_numbers, default=";")


def _numeric_columns(rows: list[Row], width: int) -> list[bool]:
    given = [[row.cells[column] for row in rows if not is_missing(row.cells[column])] for column in range(width)]
    return [bool(cells) and 2 * sum(map(looks_numeric, cells)) >= len(cells) for cells in given]


def _named_ends(cells: list[str]) -> list[int] | None:
    ends = [[index for index, cell in enumerate(cells) if word.fullmatch(cell.lower())] for word in (_SOURCE, _TARGET)]
    return [ends[0][0], ends[1][0]] if all(ends) else None


def _first_data_row(rows: list[Row], width: int, edges: bool) -> int:
    if edges:
        for index, row in enumerate(rows[:10]):
            if _named_ends(row.cells) and not _reappears(row, rows[index + 1 :]):
                return index + 1
    regular = [row for row in rows if len(row.cells) == width]
    numeric = _numeric_columns(regular[len(regular) // 2 :], width)
    for index, row in enumerate(rows):
        given = [cell for cell in row.cells if cell]
        if len(row.cells) != width or len(given) < min(2, width):
            is_data = all(map(looks_numeric, given))  # a faulty row rather than a title, and reported as such
        elif edges and _reappears(row, rows[index + 1 :]):
            is_data = True
        else:
            verdicts = [
                looks_numeric(cell) for cell, wanted in zip(row.cells, numeric) if wanted and not is_missing(cell)
            ]
            # Under a header, one number is enough: the row is then faulty data, and not a second header.
            under_header = index > 0 and _could_be_header(rows[index - 1].cells, width, regular)
            is_data = not verdicts or verdicts[0] or 2 * sum(verdicts) > len(verdicts) * (not under_header)
        if is_data:
            return index
    return len(rows)


def _reappears(row: Row, later: list[Row]) -> bool:
    """A vertex's name is likely to come again, and a column's is not."""
    return not {cell for cell in row.cells[:2] if cell}.isdisjoint(cell for other in later for cell in other.cells[:2])


def _could_be_header(cells: list[str], width: int, body: list[Row]) -> bool:
    used = sum(any(row.cells[column : column + 1] != [""] for row in body) for column in range(width))
    return len(cells) <= width and sum(map(bool, cells)) >= max(min(2, width), used - (len(cells) == width))


def _decimal_mark(body: list[Row], numeric: list[bool], separator: str) -> str:
    numbers = [
        (row, cell) for row in body for cell, wanted in zip(row.cells, numeric) if wanted and looks_numeric(cell)
    ]
    commas = [(row, cell) for row, cell in numbers if cell.rfind(",") > cell.rfind(".")]
    if len(commas) <= sum(cell.rfind(".") > cell.rfind(",") for _, cell in numbers):
        return "."
    if separator != ";" and all(has_grouped_digits(cell) and cell.lstrip("+-")[0] != "0" for _, cell in commas):
        row, cell = commas[0]
        raise InputError(
            f"Line {row.line + 1}: the comma in {cell!r} could mark decimals or thousands. "
            "Save the file with decimal points and no thousands separators."
        )
    return ","
