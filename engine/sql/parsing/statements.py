"""What `spark.sql` takes: a query, or a command about views, tables and settings."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql import types as t
from engine.sql.catalog.entries import StoredView, latest_plan
from engine.sql.catalog.tables import ViewScope
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.expressions import syntax as s
from engine.sql.expressions.scope import Scope
from engine.sql.parsing.dialect import parse, refused, require_only
from engine.sql.parsing.expressions import Expressions, data_type
from engine.sql.parsing.queries import Queries, WithinView
from engine.sql.plan.nodes import Plan
from engine.sql.plan.selecting import aliased

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

_NAME = r"((?:`[^`]+`|\w+)(?:\.(?:`[^`]+`|\w+))*)"


def parse_expression(text: str) -> s.Syntax:
    """The syntax of one SQL expression. Its subqueries are planned in the session of whichever DataFrame uses it."""
    tree = parse(f"SELECT {text}")
    require_only(tree, ["expressions"])
    if len(tree.expressions) != 1:
        raise AnalysisException(f"[PARSE_SYNTAX_ERROR] {text!r} is not one expression.")

    def subquery(node: exp.Expression) -> Callable[[Scope], Plan]:
        return lambda scope: Queries(scope.session, outer=scope).plan(node)

    return Expressions(subquery, {}).of(tree.expressions[0])


def parse_query(text: str) -> Any:
    tree = parse(text)
    if not isinstance(tree, exp.Query | exp.Values):
        raise AnalysisException("Only a SELECT can be run here.")
    return tree


def run_query(session: SparkSession, tree: Any, text: str) -> DataFrame:
    """Run a query for somebody who may not run code. It sees the session's views, and cannot read files."""
    return DataFrame(Queries(session, reads_files=False).plan(tree), session, text)


def run(session: SparkSession, text: str, parameters: Mapping[Any, s.Syntax], tables: Mapping[str, Plan]) -> DataFrame:
    queries = Queries(session, parameters, tables)
    answer = _command(session, text.strip().removesuffix(";").strip(), parameters)
    if answer is not None:
        return answer
    tree = parse(text)
    if isinstance(tree, exp.Query | exp.Values):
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
    """Run a command that is only keywords and names, and so needs no parser. For any other text, return None."""
    catalog = session.catalog

    def match(pattern: str) -> Any:
        return re.fullmatch(pattern.replace(" ", r"\s+").replace("NAME", _NAME), text, re.IGNORECASE | re.DOTALL)

    if found := match("explain( extended| formatted| cost| codegen)? (.+)"):
        if not isinstance(parse(found[2]), exp.Query):
            return None
        plan = run(session, found[2], parameters, {})._explained((found[1] or "simple").strip().lower())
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
        tables = catalog.listTables(found[1])
        rows: list[Any] = [(table.database or "", table.name, table.isTemporary) for table in tables]
        return _answer(session, rows, "namespace string, tableName string, isTemporary boolean")
    elif match("show (databases|schemas)"):
        return _answer(session, [[database.name] for database in catalog.listDatabases()], "namespace string")
    elif found := match("show columns (?:in|from) NAME"):
        return _answer(session, [[name] for name in session.table(found[1]).columns], "col_name string")
    elif found := match("desc(?:ribe)?(?: table)? NAME"):
        schema = session.table(found[1]).schema
        rows = [(column.name, column.dataType.simpleString(), column.metadata.get("comment")) for column in schema]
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
    table = node.this if isinstance(node, exp.Schema) else node  # a Schema is a table with a list of columns
    return ".".join(t.quoted(part.name) for part in table.parts)


@dataclass
class _Definition:
    """What CREATE TABLE or CREATE VIEW says, apart from the name and the query."""

    columns: list[Any]
    source: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    partition_by: list[str] = field(default_factory=list)
    is_global: bool = False
    is_temporary: bool = False

    def schema(self) -> t.StructType | None:
        typed = [column for column in self.columns if isinstance(column, exp.ColumnDef) and column.kind]
        if not typed:
            return None
        return t.StructType([t.StructField(column.name, data_type(column.kind)) for column in typed])

    def view_scope(self) -> ViewScope:
        if self.is_global:
            return "global"
        return "session" if self.is_temporary else "database"


def _definition(node: Any) -> _Definition:
    definition = _Definition(columns=list(node.this.expressions) if isinstance(node.this, exp.Schema) else [])
    clauses = node.args["properties"].expressions if node.args.get("properties") else ()
    for clause in clauses:
        if isinstance(clause, exp.FileFormatProperty):
            definition.source = clause.name or clause.this.sql()
        elif isinstance(clause, exp.PartitionedByProperty):
            definition.partition_by = [column.name for column in clause.this.expressions]
            definition.columns += [column for column in clause.this.expressions if isinstance(column, exp.ColumnDef)]
        elif isinstance(clause, exp.LocationProperty):
            definition.options["path"] = clause.name
        elif type(clause).__name__ == "OptionsProperty":
            for option in clause.expressions:
                definition.options[option.name] = option.text("value") or option.args["value"].sql()
        elif isinstance(clause, exp.GlobalProperty):
            definition.is_global = True
        elif isinstance(clause, exp.TemporaryProperty):
            definition.is_temporary = True
        elif not isinstance(clause, exp.SchemaCommentProperty | exp.ExternalProperty):
            raise refused(clause)
    return definition


def _create(queries: Queries, node: Any, text: str) -> None:
    require_only(node, ["this", "kind", "replace", "expression", "exists", "properties"])
    catalog = queries.session.catalog
    name = _name(node.this)
    definition = _definition(node)
    is_temporary = node.kind == "VIEW" and definition.view_scope() != "database"
    with nullcontext() if is_temporary else catalog.tables.changing(name):
        if node.args.get("exists") and catalog.tableExists(name):
            return
        if node.kind == "VIEW" and not is_temporary and catalog.tables.keeps_names:
            _create_stored_view(queries, node, text)
        else:
            _create_as_defined(queries, node, definition, text)


def _create_stored_view(queries: Queries, node: Any, text: str) -> None:
    if not node.expression or queries.parameters or queries.tables:
        raise AnalysisException("A view that lasts needs a query, with no parameters. Use CREATE TEMP VIEW.")
    tables = queries.session.catalog.tables
    name = _name(node.this)
    view = StoredView(text, tables.current_database)
    plan = view.plan(queries.session)
    namespace, key = tables.locate(name, sees_views=False)
    replaces = bool(node.args.get("replace"))
    replaced = latest_plan(namespace.get(key)) if replaces else None
    if replaced and replaced in plan.walk():
        raise AnalysisException(f"[RECURSIVE_VIEW] `{key}` would be defined in terms of itself.")
    tables.add_view(name, view, "database", replaces)


def plan_stored_view(session: SparkSession, statement: str, database: str) -> tuple[Plan, list[Plan]]:
    """The plan of the query in a CREATE VIEW statement, and those of its inputs."""
    session.conf.take_effect()
    node = parse(statement)
    within_view = WithinView(database)
    plan = Queries(session, within_view=within_view).plan(node.expression)
    column_names = [column.name for column in _definition(node).columns]
    return aliased(plan, names=column_names), within_view.inputs


def _create_as_defined(queries: Queries, node: Any, definition: _Definition, text: str) -> None:
    session = queries.session
    name = _name(node.this)
    schema = definition.schema()
    replaces = bool(node.args.get("replace"))
    frame = DataFrame(queries.plan(node.expression), session, text) if node.expression else None
    if node.kind == "VIEW":
        if frame is None:
            frame = session.read.load(format=definition.source, schema=schema, **definition.options)
        else:
            column_names = [column.name for column in definition.columns] or frame.columns
            frame = frame.toDF(*column_names)
        session.catalog.tables.add_view(name, frame._plan, definition.view_scope(), replaces)
    elif frame is not None:
        mode = "overwrite" if replaces else "error"
        frame.write.saveAsTable(name, definition.source, mode, definition.partition_by, **definition.options)
    else:
        session.catalog.tables.create(name, definition.source, schema, definition.options, definition.partition_by)


def _insert(queries: Queries, node: Any, text: str) -> None:
    require_only(node, ["this", "expression", "overwrite"])
    frame = DataFrame(queries.plan(node.expression), queries.session, text)
    name = _name(node.this)
    if isinstance(node.this, exp.Schema):  # the columns that are not listed get NULL
        table = queries.session.table(name)
        given = frame.toDF(*[table._attribute(column.name).name for column in node.this.expressions])
        frame = table.limit(0).unionByName(given, allowMissingColumns=True)
    frame.write.insertInto(name, bool(node.args.get("overwrite")))
