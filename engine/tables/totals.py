"""Rows that sum the others, as spreadsheets often have at the end."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.core.errors import Remedy
from engine.tables.layout import Layout, Row
from engine.tables.options import Doubt

WORDS = "totals?|sum|summe|gesamt|insgesamt|totale|totaal|totalt|suma|razem|итого|всего|合計|合计|总计"
LABEL = re.compile(rf"(?:grand |sub-? ?)?(?:{WORDS}):?", re.IGNORECASE)
_AVERAGE = re.compile(r"(?:average|mean|median|mittelwert|moyenne|promedio|среднее):?", re.IGNORECASE)
FEWEST_SUMMED = 3  # for a row with no label, since 1, 2, 3 is no table of totals
MOST_LABELLED = 200  # of the rows that are checked
_LEAVE_OUT = Remedy("Leave it out", {"totals": "leave out"})


class Totals(NamedTuple):
    left_out: list[Row]
    doubts: list[Doubt]


Numbers = dict[int, float]  # a row's, by column, without its zeros


def label_of(row: Row) -> str:
    return row.filled_cells[0][:40]


def is_labelled(row: Row) -> bool:
    """Whether it starts with a word such as "Total" or "Average"."""
    label = label_of(row)
    return bool(LABEL.fullmatch(label) or _AVERAGE.fullmatch(label))


def _numbers(row: Row, layout: Layout) -> Numbers:
    numbers = {}
    for column, cell in enumerate(row.cells[: layout.width]):
        if layout.numeric[column] and (value := layout.formats[column].value_of(cell)):
            numbers[column] = value
    return numbers


def may_have_totals(rows: Sequence[Row], last: Row, layout: Layout) -> bool:
    """A quick look, which saves most files from being added up: a total is at least as large as the first rows."""
    if is_labelled(last):
        return True
    last_numbers = _numbers(last, layout)
    if not last_numbers:
        return False
    for row in rows[:20]:
        if row.text != last.text:
            numbers = _numbers(row, layout)
            if any(abs(value) < abs(numbers.get(column, 0)) for column, value in last_numbers.items()):
                return False
    return True


def detect_totals(rows: list[Row], layout: Layout, is_whole: bool, option: str) -> Totals:
    """`rows` end with the file's last. Unless they are the whole file, a sum can only be seen to be large enough."""
    labelled = [row for row in rows if is_labelled(row)]
    if option == "leave out":
        return Totals(labelled or [rows[-1]], [])
    if labelled:
        return _check_labelled_rows(labelled[:MOST_LABELLED], rows, layout, is_whole)
    return _check_last_row(rows, layout, is_whole)


def _check_labelled_rows(labelled: list[Row], rows: list[Row], layout: Layout, is_whole: bool) -> Totals:
    """Such a row is a total if a column of it sums all the data, or the data since the labelled row before it."""
    data = [(row.line, _numbers(row, layout)) for row in rows if not is_labelled(row)]
    all_data = [numbers for _, numbers in data]
    left_out: list[Row] = []
    doubts: list[Doubt] = []
    previous_line = -1
    for row in labelled:
        total = _numbers(row, layout)
        group = [numbers for line, numbers in data if previous_line < line < row.line]
        if _columns_summed(total, all_data, is_whole) or _columns_summed(total, group, is_whole):
            left_out.append(row)
        elif not doubts:
            doubts.append(Doubt(f"The row {label_of(row)!r} is read as data, but may be a summary.", [_LEAVE_OUT]))
        previous_line = row.line
    return Totals(left_out, doubts)


def _check_last_row(rows: list[Row], layout: Layout, is_whole: bool) -> Totals:
    """With no label, the last row is a total only if every one of its numbers is a sum."""
    *others, last = rows
    total = _numbers(last, layout)
    if len(others) < FEWEST_SUMMED or not total:
        return Totals([], [])
    if _columns_summed(total, [_numbers(row, layout) for row in others], is_whole) < len(total):
        return Totals([], [])
    if is_whole and len(total) > 1:
        return Totals([last], [])
    return Totals([], [Doubt("The last row is read as data, but may be the sum of the others.", [_LEAVE_OUT])])


def _columns_summed(total: Numbers, rows: list[Numbers], is_whole: bool) -> int:
    """In how many columns `total` is the sum of the rows or, if they are only some of the file's, could be."""
    matches = _is_sum if is_whole else _could_be_sum
    count = 0
    for column, value in total.items():
        terms = [row.get(column, 0.0) for row in rows]
        if matches(value, terms):
            count += 1
    return count


def _is_sum(value: float, terms: list[float]) -> bool:
    # A spreadsheet sums exact values and shows them rounded, so the terms may each be half a cent out.
    rounding = 0 if all(term.is_integer() for term in terms) else 0.005 * math.sqrt(len(terms))
    return math.isclose(value, sum(terms), abs_tol=min(rounding, abs(value) / 100))


def _could_be_sum(value: float, some_terms: list[float]) -> bool:
    largest_term = max(map(abs, some_terms), default=0)
    return abs(value) >= abs(sum(some_terms)) > largest_term
