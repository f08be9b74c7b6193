"""A call in a FROM clause: of `range`, of a generator, or of a table function in Python or in SQL."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql import udtf_plans
from engine.sql.builtins import BUILTINS
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve_arguments
from engine.sql.parsing.dialect import TableArgument
from engine.sql.plan.nodes import Plan
from engine.sql.plan.one_row import one_row

if TYPE_CHECKING:
    from engine.sql.parsing.queries import Queries


def plan_call(queries: Queries, node: Any) -> Plan:
    session, name = queries.session, node.name.lower()
    scope = queries.scope(one_row())
    if function := session.udtf.registered.get(name):
        return udtf_plans.plan_call(function, [_argument(queries, each) for each in node.expressions], scope)
    if routine := session.catalog.routines.find(name, is_builtin=name in BUILTINS or name == "range"):
        return routine.rows(session, *resolve_arguments(queries.expressions().all(node.expressions), scope))
    if name == "range":
        return session.range(*[queries.constant(bound, "A bound of range") for bound in node.expressions])._plan
    return queries.generated(scope.plan, node, alias=None, is_outer=False)


def _argument(queries: Queries, node: Any) -> s.Syntax:
    if isinstance(node, exp.Kwarg):
        return s.Named(node.this.name, _argument(queries, node.expression))
    if not isinstance(node, TableArgument):
        return queries.expressions().of(node)
    rows = queries.relation(node.this) if isinstance(node.this, exp.Table) else queries.plan(node.this)
    return queries.expressions().table_argument(node, rows)
