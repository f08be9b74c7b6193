"""JSON files: an object on each line or, with multiLine, one document in each file."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Blocks, LineFormat, RunOverSplits
from engine.sql.sources.json_columns import ColumnReader, rows_matching
from engine.sql.sources.json_conversion import RecordReader
from engine.sql.sources.json_inference import finished, merged, shape_of, type_of
from engine.sql.sources.json_patterns import adding_nothing_to
from engine.sql.sources.json_values import JsonOptions, Node
from engine.sql.sources.json_writing import objects_of
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import Rows, as_array, in_row_order, lines_of, other_rows, taken
from engine.sql.values.layout import arrow_type, batch_of, from_texts

_FIRST_SAMPLE = 100  # lines


class Json(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".json")
        self._options = JsonOptions.of(options)

    def _texts(self, block: bytes) -> pa.Array:
        return from_texts([block.decode(errors="replace")]) if self.is_whole_file else lines_of(block, self.line_end)

    def _records(self, text: str) -> list[Node]:
        """An array gives each of its elements, and what is not an object comes as None."""
        if not text.strip():
            return []
        try:
            node = self._options.parse(text)
        except ValueError:
            node = None
        nodes = node if isinstance(node, list) else [node]
        return [record if isinstance(record, tuple) else None for record in nodes]

    def _malformed(self, text: str) -> SparkRuntimeException:
        advice = "" if self.is_whole_file else " If a record spans lines, pass multiLine=True."
        return SparkRuntimeException(
            f"[MALFORMED_RECORD_IN_PARSING] {text[:200]!r} is not a record of this table.{advice}"
        )

    # Inferring the schema

    def infer_from(self, run: RunOverSplits, first_lines: Iterator[str]) -> t.StructType:
        schema = finished(reduce(merged, [t.StructType(), *run(self._type_in)]), self._options.drops_null_fields)
        return schema if isinstance(schema, t.StructType) else t.StructType()

    def _type_in(self, blocks: Blocks, starts_a_file: bool) -> t.DataType:
        """Python finds the type of a few lines. A pattern then rules out all the lines that would not widen it."""
        kind: Any = t.StructType()
        seen: set[Hashable] = set()
        for block in blocks:
            texts = self._texts(block)
            sample_size = _FIRST_SAMPLE
            checked_kind = t.StructType()
            while len(texts):
                if kind != checked_kind and len(texts) > sample_size:
                    texts = taken(texts, other_rows(rows_matching(texts, adding_nothing_to(kind)), len(texts)))
                    checked_kind = kind
                for text in texts[:sample_size].to_pylist():
                    kind = self._widened(kind, text, seen)
                texts = texts[sample_size:]
                sample_size *= 4
        return kind

    def _widened(self, kind: t.DataType, text: str, seen: set[Hashable]) -> t.DataType:
        """`seen` has the shapes of the records that `kind` already holds."""
        for record in self._records(text):
            try:
                shape = shape_of(record)
                if record is not None and shape not in seen:
                    kind = merged(kind, type_of(record, self._options))
                    seen.add(shape)
            except (ValueError, RecursionError):  # it is nested too deeply
                record = None
            if record is None and self._options.mode == "failfast":
                raise self._malformed(text)
            if record is None and self._options.mode == "permissive" and None not in seen:
                kind = merged(kind, t.StructType().add(self._options.corrupt_column, t.STRING))
                seen.add(None)
        return kind

    # Reading

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        wanted_schema = t.StructType([schema.fields[index] for index in wanted])
        # To tell whether a record is malformed, even the columns that are not wanted must be read.
        checks_records = self._options.mode != "permissive" or self._options.corrupt_column in wanted_schema.names
        read_schema = schema if checks_records else wanted_schema
        indexes = wanted if checks_records else range(len(wanted))
        column_reader = ColumnReader(read_schema, self._options)
        record_reader = RecordReader(read_schema, self._options)
        for block in blocks:
            texts = self._texts(block)
            usual, records = column_reader.read_usual(texts)
            if len(usual) < len(texts):
                odd_records = self._read_odd(record_reader, read_schema, texts, other_rows(usual, len(texts)))
                records = in_row_order((usual, records), odd_records)
            columns = records.flatten()
            yield batch_of([columns[index] for index in indexes], len(records))

    def _read_odd(
        self, reader: RecordReader, schema: t.StructType, texts: pa.Array, odd: Rows
    ) -> tuple[Rows, pa.Array]:
        """The records in these lines, and for each the line that it is in."""
        line_numbers = []
        records = []
        for line_number, text in zip(odd.tolist(), taken(texts, odd).to_pylist()):
            for node in self._records(text):
                record, all_fitted = reader.from_node(node, text)
                if all_fitted or self._options.mode == "permissive":
                    line_numbers.append(line_number)
                    records.append(record)
                elif self._options.mode == "failfast":
                    raise self._malformed(text)
        return np.array(line_numbers, np.int64), pa.array(records, arrow_type(schema))

    # Writing

    def to_lines(self, batch: pa.Table, schema: t.StructType) -> pa.Array:
        return objects_of(self._options, schema, list(map(as_array, batch.columns)), len(batch))
