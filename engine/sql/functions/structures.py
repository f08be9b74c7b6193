"""Functions of structs and maps. A key that is NULL, or is given twice, fails the query that makes a map."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnOrValue, ColumnsOrNames, flattened
from engine.sql.functions.calls import as_value, call, optional


def struct(*cols: ColumnsOrNames) -> Column:
    """A struct with a field for each column, under the column's name or alias.

    >>> df = spark.createDataFrame([("oak", 30)], "tree string, height int")
    >>> df.select(F.struct("tree", "height")).first()[0]
    Row(tree='oak', height=30)
    """
    return call("struct", *flattened(cols))


def named_struct(*cols: ColumnsOrNames) -> Column:
    """A struct made of names and values in turn. Each name is a constant, such as `lit("height")`."""
    return call("named_struct", *flattened(cols))


def create_map(*cols: ColumnsOrNames) -> Column:
    """A map made of keys and values in turn.

    >>> df = spark.createDataFrame([("oak", 30)], "tree string, height int")
    >>> df.select(F.create_map("tree", "height")).first()[0]
    {'oak': 30}
    """
    return call("map", *flattened(cols))


def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """A map made of an array of keys and an array of as many values."""
    return call("map_from_arrays", col1, col2)


def map_from_entries(col: ColumnOrName) -> Column:
    """A map made of an array of structs, each with a key and a value."""
    return call("map_from_entries", col)


def str_to_map(
    text: ColumnOrName, pairDelim: ColumnOrName | None = None, keyValueDelim: ColumnOrName | None = None
) -> Column:
    """A map made of text such as "a:1,b:2".

    The delimiters are columns of regular expressions, by default a comma and a colon.
    """
    return call("str_to_map", text, *optional(pairDelim, keyValueDelim))


def map_concat(*cols: ColumnsOrNames) -> Column:
    """A map with the entries of all the maps."""
    return call("map_concat", *flattened(cols))


def map_keys(col: ColumnOrName) -> Column:
    """An array of the map's keys."""
    return call("map_keys", col)


def map_values(col: ColumnOrName) -> Column:
    """An array of the map's values."""
    return call("map_values", col)


def map_entries(col: ColumnOrName) -> Column:
    """An array of the map's entries, as structs with the fields `key` and `value`."""
    return call("map_entries", col)


def map_contains_key(col: ColumnOrName, value: ColumnOrValue) -> Column:
    """Whether the map has `value` as a key."""
    return call("map_contains_key", col, as_value(value))
