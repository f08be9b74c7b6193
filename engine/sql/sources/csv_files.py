"""CSV, with Spark's options, inference and modes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.expressions.coercion import TIMES
from engine.sql.sources.csv_fields import Dialect, Fields
from engine.sql.sources.csv_values import ValueParser, common_type, has_hexadecimal
from engine.sql.sources.formats import CORRUPT_COLUMN, MODES, Blocks, LineFormat, RunOverSplits
from engine.sql.sources.options import Options
from engine.sql.values.layout import arrow_type, batch_of, from_numpy
from engine.sql.values.text import text_writer


class _Texts(NamedTuple):
    """A block that has been cut into fields, which are still text."""

    columns: dict[int, pa.ChunkedArray]  # by their position in a line
    row_count: int
    ragged: set[int]  # the rows with too few or too many fields
    lines: Callable[[], list[str]]  # each row's text, which is needed only if some row is malformed


class Csv(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".csv")
        self._dialect = Dialect(options, is_multiline=self.is_whole_file)
        self._parser = ValueParser(options)
        self._has_header = options.flag("header")
        self._infers_types = options.flag("inferSchema")
        self._mode = options.choice("mode", MODES, "permissive")
        self._corrupt_column = options.text("columnNameOfCorruptRecord", CORRUPT_COLUMN)
        # For writing, where some options have other defaults than for reading.
        self._quotes_all = options.flag("quoteAll")
        self._empty_field = options.text("emptyValue", '""')
        self._trims_start = options.flag("ignoreLeadingWhiteSpace", True)
        self._trims_end = options.flag("ignoreTrailingWhiteSpace", True)

    def check(self, schema: t.StructType) -> None:
        for field in schema:
            if not isinstance(field.dataType, t.AtomicType | t.NullType):
                raise AnalysisException(
                    f"[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] CSV cannot hold `{field.name}`, which is "
                    f"{field.dataType.simpleString()}. Use to_json or concat_ws on it, or write JSON or Parquet."
                )

    # Inferring the schema

    def infer_from(self, run: RunOverSplits, first_lines: Iterator[str]) -> t.StructType:
        names = self._column_names(self._first_record(first_lines))
        types_by_split = run(partial(self._types_in, len(names))) if self._infers_types and names else []
        schema = t.StructType()
        for position, name in enumerate(names):
            schema.add(name, common_type(kinds[position] for kinds in types_by_split))
        return schema

    def _first_record(self, lines: Iterator[str]) -> Fields:
        text = next(filter(self._dialect.is_content, lines), None)
        if text is None:
            return []
        quote = self._dialect.quote or "\0"
        while self.is_whole_file and text.count(quote) % 2:  # a quoted field goes on in the next line
            line = next(lines, None)
            if line is None:
                break
            text += "\n" + line
        return self._dialect.fields(text)

    def _column_names(self, first_record: Fields) -> list[str]:
        counts = Counter(name.lower() for name in first_record if name)
        names = []
        for position, name in enumerate(first_record):
            if not name or not self._has_header:
                names.append(f"_c{position}")
            elif counts[name.lower()] > 1:
                names.append(f"{name}{position}")
            else:
                names.append(name)
        return names

    def _types_in(self, width: int, blocks: Blocks, starts_a_file: bool) -> list[t.DataType]:
        kinds: list[t.DataType] = [t.NULL] * width
        for block in self._without_header(blocks, starts_a_file):
            undecided = [position for position, kind in enumerate(kinds) if kind != t.STRING]
            if not undecided:
                break
            for position, texts in self._texts(block, width, undecided).columns.items():
                kinds[position] = self._parser.widened(kinds[position], texts)
        return kinds

    # Reading

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        # An index is a column's place in the schema, and a position is its place in a line. They differ after the
        # column for corrupt records, which is in no line.
        indexes = [index for index, field in enumerate(schema) if field.name != self._corrupt_column]
        # To tell whether a row is malformed, even the columns that are not wanted must be parsed.
        checks_rows = self._mode != "permissive" or not set(wanted) <= set(indexes)
        kinds = {
            position: schema.fields[index].dataType
            for position, index in enumerate(indexes)
            if checks_rows or index in wanted
        }
        for block in self._without_header(blocks, starts_a_file):
            numbers = None if checks_rows else self._read_numbers(block, len(indexes), kinds)
            if numbers is not None:
                yield batch_of([numbers[str(indexes.index(index))] for index in wanted], len(numbers))
                continue
            texts = self._texts(block, len(indexes), list(kinds))
            columns = {}
            malformed = set(texts.ragged)
            for position, kind in kinds.items():
                values, misfits = self._parser.column(texts.columns[position], kind)
                columns[indexes[position]] = values
                malformed |= misfits
            if not checks_rows:
                malformed.clear()
            if malformed and self._mode == "failfast":
                raise SparkRuntimeException(
                    f"[MALFORMED_RECORD_IN_PARSING] The line {texts.lines()[min(malformed)][:200]!r} does not fit "
                    f"{schema.toDDL()}. Use mode=PERMISSIVE to get NULL for what does not."
                )
            corrupt_records = _corrupt_records(texts, malformed)
            batch = batch_of([columns.get(index, corrupt_records) for index in wanted], texts.row_count)
            if malformed and self._mode == "dropmalformed":
                batch = batch.take(from_numpy(np.setdiff1d(np.arange(texts.row_count), list(malformed))))
            yield batch

    def _without_header(self, blocks: Blocks, starts_a_file: bool) -> Blocks:
        header_is_ahead = starts_a_file and self._has_header
        for block in blocks:
            if header_is_ahead and self.is_whole_file:
                text = block.decode(errors="replace")
                _, header = next(self._dialect.records(text), ([], ""))
                block = text.partition(header)[2].encode() if header else b""
            else:
                while header_is_ahead and block:  # blank lines and comments may come before it
                    line = self._first_line(block)
                    block = block[len(line) :]
                    header_is_ahead = not self._dialect.is_content(line.decode(errors="replace"))
            if block:
                yield block

    def _first_line(self, block: bytes) -> bytes:
        """With its line end."""
        if not self.line_end:
            return block.splitlines(keepends=True)[0]
        line_end = self.line_end.encode()
        return block.partition(line_end)[0] + line_end

    @property
    def _arrow_knows_line_end(self) -> bool:
        return self.line_end in (None, "\n", "\r\n")

    def _read_numbers(self, block: bytes, width: int, kinds: dict[int, t.DataType]) -> pa.Table | None:
        """The fastest way, straight from the bytes. It is None unless that is sure to give what Spark does."""
        are_numbers = all(isinstance(kind, t.IntegralType | t.DoubleType) for kind in kinds.values())
        if not are_numbers or not self._arrow_knows_line_end:
            return None
        has_spaces = any(space != self._dialect.separator and space.encode() in block for space in " \t")
        if has_spaces or has_hexadecimal(block):  # Arrow would trim the spaces
            return None
        if t.DOUBLE in kinds.values() and (b"n" in block or b"N" in block):  # as all words for NaN and infinity have
            return None
        return self._dialect.read_with_arrow(
            block, width, {position: arrow_type(kinds[position]) for position in kinds}
        )

    def _texts(self, block: bytes, width: int, positions: list[int]) -> _Texts:
        def content_lines() -> list[str]:
            return list(filter(self._dialect.is_content, self.lines(block)))

        if self._arrow_knows_line_end:
            table = self._dialect.read_with_arrow(block, width, dict.fromkeys(positions, pa.string()))
            if table is not None:
                return _Texts(dict(zip(positions, table.columns)), len(table), set(), content_lines)
        if self.is_whole_file:
            records = list(self._dialect.records(block.decode(errors="replace")))
            rows = [fields for fields, _ in records]
            lines = [line for _, line in records]
        else:
            lines = content_lines()
            rows = list(map(self._dialect.fields, lines))
        columns = list(zip_longest(*rows))
        columns += [(None,) * len(rows)] * (width - len(columns))  # if every row is too short
        chosen = {position: pa.chunked_array([columns[position]], pa.string()) for position in positions}
        ragged = {row for row, fields in enumerate(rows) if len(fields) != width}
        return _Texts(chosen, len(rows), ragged, lambda: lines)

    # Writing

    def header_lines(self, schema: t.StructType) -> list[str]:
        if not self._has_header:
            return []
        return [self._dialect.separator.join(map(self._as_field, schema.names))]

    def to_lines(self, batch: pa.Table, schema: t.StructType) -> list[str]:
        columns = [self._as_fields(column, field.dataType) for column, field in zip(batch.columns, schema)]
        return list(map(self._dialect.separator.join, zip(*columns)))

    def _as_fields(self, column: pa.ChunkedArray, kind: t.DataType) -> list[str]:
        times = self._parser.times
        to_text = partial(times.write, kind) if kind in TIMES else text_writer(kind, times.zone)
        null = self._dialect.null
        if self._quotes_all:
            null = self._dialect.quote + null + self._dialect.quote
        needs_no_quotes = (
            isinstance(kind, t.NumericType) and not self._quotes_all and self._dialect.separator in ",;|\t"
        )
        if needs_no_quotes:
            return [null if value is None else to_text(value) for value in column.to_pylist()]
        return [null if value is None else self._as_field(to_text(value)) for value in column.to_pylist()]

    def _as_field(self, text: str) -> str:
        if self._trims_start:
            text = text.lstrip()
        if self._trims_end:
            text = text.rstrip()
        if not text:
            return self._empty_field
        quote, escape = self._dialect.quote, self._dialect.escape
        is_special = self._dialect.separator in text or quote in text or "\n" in text or "\r" in text
        if not quote or not (is_special or self._quotes_all):
            return text
        if escape and escape != quote:
            text = text.replace(escape, escape + escape)
        return quote + text.replace(quote, escape + quote) + quote


def _corrupt_records(texts: _Texts, malformed: set[int]) -> pa.Array:
    """The column that has the text of each malformed row, and NULL for the others."""
    if not malformed:
        return pa.nulls(texts.row_count, pa.string())
    return pa.array([line if row in malformed else None for row, line in enumerate(texts.lines())], pa.string())
