"""Parsing a stretch of a table into columns.

Arrow parses megabytes at a time. A stretch that it cannot take as it stands is read row by row (rows.py), which is also
what finds the line to name in an error.
"""

from functools import reduce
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
        return len([*self.numbers, *self.texts][0])


def parse(stretch: bytes, selection: Selection, tally: Tally) -> Columns:
    if _is_plain(stretch, selection) and (columns := _parse_in_bulk(stretch, selection)):
        tally["rows"] += columns.size
        return columns
    rows = list(selected_rows(stretch.decode(), selection, tally))
    numbers = np.array([values for values, _ in rows], float).reshape(len(rows), len(selection.numbers))
    texts = [pa.array([names[at] for _, names in rows], pa.string()) for at in range(len(selection.texts))]
    return Columns(list(np.ascontiguousarray(numbers.T)), texts)


def _is_plain(stretch: bytes, selection: Selection) -> bool:
    """Whether Arrow would read it as rows.py does, if it can read it at all."""
    layout = selection.layout
    formats = {layout.formats[column] for column in selection.numbers}
    if selection.by_line or layout.separator == ARROW or len(formats) > 1 or any(it.unit for it in formats):
        return False
    if b'"' in stretch and (b' "' in stretch or ends_inside_quotes(stretch, layout.separator)):
        return False
    unusual = [layout.comments.mark, *layout.totals, "\t" if layout.separator == BLANKS else ""]
    return not any(text.encode() in stretch for text in unusual if text)


def _parse_in_bulk(stretch: bytes, selection: Selection) -> Columns | None:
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
    if b'"' in stretch and table.num_rows != sum(map(bool, stretch.split(b"\n"))):
        return None  # a cell runs over several lines
    numbers = [table[str(column)].to_numpy() for column in selection.numbers]
    texts = [table[str(column)].combine_chunks() for column in selection.texts]
    paddings = {b" ", b"\t", b'"'} - {layout.separator.encode()}
    if not stretch.isascii() or any(padding in stretch for padding in paddings):
        texts = list(map(pc.utf8_trim_whitespace, texts))
    columns = Columns(numbers, texts)
    return columns if _is_complete(columns, selection.missing_texts) else None


def _is_complete(columns: Columns, missing_texts: frozenset[str]) -> bool:
    if not all(np.isfinite(column).all() for column in columns.numbers):
        return False
    lengths = list(map(pc.binary_length, columns.texts))
    if lengths and "" not in missing_texts:  # cells may be empty, but a row of them is skipped
        lengths = [reduce(pc.add, lengths)]
    if not all(pc.min(column).as_py() for column in lengths):
        return False
    if missing_texts <= {""}:
        return True
    return missing_texts.isdisjoint(text.lower() for column in columns.texts for text in column.unique().to_pylist())
