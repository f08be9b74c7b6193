"""What is known of each column of a query: the statistics of the source's column that it comes from."""

from __future__ import annotations

import math
from collections.abc import Iterable

from engine.sql.expressions.typed import AggregateCall, Attribute, Constant, Expr, PythonColumn
from engine.sql.plan.nodes import Item, Scan
from engine.sql.sources.statistics import ColumnStatistics, usual_width


class ColumnFacts:
    """A filter does not change them, so they tell which values a column may have, and not which it still has."""

    def __init__(self) -> None:
        self._by_id: dict[int, ColumnStatistics] = {}

    def note_scan(self, scan: Scan) -> None:
        for column, index in scan.wanted:
            self._by_id[column.id] = scan.source.column_statistics(index)

    def note_items(self, items: Iterable[Item]) -> None:
        for column, value in items:
            if isinstance(value, Attribute):
                self._by_id[column.id] = self.of(value)
            else:
                self._by_id[column.id] = ColumnStatistics(usual_width(column.type), self.distinct(value))

    def of(self, column: Attribute) -> ColumnStatistics:
        return self._by_id.get(column.id) or ColumnStatistics(usual_width(column.type))

    def behind(self, value: Expr) -> ColumnStatistics | None:
        """Those of the one column that it is computed from, row by row."""
        if len(value.references) != 1 or value.contains(AggregateCall, PythonColumn):
            return None
        (column_id,) = value.references
        return self._by_id.get(column_id)

    def distinct(self, value: Expr) -> float | None:
        if isinstance(value, Constant):
            return 1
        statistics = self.behind(value)
        return statistics.distinct if statistics else None

    def table_rows(self, value: Expr) -> float:
        statistics = self.behind(value)
        return statistics.table_rows if statistics else math.inf
