"""CREATE TABLE, CREATE VIEW and CREATE FUNCTION."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql import types as t
from engine.sql.catalog.entries import StoredTable, StoredView, latest_plan
from engine.sql.catalog.tables import ViewScope
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.expressions import syntax as s
from engine.sql.parsing.dialect import parse, refused, require_only
from engine.sql.parsing.expressions import data_type
from engine.sql.parsing.queries import Queries, WithinView
from engine.sql.plan.nodes import Plan
from engine.sql.plan.selecting import aliased
from engine.sql.sources.layouts import Layout

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


def name_of(node: Any) -> str:
    table = node.this if isinstance(node, exp.Schema) else node  # a Schema is a table with a list of columns
    return ".".join(t.quoted(part.name) for part in table.parts)


@dataclass
class _Definition:
    """What CREATE TABLE or CREATE VIEW says, apart from the name and the query."""

    columns: list[Any]
    source: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    comment: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    is_global: bool = False
    is_temporary: bool = False

    def schema(self) -> t.StructType | None:
        typed = [column for column in self.columns if isinstance(column, exp.ColumnDef) and column.kind]
        if not typed:
            return None
        return t.StructType(list(map(_field_of, typed)))

    def view_scope(self) -> ViewScope:
        if self.is_global:
            return "global"
        return "session" if self.is_temporary else "database"


def _field_of(column: Any) -> t.StructField:
    """As in Spark, a table of plain files does not enforce NOT NULL."""
    field = t.StructField(column.name, data_type(column.kind))
    for constraint in column.constraints:
        if isinstance(constraint.kind, exp.CommentColumnConstraint):
            field.metadata["comment"] = constraint.kind.name
        elif isinstance(constraint.kind, exp.NotNullColumnConstraint):
            field.nullable = bool(constraint.kind.args.get("allow_null"))
        else:
            raise refused(constraint)
    return field


def fields_in(text: str) -> list[t.StructField]:
    """Those of a list of columns, as in CREATE TABLE."""
    return list(_definition(parse(f"CREATE TABLE any_name ({text})")).schema() or ())


def properties_in(text: str) -> dict[str, str]:
    return _definition(parse(f"CREATE TABLE any_name TBLPROPERTIES ({text})")).properties


def _names(columns: Sequence[Any] | None) -> list[str]:
    return [column.name for column in columns or ()]


def _definition(node: Any) -> _Definition:
    definition = _Definition(columns=list(node.this.expressions) if isinstance(node.this, exp.Schema) else [])
    clauses = node.args["properties"].expressions if node.args.get("properties") else ()
    for clause in clauses:
        if isinstance(clause, exp.FileFormatProperty):
            definition.source = clause.name or clause.this.sql()
        elif isinstance(clause, exp.PartitionedByProperty):
            definition.layout = definition.layout._replace(partition_by=_names(clause.this.expressions))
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
        elif isinstance(clause, exp.ClusteredByProperty):
            buckets, order = int(clause.args["buckets"].name), _names(clause.args.get("sorted_by"))
            definition.layout = definition.layout._replace(
                buckets=buckets, bucket_by=_names(clause.expressions), sort_by=order
            )
        elif isinstance(clause, exp.ClusterProperty):
            definition.layout = definition.layout._replace(cluster_by=_names(clause.expressions))
        elif isinstance(clause, exp.SchemaCommentProperty):
            definition.comment = clause.name
        elif type(clause) is exp.Property:
            name = clause.this.sql() if isinstance(clause.this, exp.Dot) else clause.name
            definition.properties[name] = clause.text("value") or clause.args["value"].sql().lower()
        elif not isinstance(clause, exp.ExternalProperty):
            raise refused(clause)
    return definition


def create(queries: Queries, node: Any, text: str) -> None:
    require_only(node, ["this", "kind", "replace", "expression", "exists", "properties"])
    catalog = queries.session.catalog
    name = name_of(node.this)
    definition = _definition(node)
    is_temporary = node.kind == "VIEW" and definition.view_scope() != "database"
    if node.kind == "TABLE" and name.lower().startswith("delta.`"):
        _create_at_path(queries, node, definition, text)
        return
    with nullcontext() if is_temporary else catalog.tables.changing(name):
        if node.args.get("exists") and catalog.tableExists(name):
            return
        if node.kind == "VIEW" and not is_temporary and catalog.tables.keeps_names:
            _create_stored_view(queries, node, text)
        else:
            _create_as_defined(queries, node, definition, text)


def _defining(node: Any, source: str | None) -> dict[str, Any]:
    """The options of the write that makes a table. Only a Delta table whose columns are listed has NOT NULL."""
    if (source or "").lower() == "delta" and not node.expression:
        return {"overwriteSchema": True, "keepNotNull": True}
    return {"overwriteSchema": True}


def _create_at_path(queries: Queries, node: Any, definition: _Definition, text: str) -> None:
    """CREATE TABLE delta.`path` gives it no name."""
    session, path = queries.session, s.name_parts(name_of(node.this))[-1]
    if node.expression:
        frame = DataFrame(queries.plan(node.expression), session, text)
    else:
        frame = session.createDataFrame([], definition.schema())
    mode = "ignore" if node.args.get("exists") else "error"
    keys = list(definition.layout.partition_by)
    frame.write.save(path, "delta", "overwrite" if node.args.get("replace") else mode, keys, **_defining(node, "delta"))


def _create_stored_view(queries: Queries, node: Any, text: str) -> None:
    if not node.expression or queries.parameters or queries.tables:
        raise AnalysisException("A view that lasts needs a query, with no parameters. Use CREATE TEMP VIEW.")
    tables = queries.session.catalog.tables
    name = name_of(node.this)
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
    name = name_of(node.this)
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
        return
    if frame is None and schema is not None and replaces:
        frame = session.createDataFrame([], schema)
    if frame is None:
        session.catalog.tables.create(name, definition.source, schema, definition.options, definition.layout)
    else:
        writer = frame.write.options(**_defining(node, definition.source))
        writer._layout = definition.layout
        writer.saveAsTable(name, definition.source, "overwrite" if replaces else "error", **definition.options)
    if definition.comment or definition.properties:
        with session.catalog.tables.altering(name) as table:
            table.comment = definition.comment
            set_properties(session, table, definition.properties)


def set_properties(session: SparkSession, table: StoredTable, properties: dict[str, str]) -> None:
    """A Delta table keeps those that start with `delta.` in its log, where they take effect for every writer."""
    if table.delta_path and (own := {name: text for name, text in properties.items() if name.startswith("delta.")}):
        from engine.sql.sources.delta.log import Snapshot

        Snapshot.required(session, table.delta_path).set_properties(own)
    table.properties = table.properties | properties


def create_function(queries: Queries, node: Any, text: str) -> None:
    name = name_of(node.this.this if isinstance(node.this, exp.UserDefinedFunction) else node.this)
    is_temporary = node.find(exp.TemporaryProperty) is not None
    queries.session.catalog.routines.create(name, text, is_temporary, node.args["replace"], node.args["exists"])
