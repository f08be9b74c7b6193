"""Variance, covariance, skewness and kurtosis.

Sums of powers about zero would lose the digits that matter, so each part of a group is summed about its own mean, and
merging adds what the distances between those means contribute.
"""

from __future__ import annotations

import math
from functools import partial

from engine.sql import types as t
from engine.sql.builtins.registry import apply, builtin
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import numeric
from engine.sql.expressions.typed import AggregateCall, Expr
from engine.sql.types import DOUBLE

# The count, the mean and the sum of squares of two sets of values, from those of each.
POOLED_VARIANCE = """
    CASE WHEN coalesce(($0).f0, 0) = 0 THEN coalesce($1, $0) WHEN coalesce(($1).f0, 0) = 0 THEN $0 ELSE struct_pack(
        f0 := ($0).f0 + ($1).f0,
        f1 := ($0).f1 + (($1).f1 - ($0).f1) * ($1).f0 / (($0).f0 + ($1).f0),
        f2 := ($0).f2 + ($1).f2 + pow(($1).f1 - ($0).f1, 2) * ($0).f0 * ($1).f0 / (($0).f0 + ($1).f0)
    ) END
"""


def _summary(*values: Expr) -> Expr:
    """A struct of the count, then each value's mean, then the sums of products about the means: xx, yy, xy."""
    is_pair = len(values) > 1
    products = [(0, 0), (1, 1), (0, 1)] if is_pair else [(0, 0)]
    of_part = ["count($0)$w", *(f"avg(${index})$w" for index in range(len(values)))]
    of_part += [f"covar_pop(${x}, ${y})$w * count($0)$w" for x, y in products]

    count = "($0).f0"
    means = [f"($0).f{index + 1}" for index in range(len(values))]
    pooled = [f"(sum({count} * {mean})$w / nullif(sum({count})$w, 0))" for mean in means]
    merged = [f"coalesce(sum({count})$w, 0)", *pooled]
    for index, (x, y) in enumerate(products, len(merged)):
        # The sum over the parts of n (x - X) (y - Y), in terms of aggregates that do not need X and Y beforehand.
        spread = f"covar_pop({count} * {means[x]}, {means[y]})$w - {pooled[x]} * covar_pop({count}, {means[y]})$w"
        merged.append(f"sum(($0).f{index})$w + count({means[y]})$w * ({spread})")

    kind = t.StructType([t.StructField(str(index), DOUBLE) for index in range(len(of_part))])
    call = AggregateCall(_struct_sql(of_part), _struct_sql(merged), kind, True, values).changed(skips_nulls=True)
    if is_pair:
        return call.filtered(b.conjunction([apply("isnotnull", value) for value in values]))
    return call.changed(function="variance")


def _struct_sql(fields: list[str]) -> str:
    named = ", ".join(f"f{index} := {sql}" for index, sql in enumerate(fields))
    return f"struct_pack({named})"


def _variance(value: Expr, *, lost: int, root: str) -> Expr:
    """`lost` is the degrees of freedom that are lost: 1 for a sample, and 0 for a population."""
    sql = f"CASE WHEN ($0).f0 > {lost} THEN {root}(greatest(($0).f2, 0) / (($0).f0 - {lost})) END"
    return formula(sql, DOUBLE, _summary(value), nullable=True)


for _names, _lost in (("variance var_samp", 1), ("var_pop", 0)):
    builtin(_names, DOUBLE)(partial(_variance, lost=_lost, root=""))
for _names, _lost in (("stddev stddev_samp std", 1), ("stddev_pop", 0)):
    builtin(_names, DOUBLE)(partial(_variance, lost=_lost, root="sqrt"))


def _of_pairs(x: Expr, y: Expr, *, sql: str) -> Expr:
    fields = {name: f"($0).f{index}" for index, name in enumerate(["n", "x", "y", "xx", "yy", "xy"])}
    return formula(sql.format(**fields), DOUBLE, _summary(x, y), nullable=True)


for _name, _sql in {
    "covar_pop": "{xy} / {n}",
    "covar_samp": "{xy} / nullif({n} - 1, 0)",
    "corr": "{xy} / nullif(sqrt({xx} * {yy}), 0)",
    "regr_slope": "{xy} / nullif({yy}, 0)",
    "regr_intercept": "{x} - {y} * {xy} / nullif({yy}, 0)",
    "regr_sxx": "{yy}",  # these take the dependent value first
    "regr_syy": "{xx}",
    "regr_sxy": "{xy}",
    "regr_r2": "CASE WHEN {yy} = 0 THEN NULL WHEN {xx} = 0 THEN 1 ELSE {xy} * {xy} / ({xx} * {yy}) END",
}.items():
    builtin(_name, DOUBLE)(partial(_of_pairs, sql=_sql))


@builtin("regr_count", DOUBLE)
def count_pairs(y: Expr, x: Expr) -> Expr:
    return apply("count", y, x)


@builtin("regr_avgx", numeric)
def average_x(y: Expr, x: Expr) -> Expr:
    return apply("avg", apply("when", apply("isnotnull", y), x))


@builtin("regr_avgy", numeric)
def average_y(y: Expr, x: Expr) -> Expr:
    return average_x(x, y)


def _higher_moments(value: Expr) -> Expr:
    """A struct of the count, the mean, and the sums of the second, third and fourth powers about that mean."""
    of_values = _moments_sql(
        "list($0)$w",
        "count($0)$w",
        _mean_sql("$0", "avg($0)$w"),
        ["{d} * {d}", "{d} * {d} * {d}", "{d} * {d} * {d} * {d}"],
        distance="(item - whole.mean)",
    )
    # By the binomial theorem. A part's first powers about its own mean sum to 0.
    of_parts = _moments_sql(
        "list($0)$w",
        "coalesce(sum(($0).f0)$w, 0)",
        _mean_sql("($0).f1", "sum(($0).f0 * ($0).f1)$w / sum(($0).f0)$w"),
        [
            "item.f2 + item.f0 * {d} * {d}",
            "item.f3 + 3 * item.f2 * {d} + item.f0 * {d} * {d} * {d}",
            "item.f4 + 4 * item.f3 * {d} + 6 * item.f2 * {d} * {d} + item.f0 * {d} * {d} * {d} * {d}",
        ],
        distance="(item.f1 - whole.mean)",
    )
    kind = t.StructType([t.StructField(str(index), DOUBLE) for index in range(5)])
    return AggregateCall(of_values, of_parts, kind, True, [value]).changed(skips_nulls=True)


def _mean_sql(value: str, mean: str) -> str:
    """Rounding could put the mean of equal values beside them, and so give them a spread."""
    return f"CASE WHEN min({value})$w = max({value})$w THEN min({value})$w ELSE {mean} END"


def _moments_sql(items: str, count: str, mean: str, terms: list[str], distance: str) -> str:
    """Each term is summed over the items, with the item's distance from the mean in place of {d}."""
    sums = [f"list_sum(list_transform(whole.items, lambda item: {term.format(d=distance)}))" for term in terms]
    whole = f"struct_pack(items := {items}, n := {count}, mean := {mean})"
    return f"list_transform([{whole}], lambda whole: {_struct_sql(['whole.n', 'whole.mean', *sums])})[1]"


@builtin("skewness", DOUBLE)
def skewness(value: Expr) -> Expr:
    sql = "sqrt(($0).f0) * ($0).f3 / nullif(sqrt(($0).f2 * ($0).f2 * ($0).f2), 0)"
    return formula(sql, DOUBLE, _higher_moments(value), nullable=True)


@builtin("kurtosis", DOUBLE)
def kurtosis(value: Expr) -> Expr:
    sql = "($0).f0 * ($0).f4 / nullif(($0).f2 * ($0).f2, 0) - 3"
    return formula(sql, DOUBLE, _higher_moments(value), nullable=True)


def deviation_of_all(value: Expr) -> Expr:
    """`stddev` for `describe`, which has one group and may have a thousand columns: it asks DuckDB for far less."""
    own = "[[count($0)$w, avg($0)$w, covar_pop($0, $0)$w * count($0)$w]]"
    parts = AggregateCall(own, "coalesce(flatten(list($0)$w), [])", t.ArrayType(t.ArrayType(DOUBLE)), False, [value])
    return b.in_python(_deviation_from_parts, DOUBLE, parts).changed(nullable=True)


def _deviation_from_parts(parts: list[list[float]]) -> float | None:
    """Each part is its count, its mean, and its sum of squares about that."""
    present = [part for part in parts if part[0]]
    count = sum(n for n, _, _ in present)
    if count < 2:
        return None
    first_mean = present[0][1]
    mean = first_mean + sum(n * (own_mean - first_mean) for n, own_mean, _ in present) / count
    squares = sum(n * (own_mean - mean) * (own_mean - mean) + own_squares for n, own_mean, own_squares in present)
    return math.sqrt(squares / (count - 1))
