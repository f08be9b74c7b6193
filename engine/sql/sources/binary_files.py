"""Whole files of any kind, such as pictures: a row for each, with its bytes."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from engine.core.units import GB
from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Format
from engine.sql.sources.listing import Listing
from engine.sql.sources.source import Predicate
from engine.sql.values.layout import arrow_type, batch_of

_COLUMNS = {"path": t.STRING, "modificationTime": t.TIMESTAMP, "length": t.LONG, "content": t.BINARY}
_LARGEST = 2 * GB - 1  # that one value can be


class BinaryFile(Format):
    is_splittable = False

    def infer(self, listing: Listing) -> t.StructType:
        return t.StructType([t.StructField(name, kind) for name, kind in _COLUMNS.items()])

    def check(self, schema: t.StructType) -> None:
        if any(_COLUMNS.get(field.name) != field.dataType for field in schema):
            raise AnalysisException(
                f"[UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] binaryFile has only {', '.join(_COLUMNS)}."
            )

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        """The file is opened only if its content is wanted. As in Spark, an empty one gives no row."""
        entry = split.file.entry()
        if not entry:
            raise FileNotFoundError(split.file.url)
        fields = [schema.fields[index] for index in wanted]
        values = {"path": split.file.url, "modificationTime": int(entry.modified * 1000) * 1000, "length": entry.size}
        if any(field.name == "content" for field in fields):
            if entry.size > _LARGEST:
                raise SparkRuntimeException(f"[FAILED_READ_FILE] {split.file.url} is over 2 GB, which no value can be.")
            current_task().metrics["input_bytes"] += entry.size
            values["content"] = split.file.read_bytes()
        if entry.size:
            yield batch_of([pa.array([values[field.name]], arrow_type(field.dataType)) for field in fields], 1)
