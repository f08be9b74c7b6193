"""Cutting a block of CSV into columns of text.

Arrow cuts the usual lines, which it reads just as Spark does. `Dialect` cuts the odd ones, in Python.
"""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine.sql.sources.csv_fields import WHITE_SPACE, Dialect, Fields
from engine.sql.sources.text_columns import (
    NO_ROWS,
    Rows,
    as_array,
    bytes_of,
    concatenated,
    constant,
    in_row_order,
    lines_of,
    matches,
    null_where,
    other_rows,
    rows_where,
    taken,
)
from engine.sql.sources.value_patterns import LONGEST_PATTERN, literal_pattern
from engine.sql.values.layout import from_numpy, from_texts

_STAND_IN = "\x1f"  # for a separator of several bytes, since Arrow's is one byte


class Texts(NamedTuple):
    """A block that has been cut into fields, which are still text."""

    columns: dict[int, pa.Array]  # by their position in a line
    row_count: int
    ragged: Rows  # those with too few or too many fields
    lines: Callable[[], pa.Array]  # each row's text, which is needed only if some row is malformed


class _Record(NamedTuple):
    line_number: int  # in the block, of its first line
    fields: Fields
    text: str


class BlockCutter:
    """For lines that should have `width` fields. With `is_multiline`, a quoted field may span lines."""

    def __init__(self, dialect: Dialect, width: int, line_end: str | None, is_multiline: bool) -> None:
        self._dialect = dialect
        self._width = width
        self._line_end = None if is_multiline else line_end
        self._is_multiline = is_multiline
        self._separator = dialect.separator if len(dialect.separator.encode()) == 1 else _STAND_IN
        self._suits_arrow = (dialect.quote + dialect.escape).isascii() and self._separator not in "\r\n\0"

    def cut(self, block: bytes, positions: list[int]) -> Texts:
        """Only the fields at these positions are kept."""
        lines = partial(lines_of, block, self._line_end)
        table = self.read_if_simple(block, dict.fromkeys(positions, pa.string()))
        if table is None:
            return self._cut_line_by_line(block, lines(), positions)
        columns = dict(zip(positions, map(as_array, table.columns)))
        return Texts(columns, len(table), NO_ROWS, lambda: _without_empty(lines()))

    # The fastest way, which does not look at the lines one by one

    def read_if_simple(self, block: bytes, wanted: dict[int, pa.DataType]) -> pa.Table | None:
        """The wanted columns. It is None unless each line has `width` fields, which Arrow reads as Spark would."""
        if not self._is_simple(block):
            return None
        try:
            return self._read_with_arrow(pa.py_buffer(block), wanted, has_escapes=False)
        except pa.ArrowInvalid:
            return None

    def _is_simple(self, block: bytes) -> bool:
        dialect = self._dialect
        if not self._suits_arrow or dialect.trims or self._separator != dialect.separator:
            return False
        if self._line_end and (self._line_end != "\n" or b"\r" in block):
            return False
        if block.startswith(codecs.BOM_UTF8):  # Arrow would drop it
            return False
        if dialect.comment and dialect.comment.encode() in block:
            return False
        if self._may_be_blank and (b" " in block or b"\t" in block):
            return False
        return not dialect.quote or dialect.quote.encode() not in block or self._has_simple_quotes(block)

    @property
    def _may_be_blank(self) -> bool:
        """Whether a line of white space, which Spark skips, may have as many fields as a row."""
        return self._width == 1 or self._separator in " \t"

    def _has_simple_quotes(self, block: bytes) -> bool:
        """Whether every quote starts or ends a field that lies on one line and has no escape."""
        dialect = self._dialect
        if dialect.escape not in ("", dialect.quote) and dialect.escape.encode() in block:
            return False
        characters = np.frombuffer(b"".join([b"\n", block, b"\n"]), np.uint8)
        quotes = np.flatnonzero(characters == ord(dialect.quote))
        if len(quotes) % 2:
            return False
        opening, closing = quotes[0::2], quotes[1::2]
        if self._tells_empty_from_null and (closing - opening == 1).any():
            return False
        is_boundary = np.zeros(256, bool)
        is_boundary[list(f"{self._separator}\r\n".encode())] = True
        if not (is_boundary[characters[opening - 1]].all() and is_boundary[characters[closing + 1]].all()):
            return False
        controls = np.flatnonzero(characters <= ord("\r"))
        line_ends = controls[characters[controls] >= ord("\n")]
        quotes_before = np.searchsorted(quotes, line_ends)
        return not (quotes_before % 2).any()

    @property
    def _tells_empty_from_null(self) -> bool:
        return bool(self._dialect.null or self._dialect.empty)

    def _read_with_arrow(self, block: pa.Buffer, wanted: dict[int, pa.DataType], has_escapes: bool) -> pa.Table:
        # With no column named, Arrow would read all of them.
        types = {str(position): kind for position, kind in (wanted or {0: pa.binary()}).items()}
        return csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(
                use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(self._width)))
            ),
            csv.ParseOptions(
                delimiter=self._separator,
                quote_char=self._dialect.quote or False,
                escape_char=has_escapes and self._dialect.escape,
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[""] if self._dialect.trims else ["", self._dialect.null],
                strings_can_be_null=True,
            ),
        )

    # The way for a block that has odd lines

    def _cut_line_by_line(self, block: bytes, lines: pa.Array, positions: list[int]) -> Texts:
        dialect = self._dialect
        has_escapes = dialect.escape not in ("", dialect.quote) and (dialect.escape + dialect.quote).encode() in block
        usual = self._usual_lines(lines, has_escapes)
        odd = other_rows(usual, len(lines))
        if self._is_multiline:
            records, continuations = self._multiline_records(block, odd)
            usual = np.setdiff1d(usual, continuations, assume_unique=True)
        else:
            numbered = zip(odd.tolist(), taken(lines, odd).to_pylist())
            records = [_Record(at, dialect.fields(line), line) for at, line in numbered if dialect.is_content(line)]
        odd = np.array([record.line_number for record in records], np.int64)

        usual_lines = taken(lines, usual)
        columns = {}
        for position, usual_fields in zip(positions, self._cut_usual(usual_lines, positions, has_escapes)):
            odd_fields = [fields[position] if position < len(fields) else None for _, fields, _ in records]
            columns[position] = in_row_order((usual, usual_fields), (odd, _from_fields(odd_fields)))
        ragged_lines = [record.line_number for record in records if len(record.fields) != self._width]
        ragged = np.searchsorted(usual, ragged_lines) + np.searchsorted(odd, ragged_lines)

        def row_texts() -> pa.Array:
            return in_row_order((usual, usual_lines), (odd, from_texts([record.text for record in records])))

        return Texts(columns, len(usual) + len(odd), ragged, row_texts)

    def _usual_lines(self, lines: pa.Array, has_escapes: bool) -> Rows:
        dialect = self._dialect
        if not self._suits_arrow or not self._width:
            return NO_ROWS
        field = self._usual_field(has_escapes)
        line = field + (literal_pattern(self._separator) + field) * (self._width - 1)
        if len(line) > LONGEST_PATTERN:
            return NO_ROWS
        is_usual = matches(self._with_short_separator(lines), line)
        odd_starts = [r"[ \t]*$", literal_pattern(codecs.BOM_UTF8)]
        if dialect.comment:
            odd_starts.append(literal_pattern(dialect.comment))
        is_odd = pc.match_substring_regex(lines.view(pa.binary()), f"^(?:{'|'.join(odd_starts)})")
        if self._separator != dialect.separator:
            is_odd = pc.or_(is_odd, pc.match_substring(lines, _STAND_IN))
        return rows_where(pc.and_not(is_usual, is_odd))

    def _usual_field(self, has_escapes: bool) -> str:
        """Where Arrow is told of an escape character, it heeds it outside quotes too, and before any character."""
        dialect = self._dialect
        separator, quote, escape = map(literal_pattern, (self._separator, dialect.quote, dialect.escape))
        never = r"\r\n" + (escape if has_escapes else "")
        if not quote or dialect.trims:
            return f"[^{separator}{quote}{never}]*"
        plain = f"(?:[^{separator}{quote}{never}][^{separator}{never}]*)?"
        if self._separator != dialect.separator:
            never += separator  # it would not be put back
        if escape in ("", quote):
            escaped = quote + quote if escape else f"[^{quote}{never}]"
        elif has_escapes:
            escaped = f"{escape}[{quote}{escape}]"
        else:
            escaped = f"{escape}[^{quote}{escape}{never}]"
        count = "+" if self._tells_empty_from_null else "*"
        return f"(?:{plain}|{quote}(?:[^{quote}{escape}{never}]|{escaped}){count}{quote})"

    def _with_short_separator(self, lines: pa.Array) -> pa.Array:
        if self._separator == self._dialect.separator:
            return lines
        return pc.replace_substring(lines, self._dialect.separator, self._separator)

    def _cut_usual(self, lines: pa.Array, positions: list[int], has_escapes: bool) -> list[pa.Array]:
        if not len(lines) or not positions:
            return [pa.nulls(0, pa.string())] * len(positions)
        block = bytes_of(concatenated(self._with_short_separator(lines), "\n"))
        table = self._read_with_arrow(block, dict.fromkeys(positions, pa.string()), has_escapes)
        return [self._trimmed(as_array(column)) for column in table.columns]

    def _trimmed(self, fields: pa.Array) -> pa.Array:
        dialect = self._dialect
        if not dialect.trims:
            return fields
        if dialect.trims_start:
            fields = pc.ascii_ltrim(fields, " \t")
        if dialect.trims_end:
            fields = pc.ascii_rtrim(fields, WHITE_SPACE)
        is_null = pc.or_(pc.equal(fields, constant("")), pc.equal(fields, constant(dialect.null)))
        return null_where(is_null, fields)

    def _multiline_records(self, block: bytes, odd: Rows) -> tuple[list[_Record], list[int]]:
        """The records that start on odd lines, and the further lines that they take up, which may look usual."""
        text = block.decode(errors="replace")
        starts = [0, *[found.end() for found in re.finditer(r"\r\n?|\n", text)]]
        records = []
        continuations: list[int] = []
        next_line = 0
        for line_number in odd.tolist():
            start = starts[line_number]
            if line_number < next_line or (self._dialect.comment and text.startswith(self._dialect.comment, start)):
                continue
            fields, end = self._dialect.record_at(text, start)
            next_line = bisect_left(starts, end)
            continuations += range(line_number + 1, next_line)
            if self._dialect.is_content(text[start:end]):
                records.append(_Record(line_number, fields, text[start:end].rstrip("\r\n")))
        return records, continuations


def _without_empty(lines: pa.Array) -> pa.Array:
    return taken(lines, rows_where(pc.binary_length(lines)))


def _from_fields(fields: Fields) -> pa.Array:
    is_null = from_numpy(np.array([field is None for field in fields], np.uint8)).cast(pa.bool_())
    return null_where(is_null, from_texts([field or "" for field in fields]))
