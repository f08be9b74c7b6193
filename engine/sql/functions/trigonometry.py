"""Angles, which are in radians, and the hyperbolic functions."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call


def pi() -> Column:
    """The number π, about 3.142."""
    return call("pi")


def degrees(col: ColumnOrName) -> Column:
    """An angle in radians, converted to degrees."""
    return call("degrees", col)


def radians(col: ColumnOrName) -> Column:
    """An angle in degrees, converted to radians."""
    return call("radians", col)


def sin(col: ColumnOrName) -> Column:
    """The sine of an angle in radians."""
    return call("sin", col)


def cos(col: ColumnOrName) -> Column:
    """The cosine of an angle in radians."""
    return call("cos", col)


def tan(col: ColumnOrName) -> Column:
    """The tangent of an angle in radians."""
    return call("tan", col)


def cot(col: ColumnOrName) -> Column:
    """The cotangent of an angle in radians: `1 / tan`."""
    return call("cot", col)


def csc(col: ColumnOrName) -> Column:
    """The cosecant of an angle in radians: `1 / sin`."""
    return call("csc", col)


def sec(col: ColumnOrName) -> Column:
    """The secant of an angle in radians: `1 / cos`."""
    return call("sec", col)


def asin(col: ColumnOrName) -> Column:
    """The angle in radians that has this sine. It is NaN outside -1 to 1."""
    return call("asin", col)


def acos(col: ColumnOrName) -> Column:
    """The angle in radians that has this cosine. It is NaN outside -1 to 1."""
    return call("acos", col)


def atan(col: ColumnOrName) -> Column:
    """The angle in radians that has this tangent."""
    return call("atan", col)


def atan2(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The angle in radians, from -π to π, of the point whose y is `col1` and whose x is `col2`."""
    return call("atan2", col1, col2)


def hypot(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The distance of the point (`col1`, `col2`) from the origin."""
    return call("hypot", col1, col2)


def sinh(col: ColumnOrName) -> Column:
    """The hyperbolic sine."""
    return call("sinh", col)


def cosh(col: ColumnOrName) -> Column:
    """The hyperbolic cosine."""
    return call("cosh", col)


def tanh(col: ColumnOrName) -> Column:
    """The hyperbolic tangent."""
    return call("tanh", col)


def asinh(col: ColumnOrName) -> Column:
    """The inverse of the hyperbolic sine."""
    return call("asinh", col)


def acosh(col: ColumnOrName) -> Column:
    """The inverse of the hyperbolic cosine. It is NaN below 1."""
    return call("acosh", col)


def atanh(col: ColumnOrName) -> Column:
    """The inverse of the hyperbolic tangent. It is NaN outside -1 to 1."""
    return call("atanh", col)
