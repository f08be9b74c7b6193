"""Random integers, texts and orders. The same seed and partitions give the same values, which are Spark's."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call, optional


def uniform(min: Column | float, max: Column | float, seed: Column | int | None = None) -> Column:
    """A random number between two constants. It is a whole number if both are."""
    return call("uniform", min, max, *optional(seed))


def randstr(length: Column | int, seed: Column | int | None = None) -> Column:
    """A random string of so many letters and digits."""
    return call("randstr", length, *optional(seed))


def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID, as a string of 36 characters."""
    return call("uuid", *optional(seed))


def shuffle(col: ColumnOrName, seed: Column | int | None = None) -> Column:
    """The array's elements in a random order."""
    return call("shuffle", col, *optional(seed))
