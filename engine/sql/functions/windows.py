"""Functions that work only over an ordered window, as in `rank().over(Window.orderBy("score"))`."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnOrValue
from engine.sql.functions.calls import as_value, call, optional


def row_number() -> Column:
    """The row's place in its partition of the window, from 1. Rows that tie get different numbers.

    >>> df = spark.createDataFrame([(5,), (5,), (8,)], "score int")
    >>> [row[0] for row in df.select(F.row_number().over(Window.orderBy("score"))).collect()]
    [1, 2, 3]
    """
    return call("row_number")


def rank() -> Column:
    """The row's rank in its partition of the window, from 1. Rows that tie share a rank, and leave a gap after it.

    >>> df = spark.createDataFrame([(5,), (5,), (8,)], "score int")
    >>> [row[0] for row in df.select(F.rank().over(Window.orderBy("score"))).collect()]
    [1, 1, 3]
    """
    return call("rank")


def dense_rank() -> Column:
    """Like `rank`, but a tie leaves no gap.

    >>> df = spark.createDataFrame([(5,), (5,), (8,)], "score int")
    >>> [row[0] for row in df.select(F.dense_rank().over(Window.orderBy("score"))).collect()]
    [1, 1, 2]
    """
    return call("dense_rank")


def percent_rank() -> Column:
    """The row's rank on a scale from 0 to 1: `(rank - 1) / (rows - 1)`."""
    return call("percent_rank")


def cume_dist() -> Column:
    """The fraction of the partition's rows that come before this row or tie with it, counting the row itself."""
    return call("cume_dist")


def ntile(n: int) -> Column:
    """Which of `n` groups the row is in, from 1, when its partition is cut in order into groups of about one size."""
    return call("ntile", n)


def lag(col: ColumnOrName, offset: int = 1, default: ColumnOrValue = None) -> Column:
    """The value `offset` rows before this one, or `default` if the partition has no such row.

    >>> df = spark.createDataFrame([(5,), (5,), (8,)], "score int")
    >>> [row[0] for row in df.select(F.lag("score").over(Window.orderBy("score"))).collect()]
    [None, 5, 5]
    """
    return call("lag", col, offset, *optional(as_value(default)))


def lead(col: ColumnOrName, offset: int = 1, default: ColumnOrValue = None) -> Column:
    """The value `offset` rows after this one, or `default` if the partition has no such row.

    >>> df = spark.createDataFrame([(5,), (5,), (8,)], "score int")
    >>> [row[0] for row in df.select(F.lead("score").over(Window.orderBy("score"))).collect()]
    [5, 8, None]
    """
    return call("lead", col, offset, *optional(as_value(default)))


def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool = False) -> Column:
    """The value in row number `offset` of the window's frame, from 1, or NULL if the frame is shorter.

    With `ignoreNulls`, rows where it is NULL are not counted.
    """
    return call("nth_value", col, offset, ignoreNulls)


def counter_diff(value: ColumnOrName, startTime: ColumnOrName | None = None) -> Column:
    """How much a counter has grown since the row before. It is NULL if it has fallen, or `startTime` has moved on."""
    return call("counter_diff", value, *optional(startTime))
