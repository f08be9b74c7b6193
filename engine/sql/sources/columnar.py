"""Parquet and ORC. Only the wanted columns are read, and of Parquet only the row groups that a filter may match."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any

import pyarrow as pa

from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.files import Listing
from engine.sql.sources.formats import Format, Write
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate
from engine.sql.values import interchange
from engine.sql.values.batch_sizes import UNMEASURED_ROWS, row_bytes, rows_that_fit
from engine.sql.values.layout import arrow_type, batch_of, empty_batch

SPARKS_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


class Columnar(Format):
    expansion = 3

    def __init__(self, options: Options, codecs: Sequence[str]) -> None:
        self._codec = options.choice("compression", [*codecs, "none", "uncompressed"], codecs[0])
        self._merges = options.flag("mergeSchema")
        self.extension = f".{self._codec}" * (self._codec in codecs) + f".{type(self).__name__.lower()}"

    def _opened(self, file: IO[bytes]) -> tuple[Any, pa.Schema]:
        raise NotImplementedError

    @contextmanager
    def _reading(self, split: Split) -> Iterator[tuple[Any, pa.Schema]]:
        with split.file.open() as file:
            try:
                yield self._opened(file)
            except (pa.ArrowInvalid, pa.ArrowCapacityError, OSError) as error:
                name = type(self).__name__
                raise SparkRuntimeException(
                    f"[FAILED_READ_FILE] {split.file.url} cannot be read as {name}: {error}"
                ) from None

    def _schema_of(self, split: Split) -> Any:
        with self._reading(split) as (_, schema):
            if written := (schema.metadata or {}).get(SPARKS_SCHEMA):
                return t.from_json(json.loads(written))
            return interchange.spark_type(pa.struct(list(schema)), naive=t.TIMESTAMP_NTZ)

    def infer(self, listing: Listing) -> t.StructType:
        fields: dict[str, t.StructField] = {}
        for schema in listing.run(self._schema_of) if self._merges else [self._schema_of(listing.files[0].split)]:
            for field in schema:
                if fields.setdefault(field.name, field).dataType.simpleString() != field.dataType.simpleString():
                    raise AnalysisException(
                        f"[CANNOT_MERGE_SCHEMAS] `{field.name}` has different types in different files."
                    )
        return t.StructType(list(fields.values()))

    def _parts(self, file: Any, split: Split, names: list[str], predicates: Sequence[Predicate]) -> Iterator[Any]:
        raise NotImplementedError

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        with self._reading(split) as (file, own):
            spelling = {name.lower(): name for name in own.names}
            fields = [(schema.fields[at], spelling.get(schema.fields[at].name.lower())) for at in wanted]
            for part in self._parts(file, split, [name for _, name in fields if name], predicates):
                columns = [
                    interchange.imported(part[name], it) if name else pa.nulls(len(part), arrow_type(it.dataType))
                    for it, name in fields
                ]
                yield batch_of(columns, len(part))


class Parquet(Columnar):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ["snappy", "gzip", "zstd", "lz4", "brotli"])

    def _opened(self, file: IO[bytes]) -> tuple[Any, pa.Schema]:
        from pyarrow import parquet

        return (reader := parquet.ParquetFile(file, arrow_extensions_enabled=False)), reader.schema_arrow

    def _parts(self, file: Any, split: Split, names: list[str], predicates: Sequence[Predicate]) -> Iterator[Any]:
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            chunks = [group.column(at) for at in range(group.num_columns)]
            if split.start <= (chunks[0].data_page_offset if chunks else 0) < split.end and _may_match(
                chunks, predicates
            ):
                wanted = [chunk for chunk in chunks if chunk.path_in_schema.partition(".")[0] in names]
                current_task().metrics["input_bytes"] += sum(chunk.total_compressed_size for chunk in wanted)
                stored = sum(chunk.total_uncompressed_size for chunk in wanted) / max(1, group.num_rows)
                yield from _row_group(file, index, names, stored)

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        from pyarrow import parquet

        public = interchange.exported(empty_batch([field.dataType for field in schema]), schema).schema
        codec = self._codec.replace("uncompressed", "none")
        with parquet.ParquetWriter(
            file, public.with_metadata({SPARKS_SCHEMA: schema.json()}), compression=codec
        ) as writer:
            yield lambda batch: writer.write_table(interchange.exported(batch, schema))


def _row_group(file: Any, index: int, names: list[str], stored_row_bytes: float) -> Iterator[pa.RecordBatch]:
    """A long value that repeats is stored once, so rows are also measured as they are read."""
    first_rows = min(UNMEASURED_ROWS, rows_that_fit(stored_row_bytes))
    for part in file.iter_batches(first_rows, [index], names, use_threads=False):
        file.reader.set_batch_size(rows_that_fit(max(stored_row_bytes, row_bytes(part))))
        yield part


def _may_match(chunks: list[Any], predicates: Sequence[Predicate]) -> bool:
    ranges: dict[str, Any] = {chunk.path_in_schema: chunk.statistics for chunk in chunks} if predicates else {}
    for predicate in predicates:
        known: Any = ranges.get(predicate.column)
        value = predicate.values[0]
        is_known = known is not None and known.has_min_max and not isinstance(value, datetime)
        if is_known and type(known.min) is type(value) and not predicate.admits(known.min, known.max):
            return False
    return True


class Orc(Columnar):
    is_splittable = False

    def __init__(self, options: Options) -> None:
        super().__init__(options, ["zstd", "snappy", "zlib", "lz4"])

    def _opened(self, file: IO[bytes]) -> tuple[Any, pa.Schema]:
        from pyarrow import orc

        return (reader := orc.ORCFile(file)), reader.schema

    def _parts(self, file: Any, split: Split, names: list[str], predicates: Sequence[Predicate]) -> Iterator[Any]:
        current_task().metrics["input_bytes"] += split.end
        return (file.read_stripe(index, names or file.schema.names[:1]) for index in range(file.nstripes))

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        from pyarrow import orc

        with orc.ORCWriter(file, compression=self._codec.replace("none", "uncompressed")) as writer:
            writer.write(interchange.exported(empty_batch([field.dataType for field in schema]), schema))
            yield lambda batch: writer.write(interchange.exported(batch, schema))
