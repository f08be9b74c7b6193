"""ALTER. As in Spark, it changes what the catalog says of a table, and never rewrites the table's files."""

from __future__ import annotations

from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.parsing import definitions
from engine.sql.parsing.changes import partition_values
from engine.sql.parsing.command_table import Commands
from engine.sql.parsing.dialect import parse
from engine.sql.parsing.queries import Queries

COMMANDS = Commands()


@COMMANDS.matching(r"alter (?:table|view) NAME rename to NAME")
def rename(queries: Queries, name: str, new_name: str) -> None:
    queries.session.catalog.tables.rename(name, new_name)


@COMMANDS.matching(r"alter view NAME as (.+)")
def redefine_view(queries: Queries, name: str, query: str) -> None:
    is_temporary = queries.session.catalog.getTable(name).isTemporary
    statement = f"CREATE OR REPLACE {'TEMPORARY ' if is_temporary else ''}VIEW {name} AS {query}"
    definitions.create(queries, parse(statement), statement)


@COMMANDS.matching(r"alter table NAME set tblpropertiesLIST")
def set_properties(queries: Queries, name: str, given: str) -> None:
    with queries.session.catalog.tables.altering(name) as table:
        definitions.set_properties(queries.session, table, definitions.properties_in(given))


@COMMANDS.matching(r"alter table NAME unset tblproperties(?: if exists)?LIST")
def unset_properties(queries: Queries, name: str, given: str) -> None:
    keys = {key.strip(" '\"`\n") for key in given.split(",")}
    with queries.session.catalog.tables.altering(name) as table:
        if table.delta_path and any(key.startswith("delta.") for key in keys):
            raise AnalysisException(
                "[UNSUPPORTED_FEATURE.TABLE_OPERATION] Set a property of Delta's to its default instead."
            )
        table.properties = {key: text for key, text in table.properties.items() if key not in keys}


@COMMANDS.matching(r"alter (?:database|schema) NAME set (?:db)?propertiesLIST")
def set_database_properties(queries: Queries, name: str, given: str) -> None:
    metastore, database = queries.session.catalog.tables.metastore, queries.session.catalog.getDatabase(name).name
    earlier = (metastore.read(database) or {}).get("properties", {})
    metastore.write(database, {"kind": "database", "properties": earlier | definitions.properties_in(given)})


@COMMANDS.matching(r"alter table NAME add columns?(?:LIST| (.+))")
def add_columns(queries: Queries, name: str, listed: str | None, bare: str) -> None:
    """The rows that are there already have NULL in them."""
    added = t.StructType(definitions.fields_in(listed or bare)).toNullable()
    with queries.session.catalog.tables.altering(name) as table:
        if taken := set(map(str.lower, added.names)) & set(map(str.lower, table.schema.names)):
            raise AnalysisException(f"[COLUMN_ALREADY_EXISTS] `{name}` has `{min(taken)}` already.")
        if table.delta_path:
            from engine.sql.sources.delta.log import Snapshot

            Snapshot.required(queries.session, table.delta_path).add_columns(added)
        first_key = len(table.schema) - len(table.layout.partition_by)
        table.schema = t.StructType([*table.schema[:first_key], *added, *table.schema[first_key:]])


@COMMANDS.matching(r"alter table NAME (?:alter|change)(?: column)? NAME comment TEXT")
def set_comment(queries: Queries, name: str, column: str, comment: str) -> None:
    chosen = queries.session.table(name)._attribute(column)
    commented = t.StructField(chosen.name, chosen.type, chosen.nullable, chosen.metadata | {"comment": comment})
    with queries.session.catalog.tables.altering(name) as table:
        if table.delta_path:
            from engine.sql.sources.delta.log import Snapshot

            Snapshot.required(queries.session, table.delta_path).set_comment(chosen.name, comment)
        table.schema = t.StructType([commented if field.name == chosen.name else field for field in table.schema])


@COMMANDS.matching(r"alter table NAME recover partitions")
def recover_partitions(queries: Queries, name: str) -> None:
    queries.session.catalog.recoverPartitions(name)


@COMMANDS.matching(r"alter table NAME add (?:if not exists )?partition\s*\([^)]*\)")
def add_partition(queries: Queries, name: str) -> None:
    """A directory counts as soon as it has files, so they need only be listed again."""
    queries.session.catalog.recoverPartitions(name)


@COMMANDS.matching(r"alter table NAME drop (if exists )?partitionLIST(?: purge)?")
def drop_partition(queries: Queries, name: str, may_be_missing: str | None, given: str) -> None:
    with queries.session.catalog.tables.altering(name) as table:
        if not table.is_managed or table.delta_path:
            raise AnalysisException(
                "[UNSUPPORTED_FEATURE.TABLE_OPERATION] Only plain files in the warehouse can lose a partition. "
                "Use DELETE on a Delta table, and remove the directory of any other."
            )
        wanted = partition_values(queries, table, parse(f"SELECT {given}").expressions)
        directories = [url for url, values in table.partitions().items() if wanted.items() <= values.items()]
        if not directories and not may_be_missing:
            raise AnalysisException(f"[PARTITIONS_NOT_FOUND] `{name}` has no partition ({given}).")
        for url in directories:
            Location.of(url, queries.session.sparkContext.conf).remove()


@COMMANDS.matching(r"alter table NAME (?:rename|drop|alter|change|replace) columns?\b.*")
def rewrite_columns(queries: Queries, name: str) -> None:
    raise AnalysisException(
        f"[UNSUPPORTED_FEATURE.TABLE_OPERATION] The files of `{name}` have their columns in them, so as in Spark none "
        "can be renamed, dropped or retyped. Use CREATE OR REPLACE TABLE … AS SELECT."
    )
