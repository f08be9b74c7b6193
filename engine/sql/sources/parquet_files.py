"""Parquet. Only the row groups that a filter may match are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, TYPE_CHECKING

import pyarrow as pa

from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.execution.rdds import RowGroups
from engine.sql.sources.columnar import SPARKS_SCHEMA, Columnar, empty_table
from engine.sql.sources.formats import Write
from engine.sql.sources.options import Options
from engine.sql.sources.parquet_footers import Footers, spread, value_length
from engine.sql.sources.source import Predicate
from engine.sql.sources.statistics import usual_width
from engine.sql.values import interchange
from engine.sql.values.batch_sizes import UNMEASURED_ROWS, row_bytes, rows_that_fit
from engine.sql.values.layout import duckdb_type

if TYPE_CHECKING:  # it is imported where it is used, since it is slow to import
    from pyarrow import parquet

_FOOTERS_READ = 4  # by the driver, for its estimates
_FEWEST_ROWS_FOR_DUCKDB = 10_000  # it takes longer to open a file than Arrow takes to read fewer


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
        for index, rows, chunks in _row_groups_to_read(reader.metadata, split, names, predicates):
            stored_row_bytes = sum(chunk.total_uncompressed_size for chunk in chunks) / max(1, len(rows))
            yield from _row_group(reader, index, names, stored_row_bytes)

    def locate(
        self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]
    ) -> list[RowGroups] | None:
        entry = split.file.entry() if split.file.is_local and not split.file.compression else None
        if entry is None:
            return None
        fields = [schema.fields[index] for index in wanted]
        with self._reading(split) as (reader, file_schema):
            footer = reader.metadata
        values = _values_in_duckdb(fields, file_schema)
        if values is None or footer.num_rows < _FEWEST_ROWS_FOR_DUCKDB:
            return None
        wanted_names = {field.name.lower() for field in fields}
        names = [name for name in file_schema.names if name.lower() in wanted_names]
        fixed_width = sum(usual_width(field.dataType) for field in fields if field.dataType != t.STRING)
        located = []
        for _, rows, chunks in _row_groups_to_read(footer, split, names, predicates):
            text_width = sum(value_length(chunk) for chunk in chunks if chunk.physical_type == "BYTE_ARRAY")
            size = round(len(rows) * max(1, fixed_width + text_width))
            located.append(RowGroups(split.file, entry.size, entry.modified, len(file_schema), rows, values, size))
        return located

    def footers(self, files: Sequence[Split]) -> Footers | None:
        sample = [files[index] for index in spread(len(files), _FOOTERS_READ)]
        footers = []
        try:
            for split in sample:
                with self._reading(split) as (reader, _):
                    footers.append(reader.metadata)
        except (OSError, SparkRuntimeException):  # the task that has to read it will say so
            return None
        sampled_size = sum(split.end for split in sample)
        return Footers(footers, sampled_size / sum(split.end for split in files)) if sampled_size else None

    @contextmanager
    def writing(self, file: IO[bytes], schema: t.StructType) -> Iterator[Write]:
        from pyarrow import parquet

        arrow_schema = empty_table(schema).schema.with_metadata({SPARKS_SCHEMA: schema.json()})
        codec = "none" if self._codec == "uncompressed" else self._codec
        with parquet.ParquetWriter(file, arrow_schema, compression=codec) as writer:
            yield lambda batch: writer.write_table(interchange.exported(batch, schema))


def _row_groups_to_read(
    footer: parquet.FileMetaData, split: Split, names: list[str], predicates: Sequence[Predicate]
) -> Iterator[tuple[int, range, list[parquet.ColumnChunkMetaData]]]:
    """Each with its index, its rows and the chunks of the named columns. It belongs to the split in which it starts."""
    if not footer.num_row_groups:
        return
    # Not from `footer.schema`, which makes a cycle of references. A large footer would then long outlive its task.
    paths = [footer.row_group(0).column(place).path_in_schema for place in range(footer.num_columns)]
    tested = {predicate.column for predicate in predicates}
    wanted_places = [place for place, path in enumerate(paths) if path in names or path.partition(".")[0] in names]
    tested_places = [place for place, path in enumerate(paths) if path in tested]
    rows = range(0)
    for index in range(footer.num_row_groups):
        group = footer.row_group(index)
        rows = range(rows.stop, rows.stop + group.num_rows)
        start = group.column(0).data_page_offset if paths else 0
        if split.start <= start < split.end and _may_match(list(map(group.column, tested_places)), predicates):
            chunks = list(map(group.column, wanted_places))
            current_task().metrics["input_bytes"] += sum(chunk.total_compressed_size for chunk in chunks)
            yield index, rows, chunks


def _values_in_duckdb(fields: Sequence[t.StructField], file_schema: pa.Schema) -> list[str] | None:
    """None unless each is in the file with just its type, and that is one which DuckDB reads as Arrow does."""
    positions = {name.lower(): position for position, name in enumerate(file_schema.names)}
    if "file_row_number" in positions:  # it would hide DuckDB's column of that name
        return None
    values = []
    for field in fields:
        position = positions.get(field.name.lower())
        if position is None or not _is_read_alike(file_schema.types[position], field.dataType):
            return None
        value = f"make_timestamp(epoch_us(p{position}))" if field.dataType == t.TIMESTAMP else f"p{position}"
        values.append(f"CAST({value} AS {duckdb_type(field.dataType)})")
    return values


def _is_read_alike(stored: pa.DataType, kind: t.DataType) -> bool:
    if kind == t.STRING:
        return stored in (pa.string(), pa.large_string(), pa.string_view())
    if isinstance(kind, t.DecimalType):
        return pa.types.is_decimal(stored) and (stored.precision, stored.scale) == (kind.precision, kind.scale)
    is_plain = isinstance(kind, t.NumericType | t.BooleanType | t.DateType | t.TimestampType | t.TimestampNTZType)
    return is_plain and stored == interchange.public_type(kind)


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
