"""Functions of vectors, which are arrays of floats. A vector with a NULL in it gives NULL."""

from __future__ import annotations

from functools import partial

from engine.sql import types as t
from engine.sql.builtins.registry import apply, builtin
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import AggregateCall, Expr

_NORM = """CASE WHEN $1 NOT IN (1, 2, 'Infinity')
    THEN error('[INVALID_VECTOR_NORM_DEGREE] The degree of a norm is 1, 2 or infinity, and not ' || $1)
    WHEN list_count($0) < len($0) THEN NULL
    WHEN len($0) = 0 THEN 0
    WHEN $1 = 1 THEN list_sum(list_transform($0, lambda x: abs(x)))
    WHEN $1 = 2 THEN sqrt(list_sum(list_transform($0, lambda x: x * x)))
    WHEN $1 IS NOT NULL THEN list_max(list_transform($0, lambda x: abs(x))) END"""


def _a_vector(operand: Expr) -> Expr:
    if not isinstance(operand.type, t.ArrayType) or operand.type.elementType != t.FLOAT:
        raise mismatch(operand, "an array of floats")
    return operand


def _of_two(left: Expr, right: Expr, *, measure: str) -> Expr:
    complaint = "'[VECTOR_DIMENSION_MISMATCH] One vector has ' || len($0) || ' elements, and the other ' || len($1)"
    are_whole = "list_count($0) = len($0) AND list_count($1) = len($1)"
    # DuckDB's measures refuse a NULL element even in a row that they are not asked about.
    measure = measure.format(*[f"list_transform({vector}, lambda x: coalesce(x, 0))" for vector in ("$0", "$1")])
    sql = f"CASE WHEN len($0) <> len($1) THEN error({complaint}) WHEN {are_whole} THEN {measure} END"
    return formula(sql, t.FLOAT, left, right, nullable=True)


_LENGTHS = "sqrt(list_inner_product({0}, {0}) * list_inner_product({1}, {1}))"
for _name, _measure in {
    "vector_inner_product": "list_inner_product({0}, {1})",
    "vector_l2_distance": "list_distance({0}, {1})",
    "vector_cosine_similarity": "list_inner_product({0}, {1}) / nullif(" + _LENGTHS + ", 0)",
}.items():
    builtin(_name, _a_vector)(partial(_of_two, measure=_measure))


@builtin("vector_norm", _a_vector, t.FLOAT, defaults=[2.0])
def norm(vector: Expr, degree: Expr) -> Expr:
    return formula(_NORM, t.FLOAT, vector, degree, nullable=True)


@builtin("vector_normalize", _a_vector, t.FLOAT, defaults=[2.0])
def normalize(vector: Expr, degree: Expr) -> Expr:
    divided = "CASE WHEN len($0) = 0 OR norm <> 0 THEN list_transform($0, lambda element: element / norm) END"
    sql = f"list_transform([$1], lambda norm: {divided})[1]"
    return formula(sql, t.ArrayType(t.FLOAT), vector, norm(vector, degree), nullable=True)


_UNEQUAL = "error('[VECTOR_DIMENSION_MISMATCH] One vector has ' || len(a) || ' elements, and another ' || len(b))"
_ADDED = f"CASE WHEN len(a) <> len(b) THEN {_UNEQUAL} ELSE list_transform(a, lambda x, i: x + b[i]) END"
_PRESENT = "list_filter(list($0)$w, lambda vector: vector IS NOT NULL)"
_SUM = f"CASE WHEN count($0)$w > 0 THEN list_reduce({_PRESENT}, lambda a, b: {_ADDED}) END"


def _total(vector: Expr, *, is_mean: bool) -> Expr:
    """A vector with a NULL in it is skipped."""
    whole = formula("CASE WHEN list_count($0) = len($0) THEN $0 END", t.ArrayType(t.DOUBLE), vector, nullable=True)
    total = AggregateCall(_SUM, _SUM, whole.type, True, [whole]).changed(skips_nulls=True)
    divisor = apply("count", whole) if is_mean else 1
    return formula("list_transform($0, lambda x: x / $1)", t.ArrayType(t.FLOAT), total, divisor)


builtin("vector_sum", _a_vector)(partial(_total, is_mean=False))
builtin("vector_avg", _a_vector)(partial(_total, is_mean=True))
