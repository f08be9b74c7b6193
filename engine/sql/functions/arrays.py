"""Functions of arrays."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnOrValue, ColumnsOrNames, flattened
from engine.sql.functions.calls import as_value, call, optional


def array(*cols: ColumnsOrNames) -> Column:
    """An array of the columns' values, in a type that holds them all.

    >>> df = spark.createDataFrame([(4, 9)], "low int, high int")
    >>> df.select(F.array("low", "high")).first()[0]
    [4, 9]
    """
    return call("array", *flattened(cols))


def array_repeat(col: ColumnOrName, count: ColumnOrName | int) -> Column:
    """An array that has the value `count` times."""
    return call("array_repeat", col, count)


def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    """An array from `start` to `stop`, inclusive, of whole numbers, dates or timestamps.

    By default it steps by one, or by one day, towards `stop`.
    """
    return call("sequence", start, stop, *optional(step))


def size(col: ColumnOrName) -> Column:
    """The number of elements in an array, or of entries in a map. NULL gives NULL, or -1 if ANSI mode is off.

    >>> df = spark.createDataFrame([(["oak", "ash"],)], "trees array<string>")
    >>> df.select(F.size("trees")).first()[0]
    2
    """
    return call("size", col)


def cardinality(col: ColumnOrName) -> Column:
    """Another name for `size`: the number of elements in an array, or of entries in a map."""
    return call("cardinality", col)


def array_size(col: ColumnOrName) -> Column:
    """The number of elements in an array, as `size` gives it."""
    return call("array_size", col)


def element_at(col: ColumnOrName, extraction: ColumnOrValue) -> Column:
    """An array's element, counting from 1 or back from -1, or a map's value for a key.

    A missing key gives NULL, but an index past the end fails the query unless ANSI mode is off.

    >>> df = spark.createDataFrame([(["oak", "ash", "elm"],)], "trees array<string>")
    >>> df.select(F.element_at("trees", -1)).first()[0]
    'elm'
    """
    return call("element_at", col, as_value(extraction))


def try_element_at(col: ColumnOrName, extraction: ColumnOrName | int) -> Column:
    """Like `element_at`, but an index past the end gives NULL.

    A string here names a column: for a fixed key, give `lit(key)`.
    """
    return call("try_element_at", col, extraction)


def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """An array's element, counting from 0, or NULL if there is no such element."""
    return call("get", col, index)


def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """At most `length` elements from position `start`, which counts from 1 or back from -1."""
    return call("slice", x, start, length)


def array_contains(col: ColumnOrName, value: ColumnOrValue) -> Column:
    """Whether the array has the value. If it does not, but has a NULL, the answer is NULL.

    >>> df = spark.createDataFrame([(["oak", "ash"],)], "trees array<string>")
    >>> df.select(F.array_contains("trees", "ash")).first()[0]
    True
    """
    return call("array_contains", col, as_value(value))


def array_position(col: ColumnOrName, value: ColumnOrValue) -> Column:
    """Where the value first is in the array, counting from 1, or 0 if it is not there."""
    return call("array_position", col, as_value(value))


def array_min(col: ColumnOrName) -> Column:
    """The smallest element, skipping NULLs."""
    return call("array_min", col)


def array_max(col: ColumnOrName) -> Column:
    """The largest element, skipping NULLs."""
    return call("array_max", col)


def array_append(col: ColumnOrName, value: ColumnOrValue) -> Column:
    """The array with the value added at its end."""
    return call("array_append", col, as_value(value))


def array_prepend(col: ColumnOrName, value: ColumnOrValue) -> Column:
    """The array with the value added at its start."""
    return call("array_prepend", col, as_value(value))


def array_remove(col: ColumnOrName, element: ColumnOrValue) -> Column:
    """The array without any of the elements that equal `element`."""
    return call("array_remove", col, as_value(element))


def array_compact(col: ColumnOrName) -> Column:
    """The array without its NULLs."""
    return call("array_compact", col)


def array_distinct(col: ColumnOrName) -> Column:
    """The array with only the first of each set of equal elements.

    >>> df = spark.createDataFrame([([3, 1, 3, 2],)], "rolls array<int>")
    >>> df.select(F.array_distinct("rolls")).first()[0]
    [3, 1, 2]
    """
    return call("array_distinct", col)


def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The elements that are in either array, each once."""
    return call("array_union", col1, col2)


def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The elements that are in both arrays, each once."""
    return call("array_intersect", col1, col2)


def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The elements of the first array that are not in the second, each once."""
    return call("array_except", col1, col2)


def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    """Whether the arrays share an element other than NULL.

    If they do not, but neither is empty and one has a NULL, the answer is NULL.
    """
    return call("arrays_overlap", a1, a2)


def arrays_zip(*cols: ColumnsOrNames) -> Column:
    """An array of structs, of which the nth has the nth element of each array.

    Shorter arrays are filled out with NULLs.
    """
    return call("arrays_zip", *flattened(cols))


def flatten(col: ColumnOrName) -> Column:
    """An array of arrays, joined into one. It is NULL if any of them is."""
    return call("flatten", col)


def reverse(col: ColumnOrName) -> Column:
    """An array, a string or a binary value in the opposite order."""
    return call("reverse", col)


def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    """The array in ascending order with NULLs first or, if `asc` is false, in descending order with NULLs last.

    >>> df = spark.createDataFrame([([3, None, 1],)], "rolls array<int>")
    >>> df.select(F.sort_array("rolls")).first()[0]
    [None, 1, 3]
    """
    return call("sort_array", col, asc)


def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    """The elements as one string, with `delimiter` between them.

    NULLs are skipped, unless there is a `null_replacement`.

    >>> df = spark.createDataFrame([(["oak", "ash"],)], "trees array<string>")
    >>> df.select(F.array_join("trees", " and ")).first()[0]
    'oak and ash'
    """
    return call("array_join", col, as_value(delimiter), *optional(as_value(null_replacement)))


def array_insert(arr: ColumnOrName, pos: ColumnOrName | int, value: object) -> Column:
    """The array with the value at that position, which counts from 1, or back from -1. Any gap is filled with NULLs."""
    return call("array_insert", arr, pos, as_value(value))
