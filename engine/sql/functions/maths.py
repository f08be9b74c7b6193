"""Arithmetic, rounding, logarithms and random numbers."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, column_syntax
from engine.sql.expressions import syntax as s
from engine.sql.functions.basics import call_function, lit
from engine.sql.functions.calls import call, optional


def abs(col: ColumnOrName) -> Column:
    """The absolute value of a number or an interval.

    >>> df = spark.createDataFrame([(-4,)], "change int")
    >>> df.select(F.abs("change")).first()[0]
    4
    """
    return call("abs", col)


def negative(col: ColumnOrName) -> Column:
    """The number or interval with its sign reversed."""
    return call("negative", col)


def negate(col: ColumnOrName) -> Column:
    """Another name for `negative`: the number or interval with its sign reversed."""
    return call("negate", col)


def positive(col: ColumnOrName) -> Column:
    """The number or interval unchanged, as with a unary plus."""
    return call("positive", col)


def sign(col: ColumnOrName) -> Column:
    """-1.0 for a negative number, 0.0 for zero and 1.0 for a positive number."""
    return call("sign", col)


def signum(col: ColumnOrName) -> Column:
    """Another name for `sign`: -1.0, 0.0 or 1.0."""
    return call("signum", col)


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder of a division. Unlike that of `%`, it is never negative if the divisor is positive."""
    return call("pmod", dividend, divisor)


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left + right`, but NULL where a sum of numbers overflows."""
    return call("try_add", left, right)


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left - right`, but NULL where a difference of numbers overflows."""
    return call("try_subtract", left, right)


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left * right`, but NULL where a product of numbers overflows."""
    return call("try_multiply", left, right)


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left / right`, but NULL where `right` is zero. The operator fails the query there.

    >>> df = spark.createDataFrame([(7, 0)], "points int, games int")
    >>> df.select(F.try_divide("points", "games")).first()[0] is None
    True
    """
    return call("try_divide", left, right)


def try_mod(left: ColumnOrName, right: ColumnOrName) -> Column:
    """`left % right`, but NULL where `right` is zero. The operator fails the query there."""
    return call("try_mod", left, right)


def round(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The number rounded to `scale` decimal places, or to none.

    A half goes away from zero, and a negative scale rounds to tens, hundreds and so on.

    >>> df = spark.createDataFrame([(2.675,)], "price double")
    >>> df.select(F.round("price", 2)).first()[0]
    2.68
    """
    return call("round", col, *optional(scale))


def bround(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Like `round`, but a half goes to the even neighbour, so 2.5 becomes 2."""
    return call("bround", col, *optional(scale))


def ceil(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The number rounded up to a whole number or, as a decimal, to `scale` decimal places.

    >>> df = spark.createDataFrame([(2.1,)], "hours double")
    >>> df.select(F.ceil("hours")).first()[0]
    3
    """
    return call("ceil", col, *optional(scale))


def ceiling(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Another name for `ceil`: the number rounded up."""
    return call("ceiling", col, *optional(scale))


def floor(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The number rounded down to a whole number or, as a decimal, to `scale` decimal places.

    >>> df = spark.createDataFrame([(-2.1,)], "level double")
    >>> df.select(F.floor("level")).first()[0]
    -3
    """
    return call("floor", col, *optional(scale))


def rint(col: ColumnOrName) -> Column:
    """The nearest whole number, as a double. A half goes to the even neighbour."""
    return call("rint", col)


def width_bucket(
    v: ColumnOrName | float, min: ColumnOrName | float, max: ColumnOrName | float, numBucket: ColumnOrName | int
) -> Column:
    """Which of `numBucket` equal buckets from `min` to `max` holds `v`, counting from 1.

    A value before them all gives 0, and one after them gives `numBucket + 1`.
    """
    return call("width_bucket", v, min, max, numBucket)


def sqrt(col: ColumnOrName) -> Column:
    """The square root. That of a negative number is NaN.

    >>> df = spark.createDataFrame([(81,)], "area int")
    >>> df.select(F.sqrt("area")).first()[0]
    9.0
    """
    return call("sqrt", col)


def cbrt(col: ColumnOrName) -> Column:
    """The cube root."""
    return call("cbrt", col)


def pow(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """`col1` to the power of `col2`, as a double.

    >>> df = spark.createDataFrame([(3,)], "side int")
    >>> df.select(F.pow("side", 2)).first()[0]
    9.0
    """
    return call("power", col1, col2)


def power(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """Another name for `pow`: `col1` to the power of `col2`."""
    return call("power", col1, col2)


def factorial(col: ColumnOrName) -> Column:
    """The factorial of a whole number from 0 to 20. Any other gives NULL."""
    return call("factorial", col)


def e() -> Column:
    """The base of natural logarithms, about 2.718."""
    return call("e")


def exp(col: ColumnOrName) -> Column:
    """e to the power of the number."""
    return call("exp", col)


def expm1(col: ColumnOrName) -> Column:
    """`exp(col) - 1`, computed so that it stays accurate near zero."""
    return call("expm1", col)


def log(arg1: ColumnOrName | float, arg2: ColumnOrName | None = None) -> Column:
    """`log(column)` is the natural logarithm, and `log(base, column)` is any other. It is NULL unless the numbers are
    positive.

    >>> df = spark.createDataFrame([(8,)], "leaves int")
    >>> df.select(F.log(2.0, "leaves")).first()[0]
    3.0
    """
    if arg2 is None:
        return Column(s.call("ln", column_syntax(arg1)))
    base = arg1 if isinstance(arg1, str | Column) else lit(arg1)
    return call_function("log", base, arg2)


def ln(col: ColumnOrName) -> Column:
    """The natural logarithm. It is NULL unless the number is positive."""
    return call("ln", col)


def log2(col: ColumnOrName) -> Column:
    """The logarithm to base 2. It is NULL unless the number is positive."""
    return call("log2", col)


def log10(col: ColumnOrName) -> Column:
    """The logarithm to base 10. It is NULL unless the number is positive."""
    return call("log10", col)


def log1p(col: ColumnOrName) -> Column:
    """`ln(1 + col)`, computed so that it stays accurate near zero. It is NULL unless the number is above -1."""
    return call("log1p", col)


def rand(seed: int | None = None) -> Column:
    """A random number for each row, uniform from 0 up to 1. The same seed and partitions give the same numbers."""
    return call("rand", *optional(seed))


def randn(seed: int | None = None) -> Column:
    """A random number for each row, from the standard normal distribution.

    The same seed and partitions give the same numbers.
    """
    return call("randn", *optional(seed))
