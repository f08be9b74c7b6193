"""The sink for a table in a database. Its commit is one transaction or, where MySQL replaces a table, one rename."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import sqlalchemy as sa

from engine.io import commit
from engine.sql.errors import AnalysisException, IllegalArgumentException, SparkRuntimeException, nearest
from engine.sql.execution.query import Query
from engine.sql.sources.jdbc.column_types import column_type
from engine.sql.sources.jdbc.connections import Database, Mysql, Postgresql, Sqlite
from engine.sql.sources.jdbc.drafts import Rows, StoredDrafts, TableDrafts
from engine.sql.sources.options import Options
from engine.storage.store import Store

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

Action = Literal["create", "replace", "truncate", "append"]


def save(frame: DataFrame, options: Options, mode: str) -> None:
    written = options.text("dbtable")
    if not written:
        raise IllegalArgumentException("The option dbtable is needed, to name the table.")
    truncates = options.flag("truncate")
    batch_size = max(1, options.number("batchsize", 1000))
    most_connections = options.number("numPartitions")
    database = Database.of(options)
    options.check_unused()
    schema, name = _schema_and_name(database, written)
    existing = _columns_of(database, schema, name)
    if existing is not None and mode == "error":
        raise AnalysisException(
            f'[TABLE_OR_VIEW_ALREADY_EXISTS] `{name}` already exists. Use mode("overwrite") or mode("append").'
        )
    if existing is not None and mode == "ignore":
        return
    names = frame.columns
    if len(set(map(str.lower, names))) < len(names):
        raise AnalysisException(f"[COLUMN_ALREADY_EXISTS] A table needs columns with different names, not {names}.")
    action: Action
    if existing is None:
        action = "create"
    elif mode == "overwrite" and not truncates:
        action = "replace"
    else:
        action = "append" if mode == "append" else "truncate"
        names = [_as_in_table(column, existing, name) for column in names]
    columns = [
        sa.Column(column, column_type(database, field), nullable=field.nullable)
        for column, field in zip(names, frame.schema)
    ]
    table = sa.Table(name, sa.MetaData(), *columns, schema=schema)
    session = frame.sparkSession
    rows = Rows(database, frame.schema, names, batch_size)
    plan = frame.coalesce(most_connections)._plan if most_connections else frame._plan
    query = Query(session, plan, frame._text)
    commit.write(TableSink(rows, table, action, session.sparkContext.runtime.store), query.run)


def _schema_and_name(database: Database, written: str) -> tuple[str | None, str]:
    parts = []
    for part in written.split("."):
        if part.startswith(('"', "`")):
            parts.append(part[1:-1])
        else:
            parts.append(part.lower() if isinstance(database, Postgresql) else part)
    return ".".join(parts[:-1]) or None, parts[-1]


def _columns_of(database: Database, schema: str | None, name: str) -> list[str] | None:
    """None if there is no such table."""
    with database.connected() as connection:
        inspector = sa.inspect(connection)
        if not inspector.has_table(name, schema):
            return None
        return [column["name"] for column in inspector.get_columns(name, schema)]


def _as_in_table(column: str, existing: list[str], table: str) -> str:
    alike = [name for name in existing if name.lower() == column.lower()]
    if not alike:
        raise AnalysisException(
            f"[COLUMN_NOT_DEFINED_IN_TABLE] `{table}` has no column `{column}`. {nearest(column, existing)}"
        )
    return column if column in alike else alike[0]


class TableSink(commit.Sink[Any]):
    """`action` is to `create` the table, to `replace` it, to `truncate` it first, or to `append`."""

    def __init__(self, rows: Rows, table: sa.Table, action: Action, store: Store) -> None:
        self._rows = rows
        self._table = table
        self._action = action
        self._drafts: TableDrafts | StoredDrafts = StoredDrafts(rows, store)

    def begin(self) -> commit.WritePartition[Any]:
        target_stays = self._action in ("append", "truncate")
        if not isinstance(self._rows.database, Sqlite):
            try:
                self._drafts = TableDrafts(self._rows, self._table, target_stays)
            except SparkRuntimeException:  # perhaps this user may not create tables, so the drafts stay in the store
                if not target_stays:  # but then the target cannot be created either
                    raise
        return self._drafts.writer()

    def commit(self, drafts: list[Any]) -> None:
        database, table = self._rows.database, self._table
        with database.connected() as connection:
            if isinstance(database, Mysql) and self._action in ("create", "replace"):
                self._rename_into_place(connection, drafts)
                return
            if isinstance(database, Sqlite):  # Python's driver would begin only at the first INSERT
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            if self._action == "truncate":
                connection.execute(table.delete())
            if self._action == "replace":
                table.drop(connection)
            if self._action in ("create", "replace"):
                table.create(connection)
            self._drafts.copy_into(connection, table, drafts)

    def _rename_into_place(self, connection: sa.Connection, drafts: list[Any]) -> None:
        """MySQL cannot undo a CREATE or a DROP, but it renames several tables in one step."""
        assert isinstance(self._drafts, TableDrafts)
        new, old = self._drafts.table_beside(self._table, "new"), self._drafts.table_beside(self._table, "old")
        new.create(connection)
        self._drafts.copy_into(connection, new, drafts)
        connection.commit()
        if self._action == "create":
            _rename(connection, (new, self._table))
            return
        _rename(connection, (self._table, old), (new, self._table))
        try:
            old.drop(connection)
        except sa.exc.DBAPIError:  # as when another table refers to it
            _rename(connection, (self._table, new), (old, self._table))
            raise

    def close(self) -> None:
        self._drafts.close()


def _rename(connection: sa.Connection, *pairs: tuple[sa.Table, sa.Table]) -> None:
    quoted = connection.dialect.identifier_preparer.format_table
    connection.exec_driver_sql("RENAME TABLE " + ", ".join(f"{quoted(old)} TO {quoted(new)}" for old, new in pairs))
