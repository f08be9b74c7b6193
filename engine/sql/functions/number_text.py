"""Numbers as text, by a template such as `S$9,999.00`."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call


def to_char(col: ColumnOrName, format: ColumnOrName) -> Column:
    """A number written by a template, or hashes if it does not fit. A time takes a pattern, as in `date_format`.

    `9` is a digit or a space, `0` a digit, `S` a sign, `MI` a minus or a space, and `PR` brackets if it is negative.

    >>> spark.range(1).select(F.to_char(F.lit(-1250), F.lit("S99,999.00"))).first()[0]
    ' -1,250.00'
    """
    return call("to_char", col, format)


def to_varchar(col: ColumnOrName, format: ColumnOrName) -> Column:
    """Another name for `to_char`: a number written by a template."""
    return call("to_varchar", col, format)


def to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """The decimal that a text stands for, by a template as in `to_char`. A text that does not match fails the query."""
    return call("to_number", col, format)


def try_to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """As `to_number`, but a text that does not match gives NULL."""
    return call("try_to_number", col, format)
