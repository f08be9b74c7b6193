"""Sources that are not files: the driver's own rows, a range of numbers, an RDD, and a cached DataFrame."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.units import MB
from engine.lineage.node import LineageNode
from engine.lineage.sources import even_share
from engine.sql import types as t
from engine.sql.execution.rdds import Batches, BatchRDD, MapBatchesRDD, ScanRDD
from engine.sql.sources.source import Predicate, Source
from engine.sql.sources.statistics import ColumnStatistics
from engine.sql.values.batch_sizes import BATCH_ROWS
from engine.sql.values.conversion import to_batch
from engine.sql.values.layout import batch_of, chosen_columns, from_bytes, from_numpy, to_bytes

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.sql.session import SparkSession


class Records(Source):
    """An RDD whose records `convert(wanted, partition, records)` turns into batches."""

    def __init__(
        self, node: LineageNode, schema: t.StructType, description: str, convert: Callable[..., Batches]
    ) -> None:
        self._node = node
        self._convert = convert
        self.schema = schema
        self.description = description
        self.size = math.inf
        self.rows: float | None = None

    def row_count(self) -> float:
        return super().row_count() if self.rows is None else self.rows

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        if not self._node.num_partitions:
            return ScanRDD([], list, operator)
        return MapBatchesRDD(self._node, partial(self._convert, wanted), operator)


def from_rows(schema: t.StructType, wanted: list[int], partition: int, rows: Iterator[Any]) -> Batches:
    """Batches start small, since `take` may want no more and a row may be huge."""
    count = 256
    while part := list(islice(rows, count)):
        batch = to_batch(part, schema, wanted)
        yield batch
        rows_in_4_mb = count * 4 * MB // (1 + batch.nbytes)
        count = max(1, min(8 * count, 32_768, rows_in_4_mb))


def from_batches(wanted: list[int], partition: int, records: Iterator[pa.Table | bytes]) -> Batches:
    for record in records:
        yield chosen_columns(wanted, from_bytes(record) if isinstance(record, bytes) else record)


def local_table(context: SparkContext, table: pa.Table, schema: t.StructType) -> Source:
    """Rows that the driver holds, shared evenly among the default number of partitions."""
    slices = context.defaultParallelism
    shares = (even_share(len(table), slices, index) for index in range(slices))
    node = context.parallelize([to_bytes(table[share.start : share.stop]) for share in shares], slices).node
    source = Records(node, schema, f"{len(table):,} rows from the driver", from_batches)
    source.size, source.rows = table.nbytes, len(table)
    source.is_on_driver = True
    return source


class Range(Source):
    def __init__(self, numbers: range, partitions: int, description: str = "") -> None:
        self._numbers = numbers
        self._partitions = partitions
        self.schema = t.StructType().add("id", t.LONG, False)
        self.description = description or str(numbers)
        self.size = 8 * len(numbers)

    @property
    def identity(self) -> Hashable:
        return self._numbers, self._partitions

    def column_statistics(self, index: int) -> ColumnStatistics:
        count = len(self._numbers)
        low, high = sorted([self._numbers.start, self._numbers.stop])
        return ColumnStatistics(8, count, low, high, count)

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        shares = (even_share(len(self._numbers), self._partitions, index) for index in range(self._partitions))
        ranges = [self._numbers[share.start : share.stop] for share in shares]
        return ScanRDD(ranges, partial(_range_batches, wanted), operator)


def _range_batches(wanted: list[int], numbers: range) -> Batches:
    for start in range(0, len(numbers), BATCH_ROWS):
        part = numbers[start : start + BATCH_ROWS]
        ids = part.start + part.step * np.arange(len(part), dtype=np.int64)
        yield chosen_columns(wanted, batch_of([from_numpy(ids)]))


class PlannedRDD(NamedTuple):
    """A query's last RDD, with an estimate of what it holds."""

    node: LineageNode
    rows: float
    size: float


class Cached(Source):
    """A DataFrame's persisted RDD. Planning it may run stages, so that waits until a query that uses it is run."""

    description = "cache"

    def __init__(self, schema: t.StructType, outline: Callable[[], PlannedRDD]) -> None:
        self.schema = schema
        self.persisted: PlannedRDD | None = None
        self._outline = cache(outline)  # what `explain` goes by until then

    @property
    def _planned(self) -> PlannedRDD:
        return self.persisted or self._outline()

    @property
    def size(self) -> float:  # type: ignore[override]
        return self._planned.size

    def row_count(self) -> float:
        return self._planned.rows

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        return MapBatchesRDD(self._planned.node, partial(from_batches, wanted), operator)
