"""Dropping, filling and replacing missing values. NaN counts as missing too."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.column import flattened
from engine.sql.conf import NOT_GIVEN
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.frame.arguments import Names
from engine.sql.plan.nodes import Filter, Item, Project

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

Value = bool | int | float | str
OldValues = Value | Sequence[Value] | Mapping[Any, Value | None]
NewValues = Value | Sequence[Value | None] | None


def dropna(frame: DataFrame, how: str = "any", thresh: int | None = None, subset: Names | None = None) -> DataFrame:
    """Leave out the rows that miss "any" of their values, or "all" of them, or that have fewer than `thresh`.

    Only the columns in `subset` are looked at, if that is given.

    >>> trees = spark.createDataFrame([("oak", 20), ("ash", None)], ["kind", "height"])
    >>> trees.dropna().collect()
    [Row(kind='oak', height=20)]
    """
    if how not in ("any", "all"):
        raise PySparkValueError(f"[VALUE_NOT_ANY_OR_ALL] `how` is 'any' or 'all', not {how!r}.")
    values: Sequence[Expr] = frame._plan.visible
    if subset is not None:
        values = [resolve(s.named(name), frame._scope()) for name in flattened([subset])]
    if thresh is None:
        thresh = len(values) if how == "any" else 1
    are_present = [apply("isnotnull", _nan_as_null(value)) for value in values]
    if thresh == len(values):
        return frame._derive(Filter(frame._plan, b.conjunction(are_present)))
    number_present = f"coalesce(list_sum(CAST([{b.places(len(values))}] AS INTEGER[])), 0)"
    has_enough = b.formula(f"{number_present} >= {int(thresh)}", t.BOOLEAN, *are_present)
    return frame._derive(Filter(frame._plan, has_enough.changed(label=f"at least {thresh} values")))


def fillna(frame: DataFrame, value: Value | Mapping[str, Value], subset: Names | None = None) -> DataFrame:
    """Put a value in place of the missing ones. A number fills only columns of numbers, and a string those of text.

    A dictionary gives a value for each column that it names.

    >>> trees = spark.createDataFrame([("oak", None), (None, 12)], ["kind", "height"])
    >>> trees.fillna(0).collect()
    [Row(kind='oak', height=0), Row(kind=None, height=12)]
    >>> trees.fillna({"kind": "unknown"}).collect()
    [Row(kind='oak', height=None), Row(kind='unknown', height=12)]
    """
    changes: dict[int, Callable[[Attribute], Expr]] = {}
    if isinstance(value, dict):
        for name, filler in value.items():
            _type_family(filler)  # refuses a value of any other kind
            changes[frame._attribute(name).id] = partial(_filled, filler)
    else:
        for column in _chosen(frame, subset):
            if isinstance(column.type, _type_family(value)):
                changes[column.id] = partial(_filled, value)
    return _with_changes(frame, changes)


def replace(
    frame: DataFrame, to_replace: OldValues, value: NewValues = NOT_GIVEN, subset: Names | None = None
) -> DataFrame:
    """Replace whole values, given as an old one and a new one, as two lists, or as a dictionary from old to new.

    >>> trees = spark.createDataFrame([("oak",), ("?",)], ["kind"])
    >>> trees.replace("?", None).collect()
    [Row(kind='oak'), Row(kind=None)]
    """
    replacements = to_replace if isinstance(to_replace, dict) else _paired(to_replace, value)
    families = {_type_family(given) for given in (*replacements, *replacements.values()) if given is not None}
    if len(families) > 1:
        raise PySparkValueError("[MIXED_TYPE_REPLACEMENT] The values must be all numbers, all strings or all bools.")

    def replaced(column: Attribute) -> Expr:
        branches = []
        for old, new in replacements.items():
            branches += [apply("=", column, old), cast(b.literal(new), column.type)]
        return apply("when", *branches, column)

    columns = [column for column in _chosen(frame, subset) if isinstance(column.type, tuple(families))]
    return _with_changes(frame, {column.id: replaced for column in columns})


def _paired(to_replace: OldValues, value: NewValues) -> dict[Any, Any]:
    if value is NOT_GIVEN:
        raise PySparkTypeError("[ARGUMENT_REQUIRED] `value` is needed, unless `to_replace` is a dictionary.")
    old = flattened([to_replace])
    new = value if isinstance(value, list | tuple) else [value] * len(old)
    if len(old) != len(new):
        raise PySparkValueError(
            f"[LENGTH_SHOULD_BE_THE_SAME] There are {len(old)} values to replace, but {len(new)} new ones."
        )
    return dict(zip(old, new))


def _nan_as_null(value: Expr) -> Expr:
    if value.type not in (t.FLOAT, t.DOUBLE):
        return value
    return b.formula("CASE WHEN NOT isnan($0) THEN $0 END", value.type, value)


def _filled(value: object, column: Attribute) -> Expr:
    filler = cast(b.literal(value), column.type).changed(nullable=False)
    return apply("coalesce", _nan_as_null(column), filler)


def _chosen(frame: DataFrame, subset: Names | None) -> Sequence[Attribute]:
    if subset is None:
        return frame._plan.visible
    return [frame._attribute(name) for name in flattened([subset])]


def _type_family(value: object) -> type[t.DataType]:
    """The class of the columns that such a value can go in."""
    if isinstance(value, bool):
        return t.BooleanType
    if isinstance(value, str):
        return t.StringType
    if isinstance(value, int | float):
        return t.NumericType
    raise PySparkTypeError(
        f"[NOT_BOOL_OR_DICT_OR_FLOAT_OR_INT_OR_STR] A number, a string or a bool is needed, not {value!r:.60}."
    )


def _with_changes(frame: DataFrame, changes: Mapping[int, Callable[[Attribute], Expr]]) -> DataFrame:
    """`changes` has, under a column's id, the function that gives its new value."""
    items: list[Item] = []
    for column in frame._plan.visible:
        value = changes[column.id](column) if column.id in changes else column
        if value is column:
            items.append((column, column))
        else:
            items.append((column.renewed().changed(nullable=value.nullable), value))
    return frame._derive(Project(frame._plan, items))
