"""Which mark separates a file's cells: the one that cuts its rows most evenly, and into the most numbers."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from engine.core.errors import Remedy
from engine.tables.cells import BLANKS, SEPARATORS, records_in, separator_name, split_cells
from engine.tables.layout import Comments, Row
from engine.tables.numbers import looks_numeric
from engine.tables.options import Doubt

ROWS_WEIGHED = 200
CELLS_WEIGHED = 4_000  # for their share of numbers


def rows_in(text: str, separator: str, comments: Comments) -> Iterator[Row]:
    """Those that are not blank. One with a stray quote counts as a single cell, and the executors will report it."""
    for line, record in records_in(text, separator, comments.mark):
        try:
            cells = split_cells(record, separator)
        except csv.Error:
            cells = [record]
        if any(cells) and record.strip(' \t,;|"'):
            yield Row(line, record, cells)


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows))  # a tie goes to later rows, since titles come first
    return widths.most_common(1)[0][0] if rows else 0


def unmarked(rows: list[Row], comments: Comments) -> list[Row]:
    """The rows to judge a table's shape by. Those that may be comments count only if nothing else is there."""
    plain = [row for row in rows if not comments.marks(row.text)]
    if comments.is_certain or len(plain) > 1 or len(plain) == len(rows):
        return plain
    return [row for row in rows if not comments.marks(row.text) or comments.spares(row.cells, [False] * len(row.cells))]


class Cut(NamedTuple):
    """What one separator makes of the sample."""

    separator: str
    width: int
    uneven_rows: int
    share_of_numbers: float

    @classmethod
    def of(cls, text: str, separator: str, comments: Comments) -> "Cut":
        rows = rows_in(text, separator, comments)
        plain = list(islice((row for row in rows if not comments.marks(row.text)), ROWS_WEIGHED))
        if len(plain) < 2:
            plain = unmarked(list(islice(rows_in(text, separator, comments), ROWS_WEIGHED)), comments)
        width = usual_width(plain)
        below_header = [row for row in plain[len(plain) // 2 :] if len(row.cells) == width]
        cells = list(islice((cell for row in below_header for cell in row.cells if cell), CELLS_WEIGHED))
        uneven_rows = sum(len(row.cells) != width for row in plain)
        return cls(separator, width, uneven_rows, sum(map(looks_numeric, cells)) / max(1, len(cells)))


def weigh_separators(text: str, comments: Comments, candidates: list[str]) -> tuple[str, list[Doubt]]:
    cuts = [cut for mark in candidates if (cut := Cut.of(text, mark, comments)).width > 1]
    marks = [cut for cut in cuts if cut.separator != BLANKS]
    cuts = [cut for cut in cuts if not _is_outdone(cut, marks)]
    if not cuts:
        return SEPARATORS["semicolon"], []  # one column, which may have decimal commas
    best = max(cuts, key=lambda cut: cut.share_of_numbers)
    rivals = [separator_name(cut.separator) for cut in marks if cut != best and _is_as_good(cut, best)]
    if not rivals:
        return best.separator, []
    doubt = Doubt(
        f"Values are taken as separated by {separator_name(best.separator)}s, but {rivals[0]}s would fit as well.",
        [Remedy(f"Separate at {name}s", {"separator": name}) for name in rivals],
    )
    return best.separator, [doubt]


def _is_outdone(cut: Cut, marks: list[Cut]) -> bool:
    if cut.separator == BLANKS and marks:
        # Text has spaces in it, so they separate only when they leave even rows of numbers.
        has_even_rival = any(other.uneven_rows == 0 for other in marks)
        if cut.share_of_numbers <= 0.5 or (cut.uneven_rows and has_even_rival):
            return True
    # As a decimal comma is, by a semicolon that cuts more rows evenly, and into more cells.
    return any(other.width > cut.width and other.uneven_rows < cut.uneven_rows for other in marks)


def _is_as_good(cut: Cut, best: Cut) -> bool:
    return cut.uneven_rows <= best.uneven_rows and cut.share_of_numbers >= best.share_of_numbers
