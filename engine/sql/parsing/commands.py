"""Commands about settings, databases, the cache, and dropping things."""

from __future__ import annotations

from sqlglot import exp

from engine.sql.dataframe import DataFrame
from engine.sql.parsing import definitions
from engine.sql.parsing.changes import delta_table
from engine.sql.parsing.command_table import Commands, answer
from engine.sql.parsing.dialect import parse, refused
from engine.sql.parsing.queries import Queries

COMMANDS = Commands()


@COMMANDS.matching(r"explain (?:(extended|formatted|cost|codegen) )?(.+)")
def explain(queries: Queries, mode: str | None, query: str) -> DataFrame:
    tree = parse(query)
    if not isinstance(tree, exp.Query):
        raise refused(tree)
    plan = DataFrame(queries.plan(tree), queries.session, query)._explained((mode or "simple").lower())
    return answer(queries, [[plan]], "plan string")


@COMMANDS.matching(r"table NAME")
def whole_table(queries: Queries, name: str) -> DataFrame:
    return queries.session.table(name)


@COMMANDS.matching(r"set time zone TEXT")
def set_zone(queries: Queries, zone: str) -> None:
    queries.session.conf.set("spark.sql.session.timeZone", zone)


@COMMANDS.matching(r"set ([\w.]+)(?:\s*=\s*(.*))?")
def set_value(queries: Queries, key: str, value: str | None) -> DataFrame:
    if value is not None:
        queries.session.conf.set(key, value)
    return answer(queries, [[key, queries.session.conf.get(key)]], "key string, value string")


@COMMANDS.matching(r"reset ([\w.]+)")
def reset(queries: Queries, key: str) -> None:
    queries.session.conf.unset(key)


@COMMANDS.matching(r"create (?:database|schema)( if not exists)? NAME(?: comment TEXT)?(?: with dbpropertiesLIST)?")
def create_database(queries: Queries, may_exist: str | None, name: str, comment: str | None, given: str | None) -> None:
    properties = definitions.properties_in(given) if given else {}
    if comment:
        properties["comment"] = comment
    queries.session.catalog.createDatabase(name, bool(may_exist), properties)


@COMMANDS.matching(r"drop (?:database|schema)( if exists)? NAME(?: restrict|( cascade))?")
def drop_database(queries: Queries, may_be_missing: str | None, name: str, cascades: str | None) -> None:
    queries.session.catalog.dropDatabase(name, bool(may_be_missing), bool(cascades))


@COMMANDS.matching(r"drop (?:table|view)( if exists)? NAME(?: purge)?")
def drop_table(queries: Queries, may_be_missing: str | None, name: str) -> None:
    queries.session.catalog.dropTable(name, bool(may_be_missing))


@COMMANDS.matching(r"drop (temporary )?function( if exists)? NAME")
def drop_function(queries: Queries, is_temporary: str | None, may_be_missing: str | None, name: str) -> None:
    queries.session.catalog.routines.drop(name, bool(is_temporary), bool(may_be_missing))


@COMMANDS.matching(r"use|set catalog NAME")
def use_catalog(queries: Queries, name: str) -> None:
    queries.session.catalog.setCurrentCatalog(name)


@COMMANDS.matching(r"use (?:(?:database|schema) )?NAME")
def use_database(queries: Queries, name: str) -> None:
    queries.session.catalog.setCurrentDatabase(name)


@COMMANDS.matching(r"uncache table( if exists)? NAME")
def uncache(queries: Queries, may_be_missing: str | None, name: str) -> None:
    if not may_be_missing or queries.session.catalog.tableExists(name):
        queries.session.catalog.uncacheTable(name)


@COMMANDS.matching(r"refresh|repair|msck|analyze (?:repair )?table NAME(?: compute statistics.*)?")
def refresh(queries: Queries, name: str) -> None:
    queries.session.catalog.refreshTable(name)


@COMMANDS.matching(r"truncate table NAME")
def truncate(queries: Queries, name: str) -> None:
    queries.session.catalog.truncateTable(name)


@COMMANDS.matching(r"clear cache")
def clear_cache(queries: Queries) -> None:
    queries.session.catalog.clearCache()


@COMMANDS.matching(r"vacuum NAME(?: retain (\d+) hours)?")
def vacuum(queries: Queries, name: str, hours: str | None) -> None:
    delta_table(queries, name).vacuum(None if hours is None else int(hours))


@COMMANDS.matching(r"restore (?:table )?NAME(?: to)? (?:version as of (\d+)|timestamp as of TEXT)")
def restore(queries: Queries, name: str, version: str | None, moment: str) -> DataFrame:
    table = delta_table(queries, name)
    return table.restoreToVersion(int(version)) if version else table.restoreToTimestamp(moment)


@COMMANDS.matching(r"optimize NAME")
def optimize(queries: Queries, name: str) -> DataFrame:
    return delta_table(queries, name).optimize().executeCompaction()
