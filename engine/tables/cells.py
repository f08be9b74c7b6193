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
_ARROWS = re.compile(r"-{1,3}>|={1,3}>|→")
_QUOTES = re.compile(rb'"+')


class Record(NamedTuple):
    line: int  # its first, from 0
    text: str


def separator_name(separator: str) -> str:
    return next(name for name, mark in SEPARATORS.items() if mark == separator)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def records_in(text: str, separator: str, comment: str = "") -> Iterator[Record]:
    """A quote that is never closed takes the rest of the text, which `split_cells` then refuses."""
    lines = enumerate(text.split("\n"))
    for number, line in lines:
        if '"' in line and not (comment and line.startswith(comment)):
            pieces = [line]
            is_open = ends_inside_quotes(line.encode(), separator)
            while is_open and (following := next(lines, None)):
                pieces.append(following[1])
                if '"' in following[1]:
                    is_open = ends_inside_quotes(b'"x' + following[1].encode(), separator)
            line = "\n".join(pieces)
        yield Record(number, line)


def ends_inside_quotes(data: bytes, separator: str) -> bool:
    """Whether a quoted cell is still open, judged from the end backwards, so that it can be asked in mid-file.

    Quotes within a quoted cell come in pairs, so only a run of odd length can open or close one. A run that follows
    other text opens nothing. One that starts a cell and is followed by text does. Any other changes the state.
    """
    if data.rfind(b'"', -LONGEST_CELL) < 0:
        return False
    edges = b"\r\n" + (b" \t" if separator == BLANKS else separator.encode())
    padding = b"" if separator == BLANKS else b" "
    backwards = data[-LONGEST_CELL:][::-1]
    is_flipped = False
    for run in _QUOTES.finditer(backwards):
        if len(run[0]) % 2 == 0:
            continue
        before = backwards[run.end() : run.end() + 20].lstrip(padding)[:1]
        after = backwards[max(0, run.start() - 20) : run.start()].rstrip(padding)[-1:]
        if before not in edges:
            return is_flipped
        if after not in edges:
            return not is_flipped
        is_flipped = not is_flipped
    return is_flipped


def end_of_quoted_cell(data: bytes) -> int | None:
    """Where the closing quote is, in data that starts within a quoted cell."""
    return next((run.end() - 1 for run in _QUOTES.finditer(data) if len(run[0]) % 2), None)


def split_cells(record: str, separator: str) -> list[str]:
    """Raises `csv.Error` for a quote that is not closed."""
    if separator == ARROW:
        record, separator = _ARROWS.sub("\t", record), "\t"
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
