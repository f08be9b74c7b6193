"""Files as a source. Directories such as `year=2024` add columns, by which a filter can skip whole files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

import pyarrow as pa

from engine.core.errors import InputError
from engine.io.filesystem import Location, Split
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.errors import AnalysisException
from engine.sql.execution.expression_sql import to_sql
from engine.sql.execution.rdds import Batches, BatchRDD, RowGroups, ScanRDD
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Constant
from engine.sql.sources.formats import Format
from engine.sql.sources.listing import Listing, PartitionedFile, files_at
from engine.sql.sources.options import Options
from engine.sql.sources.parquet_footers import Footers
from engine.sql.sources.source import FILE_FACTS, Predicate, Source
from engine.sql.sources.statistics import ColumnStatistics, usual_width
from engine.sql.values import times
from engine.sql.values.layout import arrow_type, batch_of

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

T = TypeVar("T")
_COMPRESSION_RATIO = 4  # a guess, for the size of a compressed file's rows
_FACTS = "facts/of/the/file"  # a column that no directory can name
_INTEGER = r"[+-]?\d{1,18}"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_DATE = r"\d{4}-\d\d-\d\d"
_TIMESTAMP = rf"{_DATE}( \d\d:\d\d:\d\d(\.\d+)?)?"


def files_source(
    session: SparkSession, paths: Sequence[str], file_format: Format, options: Options, schema: t.StructType | None
) -> Files:
    """Its columns are those that the files hold, and then those that their directories give."""
    listing = Listing(session, files_at(session, paths, options), file_format.is_splittable)
    options.check_unused()
    if schema is None and not listing.files:
        raise AnalysisException(
            f"[UNABLE_TO_INFER_SCHEMA] There is no file in {', '.join(paths)} to tell the columns from."
        )
    partition_columns = partition_columns_of(listing.files, schema)
    cast_partition_values(listing.files, partition_columns)
    if schema is None:
        schema = file_format.infer(listing)
    partition_names = {name.lower() for name in partition_columns.names}
    in_files = [field for field in schema if field.name.lower() not in partition_names]
    first_names = [os.path.basename(path.rstrip("/")) for path in paths[:3]]
    schema = t.StructType([*in_files, *partition_columns]).toNullable()
    return Files(listing, file_format, schema, partition_columns.names, f"{file_format.name} {', '.join(first_names)}")


class Files(Source):
    def __init__(
        self, listing: Listing, file_format: Format, schema: t.StructType, partition_by: Sequence[str], description: str
    ) -> None:
        """Each file comes with its values for the columns in `partition_by`, and holds the others."""
        self._listing = listing
        self._format = file_format
        self._partition_by = partition_by
        file_format.check(t.StructType([field for field in schema if field.name not in partition_by]))
        self.schema = schema
        self.size = sum(map(self._estimated_size, listing.files))
        self.files = [file.split.file.url.replace("file:", "file://", 1) for file in listing.files]
        self.description = description
        self._statistics: dict[int, ColumnStatistics] = {}
        self.takes_predicates = bool(partition_by) or file_format.takes_predicates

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
        return column in self._partition_by

    def with_file_facts(self) -> Source:
        extended = copy(self)
        extended.schema = t.StructType([*self.schema, t.StructField(_FACTS, FILE_FACTS)])
        return extended

    def partitions(self) -> dict[str, dict[str, Any]]:
        return {file.split.file.parent.url: file.values for file in self._listing.files if file.values}

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        files = [file for file in self._listing.files if _may_match(file, predicates)]
        if len(files) < len(self._listing.files):
            operator += f"; {len(files):,} of {len(self._listing.files):,} files"
        reader = _Reader(self._format, self.schema, [*self._partition_by, _FACTS], wanted, predicates)
        return ScanRDD(self._listing.partitions(files), reader.read, operator, reader.locate)


def partition_columns_of(files: Sequence[PartitionedFile], given: t.StructType | None) -> t.StructType:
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


def cast_partition_values(files: Sequence[PartitionedFile], columns: t.StructType) -> None:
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


def file_path(file: Location) -> str:
    """As `_metadata` gives it."""
    return quote(file.url, safe="/:=@&+$,;!*'()~")


def _facts_of(split: Split) -> tuple[object, ...]:
    entry = split.file.entry()
    size, modified = (entry.size, entry.modified) if entry else (0, 0)
    url = file_path(split.file)
    return url, url.rpartition("/")[2], size, split.start, split.end - split.start, int(modified * 1000) * 1000


class _Reader:
    """What a task does. The columns whose names are `beside` the files are the same for all of a split's rows."""

    def __init__(
        self,
        file_format: Format,
        schema: t.StructType,
        beside: list[str],
        wanted: list[int],
        predicates: Sequence[Predicate],
    ) -> None:
        in_files = [index for index, field in enumerate(schema) if field.name not in beside]
        self._format = file_format
        self._predicates = predicates
        self._file_schema = t.StructType([schema.fields[index] for index in in_files])
        places = {index: place for place, index in enumerate(in_files)}
        self._wanted_in_files = [places[index] for index in wanted if index in places]
        self._wanted_beside = {at: schema.fields[index] for at, index in enumerate(wanted) if index not in places}
        self._wants_facts = any(field.name == _FACTS for field in self._wanted_beside.values())

    def _in_order(self, from_file: Sequence[T], beside: Sequence[T]) -> list[T]:
        columns = list(from_file[: len(self._wanted_in_files)])
        for position, column in zip(self._wanted_beside, beside):
            columns.insert(position, column)
        return columns

    def read(self, files: list[PartitionedFile]) -> Batches:
        for split, values in files:
            if self._wants_facts:
                values = values | {_FACTS: _facts_of(split)}
            fields = self._wanted_beside.values()
            constants = [pa.scalar(values[field.name], arrow_type(field.dataType)) for field in fields]
            try:
                for batch in self._format.read(split, self._file_schema, self._wanted_in_files, self._predicates):
                    repeated = [pa.repeat(constant, len(batch)) for constant in constants]
                    yield batch_of(self._in_order(batch.columns, repeated), len(batch))
            except FileNotFoundError:
                raise InputError(
                    f"[FAILED_READ_FILE.FILE_NOT_EXIST] {split.file.url} has gone since it was listed. Read it again."
                ) from None

    def locate(self, files: list[PartitionedFile]) -> Iterator[pa.Table | RowGroups]:
        """As `read`, but what DuckDB can read by itself is left unread."""
        for file in files:
            located = None
            if not self._wants_facts:
                located = self._format.locate(file.split, self._file_schema, self._wanted_in_files, self._predicates)
            if located is None:
                yield from self.read([file])
                continue
            constants = [
                to_sql(Constant(file.values[each.name], each.dataType)) for each in self._wanted_beside.values()
            ]
            for row_groups in located:
                yield replace(row_groups, values=self._in_order(row_groups.values, constants))
