"""Rows that are made up, for trying things: a count, and the time at which each was due."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.io.filesystem import Location
from engine.lineage.sources import even_share
from engine.sql import types as t
from engine.sql.errors import IllegalArgumentException
from engine.sql.execution.rdds import Batches
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source
from engine.sql.streaming.sources.source import Splits, StreamSource
from engine.sql.values.batch_sizes import BATCH_ROWS
from engine.sql.values.layout import batch_of, chosen_columns, from_numpy

SCHEMA = t.StructType().add("timestamp", t.TIMESTAMP).add("value", t.LONG)


def _positive(options: Options, name: str, default: int) -> int:
    number = options.number(name, default)
    if number < 1:
        raise IllegalArgumentException(f"The option {name} must be given a positive number.")
    return number


class Rate(StreamSource):
    """So many rows a second. An offset is `[when the query first started, in milliseconds; seconds since then]`."""

    kind = "rate"
    schema = SCHEMA

    def __init__(self, options: Options, slots: int) -> None:
        self._rate = _positive(options, "rowsPerSecond", 1)
        self._partitions = _positive(options, "numPartitions", slots)
        self.description = f"rate, {self._rate:,} a second"

    def open(self, directory: Location) -> list[int]:
        return [int(time.time() * 1000), 0]

    def latest(self, start: list[int]) -> list[int]:
        began, seconds = start
        return [began, max(seconds, int(time.time() - began / 1000))]

    def rows(self, start: list[int], end: list[int]) -> Source:
        values = range(start[1] * self._rate, end[1] * self._rate)
        return _counting(self, values, self._partitions, start[0], 1000 / self._rate)


class RateByBatch(StreamSource):
    """So many rows in each batch, however long that takes. An offset is a number of batches."""

    kind = "rate-micro-batch"
    schema = SCHEMA

    def __init__(self, options: Options, slots: int) -> None:
        self._count = _positive(options, "rowsPerBatch", 0)
        self._partitions = _positive(options, "numPartitions", slots)
        self._first_time = options.number("startTimestamp")
        self._step = options.number("advanceMillisPerBatch", 1000)
        self.description = f"rate, {self._count:,} a batch"

    def open(self, directory: Location) -> int:
        return 0

    def latest(self, start: int) -> int:
        return start + 1

    def rows(self, start: int, end: int) -> Source:
        values = range(start * self._count, end * self._count)
        return _counting(self, values, self._partitions, self._first_time + start * self._step, 0)


def _counting(source: StreamSource, values: range, partitions: int, time_of_zero: int, gap: float) -> Source:
    shares: list[Any] = [even_share(len(values), partitions, index) for index in range(partitions)]
    splits = [values[share.start : share.stop] for share in shares]
    return Splits(SCHEMA, source.description, splits, partial(_batches, time_of_zero, gap), len(values))


def _batches(time_of_zero: int, gap: float, wanted: list[int], values: range) -> Batches:
    for start in range(values.start, values.stop, BATCH_ROWS):
        numbers = np.arange(start, min(start + BATCH_ROWS, values.stop))
        milliseconds = time_of_zero + np.round(numbers * gap).astype(np.int64)
        times = from_numpy(milliseconds * 1000).view(pa.timestamp("us"))
        yield chosen_columns(wanted, batch_of([times, from_numpy(numbers)]))
