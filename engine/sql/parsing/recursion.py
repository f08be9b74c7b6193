"""WITH RECURSIVE: a first query, UNION ALL a second one that names the table itself."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from engine.sql.errors import AnalysisException
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import wider
from engine.sql.expressions.typed import Attribute
from engine.sql.parsing.dialect import require_only
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import aliased
from engine.sql.types import all_nullable

if TYPE_CHECKING:
    from engine.sql.parsing.queries import Queries


def names_itself(named: Any) -> bool:
    return _mentions(named.this, named.alias)


def _mentions(query: Any, name: str) -> bool:
    return any(table.name.lower() == name.lower() and not table.db for table in query.find_all(exp.Table))


def plan_recursive(queries: Queries, named: Any) -> n.Plan:
    union = named.this.unnest()
    if not isinstance(union, exp.Union) or _mentions(union.this, named.alias):
        raise AnalysisException(
            f"[INVALID_RECURSIVE_CTE] `{named.alias}` must be a query that does not name it, UNION ALL one that does."
        )
    if union.args.get("distinct"):
        raise AnalysisException("[UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE] Write UNION ALL, and a condition that ends it.")
    require_only(union, ["this", "expression"])
    first = aliased(queries.plan(union.this), names=named.alias_column_names)
    columns = [Attribute(column.name, all_nullable(column.type)) for column in first.output]
    previous = n.Empty(columns)
    step = replace(queries, tables={**queries.tables, named.alias.lower(): previous}).plan(union.expression)
    if any(isinstance(part, n.Aggregate) and part.calls and previous in part.walk() for part in step.walk()):
        raise AnalysisException(f"[INVALID_RECURSIVE_REFERENCE.PLACE] `{named.alias}` cannot be within an aggregate.")
    most_levels = named.args["alias"].meta.get("most_levels")
    if most_levels is None:
        most_levels = queries.session.conf.parsed("spark.sql.cteRecursionLevelLimit", int)
    return n.Recursion(_as(columns, first), _as(columns, step), previous, most_levels)


def _as(columns: list[Attribute], plan: n.Plan) -> n.Plan:
    """The first query decides the types."""
    if len(plan.visible) != len(columns):
        raise AnalysisException(f"[NUM_COLUMNS_MISMATCH] Both sides of UNION ALL need {len(columns)} columns.")
    items: list[n.Item] = []
    for column, value in zip(columns, plan.visible):
        common = wider(column.type, value.type)
        if common is None or common.simpleString() != column.type.simpleString():
            raise AnalysisException(
                f"[CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE] `{column.name}` starts as {column.type.simpleString()}, and "
                f"becomes {value.type.simpleString()}. Cast it in the first query."
            )
        items.append((column, cast(value, column.type)))
    return n.Project(plan, items)
