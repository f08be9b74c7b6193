"""JSON files: an object on each line or, with multiLine, one document in each file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources import json_values
from engine.sql.sources.formats import Blocks, LineFormat
from engine.sql.sources.options import Options
from engine.sql.values import interchange
from engine.sql.values.layout import arrow_type, batch_of


class Json(LineFormat):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ".json")
        self._spelling = json_values.JsonFormat.of(options)

    def _records(self, block: bytes) -> Iterator[tuple[Any, str]]:
        """Each object with its text. What is no object comes as None."""
        for text in [block.decode(errors="replace")] if self.is_whole else self.lines(block):
            if text.strip():
                try:
                    node = self._spelling.parse(text)
                except ValueError:
                    node = None
                yield from (
                    (it if isinstance(it, dict) else None, text) for it in (node if isinstance(node, list) else [node])
                )

    def _malformed(self, text: str) -> SparkRuntimeException:
        advice = "" if self.is_whole else " If a record spans lines, pass multiLine=True."
        return SparkRuntimeException(
            f"[MALFORMED_RECORD_IN_PARSING] {text[:200]!r} is not a record of this table.{advice}"
        )

    def infer_from(self, run: Callable[..., list[Any]], first_lines: Iterator[str]) -> t.StructType:
        return json_values.settled(reduce(json_values.merged, [t.StructType(), *run(self._type_in)])) or t.StructType()

    def _type_in(self, blocks: Blocks, starts_a_file: bool) -> t.DataType:
        kind: t.DataType = t.StructType()
        seen: set[Any] = set()
        corrupt = t.StructType().add(self._spelling.corrupt, t.STRING) if self._spelling.mode == "permissive" else kind
        for block in blocks:
            for node, text in self._records(block):
                try:
                    if (shape := _shape(node)) not in seen:
                        seen.add(shape)
                        kind = json_values.merged(kind, json_values.type_of(node, self._spelling))
                except (ValueError, RecursionError):
                    node = None
                if node is None and self._spelling.mode == "failfast":
                    raise self._malformed(text)
                kind = json_values.merged(kind, corrupt) if node is None else kind
        return kind

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        chosen = t.StructType([schema.fields[at] for at in wanted])
        minds_faults = self._spelling.mode != "permissive" or self._spelling.corrupt in chosen.names
        parsed, places = (schema, wanted) if minds_faults else (chosen, list(range(len(wanted))))
        reader = json_values.RecordReader(parsed, self._spelling)
        for block in blocks:
            if not minds_faults and (table := self._quickly(block, chosen)) is not None:
                yield interchange.from_arrow(table, chosen)
                continue
            rows = []
            for node, text in self._records(block):
                row, is_sound = reader.converted(node, text)
                if not is_sound and self._spelling.mode == "failfast":
                    raise self._malformed(text)
                if is_sound or self._spelling.mode == "permissive":
                    rows.append(row)
            columns = pa.array(rows, arrow_type(parsed)).flatten()
            yield batch_of([columns[at] for at in places], len(rows))

    def _quickly(self, block: bytes, schema: t.StructType) -> pa.Table | None:
        """Arrow's reading, if every line is one object whose values have just the types that are wanted."""
        if self.is_whole or self.line_end or not schema or not _is_plain(schema):
            return None
        wanted = pa.schema(interchange.public_type(schema.toNullable()))
        try:
            table = arrow_json.read_json(
                pa.BufferReader(block),
                arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
                arrow_json.ParseOptions(explicit_schema=wanted, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        lines = block.count(b"\n") + (not block.endswith(b"\n"))
        return table if len(table) == lines == block.count(b"\n{") + block.startswith(b"{") else None

    def spelt(self, batch: pa.Table, schema: t.StructType) -> list[str]:
        return list(map(json_values.writer(self._spelling, schema), batch.to_pylist()))


def _is_plain(kind: t.DataType) -> bool:
    if isinstance(kind, t.StructType):
        return all(_is_plain(field.dataType) for field in kind)
    return (
        _is_plain(kind.elementType)
        if isinstance(kind, t.ArrayType)
        else kind in (t.BOOLEAN, t.INT, t.LONG, t.DOUBLE, t.STRING)
    )


def _shape(node: Any) -> Any:
    """Records of one shape have one type, and this is much quicker to find."""
    kind = type(node)
    if kind is dict:
        return (*node, *map(_shape, node.values()))
    if kind is list:
        return frozenset(map(_shape, node))
    return node if node == "" or (kind is int and abs(node) >= 2**63) else kind
