"""Planning a join: broadcast a small side to every task, or shuffle both sides by their keys."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.core.units import parse_size
from engine.core.unsupported import not_supported
from engine.sql.execution import exchanges
from engine.sql.execution.database import helpers_in
from engine.sql.execution.expression_sql import to_sql
from engine.sql.execution.fragments import Fragment, listed, select_list, width
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr, PythonColumn
from engine.sql.plan.nodes import Filter, Hint, Join, Plan, Project, kept

if TYPE_CHECKING:
    from engine.sql.execution.planner import Planner

_FLIPPED = {"left": "right", "right": "left", "inner": "inner", "full": "full"}


def plan_join(planner: Planner, join: Join) -> Fragment:
    pairs, rest = _equalities(join)
    in_python = [test for test in rest if test.contains(PythonColumn)]
    if in_python and join.how != "inner":
        raise not_supported("A UDF over both sides in the condition of a join that is not inner")
    left, left_keys = planner.evaluable(planner.plan(join.left), [pair[1] for pair in pairs])
    right, right_keys = planner.evaluable(planner.plan(join.right), [pair[2] for pair in pairs])
    tests = [test.changed(children=keys) for (test, _, _), *keys in zip(pairs, left_keys, right_keys)]
    condition = planner.timed(b.conjunction([*tests, *(test for test in rest if not test.contains(PythonColumn))]))
    side = _side_to_broadcast(planner, join, left, right, has_keys=bool(pairs))
    if side:
        streamed, small = (left, right) if side == "right" else (right, left)
        small = exchanges.gathered(small, f"Broadcast: {listed(small.columns)}", must_shuffle=True)
        small = replace(small, tables=[small.tables[0]._replace(is_broadcast=True)])
        result = _joined(join, streamed, small, side == "left", condition, "Broadcast join")
    else:
        if pairs:
            count = exchanges.partitions_for(planner.session, left, right)
            left, right = exchanges.hashed(left, left_keys, count), exchanges.hashed(right, right_keys, count)
        else:
            reason = "as a full join without an equality cannot be split"
            left = exchanges.single(left, reason)
            right = exchanges.single(right, reason)
        is_flipped = join.how in _FLIPPED and left.size < right.size  # DuckDB builds its table from the second
        first, second = (right, left) if is_flipped else (left, right)
        result = replace(
            _joined(join, first, second, is_flipped, condition, "Shuffle join"), needs_whole_partition=True
        )
    # An empty side makes no pairs. The other's size may be infinite, and 0 times that is not a number.
    has_empty_side = left.size == 0 or right.size == 0
    if not pairs and not has_empty_side and join.how not in ("semi", "anti", "mark"):
        right_rows = right.size / width(right.columns)
        all_pairs_size = left.size * right_rows  # with no equality to go by, every pair of rows may match
        result = replace(result, size=result.size + all_pairs_size)
    return planner.filtered(result, in_python)


def _equalities(join: Join) -> tuple[list[tuple[Expr, Expr, Expr]], list[Expr]]:
    """The conditions that equate the two sides, each with its left and right key, and then the rest."""
    pairs, rest = [], []
    for test in b.conjuncts(join.condition):
        sides = sorted(test.children, key=lambda side: not side.references <= join.left.ids)
        if test.operator in ("=", "<=>") and all(
            side.references and side.references <= plan.ids for side, plan in zip(sides, join.children)
        ):
            pairs.append((test, sides[0], sides[1]))
        else:
            rest.append(test)
    return pairs, rest


def _hint(plan: Plan) -> str:
    while isinstance(plan, Project | Filter):
        plan = plan.child
    return plan.strategy if isinstance(plan, Hint) else ""


def _side_to_broadcast(planner: Planner, join: Join, left: Fragment, right: Fragment, has_keys: bool) -> str | None:
    """It cannot be a side whose unmatched rows are kept, since every task would keep them."""
    sizes = {"right": right.size, "left": left.size}
    allowed = {"inner": ["right", "left"], "right": ["left"], "full": []}.get(join.how, ["right"])
    hints = {"left": _hint(join.left), "right": _hint(join.right)}
    if asked := [side for side in allowed if hints[side] == "broadcast"]:
        return asked[0]
    smallest = min(allowed, key=lambda side: max(sizes[side], exchanges.WORTH_SHARING), default=None)
    limit = planner.session.conf.parsed("spark.sql.autoBroadcastJoinThreshold", _threshold)
    return (
        smallest
        if not has_keys or (smallest and sizes[smallest] <= limit and "shuffle" not in hints.values())
        else None
    )


def _threshold(text: str) -> int:
    return -1 if text.strip().startswith("-") else parse_size(text)


def _joined(
    join: Join, first: Fragment, second: Fragment, is_flipped: bool, condition: Expr, strategy: str
) -> Fragment:
    how = _FLIPPED[join.how] if is_flipped else join.how
    first, second = (side.materialize() if side.depth > 12 else side for side in (first, second))
    columns = [*first.columns, *(second.columns if how in _FLIPPED else ())]
    if join.mark:
        exists = f"EXISTS (SELECT 1 FROM {second.relation} WHERE {to_sql(condition)}) AS {to_sql(join.mark)}"
        relation = f"(SELECT {', '.join([*(to_sql(column) for column in columns), exists])} FROM {first.relation})"
    else:
        tables = f"{first.relation} {how.upper()} JOIN {second.relation} ON {to_sql(condition)}"
        relation = f"(SELECT {select_list(kept(columns))} FROM {tables})"
    return Fragment(
        relation,
        [*columns, *([join.mark] if join.mark else ())],
        [*first.parents, *second.parents],
        [*first.tables, *second.tables],
        first.size + second.size if how in _FLIPPED else first.size,
        () if how in ("right", "full") else first.hashed_by,
        (*first.operators, *second.operators, f"{strategy}: {join.how}, on {listed([condition])}"),
        {**first.helpers, **second.helpers, **helpers_in([condition])},
        first.needs_whole_partition,
        max(first.depth, second.depth) + 1,
    )
