"""HyperLogLog sketches: a few kilobytes that know about how many distinct values there were, and can be merged."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call, optional


def hll_sketch_agg(col: ColumnOrName, lgConfigK: int | Column | None = None) -> Column:
    """A sketch of the group's values, with 2 ** `lgConfigK` registers. At the default of 12 it errs by about 1.6%.

    >>> spark.range(30).select(F.hll_sketch_estimate(F.hll_sketch_agg(F.col("id") % 7))).first()[0]
    7
    """
    return call("hll_sketch_agg", col, *optional(lgConfigK))


def hll_union_agg(col: ColumnOrName, allowDifferentLgConfigK: bool | Column | None = None) -> Column:
    """The group's sketches merged into one."""
    return call("hll_union_agg", col, *optional(allowDifferentLgConfigK))


def hll_union(col1: ColumnOrName, col2: ColumnOrName, allowDifferentLgConfigK: bool | None = None) -> Column:
    """Two sketches merged into one."""
    return call("hll_union", col1, col2, *optional(allowDifferentLgConfigK))


def hll_sketch_estimate(col: ColumnOrName) -> Column:
    """About how many distinct values went into the sketch."""
    return call("hll_sketch_estimate", col)
