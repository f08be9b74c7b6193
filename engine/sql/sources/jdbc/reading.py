"""A table or a query in a database, as a source."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from engine.lineage.node import LineageNode
from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, IllegalArgumentException
from engine.sql.execution.rdds import Batches, ScanRDD
from engine.sql.sources.jdbc import column_types
from engine.sql.sources.jdbc.connections import Database, Mysql, Sqlite, verbatim
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate, Source
from engine.sql.values.conversion import to_column
from engine.sql.values.layout import batch_of

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class Jdbc(Source):
    size = math.inf
    takes_predicates = True

    def __init__(self, options: Options, conditions: Sequence[str] = ()) -> None:
        self._database, table, query = Database.of(options), options.text("dbtable"), options.text("query")
        url = self._database.url
        if bool(table) == bool(query):
            raise IllegalArgumentException("Give one of the options dbtable and query.")
        if isinstance(self._database, Sqlite) and not os.path.exists(url.database or ""):
            raise AnalysisException(f"[PATH_NOT_FOUND] Path does not exist: {url.database}")
        self._from, self._fetch = table or f"({query}) AS subquery", options.number("fetchsize") or 16_384
        everything = sa.select(sa.text("*")).select_from(verbatim(self._from))
        self.schema = column_types.schema_of(self._database, self._from, everything)
        for field in as_schema(custom) if (custom := options.text("customSchema")) else ():
            self.schema[field.name].dataType = field.dataType
        self.description = f"{url.get_backend_name()} {self._from[:100]}"
        self._ranges: list[Any] = (
            options.all_used_by(self._cut(options)) or list(map(verbatim, conditions)) or [sa.true()]
        )

    def _cut(self, options: Options) -> list[Any]:
        """The bounds only space the cuts. Rows beyond them, and NULLs, go to the first and the last partition."""
        name, count = options.text("partitionColumn"), options.number("numPartitions")
        bounds = options.text("lowerBound"), options.text("upperBound")
        if not name and bounds == (None, None):
            return []
        field = next((it for it in self.schema if it.name.lower() == str(name).lower()), None)
        if not field or None in bounds or count < 1:
            raise IllegalArgumentException(
                f"Give partitionColumn (one of {self.schema.names}), lowerBound, upperBound and numPartitions."
            )
        parse = column_types.FROM_TEXT.get(field.dataType, int)
        low, high = map(parse, bounds)
        cuts = sorted({low + (high - low) * index // count for index in range(1, count)} - {low})
        column: Any = sa.column(field.name)
        if not cuts:
            return []
        inner = [(column >= start) & (column < end) for start, end in pairwise(cuts)]
        return [(column < cuts[0]) | column.is_(None), *inner, column >= cuts[-1]]

    def rdd(
        self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str
    ) -> LineageNode:
        fields = [self.schema.fields[at] for at in wanted]
        select: Any = sa.select(*[sa.column(field.name) for field in fields] or [sa.literal_column("1")]).select_from(
            verbatim(self._from)
        )
        for column, comparison, values in predicates:  # only where no collation or storage class can change the answer
            kind = self.schema[column].dataType
            if comparison == "=" and (
                isinstance(kind, t.IntegralType) or (kind == t.STRING and isinstance(self._database, Mysql))
            ):
                select = select.where(sa.column(column).in_(values))
            elif isinstance(kind, t.IntegralType):
                select = select.where(sa.column(column).op(comparison)(values[0]))
        statements = [
            select.where(it.self_group() if not isinstance(it, sa.TextClause) else sa.text(f"({it.text})"))
            for it in self._ranges
        ]
        return ScanRDD(statements, partial(_read, self._database, fields, self._fetch), operator)


def _read(database: Database, fields: list[t.StructField], fetch: int, statement: Any) -> Batches:
    with database.connected() as connection:
        for rows in connection.execution_options(yield_per=fetch).execute(statement).partitions(fetch):
            columns = [column_types.loaded(list(values), it.dataType) for values, it in zip(zip(*rows), fields)]
            yield batch_of(
                [to_column(values, field, lenient=True) for values, field in zip(columns, fields)], len(rows)
            )
