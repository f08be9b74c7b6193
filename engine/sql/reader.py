"""`spark.read`: DataFrames from files, tables and databases."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from engine.api.rdd.rdd import RDD
from engine.core.unsupported import unsupported
from engine.sql import types as t
from engine.sql.column import flattened
from engine.sql.dataframe import DataFrame
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.execution.rdds import Batches
from engine.sql.sources.configurable import Configurable, Flag, PathName
from engine.sql.sources.files import Files
from engine.sql.sources.formats import Blocks, LineFormat, blocks_of
from engine.sql.sources.memory import Records
from engine.sql.sources.registry import format_named
from engine.sql.sources.source import Source

__all__ = ["DataFrameReader"]

Paths = PathName | Sequence[PathName]
Schema = t.StructType | str


class DataFrameReader(Configurable):
    """Set it up with `format`, `option` and `schema`, then call `load`. Or call a method such as `csv`."""

    _schema: t.StructType | None = None

    def format(self, source: str) -> DataFrameReader:
        """Choose the format: csv, json, parquet (the default), orc, text, libsvm or jdbc."""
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
        """Read a file, a directory or a glob, or a list of those. CSV and JSON also take an RDD of lines."""
        given = self._configure(format, options)
        columns = self._schema if schema is None else as_schema(schema)
        if self._format == "jdbc":
            return self.jdbc()
        file_format = format_named(self._format, given)
        if path is None:
            path = given.text("path")
        if isinstance(path, DataFrame):
            path = path.rdd.map(lambda row: row[0] or "")
        if isinstance(path, RDD) and isinstance(file_format, LineFormat):
            given.check_unused()
            return self._session._scanning(_from_lines(path, file_format, columns))
        paths = flattened([path])
        if not paths or not all(isinstance(name, str | os.PathLike) for name in paths):
            raise PySparkTypeError(f"A path is needed, or a list of paths, not {path!r:.60}.")
        return self._session._scanning(Files(self._session, list(map(os.fspath, paths)), file_format, given, columns))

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
        """Return the table or view of that name."""
        return self._session.table(tableName)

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

    xml = unsupported("XML")


def _from_lines(lines: RDD, line_format: LineFormat, schema: t.StructType | None) -> Source:
    """The first partition that has any text stands for the start of a file, where a header may be."""

    def not_blank(partition: int, texts: Iterator[str]) -> Iterator[tuple[int, str]]:
        return ((partition, text) for text in texts if text.strip())

    first_lines = lines.mapPartitionsWithIndex(not_blank).take(20)
    first_partition = first_lines[0][0] if first_lines else 0

    def run(function: Callable[[Blocks, bool], Any]) -> list[Any]:
        results = lines.mapPartitionsWithIndex(
            lambda partition, texts: [function(blocks_of(texts), partition == first_partition)]
        )
        return results.collect()

    if schema is None:
        schema = line_format.infer_from(run, (text for _, text in first_lines))
    columns = schema.toNullable()

    def parse(wanted: list[int], partition: int, texts: Iterator[str]) -> Batches:
        return line_format.parse(blocks_of(texts), partition == first_partition, columns, wanted)

    return Records(lines.snapshot_node(), columns, f"{line_format.name} from an RDD", parse)
