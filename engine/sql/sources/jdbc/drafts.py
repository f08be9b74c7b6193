"""Where the rows that are written to a database wait for the commit: in a table of drafts, or else in the store."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from engine.io import commit
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.sources.jdbc.column_types import column_type
from engine.sql.sources.jdbc.connections import Database, Postgresql, Sqlite
from engine.sql.values.conversion import to_values
from engine.sql.values.layout import from_bytes, to_bytes
from engine.storage.store import Parcel, Store, new_token

_ATTEMPT = "kindling_attempt"  # the column that says which attempt at a task wrote a row
_OUR_TABLE = re.compile(r"kindling_[a-z]+_([0-9a-f]{12})")


@dataclass(frozen=True)
class Rows:
    """How a DataFrame's batches become a table's rows."""

    database: Database
    schema: t.StructType
    names: list[str]  # of the columns, as the table has them
    batch_size: int

    def insert(self, connection: sa.Connection, table: sa.Table, batches: Iterable[pa.Table], **constants: str) -> None:
        # A server casts a value to its column's type, be that a UUID or an enum. SQLite must be told how to write one.
        is_typed = isinstance(self.database, Sqlite)
        kinds = [column_type(self.database, field) if is_typed else None for field in self.schema]
        columns = [*map(sa.column, self.names, kinds), *map(sa.column, constants)]
        statement = sa.table(table.name, *columns, schema=table.schema).insert()
        for batch in batches:
            for part in batch.to_batches(max_chunksize=self.batch_size):
                values = [self._values(column, field.dataType) for column, field in zip(part.columns, self.schema)]
                if part.num_rows:
                    connection.execute(statement, [dict(zip(self.names, row), **constants) for row in zip(*values)])

    def _values(self, column: pa.Array, kind: t.DataType) -> list[Any]:
        if kind == t.TIMESTAMP and isinstance(self.database, Postgresql):  # a wall-clock time can occur twice
            return [moment and moment.replace(tzinfo=UTC) for moment in column.to_pylist()]
        return to_values(column, kind)


class TableDrafts:
    """Tasks insert into a table beside the target, and the commit copies from that within the database.

    The driver holds an advisory lock meanwhile, so that a later writer can tell which such tables are abandoned.
    """

    def __init__(self, rows: Rows, target: sa.Table, target_stays: bool) -> None:
        self._rows = rows
        self._token = new_token()
        self._table = self.table_beside(target, "draft")
        self._table.append_column(sa.Column(_ATTEMPT, sa.CHAR(12)))
        with ExitStack() as held:
            connection = held.enter_context(rows.database.connected())
            _drop_abandoned(connection, target.schema)
            _try_lock(connection, self._token)
            if target_stays:
                self._create_like(connection, target)
            else:
                self._table.create(connection)
            connection.commit()
            self._lock_connection = held.pop_all()

    def table_beside(self, target: sa.Table, role: str) -> sa.Table:
        return target.to_metadata(sa.MetaData(), name=f"kindling_{role}_{self._token}")

    def _create_like(self, connection: sa.Connection, target: sa.Table) -> None:
        quoting = connection.dialect.identifier_preparer
        columns = ", ".join([*map(quoting.quote, self._rows.names), f"CAST(NULL AS CHAR(12)) AS {_ATTEMPT}"])
        draft, source = quoting.format_table(self._table), quoting.format_table(target)
        connection.exec_driver_sql(f"CREATE TABLE {draft} AS SELECT {columns} FROM {source} WHERE 1 = 0")

    def writer(self) -> commit.WritePartition[str]:
        return partial(_insert_partition, self._rows, self._table)

    def copy_into(self, connection: sa.Connection, table: sa.Table, winners: list[str]) -> None:
        """`winners` names the one attempt at each task whose rows count."""
        attempts: Any = sa.bindparam("attempts", winners, expanding=True, literal_execute=True)
        columns = [self._table.c[name] for name in self._rows.names]
        chosen = sa.select(*columns).where(self._table.c[_ATTEMPT].in_(attempts))
        connection.execute(table.insert().from_select(self._rows.names, chosen))

    def close(self) -> None:
        # The lock's own connection may have timed out during a long job, which does no harm.
        with suppress(Exception):
            self._lock_connection.close()
        with self._rows.database.connected() as connection:
            _drop_tables(connection, self._table.schema, self._token)


def _insert_partition(rows: Rows, table: sa.Table, batches: Batches) -> str:
    task = current_task()
    attempt = new_token()
    held = task.hold(batches)  # so that no transaction is open while the rows are computed
    with rows.database.connected() as connection:
        rows.insert(connection, table, held, **{_ATTEMPT: attempt})
    task.metrics["output_records"] += sum(map(len, held))
    return attempt


def _try_lock(connection: sa.Connection, token: str) -> bool:
    """It lasts as long as the connection."""
    if connection.dialect.name == "postgresql":
        return bool(connection.scalar(sa.select(sa.func.pg_try_advisory_lock(int(token, 16)))))
    return bool(connection.scalar(sa.select(sa.func.get_lock(f"kindling_{token}", 0))))


def _our_tables(connection: sa.Connection, schema: str | None) -> dict[str, str]:
    """Each with its writer's token."""
    names = sa.inspect(connection).get_table_names(schema)
    return {name: found[1] for name in names if (found := _OUR_TABLE.fullmatch(name))}


def _drop_tables(connection: sa.Connection, schema: str | None, token: str) -> None:
    for name, owner in _our_tables(connection, schema).items():
        if owner == token:
            connection.execute(sa.schema.DropTable(sa.Table(name, sa.MetaData(), schema=schema), if_exists=True))
    connection.commit()


def _drop_abandoned(connection: sa.Connection, schema: str | None) -> None:
    for token in set(_our_tables(connection, schema).values()):
        try:
            if _try_lock(connection, token):
                _drop_tables(connection, schema, token)
        except sa.exc.DBAPIError:  # it is another user's
            connection.rollback()


class StoredDrafts:
    """Tasks leave their batches in the store, and the commit inserts them all.

    This is for SQLite, which takes one writer at a time anyway, and for a user who may not create tables.
    """

    def __init__(self, rows: Rows, store: Store) -> None:
        self._rows = rows
        self._store = store
        self._group = f"drafts_{new_token()}"

    def writer(self) -> commit.WritePartition[list[Parcel]]:
        return partial(_store_partition, self._group)

    def copy_into(self, connection: sa.Connection, table: sa.Table, winners: list[list[Parcel]]) -> None:
        batches = (from_bytes(self._store.unpack(parcel)) for parcels in winners for parcel in parcels)
        self._rows.insert(connection, table, batches)

    def close(self) -> None:
        self._store.free([self._group])


def _store_partition(group: str, batches: Batches) -> list[Parcel]:
    task = current_task()
    parcels = []
    for batch in batches:
        parcels.append(task.store.pack(group, to_bytes(batch)))
        task.metrics["output_records"] += len(batch)
    return parcels
