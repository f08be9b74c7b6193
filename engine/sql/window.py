"""Windows: which rows a function sees beside the current one."""

from __future__ import annotations

from dataclasses import replace

from engine.sql.column import ColumnsOrNames, column_syntax, flattened
from engine.sql.expressions import syntax as s

__all__ = ["Window", "WindowSpec"]

_LARGEST_LONG = 2**63 - 1


class WindowSpec:
    """A window: how rows are partitioned, their order in a partition, and the frame of them that a row sees.

    Start one from `Window`. Each method gives a new window, which `Column.over` takes.
    """

    def __init__(self, window: s.Window) -> None:
        self._window = window

    def partitionBy(self, *cols: ColumnsOrNames) -> WindowSpec:
        """A row sees only the rows that have the same values in these columns. Without it, one task gets all rows."""
        keys = tuple(map(column_syntax, flattened(cols)))
        return WindowSpec(replace(self._window, partition=keys))

    def orderBy(self, *cols: ColumnsOrNames) -> WindowSpec:
        """Order each partition. Unless a frame is set, a row then sees the rows up to itself, and those that tie."""
        order = tuple(s.ordered(column_syntax(column)) for column in flattened(cols))
        return WindowSpec(replace(self._window, order=order))

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """Set the frame by position, with both ends included: 0 is the current row, and -1 is the one before."""
        return self._with_frame("ROWS", start, end)

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """Set the frame by the value that orders the rows: 0 is the current row's, and -1 is one less, if ascending."""
        return self._with_frame("RANGE", start, end)

    def _with_frame(self, unit: str, start: int, end: int) -> WindowSpec:
        frame = s.Frame(unit, _frame_bound(start), _frame_bound(end))
        return WindowSpec(replace(self._window, frame=frame))


def _frame_bound(offset: int) -> s.Literal | None:
    """None is unbounded."""
    return None if abs(offset) >= _LARGEST_LONG else s.Literal(offset)


_ALL_ROWS = WindowSpec(s.Window())


class Window:
    """Where a window's definition starts. Here, each row gets the total so far of its own tree's logs:

    >>> df = spark.createDataFrame([("oak", 1, 3), ("ash", 1, 5), ("oak", 2, 4)], "tree string, day int, logs int")
    >>> so_far = Window.partitionBy("tree").orderBy("day").rowsBetween(Window.unboundedPreceding, Window.currentRow)
    >>> df.select("tree", F.sum("logs").over(so_far).alias("total")).orderBy("tree", "total").collect()
    [Row(tree='ash', total=5), Row(tree='oak', total=3), Row(tree='oak', total=7)]
    """

    unboundedPreceding: int = -_LARGEST_LONG - 1
    currentRow: int = 0
    unboundedFollowing: int = _LARGEST_LONG

    @staticmethod
    def partitionBy(*cols: ColumnsOrNames) -> WindowSpec:
        """A window in which a row sees only the rows that have the same values in these columns."""
        return _ALL_ROWS.partitionBy(*cols)

    @staticmethod
    def orderBy(*cols: ColumnsOrNames) -> WindowSpec:
        """A window of all rows in this order. Unless a frame is set, a row sees those up to itself, and its ties."""
        return _ALL_ROWS.orderBy(*cols)

    @staticmethod
    def rowsBetween(start: int, end: int) -> WindowSpec:
        """A window whose frame is set by position, as in `WindowSpec.rowsBetween`."""
        return _ALL_ROWS.rowsBetween(start, end)

    @staticmethod
    def rangeBetween(start: int, end: int) -> WindowSpec:
        """A window whose frame is set by the value that orders the rows, as in `WindowSpec.rangeBetween`."""
        return _ALL_ROWS.rangeBetween(start, end)
