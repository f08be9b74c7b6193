"""Taking conditions apart, and simplifying them."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import NamedTuple

from engine.sql import types as t
from engine.sql.errors import QueryError
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Constant, Expr, Variable
from engine.sql.sources.source import COMPARABLE

_COMPARISONS = ("=", "<", "<=", ">", ">=")
_LOGIC = ("and", "or", "not")


class Equality(NamedTuple):
    """A join's condition that equates a key of its left side with one of its right."""

    test: Expr
    left: Expr
    right: Expr


def equalities(condition: Expr | None, left_ids: Set[int], right_ids: Set[int]) -> tuple[list[Equality], list[Expr]]:
    """The parts of a condition that equate the two sides, and then the rest."""
    pairs, rest = [], []
    for test in b.conjuncts(condition):
        sides = test.children if test.operator in ("=", "<=>") else ()
        lefts = [side for side in sides if side.references and side.references <= left_ids]
        rights = [side for side in sides if side.references and side.references <= right_ids]
        if len(lefts) == len(rights) == 1 and lefts[0] is not rights[0]:
            pairs.append(Equality(test, lefts[0], rights[0]))
        else:
            rest.append(test)
    return pairs, rest


def parts_of(condition: Expr | None) -> list[Expr]:
    """Conditions that together say the same, each of which may be moved by itself."""
    return [part for conjunct in b.conjuncts(condition) for part in _factored(folded(conjunct))]


def _factored(test: Expr) -> list[Expr]:
    """`(a AND x) OR (a AND y)` implies `a`, which may be what a join needs."""
    first, *others = [b.conjuncts(branch) for branch in b.conjuncts(test, "or")]
    if not others:
        return [test]
    shared = [part for part in first if not part.can_fail and all(part in branch for branch in others)]
    rests = [[part for part in branch if part not in shared] for branch in (first, *others)]
    if not shared:
        return [test]
    if not all(rests):
        return shared
    return [*shared, b.conjunction([b.conjunction(rest) for rest in rests], "or")]


def implied_for(test: Expr, ids: Set[int]) -> Expr | None:
    """What `(a1 AND b1) OR (a2 AND b2)` says of one table alone: `a1 OR a2`."""
    if test.operator != "or":
        return None
    branches = []
    for branch in test.children:
        own = [part for part in b.conjuncts(branch) if part.references <= ids and not part.can_fail]
        if not own:
            return None
        branches.append(b.conjunction(own))
    return b.conjunction(branches, "or")


def across(equations: Sequence[Expr], tests: Sequence[Expr]) -> list[Expr]:
    """`a = b` and `a < 5` imply `b < 5`. These are the new tests."""
    implied = []
    for equation in equations:
        if equation.operator != "=" or not all(isinstance(side, Attribute) for side in equation.children):
            continue
        for known, other in (equation.children, reversed(equation.children)):
            for test in tests:
                if test.operator in (*_COMPARISONS, "in") and _compares_with_constants(test, known):
                    implied.append(test.rewritten({known: other}.get))
    return [test for test in dict.fromkeys(implied) if test not in tests]


def _compares_with_constants(test: Expr, column: Expr) -> bool:
    return column in test.children and all(side == column or isinstance(side, Constant) for side in test.children)


def folded(test: Expr) -> Expr:
    """With the constant sides of its comparisons computed, so that sources and estimates can use their values."""
    if test.operator not in (*_LOGIC, *_COMPARISONS, "in"):
        return test
    fold = folded if test.operator in _LOGIC else _as_constant
    children = tuple(map(fold, test.children))
    return test if children == test.children else test.changed(children=children)


def _as_constant(value: Expr) -> Expr:
    if isinstance(value, Constant) or not isinstance(value.type, COMPARABLE) or value.contains(Variable):
        return value
    if not b.is_constant(value):
        return value
    try:
        return Constant(b.value_of(value), value.type).changed(label=value.label)
    except (QueryError, OverflowError):  # it is an error only if some row gets that far
        return value


def is_never_true(test: Expr) -> bool:
    """As when a filter on a label has been pushed into the part of a union that has another."""
    if isinstance(test, Constant):
        return not test.value
    if test.operator != "=":
        return False
    left, right = test.children
    are_constants = isinstance(left, Constant) and isinstance(right, Constant)
    return are_constants and isinstance(left.type, t.StringType | t.IntegralType) and left != right


def rejects_nulls(test: Expr, ids: Set[int]) -> bool:
    """Whether it is sure to remove a row in which all those columns are NULL."""
    if test.operator in _COMPARISONS:
        operands = test.children
    elif test.operator in ("in", "is not null"):
        operands = test.children[:1]
    else:
        return False
    return any(isinstance(operand, Attribute) and operand.id in ids for operand in operands)
