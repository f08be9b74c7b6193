"""Functions that apply a Python function to the elements of an array or a map.

The function is called only once, with columns that stand for its parameters, and must return a column.
"""

from __future__ import annotations

from collections.abc import Callable

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call, optional


def transform(col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]) -> Column:
    """An array of `f(element)` for each element. If `f` has a second parameter, that is the index, from 0.

    >>> df = spark.createDataFrame([([1, 2, 3],)], "sides array<int>")
    >>> df.select(F.transform("sides", lambda side: side * side)).first()[0]
    [1, 4, 9]
    """
    return call("transform", col, f)


def filter(col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]) -> Column:
    """An array of the elements for which `f(element)` is true.

    If `f` has a second parameter, that is the index, from 0.

    >>> df = spark.createDataFrame([([4, -2, 7],)], "changes array<int>")
    >>> df.select(F.filter("changes", lambda change: change > 0)).first()[0]
    [4, 7]
    """
    return call("filter", col, f)


def exists(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether `f(element)` is true for some element. If it is true for none, but NULL for some, the answer is NULL."""
    return call("exists", col, f)


def forall(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether `f(element)` is true for every element. If it is false for none, but NULL for some, this is NULL."""
    return call("forall", col, f)


def aggregate(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Fold an array into one value, starting from `initialValue` and applying `merge(so_far, element)`.

    The result goes through `finish`, if that is given.

    >>> df = spark.createDataFrame([([2, 3, 4],)], "sides array<int>")
    >>> df.select(F.aggregate("sides", F.lit(1), lambda volume, side: volume * side)).first()[0]
    24
    """
    return call("aggregate", col, initialValue, merge, *optional(finish))


def reduce(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Another name for `aggregate`: fold an array into one value."""
    return call("reduce", col, initialValue, merge, *optional(finish))


def zip_with(left: ColumnOrName, right: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """An array of `f(a, b)` for the elements at each position of two arrays. The shorter is filled out with NULLs."""
    return call("zip_with", left, right, f)


def array_sort(col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None) -> Column:
    """The array in ascending order, with NULLs last.

    For another order, give `comparator(a, b)`, which is negative if `a` goes first, 0 for a tie, and otherwise
    positive.
    """
    return call("array_sort", col, *optional(comparator))


def transform_keys(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with each key changed to `f(key, value)`."""
    return call("transform_keys", col, f)


def transform_values(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with each value changed to `f(key, value)`."""
    return call("transform_values", col, f)


def map_filter(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """A map of the entries for which `f(key, value)` is true."""
    return call("map_filter", col, f)


def map_zip_with(col1: ColumnOrName, col2: ColumnOrName, f: Callable[[Column, Column, Column], Column]) -> Column:
    """A map with the keys of both maps, and the values `f(key, value1, value2)`. A value that a map lacks is NULL."""
    return call("map_zip_with", col1, col2, f)
