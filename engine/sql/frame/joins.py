"""Combining two DataFrames."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.sql.builtins import apply
from engine.sql.column import Column
from engine.sql.errors import AnalysisException, PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.coercion import condition, sortable
from engine.sql.expressions.frames import over_rows
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, SortKey
from engine.sql.frame.arguments import Columns, checked_integer
from engine.sql.frame.correlated import CorrelatedFrame, may_be_correlated, plan_within
from engine.sql.plan import combining
from engine.sql.plan.nodes import Hint, Join, Plan, Project, kept
from engine.sql.plan.selecting import where, with_windows

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def _plan_of(other: DataFrame) -> Plan:
    if isinstance(other, CorrelatedFrame):
        raise other.unresolved()
    plan = getattr(other, "__dict__", {}).get("_plan")  # not `other._plan`, which a Column takes for a field's name
    if not isinstance(plan, Plan):
        raise PySparkTypeError(f"[NOT_DATAFRAME] Another DataFrame is needed, not a {type(other).__name__}.")
    return plan


@may_be_correlated
def join(frame: DataFrame, other: DataFrame, on: Columns | None = None, how: str | None = None) -> DataFrame:
    """Pair the rows of two DataFrames by a condition, or by equal values in columns that both have.

    `how` is inner (the default), cross, left, right, full, semi or anti.

    >>> trees = spark.createDataFrame([("oak", 20), ("yew", 9)], ["kind", "height"])
    >>> fruits = spark.createDataFrame([("oak", "acorn")], ["kind", "fruit"])
    >>> trees.join(fruits, "kind").collect()
    [Row(kind='oak', height=20, fruit='acorn')]
    >>> trees.join(fruits, trees.kind == fruits.kind, "anti").collect()
    [Row(kind='yew', height=9)]
    """
    pairs = combining.side_by_side(frame._plan, _plan_of(other))
    kind = combining.join_kind(how or "inner")
    parts: list[Any] = []
    if on is not None:
        parts = list(on) if isinstance(on, list | tuple) else [on]
    if parts and all(isinstance(part, str) for part in parts):
        return frame._derive(combining.join_using(pairs, kind, parts))
    if not all(isinstance(part, Column) for part in parts):
        raise PySparkTypeError("[NOT_COLUMN_OR_STR] `on` is names of columns, or conditions, and not a mixture.")
    scope = replace(frame._scope(), plan=pairs)
    conditions = [condition(resolve(part._syntax, scope)) for part in parts]
    return frame._derive(combining.join_on(pairs, kind, b.conjunction(conditions)))


def crossJoin(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Pair every row of this DataFrame with every row of the other."""
    return join(frame, other)


@may_be_correlated
def lateralJoin(frame: DataFrame, other: DataFrame, on: Column | None = None, how: str | None = None) -> DataFrame:
    """Pair each row with those that `other` gives for it. In `other`, this one's columns are marked with `outer()`.

    >>> trees = spark.createDataFrame([("oak", [1987, 2003])], ["kind", "pruned"])
    >>> trees.lateralJoin(spark.tvf.explode(F.col("pruned").outer())).select("kind", "col").collect()
    [Row(kind='oak', col=1987), Row(kind='oak', col=2003)]
    """
    rows = plan_within(frame._scope(), other)
    pairs = replace(frame._scope(), plan=Join(frame._plan, rows, "inner"))
    test = None if on is None else resolve(on._syntax, pairs)
    return frame._derive(combining.join_lateral(frame._plan, rows, combining.join_kind(how or "inner"), test))


def scalar(frame: DataFrame) -> Column:
    """Use it as a value, in another DataFrame. It must have one column, and at most one row.

    >>> numbers = spark.range(5)
    >>> numbers.where(numbers.id > numbers.select(F.avg("id")).scalar()).collect()
    [Row(id=3), Row(id=4)]
    """
    return Column(s.Subquery("scalar", partial(plan_within, frame=frame)))


def exists(frame: DataFrame) -> Column:
    """Use it as a condition, in another DataFrame: whether it has any rows."""
    return Column(s.Subquery("exists", partial(plan_within, frame=frame)))


def nearestByJoin(
    frame: DataFrame,
    other: DataFrame,
    rankingExpression: Column,
    numResults: int,
    mode: str,
    direction: str,
    *,
    joinType: str = "inner",
) -> DataFrame:
    """Pair each row with the `numResults` of the other's that have the least "distance" or the most "similarity".

    Every pair is compared, so the answer is exact whether `mode` is "exact" or "approx".
    """
    how = combining.join_kind(joinType)
    if mode.lower() not in ("exact", "approx") or direction.lower() not in ("distance", "similarity"):
        raise AnalysisException(
            "[NEAREST_BY_JOIN] The mode is exact or approx, and the direction distance or similarity."
        )
    if how not in ("inner", "left"):
        raise AnalysisException("[NEAREST_BY_JOIN.UNSUPPORTED_JOIN_TYPE] The join is inner or leftouter.")
    row_id = apply("monotonically_increasing_id")
    numbered = Project(
        frame._plan, [*kept(frame._plan.output), (Attribute.holding(row_id).changed(is_hidden=True), row_id)]
    )
    pairs = combining.side_by_side(numbered, _plan_of(other))
    score = resolve(rankingExpression._syntax, replace(frame._scope(), plan=pairs))
    joined = combining.join_on(pairs, how, apply("isnotnull", score))
    order = SortKey(sortable(score), descending=direction.lower() == "similarity")
    ranked, (rank,) = with_windows(joined, [over_rows(apply("row_number"), numbered.output[-1:], [order])])
    nearest = where(ranked, apply("<=", rank, checked_integer(numResults, least=1)))
    return frame._derive(Project(nearest, kept(joined.visible)))


def zip_columns(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Put the columns of two DataFrames side by side. Both must have been made from one, by only selecting."""
    return frame._derive(combining.zipped(frame._plan, _plan_of(other)))


def hint(frame: DataFrame, name: str, *parameters: Columns | int) -> DataFrame:
    """Say how to join this side, such as "broadcast" or "merge", or how to partition it. No hint changes the rows."""
    key = name.lower()
    if key in combining.HINTS:
        return frame._derive(Hint(frame._plan, combining.HINTS[key]))
    partitioning_methods: dict[str, Callable[..., DataFrame]] = {
        "coalesce": frame.coalesce,
        "repartition": frame.repartition,
        "repartition_by_range": frame.repartitionByRange,
    }
    if key in partitioning_methods and parameters:
        return partitioning_methods[key](*parameters)
    print(f"Kindling has no use for the hint {name}.", file=sys.stderr)
    return frame


@may_be_correlated
def union(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Append the other's rows. Columns are matched by position, and duplicates are kept.

    >>> spark.range(2).union(spark.range(1)).collect()
    [Row(id=0), Row(id=1), Row(id=0)]
    """
    return frame._derive(combining.union(frame._plan, _plan_of(other)))


def unionByName(frame: DataFrame, other: DataFrame, allowMissingColumns: bool = False) -> DataFrame:
    """As `union`, with columns matched by name. With `allowMissingColumns`, one that a side lacks is NULL there."""
    return frame._derive(combining.union_by_name(frame._plan, _plan_of(other), allowMissingColumns))


def intersect(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Keep the distinct rows that both DataFrames have."""
    return _set_operation(frame, other, keeps_shared=True, keeps_duplicates=False)


def intersectAll(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Keep the rows that both DataFrames have, each as often as it occurs on the side that has fewer of it."""
    return _set_operation(frame, other, keeps_shared=True, keeps_duplicates=True)


def subtract(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Keep the distinct rows that the other DataFrame does not have."""
    return _set_operation(frame, other, keeps_shared=False, keeps_duplicates=False)


def exceptAll(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Remove one copy of a row for each time that it occurs in the other DataFrame."""
    return _set_operation(frame, other, keeps_shared=False, keeps_duplicates=True)


def _set_operation(frame: DataFrame, other: DataFrame, keeps_shared: bool, keeps_duplicates: bool) -> DataFrame:
    return frame._derive(combining.set_operation(frame._plan, _plan_of(other), keeps_shared, keeps_duplicates))
