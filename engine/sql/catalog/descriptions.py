"""What the catalog's methods say of the things in it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.core.conf import without_secrets
from engine.sql import types as t
from engine.sql.builtins.surroundings import CATALOG
from engine.sql.catalog.entries import Entry, StoredTable, stored_table
from engine.sql.catalog.tables import GLOBAL


class CatalogMetadata(NamedTuple):
    """What `listCatalogs` says of a catalog."""

    name: str
    description: str | None


class Database(NamedTuple):
    """What `listDatabases` says of a database."""

    name: str
    catalog: str
    description: str | None
    locationUri: str


class Table(NamedTuple):
    """What `listTables` says of a table or a view."""

    name: str
    catalog: str | None
    namespace: list[str]
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        """None for a session's temporary view."""
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    """What `listColumns` says of a column."""

    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


class Function(NamedTuple):
    """What `listFunctions` says of a function. Only one that is in a database is not temporary."""

    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    className: str
    isTemporary: bool


class TablePartition(NamedTuple):
    """A directory of a table, such as `year=2024/month=3`."""

    partition: str


def described(name: str, database: str | None, entry: Entry) -> Table:
    if database is None or database == GLOBAL:
        return Table(name, None, [database] if database else [], None, "TEMPORARY", isTemporary=True)
    table = stored_table(entry)
    if not table:
        return Table(name, CATALOG, [database], None, "VIEW", isTemporary=False)
    return Table(name, CATALOG, [database], table.comment, "MANAGED" if table.is_managed else "EXTERNAL", False)


def _literal(text: object) -> str:
    return "'" + str(text).replace("\\", "\\\\").replace("'", "\\'") + "'"


def create_statement(full_name: str, table: StoredTable) -> str:
    """The CREATE TABLE that would make it again."""

    def names(columns: Sequence[str]) -> str:
        return f"({', '.join(map(t.quoted, columns))})"

    def pairs(values: Mapping[str, object]) -> str:
        return "(\n" + ",\n".join(f"  {_literal(name)} = {_literal(value)}" for name, value in values.items()) + ")"

    columns = []
    for field in table.schema:
        comment = f" COMMENT {_literal(field.metadata['comment'])}" if "comment" in field.metadata else ""
        columns.append(f"  {t.quoted(field.name)} {t.sql_name(field.dataType)}{comment}")
    lines = [f"CREATE TABLE {full_name} (", ",\n".join(columns) + ")", f"USING {table.format}"]
    layout = table.layout
    if options := without_secrets([(name, str(value)) for name, value in table.options.items() if name != "path"]):
        lines.append(f"OPTIONS {pairs(options)}")
    if layout.partition_by:
        lines.append(f"PARTITIONED BY {names(layout.partition_by)}")
    if layout.buckets:
        order = f" SORTED BY {names(layout.sort_by)}" if layout.sort_by else ""
        lines.append(f"CLUSTERED BY {names(layout.bucket_by)}{order} INTO {layout.buckets} BUCKETS")
    if table.comment:
        lines.append(f"COMMENT {_literal(table.comment)}")
    if not table.is_managed and "path" in table.options:
        lines.append(f"LOCATION {_literal(table.options['path'])}")
    if table.properties:
        lines.append(f"TBLPROPERTIES {pairs(table.properties)}")
    return "\n".join(lines) + "\n"
