"""`df.writeStream`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.core.unsupported import not_supported
from engine.sql.catalog.entries import stored_table
from engine.sql.column import flattened
from engine.sql.errors import AnalysisException, IllegalArgumentException, PySparkValueError
from engine.sql.frame.arguments import Names
from engine.sql.frame.streaming import microseconds_in
from engine.sql.sources.configurable import Configurable, PathName
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import Options
from engine.sql.streaming.checks import OUTPUT_MODES, check
from engine.sql.streaming.incremental import IncrementalPlan
from engine.sql.streaming.loop import Trigger
from engine.sql.streaming.query import StreamingQuery
from engine.sql.streaming.sinks.files import DeltaSink, FileSink, TableSink
from engine.sql.streaming.sinks.functions import ForeachBatchSink, ForeachSink, NoopSink
from engine.sql.streaming.sinks.kafka import KafkaSink
from engine.sql.streaming.sinks.on_driver import ConsoleSink, MemorySink
from engine.sql.streaming.sinks.sink import StreamSink
from engine.storage.store import new_token

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = ["DataStreamWriter"]


class DataStreamWriter(Configurable):
    """Say where the rows go, and how often, and then call `start`."""

    def __init__(self, df: DataFrame) -> None:
        if not df.isStreaming:
            raise AnalysisException("[WRITE_STREAM_NOT_ALLOWED] This DataFrame is no stream. Use df.write.")
        super().__init__(df.sparkSession)
        self._frame = df
        self._output_mode = "append"
        self._layout = Layout()
        self._trigger = Trigger()
        self._function_sink: StreamSink | None = None

    def __repr__(self) -> str:
        sink = self._function_sink.description if self._function_sink else self._format
        return f"<pyspark.sql.streaming.readwriter.DataStreamWriter object for {sink}. Call start() to run it>"

    def outputMode(self, outputMode: str) -> DataStreamWriter:
        """Say what each batch gives: "append" the rows that are final, "update" those that changed, "complete" all."""
        if str(outputMode).lower() not in OUTPUT_MODES:
            raise IllegalArgumentException(
                f"[STREAMING_OUTPUT_MODE.INVALID] The output mode is append, update or complete, not {outputMode!r}."
            )
        self._output_mode = outputMode.lower()
        return self

    def format(self, source: str) -> DataStreamWriter:
        """Choose the sink: console, memory, kafka, delta, noop, or a format of files such as parquet."""
        self._format = source.lower()
        self._function_sink = None
        return self

    def option(self, key: str, value: object) -> DataStreamWriter:
        """Set one option, such as `checkpointLocation`, from which the query can go on after a restart."""
        self._set_options({key: value})
        return self

    def options(self, **options: object) -> DataStreamWriter:
        """Set several options at once."""
        self._set_options(options)
        return self

    def partitionBy(self, *cols: Names) -> DataStreamWriter:
        """Write a directory such as `year=2024` for each value of these columns."""
        self._layout = self._layout._replace(partition_by=flattened(cols))
        return self

    def clusterBy(self, *cols: Names) -> DataStreamWriter:
        """Note in the table which columns it is mostly searched by. The files are the same."""
        self._layout = self._layout._replace(cluster_by=flattened(cols))
        return self

    def queryName(self, queryName: str) -> DataStreamWriter:
        """Name the query, for the dashboard. With the sink "memory", this is also the name of its table."""
        if not isinstance(queryName, str) or not queryName.strip():
            raise PySparkValueError(f"[VALUE_NOT_NON_EMPTY_STR] A query's name is some text, not {queryName!r}.")
        return self.option("queryName", queryName)

    def trigger(
        self,
        *,
        processingTime: str | None = None,
        once: bool | None = None,
        continuous: str | None = None,
        availableNow: bool | None = None,
        realTime: str | None = None,
    ) -> DataStreamWriter:
        """Run a batch at an interval, such as "5 seconds". With `availableNow`, process what there is, and then end."""
        if [processingTime, once, continuous, availableNow, realTime].count(None) != 4:
            raise PySparkValueError(
                "[ONLY_ALLOW_SINGLE_TRIGGER] Give just one of processingTime, once and availableNow."
            )
        if continuous or realTime:
            raise not_supported("A continuous or real-time trigger")
        if once is False or availableNow is False:
            raise PySparkValueError("[VALUE_NOT_TRUE] once and availableNow can only be True.")
        interval = microseconds_in(processingTime) / 1e6 if processingTime is not None else 0
        self._trigger = Trigger(interval, is_once=bool(once), is_available_now=bool(availableNow))
        return self

    def foreach(self, f: object) -> DataStreamWriter:
        """Have the executors call `f` with each row. It may instead have `open`, `process` and `close` methods."""
        self._function_sink = ForeachSink(f)
        return self

    def foreachBatch(self, func: Callable[[DataFrame, int], object]) -> DataStreamWriter:
        """Have the driver call `func` with each batch, as an ordinary DataFrame, and with the batch's number."""
        self._function_sink = ForeachBatchSink(func)
        return self

    def start(
        self,
        path: PathName | None = None,
        format: str | None = None,
        outputMode: str | None = None,
        partitionBy: Names | None = None,
        queryName: str | None = None,
        **options: Any,
    ) -> StreamingQuery:
        """Start the query, and return at once. A script must then wait for it, with `awaitTermination`."""
        given = self._settled(format, outputMode, partitionBy, queryName, options)
        directory = given.text("path") if path is None else os.fspath(path)
        return self._started(self._function_sink or self._sink(directory, given), given)

    def toTable(
        self,
        tableName: str,
        format: str | None = None,
        outputMode: str | None = None,
        partitionBy: Names | None = None,
        queryName: str | None = None,
        **options: Any,
    ) -> StreamingQuery:
        """As `start`, into a table, which is made if it is not there."""
        given = self._settled(format, outputMode, partitionBy, queryName, options)
        check(self._frame._plan, self._output_mode)
        tables = self._session.catalog.tables
        with tables.changing(tableName):
            if not self._session.catalog.tableExists(tableName):
                place = {"path": path} if (path := given.text("path")) else {}
                tables.create(tableName, self._format, self._frame.schema, place, self._layout)
        table = stored_table(tables.plan_of(tableName))
        if not table or "path" not in table.options:
            raise AnalysisException(f"`{tableName}` is not a table of files, so a stream cannot write it.")
        self._layout = table.layout
        given = self._configure(table.format, table.options)
        return self._started(TableSink(self._sink(given.text("path"), given), tableName), given)

    def _settled(
        self, format: str | None, mode: str | None, keys: Names | None, name: str | None, options: dict[str, Any]
    ) -> Options:
        if mode is not None:
            self.outputMode(mode)
        if keys is not None:
            self.partitionBy(keys)
        if name is not None:
            self.queryName(name)
        return self._configure(format, options)

    def _sink(self, path: str | None, options: Options) -> StreamSink:
        match self._format:
            case "console":
                return ConsoleSink(options)
            case "noop":
                return NoopSink()
            case "kafka":
                return KafkaSink(self._frame, options)
            case "memory":
                if name := options.text("queryName"):
                    return MemorySink(self._frame, name, self._output_mode)
                raise AnalysisException("The sink memory needs a queryName, which is the name of its table.")
        if not path:
            raise IllegalArgumentException(f'A stream of {self._format} files needs a path. Or use format("console").')
        if self._format == "delta":
            return DeltaSink(path, options, self._layout, self._output_mode)
        return FileSink(self._frame, path, self._format, options, self._layout)

    def _started(self, sink: StreamSink, options: Options) -> StreamingQuery:
        mode, name = self._output_mode, options.text("queryName")
        if mode not in sink.output_modes:
            raise AnalysisException(
                f"[STREAMING_OUTPUT_MODE.UNSUPPORTED_DATASOURCE] {sink.description} cannot take the mode {mode}, "
                f"only {' or '.join(sink.output_modes)}. With foreachBatch you can write each batch as you like."
            )
        if self._function_sink and self._layout.partition_by:
            raise AnalysisException(f"partitionBy is for files, and means nothing to {sink.description}.")
        check(self._frame._plan, mode)
        checkpoint = options.text("checkpointLocation")
        if not checkpoint and (root := self._session.conf.get("spark.sql.streaming.checkpointLocation", None)):
            checkpoint = f"{root}/{name or new_token()}"
        if not checkpoint and sink.needs_checkpoint:
            raise AnalysisException(
                'This sink needs .option("checkpointLocation", "a directory"), to note how far the query has come.'
            )
        options.check_unused()
        return self._session.streams.start(
            IncrementalPlan(self._frame._plan, mode), sink, checkpoint, name, self._trigger
        )
