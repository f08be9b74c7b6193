"""JSON files: an object on each line or, with multiLine, one document in each file."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import reduce

import pyarrow as pa
from pyarrow import json as arrow_json

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources import json_conversion
from engine.sql.sources.formats import Blocks, LineFormat, RunOverSplits
from engine.sql.sources.json_inference import finished, merged, shape_of, type_of
from engine.sql.sources.json_values import JsonOptions, Node
from engine.sql.sources.options import Options
from engine.sql.values import interchange
from engine.sql.values.layout import arrow_type, batch_of


class Json(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".json")
        self._options = JsonOptions.of(options)

    def _records(self, block: bytes) -> Iterator[tuple[dict[str, Node] | None, str]]:
        """Each object with its text. An array gives each of its elements, and what is not an object comes as None."""
        texts = [block.decode(errors="replace")] if self.is_whole_file else self.lines(block)
        for text in texts:
            if not text.strip():
                continue
            try:
                node = self._options.parse(text)
            except ValueError:
                node = None
            for record in node if isinstance(node, list) else [node]:
                yield (record if isinstance(record, dict) else None), text

    def _malformed(self, text: str) -> SparkRuntimeException:
        advice = "" if self.is_whole_file else " If a record spans lines, pass multiLine=True."
        return SparkRuntimeException(
            f"[MALFORMED_RECORD_IN_PARSING] {text[:200]!r} is not a record of this table.{advice}"
        )

    def infer_from(self, run: RunOverSplits, first_lines: Iterator[str]) -> t.StructType:
        schema = finished(reduce(merged, [t.StructType(), *run(self._type_in)]))
        return schema if isinstance(schema, t.StructType) else t.StructType()

    def _type_in(self, blocks: Blocks, starts_a_file: bool) -> t.DataType:
        kind: t.DataType = t.StructType()
        seen: set[Hashable] = set()
        corrupt_record = t.StructType().add(self._options.corrupt_column, t.STRING)
        for block in blocks:
            for record, text in self._records(block):
                try:
                    shape = shape_of(record)
                    if shape not in seen:
                        seen.add(shape)
                        kind = merged(kind, type_of(record, self._options))
                except (ValueError, RecursionError):  # it is nested too deeply
                    record = None
                if record is None:
                    if self._options.mode == "failfast":
                        raise self._malformed(text)
                    if self._options.mode == "permissive":
                        kind = merged(kind, corrupt_record)
        return kind

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        wanted_schema = t.StructType([schema.fields[index] for index in wanted])
        mode = self._options.mode
        # To tell whether a record is malformed, even the columns that are not wanted must be read.
        checks_records = mode != "permissive" or self._options.corrupt_column in wanted_schema.names
        read_schema = schema if checks_records else wanted_schema
        indexes = wanted if checks_records else range(len(wanted))
        reader = json_conversion.RecordReader(read_schema, self._options)
        for block in blocks:
            table = None if checks_records else self._read_with_arrow(block, wanted_schema)
            if table is not None:
                yield interchange.from_arrow(table, wanted_schema)
                continue
            rows = []
            for record, text in self._records(block):
                row, all_fitted = reader.from_node(record, text)
                if all_fitted or mode == "permissive":
                    rows.append(row)
                elif mode == "failfast":
                    raise self._malformed(text)
            columns = pa.array(rows, arrow_type(read_schema)).flatten()
            yield batch_of([columns[index] for index in indexes], len(rows))

    def _read_with_arrow(self, block: bytes, schema: t.StructType) -> pa.Table | None:
        """The fast way. It is None unless every line is one object whose values have just the wanted types."""
        if self.is_whole_file or self.line_end or not schema or not _suits_arrow(schema):
            return None
        arrow_schema = pa.schema(interchange.public_type(schema.toNullable()))
        try:
            table = arrow_json.read_json(
                pa.BufferReader(block),
                arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
                arrow_json.ParseOptions(explicit_schema=arrow_schema, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        line_count = block.count(b"\n") + (0 if block.endswith(b"\n") else 1)
        object_count = block.count(b"\n{") + (1 if block.startswith(b"{") else 0)
        return table if len(table) == line_count == object_count else None

    def to_lines(self, batch: pa.Table, schema: t.StructType) -> list[str]:
        return list(map(json_conversion.writer(self._options, schema), batch.to_pylist()))


def _suits_arrow(kind: t.DataType) -> bool:
    if isinstance(kind, t.StructType):
        return all(_suits_arrow(field.dataType) for field in kind)
    if isinstance(kind, t.ArrayType):
        return _suits_arrow(kind.elementType)
    return kind in (t.BOOLEAN, t.INT, t.LONG, t.DOUBLE, t.STRING)
