"""Numbers as people write them: with either decimal mark, groups of thousands, a currency sign or a percent sign."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from engine.core.errors import InputError, Remedy
from engine.tables.options import DETECT, Doubt

MARKS = {"point": ".", "comma": ","}
SPACES = " \xa0\u202f"
_CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₽₩₪₺₴]|EUR|USD|GBP|CHF|kr\.?|zł|Kč|руб\.?"
_UNIT = re.compile(f"%|{_CURRENCY}")
_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_TWO_WAYS = re.compile(r"[+−-]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # such as 1.056
_UNDER_A_THOUSAND = re.compile(r"[+−-]?[0-9]{1,3}")


class NumberFormat(NamedTuple):
    """How one column's numbers are written. `unit` is a currency sign, a percent sign, or empty."""

    decimal: str = "."
    unit: str = ""

    @property
    def thousands(self) -> str:
        return "," if self.decimal == "." else "."

    @property
    def pattern(self) -> str:
        """A regular expression for such a number, in the syntax that both Python and Arrow take."""
        point = re.escape(self.decimal)
        grouped = f"[1-9][0-9]{{0,2}}(?:[{self.thousands}'’{SPACES}][0-9]{{3}})+"
        in_lakhs = f"[1-9][0-9]?(?:[{self.thousands}][0-9]{{2}})+[{self.thousands}][0-9]{{3}}"  # 12,34,567, in India
        whole_part = f"(?:[0-9]+|{grouped}|{in_lakhs})"
        exponent = "(?:[eE][+-]?[0-9]+)?"
        digits = f"(?:{whole_part}(?:{point}[0-9]*)?|{point}[0-9]+){exponent}"
        sign = "[+−-]?"
        unit = re.escape(self.unit)
        gap = f"[{SPACES}]?"
        if not self.unit:
            return sign + digits
        if self.unit == "%":  # which every cell must have, since 0.12 could be 12% too
            return f"{sign}{digits}{gap}%"
        currency_first = f"(?:{sign}{unit}{gap}|{unit}{gap}{sign}){digits}"
        currency_last_or_absent = f"{sign}{digits}(?:{gap}{unit})?"
        return f"{currency_first}|{currency_last_or_absent}"

    @property
    def replacements(self) -> list[tuple[str, str]]:
        """What turns a cell that has the pattern into a plain number, in order."""
        dropped = [self.unit, self.thousands, "'", "’", *SPACES]
        removals = [(mark, "") for mark in dropped if mark]
        return [*removals, ("−", "-"), (self.decimal, ".")]

    def value_of(self, cell: str) -> float | None:
        """The number in the cell, or None if it is not written in this format."""
        if self.unit != "%" and self.thousands not in cell and _PLAIN.fullmatch(cell):
            return float(cell.replace(",", "."))
        if not _compiled(self).fullmatch(cell):
            return None
        for old, new in self.replacements:
            cell = cell.replace(old, new)
        return float(cell)


@cache
def _compiled(number_format: NumberFormat) -> re.Pattern[str]:
    return re.compile(number_format.pattern)


def is_number(cell: str) -> bool:
    """Whether it is a plain number, with either decimal mark but with no unit and no groups of thousands."""
    return bool(_PLAIN.fullmatch(cell))


def unit_of(cell: str) -> str:
    found = _UNIT.search(cell)
    return found[0] if found else ""


def marks_that_fit(cell: str) -> list[str]:
    """The decimal marks with which it is a number."""
    unit = unit_of(cell)
    return [mark for mark in ".," if _compiled(NumberFormat(mark, unit)).fullmatch(cell)]


def looks_numeric(cell: str) -> bool:
    """Whether it is a number in any format."""
    return is_number(cell) or bool(marks_that_fit(cell))


def decimal_remedy(mark: str) -> Remedy:
    name = "point" if mark == "." else "comma"
    return Remedy(f"Take the {name} for the decimal mark", {"decimal": name})


class NumberColumn(NamedTuple):
    position: int
    name: str
    cells: list[str]  # those in the sample that look numeric


def detect_formats(
    columns: Sequence[NumberColumn], separator: str, decimal: str
) -> tuple[dict[int, NumberFormat], list[Doubt]]:
    """A column's own cells decide its decimal mark. Failing that the other columns do, and lastly the separator."""
    votes = [_votes(column.cells) for column in columns]
    all_votes = sum(votes, Counter[str]())
    formats = {}
    doubts = []
    for column, own_votes in zip(columns, votes):
        unit = _usual_unit(column.cells)
        if decimal != DETECT:
            mark = MARKS[decimal]
        elif own_votes:
            mark = _winner(own_votes)
        elif all_votes:
            mark = _winner(all_votes)
        else:
            mark, doubt = _guess_decimal_mark(column, separator, unit)
            if doubt:
                doubts.append(doubt)
        formats[column.position] = NumberFormat(mark, unit)
    return formats, doubts


def _usual_unit(cells: list[str]) -> str:
    units = Counter(map(unit_of, cells))
    del units[""]
    return _winner(units) if units else ""


def _votes(cells: list[str]) -> Counter[str]:
    """For each decimal mark, how many cells are numbers with that mark and not with the other."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if "." in cell or "," in cell:
            marks = marks_that_fit(cell)
            if len(marks) == 1:
                votes[marks[0]] += 1
    return votes


def _winner(counts: Counter[str]) -> str:
    return max(counts, key=counts.__getitem__)


def _guess_decimal_mark(column: NumberColumn, separator: str, unit: str) -> tuple[str, Doubt | None]:
    """For when no cell decides: each is a whole number, or could be read both ways, as 1.056 can."""
    numbers = [cell.replace(unit, "").strip() for cell in column.cells]
    example = next((number for number in numbers if _TWO_WAYS.fullmatch(number)), None)
    if example is None:
        return ".", None
    mark, other_mark = (".", ",") if "." in example else (",", ".")
    if unit not in ("", "%"):  # money does not have three decimals, so the mark groups thousands
        return other_mark, None

    # Hundreds beside 1.056 suggest thousands. Beside 1056 they do not, since that would have the mark too.
    unmarked = [number for number in numbers if mark not in number]
    has_hundreds = any(len(number) >= 3 for number in unmarked)
    suggests_thousands = has_hundreds and all(map(_UNDER_A_THOUSAND.fullmatch, unmarked))
    usual_decimal_mark = "," if separator == ";" else "."
    if mark == usual_decimal_mark and not suggests_thousands:
        return mark, None

    both_ways = f"In {column.name}, {example} could be {example.replace(mark, '')} or about {example.split(mark)[0]}."
    if mark == "," and not suggests_thousands:
        raise InputError(
            f"{both_ways} The comma could mark decimals or thousands. Say which, in the parameter `decimal`.",
            remedies=[decimal_remedy("."), decimal_remedy(",")],
        )
    if mark != usual_decimal_mark and suggests_thousands:
        return other_mark, Doubt(f"{both_ways} It is read as the first.", [decimal_remedy(mark)], column.position)
    return mark, Doubt(f"{both_ways} It is read as the second.", [decimal_remedy(other_mark)], column.position)
