"""The sinks that are the program's own functions, and the one that keeps nothing."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.lineage.taskcontext import current_task
from engine.sql.errors import PySparkTypeError
from engine.sql.row import Row
from engine.sql.streaming.batches import read_all
from engine.sql.streaming.sinks.sink import UNCOUNTED, StreamSink

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


class ForeachBatchSink(StreamSink):
    description = "foreachBatch"

    def __init__(self, function: Callable[[DataFrame, int], object]) -> None:
        self._function = function

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        self._function(rows, batch)
        return UNCOUNTED


class ForeachSink(StreamSink):
    description = "foreach"

    def __init__(self, writer: Any) -> None:
        if not callable(writer) and not callable(getattr(writer, "process", None)):
            raise PySparkTypeError("[NOT_CALLABLE] foreach takes a function, or an object with the method process.")
        self._writer = writer

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        if callable(self._writer):
            rows.foreach(self._writer)
        else:
            rows.foreachPartition(partial(_open_process_and_close, self._writer, batch))
        return UNCOUNTED


def _open_process_and_close(original: Any, batch: int, rows: Iterator[Row]) -> None:
    writer = copy.deepcopy(original)  # a runner may give the same closure several partitions
    failure = None
    try:
        if not hasattr(writer, "open") or writer.open(current_task().partition, batch):
            for row in rows:
                writer.process(row)
    except Exception as error:
        failure = error
        raise
    finally:
        if hasattr(writer, "close"):
            writer.close(failure)


class NoopSink(StreamSink):
    description = "noop"

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        return sum(rows._query().run(read_all))
