"""What `spark.sql` takes: a query, or a command about views, tables and settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.expressions import syntax as s
from engine.sql.expressions.scope import Scope
from engine.sql.parsing import altering, changes, commands, definitions, showing
from engine.sql.parsing.command_table import answer
from engine.sql.parsing.definitions import name_of
from engine.sql.parsing.dialect import parse, refused, require_only
from engine.sql.parsing.expressions import Expressions
from engine.sql.parsing.queries import Queries
from engine.sql.plan.nodes import Plan

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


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
    bare = text.strip().removesuffix(";").strip()
    for family in (altering, showing, commands):
        if (result := family.COMMANDS.run(queries, bare)) is not None:
            return result
    tree = parse(text)
    match tree:
        case exp.Query() | exp.Values():
            return DataFrame(queries.plan(tree), session, text)
        case exp.Update() | exp.Delete() | exp.Merge():
            return changes.change_rows(queries, tree, text)
        case exp.Create() if tree.kind in ("TABLE", "VIEW"):
            definitions.create(queries, tree, text)
        case exp.Create() if tree.kind == "FUNCTION":
            definitions.create_function(queries, tree, text)
        case exp.Insert():
            changes.insert(queries, tree, text)
        case exp.Cache():
            if tree.expression:
                DataFrame(queries.plan(tree.expression), session, text).createOrReplaceTempView(name_of(tree.this))
            session.catalog.cacheTable(name_of(tree.this))
            if not tree.args.get("lazy"):
                session.table(name_of(tree.this)).count()
        case _:
            raise refused(tree)
    return answer(queries)
