"""Parquet and ORC. Only the wanted columns are read, and of Parquet only the row groups that a filter may match."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, SparkRuntimeException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.formats import Format, Write
from engine.sql.sources.listing import Listing
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate
from engine.sql.values import interchange
from engine.sql.values.batch_sizes import UNMEASURED_ROWS, row_bytes, rows_that_fit
from engine.sql.values.layout import arrow_type, batch_of, empty_batch

if TYPE_CHECKING:  # each is imported where it is used, since it is slow to import
    from pyarrow import orc, parquet

SPARKS_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"  # the key under which Spark keeps a file's schema


class Columnar(Format):
    expansion = 3
    takes_predicates = True

    def __init__(self, options: Options, codecs: Sequence[str]) -> None:
        """The first of the codecs is the default."""
        self._codec = options.choice("compression", [*codecs, "none", "uncompressed"], codecs[0])
        self._merges_schemas = options.flag("mergeSchema")
        self.extension = f".{self._codec}.{self.name}" if self._codec in codecs else f".{self.name}"

    def _open(self, file: IO[bytes]) -> tuple[Any, pa.Schema]:
        """Arrow's reader for the format, and the file's columns."""
        raise NotImplementedError

    def _record_batches(
        self, reader: Any, split: Split, names: list[str], predicates: Sequence[Predicate]
    ) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    @contextmanager
    def _reading(self, split: Split) -> Iterator[tuple[Any, pa.Schema]]:
        with split.file.open() as file:
            try:
                yield self._open(file)
            except (pa.ArrowInvalid, pa.ArrowCapacityError, OSError) as error:
                raise SparkRuntimeException(
                    f"[FAILED_READ_FILE] {split.file.url} cannot be read as {type(self).__name__}: {error}"
                ) from None

    def _schema_of(self, split: Split) -> t.StructType:
        with self._reading(split) as (_, arrow_schema):
            if written := (arrow_schema.metadata or {}).get(SPARKS_SCHEMA):
                return as_schema(t.from_json(json.loads(written)))
            return as_schema(interchange.spark_type(pa.struct(list(arrow_schema)), naive=t.TIMESTAMP_NTZ))

    def infer(self, listing: Listing) -> t.StructType:
        schemas = listing.run(self._schema_of) if self._merges_schemas else [self._schema_of(listing.files[0].split)]
        fields: dict[str, t.StructField] = {}
        for schema in schemas:
            for field in schema:
                first = fields.setdefault(field.name, field)
                if first.dataType.simpleString() != field.dataType.simpleString():
                    raise AnalysisException(
                        f"[CANNOT_MERGE_SCHEMAS] `{field.name}` has different types in different files."
                    )
        return t.StructType(list(fields.values()))

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        """Columns are matched by name, in any case. One that the file lacks is NULL."""
        fields = [schema.fields[index] for index in wanted]
        with self._reading(split) as (reader, file_schema):
            names_in_file = {name.lower(): name for name in file_schema.names}
            names = [names_in_file.get(field.name.lower()) for field in fields]
            for part in self._record_batches(reader, split, [name for name in names if name], predicates):
                columns = [
                    interchange.imported(part[name], field) if name else pa.nulls(len(part), arrow_type(field.dataType))
                    for field, name in zip(fields, names)
                ]
                yield batch_of(columns, len(part))


def _empty_table(schema: t.StructType) -> pa.Table:
    return interchange.exported(empty_batch([field.dataType for field in schema]), schema)


class Parquet(Columnar):
    def __init__(self, options: Options) -> None:
        super().__init__(options, ["snappy", "gzip", "zstd", "lz4", "brotli"])

    def _open(self, file: IO[bytes]) -> tuple[parquet.ParquetFile, pa.Schema]:
        from pyarrow import parquet

        reader = parquet.ParquetFile(file, arrow_extensions_enabled=False)
        return reader, reader.schema_arrow

    def _record_batches(
        self, reader: parquet.ParquetFile, split: Split, names: list[str], predicates: Sequence[Predicate]
    ) -> Iterator[pa.RecordBatch]:
        """A row group belongs to the split in which it starts."""
        for index in range(reader.num_row_groups):
            group = reader.metadata.row_group(index)
            chunks = [group.column(column) for column in range(group.num_columns)]
            start = chunks[0].data_page_offset if chunks else 0
            if not split.start <= start < split.end or not _may_match(chunks, predicates):
                continue
            wanted = [chunk for chunk in chunks if chunk.path_in_schema.partition(".")[0] in names]
            current_task().metrics["input_bytes"] += sum(chunk.total_compressed_size for chunk in wanted)
            stored_row_bytes = sum(chunk.total_uncompressed_size for chunk in wanted) / max(1, group.num_rows)
            yield from _row_group(reader, index, names, stored_row_bytes)

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        from pyarrow import parquet

        arrow_schema = _empty_table(schema).schema.with_metadata({SPARKS_SCHEMA: schema.json()})
        codec = "none" if self._codec == "uncompressed" else self._codec
        with parquet.ParquetWriter(file, arrow_schema, compression=codec) as writer:
            yield lambda batch: writer.write_table(interchange.exported(batch, schema))


def _row_group(
    reader: parquet.ParquetFile, index: int, names: list[str], stored_row_bytes: float
) -> Iterator[pa.RecordBatch]:
    """A long value that repeats is stored once, so rows are also measured as they are read."""
    first_rows = min(UNMEASURED_ROWS, rows_that_fit(stored_row_bytes))
    for part in reader.iter_batches(first_rows, [index], names, use_threads=False):
        reader.reader.set_batch_size(rows_that_fit(max(stored_row_bytes, row_bytes(part))))
        yield part


def _may_match(chunks: list[parquet.ColumnChunkMetaData], predicates: Sequence[Predicate]) -> bool:
    """Whether a row group may have a row that passes, to judge by the least and greatest value of each column."""
    if not predicates:
        return True
    by_column = {chunk.path_in_schema: chunk.statistics for chunk in chunks}
    for predicate in predicates:
        statistics = by_column.get(predicate.column)
        if statistics is None or not statistics.has_min_max:
            continue
        value = predicate.values[0]
        is_comparable = not isinstance(value, datetime) and type(statistics.min) is type(value)
        if is_comparable and not predicate.admits(statistics.min, statistics.max):
            return False
    return True


class Orc(Columnar):
    is_splittable = False

    def __init__(self, options: Options) -> None:
        super().__init__(options, ["zstd", "snappy", "zlib", "lz4"])

    def _open(self, file: IO[bytes]) -> tuple[orc.ORCFile, pa.Schema]:
        from pyarrow import orc

        reader = orc.ORCFile(file)
        return reader, reader.schema

    def _record_batches(
        self, reader: orc.ORCFile, split: Split, names: list[str], predicates: Sequence[Predicate]
    ) -> Iterator[pa.RecordBatch]:
        current_task().metrics["input_bytes"] += split.end
        names = names or reader.schema.names[:1]  # some column must be read, to count the rows
        return (reader.read_stripe(index, names) for index in range(reader.nstripes))

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        from pyarrow import orc

        codec = "uncompressed" if self._codec == "none" else self._codec
        with orc.ORCWriter(file, compression=codec) as writer:
            writer.write(_empty_table(schema))  # so that a file of no rows has its columns too
            yield lambda batch: writer.write(interchange.exported(batch, schema))
