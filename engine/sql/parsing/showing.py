"""SHOW and DESCRIBE."""

from __future__ import annotations

from collections.abc import Iterable

from engine.sql import types as t
from engine.sql.builtins.surroundings import CATALOG
from engine.sql.catalog.descriptions import Table
from engine.sql.catalog.entries import StoredTable, stored_table
from engine.sql.dataframe import DataFrame
from engine.sql.parsing.changes import delta_table
from engine.sql.parsing.command_table import Commands, answer
from engine.sql.parsing.dialect import parse
from engine.sql.parsing.queries import Queries

COMMANDS = Commands()
_COLUMNS = "col_name string, data_type string, comment string"
_FACTS = "info_name string, info_value string"


@COMMANDS.matching(r"show catalogs(?:(?: like)? TEXT)?")
def show_catalogs(queries: Queries, pattern: str | None) -> DataFrame:
    return answer(queries, [[each.name] for each in queries.session.catalog.listCatalogs(pattern)], "catalog string")


@COMMANDS.matching(r"show (?:databases|schemas|namespaces)(?:(?: like)? TEXT)?")
def show_databases(queries: Queries, pattern: str | None) -> DataFrame:
    return answer(queries, [[each.name] for each in queries.session.catalog.listDatabases(pattern)], "namespace string")


@COMMANDS.matching(r"show (table|view)s(?: (?:in|from) NAME)?(?:(?: like)? TEXT)?")
def show_tables(queries: Queries, kind: str, database: str | None, pattern: str | None) -> DataFrame:
    catalog = queries.session.catalog
    found = catalog.listViews(database, pattern) if kind.lower() == "view" else catalog.listTables(database, pattern)
    rows = [(table.database or "", table.name, table.isTemporary) for table in found]
    return answer(queries, rows, f"namespace string, {kind.lower()}Name string, isTemporary boolean")


@COMMANDS.matching(r"show columns (?:in|from) NAME")
def show_columns(queries: Queries, name: str) -> DataFrame:
    return answer(queries, [[column] for column in queries.session.table(name).columns], "col_name string")


@COMMANDS.matching(r"show partitions NAME")
def show_partitions(queries: Queries, name: str) -> DataFrame:
    return answer(queries, queries.session.catalog.listPartitions(name), "partition string")


@COMMANDS.matching(r"show create table NAME")
def show_create_table(queries: Queries, name: str) -> DataFrame:
    return answer(queries, [[queries.session.catalog.getCreateTableString(name)]], "createtab_stmt string")


@COMMANDS.matching(r"show tblproperties NAME(?:LIST)?")
def show_properties(queries: Queries, name: str, given: str | None) -> DataFrame:
    properties = queries.session.catalog.getTableProperties(name)
    if given:
        key = given.strip(" '\"`")
        properties = {key: properties.get(key, f"Table {name} does not have property: {key}")}
    return answer(queries, sorted(properties.items()), "key string, value string")


@COMMANDS.matching(r"show (?:(all|user|system) )?functions(?: (?:in|from) NAME)?(?:(?: like)? (?:TEXT|(\w+)))?")
def show_functions(
    queries: Queries, which: str | None, database: str | None, pattern: str | None, word: str | None
) -> DataFrame:
    names = []
    for function in queries.session.catalog.listFunctions(database, pattern or word):
        origin = "system" if function.className == "built-in" else "user"
        if (which or "all").lower() in ("all", origin):
            names.append(
                ".".join([CATALOG, *function.namespace, function.name]) if function.namespace else function.name
            )
    return answer(queries, [[name] for name in sorted(names)], "function string")


@COMMANDS.matching(r"describe|desc function(?: extended)? NAME")
def describe_function(queries: Queries, name: str) -> DataFrame:
    function = queries.session.catalog.getFunction(name)
    if function.className == "SQL":
        in_sql = queries.session.catalog.routines.find(name.lower())
        assert in_sql
        lines = in_sql.description(queries.session)
    else:
        lines = [
            f"Function: {function.name}",
            f"Class: {function.className}",
            f"Usage: {function.description or 'N/A.'}",
        ]
    return answer(queries, [[line] for line in lines], "function_desc string")


@COMMANDS.matching(r"describe|desc (?:database|schema|namespace)( extended)? NAME")
def describe_database(queries: Queries, is_extended: str | None, name: str) -> DataFrame:
    database = queries.session.catalog.getDatabase(name)
    facts = {"Catalog Name": CATALOG, "Namespace Name": database.name, "Comment": database.description}
    facts["Location"] = database.locationUri
    if is_extended:
        properties = (queries.session.catalog.tables.metastore.read(database.name) or {}).get("properties", {})
        facts["Properties"] = ", ".join(f"({key},{text})" for key, text in properties.items() if key != "comment")
    return answer(queries, list(facts.items()), _FACTS)


@COMMANDS.matching(r"describe|desc history NAME")
def describe_history(queries: Queries, name: str) -> DataFrame:
    return delta_table(queries, name).history()


@COMMANDS.matching(r"describe|desc detail NAME")
def describe_detail(queries: Queries, name: str) -> DataFrame:
    return delta_table(queries, name).detail()


def _column_rows(fields: Iterable[t.StructField]) -> list[tuple[str, str, str | None]]:
    return [(field.name, field.dataType.simpleString(), field.metadata.get("comment")) for field in fields]


@COMMANDS.matching(r"describe|desc (?:query )?((?:select|with|values) .+)")
def describe_query(queries: Queries, query: str) -> DataFrame:
    return answer(queries, _column_rows(queries.plan(parse(query)).schema), _COLUMNS)


@COMMANDS.matching(r"describe|desc (?:table )?(extended |formatted )?NAME")
def describe_table(queries: Queries, is_extended: str | None, name: str) -> DataFrame:
    plan = queries.session.catalog.tables.plan_of(name)
    rows, table = _column_rows(plan.schema), stored_table(plan)
    if table and table.layout.partition_by:
        rows += [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
        rows += _column_rows(field for field in plan.schema if field.name in table.layout.partition_by)
    if table and is_extended:
        rows += [("", "", ""), ("# Detailed Table Information", "", "")]
        rows += [
            (fact, str(text), "")
            for fact, text in _facts(queries.session.catalog.getTable(name), table).items()
            if text
        ]
    return answer(queries, rows, _COLUMNS)


def _facts(description: Table, table: StoredTable) -> dict[str, object]:
    return {
        "Catalog": description.catalog,
        "Database": description.database,
        "Table": description.name,
        "Type": description.tableType,
        "Provider": table.format,
        "Num Buckets": table.layout.buckets,
        "Bucket Columns": ", ".join(table.layout.bucket_by),
        "Sort Columns": ", ".join(table.layout.sort_by),
        "Comment": table.comment,
        "Table Properties": ", ".join(f"{key}={text}" for key, text in table.properties.items()),
        "Location": table.options.get("path"),
    }


@COMMANDS.matching(r"describe|desc (?:table )?(?:extended |formatted )?NAME NAME")
def describe_column(queries: Queries, name: str, column: str) -> DataFrame:
    ((_, kind, comment),) = _column_rows(queries.session.table(name).select(column).schema)
    return answer(queries, [("col_name", column), ("data_type", kind), ("comment", comment or "NULL")], _FACTS)
