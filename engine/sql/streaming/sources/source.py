"""What a query asks of a source, and what stands for one in a plan."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.errors import IllegalArgumentException
from engine.sql.execution.rdds import Batches, BatchRDD, MapBatchesRDD, ScanRDD
from engine.sql.sources.options import Options
from engine.sql.sources.source import FILE_FACTS, Predicate, Source
from engine.sql.streaming.reports import Reports

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

Offset = Any  # how far a stream has been read, as JSON


class StreamSource(ABC):
    """A range of its offsets always gives the same rows, so a batch that was cut short can be run again."""

    kind: str  # for the checkpoint
    description: str
    schema: t.StructType

    @abstractmethod
    def open(self, directory: Location) -> Offset:
        """Give the offset at which a new query starts. The directory is the source's own, in the checkpoint."""

    @abstractmethod
    def latest(self, start: Offset) -> Offset:
        """The end of all that there is now."""

    def limited(self, start: Offset, latest: Offset) -> Offset:
        """The end of the next batch, if the options limit its size."""
        return latest

    @abstractmethod
    def rows(self, start: Offset, end: Offset) -> Source: ...

    def committed(self, end: Offset) -> None:  # noqa: B027 - few sources have anything to let go of
        """No rows before this will be asked for again."""

    def close(self) -> None:  # noqa: B027
        pass


def required(options: Options, name: str) -> str:
    text = options.text(name)
    if not text:
        raise IllegalArgumentException(f"The option {name} is needed.")
    return text


class StreamScan(Source):
    """Each query that is started makes a source of its own."""

    is_streaming = True
    size = math.inf

    def __init__(self, new_source: Callable[[], StreamSource], reads_files: bool) -> None:
        example = new_source()  # so that a wrong option is refused at once
        self.new_source = new_source
        self.schema = self.own_schema = example.schema
        self.description = example.description
        self._reads_files = reads_files

    def with_file_facts(self) -> Source | None:
        if not self._reads_files:
            return None
        extended = copy(self)
        extended.schema = t.StructType([*self.schema, t.StructField("_metadata", FILE_FACTS)])
        return extended

    def fitted(self, rows: Source) -> Source:
        """A batch's rows, with the columns that this has."""
        if self.schema is self.own_schema:
            return rows
        return rows.with_file_facts() or no_rows(self.schema, rows.description)


class Splits(Source):
    """Rows that tasks fetch or make: `read(wanted, split)` gives the batches of a split."""

    def __init__(
        self,
        schema: t.StructType,
        description: str,
        splits: Sequence[Any],
        read: Callable[[list[int], Any], Batches],
        row_count: int,
    ) -> None:
        self.schema = schema
        self.description = description
        self.size = 16 * len(schema) * row_count
        self._splits = splits
        self._read = read
        self._row_count = row_count

    def row_count(self) -> float:
        return self._row_count

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        return ScanRDD(self._splits, partial(self._read, wanted), operator)


def no_rows(schema: t.StructType, description: str) -> Source:
    return Splits(schema, description, [], lambda wanted, split: iter(()), 0)


class CountedRows(Source):
    def __init__(self, rows: Source, reports: Reports, number: int) -> None:
        self.schema = rows.schema
        self.description = rows.description
        self.size = rows.size
        self._rows = rows
        self._count = partial(_counted, reports, number)

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        return MapBatchesRDD(self._rows.rdd(session, wanted, (), operator), self._count, operator)


def _counted(reports: Reports, source: int, partition: int, batches: Batches) -> Batches:
    count = 0
    for batch in batches:
        count += len(batch)
        reports.measured("input rows", source, count)
        yield batch
