"""Aggregates: functions that make one value of a group of rows. Most of them skip NULLs.

Use them in `groupBy(…).agg(…)`, in `select` for the whole DataFrame, or over a window.
"""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnsOrNames, column_syntax, flattened, value_syntax
from engine.sql.expressions import syntax as s
from engine.sql.functions.calls import as_value, call, optional


def count(col: ColumnOrName) -> Column:
    """The number of rows in which the column is not NULL. `count("*")` counts every row.

    >>> df = spark.createDataFrame([(30,), (None,), (12,)], "height int")
    >>> df.select(F.count("*").alias("rows"), F.count("height").alias("measured")).first()
    Row(rows=3, measured=2)
    """
    return call("count", col)


def count_if(col: ColumnOrName) -> Column:
    """The number of rows in which the condition is true."""
    return call("count_if", col)


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The number of different values, or of different combinations of several columns. Rows with a NULL are skipped.

    >>> df = spark.createDataFrame([("oak",), ("ash",), ("oak",), (None,)], "tree string")
    >>> df.select(F.count_distinct("tree")).first()[0]
    2
    """
    arguments = tuple(map(column_syntax, (col, *cols)))
    return Column(s.Call("count", arguments, distinct=True))


def countDistinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """An older name for `count_distinct`: the number of different values, skipping NULLs."""
    return count_distinct(col, *cols)


def approx_count_distinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """An estimate of the number of different values, skipping NULLs. Under 4,096 it is exact.

    Its relative standard deviation is at most `rsd`, by default 0.05.
    """
    return call("approx_count_distinct", col, *optional(rsd))


def approxCountDistinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """An older name for `approx_count_distinct`."""
    return call("approx_count_distinct", col, *optional(rsd))


def sum(col: ColumnOrName) -> Column:
    """The total of the values, skipping NULLs. It is NULL if there are none.

    >>> df = spark.createDataFrame([("oak", 3), ("ash", 5), ("oak", 4)], "tree string, logs int")
    >>> df.groupBy("tree").agg(F.sum("logs").alias("total")).orderBy("tree").collect()
    [Row(tree='ash', total=5), Row(tree='oak', total=7)]
    """
    return call("sum", col)


def sum_distinct(col: ColumnOrName) -> Column:
    """The total of the different values, each taken once."""
    return Column(s.Call("sum", (column_syntax(col),), distinct=True))


def sumDistinct(col: ColumnOrName) -> Column:
    """An older name for `sum_distinct`: the total of the different values."""
    return sum_distinct(col)


def avg(col: ColumnOrName) -> Column:
    """The mean of the values, skipping NULLs. It is NULL if there are none.

    >>> df = spark.createDataFrame([(30,), (None,), (15,)], "height int")
    >>> df.select(F.avg("height")).first()[0]
    22.5
    """
    return call("avg", col)


def mean(col: ColumnOrName) -> Column:
    """Another name for `avg`: the mean of the values, skipping NULLs."""
    return call("avg", col)


def product(col: ColumnOrName) -> Column:
    """The values multiplied together, as a double, skipping NULLs."""
    return call("product", col)


def min(col: ColumnOrName) -> Column:
    """The smallest value, skipping NULLs.

    >>> df = spark.createDataFrame([(30,), (None,), (15,)], "height int")
    >>> df.select(F.min("height")).first()[0]
    15
    """
    return call("min", col)


def max(col: ColumnOrName) -> Column:
    """The largest value, skipping NULLs.

    >>> df = spark.createDataFrame([(30,), (None,), (15,)], "height int")
    >>> df.select(F.max("height")).first()[0]
    30
    """
    return call("max", col)


def min_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """The value of `col` in the row where `ord` is smallest. With `k`, an array of those in the `k` smallest."""
    return call("min_by", col, ord, *optional(k))


def max_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """The value of `col` in the row where `ord` is largest. With `k`, an array of those in the `k` largest.

    >>> df = spark.createDataFrame([("oak", 30), ("yew", 15)], "tree string, height int")
    >>> df.select(F.max_by("tree", "height")).first()[0]
    'oak'
    """
    return call("max_by", col, ord, *optional(k))


def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The value in the group's first row or, with `ignorenulls`, the first that is not NULL.

    Rows have no set order after a shuffle, except in an ordered window.
    """
    return call("first", col, ignorenulls)


def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The value in the group's last row or, with `ignorenulls`, the last that is not NULL.

    Rows have no set order after a shuffle, except in an ordered window.
    """
    return call("last", col, ignorenulls)


def first_value(col: ColumnOrName, ignoreNulls: Column | bool | None = None) -> Column:
    """Another name for `first`: the value in the group's first row."""
    return call("first_value", col, *optional(ignoreNulls))


def last_value(col: ColumnOrName, ignoreNulls: Column | bool | None = None) -> Column:
    """Another name for `last`: the value in the group's last row."""
    return call("last_value", col, *optional(ignoreNulls))


def any_value(col: ColumnOrName, ignoreNulls: Column | bool | None = None) -> Column:
    """The value from one of the group's rows. With `ignoreNulls`, it is one that is not NULL, if there is any."""
    return call("any_value", col, *optional(ignoreNulls))


def collect_list(col: ColumnOrName) -> Column:
    """An array of the group's values, with repeats and without NULLs. Their order is not promised.

    >>> df = spark.createDataFrame([("oak",), ("ash",), (None,), ("oak",)], "tree string")
    >>> df.select(F.sort_array(F.collect_list("tree"))).first()[0]
    ['ash', 'oak', 'oak']
    """
    return call("collect_list", col)


def array_agg(col: ColumnOrName) -> Column:
    """Another name for `collect_list`: an array of the group's values, without NULLs."""
    return call("array_agg", col)


def collect_set(col: ColumnOrName) -> Column:
    """An array of the group's different values, without NULLs. Their order is not promised.

    >>> df = spark.createDataFrame([("oak",), ("ash",), (None,), ("oak",)], "tree string")
    >>> df.select(F.sort_array(F.collect_set("tree"))).first()[0]
    ['ash', 'oak']
    """
    return call("collect_set", col)


def listagg(col: ColumnOrName, delimiter: Column | str | None = None) -> Column:
    """The group's strings joined, with `delimiter` between them, skipping NULLs. It is NULL if there are none."""
    return call("listagg", col, *optional(as_value(delimiter)))


def string_agg(col: ColumnOrName, delimiter: Column | str | None = None) -> Column:
    """Another name for `listagg`: the group's strings joined into one."""
    return call("string_agg", col, *optional(as_value(delimiter)))


def bool_and(col: ColumnOrName) -> Column:
    """Whether all the values are true, skipping NULLs."""
    return call("bool_and", col)


def every(col: ColumnOrName) -> Column:
    """Another name for `bool_and`: whether all the values are true."""
    return call("every", col)


def bool_or(col: ColumnOrName) -> Column:
    """Whether any of the values is true, skipping NULLs."""
    return call("bool_or", col)


def some(col: ColumnOrName) -> Column:
    """Another name for `bool_or`: whether any of the values is true."""
    return call("some", col)


def bit_and(col: ColumnOrName) -> Column:
    """The bits that are set in all of the whole numbers."""
    return call("bit_and", col)


def bit_or(col: ColumnOrName) -> Column:
    """The bits that are set in any of the whole numbers."""
    return call("bit_or", col)


def bit_xor(col: ColumnOrName) -> Column:
    """The bits that are set in an odd number of the whole numbers."""
    return call("bit_xor", col)


def grouping(col: ColumnOrName) -> Column:
    """After `cube` or `rollup`, 1 in a row that is a total over this key, and 0 in a row that is grouped by it."""
    return call("grouping", col)


def grouping_id(*cols: ColumnsOrNames) -> Column:
    """After `cube` or `rollup`, the `grouping` of each key as the bits of one number, from the highest down."""
    return call("grouping_id", *flattened(cols))


def try_sum(col: ColumnOrName) -> Column:
    """As `sum`, but NULL if a sum of whole numbers does not fit a bigint."""
    return call("try_sum", col)


def try_avg(col: ColumnOrName) -> Column:
    """The mean, as `avg` gives it."""
    return call("try_avg", col)


def listagg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """As `listagg`, with each different value once."""
    return _of_distinct_values("listagg", col, delimiter)


def string_agg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """Another name for `listagg_distinct`: the group's different strings joined into one."""
    return _of_distinct_values("string_agg", col, delimiter)


def _of_distinct_values(name: str, col: ColumnOrName, delimiter: Column | str | bytes | None) -> Column:
    return Column(s.Call(name, (column_syntax(col), value_syntax(delimiter)), distinct=True))


def collect_union(col: ColumnOrName) -> Column:
    """An array of the different elements of all the group's arrays."""
    return call("collect_union", col)
