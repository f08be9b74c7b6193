"""CSV, with Spark's options, inference and modes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.expressions.coercion import TIMES
from engine.sql.sources.csv_fields import Dialect
from engine.sql.sources.csv_values import Meanings, has_hexadecimal, settled
from engine.sql.sources.formats import CORRUPT, MODES, Blocks, LineFormat, TimeSpelling
from engine.sql.sources.options import Options
from engine.sql.values.layout import arrow_type, batch_of, from_numpy
from engine.sql.values.text import speller


class _Texts(NamedTuple):
    columns: dict[int, Any]
    rows: int
    ragged: set[int]  # the rows with too few or too many fields
    lines: Callable[[], list[str]]


class Csv(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".csv")
        self._dialect, self._meanings = Dialect(options, self.is_whole), Meanings(options)
        self._has_header, self._infers = options.flag("header"), options.flag("inferSchema")
        self._mode, self._corrupt = (
            options.choice("mode", MODES, MODES[0]),
            options.text("columnNameOfCorruptRecord", CORRUPT),
        )
        self._quotes_all, self._written_empty = options.flag("quoteAll"), options.text("emptyValue", '""')
        self._written_trims = (
            options.flag("ignoreLeadingWhiteSpace", True),
            options.flag("ignoreTrailingWhiteSpace", True),
        )

    def check(self, schema: t.StructType) -> None:
        for field in schema:
            if not isinstance(field.dataType, t.AtomicType | t.NullType):
                raise AnalysisException(
                    f"[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] CSV cannot hold `{field.name}`, which is "
                    f"{field.dataType.simpleString()}. Use to_json or concat_ws on it, or write JSON or Parquet."
                )

    def infer_from(self, run: Callable[..., list[Any]], first_lines: Iterator[str]) -> t.StructType:
        first = next(filter(self._dialect.is_content, first_lines), None)
        while (
            first
            and self.is_whole
            and first.count(self._dialect.quote or "\0") % 2
            and (more := next(first_lines, None)) is not None
        ):
            first += "\n" + more
        header = [] if first is None else self._dialect.fields(first)
        counts = Counter(name.lower() for name in header if name)
        names = [
            f"_c{at}" if not (name and self._has_header) else f"{name}{at}" if counts[name.lower()] > 1 else name
            for at, name in enumerate(header)
        ]
        found = run(partial(self._types_in, len(names))) if self._infers and names else []
        return t.StructType(
            [t.StructField(name, settled([kinds[at] for kinds in found])) for at, name in enumerate(names)]
        )

    def _types_in(self, width: int, blocks: Blocks, starts_a_file: bool) -> list[t.DataType]:
        kinds: list[t.DataType] = [t.NULL] * width
        for block in self._without_header(blocks, starts_a_file):
            if not (undecided := [at for at, kind in enumerate(kinds) if kind != t.STRING]):
                break
            for at, texts in self._texts(block, width, undecided).columns.items():
                kinds[at] = self._meanings.widened(kinds[at], texts)
        return kinds

    def _without_header(self, blocks: Blocks, starts_a_file: bool) -> Blocks:
        is_due = starts_a_file and self._has_header
        for block in blocks:
            if is_due and self.is_whole:
                text = block.decode(errors="replace")
                _, header = next(self._dialect.records(text), ([], ""))
                block = text.partition(header)[2].encode() if header else b""
            while is_due and block and not self.is_whole:
                line = (
                    block.split(self.line_end.encode())[0] + self.line_end.encode()
                    if self.line_end
                    else block.splitlines(True)[0]
                )
                block, is_due = block[len(line) :], not self._dialect.is_content(line.decode(errors="replace"))
            if block:
                yield block

    def _texts(self, block: bytes, width: int, wanted: list[int]) -> _Texts:
        def content() -> list[str]:
            return list(filter(self._dialect.is_content, self.lines(block)))

        if (
            self._suits_arrow
            and (table := self._dialect.quickly(block, width, dict.fromkeys(wanted, pa.string()))) is not None
        ):
            return _Texts(dict(zip(wanted, table.columns)), len(table), set(), content)
        if self.is_whole:
            records = list(self._dialect.records(block.decode(errors="replace")))
            rows, lines = [fields for fields, _ in records], [line for _, line in records]
        else:
            rows = list(map(self._dialect.fields, lines := content()))
        columns = [*zip_longest(*rows), *[(None,) * len(rows)] * width]
        ragged = {at for at, fields in enumerate(rows) if len(fields) != width}
        return _Texts(
            {at: pa.chunked_array([columns[at]], pa.string()) for at in wanted}, len(rows), ragged, lambda: lines
        )

    def _as_numbers(self, block: bytes, width: int, kinds: dict[int, t.DataType]) -> pa.Table | None:
        """Read straight from the bytes, where that is sure to give what Spark does. Arrow would trim spaces."""
        are_numbers = all(isinstance(kind, t.IntegralType | t.DoubleType) for kind in kinds.values())
        has_spaces = any(space != self._dialect.separator and space.encode() in block for space in " \t")
        if not (are_numbers and self._suits_arrow) or has_spaces or has_hexadecimal(block):
            return None
        table = self._dialect.quickly(block, width, {place: arrow_type(kind) for place, kind in kinds.items()})
        has_words = b"n" in block or b"N" in block  # as every spelling of NaN and infinity has
        return None if table is None or (has_words and t.DOUBLE in kinds.values()) else table

    @property
    def _suits_arrow(self) -> bool:
        return self.line_end in (None, "\n", "\r\n")

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        data = [at for at, field in enumerate(schema) if field.name != self._corrupt]
        minds_faults = self._mode != "permissive" or not set(wanted) <= set(data)
        parsed = {place: at for place, at in enumerate(data) if minds_faults or at in wanted}
        kinds = {place: schema.fields[at].dataType for place, at in parsed.items()}
        for block in self._without_header(blocks, starts_a_file):
            if not minds_faults and (table := self._as_numbers(block, len(data), kinds)) is not None:
                yield batch_of([table[str(data.index(at))] for at in wanted], len(table))
                continue
            texts = self._texts(block, len(data), list(parsed))
            columns, faulty = {}, set(texts.ragged)
            for place, at in parsed.items():
                columns[at], misfits = self._meanings.column(texts.columns[place], kinds[place])
                faulty |= misfits
            lines = texts.lines() if faulty and minds_faults else []
            if lines and self._mode == "failfast":
                raise SparkRuntimeException(
                    f"[MALFORMED_RECORD_IN_PARSING] The line {lines[min(faulty)][:200]!r} does not fit "
                    f"{schema.toDDL()}. Use mode=PERMISSIVE to get NULL for what does not."
                )
            corrupt = (
                pa.array([it if at in faulty else None for at, it in enumerate(lines)], pa.string())
                if lines
                else pa.nulls(texts.rows, pa.string())
            )
            batch = batch_of([columns.get(at, corrupt) for at in wanted], texts.rows)
            is_dropping = lines and self._mode == "dropmalformed"
            yield batch.take(from_numpy(np.setdiff1d(np.arange(texts.rows), list(faulty)))) if is_dropping else batch

    def heading(self, schema: t.StructType) -> list[str]:
        return [self._dialect.separator.join(map(self._field, schema.names))] * self._has_header

    def spelt(self, batch: pa.Table, schema: t.StructType) -> list[str]:
        columns = [self._spelt_column(column, field.dataType) for column, field in zip(batch.columns, schema)]
        return list(map(self._dialect.separator.join, zip(*columns)))

    def _spelt_column(self, column: Any, kind: t.DataType) -> list[str]:
        times: TimeSpelling = self._meanings.times
        spell = partial(times.write, kind) if kind in TIMES else speller(kind, times.zone)
        values, null = column.to_pylist(), self._dialect.null
        null = self._dialect.quote + null + self._dialect.quote if self._quotes_all else null
        is_plain = isinstance(kind, t.NumericType) and not self._quotes_all and self._dialect.separator in ",;|\t"
        texts = [None if value is None else spell(value) for value in values]
        return [null if text is None else text if is_plain else self._field(text) for text in texts]

    def _field(self, text: str) -> str:
        text = text.lstrip() if self._written_trims[0] else text
        if not (text := text.rstrip() if self._written_trims[1] else text):
            return self._written_empty
        quote, escape = self._dialect.quote, self._dialect.escape
        if quote and (
            self._quotes_all or self._dialect.separator in text or quote in text or "\n" in text or "\r" in text
        ):
            text = text.replace(escape, 2 * escape) if escape not in ("", quote) else text
            return quote + text.replace(quote, escape + quote) + quote
        return text
