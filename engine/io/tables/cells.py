"""One line's cells, and what counts as a number in them."""

import csv
import re

BLANKS = " "  # as a separator, any run of spaces and tabs
MISSING = frozenset(["", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"])
OPEN_QUOTE_ADVICE = "a quote is not closed. A value cannot run over several lines."
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_SPREADSHEET_ERROR = re.compile(r"\s*#(?:N/A|NV|[A-Z/0]+[!?])(?:[\s,;|]|$)")  # a row's first cell, and no comment
_OPEN_QUOTE = re.compile(r'(?:^|[,;|\s])"[^"]*$')
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:[.,' \xa0\u202f][0-9]{3})+(?:[.,][0-9]+)?")


def split_cells(line: str, separator: str) -> list[str]:
    if separator == BLANKS:
        line = line.replace("\t", " ").strip()
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = [cell for cell in line.split(" ") if cell] if separator == BLANKS else line.split(separator)
    return [cell.strip() for cell in cells]


def has_open_quote(line: str) -> bool:
    return bool(line.count('"') % 2 and _OPEN_QUOTE.search(line))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") and not _SPREADSHEET_ERROR.match(line)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def has_grouped_digits(cell: str) -> bool:
    return bool(_GROUPED.fullmatch(cell))


def looks_numeric(cell: str) -> bool:
    return is_number(cell) or has_grouped_digits(cell)
