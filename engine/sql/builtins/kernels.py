"""What the fast forms of functions are made with.

A function has a plain form, in Python for one row, and a fast form: DuckDB's SQL, or a kernel that works on a whole
Arrow array. Where the fast form would be wrong for some odd rows, only those go to the plain form.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from engine.core.units import MB
from engine.sql import types as t
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Constant, Expr

NOT_ASCII = "strlen($0) > length($0)"  # it has more bytes than characters
_SLICE_BYTES = MB  # a kernel may need many times the memory of its texts, so it gets long ones a few at a time


def with_odd_rows(
    fast: str | Callable[..., Expr],
    is_odd: str,
    plain: Callable[..., Any],
    kind: t.DataType,
    value: Expr,
    *others: Expr,
    fixed: tuple[Any, ...] = (),
    may_raise: bool = True,
) -> Expr:
    """`fast`, which is a template or a function of the operands, but `plain` where the template `is_odd` holds."""

    def either_way(first: Expr) -> Expr:
        test = formula(is_odd, t.BOOLEAN, first, may_raise=False)
        slowly = b.in_python(plain, kind, first, *others, fixed=fixed).changed(may_raise=may_raise)
        quickly = formula(fast, kind, first, *others) if isinstance(fast, str) else fast(first, *others)
        choice = "CASE WHEN $0 THEN $1 ELSE $2 END"  # in this order a NULL takes the fast way
        return formula(choice, kind, test, slowly, quickly.changed(may_raise=may_raise), may_raise=False)

    return b.let(value, either_way)


def known(operand: Expr) -> Any:
    """The operand's value if it is a literal, and otherwise None."""
    return operand.value if isinstance(operand, Constant) else None


def kernel(function: Callable[..., pa.Array], kind: t.DataType, *operands: Expr, fixed: tuple[Any, ...] = ()) -> Expr:
    """A function of Arrow's arrays that cannot fail."""
    return b.in_arrow(_in_slices, kind, *operands, fixed=(function, fixed)).changed(may_raise=False)


def _in_slices(function: Callable[..., pa.Array], fixed: tuple[Any, ...], *columns: pa.Array) -> pa.Array:
    row_count = len(columns[0])
    slice_count = 1 + columns[0].get_total_buffer_size() // _SLICE_BYTES
    if slice_count == 1:
        return function(*fixed, *columns)
    step = max(1, row_count // slice_count)
    slices = ([column.slice(start, step) for column in columns] for start in range(0, row_count, step))
    return pa.concat_arrays([function(*fixed, *arrays) for arrays in slices])


def in_numpy(function: Callable[..., np.ndarray], kind: t.DataType, *operands: Expr) -> Expr:
    """A function of NumPy's arrays of numbers. Any NULL gives NULL."""
    return kernel(_on_numbers, kind, *operands, fixed=(function,))


def _on_numbers(function: Callable[..., np.ndarray], *columns: pa.Array) -> pa.Array:
    with np.errstate(all="ignore"):
        numbers = function(*map(numbers_of, columns))
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [validity_of(*columns), pa.py_buffer(numbers)])


def numbers_of(column: pa.Array) -> np.ndarray:
    """The numbers, with no copy made. A NULL's place holds anything."""
    code = "f" if pa.types.is_floating(column.type) else "i"
    width = column.type.byte_width
    return np.frombuffer(column.buffers()[1], f"{code}{width}", len(column), column.offset * width)


def valid_rows(*columns: pa.Array) -> np.ndarray:
    """For each row, whether none of the columns is NULL in it."""
    is_valid = np.ones(len(columns[0]), bool)
    for column in columns:
        if column.null_count:
            bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
            is_valid &= bits[column.offset : column.offset + len(column)].view(bool)
    return is_valid


def bitmap_of(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def validity_of(*columns: pa.Array) -> pa.Buffer | None:
    """`valid_rows` as Arrow keeps it."""
    return bitmap_of(valid_rows(*columns)) if any(column.null_count for column in columns) else None
