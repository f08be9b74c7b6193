"""Dropping, filling and replacing missing values. NaN counts as missing too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.column import flattened
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan.nodes import Filter, Project

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

_NOT_GIVEN: Any = object()


def _present(value: Expr) -> Expr:
    return (
        b.formula("CASE WHEN NOT isnan($0) THEN $0 END", value.type, value)
        if value.type in (t.FLOAT, t.DOUBLE)
        else value
    )


def _chosen(frame: DataFrame, subset: Any) -> Sequence[Attribute]:
    return frame._plan.visible if subset is None else list(map(frame._attribute, flattened([subset])))


def dropna(frame: DataFrame, how: str = "any", thresh: int | None = None, subset: Any = None) -> DataFrame:
    """Without the rows that miss any value, or all of them, or that have fewer than `thresh`."""
    if how not in ("any", "all"):
        raise PySparkValueError(f"[VALUE_NOT_ANY_OR_ALL] `how` is 'any' or 'all', not {how!r}.")
    values = (
        frame._plan.visible
        if subset is None
        else [resolve(s.named(name), frame._scope()) for name in flattened([subset])]
    )
    least = thresh if thresh is not None else len(values) if how == "any" else 1
    flags = [apply("isnotnull", _present(value)) for value in values]
    test = b.formula(
        f"coalesce(list_sum(CAST([{b.places(len(flags))}] AS INTEGER[])), 0) >= {int(least)}", t.BOOLEAN, *flags
    )
    return frame._derive(
        Filter(
            frame._plan, b.conjunction(flags) if least == len(flags) else test.changed(label=f"at least {least} values")
        )
    )


def _family(value: Any) -> type:
    for kinds, family in ((bool, t.BooleanType), (str, t.StringType), (int | float, t.NumericType)):
        if isinstance(value, kinds):
            return family
    raise PySparkTypeError(
        f"[NOT_BOOL_OR_DICT_OR_FLOAT_OR_INT_OR_STR] A number, a string or a bool is needed, not {value!r:.60}."
    )


def _rewritten(frame: DataFrame, changes: dict[int, Callable[[Attribute], Expr]]) -> DataFrame:
    values = [changes[it.id](it) if it.id in changes else it for it in frame._plan.visible]
    items = [
        (old if new is old else old.renewed().changed(nullable=new.nullable), new)
        for old, new in zip(frame._plan.visible, values)
    ]
    return frame._derive(Project(frame._plan, items))


def _filled(value: Any, column: Attribute) -> Expr:
    return apply("coalesce", _present(column), cast(b.literal(value), column.type).changed(nullable=False))


def fillna(frame: DataFrame, value: Any, subset: Any = None) -> DataFrame:
    """One value fills the columns of its own kind. A dictionary gives a value for each column."""
    if isinstance(value, dict):
        return _rewritten(
            frame, {frame._attribute(name).id: partial(_filled, it) for name, it in value.items() if _family(it)}
        )
    return _rewritten(
        frame, {it.id: partial(_filled, value) for it in _chosen(frame, subset) if isinstance(it.type, _family(value))}
    )


def replace(frame: DataFrame, to_replace: Any, value: Any = _NOT_GIVEN, subset: Any = None) -> DataFrame:
    """Whole values, given as one and one, as two lists, or as a dictionary."""
    if not isinstance(to_replace, dict):
        if value is _NOT_GIVEN:
            raise PySparkTypeError("[ARGUMENT_REQUIRED] `value` is needed, unless `to_replace` is a dictionary.")
        old = flattened([to_replace])
        new = value if isinstance(value, list | tuple) else [value] * len(old)
        if len(old) != len(new):
            raise PySparkValueError(
                f"[LENGTH_SHOULD_BE_THE_SAME] There are {len(old)} values to replace, but {len(new)} new ones."
            )
        to_replace = dict(zip(old, new))
    if len(families := {_family(it) for it in (*to_replace, *to_replace.values()) if it is not None}) > 1:
        raise PySparkValueError("[MIXED_TYPE_REPLACEMENT] The values must be all numbers, all strings or all bools.")

    def replaced(column: Attribute) -> Expr:
        branches = [
            part
            for old, new in to_replace.items()
            for part in (apply("=", column, old), cast(b.literal(new), column.type))
        ]
        return apply("when", *branches, column)

    return _rewritten(frame, {it.id: replaced for it in _chosen(frame, subset) if isinstance(it.type, tuple(families))})
