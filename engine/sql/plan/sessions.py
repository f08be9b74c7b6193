"""Grouping by `session_window`. Each row comes with a session of its own, and those that overlap are merged."""

from __future__ import annotations

from collections.abc import Sequence

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.time_windows import SESSION
from engine.sql.expressions import building as b
from engine.sql.expressions.frames import over_rows
from engine.sql.expressions.typed import Attribute, Expr, Generator, SortKey
from engine.sql.plan.nodes import Plan, Project, kept
from engine.sql.plan.selecting import with_windows

MARK = "spark.sessionWindow"  # in a column's metadata


def is_session(key: Expr) -> bool:
    return any(isinstance(node, Generator) and node.token == SESSION for node in key.walk())


def marked(plan: Plan, session: Expr, name: str) -> tuple[Plan, Expr]:
    """A stream's sessions are merged later, along with those of earlier batches."""
    column = Attribute(name, session.type, session.nullable, {MARK: True})
    return Project(plan, [*kept(plan.output), (column, session)]), column


def merged(plan: Plan, session: Expr, other_keys: Sequence[Expr]) -> tuple[Plan, Expr]:
    """A row opens a session if it starts after all the earlier rows' have ended. A count of those numbers them."""
    start, end = b.field_of(session, 0), b.field_of(session, 1)
    by_start = [SortKey(start)]
    latest_end = over_rows(apply("max", end), other_keys, by_start, last=-1)
    opens = b.formula("CASE WHEN $0 <= $1 THEN 0 ELSE 1 END", t.LONG, start, latest_end, may_raise=False)
    plan, (opens,) = with_windows(plan, [opens])
    # Of rows that start together, the one that opens the session must be counted first.
    number = over_rows(apply("sum", opens), other_keys, [*by_start, SortKey(opens, descending=True)], last=0)
    plan, (number,) = with_windows(plan, [number])
    bounds = [over_rows(apply(name, edge), [*other_keys, number]) for name, edge in (("min", start), ("max", end))]
    plan, bounds = with_windows(plan, bounds)
    return plan, b.struct_of(zip(["start", "end"], bounds))
