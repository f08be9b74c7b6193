"""Statistics of whole columns."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import UTC
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.aggregates import count_distinct
from engine.sql.builtins.moments import deviation_of_all
from engine.sql.builtins.percentiles import checked
from engine.sql.builtins.sketches import DEFAULT_ACCURACY, MOST_ACCURACY, approximate_quantiles
from engine.sql.column import Column, flattened
from engine.sql.errors import IllegalArgumentException, PySparkValueError
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.frame.arguments import Names
from engine.sql.frame.columns import resolved
from engine.sql.plan.grouping import select_or_total
from engine.sql.plan.nodes import MapBatches
from engine.sql.row import Row
from engine.sql.values.layout import batch_of
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

_PERCENTAGE = re.compile(r"[\d.]+%")


def describe(frame: DataFrame, *cols: Names) -> DataFrame:
    """Compute the count, mean, standard deviation, minimum and maximum of each column of numbers or text.

    >>> spark.createDataFrame([(10,), (20,), (30,)], ["height"]).describe().show()
    +-------+------+
    |summary|height|
    +-------+------+
    |  count|     3|
    |   mean|  20.0|
    | stddev|  10.0|
    |    min|    10|
    |    max|    30|
    +-------+------+
    """
    return summary(frame.select(*cols) if cols else frame, "count", "mean", "stddev", "min", "max")


def summary(frame: DataFrame, *statistics: Names) -> DataFrame:
    """As `describe`, with the quartiles too, or with only the statistics that are named, such as "max" or "90%"."""
    frame.sparkSession.conf.take_effect()
    names = flattened(statistics) or ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
    columns = [column for column in frame._plan.visible if isinstance(column.type, t.NumericType | t.StringType)]
    percentages = [name for name in names if _PERCENTAGE.fullmatch(name)]
    others = [name for name in names if name not in percentages]
    cells = []
    for column in columns:
        cells += [_statistic(name.lower(), column) for name in others]
        if percentages:
            cells.append(_percentiles(percentages, column))
    aggregates = cells or [apply("count", 1)]  # with no columns to describe, there must still be one row
    one_row = select_or_total(frame._plan, [(Attribute.holding(value), value) for value in aggregates])
    output = [Attribute("summary", t.STRING), *(Attribute(column.name, t.STRING) for column in columns)]
    transpose = partial(_row_for_each_statistic, names, others + percentages, [cell.type for cell in cells])
    return frame._derive(MapBatches(one_row, "a row for each statistic", transpose, one_row.output, output))


def _as_number(column: Attribute) -> Expr:
    return cast(column, t.DOUBLE, is_try=True) if column.type == t.STRING else column


def _percentiles(percentages: list[str], column: Attribute) -> Expr:
    """All in one array, so that they come from one sketch."""
    number = cast(column, t.DOUBLE) if isinstance(column.type, t.DecimalType) else _as_number(column)
    fractions = [float(percentage.removesuffix("%")) / 100 for percentage in percentages]
    return approximate_quantiles(number, checked(fractions), DEFAULT_ACCURACY)


def _statistic(name: str, column: Attribute) -> Expr:
    number = _as_number(column)
    if name == "count_distinct":
        return count_distinct(column)
    if name in ("count", "approx_count_distinct", "min", "max"):
        return apply(name, column)
    if name == "mean":
        return apply("mean", number)
    if name == "stddev":
        return deviation_of_all(cast(number, t.DOUBLE))
    raise IllegalArgumentException(
        f"{name!r} is no statistic. Use count, mean, stddev, min, max, or a percentage such as '25%'."
    )


def _row_for_each_statistic(
    names: list[str], computed: list[str], kinds: list[t.DataType], partition: int, batches: Batches
) -> Batches:
    """The one row that comes in has the `computed` statistics of the first column, then of the second, and so on."""
    percentile_count = sum(1 for name in names if _PERCENTAGE.fullmatch(name))
    for one_row in batches:
        texts: list[str | None] = []
        for cell, kind in zip(one_row.columns, kinds):
            values = [cell[0].as_py()]
            if isinstance(kind, t.ArrayType):
                values, kind = values[0] or [None] * percentile_count, kind.elementType
            texts += [None if value is None else as_text(value, kind, UTC) for value in values]
        starts = range(0, len(texts), len(names))
        columns = [[texts[start + computed.index(name)] for name in names] for start in starts]
        yield batch_of([pa.array(column, pa.string()) for column in (names, *columns)])


def approxQuantile(
    frame: DataFrame, col: Names, probabilities: Sequence[float], relativeError: float
) -> list[float] | list[list[float]]:
    """Return a column's quantiles, or a list of them for each of several columns. NULL and NaN are left out.

    Of n values, a quantile's rank is off by at most n × `relativeError`. It is exact if that is 0, or if there are no
    more than 20,000 values.

    >>> spark.range(1, 101).approxQuantile("id", [0.5, 0.9], 0.01)
    [50.0, 90.0]
    """
    if relativeError < 0 or not all(0 <= probability <= 1 for probability in probabilities):
        raise PySparkValueError("Probabilities are from 0 to 1, and the error is not negative.")
    numbers = [apply("nanvl", _as_double(frame, name), None) for name in flattened([col])]
    wanted = apply("array", *map(float, probabilities))
    if relativeError < 1 / MOST_ACCURACY:
        aggregates = [apply("percentile_disc", number, wanted) for number in numbers]
    else:
        accuracy = max(1, math.ceil(1 / relativeError))
        aggregates = [apply("percentile_approx", number, wanted, accuracy) for number in numbers]
    found = _aggregated(frame, aggregates)
    by_column = [quantiles or [] for quantiles in found]
    return by_column[0] if isinstance(col, str) else by_column


def corr(frame: DataFrame, col1: str, col2: str, method: str | None = None) -> float:
    """Return Pearson's correlation of two columns. A NULL counts as 0."""
    if method not in (None, "pearson"):
        raise PySparkValueError(
            "[VALUE_NOT_PEARSON] The only method is 'pearson'. pyspark.mllib.stat.Statistics.corr has Spearman's."
        )
    correlation = _of_two_columns(frame, "corr", col1, col2)
    return math.nan if correlation is None else correlation


def cov(frame: DataFrame, col1: str, col2: str) -> float:
    """Return the sample covariance of two columns. A NULL counts as 0."""
    return _of_two_columns(frame, "covar_samp", col1, col2) or 0.0


def _of_two_columns(frame: DataFrame, function: str, col1: str, col2: str) -> float | None:
    """As in Spark, a NULL counts as 0 here, though not in the aggregate of the same name."""
    numbers = [apply("coalesce", _as_double(frame, name), 0.0) for name in (col1, col2)]
    return _aggregated(frame, [apply(function, *numbers)])[0]


def _as_double(frame: DataFrame, name: str) -> Expr:
    value = resolve(s.named(name), frame._scope())
    if not isinstance(value.type, t.NumericType):
        raise mismatch(value, "a number")
    return cast(value, t.DOUBLE)


def _aggregated(frame: DataFrame, aggregates: Sequence[Expr]) -> Row:
    return frame.select(list(map(resolved, aggregates))).collect()[0]


def crosstab(frame: DataFrame, col1: str, col2: str) -> DataFrame:
    """Count the rows that have each pair of values, with a row for each of `col1` and a column for each of `col2`."""

    def as_label(name: str) -> Column:
        text = cast(resolve(s.named(name), frame._scope()), t.STRING)
        return resolved(apply("coalesce", text, "null"))

    row_labels, column_labels = as_label(col1), as_label(col2)
    return frame.groupBy(row_labels.alias(f"{col1}_{col2}")).pivot(column_labels).count().fillna(0)


def freqItems(frame: DataFrame, cols: Sequence[str], support: float | None = None) -> DataFrame:
    """For each column, list exactly the values that are in at least the share `support` of the rows, by default 1%."""
    support = support or 0.01
    if not 1e-4 <= support <= 1:
        raise IllegalArgumentException(f"The support is from 0.0001 to 1, not {support}.")
    result = frame.groupBy().count().toDF("rows")
    for name in cols:
        counts = frame.groupBy(frame[name].alias("value")).count().crossJoin(result.select("rows"))
        frequent = counts.where(counts["count"] >= counts["rows"] * support)
        # collect_list skips NULL, which may be frequent too, so each value is collected inside a struct.
        structs = apply("collect_list", b.struct_of([("value", frequent._attribute("value"))]))
        values = b.each(structs, lambda struct: b.field_of(struct, 0))
        result = result.crossJoin(frequent.select(resolved(values).alias(f"{name}_freqItems")))
    return result.drop("rows")
