"""Cutting text into records, and a record into cells. A record is one line, unless a quoted cell runs over several."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.core.units import KB

BLANKS = " "  # as a separator, any run of spaces and tabs
ARROW = "->"  # or any arrow that points right
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "arrow": ARROW, "comma": ",", "space": BLANKS}
MISSING = frozenset(["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
LONGEST_CELL = 128 * KB  # the csv module's limit
_LONGEST_PADDING = 20  # spaces between a quote and a separator
_ARROWS = re.compile(r"-{1,3}>|={1,3}>|→")
_QUOTES = re.compile(rb'"+')


class Record(NamedTuple):
    line: int  # the number of its first line, from 0
    text: str


def separator_name(separator: str) -> str:
    return next(name for name, mark in SEPARATORS.items() if mark == separator)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def records_in(text: str, separator: str, comment: str = "") -> Iterator[Record]:
    """The text's records. A quote that is never closed takes the rest of the text, which `split_cells` then refuses."""
    lines = enumerate(text.split("\n"))
    for number, line in lines:
        if '"' in line:
            is_comment = comment and line.startswith(comment)
            if not is_comment and ends_inside_quotes(line.encode(), separator):
                line = "\n".join([line, *_lines_until_closed(lines, separator)])
        yield Record(number, line)


def _lines_until_closed(lines: Iterator[tuple[int, str]], separator: str) -> Iterator[str]:
    """The further lines of a record whose first line ends inside a quoted cell."""
    for _, line in lines:
        yield line
        # With `"x` before it, the line is judged as starting inside a quoted cell.
        if '"' in line and not ends_inside_quotes(b'"x' + line.encode(), separator):
            return


def ends_inside_quotes(data: bytes, separator: str) -> bool:
    """Whether a quoted cell is still open. It works backwards from the end, so `data` may start anywhere in a file.

    Quotes within a quoted cell come in pairs, so only a run of odd length can open or close one. After a run that
    follows other text, no cell is open. After one that starts a cell and is followed by text, a cell is open. Any other
    run toggles the state, and the search goes on.
    """
    if data.rfind(b'"', -LONGEST_CELL) < 0:
        return False
    cell_edges = b"\r\n" + (b" \t" if separator == BLANKS else separator.encode())
    padding = b"" if separator == BLANKS else b" "
    backwards = data[-LONGEST_CELL:][::-1]
    is_toggled = False  # by the runs that have been passed so far
    for run in _QUOTES.finditer(backwards):
        if len(run[0]) % 2 == 0:
            continue
        # The nearest characters before and after the run in the file, other than padding.
        before = backwards[run.end() : run.end() + _LONGEST_PADDING].lstrip(padding)[:1]
        after = backwards[max(0, run.start() - _LONGEST_PADDING) : run.start()].rstrip(padding)[-1:]
        if before not in cell_edges:
            return is_toggled
        if after not in cell_edges:
            return not is_toggled
        is_toggled = not is_toggled
    return is_toggled


def end_of_quoted_cell(data: bytes) -> int | None:
    """Where the closing quote is, in data that starts within a quoted cell."""
    for run in _QUOTES.finditer(data):
        if len(run[0]) % 2 == 1:
            return run.end() - 1
    return None


def split_cells(record: str, separator: str) -> list[str]:
    """The record's cells, without spaces around them. Raises `csv.Error` for a quote that is not closed."""
    if separator == ARROW:
        record = _ARROWS.sub("\t", record)
        separator = "\t"
    elif separator == BLANKS:
        record = record.replace("\t", " ").strip()
    if '"' in record:
        # A stray quote could swallow the rows up to the next, so a cell over several lines must be well formed.
        is_strict = "\n" in record or ends_inside_quotes(record.encode(), separator)
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=is_strict))
    elif separator == BLANKS:
        cells = [cell for cell in record.split(" ") if cell]
    else:
        cells = record.split(separator)
    return [cell.strip() for cell in cells]
