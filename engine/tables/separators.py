"""Which mark separates a file's cells: the one that cuts its rows most evenly, and into the most numbers."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from engine.core.errors import Remedy
from engine.tables.cells import BLANKS, SEPARATORS, records_in, separator_name, split_cells
from engine.tables.layout import Comments, Row, lower_half, of_width
from engine.tables.numbers import looks_numeric
from engine.tables.options import Doubt

ROWS_WEIGHED = 200
CELLS_WEIGHED = 4_000  # for their share of numbers


def rows_in(text: str, separator: str, comments: Comments) -> Iterator[Row]:
    """The rows that are not blank. One with a stray quote counts as one cell, and the executors will report it."""
    for line, record in records_in(text, separator, comments.mark):
        try:
            cells = split_cells(record, separator)
        except csv.Error:
            cells = [record]
        if any(cells) and record.strip(' \t,;|"'):
            yield Row(line, record, cells)


def usual_width(rows: list[Row]) -> int:
    """The most common number of cells."""
    if not rows:
        return 0
    widths = Counter(len(row.cells) for row in reversed(rows))  # a tie goes to later rows, since titles come first
    return max(widths, key=widths.__getitem__)


def without_comments(rows: list[Row], comments: Comments) -> list[Row]:
    """The rows to judge a table's shape by. Those that may be comments count only if hardly anything else is there."""
    unmarked = [row for row in rows if not comments.is_marked(row.text)]
    if comments.is_certain or len(unmarked) > 1 or len(unmarked) == len(rows):
        return unmarked
    kept = []
    for row in rows:
        no_numeric_columns = [False] * len(row.cells)
        if not comments.is_marked(row.text) or comments.is_data(row.cells, no_numeric_columns):
            kept.append(row)
    return kept


class Trial(NamedTuple):
    """What one separator makes of the sample."""

    separator: str
    width: int
    uneven_rows: int  # how many have another width
    share_of_numbers: float

    @classmethod
    def of(cls, text: str, separator: str, comments: Comments) -> "Trial":
        unmarked = (row for row in rows_in(text, separator, comments) if not comments.is_marked(row.text))
        rows = list(islice(unmarked, ROWS_WEIGHED))
        if len(rows) < 2:
            first_rows = list(islice(rows_in(text, separator, comments), ROWS_WEIGHED))
            rows = without_comments(first_rows, comments)
        width = usual_width(rows)
        uneven_rows = len(rows) - len(of_width(rows, width))

        typical_rows = of_width(lower_half(rows), width)
        cells = list(islice(chain.from_iterable(row.filled_cells for row in typical_rows), CELLS_WEIGHED))
        share_of_numbers = sum(map(looks_numeric, cells)) / max(1, len(cells))
        return cls(separator, width, uneven_rows, share_of_numbers)


def detect_separator(text: str, comments: Comments, candidates: list[str]) -> tuple[str, list[Doubt]]:
    """The best of the candidates, with a doubt if another would do as well."""
    trials = [Trial.of(text, separator, comments) for separator in candidates]
    trials = [trial for trial in trials if trial.width > 1]
    of_marks = [trial for trial in trials if trial.separator != BLANKS]
    contenders = [trial for trial in trials if not _is_outdone(trial, of_marks)]
    if not contenders:
        return SEPARATORS["semicolon"], []  # one column, which may have decimal commas

    best = max(contenders, key=lambda trial: trial.share_of_numbers)
    rivals = [separator_name(trial.separator) for trial in of_marks if trial != best and _is_as_good(trial, best)]
    if not rivals:
        return best.separator, []
    doubt = Doubt(
        f"Values are taken as separated by {separator_name(best.separator)}s, but {rivals[0]}s would fit as well.",
        [Remedy(f"Separate at {name}s", {"separator": name}) for name in rivals],
    )
    return best.separator, [doubt]


def _is_outdone(trial: Trial, of_marks: list[Trial]) -> bool:
    """`of_marks` are the trials of every separator but blanks."""
    if trial.separator == BLANKS and of_marks:
        # Text has spaces in it, so they separate only when they leave even rows of numbers.
        has_even_rival = any(other.uneven_rows == 0 for other in of_marks)
        if trial.share_of_numbers <= 0.5 or (trial.uneven_rows > 0 and has_even_rival):
            return True
    # A decimal comma, for example, loses to a semicolon that cuts more rows evenly, and into more cells.
    return any(other.width > trial.width and other.uneven_rows < trial.uneven_rows for other in of_marks)


def _is_as_good(trial: Trial, best: Trial) -> bool:
    return trial.uneven_rows <= best.uneven_rows and trial.share_of_numbers >= best.share_of_numbers
