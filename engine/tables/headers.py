"""Where a table's data starts: below any titles, and below the header if it has one."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from engine.core.errors import InputError, Remedy, require
from engine.tables.cells import is_missing
from engine.tables.layout import Row, lower_half, of_width
from engine.tables.numbers import looks_numeric
from engine.tables.options import Doubt, ReadOptions

_YEAR = re.compile(r"(?:18|19|20)[0-9][0-9]|2100")


class Top(NamedTuple):
    """The top of a table."""

    start: int  # the index of the first row of data
    header: Row | None
    doubts: Sequence[Doubt] = ()


AS_DATA = Remedy("Read it as data", {"header": "no", "header_line": 0})


def as_header(row: Row) -> Remedy:
    return Remedy(f"Take line {row.line + 1} for the header", {"header": "detect", "header_line": row.line + 1})


def describe_row(row: Row) -> str:
    """For a message: `Line 3 (Ayr, 12)`."""
    return f"Line {row.line + 1} ({', '.join(row.filled_cells)[:60]})"


def numeric_columns(rows: Sequence[Row], width: int) -> list[bool]:
    """For each column, whether at least half of its values are numbers."""
    numeric = []
    for column in range(width):
        values = [row.cells[column] for row in rows if not is_missing(row.cells[column])]
        numbers = sum(map(looks_numeric, values))
        numeric.append(numbers > 0 and 2 * numbers >= len(values))
    return numeric


def first_full_row(rows: list[Row], width: int) -> int:
    """The index of the first row that is not a title. It may be the header, or data."""
    typical_rows = lower_half(of_width(rows, width))
    columns_used = sum(any(row.cells[column] for row in typical_rows) for column in range(width))
    for index, (row, below) in enumerate(pairwise(rows)):
        if all(map(looks_numeric, row.filled_cells)):
            return index  # if it is short, it is a faulty row, and will be reported as one
        if _fills_the_table(row, below, width, columns_used) and not _is_sentence_above_a_header(row, below):
            return index
    return len(rows) - 1


def _fills_the_table(row: Row, below: Row, width: int, columns_used: int) -> bool:
    """Whether it has the table's width, and more filled cells than a title would."""
    filled = len(row.filled_cells)
    lacks_only_empty_columns = columns_used < width and len(row.cells) == filled and filled >= columns_used
    if len(row.cells) != width and not lacks_only_empty_columns:
        return False
    fills_nearly_all = filled >= max(min(2, width), columns_used - 1)
    is_just_above_numbers = filled > 1 and not _has_no_numbers(below)
    return fills_nearly_all or is_just_above_numbers


def _has_no_numbers(row: Row) -> bool:
    return not any(map(looks_numeric, row.cells))


def _is_sentence_above_a_header(row: Row, below: Row) -> bool:
    """A title's commas may happen to give it the table's width. It stands apart, or is spaced as prose is."""
    last_line = row.line + row.text.count("\n")
    stands_apart = below.line > last_line + 1
    is_prose = ", " in row.text and ", " not in below.text and '"' not in row.text
    below_is_a_header = _has_no_numbers(below) and not any(map(is_missing, below.filled_cells))
    return (stands_apart or is_prose) and below_is_a_header


def top_from_options(rows: list[Row], first: int, options: ReadOptions) -> Top | None:
    """The top of the table, if the options say what it is."""
    if options.header_line:
        require(options.header != "no", "The parameter `header` says that there is none, but `header_line` is set.")
        for index, row in enumerate(rows):
            if row.line == options.header_line - 1:
                return Top(index + 1, row)
        raise InputError(f"Line {options.header_line} cannot be the header: it is blank, or too far down.")
    if options.header == "yes":
        return Top(first + 1, rows[first])
    if options.header == "no":
        return Top(first, None)
    return None


def detect_header(rows: list[Row], first: int, width: int, words_are_header: bool) -> Top:
    """Decide whether `rows[first]` is a header, which has words, or years, above the columns that have numbers."""
    row = rows[first]
    body = of_width(rows[first + 1 :], width)
    numeric = numeric_columns(lower_half(body), width)
    as_the_header = Top(first + 1, row)
    as_data = Top(first, None)
    if not any(numeric):
        return as_the_header if words_are_header and _has_no_numbers(row) else as_data

    cells = _cells_in_numeric_columns(row, numeric)
    numbers = {column: cell for column, cell in cells.items() if looks_numeric(cell)}
    word_count = len(cells) - len(numbers)
    numbers_are_labels = _are_labels(numbers, body)
    if word_count == 0 and not numbers_are_labels:
        return as_data
    if not numbers or (numbers_are_labels and word_count > 0):
        return as_the_header._replace(doubts=_second_header_doubts(body, numeric))
    if numbers_are_labels or word_count >= len(numbers):
        doubt = Doubt(f"{describe_row(row)} is taken for the header, but has numbers.", [AS_DATA])
        return as_the_header._replace(doubts=[doubt])
    doubt = Doubt(f"{describe_row(row)} is read as data, but has words.", [as_header(row)])
    return as_data._replace(doubts=[doubt])


def _cells_in_numeric_columns(row: Row, numeric: list[bool]) -> dict[int, str]:
    """By column, without those that are missing."""
    return {
        column: cell
        for column, cell in enumerate(row.cells[: len(numeric)])
        if numeric[column] and not is_missing(cell)
    }


def _are_labels(numbers: dict[int, str], body: list[Row]) -> bool:
    """Whether these numbers name their columns: years above other values, or pandas' 0, 1, 2 above fractions."""
    cells = list(numbers.values())
    if not cells or len(set(cells)) < len(cells):
        return False
    below = [row.cells[column] for row in body for column in numbers]
    if all(map(_YEAR.fullmatch, cells)):
        years_below = [cell for cell in below if _YEAR.fullmatch(cell)]
        return 2 * len(years_below) < len(below)
    counts_columns = len(cells) > 1 and cells == [str(number) for number in range(len(cells))]
    return counts_columns and not any(cell.lstrip("-").isdecimal() for cell in below)


def _second_header_doubts(body: list[Row], numeric: list[bool]) -> list[Doubt]:
    row = body[0]
    cells = _cells_in_numeric_columns(row, numeric).values()
    if not cells or any(map(looks_numeric, cells)):
        return []
    text = f"{describe_row(row)} has words where the others have numbers. It is read as data, but could be a header."
    return [Doubt(text, [as_header(row)])]
