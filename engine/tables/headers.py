"""Where a table's data starts: below any titles, and below the header if it has one."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from engine.core.errors import Remedy, require
from engine.tables.cells import is_missing
from engine.tables.layout import Row
from engine.tables.numbers import looks_numeric
from engine.tables.options import Doubt, ReadOptions

_YEAR = re.compile(r"(?:18|19|20)[0-9][0-9]|2100")


class Top(NamedTuple):
    start: int  # the index of the first row of data
    header: Row | None
    doubts: Sequence[Doubt] = ()


def as_header(row: Row) -> Remedy:
    return Remedy(f"Take line {row.line + 1} for the header", {"header": "detect", "header_line": row.line + 1})


AS_DATA = Remedy("Read it as data", {"header": "no", "header_line": 0})


def shown(row: Row) -> str:
    return f"Line {row.line + 1} ({', '.join(filter(None, row.cells))[:60]})"


def numeric_columns(rows: Sequence[Row], width: int) -> list[bool]:
    """Those in which at least half of the values are numbers."""
    numeric = []
    for column in range(width):
        given = [cell for row in rows if not is_missing(cell := row.cells[column])]
        numeric.append(bool(given) and 2 * sum(map(looks_numeric, given)) >= len(given))
    return numeric


def first_full_row(rows: list[Row], width: int) -> int:
    """The index of the first that is no title. It may be the header, or data."""
    regular = [row for row in rows if len(row.cells) == width]
    lower = regular[len(regular) // 2 :]
    columns_used = sum(any(row.cells[column] for row in lower) for column in range(width))
    for index, (row, below) in enumerate(pairwise(rows)):
        given = [cell for cell in row.cells if cell]
        if all(map(looks_numeric, given)):
            return index  # if it is short, it is a faulty row, and will be reported as one
        has_the_width = len(row.cells) == width or len(row.cells) == len(given) >= columns_used < width
        is_filled = len(given) >= max(min(2, width), columns_used - 1) or (len(given) > 1 and not _is_wordy(below))
        if has_the_width and is_filled and not _is_sentence_above_a_header(row, below):
            return index
    return len(rows) - 1


def _is_wordy(row: Row) -> bool:
    return not any(map(looks_numeric, row.cells))


def _is_sentence_above_a_header(row: Row, below: Row) -> bool:
    """A title's commas may happen to give it the table's width. It stands apart, or is spaced as prose is."""
    stands_apart = below.line > row.line + 1 + row.text.count("\n")
    is_prose = ", " in row.text and ", " not in below.text and '"' not in row.text
    return (stands_apart or is_prose) and _is_wordy(below) and not any(map(is_missing, filter(None, below.cells)))


def as_told(rows: list[Row], first: int, options: ReadOptions) -> Top | None:
    """The top of the table, if the options say what it is."""
    if options.header_line:
        require(options.header != "no", "The parameter `header` says that there is none, but `header_line` is set.")
        found = [index for index, row in enumerate(rows) if row.line == options.header_line - 1]
        require(found, f"Line {options.header_line} cannot be the header: it is blank, or too far down.")
        return Top(found[0] + 1, rows[found[0]])
    if options.header == "yes":
        return Top(first + 1, rows[first])
    if options.header == "no":
        return Top(first, None)
    return None


def weigh_header(rows: list[Row], first: int, width: int, words_are_header: bool) -> Top:
    """A header has words, or years, above the columns that have numbers."""
    row = rows[first]
    body = [other for other in rows[first + 1 :] if len(other.cells) == width]
    numeric = numeric_columns(body[len(body) // 2 :], width)
    header, data = Top(first + 1, row), Top(first, None)
    if not any(numeric):
        return header if words_are_header and _is_wordy(row) else data
    above = _above_numbers(row, numeric)
    numbers = {column: cell for column, cell in above.items() if looks_numeric(cell)}
    is_labelled = _are_labels(numbers, body)
    if not above:
        return data
    if len(numbers) == len(above) and not is_labelled:
        return data
    if not numbers or (is_labelled and len(numbers) < len(above)):
        return header._replace(doubts=_second_header_doubts(body, numeric))
    if is_labelled or 2 * len(numbers) <= len(above):
        return header._replace(doubts=[Doubt(f"{shown(row)} is taken for the header, but has numbers.", [AS_DATA])])
    return data._replace(doubts=[Doubt(f"{shown(row)} is read as data, but has words.", [as_header(row)])])


def _above_numbers(row: Row, numeric: list[bool]) -> dict[int, str]:
    return {
        column: cell
        for column, cell in enumerate(row.cells[: len(numeric)])
        if numeric[column] and not is_missing(cell)
    }


def _are_labels(numbers: dict[int, str], body: list[Row]) -> bool:
    """Years above other values, or 0, 1, 2 above fractions, as pandas names columns."""
    below = [row.cells[column] for row in body for column in numbers]
    cells = list(numbers.values())
    if not cells or len(set(cells)) < len(cells):
        return False
    if all(map(_YEAR.fullmatch, cells)):
        return 2 * sum(bool(_YEAR.fullmatch(cell)) for cell in below) < len(below)
    counts_columns = len(cells) > 1 and cells == [str(number) for number in range(len(cells))]
    return counts_columns and not any(cell.lstrip("-").isdecimal() for cell in below)


def _second_header_doubts(body: list[Row], numeric: list[bool]) -> list[Doubt]:
    cells = _above_numbers(body[0], numeric).values()
    if not cells or any(map(looks_numeric, cells)):
        return []
    text = f"{shown(body[0])} has words where the others have numbers. It is read as data, but could be a header."
    return [Doubt(text, [as_header(body[0])])]
