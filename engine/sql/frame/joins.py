"""Combining two DataFrames."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from engine.sql.column import Column
from engine.sql.errors import PySparkTypeError
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import condition
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.scope import Scope
from engine.sql.plan import combining
from engine.sql.plan.nodes import Hint, Plan

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def _plan_of(other: Any) -> Plan:
    if not isinstance(plan := vars(other).get("_plan") if hasattr(other, "__dict__") else None, Plan):
        raise PySparkTypeError(f"[NOT_DATAFRAME] Another DataFrame is needed, not a {type(other).__name__}.")
    return plan


def join(frame: DataFrame, other: DataFrame, on: Any = None, how: str | None = None) -> DataFrame:
    """`on` is a condition, or names that both sides have. `how` is inner, cross, left, right, full, semi or anti."""
    pairs, kind = combining.side_by_side(frame._plan, _plan_of(other)), combining.join_kind(how or "inner")
    parts = [] if on is None else list(on) if isinstance(on, list | tuple) else [on]
    if parts and all(isinstance(part, str) for part in parts):
        return frame._derive(combining.join_using(pairs, kind, parts))
    if not all(isinstance(part, Column) for part in parts):
        raise PySparkTypeError("[NOT_COLUMN_OR_STR] `on` is names of columns, or conditions, and not a mixture.")
    tests = [condition(resolve(part._syntax, Scope(frame.sparkSession, pairs))) for part in parts]
    return frame._derive(combining.join_on(pairs, kind, b.conjunction(tests)))


def crossJoin(frame: DataFrame, other: DataFrame) -> DataFrame:
    return join(frame, other)


def hint(frame: DataFrame, name: str, *parameters: Any) -> DataFrame:
    """How to join this side, such as "broadcast" or "merge", or how to partition it. No hint changes the rows."""
    if name.lower() in combining.HINTS:
        return frame._derive(Hint(frame._plan, combining.HINTS[name.lower()]))
    methods: dict[str, Any] = {
        "coalesce": frame.coalesce,
        "repartition": frame.repartition,
        "repartition_by_range": frame.repartitionByRange,
    }
    if name.lower() in methods and parameters:
        return methods[name.lower()](*parameters)
    print(f"Kindling has no use for the hint {name}.", file=sys.stderr)
    return frame


def union(frame: DataFrame, other: DataFrame) -> DataFrame:
    """Columns are matched by position, and duplicates are kept."""
    return frame._derive(combining.union(frame._plan, _plan_of(other)))


def unionByName(frame: DataFrame, other: DataFrame, allowMissingColumns: bool = False) -> DataFrame:
    return frame._derive(combining.union_by_name(frame._plan, _plan_of(other), allowMissingColumns))


def intersect(frame: DataFrame, other: DataFrame) -> DataFrame:
    return frame._derive(
        combining.set_operation(frame._plan, _plan_of(other), keeps_shared=True, keeps_duplicates=False)
    )


def intersectAll(frame: DataFrame, other: DataFrame) -> DataFrame:
    return frame._derive(
        combining.set_operation(frame._plan, _plan_of(other), keeps_shared=True, keeps_duplicates=True)
    )


def subtract(frame: DataFrame, other: DataFrame) -> DataFrame:
    return frame._derive(
        combining.set_operation(frame._plan, _plan_of(other), keeps_shared=False, keeps_duplicates=False)
    )


def exceptAll(frame: DataFrame, other: DataFrame) -> DataFrame:
    return frame._derive(
        combining.set_operation(frame._plan, _plan_of(other), keeps_shared=False, keeps_duplicates=True)
    )
