"""How long a row of one stream can still find a match in another, by the join's condition."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.plan import nodes as n
from engine.sql.plan.conditions import equalities
from engine.sql.streaming.event_time import EventTime, event_time_among, microseconds_of

_SECOND = 1_000_000
_TRIED_MOMENTS = [
    979_560_000 * _SECOND,
    1_013_000_000 * _SECOND,
]  # in different months, and far from a change of clocks
_MILLISECOND = 1000  # the least by which a watermark moves


class Bound(NamedTuple):
    """A row can match nothing once the watermark has reached `time + wait`."""

    time: Expr  # in microseconds
    wait: int

    @property
    def expiry(self) -> Expr:
        return apply("+", self.time, self.wait)


def bound_of(side: n.Plan, other: n.Plan, condition: Expr | None) -> Bound | None:
    """None if the rows of `side` must be kept for ever."""
    pairs, rest = equalities(condition, side.ids, other.ids)
    for _, own, theirs in pairs:
        if not isinstance(own, Attribute) or not isinstance(theirs, Attribute):
            continue
        if event_time_among([own], side) or event_time_among([theirs], other):
            return Bound(EventTime(own, 0).microseconds, 0)
    bounds = []
    for greater, lesser in _orderings([*rest, *(pair.test for pair in pairs)]):
        own_time, their_time = _shifted_time(greater, side), _shifted_time(lesser, other)
        if own_time and their_time and event_time_among([their_time[0]], other):
            bounds.append(Bound(microseconds_of(own_time[0]), own_time[1] - their_time[1] + _MILLISECOND))
    return min(bounds, key=lambda bound: bound.wait, default=None)


def _orderings(tests: list[Expr]) -> Iterator[tuple[Expr, ...]]:
    """Pairs of values, of which the first is at least the second."""
    for test in tests:
        if test.operator in (">", ">=", "="):
            yield test.children
        if test.operator in ("<", "<=", "="):
            yield test.children[::-1]


def _shifted_time(value: Expr, side: n.Plan) -> tuple[Attribute, int] | None:
    """If the value is one of that side's timestamps and a fixed number of microseconds, those two."""
    columns = [column for column in side.output if value.references == {column.id}]
    if not columns or columns[0].type != t.TIMESTAMP or value.type != t.TIMESTAMP:
        return None
    shifts = set()
    for moment in _TRIED_MOMENTS:
        instant = b.formula("make_timestamp($0)", t.TIMESTAMP, moment)
        result = microseconds_of(value.substituted({columns[0].id: instant}))
        if not b.is_constant(result):
            return None
        shifts.add(b.value_of(apply("-", result, moment)))
    return (columns[0], shifts.pop()) if len(shifts) == 1 else None
