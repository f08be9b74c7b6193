"""Aggregates that describe how numbers are distributed. They skip NULLs, and pairs that have a NULL."""

from __future__ import annotations

from collections.abc import Sequence

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import call


def stddev(col: ColumnOrName) -> Column:
    """The sample standard deviation, which divides by n - 1. It is NULL for fewer than two values.

    >>> df = spark.createDataFrame([(10,), (20,), (30,)], "height int")
    >>> df.select(F.round(F.stddev("height"), 6)).first()[0]
    10.0
    """
    return call("stddev", col)


def stddev_samp(col: ColumnOrName) -> Column:
    """Another name for `stddev`: the sample standard deviation."""
    return call("stddev_samp", col)


def std(col: ColumnOrName) -> Column:
    """Another name for `stddev`: the sample standard deviation."""
    return call("std", col)


def stddev_pop(col: ColumnOrName) -> Column:
    """The population standard deviation, which divides by n."""
    return call("stddev_pop", col)


def variance(col: ColumnOrName) -> Column:
    """The sample variance, which divides by n - 1. It is NULL for fewer than two values."""
    return call("variance", col)


def var_samp(col: ColumnOrName) -> Column:
    """Another name for `variance`: the sample variance."""
    return call("var_samp", col)


def var_pop(col: ColumnOrName) -> Column:
    """The population variance, which divides by n."""
    return call("var_pop", col)


def skewness(col: ColumnOrName) -> Column:
    """The population skewness, which is positive if the longer tail is on the right.

    It is NULL if the values are all equal.
    """
    return call("skewness", col)


def kurtosis(col: ColumnOrName) -> Column:
    """The population's excess kurtosis, which is 0 for a normal distribution. It is NULL if all values are equal."""
    return call("kurtosis", col)


def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Pearson's correlation of two columns, from -1 to 1. It is NULL if either does not vary."""
    return call("corr", col1, col2)


def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The sample covariance of two columns, which divides by n - 1."""
    return call("covar_samp", col1, col2)


def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The population covariance of two columns, which divides by n."""
    return call("covar_pop", col1, col2)


def regr_slope(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The slope of the least-squares line that predicts `y` from `x`."""
    return call("regr_slope", y, x)


def regr_intercept(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The value at `x` = 0 of the least-squares line that predicts `y` from `x`."""
    return call("regr_intercept", y, x)


def median(col: ColumnOrName) -> Column:
    """The middle value, or the mean of the two in the middle.

    >>> df = spark.createDataFrame([(1,), (2,), (4,), (100,)], "logs int")
    >>> df.select(F.median("logs")).first()[0]
    3.0
    """
    return call("median", col)


def mode(col: ColumnOrName, deterministic: bool = False) -> Column:
    """The most common value.

    Of values that are equally common, Kindling gives the lowest, with or without `deterministic`.
    """
    return call("mode", col, deterministic)


def percentile(col: ColumnOrName, percentage: Column | float | Sequence[float], frequency: Column | int = 1) -> Column:
    """The exact percentile for a `percentage` from 0 to 1, interpolated between neighbouring values, or an array of
    them for a list. Each row counts `frequency` times.
    """
    return call("percentile", col, percentage, frequency)


def percentile_approx(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """The smallest value that has at least `percentage`, from 0 to 1, of the values at or below it, or an array of
    them for a list. Of n values, its rank is off by at most n / `accuracy`. Of up to 20,000 it is exact.

    >>> df = spark.createDataFrame([(1,), (2,), (4,), (100,)], "logs int")
    >>> df.select(F.percentile_approx("logs", [0.5, 0.75])).first()[0]
    [2, 4]
    """
    return call("percentile_approx", col, percentage, accuracy)


def approx_percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """Another name for `percentile_approx`: the value at a given fraction of the way through the sorted values."""
    return call("approx_percentile", col, percentage, accuracy)


def regr_avgx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The mean of x, over the rows where neither is NULL."""
    return call("regr_avgx", y, x)


def regr_avgy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The mean of y, over the rows where neither is NULL."""
    return call("regr_avgy", y, x)


def regr_count(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The number of rows where neither is NULL."""
    return call("regr_count", y, x)


def regr_r2(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The share of y's variance that a straight line in x explains, over the rows where neither is NULL."""
    return call("regr_r2", y, x)


def regr_sxx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squares of x about its mean, over the rows where neither is NULL."""
    return call("regr_sxx", y, x)


def regr_syy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squares of y about its mean, over the rows where neither is NULL."""
    return call("regr_syy", y, x)


def regr_sxy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the products of x and y about their means, over the rows where neither is NULL."""
    return call("regr_sxy", y, x)
