"""Operators and functions on the bits of integers."""

from __future__ import annotations

from functools import partial

import numpy as np

from engine.sql import types as t
from engine.sql.builtins.kernels import in_numpy
from engine.sql.builtins.logic import INFIX
from engine.sql.builtins.registry import builtin, template
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import coerced_to_one_of, integral, unified
from engine.sql.expressions.typed import Expr
from engine.sql.values.layout import arrow_type


def _bitwise(left: Expr, right: Expr, *, sql: str) -> Expr:
    left, right = unified(left, right)
    return formula(sql, left.type, left, right, may_raise=False)


for _name, _sql in {"&": "$0 & $1", "|": "$0 | $1", "^": "xor($0, $1)"}.items():
    builtin(_name, integral, label=INFIX)(partial(_bitwise, sql=_sql))
template("~ bitwise_not", [integral], None, "~$0", label="~{0}")


def _has_bits(value: Expr) -> Expr:
    return value if value.type == t.BOOLEAN else integral(value)


template("bit_count", [_has_bits], t.INT, "bit_count(CAST($0 AS BIGINT))")


def _shiftable(value: Expr) -> Expr:
    """As in Java, what is not a long is shifted as an int."""
    return coerced_to_one_of(value, t.INT, t.LONG)


@builtin("shiftright", _shiftable, t.INT)
def shift_right(value: Expr, by: Expr) -> Expr:
    """As in Java, only the low bits of the distance count."""
    mask = 63 if value.type == t.LONG else 31
    return formula(f"$0 >> ($1 & {mask})", value.type, value, by, may_raise=False)


# DuckDB has no unsigned shift of a signed integer, and fails a left shift that loses bits.


def _left(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    return values << (by & (8 * values.itemsize - 1))


def _right_unsigned(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    unsigned = values.view(f"u{values.itemsize}")
    distances = (by & (8 * values.itemsize - 1)).astype(unsigned.dtype)
    return (unsigned >> distances).view(values.dtype)


@builtin("shiftleft", _shiftable, t.INT)
def shift_left(value: Expr, by: Expr) -> Expr:
    return in_numpy(_left, value.type, value, by)


@builtin("shiftrightunsigned", _shiftable, t.INT)
def shift_right_unsigned(value: Expr, by: Expr) -> Expr:
    return in_numpy(_right_unsigned, value.type, value, by)


@builtin("bit_get getbit", integral, t.INT)
def bit_at(value: Expr, position: Expr) -> Expr:
    bits = 8 * arrow_type(value.type).byte_width
    complaint = f"'[INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE] This type has the bits 0 to {bits - 1}, and not ' || $1"
    is_outside = f"$0 IS NOT NULL AND $1 NOT BETWEEN 0 AND {bits - 1}"
    sql = f"CASE WHEN {is_outside} THEN error({complaint}) ELSE (CAST($0 AS BIGINT) >> $1) & 1 END"
    return formula(sql, t.BYTE, value, position)
