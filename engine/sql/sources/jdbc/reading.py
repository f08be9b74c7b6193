"""A table or a query in a database, as a source."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from engine.core.file_problems import FileProblem, marked
from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, IllegalArgumentException
from engine.sql.execution.rdds import Batches, BatchRDD, ScanRDD
from engine.sql.sources.jdbc import column_types
from engine.sql.sources.jdbc.connections import Database, Mysql, Sqlite, verbatim
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate, Source
from engine.sql.values.conversion import to_column
from engine.sql.values.layout import batch_of

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

Condition = sa.ColumnElement[bool] | sa.TextClause
_DEFAULT_FETCH_SIZE = 16_384


class Jdbc(Source):
    size = math.inf
    takes_predicates = True

    def __init__(self, options: Options, conditions: Sequence[str] = ()) -> None:
        self._database = Database.of(options)
        table = options.text("dbtable")
        query = options.text("query")
        url = self._database.url
        if bool(table) == bool(query):
            raise IllegalArgumentException("Give one of the options dbtable and query.")
        if isinstance(self._database, Sqlite) and not os.path.exists(url.database or ""):
            error = AnalysisException(f"[PATH_NOT_FOUND] Path does not exist: {url.database}")
            raise marked(error, FileProblem("missing", url.database or ""))
        self._from = table or f"({query}) AS subquery"
        self._fetch_size = options.number("fetchsize") or _DEFAULT_FETCH_SIZE
        everything = sa.select(sa.text("*")).select_from(verbatim(self._from))
        self.schema = column_types.schema_of(self._database, self._from, everything)
        if custom_schema := options.text("customSchema"):
            for field in as_schema(custom_schema):
                self.schema[field.name].dataType = field.dataType
        self.description = f"{url.get_backend_name()} {self._from[:100]}"
        ranges = self._ranges(options)
        options.check_unused()
        given: list[Condition] = [verbatim(f"({condition})") for condition in conditions]
        self._partition_conditions = ranges or given or [sa.true()]

    def _ranges(self, options: Options) -> list[Condition]:
        """The bounds only space the cuts. Rows beyond them, and NULLs, go to the first and the last partition."""
        name = options.text("partitionColumn")
        count = options.number("numPartitions")
        lower_bound, upper_bound = options.text("lowerBound"), options.text("upperBound")
        if not name and lower_bound is None and upper_bound is None:
            return []
        field = next((field for field in self.schema if field.name.lower() == str(name).lower()), None)
        if not field or lower_bound is None or upper_bound is None or count < 1:
            raise IllegalArgumentException(
                f"Give partitionColumn (one of {self.schema.names}), lowerBound, upperBound and numPartitions."
            )
        parse: Callable[[str], Any] = column_types.FROM_TEXT.get(field.dataType, int)
        low, high = parse(lower_bound), parse(upper_bound)
        cuts = sorted({low + (high - low) * index // count for index in range(1, count)} - {low})
        if not cuts:
            return []
        column: sa.ColumnClause[Any] = sa.column(field.name)
        first = (column < cuts[0]) | column.is_(None)
        inner = [(column >= start) & (column < end) for start, end in pairwise(cuts)]
        return [first, *inner, column >= cuts[-1]]

    def skips_by(self, column: str) -> bool:
        return isinstance(self.schema[column].dataType, t.IntegralType)

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        fields = [self.schema.fields[index] for index in wanted]
        columns: list[sa.ColumnClause[Any]] = [sa.column(field.name) for field in fields] or [sa.literal_column("1")]
        select = sa.select(*columns).select_from(verbatim(self._from))
        for predicate in predicates:
            if (condition := self._pushed_down(predicate)) is not None:
                select = select.where(condition)
        statements = [select.where(condition) for condition in self._partition_conditions]
        return ScanRDD(statements, partial(_read, self._database, fields, self._fetch_size), operator)

    def _pushed_down(self, predicate: Predicate) -> Condition | None:
        """None if a collation or a storage class could make the database leave out a row that Spark would keep."""
        column: sa.ColumnClause[Any] = sa.column(predicate.column)
        kind = self.schema[predicate.column].dataType
        is_integer = isinstance(kind, t.IntegralType)
        if predicate.operator == "=":
            is_mysql_text = kind == t.STRING and isinstance(self._database, Mysql)
            return column.in_(predicate.values) if is_integer or is_mysql_text else None
        return column.op(predicate.operator)(predicate.values[0]) if is_integer else None


def _read(database: Database, fields: list[t.StructField], fetch_size: int, statement: sa.Select[Any]) -> Batches:
    with database.connected() as connection:
        result = connection.execution_options(yield_per=fetch_size).execute(statement)
        for rows in result.partitions(fetch_size):
            columns = [
                to_column(column_types.loaded(list(values), field.dataType), field, lenient=True)
                for values, field in zip(zip(*rows), fields)
            ]
            yield batch_of(columns, len(rows))
