"""OVER: giving a function its window and its frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.coercion import TIMES
from engine.sql.expressions.typed import AggregateCall, Expr, Frame, SortKey, WindowCall

_ALL_ROWS = s.Frame("ROWS", None, None)
_SO_FAR = s.Frame("RANGE", None, s.Literal(0))


def windowed(
    function: Expr, window: s.Window, resolve: Callable[[s.Syntax], Expr], sort_key: Callable[[s.Syntax], SortKey]
) -> Expr:
    partition, order = list(map(resolve, window.partition)), list(map(sort_key, window.order))
    frame = window.frame or (_SO_FAR if order else _ALL_ROWS)
    offsets = [None if edge is None else resolve(edge) for edge in (frame.start, frame.end)]
    start, start_label = _edge(offsets[0], "PRECEDING", frame.unit, order)
    end, end_label = _edge(offsets[1], "FOLLOWING", frame.unit, order)
    if frame.unit == "RANGE" and not order and offsets != [None, None]:
        raise AnalysisException("[DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER] A range needs the window to be ordered.")
    frame_label = f"{frame.unit} BETWEEN {start_label} AND {end_label}"
    fixed = function.fixed_frame
    if fixed and not order:
        raise AnalysisException(f"[WINDOW_FUNCTION_WITHOUT_ORDER] `{function.label}` needs the window to be ordered.")
    if fixed and window.frame and fixed != frame_label:
        raise AnalysisException(f"[WINDOW_FUNCTION_AND_FRAME_MISMATCH] `{function.label}` takes no frame.")

    def over(node: Expr) -> Expr | None:
        if not isinstance(node, AggregateCall):
            return None
        if node.distinct:
            raise AnalysisException("[DISTINCT_WINDOW_FUNCTION_UNSUPPORTED] Use size(collect_set(…)) over a window.")
        unit = "RANGE" if offsets == [None, None] and not order else frame.unit
        call = WindowCall(node, partition, order, "" if fixed else f"{unit} BETWEEN {start} AND {end}")
        return call.changed(edges=node.fixed_edges if fixed else _edges(frame.unit, offsets))

    subject = function.over_window or function
    if (result := subject.rewritten(over)) is subject:
        raise AnalysisException(f"[UNSUPPORTED_EXPR_FOR_WINDOW] `{function.label}` is no aggregate or window function.")
    clauses = [
        f"{words} BY {', '.join(key.label for key in keys)}"
        for words, keys in (("PARTITION", partition), ("ORDER", order))
        if keys
    ]
    return result.changed(label=f"{function.label} OVER ({' '.join([*clauses, fixed or frame_label])})")


def over_rows(
    function: Expr, partition: Sequence[Expr], order: Sequence[SortKey] = (), last: int | None = None
) -> Expr:
    """For plans that are built here. The frame is from the first row to `last`, counted from the current one."""
    keys = tuple(s.Order(s.Resolved(key)) for key in order)
    frame = s.Frame("ROWS", None, None if last is None else s.Literal(last))
    window = s.Window(tuple(map(s.Resolved, partition)), keys, None if function.fixed_frame else frame)
    return windowed(function, window, _unwrapped, _unwrapped)


def _unwrapped(syntax: Any) -> Any:
    if isinstance(syntax, s.Order):
        return _unwrapped(syntax.operand)
    return b.literal(syntax.value) if isinstance(syntax, s.Literal) else syntax.expression


def _edges(unit: str, offsets: Sequence[Expr | None]) -> Frame:
    start, end = (None if offset is None else b.value_of(offset) or 0 for offset in offsets)
    if unit == "ROWS" or offsets == [None, None]:
        return Frame("ROWS", start, end)
    reaches = [_reach(offset, distance) for offset, distance in zip(offsets, (start, end)) if offset and distance]
    return Frame("RANGE", start, end, tuple(reaches))


def _reach(offset: Expr, distance: Any) -> str:
    wrap = {t.DayTimeIntervalType: "to_microseconds", t.YearMonthIntervalType: "to_months"}.get(type(offset.type), "")
    return f"{wrap}({abs(distance)})"


def _edge(offset: Expr | None, side: str, unit: str, order: Sequence[SortKey]) -> tuple[str, str]:
    """One end of a frame: in DuckDB's SQL, and as Spark names it."""
    if offset is None:
        return f"UNBOUNDED {side}", f"UNBOUNDED {side}"
    if not (distance := b.value_of(offset, "The end of a frame")):
        return "CURRENT ROW", "CURRENT ROW"
    if unit == "RANGE" and (
        len(order) != 1 or not (isinstance(order[0].type, t.NumericType) or order[0].type in TIMES)
    ):
        raise AnalysisException(
            "[DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE] A range needs one order, by a number or a time."
        )
    if unit == "RANGE" and not isinstance(offset.type, t.IntervalType) and order[0].type in TIMES[1:]:
        raise AnalysisException(
            "[DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE] Order by the timestamp cast to long, to count in seconds."
        )
    return f"{_reach(offset, distance)} {'PRECEDING' if distance < 0 else 'FOLLOWING'}", f"{offset.label} FOLLOWING"
