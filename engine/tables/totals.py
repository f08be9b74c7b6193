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
_LEAVE_OUT = Remedy("Leave it out", {"totals": "leave out"})


class Totals(NamedTuple):
    left_out: list[Row]
    doubts: list[Doubt]


def label_of(row: Row) -> str:
    return next(filter(None, row.cells))[:40]


def is_labelled(row: Row) -> bool:
    return bool(LABEL.fullmatch(label_of(row)) or _AVERAGE.fullmatch(label_of(row)))


def _numbers(row: Row, layout: Layout) -> dict[int, float]:
    cells = enumerate(row.cells[: layout.width])
    values = {at: layout.formats[at].value_of(cell) for at, cell in cells if layout.numeric[at]}
    return {column: value for column, value in values.items() if value}


def may_have_totals(rows: Sequence[Row], last: Row, layout: Layout) -> bool:
    """A quick look, which saves most files from being added up."""
    if is_labelled(last):
        return True
    own = _numbers(last, layout)
    others = [_numbers(row, layout) for row in rows[:20] if row.text != last.text]
    return bool(own) and all(abs(own[column]) >= abs(row.get(column, 0)) for row in others for column in own)


def weigh_totals(rows: list[Row], layout: Layout, is_whole: bool, option: str) -> Totals:
    """`rows` end with the file's last. Unless they are the whole file, a sum can only be seen to be large enough."""
    labelled = [row for row in rows if is_labelled(row)]
    plain = [(row.line, _numbers(row, layout)) for row in rows[:-1] if not is_labelled(row)]
    last = rows[-1]
    if option == "leave out":
        return Totals(labelled or [last], [])
    found, previous = Totals([], []), -1
    for row in labelled[:200]:
        others = [values for _, values in plain] + ([] if is_labelled(last) else [_numbers(last, layout)])
        group = [values for line, values in plain if previous < line < row.line]
        if any(_columns_summed(_numbers(row, layout), part, is_whole) for part in (others, group)):
            found.left_out.append(row)
        elif not found.doubts:
            found.doubts.append(
                Doubt(f"The row {label_of(row)!r} is read as data, but may be a summary.", [_LEAVE_OUT])
            )
        previous = row.line
    own = _numbers(last, layout)
    if labelled or len(plain) < FEWEST_SUMMED or not own:
        return found
    if _columns_summed(own, [values for _, values in plain], is_whole) < len(own):
        return found
    if is_whole and len(own) > 1:
        return Totals([last], [])
    return Totals([], [Doubt("The last row is read as data, but may be the sum of the others.", [_LEAVE_OUT])])


def _columns_summed(total: dict[int, float], rows: list[dict[int, float]], is_whole: bool) -> int:
    count = 0
    for column, value in total.items():
        terms = [row.get(column, 0.0) for row in rows]
        if is_whole:
            rounding = 0 if all(term.is_integer() for term in terms) else 0.005 * math.sqrt(len(terms))
            count += math.isclose(value, sum(terms), abs_tol=min(rounding, abs(value) / 100))
        else:
            count += abs(value) >= abs(sum(terms)) > max(map(abs, terms), default=0)
    return count
