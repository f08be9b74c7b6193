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
    decimal: str = "."
    unit: str = ""

    @property
    def thousands(self) -> str:
        return "," if self.decimal == "." else "."

    @property
    def pattern(self) -> str:
        """In the syntax that both Python and Arrow take."""
        point = re.escape(self.decimal)
        grouped = f"[1-9][0-9]{{0,2}}(?:[{self.thousands}'’{SPACES}][0-9]{{3}})+"
        in_lakhs = f"[1-9][0-9]?(?:[{self.thousands}][0-9]{{2}})+[{self.thousands}][0-9]{{3}}"
        digits = f"(?:(?:[0-9]+|{grouped}|{in_lakhs})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"
        sign, unit, gap = "[+−-]?", re.escape(self.unit), f"[{SPACES}]?"
        if not self.unit:
            return sign + digits
        if self.unit == "%":  # which every cell must have, since 0.12 could be 12% too
            return f"{sign}{digits}{gap}%"
        return f"(?:{sign}{unit}{gap}|{unit}{gap}{sign}){digits}|{sign}{digits}(?:{gap}{unit})?"

    @property
    def replacements(self) -> list[tuple[str, str]]:
        """What turns a cell that has the pattern into a plain number, in order."""
        dropped = [self.unit, self.thousands, "'", "’", *SPACES]
        return [*((mark, "") for mark in dropped if mark), ("−", "-"), (self.decimal, ".")]

    def value_of(self, cell: str) -> float | None:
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
    """A plain one, with either decimal mark."""
    return bool(_PLAIN.fullmatch(cell))


def unit_of(cell: str) -> str:
    return found[0] if (found := _UNIT.search(cell)) else ""


def marks_that_fit(cell: str) -> list[str]:
    """The decimal marks with which it is a number."""
    unit = unit_of(cell)
    return [mark for mark in ".," if _compiled(NumberFormat(mark, unit)).fullmatch(cell)]


def looks_numeric(cell: str) -> bool:
    return is_number(cell) or bool(marks_that_fit(cell))


def decimal_remedy(mark: str) -> Remedy:
    name = "point" if mark == "." else "comma"
    return Remedy(f"Take the {name} for the decimal mark", {"decimal": name})


class NumberColumn(NamedTuple):
    place: int
    name: str
    cells: list[str]  # those in the sample that look numeric


def weigh_formats(
    columns: Sequence[NumberColumn], separator: str, decimal: str
) -> tuple[dict[int, NumberFormat], list[Doubt]]:
    """A column's own cells decide its decimal mark. Failing that the other columns do, and lastly the separator."""
    votes = [_votes(column.cells) for column in columns]
    all_votes = sum(votes, Counter[str]())
    formats, doubts = {}, []
    for column, own_votes in zip(columns, votes):
        units = Counter(map(unit_of, column.cells))
        unit = next((unit for unit, _ in units.most_common() if unit), "")
        if decimal != DETECT:
            mark = MARKS[decimal]
        elif own_votes or all_votes:
            mark = (own_votes or all_votes).most_common(1)[0][0]
        else:
            mark, doubt = _without_votes(column, separator, unit)
            if doubt:
                doubts.append(doubt)
        formats[column.place] = NumberFormat(mark, unit)
    return formats, doubts


def _votes(cells: list[str]) -> Counter[str]:
    """For each mark, the cells that are numbers with it alone."""
    fitting = (marks_that_fit(cell) for cell in cells if "." in cell or "," in cell)
    return Counter(marks[0] for marks in fitting if len(marks) == 1)


def _without_votes(column: NumberColumn, separator: str, unit: str) -> tuple[str, Doubt | None]:
    """Every cell is a whole number, or could be read both ways."""
    bare = [cell.replace(unit, "").strip() for cell in column.cells]
    example = next(filter(_TWO_WAYS.fullmatch, bare), None)
    if example is None:
        return ".", None
    mark, other = (".", ",") if "." in example else (",", ".")
    if unit not in ("", "%"):  # money has no three decimals
        return other, None
    # Hundreds beside 1.056 suggest thousands. Beside 1056 they do not, since that would have the mark too.
    whole = [cell for cell in bare if mark not in cell]
    suggests_thousands = all(map(_UNDER_A_THOUSAND.fullmatch, whole)) and any(len(cell) >= 3 for cell in whole)
    is_usual_mark = mark == ("," if separator == ";" else ".")
    if is_usual_mark and not suggests_thousands:
        return mark, None
    both_ways = f"In {column.name}, {example} could be {example.replace(mark, '')} or about {example.split(mark)[0]}."
    if not suggests_thousands and mark == ",":
        raise InputError(
            f"{both_ways} The comma could mark decimals or thousands. Say which, in the parameter `decimal`.",
            remedies=[decimal_remedy("."), decimal_remedy(",")],
        )
    if suggests_thousands and not is_usual_mark:
        return other, Doubt(f"{both_ways} It is read as the first.", [decimal_remedy(mark)], column.place)
    return mark, Doubt(f"{both_ways} It is read as the second.", [decimal_remedy(other)], column.place)
