"""Files as a source. Directories such as `year=2024` add columns, by which a filter can skip whole files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.core.errors import InputError
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.errors import AnalysisException
from engine.sql.execution.expression_sql import to_sql
from engine.sql.execution.rdds import Batches, BatchRDD, RowGroups, ScanRDD
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Constant
from engine.sql.sources.formats import Format
from engine.sql.sources.listing import Listing, PartitionedFile
from engine.sql.sources.options import Options
from engine.sql.sources.parquet_footers import Footers
from engine.sql.sources.source import Predicate, Source
from engine.sql.sources.statistics import ColumnStatistics, usual_width
from engine.sql.values import times
from engine.sql.values.layout import arrow_type, batch_of

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_COMPRESSION_RATIO = 4  # a guess, for the size of a compressed file's rows
_INTEGER = r"[+-]?\d{1,18}"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_DATE = r"\d{4}-\d\d-\d\d"
_TIMESTAMP = rf"{_DATE}( \d\d:\d\d:\d\d(\.\d+)?)?"


class Files(Source):
    """Its columns are those that the files hold, and then those that their directories give."""

    def __init__(
        self,
        session: SparkSession,
        paths: Sequence[str],
        file_format: Format,
        options: Options,
        schema: t.StructType | None,
    ) -> None:
        self._format = file_format
        self._listing = Listing(session, paths, options, file_format.is_splittable)
        options.check_unused()
        files = self._listing.files
        if schema is None and not files:
            raise AnalysisException(
                f"[UNABLE_TO_INFER_SCHEMA] There is no file in {', '.join(paths)} to tell the columns from."
            )
        partition_columns = _partition_columns(files, schema)
        _cast_partition_values(files, partition_columns)
        if schema is None:
            schema = file_format.infer(self._listing)
        partition_names = {name.lower() for name in partition_columns.names}
        self._file_schema = t.StructType([field for field in schema if field.name.lower() not in partition_names])
        file_format.check(self._file_schema)

        self.schema = t.StructType([*self._file_schema, *partition_columns]).toNullable()
        self.size = sum(map(self._estimated_size, files))
        self.files = [file.split.file.url.replace("file:", "file://", 1) for file in files]
        first_names = [os.path.basename(path.rstrip("/")) for path in paths[:3]]
        self.description = f"{file_format.name} {', '.join(first_names)}"
        self._statistics: dict[int, ColumnStatistics] = {}
        self.takes_predicates = bool(partition_columns) or file_format.takes_predicates

    def _estimated_size(self, file: PartitionedFile) -> int:
        return file.split.end * (_COMPRESSION_RATIO if file.split.file.compression else self._format.expansion)

    @cached_property
    def _footers(self) -> Footers | None:
        return self._format.footers([file.split for file in self._listing.files])

    def row_count(self) -> float:
        return self._footers.rows if self._footers else super().row_count()

    def column_statistics(self, index: int) -> ColumnStatistics:
        if index not in self._statistics:
            field = self.schema.fields[index]
            if self.skips_by(field.name):
                values = {file.values[field.name] for file in self._listing.files}
                self._statistics[index] = ColumnStatistics(usual_width(field.dataType), len(values))
            elif self._footers and isinstance(field.dataType, t.AtomicType):
                self._statistics[index] = self._footers.column_statistics(field)
            else:
                self._statistics[index] = super().column_statistics(index)
        return self._statistics[index]

    def skips_by(self, column: str) -> bool:
        return column not in self._file_schema.names

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        files = [file for file in self._listing.files if _may_match(file, predicates)]
        if len(files) < len(self._listing.files):
            operator += f"; {len(files):,} of {len(self._listing.files):,} files"
        read = partial(_read, self._format, self._file_schema, self.schema, wanted, predicates)
        locate = partial(_locate, self._format, self._file_schema, self.schema, wanted, predicates)
        return ScanRDD(self._listing.partitions(files), read, operator, locate)


def _partition_columns(files: Sequence[PartitionedFile], given: t.StructType | None) -> t.StructType:
    given_types = {field.name.lower(): field.dataType for field in given or ()}
    columns = t.StructType()
    if files:
        for name in files[0].values:
            columns.add(name, given_types.get(name.lower()) or _inferred_type(_texts_of(files, name)))
    return columns


def _texts_of(files: Sequence[PartitionedFile], column: str) -> set[str]:
    return {file.values[column] for file in files} - {None}


def _inferred_type(texts: set[str]) -> t.DataType:
    def all_match(pattern: str) -> bool:
        return all(re.fullmatch(pattern, text) for text in texts)

    if not texts:
        return t.NULL
    if all_match(_INTEGER):
        return t.INT if all(abs(int(text)) < 2**31 for text in texts) else t.LONG
    if all_match(_NUMBER):
        return t.DOUBLE
    if all_match(_TIMESTAMP) and all(times.parse_timestamp(session_zone(), text) for text in texts):
        return t.DATE if all_match(_DATE) else t.TIMESTAMP
    return t.STRING


def _cast_partition_values(files: Sequence[PartitionedFile], columns: t.StructType) -> None:
    """Replace the texts from the directories' names with values of the columns' types."""
    for field in columns:
        values = {text: b.value_of(cast(b.literal(text), field.dataType)) for text in _texts_of(files, field.name)}
        for file in files:
            file.values[field.name] = values.get(file.values[field.name])


def _may_match(file: PartitionedFile, predicates: Sequence[Predicate]) -> bool:
    for predicate in predicates:
        if predicate.column in file.values:
            value = file.values[predicate.column]
            if not predicate.admits(low=value, high=value):
                return False
    return True


def _read(
    file_format: Format,
    file_schema: t.StructType,
    schema: t.StructType,
    wanted: list[int],
    predicates: Sequence[Predicate],
    files: list[PartitionedFile],
) -> Batches:
    in_files = [index for index in wanted if index < len(file_schema)]
    in_directories = [schema.fields[index] for index in wanted[len(in_files) :]]
    for split, values in files:
        constants = [pa.scalar(values[field.name], arrow_type(field.dataType)) for field in in_directories]
        try:
            for batch in file_format.read(split, file_schema, in_files, predicates):
                repeated = [pa.repeat(constant, len(batch)) for constant in constants]
                yield batch_of([*batch.columns[: len(in_files)], *repeated], len(batch))
        except FileNotFoundError:
            raise InputError(
                f"[FAILED_READ_FILE.FILE_NOT_EXIST] {split.file.url} has gone since it was listed. Read it again."
            ) from None


def _locate(
    file_format: Format,
    file_schema: t.StructType,
    schema: t.StructType,
    wanted: list[int],
    predicates: Sequence[Predicate],
    files: list[PartitionedFile],
) -> Iterator[pa.Table | RowGroups]:
    """As `_read`, but what DuckDB can read by itself is left unread."""
    in_files = [index for index in wanted if index < len(file_schema)]
    in_directories = [schema.fields[index] for index in wanted[len(in_files) :]]
    for file in files:
        located = file_format.locate(file.split, file_schema, in_files, predicates)
        if located is None:
            yield from _read(file_format, file_schema, schema, wanted, predicates, [file])
            continue
        constants = [to_sql(Constant(file.values[field.name], field.dataType)) for field in in_directories]
        for row_groups in located:
            yield replace(row_groups, values=[*row_groups.values, *constants])
