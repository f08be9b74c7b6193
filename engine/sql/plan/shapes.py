"""Comparing plans and expressions whatever their columns' ids and names are: columns go by position."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence

from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import nodes as n


def by_position(expressions: Iterable[Expr], columns: Sequence[Attribute]) -> Hashable:
    positions = {column.id: position for position, column in enumerate(columns)}
    return tuple([_shape(expression, positions) for expression in expressions])


def _shape(expression: Expr, positions: Mapping[int, int]) -> Hashable:
    if isinstance(expression, Attribute):
        return positions[expression.id]
    children = tuple([_shape(child, positions) for child in expression.children])
    return type(expression).__name__, expression.identity(), children


def shape_of(plan: n.Plan) -> Hashable:
    """Plans of one shape give the same rows."""
    if isinstance(plan, n.Project) and list(plan.expressions) == plan.child.output:
        return shape_of(plan.child)
    columns = [column for child in plan.children for column in child.output]
    return (
        type(plan).__name__,
        _details(plan),
        by_position(plan.expressions, columns),
        tuple(map(shape_of, plan.children)),
    )


def _details(plan: n.Plan) -> Hashable:
    match plan:
        case n.Scan():
            return plan.source.identity, tuple(place for _, place in plan.wanted)
        case n.Aggregate():
            return len(plan.keys)
        case n.Sort():
            return plan.is_global
        case n.Limit():
            return plan.count, plan.offset
        case n.Repartition():
            return plan.count, plan.shuffles, plan.is_by_number
        case n.Join():
            return plan.how
        case n.MapBatches() | n.Recursion():
            return plan
    return None
