"""Vectors, which are arrays of floats. One with a NULL in it gives NULL."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call, optional


def vector_inner_product(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The sum of the products of their elements."""
    return call("vector_inner_product", left, right)


def vector_l2_distance(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The straight distance between the two."""
    return call("vector_l2_distance", left, right)


def vector_cosine_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The cosine of the angle between the two, or NULL if either is all zeros."""
    return call("vector_cosine_similarity", left, right)


def vector_norm(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """Its length. The degree is 1, infinity, or by default 2."""
    return call("vector_norm", vector, *optional(degree))


def vector_normalize(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """It divided by its `vector_norm`, or NULL if that is 0."""
    return call("vector_normalize", vector, *optional(degree))


def vector_sum(col: ColumnOrName) -> Column:
    """The sum of the group's vectors, element by element."""
    return call("vector_sum", col)


def vector_avg(col: ColumnOrName) -> Column:
    """The mean of the group's vectors, element by element."""
    return call("vector_avg", col)
