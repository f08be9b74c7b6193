"""`format("jdbc")`: PostgreSQL, MySQL and SQLite, by their JDBC URLs, through SQLAlchemy."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from engine.rdd.lineage import LineageNode
from engine.sql import types as t
from engine.sql.ddl import as_schema
from engine.sql.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException, not_supported
from engine.sql.execution.query import Query
from engine.sql.execution.rdds import Batches, ScanRDD
from engine.sql.sources import jdbc_types
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate, Source
from engine.sql.values.conversion import to_column, to_rows
from engine.sql.values.layout import batch_of
from engine.taskcontext import current_task

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.session import SparkSession

_DRIVERS = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql", "mariadb": "mysql+pymysql"}
_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}
_FOR_JAVA = (
    "usessl",
    "servertimezone",
    "useunicode",
    "characterencoding",
    "allowpublickeyretrieval",
    "rewritebatchedstatements",
)


def url_of(options: Options) -> sa.URL:
    if not (found := re.fullmatch(r"jdbc:(\w+):(.*)", options.text("url", ""))):
        raise IllegalArgumentException("The option url is needed, as in jdbc:postgresql://host:5432/database.")
    user, password = options.text("user"), options.text("password")
    if found[1] == "sqlite":
        return sa.URL.create("sqlite", database=os.path.abspath(found[2]))
    if found[1] not in _DRIVERS:
        raise not_supported(f"The database {found[1]}", "Use postgresql, mysql or sqlite.")
    url = sa.make_url(f"{_DRIVERS[found[1]]}:{found[2]}")
    query: dict[str, Any] = {name: value for name, value in url.query.items() if name.lower() not in _FOR_JAVA}
    user, password = query.pop("user", user), query.pop("password", password)
    return url.set(username=user, password=password, query=query)


@contextmanager
def _connected(url: sa.URL) -> Iterator[sa.Connection]:
    """One transaction."""
    try:
        engine = sa.create_engine(
            url, poolclass=sa.NullPool, connect_args={"timeout": 60} if url.drivername == "sqlite" else {}
        )
    except ModuleNotFoundError as error:
        raise SparkRuntimeException(
            f"This database needs Kindling's extra `{_EXTRAS[error.name or '']}` to be installed."
        ) from None
    try:
        with engine.begin() as connection:
            yield connection
    except sa.exc.DBAPIError as error:
        raise SparkRuntimeException(
            f"[FAILED_JDBC] {url.render_as_string(hide_password=True)} says: {error.orig}"
        ) from None


def _verbatim(sql: str) -> Any:
    """As in Spark, `dbtable`, `query` and `predicates` are the program's own SQL for its own database."""
    return sa.text(sql.replace(":", r"\:"))


class Jdbc(Source):
    size = math.inf
    takes_predicates = True

    def __init__(self, options: Options, conditions: Sequence[str] = ()) -> None:
        self._url, table, query = url_of(options), options.text("dbtable"), options.text("query")
        if bool(table) == bool(query):
            raise IllegalArgumentException("Give one of the options dbtable and query.")
        if self._url.drivername == "sqlite" and not os.path.exists(self._url.database or ""):
            raise AnalysisException(f"[PATH_NOT_FOUND] Path does not exist: {self._url.database}")
        self._from, self._fetch = table or f"({query}) AS subquery", options.number("fetchsize") or 16_384
        with _connected(self._url) as connection:
            self.schema = jdbc_types.schema_of(
                connection, self._from, sa.select(sa.text("*")).select_from(_verbatim(self._from))
            )
        for field in as_schema(custom) if (custom := options.text("customSchema")) else ():
            self.schema[field.name].dataType = field.dataType
        self.description = f"{self._url.get_backend_name()} {self._from[:100]}"
        self._ranges: list[Any] = (
            options.all_used_by(self._cut(options)) or list(map(_verbatim, conditions)) or [sa.true()]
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
        parse = jdbc_types.FROM_TEXT.get(field.dataType, int)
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
            _verbatim(self._from)
        )
        for column, comparison, values in predicates:  # only where no collation or storage class can change the answer
            kind = self.schema[column].dataType
            if comparison == "=" and (
                isinstance(kind, t.IntegralType) or (kind == t.STRING and self._url.drivername.startswith("mysql"))
            ):
                select = select.where(sa.column(column).in_(values))
            elif isinstance(kind, t.IntegralType):
                select = select.where(sa.column(column).op(comparison)(values[0]))
        statements = [
            select.where(it.self_group() if not isinstance(it, sa.TextClause) else sa.text(f"({it.text})"))
            for it in self._ranges
        ]
        return ScanRDD(statements, partial(_read, self._url, fields, self._fetch), operator)


def _read(url: sa.URL, fields: list[t.StructField], fetch: int, statement: Any) -> Batches:
    with _connected(url) as connection:
        for rows in connection.execution_options(yield_per=fetch).execute(statement).partitions(fetch):
            columns = [jdbc_types.loaded(list(values), it.dataType) for values, it in zip(zip(*rows), fields)]
            yield batch_of(
                [to_column(values, field, lenient=True) for values, field in zip(columns, fields)], len(rows)
            )


def save(frame: DataFrame, options: Options, mode: str) -> None:
    """Each partition is one transaction."""
    url, name = url_of(options), options.text("dbtable")
    if not name:
        raise IllegalArgumentException("The option dbtable is needed, to name the table.")
    truncates, size, most = options.flag("truncate"), options.number("batchsize", 1000), options.number("numPartitions")
    options.all_used_by(url)
    *owner, name = [
        part[1:-1] if part[0] in '"`' else part.lower() if "postgres" in url.drivername else part
        for part in name.split(".")
    ]
    columns = [sa.Column(field.name, jdbc_types.column_type(field), nullable=field.nullable) for field in frame.schema]
    table = sa.Table(name, sa.MetaData(), *columns, schema=".".join(owner) or None)
    with _connected(url) as connection:
        exists = sa.inspect(connection).has_table(name, table.schema)
    if exists and mode == "error":
        raise AnalysisException(
            f'[TABLE_OR_VIEW_ALREADY_EXISTS] `{name}` already exists. Use mode("overwrite") or mode("append").'
        )
    if exists and mode == "ignore":
        return
    if exists and mode == "overwrite":  # computed first, since it may fail, or be read from that very table
        frame = frame.localCheckpoint()
    with _connected(url) as connection:
        if exists and mode == "overwrite":
            connection.execute(table.delete() if truncates else sa.schema.DropTable(table))
        table.create(connection, checkfirst=True)
    plan = (frame.coalesce(most) if most else frame)._plan
    Query(frame.sparkSession, plan, frame._text).run(partial(_insert, url, table, frame.schema, max(1, size)))


def _insert(url: sa.URL, table: sa.Table, schema: t.StructType, size: int, batches: Batches) -> None:
    held = current_task().hold(
        batches
    )  # so that no lock is held while the rows are computed, perhaps from this database
    with _connected(url) as connection:
        for batch in held:
            for start in range(0, len(batch), size):
                connection.execute(
                    table.insert(), [row.asDict() for row in to_rows(schema, batch[start : start + size])]
                )
            current_task().metrics["output_records"] += len(batch)
