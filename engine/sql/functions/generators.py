"""Generators: functions that turn one row into any number of rows."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnsOrNames, flattened
from engine.sql.functions.calls import call


def explode(col: ColumnOrName) -> Column:
    """A row for each element of an array, in the column `col`, or for each entry of a map, in `key` and `value`.

    An empty or NULL collection gives no row.

    >>> df = spark.createDataFrame([("north", ["oak", "ash"]), ("south", [])], "wood string, trees array<string>")
    >>> df.select("wood", F.explode("trees").alias("tree")).collect()
    [Row(wood='north', tree='oak'), Row(wood='north', tree='ash')]
    """
    return call("explode", col)


def explode_outer(col: ColumnOrName) -> Column:
    """Like `explode`, but an empty or NULL collection gives one row of NULLs."""
    return call("explode_outer", col)


def posexplode(col: ColumnOrName) -> Column:
    """Like `explode`, with each element's position, from 0, in the column `pos`.

    >>> df = spark.createDataFrame([(["oak", "ash"],)], "trees array<string>")
    >>> df.select(F.posexplode("trees")).collect()
    [Row(pos=0, col='oak'), Row(pos=1, col='ash')]
    """
    return call("posexplode", col)


def posexplode_outer(col: ColumnOrName) -> Column:
    """Like `posexplode`, but an empty or NULL collection gives one row of NULLs."""
    return call("posexplode_outer", col)


def inline(col: ColumnOrName) -> Column:
    """A row for each struct in an array, with a column for each field. An empty or NULL array gives no row."""
    return call("inline", col)


def inline_outer(col: ColumnOrName) -> Column:
    """Like `inline`, but an empty or NULL array gives one row of NULLs."""
    return call("inline_outer", col)


def stack(*cols: ColumnsOrNames) -> Column:
    """The first column is a constant number of rows, such as `lit(2)`.

    The other columns' values are laid out in that many rows, one row after another.
    """
    return call("stack", *flattened(cols))
