"""`spark.read` and `df.write`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from engine.api.rdd.rdd import RDD
from engine.core.unsupported import unsupported
from engine.sql import types as t
from engine.sql.catalog.tables import stored
from engine.sql.column import flattened
from engine.sql.dataframe import DataFrame
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, IllegalArgumentException, PySparkTypeError
from engine.sql.execution.rdds import Batches
from engine.sql.expressions.typed import Attribute
from engine.sql.frame.columns import assigned
from engine.sql.plan.nodes import Project, Scan
from engine.sql.sources import writing
from engine.sql.sources.files import Files
from engine.sql.sources.formats import LineFormat, blocks_of, format_named
from engine.sql.sources.memory import Records
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

__all__ = ["DataFrameReader", "DataFrameWriter"]

_SAVE_MODES = {"error": "error", "errorifexists": "error", "default": "error"} | {
    it: it for it in ("append", "overwrite", "ignore")
}


class _Configurable:
    def __init__(self, session: SparkSession) -> None:
        self._session, self._options = session, dict[str, Any]()
        self._format: str = session.conf.parsed("spark.sql.sources.default", str)

    def format(self, source: str) -> Self:
        """csv, json, parquet, orc, text, libsvm or jdbc."""
        self._format = source.lower()
        return self

    def option(self, key: str, value: Any) -> Self:
        self._options = {name: it for name, it in self._options.items() if name.lower() != key.lower()} | {key: value}
        return self

    def options(self, **options: Any) -> Self:
        for key, value in options.items():
            self.option(key, value)
        return self

    def _with(self, format: str | None, options: Mapping[str, Any]) -> Options:
        """Keyword arguments that are None were not given."""
        self._session.conf.take_effect()
        self.format(format or self._format).options(
            **{key: value for key, value in options.items() if value is not None}
        )
        return Options(self._options)


class DataFrameReader(_Configurable):
    _schema: t.StructType | None = None

    def schema(self, schema: t.StructType | str) -> Self:
        """It saves the pass over the data that inferring one takes."""
        self._schema = as_schema(schema)
        return self

    def load(self, path: Any = None, format: str | None = None, schema: Any = None, **options: Any) -> DataFrame:
        """`path` is a file, a directory or a glob, or a list of those. CSV and JSON also take an RDD of lines."""
        given = self._with(format, options)
        columns = self._schema if schema is None else as_schema(schema)
        if self._format == "jdbc":
            return self.jdbc()
        kind, path = format_named(self._format, given), given.text("path") if path is None else path
        if isinstance(path, DataFrame):
            path = path.rdd.map(lambda row: row[0] or "")
        if isinstance(path, RDD) and isinstance(kind, LineFormat):
            return self._frame(_from_lines(path, given.all_used_by(kind), columns))
        paths = flattened([path])
        if not paths or not all(isinstance(it, str | os.PathLike) for it in paths):
            raise PySparkTypeError(f"A path is needed, or a list of paths, not {path!r:.60}.")
        return self._frame(Files(self._session, list(map(os.fspath, paths)), kind, given, columns))

    def _frame(self, source: Source) -> DataFrame:
        return DataFrame(Scan.of(source), self._session)

    def csv(
        self,
        path: Any,
        schema: Any = None,
        sep: str | None = None,
        encoding: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        comment: str | None = None,
        header: bool | str | None = None,
        inferSchema: bool | str | None = None,
        **options: Any,
    ) -> DataFrame:
        """Unless a schema is given or inferred, every column is a string. docs/sql.md lists the options."""
        dialect = {"sep": sep, "encoding": encoding, "quote": quote, "escape": escape, "comment": comment}
        return self.load(path, "csv", schema, header=header, inferSchema=inferSchema, **dialect, **options)

    def json(self, path: Any, schema: Any = None, **options: Any) -> DataFrame:
        """An object on each line or, with multiLine=True, a document in each file."""
        return self.load(path, "json", schema, **options)

    def parquet(self, *paths: Any, **options: Any) -> DataFrame:
        return self.load(flattened(paths), "parquet", **options)

    def orc(self, path: Any, **options: Any) -> DataFrame:
        return self.load(path, "orc", **options)

    def text(self, paths: Any, wholetext: bool | None = None, lineSep: str | None = None, **options: Any) -> DataFrame:
        """One column, `value`, with a row for each line."""
        return self.load(paths, "text", wholetext=wholetext, lineSep=lineSep, **options)

    def table(self, tableName: str) -> DataFrame:
        return self._session.table(tableName)

    def jdbc(
        self,
        url: str | None = None,
        table: str | None = None,
        column: str | None = None,
        lowerBound: Any = None,
        upperBound: Any = None,
        numPartitions: int | None = None,
        predicates: Sequence[str] | None = None,
        properties: Mapping[str, Any] | None = None,
    ) -> DataFrame:
        """In one partition, or in ranges of `column`, or in one for each of the `predicates`."""
        from engine.sql.sources.jdbc.reading import Jdbc

        if self._schema is not None:
            raise AnalysisException(
                "A database gives its own schema. To change a column's type, use the option customSchema."
            )
        ranges = {
            "partitionColumn": column,
            "lowerBound": lowerBound,
            "upperBound": upperBound,
            "numPartitions": numPartitions,
        }
        return self._frame(
            Jdbc(self._with("jdbc", {**(properties or {}), "url": url, "dbtable": table, **ranges}), predicates or ())
        )

    xml = unsupported("XML")


def _from_lines(lines: RDD, kind: LineFormat, schema: t.StructType | None) -> Source:
    def run(function: Any) -> list[Any]:
        return lines.mapPartitionsWithIndex(lambda index, part: [function(blocks_of(part), index == first)]).collect()

    def parse(wanted: list[int], partition: int, part: Any) -> Batches:
        return kind.parse(blocks_of(part), partition == first, columns, wanted)

    starts = lines.mapPartitionsWithIndex(lambda index, part: ((index, line) for line in part if line.strip())).take(20)
    first = starts[0][0] if starts else 0
    columns = (kind.infer_from(run, (line for _, line in starts)) if schema is None else schema).toNullable()
    return Records(lines.snapshot_node(), columns, f"{type(kind).__name__.lower()} from an RDD", parse)


class DataFrameWriter(_Configurable):
    def __init__(self, df: DataFrame) -> None:
        super().__init__(df.sparkSession)
        self._frame, self._mode, self._partition_by = df, "error", list[str]()

    def mode(self, saveMode: str | None) -> Self:
        """What to do if there is something there already: error, append, overwrite or ignore."""
        if saveMode is not None and saveMode.lower() not in _SAVE_MODES:
            raise IllegalArgumentException(f"The mode is error, append, overwrite or ignore, not {saveMode!r}.")
        self._mode = _SAVE_MODES[(saveMode or self._mode).lower()]
        return self

    def partitionBy(self, *cols: Any) -> Self:
        """A directory such as `year=2024` for each value, which a filter on reading can skip."""
        self._partition_by = flattened(cols)
        return self

    def save(
        self,
        path: Any = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Any = None,
        **options: Any,
    ) -> None:
        """A directory, with a file for each partition. For one file, `coalesce(1)` first."""
        given = self.mode(mode).partitionBy(partitionBy or self._partition_by)._with(format, options)
        if self._format == "jdbc":
            from engine.sql.sources.jdbc.writing import save

            return save(self._frame, given, self._mode)
        if not (path := given.text("path") if path is None else os.fspath(path)):
            raise IllegalArgumentException("A path to write to is needed.")
        given.text("path")
        writing.save(self._frame, path, format_named(self._format, given), given, self._mode, self._partition_by)

    def csv(
        self, path: Any, mode: str | None = None, compression: str | None = None, sep: str | None = None, **options: Any
    ) -> None:
        self.save(path, "csv", mode, compression=compression, sep=sep, **options)

    def json(self, path: Any, mode: str | None = None, compression: str | None = None, **options: Any) -> None:
        self.save(path, "json", mode, compression=compression, **options)

    def parquet(
        self, path: Any, mode: str | None = None, partitionBy: Any = None, compression: str | None = None
    ) -> None:
        self.save(path, "parquet", mode, partitionBy, compression=compression)

    def orc(self, path: Any, mode: str | None = None, partitionBy: Any = None, compression: str | None = None) -> None:
        self.save(path, "orc", mode, partitionBy, compression=compression)

    def text(self, path: Any, compression: str | None = None, lineSep: str | None = None) -> None:
        self.save(path, "text", compression=compression, lineSep=lineSep)

    def jdbc(self, url: str, table: str, mode: str | None = None, properties: Mapping[str, Any] | None = None) -> None:
        self.options(**(properties or {})).save(None, "jdbc", mode, url=url, dbtable=table)

    def saveAsTable(
        self, name: str, format: str | None = None, mode: str | None = None, partitionBy: Any = None, **options: Any
    ) -> None:
        """Files in the warehouse directory, under a name that SQL can use. Appending matches columns by name."""
        self.mode(mode).partitionBy(partitionBy or self._partition_by)._with(format, options)
        tables = self._session.catalog.tables
        holder, key = tables.place(name, sees_views=False)
        if key in holder and self._mode != "overwrite":
            if self._mode == "error":
                raise AnalysisException(
                    f'[TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists. Use mode("overwrite") or mode("append").'
                )
            if self._mode == "append":
                names = holder[key].schema.names
                extra = [it for it in self._frame.columns if it.lower() not in map(str.lower, names)]
                self._frame.select([t.quoted(it) for it in (*names, *extra)]).write.insertInto(name)
            return
        own = {key.lower(): value for key, value in self._options.items()}
        self.save(own.get("path") or tables.directory(name).url)
        reading = {
            key: value for key, value in own.items() if key not in ("maxrecordsperfile", "partitionoverwritemode")
        }
        tables.create(name, self._format, self._frame.schema, reading, self._partition_by, is_written=True)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Columns are matched by position."""
        tables = self._session.catalog.tables
        if not (table := stored(plan := tables.plan_of(tableName))):
            raise AnalysisException(
                f"[EXPECT_TABLE_NOT_VIEW] `{tableName}` is a view, and rows can be inserted only into a table."
            )
        if len(columns := self._frame._plan.visible) != len(table.schema):
            raise AnalysisException(
                f"[INSERT_COLUMN_ARITY_MISMATCH] `{tableName}` has {len(table.schema)} columns, not {len(columns)}."
            )
        self._session.conf.take_effect()
        items = [
            (Attribute.of(field), assigned(column, field.dataType)) for field, column in zip(table.schema, columns)
        ]
        mode = "overwrite" if (self._mode == "overwrite" if overwrite is None else overwrite) else "append"
        writer = (
            self._frame._derive(Project(self._frame._plan, items))
            .write.options(**table.options)
            .options(**self._options)
        )
        writer.save(None, table.format, mode, table.partition_by)
        tables.refresh(plan)

    bucketBy = sortBy = clusterBy = unsupported("Bucketing")
    xml = unsupported("XML")
