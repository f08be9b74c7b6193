"""Parsing a stretch of a table into columns.

Arrow parses megabytes at a time. A stretch that it cannot take as it stands is read row by row (rows.py), which is also
what finds the line to name in an error.
"""

from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.tables.cells import ARROW, BLANKS, ends_inside_quotes
from engine.tables.rows import Selection, Tally, selected_rows


class Columns(NamedTuple):
    """Some rows of the columns that were asked for."""

    numbers: list[np.ndarray]
    texts: list[pa.Array]

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.numbers[0] if self.numbers else self.texts[0])


def parse(stretch: bytes, selection: Selection, tally: Tally) -> Columns:
    """The selected columns of some whole records, which are in UTF-8. It counts the lines in `tally`."""
    if _suits_arrow(stretch, selection):
        columns = _parse_with_arrow(stretch, selection)
        if columns is not None:
            tally["rows"] += columns.size
            return columns
    return _parse_row_by_row(stretch, selection, tally)


def _parse_row_by_row(stretch: bytes, selection: Selection, tally: Tally) -> Columns:
    rows = list(selected_rows(stretch.decode(), selection, tally))
    matrix = np.array([numbers for numbers, _ in rows], float).reshape(len(rows), len(selection.numbers))
    number_columns = list(np.ascontiguousarray(matrix.T))
    text_columns = []
    for index in range(len(selection.texts)):
        text_columns.append(pa.array([texts[index] for _, texts in rows], pa.string()))
    return Columns(number_columns, text_columns)


def _suits_arrow(stretch: bytes, selection: Selection) -> bool:
    """Whether Arrow would read it as rows.py does, if it can read it at all."""
    layout = selection.layout
    if selection.by_line or layout.separator == ARROW:
        return False
    formats = {layout.formats[column] for column in selection.numbers}
    if len(formats) > 1 or any(number_format.unit for number_format in formats):
        return False
    if b'"' in stretch and (b' "' in stretch or ends_inside_quotes(stretch, layout.separator)):
        return False
    unusual = [layout.comments.mark, *layout.totals]
    if layout.separator == BLANKS:
        unusual.append("\t")
    return not any(text.encode() in stretch for text in unusual if text)


def _parse_with_arrow(stretch: bytes, selection: Selection) -> Columns | None:
    """None if any row needs a closer look."""
    layout = selection.layout
    types = {str(column): pa.float64() for column in selection.numbers}
    types |= {str(column): pa.string() for column in selection.texts}
    decimal = layout.formats[selection.numbers[0]].decimal if selection.numbers else "."
    names = list(map(str, range(layout.width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(stretch),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(stretch) + 1),
            pyarrow.csv.ParseOptions(delimiter=layout.separator),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), decimal_point=decimal, null_values=[], check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in stretch:
        lines = stretch.split(b"\n")
        if table.num_rows != len(lines) - lines.count(b""):
            return None  # a cell runs over several lines
    numbers = [table[str(column)].to_numpy() for column in selection.numbers]
    texts = [table[str(column)].combine_chunks() for column in selection.texts]
    paddings = {b" ", b"\t", b'"'} - {layout.separator.encode()}
    if not stretch.isascii() or any(padding in stretch for padding in paddings):
        texts = list(map(pc.utf8_trim_whitespace, texts))
    columns = Columns(numbers, texts)
    return columns if _is_complete(columns, selection.missing_texts) else None


def _is_complete(columns: Columns, missing_texts: frozenset[str]) -> bool:
    """Whether no value is missing."""
    if not all(np.isfinite(column).all() for column in columns.numbers):
        return False
    lengths = list(map(pc.binary_length, columns.texts))
    if lengths and "" not in missing_texts:  # cells may be empty, but a row of them is skipped
        lengths = [reduce(pc.add, lengths)]
    shortest = [pc.min(column).as_py() for column in lengths]
    if not all(shortest):
        return False
    if missing_texts <= {""}:
        return True
    distinct_texts = chain.from_iterable(column.unique().to_pylist() for column in columns.texts)
    return missing_texts.isdisjoint(text.lower() for text in distinct_texts)
