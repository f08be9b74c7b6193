"""CSV, with Spark's options, inference and modes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.csv_blocks import BlockCutter, Texts
from engine.sql.sources.csv_fields import Dialect, Fields
from engine.sql.sources.csv_values import ValueParser, common_type, has_hexadecimal
from engine.sql.sources.csv_writing import LineWriter
from engine.sql.sources.formats import CORRUPT_COLUMN, MODES, Blocks, LineFormat, RunOverSplits
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import NO_ROWS, Rows, as_array, in_row_order, other_rows, taken
from engine.sql.values.layout import arrow_type, batch_of, from_numpy, from_texts

_LINE_END = re.compile(rb"\r\n?|\n")


class Csv(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".csv")
        self._dialect = Dialect(options, is_multiline=self.is_whole_file)
        self._parser = ValueParser(options)
        self._has_header = options.flag("header")
        self._infers_types = options.flag("inferSchema")
        self._mode = options.choice("mode", MODES, "permissive")
        self._corrupt_column = options.text("columnNameOfCorruptRecord", CORRUPT_COLUMN)
        self._writer = LineWriter(options, self._dialect)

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
        cutter = self._cutter(width)
        for block in self._without_header(blocks, starts_a_file):
            undecided = [position for position, kind in enumerate(kinds) if kind != t.STRING]
            if not undecided:
                break
            for position, texts in cutter.cut(block, undecided).columns.items():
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
        cutter = self._cutter(len(indexes))
        for block in self._without_header(blocks, starts_a_file):
            numbers = None if checks_rows else self._read_numbers(cutter, block, kinds)
            if numbers is not None:
                yield batch_of([numbers[str(indexes.index(index))] for index in wanted], len(numbers))
                continue
            texts = cutter.cut(block, list(kinds))
            columns = {}
            misfits = []
            for position, kind in kinds.items():
                columns[indexes[position]], column_misfits = self._parser.column(texts.columns[position], kind)
                misfits.append(column_misfits)
            malformed = reduce(np.union1d, misfits, texts.ragged) if checks_rows else NO_ROWS
            if len(malformed) and self._mode == "failfast":
                line = texts.lines()[malformed[0]].as_py()
                raise SparkRuntimeException(
                    f"[MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION] The line {line[:200]!r} does not fit "
                    f"{schema.toDDL()}. Use mode=PERMISSIVE to get NULL for what does not."
                )
            chosen = [columns[index] if index in columns else _corrupt_records(texts, malformed) for index in wanted]
            batch = batch_of(chosen, texts.row_count)
            if len(malformed) and self._mode == "dropmalformed":
                batch = batch.take(from_numpy(other_rows(malformed, texts.row_count)))
            yield batch

    def _cutter(self, width: int) -> BlockCutter:
        return BlockCutter(self._dialect, width, self.line_end, is_multiline=self.is_whole_file)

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
            found = _LINE_END.search(block)
            return block[: found.end()] if found else block
        line_end = self.line_end.encode()
        return block.partition(line_end)[0] + line_end

    def _read_numbers(self, cutter: BlockCutter, block: bytes, kinds: dict[int, t.DataType]) -> pa.Table | None:
        """The fastest way, straight from the bytes. It is None unless that is sure to give what Spark does."""
        are_numbers = all(isinstance(kind, t.IntegralType | t.DoubleType) for kind in kinds.values())
        if not are_numbers or self._parser.has_special_numbers:
            return None
        has_spaces = any(space != self._dialect.separator and space.encode() in block for space in " \t")
        if has_spaces or has_hexadecimal(block):  # Arrow would trim the spaces
            return None
        if t.DOUBLE in kinds.values() and (b"n" in block or b"N" in block):  # as all words for NaN and infinity have
            return None
        return cutter.read_if_simple(block, {position: arrow_type(kind) for position, kind in kinds.items()})

    # Writing

    def header_lines(self, schema: t.StructType) -> pa.Array:
        if not self._has_header:
            return super().header_lines(schema)
        return self._writer.lines([from_texts([name]) for name in schema.names], [t.STRING] * len(schema))

    def to_lines(self, batch: pa.Table, schema: t.StructType) -> pa.Array:
        return self._writer.lines(list(map(as_array, batch.columns)), [field.dataType for field in schema])


def _corrupt_records(texts: Texts, malformed: Rows) -> pa.Array:
    """The column that has the text of each malformed row, and NULL for the others."""
    well_formed = other_rows(malformed, texts.row_count)
    nulls = pa.nulls(len(well_formed), pa.string())
    if not len(malformed):
        return nulls
    return in_row_order((well_formed, nulls), (malformed, taken(texts.lines(), malformed)))
