"""`spark.readStream`."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.catalog.entries import stored_table
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, IllegalArgumentException, PySparkValueError
from engine.sql.sources.configurable import Configurable, Flag, PathName
from engine.sql.sources.options import Options
from engine.sql.sources.registry import format_named
from engine.sql.streaming.sources.files import ArrivingFiles
from engine.sql.streaming.sources.kafka import KafkaSource
from engine.sql.streaming.sources.rate import Rate, RateByBatch
from engine.sql.streaming.sources.redis_streams import RedisSource
from engine.sql.streaming.sources.sockets import SocketSource
from engine.sql.streaming.sources.source import StreamScan, StreamSource

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = ["DataStreamReader"]

Schema = t.StructType | str
_WITH_OWN_COLUMNS: dict[str, Callable[[Options, int], StreamSource]] = {
    "rate": Rate,
    "rate-micro-batch": RateByBatch,
    "socket": SocketSource,
    "kafka": KafkaSource,
    "redis": RedisSource,
}
_TEXT_SCHEMA = t.StructType().add("value", t.STRING)


class DataStreamReader(Configurable):
    """Set it up with `format`, `option` and `schema`, then call `load`. Or call a method such as `csv`."""

    _schema: t.StructType | None = None

    def __repr__(self) -> str:
        return f"<pyspark.sql.streaming.readwriter.DataStreamReader object for {self._format}>"

    def format(self, source: str) -> DataStreamReader:
        """Choose the source: rate, socket, kafka, redis, delta, or a format of files such as json."""
        self._format = source.lower()
        return self

    def option(self, key: str, value: object) -> DataStreamReader:
        """Set one of the source's options, which docs/structured-streaming.md lists."""
        self._set_options({key: value})
        return self

    def options(self, **options: object) -> DataStreamReader:
        """Set several options at once."""
        self._set_options(options)
        return self

    def schema(self, schema: Schema) -> DataStreamReader:
        """Give the columns of files, as in "name string, age int". They are needed, since none may have come yet."""
        self._schema = as_schema(schema)
        return self

    def load(
        self, path: PathName | None = None, format: str | None = None, schema: Schema | None = None, **options: Any
    ) -> DataFrame:
        """Return a DataFrame of the stream. Nothing is read until a query of it is started."""
        given = self._configure(format, options)
        columns = self._schema if schema is None else as_schema(schema)
        if self._format in _WITH_OWN_COLUMNS:
            if columns is not None:
                raise AnalysisException(f"The source {self._format} has columns of its own, and takes no schema.")
            slots = self._session.sparkContext.defaultParallelism
            scan = StreamScan(partial(_WITH_OWN_COLUMNS[self._format], given, slots), reads_files=False)
        else:
            directory = given.text("path") if path is None else os.fspath(path)
            if not directory:
                raise PySparkValueError(f"[VALUE_NOT_NON_EMPTY_STR] A stream of {self._format} files needs a path.")
            scan = StreamScan(self._files(directory, columns, given), reads_files=True)
        given.check_unused()
        return self._session._scanning(scan)

    def _files(self, path: str, schema: t.StructType | None, options: Options) -> Callable[[], StreamSource]:
        if self._format == "delta":
            from engine.sql.streaming.sources.delta import DeltaSource  # it needs an extra

            return partial(DeltaSource, self._session, path, options)
        if schema is None and self._format == "text":
            schema = _TEXT_SCHEMA
        if schema is None:
            if self._session.conf.get("spark.sql.streaming.schemaInference") != "true":
                raise IllegalArgumentException(
                    "A stream of files needs a schema. To take that of the files that are there now, pass "
                    f"spark.read.format({self._format!r}).load(path).schema to schema()."
                )
            schema = self._session.read.load(path, self._format, **options.given()).schema
        return partial(ArrivingFiles, self._session, path, format_named(self._format, options), options, schema)

    def csv(
        self,
        path: PathName,
        schema: Schema | None = None,
        sep: str | None = None,
        *,
        header: Flag = None,
        **options: Any,
    ) -> DataFrame:
        """Follow a directory of CSV files. The options are those of `spark.read.csv`."""
        return self.load(path, "csv", schema, sep=sep, header=header, **options)

    def json(self, path: PathName, schema: Schema | None = None, **options: Any) -> DataFrame:
        """Follow a directory of JSON files."""
        return self.load(path, "json", schema, **options)

    def xml(self, path: PathName, rowTag: str | None = None, schema: Schema | None = None, **options: Any) -> DataFrame:
        """Follow a directory of XML files."""
        return self.load(path, "xml", schema, rowTag=rowTag, **options)

    def parquet(self, path: PathName, **options: Any) -> DataFrame:
        """Follow a directory of Parquet files."""
        return self.load(path, "parquet", **options)

    def orc(self, path: PathName, **options: Any) -> DataFrame:
        """Follow a directory of ORC files."""
        return self.load(path, "orc", **options)

    def text(self, path: PathName, wholetext: Flag = None, lineSep: str | None = None, **options: Any) -> DataFrame:
        """Follow a directory of text files, with a row for each line."""
        return self.load(path, "text", wholetext=wholetext, lineSep=lineSep, **options)

    def table(self, tableName: str) -> DataFrame:
        """Follow the rows that are added to a table. A view of a stream is returned as it is."""
        frame = self._session.table(tableName)
        if frame.isStreaming:
            return frame
        table = stored_table(self._session.catalog.tables.plan_of(tableName))
        if not table:
            raise AnalysisException(f"`{tableName}` is a view, and only a table or a view of a stream can be followed.")
        return self.load(format=table.format, schema=table.schema, **table.options)
