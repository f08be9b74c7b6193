"""Windows: which rows a function sees beside the current one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from engine.sql.column import column_syntax, flattened
from engine.sql.expressions import syntax as s

__all__ = ["Window", "WindowSpec"]

_FAR = 2**63 - 1


class WindowSpec:
    def __init__(self, window: s.Window) -> None:
        self._window = window

    def partitionBy(self, *cols: Any) -> WindowSpec:
        """Without it, all the rows go to one partition."""
        return WindowSpec(replace(self._window, partition=tuple(map(column_syntax, flattened(cols)))))

    def orderBy(self, *cols: Any) -> WindowSpec:
        """With it, an aggregate sees the rows up to the current one, unless a frame says otherwise."""
        return WindowSpec(replace(self._window, order=tuple(s.ordered(column_syntax(it)) for it in flattened(cols))))

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """By position: -1 is the row before."""
        return self._framed("ROWS", start, end)

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """By the value of the order: -1 is the rows whose value is one less."""
        return self._framed("RANGE", start, end)

    def _framed(self, unit: str, *edges: int) -> WindowSpec:
        start, end = (None if abs(edge) >= _FAR else s.Literal(edge) for edge in edges)
        return WindowSpec(replace(self._window, frame=s.Frame(unit, start, end)))


class Window:
    unboundedPreceding, currentRow, unboundedFollowing = -_FAR - 1, 0, _FAR
    _everything = WindowSpec(s.Window())
    partitionBy, orderBy = _everything.partitionBy, _everything.orderBy
    rowsBetween, rangeBetween = _everything.rowsBetween, _everything.rangeBetween
