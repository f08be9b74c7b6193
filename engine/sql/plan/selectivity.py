"""The share of rows that will pass a condition. Values are taken to be spread evenly, and columns to be unrelated."""

from __future__ import annotations

import math
from collections.abc import Sequence

from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Constant, Expr
from engine.sql.plan.column_facts import ColumnFacts
from engine.sql.sources.source import MIRRORED
from engine.sql.sources.statistics import ColumnStatistics, as_number

# Guesses, for when the statistics do not help.
_EQUAL = 0.1
_NULL = 0.05
_WITHIN_BOUND = 1 / 3
_FLAG = 0.5
_OTHER = 0.1  # such as matching a pattern


def share_passing(tests: Sequence[Expr], columns: ColumnFacts) -> float:
    """Of all the tests. Bounds on one column are taken together, as one range."""
    share = 1.0
    in_range: dict[frozenset[int], float] = {}
    for test in [part for condition in tests for part in b.conjuncts(condition)]:
        within_bound = _share_within_bound(test, columns)
        if within_bound is None:
            share *= _share(test, columns)
        else:
            in_range[test.references] = in_range.get(test.references, 1) - (1 - within_bound)
    return share * math.prod([max(0.0001, part) for part in in_range.values()])


def _share(test: Expr, columns: ColumnFacts) -> float:
    match test.operator:
        case "or":
            return 1 - math.prod([1 - share_passing([branch], columns) for branch in test.children])
        case "not":
            return max(_NULL, 1 - share_passing(test.children, columns))
        case "=" | "<=>":
            counts = [_distinct(side, columns) for side in test.children if side.references]
            return 1 / max([count for count in counts if count], default=1 / _EQUAL)
        case "in":
            choices = len(test.children) - 1
            return min(1, choices / (_distinct(test.children[0], columns) or choices + 1 / _EQUAL))
        case "is null":
            return _NULL
        case "is not null":
            return 1 - _NULL
        case "<" | "<=" | ">" | ">=":
            return _WITHIN_BOUND
    return _FLAG if isinstance(test, Attribute) else _OTHER


def _distinct(value: Expr, columns: ColumnFacts) -> float | None:
    """A function of a column may have far fewer values than the column."""
    return columns.distinct(value) if _is_column_or_cast(value) else None


def _is_column_or_cast(value: Expr) -> bool:
    return value.weight <= 2


def _share_within_bound(test: Expr, columns: ColumnFacts) -> float | None:
    """None unless it compares a constant with a column whose range is known."""
    if test.operator not in ("<", "<=", ">", ">="):
        return None
    operator = test.operator
    value, bound = test.children
    if isinstance(value, Constant):
        operator, value, bound = MIRRORED[operator], bound, value
    statistics = columns.behind(value) if _is_column_or_cast(value) else None
    number = as_number(bound.value) if isinstance(bound, Constant) else None
    if statistics is None or number is None:
        return None
    below = _share_below(statistics, number, with_equal=operator in ("<=", ">"))
    if below is None:
        return None
    return below if operator in ("<", "<=") else 1 - below


def _share_below(statistics: ColumnStatistics, number: float, with_equal: bool) -> float | None:
    if statistics.low is None or statistics.high is None or statistics.low == statistics.high:
        return None
    one_value = 1 / (statistics.distinct or math.inf)
    share = (1 - one_value) * (number - statistics.low) / (statistics.high - statistics.low)
    return min(1, max(0, share + one_value if with_equal else share))
