"""Combining two DataFrames."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from engine.sql.column import Column
from engine.sql.errors import PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import condition
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.frame.arguments import Columns
from engine.sql.plan import combining
from engine.sql.plan.nodes import Hint, Plan

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def _plan_of(other: DataFrame) -> Plan:
    plan = getattr(other, "__dict__", {}).get("_plan")  # not `other._plan`, which a Column takes for a field's name
    if not isinstance(plan, Plan):
        raise PySparkTypeError(f"[NOT_DATAFRAME] Another DataFrame is needed, not a {type(other).__name__}.")
    return plan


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
    scope = Scope(frame.sparkSession, pairs)
    conditions = [condition(resolve(part._syntax, scope)) for part in parts]
    return frame._derive(combining.join_on(pairs, kind, b.conjunction(conditions)))


def crossJoin(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Pair every row of this DataFrame with every row of the other."""
    return join(frame, other)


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
