"""Sketches of distinct values that a table can keep, and that can be merged later."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.kernels import kernel, numbers_of, valid_rows, validity_of
from engine.sql.builtins.registry import builtin, in_python
from engine.sql.builtins.sketches import summarising
from engine.sql.builtins.text_kernels import bytes_of, each_as_bytes
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.types import BINARY, BOOLEAN, LONG
from engine.sql.values import hyperloglog
from engine.sql.values.hyperloglog import Sketch

DEFAULT_LG_K = 12
_MOST_COUPONS = 4096  # that a group gathers before they are put into its sketch
_MOST_SKETCHES = 16


def _coupons(values: pa.Array) -> pa.Array:
    each = numbers_of(values).view("V8").tolist() if pa.types.is_integer(values.type) else each_as_bytes(values)
    coupons = hyperloglog.coupons_of(each).astype(np.int64)
    return pa.Array.from_buffers(pa.int64(), len(values), [validity_of(values), pa.py_buffer(coupons)])


def _as_summaries(sketches: list[Sketch]) -> pa.Array:
    return pa.array([[hyperloglog.to_bytes(sketch)] for sketch in sketches], pa.list_(pa.binary()))


def _with_coupons(lg_k: int, coupons: Any, summaries: pa.Array) -> pa.Array:
    groups = []
    for own, earlier in zip(coupons, summaries.to_pylist()):
        parts = list(map(hyperloglog.from_bytes, earlier or ()))
        if own.is_valid and len(own):
            parts.append(Sketch(lg_k, numbers_of(own.values).astype(np.uint32)))
        groups.append(hyperloglog.merged(lg_k, parts))
    return _as_summaries(groups)


def _union(allows_other_sizes: bool, sketches: list[bytes]) -> Sketch:
    parts = list(map(hyperloglog.from_bytes, sketches))
    sizes = {part.lg_k for part in parts}
    if len(sizes) > 1 and not allows_other_sizes:
        raise IllegalArgumentException(
            f"[HLL_UNION_DIFFERENT_LG_K] The sketches have the sizes {sorted(sizes)}. "
            "Pass allowDifferentLgConfigK to merge them into the smallest."
        )
    return hyperloglog.merged(min(sizes, default=DEFAULT_LG_K), parts)


def _with_sketches(allows_other_sizes: bool, sketches: pa.Array, summaries: pa.Array) -> pa.Array:
    groups = zip(sketches.to_pylist(), summaries.to_pylist())
    return _as_summaries([_union(allows_other_sizes, [*(own or ()), *(earlier or ())]) for own, earlier in groups])


def _sketch_of_group(value: Expr, summarise: Any, most_values: int, setting: object) -> Expr:
    state = summarising(value, BINARY, summarise, most_values, _MOST_SKETCHES, fixed=(setting,))
    last = b.in_arrow(summarise, t.ArrayType(BINARY), b.field_of(state, 0), b.field_of(state, 1), fixed=(setting,))
    return formula("($0)[1]", BINARY, last, nullable=False)


@builtin("hll_sketch_agg", None, t.INT, defaults=[DEFAULT_LG_K])
def sketch_of_values(value: Expr, size: Expr) -> Expr:
    lg_k = b.value_of(size, "lgConfigK")
    if lg_k not in hyperloglog.LG_K_RANGE:
        raise IllegalArgumentException(f"[HLL_INVALID_LG_K] lgConfigK is from 4 to 21, not {lg_k}.")
    if value.type in (t.INT, LONG):
        counted = cast(value, LONG)
    elif value.type in (t.STRING, BINARY):  # as in Spark, an empty one is not counted
        counted = formula("nullif($0, '')", value.type, value, nullable=True)
    else:
        raise mismatch(value, "an int, a bigint, a string or bytes")
    return _sketch_of_group(kernel(_coupons, LONG, counted), _with_coupons, _MOST_COUPONS, lg_k)


@builtin("hll_union_agg", BINARY, BOOLEAN, defaults=[False])
def union_of_group(sketch: Expr, allows_other_sizes: Expr) -> Expr:
    setting = bool(b.value_of(allows_other_sizes, "allowDifferentLgConfigK"))
    return _sketch_of_group(sketch, _with_sketches, _MOST_SKETCHES, setting)


@in_python("hll_union", [BINARY, BINARY, BOOLEAN], BINARY, defaults=[False])
def union_of_two(one: bytes, other: bytes, allows_other_sizes: bool) -> bytes:
    return hyperloglog.to_bytes(_union(allows_other_sizes, [one, other]))


def _estimates(sketches: pa.Array) -> pa.Array:
    """Small sketches are counted together. A large one is an array of thousands of registers by itself."""
    data, offsets = bytes_of(sketches)
    counts, is_small = hyperloglog.coupon_counts(data, offsets)
    for row in np.flatnonzero(valid_rows(sketches) & ~is_small):
        counts[row] = hyperloglog.estimate(hyperloglog.from_bytes(data[offsets[row] : offsets[row + 1]].tobytes()))
    return pa.Array.from_buffers(pa.int64(), len(sketches), [validity_of(sketches), pa.py_buffer(counts)])


@builtin("hll_sketch_estimate", BINARY)
def estimate(sketch: Expr) -> Expr:
    return b.in_arrow(_estimates, LONG, sketch).changed(nullable=True)
