"""Finding the columns that hold a watermark's event time, however they have been renamed or put into windows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from engine.sql import types as t
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import nodes as n
from engine.sql.plan.streaming_nodes import Watermark


class EventTime(NamedTuple):
    column: Attribute  # a timestamp, or a window
    delay: int  # of its watermark

    @property
    def microseconds(self) -> Expr:
        """That of a window is its end."""
        return microseconds_of(b.field_of(self.column, 1) if is_window(self.column) else self.column)


def microseconds_of(moment: Expr) -> Expr:
    return b.formula("epoch_us($0)", t.LONG, moment, may_raise=False)


def is_window(value: Expr) -> bool:
    return isinstance(value.type, t.StructType) and value.type.names == ["start", "end"]


def event_time_among(columns: Iterable[Attribute], plan: n.Plan) -> EventTime | None:
    """A window comes before a timestamp."""
    for column in sorted(columns, key=is_window, reverse=True):
        if watermark := _watermark_of(column.id, plan):
            return EventTime(column, watermark.delay)
    return None


def _watermark_of(column_id: int, plan: n.Plan) -> Watermark | None:
    if not plan.is_streaming or column_id not in plan.ids:
        return None
    if isinstance(plan, Watermark) and plan.column.id == column_id:
        return plan
    inputs = _carried_from(column_id, plan)
    found = (_watermark_of(each, child) for child in plan.children for each in inputs)
    return next(filter(None, found), None)


def _carried_from(column_id: int, plan: n.Plan) -> Iterable[int]:
    """The columns of the operator's input whose event time this one would carry on."""
    if isinstance(plan, n.Generate) and plan.element.id == column_id:
        return plan.array.references
    if not isinstance(plan, n.Project | n.Aggregate):
        return [column_id]
    for column, value in plan.items if isinstance(plan, n.Project) else plan.keys:
        carries_it = isinstance(value, Attribute) or is_window(value) or value.label.startswith("window_time(")
        if column.id == column_id and carries_it:
            return value.references
    return []
