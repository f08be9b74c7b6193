"""Exact arithmetic on decimals.

DuckDB adds and multiplies them, while no digit has to be dropped. It would divide them as doubles, so a kernel does
that and the rest. The kernel works on unscaled integers: 1.25 with a scale of 2 is 125.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.kernels import bitmap_of, numbers_of, valid_rows
from engine.sql.conf import is_ansi
from engine.sql.errors import ArithmeticException
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import decimal_type_of
from engine.sql.expressions.typed import Expr

_MOST_DIGITS = 38
_NARROW_DIGITS = 18  # DuckDB keeps a decimal of so many in 64 bits, and a wider one in 128
_SMALL = 2.0**61  # an int64 holds a few times this
_STEP_DIGITS = 14  # a double's estimate of a quotient of so many digits is off by less than 1
_QUICK_DIGITS = 32  # and of a number of so many, by much less than 2 ** 64


def bounded_decimal(precision: int, scale: int) -> t.DecimalType:
    """A decimal has at most 38 digits. To fit, Spark drops digits after the point, but keeps six of them."""
    if precision <= _MOST_DIGITS:
        return t.DecimalType(precision, scale)
    return t.DecimalType(_MOST_DIGITS, max(_MOST_DIGITS - (precision - scale), min(scale, 6)))


def _result_type(operator: str, left: t.DecimalType, right: t.DecimalType) -> t.DecimalType:
    left_integer_digits = left.precision - left.scale
    right_integer_digits = right.precision - right.scale
    if operator == "*":
        return bounded_decimal(left.precision + right.precision + 1, left.scale + right.scale)
    if operator == "/":
        scale = max(6, left.scale + right.precision + 1)
        return bounded_decimal(left_integer_digits + right.scale + scale, scale)
    scale = max(left.scale, right.scale)
    if operator == "%":
        return bounded_decimal(min(left_integer_digits, right_integer_digits) + scale, scale)
    return bounded_decimal(max(left_integer_digits, right_integer_digits) + 1 + scale, scale)


def _suits_duckdb(operator: str, left: t.DecimalType, right: t.DecimalType, result: t.DecimalType) -> bool:
    if operator == "/":
        return False
    if operator == "*":
        return left.scale + right.scale == result.scale
    # It gives both operands one type, which must hold either.
    scale = max(left.scale, right.scale)
    integer_digits = max(left.precision - left.scale, right.precision - right.scale)
    return scale == result.scale and integer_digits + scale <= _MOST_DIGITS


def decimal_arithmetic(
    operator: str, left: Expr, right: Expr, result: t.DecimalType | None = None, is_try: bool = False
) -> Expr:
    """Each operand is a decimal or an integer. The operator / checks its divisor, but % must not be given a zero."""
    left_type, right_type = decimal_type_of(left), decimal_type_of(right)
    result = result or _result_type(operator, left_type, right_type)
    gives_null = is_try or not is_ansi()
    may_overflow = result.precision == _MOST_DIGITS and operator != "%"
    if not _suits_duckdb(operator, left_type, right_type, result) or (may_overflow and gives_null):
        operation = _Operation(operator, left_type.scale, right_type.scale, result.precision, result.scale, gives_null)
        return b.in_arrow(_computed, result, left, right, fixed=(operation,)).changed(nullable=True)
    if result.precision > _NARROW_DIGITS >= max(left_type.precision, right_type.precision) and operator == "*":
        left_type = t.DecimalType(_NARROW_DIGITS + 1, left_type.scale)  # or DuckDB would keep the product narrow too
    sql = f"{_as_type('$0', left, left_type)} {operator} {_as_type('$1', right, right_type)}"
    return b.formula(sql, result, left, right, nullable=True, may_raise=may_overflow)


def _as_type(place: str, operand: Expr, kind: t.DecimalType) -> str:
    return place if operand.type == kind else f"CAST({place} AS DECIMAL({kind.precision},{kind.scale}))"


# The rest runs on the executors.


class _Operation(NamedTuple):
    operator: str
    left_scale: int
    right_scale: int
    precision: int
    scale: int
    gives_null: bool  # rather than an error, for a zero divisor or a result that does not fit

    @property
    def shift(self) -> int:
        """The power of ten by which the operator's result on the unscaled integers falls short of the answer."""
        if self.operator == "/":
            return self.scale - self.left_scale + self.right_scale
        if self.operator == "*":
            return self.scale - self.left_scale - self.right_scale
        return self.scale - max(self.left_scale, self.right_scale)


def _computed(operation: _Operation, lefts: pa.Array, rights: pa.Array) -> pa.Array:
    left, right = _words_of(lefts), _words_of(rights)
    is_valid = valid_rows(lefts, rights)
    if operation.operator == "/":
        is_zero = (right[:, 0] | right[:, 1]) == 0
        if not operation.gives_null and (is_zero & is_valid).any():
            raise ArithmeticException("[DIVIDE_BY_ZERO] Division by zero. Use try_divide to get NULL instead.")
        is_valid &= ~is_zero

    result, is_done = _quickly(operation, left, right)
    odd_rows = np.flatnonzero(is_valid & ~is_done)
    if len(odd_rows):
        numbers = _plainly(operation, _integers_of(left[odd_rows]), _integers_of(right[odd_rows]))
        fits = abs(numbers) < 10**operation.precision
        if not operation.gives_null and not fits.all():
            raise ArithmeticException(
                f"[NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION] A result of {operation.operator} is too large for "
                f"decimal({operation.precision},{operation.scale}). Use try_divide or try_multiply to get NULL instead."
            )
        is_valid[odd_rows] = fits
        result[odd_rows[fits], 0] = (numbers[fits] & (2**64 - 1)).astype(np.uint64).view(np.int64)
        result[odd_rows[fits], 1] = numbers[fits] >> 64
    result[~is_valid] = 0
    kind = pa.decimal128(operation.precision, operation.scale)
    return pa.Array.from_buffers(kind, len(result), [bitmap_of(is_valid), pa.py_buffer(result)])


def _words_of(column: pa.Array) -> np.ndarray:
    """A row for each number, with its low and its high 64 bits, which is how Arrow keeps a decimal."""
    if pa.types.is_decimal(column.type):
        return np.frombuffer(column.buffers()[1], np.int64, 2 * len(column), 16 * column.offset).reshape(-1, 2)
    low = numbers_of(column).astype(np.int64)
    return np.column_stack([low, low >> 63])


def _integers_of(words: np.ndarray) -> np.ndarray:
    """Python's integers, which have any number of digits."""
    return words[:, 1].astype(object) << 64 | words[:, 0].view(np.uint64).astype(object)


def _plainly(operation: _Operation, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For any operands, on arrays of Python's integers."""
    dividend, divisor = _as_fraction(operation, left, right)
    if operation.shift > 0:
        dividend = dividend * 10**operation.shift
    elif operation.shift < 0:
        divisor = divisor * 10**-operation.shift
    size = (abs(dividend) + abs(divisor) // 2) // abs(divisor)  # a half is rounded away from zero
    return np.where((dividend < 0) != (divisor < 0), -size, size)


def _as_fraction(operation: _Operation, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    one = np.array([1], object)
    if operation.operator == "/":
        return left, right
    if operation.operator == "*":
        return left * right, one
    scale = max(operation.left_scale, operation.right_scale)
    left = left * 10 ** (scale - operation.left_scale)
    right = right * 10 ** (scale - operation.right_scale)
    if operation.operator == "%":
        return np.sign(left) * (abs(left) % abs(right)), one
    return (left + right if operation.operator == "+" else left - right), one


def _quickly(operation: _Operation, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words of quotients and products of operands that fit in 64 bits, and the rows in which they are right."""
    shift = operation.shift
    if operation.operator not in "*/" or shift < -_NARROW_DIGITS:
        return np.zeros_like(left), np.zeros(len(left), bool)
    x, y = left[:, 0], right[:, 0]
    is_small = (left[:, 1] == x >> 63) & (right[:, 1] == y >> 63)
    x_size, y_size = abs(x.astype(float)), abs(y.astype(float))
    dropped = 10 ** max(0, -shift)
    if operation.operator == "*":
        is_small &= x_size * y_size < _SMALL
        dividend, divisor = abs(x * y), np.full(len(x), dropped)
    else:
        is_small &= (x_size < _SMALL) & (y_size * dropped < _SMALL) & (y != 0)
        dividend, divisor = abs(x), abs(y) * dropped
    low, estimate = _long_division(np.where(is_small, dividend, 0), np.where(is_small, divisor, 1), max(0, shift))
    is_done = is_small & (estimate < 0.99 * 10.0 ** min(operation.precision, _QUICK_DIGITS))

    sign = np.where((x < 0) != (y < 0), -1, 1)
    low *= sign
    high = np.rint((np.where(is_done, sign * estimate, 0) - low.view(np.uint64)) / 2.0**64)
    return np.column_stack([low, high.astype(np.int64)]), is_done


def _long_division(dividend: np.ndarray, divisor: np.ndarray, digits: int) -> tuple[np.ndarray, np.ndarray]:
    """`dividend * 10 ** digits / divisor`, rounded: its low 64 bits, and a double that is near to it.

    As at school, but each step brings down many digits, and a double guesses them. Products of int64s wrap around,
    which does no harm, since each remainder is known to be small.
    """
    low, remainder = np.divmod(dividend, divisor)
    estimate = dividend / divisor * 10.0**digits
    while digits:
        step = min(digits, _STEP_DIGITS)
        guess = (remainder / divisor * 10.0**step).astype(np.int64)
        correction, remainder = np.divmod(remainder * 10**step - guess * divisor, divisor)
        low = low * 10**step + guess + correction
        digits -= step
    return low + (2 * remainder >= divisor), estimate
