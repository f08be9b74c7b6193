"""What `spark.sql` takes: a query, or a command about views, tables and settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql import types as t
from engine.sql.catalog.tables import ViewScope
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.expressions import syntax as s
from engine.sql.expressions.scope import Scope
from engine.sql.parsing.dialect import parse, refused, require_only
from engine.sql.parsing.expressions import Expressions, data_type
from engine.sql.parsing.queries import Queries
from engine.sql.plan.nodes import Plan

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_NAME = r"((?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))*)"


def parse_expression(text: str) -> s.Syntax:
    """Its subqueries are planned in the session of whichever DataFrame uses it."""
    tree = parse(f"SELECT {text}")
    require_only(tree, ["expressions"])
    if len(tree.expressions) != 1:
        raise AnalysisException(f"[PARSE_SYNTAX_ERROR] {text!r} is not one expression.")

    def subquery(node: exp.Expression) -> Callable[[Scope], Plan]:
        return lambda scope: Queries(scope.session, outer=scope).plan(node)

    return Expressions(subquery, {}).of(tree.expressions[0])


def parse_query(text: str) -> Any:
    if not isinstance(tree := parse(text), exp.Query | exp.Values):
        raise AnalysisException("Only a SELECT can be run here.")
    return tree


def run_query(session: SparkSession, tree: Any, text: str) -> DataFrame:
    """For people who may not run code: it sees the session's views, and nothing else."""
    return DataFrame(Queries(session, reads_files=False).plan(tree), session, text)


def run(session: SparkSession, text: str, parameters: Mapping[Any, s.Syntax], tables: Mapping[str, Plan]) -> DataFrame:
    queries = Queries(session, parameters, tables)
    if (answer := _command(session, text.strip().removesuffix(";").strip(), parameters)) is not None:
        return answer
    if isinstance(tree := parse(text), exp.Query | exp.Values):
        return DataFrame(queries.plan(tree), session, text)
    match tree:
        case exp.Create() if tree.kind in ("TABLE", "VIEW"):
            _create(queries, tree, text)
        case exp.Insert():
            _insert(queries, tree, text)
        case exp.Cache():
            if tree.expression:
                DataFrame(queries.plan(tree.expression), session, text).createOrReplaceTempView(_name(tree.this))
            session.catalog.cacheTable(_name(tree.this))
            if not tree.args.get("lazy"):
                session.table(_name(tree.this)).count()
        case _:
            raise refused(tree)
    return _answer(session)


def _answer(session: SparkSession, rows: Sequence[Sequence[Any]] = (), schema: str | None = None) -> DataFrame:
    return session.createDataFrame(list(rows), schema or t.StructType())


def _command(session: SparkSession, text: str, parameters: Mapping[Any, s.Syntax]) -> DataFrame | None:
    """Those that are only keywords and names."""
    catalog = session.catalog

    def match(pattern: str) -> Any:
        return re.fullmatch(pattern.replace(" ", r"\s+").replace("NAME", _NAME), text, re.IGNORECASE | re.DOTALL)

    if found := match("explain( extended| formatted)? (.+)"):
        if not isinstance(parse(found[2]), exp.Query):
            return None
        plan = run(session, found[2], parameters, {})._explained(is_extended=found[1] == " extended")
        return _answer(session, [[plan]], "plan string")
    if found := match("table NAME"):
        return session.table(found[1])
    if found := match(r"set ([\w.]+)(?:\s*=\s*(.*))?"):
        if found[2] is not None:
            session.conf.set(found[1], found[2])
        return _answer(session, [[found[1], session.conf.get(found[1])]], "key string, value string")
    if found := match("set time zone '(.*)'"):
        session.conf.set("spark.sql.session.timeZone", found[1])
    elif found := match("show tables(?: (?:in|from) NAME)?"):
        rows: list[Any] = [(it.database or "", it.name, it.isTemporary) for it in catalog.listTables(found[1])]
        return _answer(session, rows, "namespace string, tableName string, isTemporary boolean")
    elif match("show (databases|schemas)"):
        return _answer(session, [[it.name] for it in catalog.listDatabases()], "namespace string")
    elif found := match("show columns (?:in|from) NAME"):
        return _answer(session, [[name] for name in session.table(found[1]).columns], "col_name string")
    elif found := match("desc(?:ribe)?(?: table)? NAME"):
        rows = [
            (it.name, it.dataType.simpleString(), it.metadata.get("comment")) for it in session.table(found[1]).schema
        ]
        return _answer(session, rows, "col_name string, data_type string, comment string")
    elif found := match("create (?:database|schema)( if not exists)? NAME"):
        catalog.createDatabase(found[2], bool(found[1]))
    elif found := match("drop (?:database|schema)( if exists)? NAME( cascade)?"):
        catalog.dropDatabase(found[2], bool(found[1]), bool(found[3]))
    elif found := match("drop (?:table|view)( if exists)? NAME(?: purge)?"):
        catalog.dropTable(found[2], bool(found[1]))
    elif found := match("use(?: database| schema)? NAME"):
        catalog.setCurrentDatabase(found[1])
    elif found := match("(uncache|refresh|truncate) table NAME"):
        methods = {"uncache": catalog.uncacheTable, "refresh": catalog.refreshTable, "truncate": catalog.truncateTable}
        methods[found[1].lower()](found[2])
    elif match("clear cache"):
        catalog.clearCache()
    else:
        return None
    return _answer(session)


def _name(node: Any) -> str:
    return ".".join(t.quoted(part.name) for part in (node.this if isinstance(node, exp.Schema) else node).parts)


def _create(queries: Queries, node: Any, text: str) -> None:
    require_only(node, ["this", "kind", "replace", "expression", "exists", "properties"])
    session, name = queries.session, _name(node.this)
    declared = list(node.this.expressions) if isinstance(node.this, exp.Schema) else []
    source, options, partition_by, kinds = None, {}, [], set()
    for it in node.args["properties"].expressions if node.args.get("properties") else ():
        kinds.add(type(it))
        if isinstance(it, exp.FileFormatProperty):
            source = it.name or it.this.sql()
        elif isinstance(it, exp.PartitionedByProperty):
            partition_by = [column.name for column in it.this.expressions]
            declared += [column for column in it.this.expressions if isinstance(column, exp.ColumnDef)]
        elif isinstance(it, exp.LocationProperty):
            options["path"] = it.name
        elif type(it).__name__ == "OptionsProperty":
            options |= {option.name: option.text("value") or option.args["value"].sql() for option in it.expressions}
        elif not isinstance(
            it, exp.TemporaryProperty | exp.GlobalProperty | exp.SchemaCommentProperty | exp.ExternalProperty
        ):
            raise refused(it)
    if node.args.get("exists") and session.catalog.tableExists(name):
        return
    schema = (
        t.StructType(
            [t.StructField(it.name, data_type(it.kind)) for it in declared if isinstance(it, exp.ColumnDef) and it.kind]
        )
        or None
    )
    frame = DataFrame(queries.plan(node.expression), session, text) if node.expression else None
    if node.kind == "VIEW":
        frame = (
            session.read.load(format=source, schema=schema, **options)
            if frame is None
            else frame.toDF(*[it.name for it in declared] or frame.columns)
        )
        scope: ViewScope = "database"
        if exp.GlobalProperty in kinds:
            scope = "global"
        elif exp.TemporaryProperty in kinds:
            scope = "session"
        session.catalog.tables.add_view(name, frame._plan, scope, bool(node.args.get("replace")))
    elif frame is not None:
        frame.write.saveAsTable(
            name, source, "overwrite" if node.args.get("replace") else "error", partition_by, **options
        )
    else:
        session.catalog.tables.create(name, source, schema, options, partition_by)


def _insert(queries: Queries, node: Any, text: str) -> None:
    require_only(node, ["this", "expression", "overwrite"])
    frame, name = DataFrame(queries.plan(node.expression), queries.session, text), _name(node.this)
    if isinstance(node.this, exp.Schema):
        table = queries.session.table(name)
        given = frame.toDF(*[table._attribute(column.name).name for column in node.this.expressions])
        frame = table.limit(0).unionByName(given, allowMissingColumns=True)
    frame.write.insertInto(name, bool(node.args.get("overwrite")))
