"""Statistics of whole columns."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from datetime import UTC
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.moments import deviation_of_all
from engine.sql.column import flattened
from engine.sql.errors import IllegalArgumentException, PySparkValueError
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.frame.columns import resolved
from engine.sql.plan.grouping import select_or_total
from engine.sql.plan.nodes import MapBatches
from engine.sql.values.layout import batch_of
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def describe(frame: DataFrame, *cols: Any) -> DataFrame:
    """The count, mean, standard deviation, minimum and maximum of each column of numbers or text."""
    return summary(frame.select(*cols) if cols else frame, "count", "mean", "stddev", "min", "max")


def _statistic(name: str, column: Attribute) -> Expr:
    number = cast(column, t.DOUBLE, is_try=True) if column.type == t.STRING else column
    if percent := re.fullmatch(r"([\d.]+)%", name):
        number = cast(number, t.DOUBLE) if isinstance(number.type, t.DecimalType) else number
        return apply("percentile_approx", number, float(percent[1]) / 100)
    if name in ("count_distinct", "approx_count_distinct"):
        return apply("approx_count_distinct", column)
    if name not in ("count", "mean", "stddev", "min", "max"):
        raise IllegalArgumentException(
            f"{name!r} is no statistic. Use count, mean, stddev, min, max, or a percentage such as '25%'."
        )
    if name == "stddev":
        return deviation_of_all(cast(number, t.DOUBLE))
    return apply(name, number if name == "mean" else column)


def summary(frame: DataFrame, *statistics: Any) -> DataFrame:
    """As `describe`, with the quartiles too, or with the statistics that are named."""
    frame.sparkSession.conf.take_effect()
    names = flattened(statistics) or ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
    columns = [it for it in frame._plan.visible if isinstance(it.type, t.NumericType | t.StringType)]
    cells = [_statistic(name.lower(), column) for column in columns for name in names] or [apply("count", 1)]
    totals = select_or_total(frame._plan, [(Attribute.holding(cell), cell) for cell in cells])
    results = [Attribute(name, t.STRING) for name in ("summary", *(column.name for column in columns))]
    lay_out = partial(_as_rows, names, [cell.type for cell in cells] if columns else [])
    return frame._derive(MapBatches(totals, "a row for each statistic", lay_out, totals.output, results))


def _as_rows(names: list[str], kinds: list[t.DataType], partition: int, batches: Batches) -> Batches:
    for totals in batches:
        values = [column[0].as_py() for column in totals.columns]
        texts = [None if value is None else as_text(value, kind, UTC) for value, kind in zip(values, kinds)]
        columns = [names, *(texts[start : start + len(names)] for start in range(0, len(texts), len(names)))]
        yield batch_of([pa.array(column, pa.string()) for column in columns])


def _number(frame: DataFrame, name: str) -> Expr:
    if not isinstance((value := resolve(s.named(name), frame._scope())).type, t.NumericType):
        raise mismatch(value, "a number")
    return cast(value, t.DOUBLE)


def _computed(frame: DataFrame, totals: Sequence[Expr]) -> Any:
    return frame.select(list(map(resolved, totals))).collect()[0]


def approxQuantile(frame: DataFrame, col: Any, probabilities: Sequence[float], relativeError: float) -> list[Any]:
    """They are exact, so within any error that is asked for. NULL and NaN are left out."""
    if relativeError < 0 or not all(0 <= it <= 1 for it in probabilities):
        raise PySparkValueError("Probabilities are from 0 to 1, and the error is not negative.")
    numbers = [apply("nanvl", _number(frame, name), None) for name in flattened([col])]
    found = _computed(
        frame, [apply("percentile_approx", it, apply("array", *map(float, probabilities))) for it in numbers]
    )
    return (found[0] or []) if isinstance(col, str) else [quantiles or [] for quantiles in found]


def _of_pair(frame: DataFrame, name: str, *columns: str) -> Any:
    """As in Spark, a NULL counts as 0 here, though not in the aggregate of the same name."""
    return _computed(frame, [apply(name, *[apply("coalesce", _number(frame, it), 0.0) for it in columns])])[0]


def corr(frame: DataFrame, col1: str, col2: str, method: str | None = None) -> float:
    if method not in (None, "pearson"):
        raise PySparkValueError(
            "[VALUE_NOT_PEARSON] The only method is 'pearson'. mllib.rdd_api.stat.Statistics.corr has Spearman's."
        )
    return math.nan if (found := _of_pair(frame, "corr", col1, col2)) is None else found


def cov(frame: DataFrame, col1: str, col2: str) -> float:
    return _of_pair(frame, "covar_samp", col1, col2) or 0.0


def crosstab(frame: DataFrame, col1: str, col2: str) -> DataFrame:
    """How many rows have each pair of values."""
    texts = [
        resolved(apply("coalesce", cast(resolve(s.named(it), frame._scope()), t.STRING), "null")) for it in (col1, col2)
    ]
    return frame.groupBy(texts[0].alias(f"{col1}_{col2}")).pivot(texts[1]).count().fillna(0)  # type: ignore[arg-type]


def freqItems(frame: DataFrame, cols: Sequence[str], support: float | None = None) -> DataFrame:
    """For each column, exactly the values that are in at least that share of the rows, by default 1%."""
    if not 1e-4 <= (support := support or 0.01) <= 1:
        raise IllegalArgumentException(f"The support is from 0.0001 to 1, not {support}.")
    result = frame.groupBy().count().toDF("rows")
    for name in cols:
        counts = frame.groupBy(frame[name].alias("value")).count().crossJoin(result.select("rows"))
        common = counts.where(counts["count"] >= counts["rows"] * support)
        boxes = apply("collect_list", b.struct_of([("value", common._attribute("value"))]))
        result = result.crossJoin(
            common.select(resolved(b.each(boxes, lambda box: b.field_of(box, 0))).alias(f"{name}_freqItems"))
        )
    return result.drop("rows")
