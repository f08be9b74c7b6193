"""Choosing, ordering and sampling rows, and dealing them into partitions."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from engine.api.context import MAX_PARTITIONS
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.builtins.rows import drawn
from engine.sql.column import Column, column_syntax, flattened
from engine.sql.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.resolver import resolve, sort_key
from engine.sql.expressions.scope import UnresolvedColumn
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, SortKey
from engine.sql.plan import combining, grouping, selecting
from engine.sql.plan import nodes as n

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def where(frame: DataFrame, condition: Column | str) -> DataFrame:
    """The rows for which the condition is true, which may be written in SQL. NULL is not true."""
    if isinstance(condition, str):
        from engine.sql.parsing.statements import parse_expression

        condition = Column(parse_expression(condition))
    if not isinstance(condition, Column):
        advice = " `is None` and `in` do not work on columns: use isNull() and isin()." * isinstance(condition, bool)
        raise PySparkTypeError(
            f"[NOT_COLUMN_OR_STR] A condition is a Column or a string, not a {type(condition).__name__}.{advice}"
        )
    return frame._derive(selecting.where(frame._plan, _resolved(frame, condition._syntax)))


def _resolved(frame: DataFrame, syntax: s.Syntax) -> Expr:
    try:
        value = resolve(syntax, frame._scope(reaches_back=True))
    except UnresolvedColumn:
        if total := _already_totalled(frame, syntax):
            return total
        raise
    return (value.contains(AggregateCall) and _already_totalled(frame, syntax)) or value


def _already_totalled(frame: DataFrame, syntax: s.Syntax) -> Expr | None:
    """After a groupBy, an aggregate may be written again, to mean the column that holds it."""
    below = frame._plan
    while below.can_widen:
        below = below.children[0]
    if not isinstance(below, n.Aggregate):
        return None
    columns = {value.sql: column for column, value in (*below.keys, *below.calls)}
    try:
        value = resolve(syntax, replace(frame._scope(), plan=below.child)).rewritten(lambda node: columns.get(node.sql))
    except UnresolvedColumn:
        return None
    return value if value.references <= below.ids else None


def _sort_keys(frame: DataFrame, cols: Sequence[Any], ascending: Any) -> list[SortKey]:
    if not (columns := flattened(cols)):
        raise PySparkValueError("[CANNOT_BE_EMPTY] Name a column to sort by.")
    directions = ascending if isinstance(ascending, list) else [ascending] * len(columns)
    if len(directions) != len(columns):
        raise PySparkValueError(f"There are {len(columns)} columns, but {len(directions)} values in `ascending`.")
    keys = []
    for column, is_ascending in zip(columns, directions):
        if isinstance(column, int):
            column = frame._ordinal(column) if column >= 0 else frame._ordinal(-column).desc()
        order = s.ordered(column_syntax(column))
        order = order if is_ascending else s.Order(order.operand, True, False)
        keys.append(sort_key(replace(order, operand=s.Resolved(_resolved(frame, order.operand))), frame._scope()))
    return keys


def sort(frame: DataFrame, *cols: Any, ascending: Any = True) -> DataFrame:
    """NULLs come first when ascending. Equal rows keep their order."""
    return frame._derive(selecting.sort(frame._plan, _sort_keys(frame, cols, ascending)))


def sortWithinPartitions(frame: DataFrame, *cols: Any, ascending: Any = True) -> DataFrame:
    return frame._derive(selecting.sort(frame._plan, _sort_keys(frame, cols, ascending), is_global=False))


def whole_number(number: Any, least: int, most: int = 2**62) -> int:
    if not hasattr(number, "__index__") or not least <= number <= most:
        raise IllegalArgumentException(f"A whole number from {least} to {most:,} is needed, not {number!r}.")
    return int(number)


def limit(frame: DataFrame, num: int) -> DataFrame:
    return frame._derive(n.Limit(frame._plan, whole_number(num, 0)))


def offset(frame: DataFrame, num: int) -> DataFrame:
    return frame._derive(n.Limit(frame._plan, None, whole_number(num, 0)))


def distinct(frame: DataFrame) -> DataFrame:
    return frame._derive(grouping.distinct(frame._plan))


def dropDuplicates(frame: DataFrame, subset: Sequence[str] | None = None) -> DataFrame:
    """Of the rows that agree in `subset`, the first."""
    if isinstance(subset, str):
        raise PySparkTypeError(f"[NOT_LIST_OR_TUPLE] `subset` is a list of names. Write [{subset!r}].")
    keys = frame._plan.visible if subset is None else list(map(frame._attribute, subset))
    return frame._derive(combining.without_duplicates(frame._plan, keys))


def _count_and_keys(first: Any, cols: Sequence[Any]) -> tuple[int | None, list[Any]]:
    if isinstance(first, str | Column):
        return None, [first, *cols]
    return whole_number(first, 1, MAX_PARTITIONS), flattened(cols)


def repartition(frame: DataFrame, numPartitions: Any, *cols: Any) -> DataFrame:
    """By the hash of the columns or, without any, in turn. It shuffles."""
    count, keys = _count_and_keys(numPartitions, cols)
    return frame._derive(
        n.Repartition(frame._plan, count, [resolve(column_syntax(key), frame._scope()) for key in keys])
    )


def repartitionByRange(frame: DataFrame, numPartitions: Any, *cols: Any) -> DataFrame:
    count, keys = _count_and_keys(numPartitions, cols)
    return frame._derive(n.Repartition(frame._plan, count, _sort_keys(frame, keys, True)))


def coalesce(frame: DataFrame, numPartitions: int) -> DataFrame:
    """Fewer partitions, with no shuffle."""
    return frame._derive(n.Repartition(frame._plan, whole_number(numPartitions, 1), shuffles=False))


def sample(frame: DataFrame, withReplacement: Any = None, fraction: Any = None, seed: int | None = None) -> DataFrame:
    """Each row is kept with the chance `fraction`. `sample(0.1)` and `sample(0.1, seed)` work too."""
    if isinstance(withReplacement, float):
        withReplacement, fraction, seed = False, withReplacement, seed if fraction is None else fraction
    if not isinstance(fraction, int | float):
        raise PySparkTypeError("[NOT_BOOL_OR_FLOAT_OR_INT] sample needs a fraction, such as 0.1.")
    if not 0 <= fraction <= (1e9 if withReplacement else 1):
        raise IllegalArgumentException(
            f"The fraction must be from 0 to 1, or with replacement from 0 up, not {fraction}."
        )
    if not withReplacement:
        return frame._derive(n.Filter(frame._plan, apply("<", drawn(seed), float(fraction))))
    copies = b.formula("range($0)", t.ArrayType(t.LONG), drawn(seed, "poisson", fraction))
    return frame._derive(
        n.Project(n.Generate(frame._plan, copies, Attribute("copy", t.LONG)), n.kept(frame._plan.output))
    )


def sampleBy(frame: DataFrame, col: Any, fractions: Mapping[Any, float], seed: int | None = None) -> DataFrame:
    """With a fraction for each value of the column. Other values are left out."""
    if not all(0 <= fraction <= 1 for fraction in fractions.values()):
        raise IllegalArgumentException(f"The fractions must be from 0 to 1, not {list(fractions.values())}.")
    key = resolve(column_syntax(col), frame._scope())
    branches = [part for value, fraction in fractions.items() for part in (apply("<=>", key, value), float(fraction))]
    return frame._derive(
        n.Filter(frame._plan, apply("<", drawn(seed), apply("when", *branches, 0.0) if branches else 0.0))
    )


def randomSplit(frame: DataFrame, weights: Sequence[float], seed: int | None = None) -> list[DataFrame]:
    """Every row goes to exactly one of the parts."""
    if min(weights, default=-1) < 0 or not sum(weights):
        raise PySparkValueError(f"[VALUE_NOT_POSITIVE] The weights must be positive, not {list(weights)}.")
    number = drawn(random.getrandbits(63) if seed is None else seed)
    # Sorted first, as in Spark, so that the parts agree however the rows arrive in a partition.
    keys = [SortKey(column) for column in frame._plan.visible if "map<" not in column.type.simpleString()]
    plan = n.Sort(frame._plan, keys, is_global=False)
    ends = [*(total / sum(weights) for total in accumulate(weights[:-1], initial=0)), 1.0]
    return [
        frame._derive(
            n.Filter(
                plan,
                b.formula("$0 >= $1 AND $0 < $2", t.BOOLEAN, number, *span).changed(
                    label=f"{span[0]:.3g} <= {number} < {span[1]:.3g}"
                ),
            )
        )
        for span in pairwise(ends)
    ]
