"""Conditions, and what to do about NULL."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnOrValue, ColumnsOrNames, flattened, value_syntax
from engine.sql.errors import PySparkTypeError
from engine.sql.expressions import syntax as s
from engine.sql.functions.calls import as_value, call, optional


def when(condition: Column, value: ColumnOrValue) -> Column:
    """`value` where the condition is true. Follow it with more `.when(…)`, and with `.otherwise(…)` unless the rest
    are to be NULL.

    >>> df = spark.createDataFrame([(30,), (4,)], "height int")
    >>> df.select(F.when(df.height > 10, "tree").otherwise("shrub").alias("kind")).collect()
    [Row(kind='tree'), Row(kind='shrub')]
    """
    if not isinstance(condition, Column):
        raise PySparkTypeError(f"[NOT_COLUMN] The condition must be a Column, not a {type(condition).__name__}.")
    return Column(s.call("when", condition._syntax, value_syntax(value)))


def coalesce(*cols: ColumnsOrNames) -> Column:
    """The first of the columns that is not NULL, or NULL if all are.

    >>> df = spark.createDataFrame([(None, "Ada")], "nickname string, name string")
    >>> df.select(F.coalesce("nickname", "name")).first()[0]
    'Ada'
    """
    return call("coalesce", *flattened(cols))


def ifnull(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col1`, or `col2` where `col1` is NULL."""
    return call("ifnull", col1, col2)


def nvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Another name for `ifnull`: `col1`, or `col2` where `col1` is NULL."""
    return call("nvl", col1, col2)


def nvl2(col1: ColumnOrName, col2: ColumnOrName, col3: ColumnOrName) -> Column:
    """`col2` where `col1` is not NULL, and `col3` where it is."""
    return call("nvl2", col1, col2, col3)


def nullif(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """NULL where the two columns are equal, and otherwise `col1`."""
    return call("nullif", col1, col2)


def nanvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col1` as a double, or `col2` where `col1` is NaN."""
    return call("nanvl", col1, col2)


def nullifzero(col: ColumnOrName) -> Column:
    """NULL where the number is 0, and otherwise the number."""
    return call("nullifzero", col)


def zeroifnull(col: ColumnOrName) -> Column:
    """0 where the number is NULL, and otherwise the number."""
    return call("zeroifnull", col)


def equal_null(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Whether the two columns are equal, taking NULL as equal to NULL. The answer is never NULL."""
    return call("equal_null", col1, col2)


def isnan(col: ColumnOrName) -> Column:
    """Whether the number is NaN. It is false for NULL."""
    return call("isnan", col)


def isnull(col: ColumnOrName) -> Column:
    """Whether the value is NULL."""
    return call("isnull", col)


def isnotnull(col: ColumnOrName) -> Column:
    """Whether the value is not NULL."""
    return call("isnotnull", col)


def greatest(*cols: ColumnsOrNames) -> Column:
    """The largest of two or more columns in the same row, skipping NULLs. For the largest of many rows, use `max`.

    >>> df = spark.createDataFrame([(3, None, 8)], "a int, b int, c int")
    >>> df.select(F.greatest("a", "b", "c")).first()[0]
    8
    """
    return call("greatest", *flattened(cols))


def least(*cols: ColumnsOrNames) -> Column:
    """The smallest of two or more columns in the same row, skipping NULLs. For the smallest of many rows, use `min`."""
    return call("least", *flattened(cols))


def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    """NULL where the condition is true. A row where it is false or NULL fails the query, with the message `errMsg`."""
    return call("assert_true", col, *optional(as_value(errMsg)))


def raise_error(errMsg: Column | str) -> Column:
    """Fail the query with the message `errMsg`, as soon as this is computed for a row. Use it in a branch of `when`."""
    return call("raise_error", as_value(errMsg))
