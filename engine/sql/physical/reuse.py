"""Finding shuffles that hold the same rows, so that each is written once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from engine.sql.expressions.typed import Expr
from engine.sql.physical.operators import Exchange, Operator, Scan, Shuffle
from engine.sql.plan.shapes import by_position


class Shuffles:
    """Those of one query. Columns are compared by their positions, since each use of a table gives them new ids."""

    def __init__(self) -> None:
        self._by_origin: dict[Hashable, list[Shuffle]] = {}
        self._numbers: dict[Operator, int] = {}
        self._numbers_by_content: dict[Hashable, int] = {}

    def shared(self, wanted: Shuffle) -> Shuffle:
        """An earlier shuffle that is the same, or else this one."""
        alike = self._by_origin.setdefault((_origin(wanted.child), wanted.how, wanted.buckets), [])
        for earlier in alike:
            if self._content(earlier) == self._content(wanted):
                return earlier
        alike.append(wanted)
        return wanted

    def _content(self, shuffle: Shuffle) -> Hashable:
        return self._number(shuffle.child), _by_position(shuffle.keys, [shuffle.child])

    def _number(self, operator: Operator) -> int:
        """The same for operators that give the same rows in the same partitions."""
        if operator not in self._numbers:
            inputs = () if isinstance(operator, Exchange) else tuple(map(self._number, operator.children))
            expressions = _by_position(operator.expressions, operator.children)
            content = type(operator).__name__, operator.options, operator.partitioning.count, expressions, inputs
            self._numbers[operator] = self._numbers_by_content.setdefault(content, len(self._numbers_by_content))
        return self._numbers[operator]


def _origin(operator: Operator) -> Hashable:
    """What its stage starts from. This is quick to find, and tells most shuffles apart."""
    while not isinstance(operator, Scan | Exchange):
        operator = operator.child
    return operator.options


def _by_position(expressions: Iterable[Expr], inputs: Iterable[Operator]) -> Hashable:
    return by_position(expressions, [column for operator in inputs for column in operator.output])
