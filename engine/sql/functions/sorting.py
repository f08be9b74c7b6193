"""Sort orders, for `orderBy` and for windows."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, column_syntax


def asc(col: ColumnOrName) -> Column:
    """Ascending order, with NULLs first."""
    return Column(column_syntax(col)).asc()


def asc_nulls_first(col: ColumnOrName) -> Column:
    """Ascending order, with NULLs first, as `asc` has them."""
    return Column(column_syntax(col)).asc_nulls_first()


def asc_nulls_last(col: ColumnOrName) -> Column:
    """Ascending order, with NULLs last."""
    return Column(column_syntax(col)).asc_nulls_last()


def desc(col: ColumnOrName) -> Column:
    """Descending order, with NULLs last.

    >>> df = spark.createDataFrame([(15,), (None,), (30,)], "height int")
    >>> df.orderBy(F.desc("height")).collect()
    [Row(height=30), Row(height=15), Row(height=None)]
    """
    return Column(column_syntax(col)).desc()


def desc_nulls_first(col: ColumnOrName) -> Column:
    """Descending order, with NULLs first."""
    return Column(column_syntax(col)).desc_nulls_first()


def desc_nulls_last(col: ColumnOrName) -> Column:
    """Descending order, with NULLs last, as `desc` has them."""
    return Column(column_syntax(col)).desc_nulls_last()
