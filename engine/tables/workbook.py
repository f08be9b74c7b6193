"""A sheet of an Excel workbook, as the CSV text that the rest of the reader takes. Line n is the sheet's row n."""

from __future__ import annotations

import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from typing import TYPE_CHECKING

from engine.core.errors import InputError, Remedy, require
from engine.core.units import KB, MB, format_size
from engine.io.filesystem import Location
from engine.tables.options import Doubt

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

SUFFIXES = (".xlsx", ".xlsm")
LARGEST_UNPACKED = 500 * MB
LARGEST_PART_IN_MEMORY = 50 * MB  # sheets are streamed, but their shared texts and styles are not
LAST_ROW = 1_048_576  # Excel's own limit
MOST_CELLS = LARGEST_UNPACKED // 20  # counting empty ones, which take no room in the file
BLOCK = 256 * KB
SHEETS_OFFERED = 4


def is_workbook(file: Location) -> bool:
    return file.name.lower().endswith(SUFFIXES)


@contextmanager
def _opened(file: Location) -> Iterator[Workbook]:
    from openpyxl import load_workbook  # slow to import, and most files are not workbooks

    try:
        with file.open() as packed:
            _require_modest_size(zipfile.ZipFile(packed))
            with closing(load_workbook(packed, read_only=True, data_only=True, keep_links=False)) as workbook:
                yield workbook
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, SyntaxError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"The file cannot be read as an Excel workbook ({error}). Save it as CSV.") from None


def _require_modest_size(archive: zipfile.ZipFile) -> None:
    parts = [part for part in archive.infolist() if "/media/" not in part.filename]
    in_memory = [part.file_size for part in parts if not part.filename.startswith("xl/worksheets/")]
    require(
        sum(part.file_size for part in parts) <= LARGEST_UNPACKED and sum(in_memory) <= LARGEST_PART_IN_MEMORY,
        f"A workbook may unpack to {format_size(LARGEST_UNPACKED)}, with {format_size(LARGEST_PART_IN_MEMORY)} of "
        "texts. Save this one as CSV.",
    )


def choose_sheet(file: Location, wanted: str) -> tuple[str, list[Doubt]]:
    """The one that is named, or else the first that is shown and has something in it."""
    with _opened(file) as workbook:
        sheets = workbook.worksheets
        if wanted:
            found = [sheet.title for sheet in sheets if sheet.title.casefold() == wanted.strip().casefold()]
            require(found, f"There is no sheet {wanted!r}. The workbook has: {', '.join(workbook.sheetnames)}.")
            return found[0], []
        filled = [sheet.title for sheet in sheets if sheet.sheet_state == "visible" and any(_rows(sheet))]
    require(filled, "The file has no data: its sheets are empty.")
    first, *others = filled
    if not others:
        return first, []
    remedies = [Remedy(f"Read {name}", {"sheet": name}) for name in others[:SHEETS_OFFERED]]
    return first, [Doubt(f"The workbook has {len(filled)} sheets, and only {first} is read.", remedies)]


def sheet_blocks(file: Location, name: str) -> Iterator[bytes]:
    """Whole rows, in UTF-8."""
    with _opened(file) as workbook:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for cells in _rows(workbook[name]):
            writer.writerow(cells)
            if text.tell() > BLOCK:
                yield text.getvalue().encode()
                text.seek(0)
                text.truncate()
        yield text.getvalue().encode()


def _rows(sheet: ReadOnlyWorksheet) -> Iterator[list[str]]:
    """The rows as text. Each is padded to the widest so far, since a sheet stores no empty cells at a row's end."""
    sheet.reset_dimensions()  # some programs state them wrongly
    width = cells_seen = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(_as_text, row))
        while cells and not cells[-1]:
            cells.pop()
        width = max(width, len(cells))
        cells_seen += max(width, len(row))
        require(number <= LAST_ROW and cells_seen <= MOST_CELLS, "The sheet is too large. Save it as CSV.")
        if cells:
            cells += [""] * (width - len(cells))
        yield cells


def _as_text(cell: ReadOnlyCell) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) in (int, float) and "%" in cell.number_format:
        return f"{100 * value:.15g}%"
    return " ".join(str(value).splitlines())
