"""The sinks that bring their rows to the driver, for trying things: the console, and a table in memory."""

from __future__ import annotations

import math
import sys
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.sql import types as t
from engine.sql.execution.rdds import BatchRDD
from engine.sql.frame.display import as_table
from engine.sql.plan.nodes import Scan
from engine.sql.sources.memory import local_table
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate, Source
from engine.sql.streaming.sinks.sink import StreamSink
from engine.sql.values.layout import empty_batch

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.session import SparkSession

_RULE = "-" * 43


class ConsoleSink(StreamSink):
    description = "console"

    def __init__(self, options: Options) -> None:
        self._row_count = options.number("numRows", 20)
        self._width = 20 if options.flag("truncate", True) else 0

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        collected = rows._query().collect()
        session = rows.sparkSession
        shown = session._scanning(local_table(session.sparkContext, collected[: self._row_count + 1], rows.schema))
        # As in Spark, it stays out of what another thread is capturing with `redirect_stdout`. But a notebook gets it.
        console = sys.stdout if "IPython" in sys.modules else sys.__stdout__
        table = as_table(shown, self._row_count, self._width)
        print(f"{_RULE}\nBatch: {batch}\n{_RULE}\n{table}", file=console, flush=True)
        return len(collected)


class _GrowingTable(Source):
    """Each query of it reads the rows that it has by then."""

    size = math.inf

    def __init__(self, name: str, schema: t.StructType) -> None:
        self.description = f"the results of the stream {name}"
        self.schema = schema
        self.rows = empty_batch([field.dataType for field in schema])

    @property
    def identity(self) -> Hashable:
        return self, id(self.rows)

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        return local_table(session.sparkContext, self.rows, self.schema).rdd(session, wanted, predicates, operator)


class MemorySink(StreamSink):
    description = "memory"

    def __init__(self, frame: DataFrame, name: str, output_mode: str) -> None:
        self._session = frame.sparkSession
        self._name = name
        self._replaces = output_mode == "complete"
        self._table = _GrowingTable(name, frame.schema)

    def open(self) -> None:
        self._session.catalog.tables.add_view(self._name, Scan.of(self._table), "session", replaces=True)

    def write(self, query_id: str, batch: int, rows: DataFrame) -> int:
        collected = rows._query().collect()
        earlier = [] if self._replaces else [self._table.rows.cast(collected.schema)]
        self._table.rows = pa.concat_tables([*earlier, collected])
        self._table.size = self._table.rows.nbytes
        return len(collected)
