"""`spark.read` and `df.write`: DataFrames from and to files, tables and databases."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

from engine.api.rdd.rdd import RDD
from engine.core.unsupported import refuses_absent_members
from engine.sql import types as t
from engine.sql.catalog.entries import delta_location, stored_table
from engine.sql.column import flattened
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, IllegalArgumentException, PySparkTypeError
from engine.sql.expressions.syntax import name_parts
from engine.sql.expressions.typed import Attribute
from engine.sql.frame.arguments import Names, checked_integer
from engine.sql.frame.columns import assignment_cast
from engine.sql.plan.nodes import Plan, Project
from engine.sql.sources import writing
from engine.sql.sources.configurable import Configurable, Flag, PathName
from engine.sql.sources.files import files_source
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import Options
from engine.sql.sources.registry import format_named

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = ["DataFrameReader", "DataFrameWriter"]

Paths = PathName | Sequence[PathName]
Schema = t.StructType | str
_SAVE_MODES = {
    "append": "append",
    "overwrite": "overwrite",
    "ignore": "ignore",
    "error": "error",
    "errorifexists": "error",
    "default": "error",
}
_ONLY_FOR_WRITING = (
    "maxrecordsperfile",
    "partitionoverwritemode",
    "replacewhere",
    "usermetadata",
    "txnappid",
    "txnversion",
)
MAX_BUCKETS = 100_000


@refuses_absent_members("pyspark.sql.DataFrameReader")
class DataFrameReader(Configurable):
    """Set it up with `format`, `option` and `schema`, then call `load`. Or call a method such as `csv`."""

    _schema: t.StructType | None = None

    def format(self, source: str) -> DataFrameReader:
        """Choose the format: parquet (the default), csv, json, orc, avro, xml, text, delta, jdbc or another."""
        self._format = source.lower()
        return self

    def option(self, key: str, value: object) -> DataFrameReader:
        """Set one of the format's options, which docs/sql.md lists. The case of its name does not matter."""
        self._set_options({key: value})
        return self

    def options(self, **options: object) -> DataFrameReader:
        """Set several options at once."""
        self._set_options(options)
        return self

    def schema(self, schema: Schema) -> DataFrameReader:
        """Give the columns, as in "name string, age int". That saves the pass over the data that inferring takes."""
        self._schema = as_schema(schema)
        return self

    def load(
        self,
        path: Paths | RDD | DataFrame | None = None,
        format: str | None = None,
        schema: Schema | None = None,
        **options: Any,
    ) -> DataFrame:
        """Read a file, a directory or a glob, or a list of those. CSV, JSON and XML also take an RDD of lines."""
        given = self._configure(format, options)
        columns = self._schema if schema is None else as_schema(schema)
        if self._format == "jdbc":
            return self.jdbc()
        if path is None:
            path = given.text("path")
        if self._format == "delta":
            return self._delta_table(path, columns, given)
        file_format = format_named(self._format, given)
        if _is_dataframe(path):
            path = path.rdd.map(lambda row: row[0] or "")
        if isinstance(path, RDD):
            given.check_unused()
            return self._session._scanning(file_format.source_of(path, columns))
        paths = flattened([path])
        if not paths or not all(isinstance(name, str | os.PathLike) for name in paths):
            raise PySparkTypeError(f"A path is needed, or a list of paths, not {path!r:.60}.")
        return self._session._scanning(
            files_source(self._session, list(map(os.fspath, paths)), file_format, given, columns)
        )

    def _delta_table(self, path: object, schema: t.StructType | None, options: Options) -> DataFrame:
        from engine.sql.sources.delta.reading import table_at

        if schema is not None or not isinstance(path, str | os.PathLike):
            raise AnalysisException(
                "[DELTA_UNSUPPORTED_READ] A Delta table is read from one path, and has its own schema."
            )
        return self._session._scanning(table_at(self._session, os.fspath(path), options))

    def csv(
        self,
        path: Paths | RDD | DataFrame,
        schema: Schema | None = None,
        sep: str | None = None,
        encoding: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        comment: str | None = None,
        header: Flag = None,
        inferSchema: Flag = None,
        *,
        nullValue: str | None = None,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        mode: str | None = None,
        multiLine: Flag = None,
        **options: Any,
    ) -> DataFrame:
        r"""Read CSV. Every column is a string, unless a schema is given or inferred. docs/sql.md has more options.

        >>> _ = (folder / "trees.csv").write_text("kind,height\noak,20\n")
        >>> spark.read.csv(folder / "trees.csv", header=True, inferSchema=True).collect()
        [Row(kind='oak', height=20)]
        """
        return self.load(
            path,
            "csv",
            schema,
            sep=sep,
            encoding=encoding,
            quote=quote,
            escape=escape,
            comment=comment,
            header=header,
            inferSchema=inferSchema,
            nullValue=nullValue,
            dateFormat=dateFormat,
            timestampFormat=timestampFormat,
            mode=mode,
            multiLine=multiLine,
            **options,
        )

    def json(
        self,
        path: Paths | RDD | DataFrame,
        schema: Schema | None = None,
        *,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        mode: str | None = None,
        multiLine: Flag = None,
        **options: Any,
    ) -> DataFrame:
        """Read JSON, with an object on each line or, with `multiLine=True`, one document in each file.

        >>> lines = spark.sparkContext.parallelize(['{"kind": "oak", "pruned": [1987, 2003]}'])
        >>> spark.read.json(lines).collect()
        [Row(kind='oak', pruned=[1987, 2003])]
        """
        return self.load(
            path,
            "json",
            schema,
            dateFormat=dateFormat,
            timestampFormat=timestampFormat,
            mode=mode,
            multiLine=multiLine,
            **options,
        )

    def parquet(self, *paths: Paths, mergeSchema: Flag = None, **options: Any) -> DataFrame:
        """Read Parquet. The columns are those of the first file or, with `mergeSchema=True`, those of all."""
        return self.load(flattened(paths), "parquet", mergeSchema=mergeSchema, **options)

    def orc(self, path: Paths, mergeSchema: Flag = None, **options: Any) -> DataFrame:
        """Read ORC. The columns are those of the first file or, with `mergeSchema=True`, those of all."""
        return self.load(path, "orc", mergeSchema=mergeSchema, **options)

    def text(self, paths: Paths, wholetext: Flag = None, lineSep: str | None = None, **options: Any) -> DataFrame:
        """Read text into one column, `value`, with a row for each line or, with `wholetext=True`, for each file."""
        return self.load(paths, "text", wholetext=wholetext, lineSep=lineSep, **options)

    def table(self, tableName: str) -> DataFrame:
        """Return the table or view of that name. With `versionAsOf` or `timestampAsOf`, a Delta table as it was."""
        table = self._session.table(tableName)
        given = Options(self._options)
        if given.text("versionAsOf") is None and given.text("timestampAsOf") is None:
            return table
        return self.load(delta_location(table._plan, tableName), "delta").alias(name_parts(tableName)[-1])

    def jdbc(
        self,
        url: str | None = None,
        table: str | None = None,
        column: str | None = None,
        lowerBound: int | str | None = None,
        upperBound: int | str | None = None,
        numPartitions: int | None = None,
        predicates: Sequence[str] | None = None,
        properties: Mapping[str, object] | None = None,
    ) -> DataFrame:
        """Read a database's table: in one partition, or in ranges of `column`, or in one for each of `predicates`."""
        from engine.sql.sources.jdbc.reading import Jdbc  # SQLAlchemy is slow to import

        if self._schema is not None:
            raise AnalysisException(
                "A database gives its own schema. To change a column's type, use the option customSchema."
            )
        arguments = {
            **(properties or {}),
            "url": url,
            "dbtable": table,
            "partitionColumn": column,
            "lowerBound": lowerBound,
            "upperBound": upperBound,
            "numPartitions": numPartitions,
        }
        return self._session._scanning(Jdbc(self._configure("jdbc", arguments), predicates or ()))

    def xml(
        self, path: Paths | RDD | DataFrame, rowTag: str | None = None, schema: Schema | None = None, **options: Any
    ) -> DataFrame:
        """Read XML, with a row for each element that is called `rowTag`. An attribute's column starts with `_`."""
        return self.load(path, "xml", schema, rowTag=rowTag, **options)


def _is_dataframe(value: object) -> TypeGuard[DataFrame]:
    """Not by isinstance, since the module of DataFrame imports this one."""
    return hasattr(type(value), "rdd")


class DataFrameWriter(Configurable):
    """Set it up with `format`, `option`, `mode` and `partitionBy`, then call `save`. Or call a method such as `csv`."""

    def __init__(self, df: DataFrame) -> None:
        super().__init__(df.sparkSession)
        self._frame = df
        self._mode = "error"
        self._layout = Layout()

    def format(self, source: str) -> DataFrameWriter:
        """Choose the format: parquet (the default), csv, json, orc, avro, xml, text, delta, jdbc or another."""
        self._format = source.lower()
        return self

    def option(self, key: str, value: object) -> DataFrameWriter:
        """Set one of the format's options, which docs/sql.md lists. The case of its name does not matter."""
        self._set_options({key: value})
        return self

    def options(self, **options: object) -> DataFrameWriter:
        """Set several options at once."""
        self._set_options(options)
        return self

    def mode(self, saveMode: str | None) -> DataFrameWriter:
        """Say what to do if the output exists already: error (the default), append, overwrite or ignore."""
        if saveMode is None:
            return self
        if saveMode.lower() not in _SAVE_MODES:
            raise IllegalArgumentException(f"The mode is error, append, overwrite or ignore, not {saveMode!r}.")
        self._mode = _SAVE_MODES[saveMode.lower()]
        return self

    def partitionBy(self, *cols: Names) -> DataFrameWriter:
        """Write a directory such as `year=2024` for each value of these columns, which a filter on reading can skip.

        >>> trees = spark.createDataFrame([("oak", 20), ("ash", 12)], ["kind", "height"])
        >>> trees.write.partitionBy("kind").parquet(folder / "trees")
        >>> sorted(path.name for path in (folder / "trees").glob("kind=*"))
        ['kind=ash', 'kind=oak']
        """
        self._layout = self._layout._replace(partition_by=flattened(cols))
        return self

    def bucketBy(self, numBuckets: int, col: Names, *cols: str) -> DataFrameWriter:
        """For `saveAsTable`: put each row in the files of one of so many buckets, by the hash of these columns."""
        buckets = checked_integer(numBuckets, least=1, most=MAX_BUCKETS)
        self._layout = self._layout._replace(buckets=buckets, bucket_by=[*flattened([col]), *cols])
        return self

    def sortBy(self, col: Names, *cols: str) -> DataFrameWriter:
        """Sort the rows within each file of a bucket."""
        self._layout = self._layout._replace(sort_by=[*flattened([col]), *cols])
        return self

    def clusterBy(self, *cols: Names) -> DataFrameWriter:
        """Note in the table which columns it is mostly searched by. As in Spark, the files are the same."""
        self._layout = self._layout._replace(cluster_by=flattened(cols))
        return self

    def _set_layout(self, mode: str | None, partitionBy: Names | None) -> None:
        self.mode(mode)
        if partitionBy:
            self.partitionBy(partitionBy)

    def save(
        self,
        path: PathName | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Any,
    ) -> None:
        """Write a directory with a file for each partition. For one file, call `coalesce(1)` first."""
        self._set_layout(mode, partitionBy)
        self._configure(format, options)
        if self._layout.buckets:
            raise AnalysisException("[UNSUPPORTED_FEATURE.BUCKETING] Only a table can have buckets. Use saveAsTable.")
        self._write(path)

    def _write(self, path: PathName | None) -> None:
        given = self._configure(None, {})
        if self._layout.sort_by and not self._layout.buckets:
            raise AnalysisException("[SORT_BY_WITHOUT_BUCKETING] sortBy needs bucketBy. Use sortWithinPartitions.")
        if self._format == "jdbc":
            from engine.sql.sources.jdbc import writing as jdbc_writing  # SQLAlchemy is slow to import

            jdbc_writing.save(self._frame, given, self._mode)
            return
        path_option = given.text("path")
        directory = path_option if path is None else os.fspath(path)
        if not directory:
            raise IllegalArgumentException("A path to write to is needed.")
        if self._format == "delta":
            from engine.sql.sources.delta import writing as delta_writing

            delta_writing.save(self._frame, directory, given, self._mode, self._layout)
        else:
            writing.save(self._frame, directory, format_named(self._format, given), given, self._mode, self._layout)

    def csv(
        self,
        path: PathName,
        mode: str | None = None,
        compression: str | None = None,
        sep: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        header: Flag = None,
        nullValue: str | None = None,
        *,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        **options: Any,
    ) -> None:
        """Write a directory of CSV files. docs/sql.md has more options."""
        self.save(
            path,
            "csv",
            mode,
            compression=compression,
            sep=sep,
            quote=quote,
            escape=escape,
            header=header,
            nullValue=nullValue,
            dateFormat=dateFormat,
            timestampFormat=timestampFormat,
            **options,
        )

    def json(
        self,
        path: PathName,
        mode: str | None = None,
        compression: str | None = None,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        **options: Any,
    ) -> None:
        """Write a directory of JSON files, with an object on each line. A field that is NULL is left out."""
        self.save(
            path,
            "json",
            mode,
            compression=compression,
            dateFormat=dateFormat,
            timestampFormat=timestampFormat,
            **options,
        )

    def parquet(
        self, path: PathName, mode: str | None = None, partitionBy: Names | None = None, compression: str | None = None
    ) -> None:
        """Write a directory of Parquet files, which keep the columns' types.

        >>> spark.range(100).write.parquet(folder / "numbers", mode="overwrite")
        >>> spark.read.parquet(folder / "numbers").count()
        100
        """
        self.save(path, "parquet", mode, partitionBy, compression=compression)

    def orc(
        self, path: PathName, mode: str | None = None, partitionBy: Names | None = None, compression: str | None = None
    ) -> None:
        """Write a directory of ORC files."""
        self.save(path, "orc", mode, partitionBy, compression=compression)

    def text(self, path: PathName, compression: str | None = None, lineSep: str | None = None) -> None:
        """Write a directory of text files, with a line for each row. There must be one column, of strings."""
        self.save(path, "text", compression=compression, lineSep=lineSep)

    def xml(self, path: PathName, rowTag: str | None = None, mode: str | None = None, **options: Any) -> None:
        """Write a directory of XML files, with an element called `rowTag` for each row."""
        self.save(path, "xml", mode, rowTag=rowTag, **options)

    def jdbc(
        self, url: str, table: str, mode: str | None = None, properties: Mapping[str, object] | None = None
    ) -> None:
        """Write to a database's table, whole or not at all. `properties` are options, such as user and password."""
        self.options(**(properties or {})).save(None, "jdbc", mode, url=url, dbtable=table)

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Any,
    ) -> None:
        """Write files in the warehouse directory, under a name that SQL can use. Appending matches columns by name."""
        self._set_layout(mode, partitionBy)
        self._configure(format, options)
        tables = self._session.catalog.tables
        with tables.changing(name):
            namespace, key = tables.locate(name, sees_views=False)
            if key not in namespace or self._mode == "overwrite":
                self._write_new_table(name)
            elif self._mode == "append":
                self._append_by_name(name, tables.plan_of(name, sees_views=False))
            elif self._mode == "error":
                raise AnalysisException(
                    f'[TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists. Use mode("overwrite") or mode("append").'
                )

    def _write_new_table(self, name: str) -> None:
        tables = self._session.catalog.tables
        options: dict[str, Any] = {key.lower(): value for key, value in self._options.items()}
        self._write(options.get("path") or tables.directory(name).url)
        for_reading = {key: value for key, value in options.items() if key not in _ONLY_FOR_WRITING}
        tables.create(name, self._format, self._frame.schema, for_reading, self._layout, is_written=True)

    def _append_by_name(self, name: str, plan: Plan) -> None:
        table, table_columns = stored_table(plan), plan.schema.names
        if table and table.format == "delta":  # which may take new columns
            self.format("delta")._write(table.options["path"])
            return
        known = {column.lower() for column in table_columns}
        surplus = [column for column in self._frame.columns if column.lower() not in known]  # insertInto refuses these
        self._frame.select([t.quoted(column) for column in (*table_columns, *surplus)]).write.insertInto(name)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Add the rows to an existing table, or with `overwrite` replace its own. Columns are matched by position."""
        with self._session.catalog.tables.changing(tableName):
            self._insert_into(tableName, overwrite)

    def _insert_into(self, tableName: str, overwrite: bool | None) -> None:
        tables = self._session.catalog.tables
        plan = tables.plan_of(tableName)
        table = stored_table(plan)
        if not table:
            raise AnalysisException(
                f"[EXPECT_TABLE_NOT_VIEW] `{tableName}` is a view, and rows can be inserted only into a table."
            )
        columns = self._frame._plan.visible
        if len(columns) != len(table.schema):
            raise AnalysisException(
                f"[INSERT_COLUMN_ARITY_MISMATCH] `{tableName}` has {len(table.schema)} columns, not {len(columns)}."
            )
        self._session.conf.take_effect()
        items = [
            (Attribute.of(field), assignment_cast(column, field.dataType))
            for field, column in zip(table.schema, columns)
        ]
        if overwrite is None:
            overwrite = self._mode == "overwrite"
        fitted = self._frame._derive(Project(self._frame._plan, items))
        writer = fitted.write.format(table.format).options(**table.options).options(**self._options)
        writer._layout = table.layout
        writer.mode("overwrite" if overwrite else "append")._write(None)
        tables.refresh(plan)
