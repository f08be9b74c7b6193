"""The approximate aggregates. Each keeps a sketch: a state of bounded size, which is exact while a group is small.

An aggregate's template updates the state from a chunk of rows, its `merge` joins states, and a formula over the last
state finishes it. Nothing is random, so a rerun gives the same answer.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.aggregates import count_distinct
from engine.sql.builtins.percentiles import Fractions, as_tuple, exact_quantile, fractions_of
from engine.sql.builtins.registry import builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import numeric
from engine.sql.expressions.typed import AggregateCall, Expr, Helper
from engine.sql.types import DOUBLE, LONG
from engine.sql.values.layout import from_numpy
from engine.sql.values.quantile_sketch import QuantileSketch, Samples, capacity

DEFAULT_ACCURACY = 10_000
MOST_ACCURACY = 2**31 - 1
_MOST_REPEATS = 256  # hashes that a group gathers before those that repeat are dropped
_FEWEST_HASHES = 4096
_MOST_HASHES = 250_000  # past this, an exact count is the cheaper


def summarising(
    value: Expr,
    summary_type: t.DataType,
    summarise: Callable[..., pa.Array],
    most_values: float,
    most_summaries: float,
    fixed: tuple[Any, ...] = (),
) -> AggregateCall:
    """An aggregate whose state is a struct of two lists: values as they came, and summaries of the earlier ones.

    When either list is too long, the kernel `summarise(*fixed, values, summaries)` gives summaries in place of both.
    So a small group never leaves DuckDB. Where there is no row at all, the lists may be NULL.
    """
    values_type, summaries_type = t.ArrayType(value.type, False), t.ArrayType(summary_type, False)
    kernel = Helper(
        summarise, fixed, (values_type, summaries_type), summaries_type, takes_nulls=True, takes_arrays=True
    )

    def state(is_full: str, values: str, summaries: str) -> str:
        return (
            f"CASE WHEN {is_full} THEN struct_pack(f0 := [], f1 := $k({values}, {summaries})) "
            f"ELSE struct_pack(f0 := {values}, f1 := {summaries}) END"
        )

    update = state(f"count($0)$w > {most_values}", "list_filter(list($0)$w, lambda x: x IS NOT NULL)", "[]")
    values, summaries = "flatten(list(($0).f0)$w)", "flatten(list(($0).f1)$w)"
    merge = state(f"len({values}) > {most_values} OR len({summaries}) > {most_summaries}", values, summaries)
    kind = t.StructType().add("values", values_type).add("summaries", summaries_type)
    call = AggregateCall(update, merge, kind, False, [value])
    return call.changed(kernel=kernel, skips_nulls=True)


@builtin("percentile_approx approx_percentile", None, None, LONG, defaults=[DEFAULT_ACCURACY])
def approximate_percentile(value: Expr, percentage: Expr, accuracy: Expr) -> Expr:
    if not isinstance(value.type, t.DateType | t.TimestampType):
        value = numeric(value)
    asked = b.value_of(accuracy, "The accuracy")
    if asked is None or not 0 < asked <= MOST_ACCURACY:
        raise AnalysisException(
            f"[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] The accuracy is from 1 to {MOST_ACCURACY}, not {asked}."
        )
    return approximate_quantiles(value, fractions_of(percentage), asked)


def approximate_quantiles(value: Expr, fractions: Fractions, accuracy: int) -> Expr:
    """Of n values, the rank of each one that it gives is off by at most n / `accuracy`."""
    number = _as_number(value)
    sampled = LONG if number.type == LONG else DOUBLE
    sample = t.StructType().add("value", sampled).add("below", LONG).add("above", LONG)
    state = summarising(number, sample, _sampled, capacity(accuracy), capacity(accuracy), fixed=(accuracy,))
    values, samples = b.field_of(state, 0), b.field_of(state, 1)

    wanted = as_tuple(fractions)
    estimates = b.in_arrow(_estimates, t.ArrayType(sampled, False), values, samples, fixed=(accuracy, wanted))
    if isinstance(number.type, t.DecimalType):
        estimates = b.each(estimates, lambda estimate: cast(estimate, number.type))
    exact = f"list_aggregate($0, 'quantile_disc', CAST({list(wanted)} AS DOUBLE[]))"
    kind = t.ArrayType(number.type, False)
    found = formula(f"CASE WHEN len($1) > 0 THEN $2 ELSE {exact} END", kind, values, samples, estimates, nullable=True)
    if number.type != value.type:
        found = b.each(found, lambda quantile: _from_number(quantile, value.type))
    result = found if isinstance(fractions, list) else formula("($0)[1]", value.type, found)
    return result.changed(over_window=exact_quantile("quantile_disc", value, fractions))


def _as_number(value: Expr) -> Expr:
    """A long, a double or a decimal that is in the same order as the value, and loses nothing of it."""
    match value.type:
        case t.DateType():
            return formula("$0 - DATE '1970-01-01'", LONG, value)
        case t.TimestampType():
            return formula("epoch_us($0)", LONG, value)
        case t.DecimalType():
            return value
    return cast(value, LONG if isinstance(value.type, t.IntegralType) else DOUBLE)


def _from_number(number: Expr, kind: t.DataType) -> Expr:
    match kind:
        case t.DateType():
            return formula("DATE '1970-01-01' + CAST($0 AS INTEGER)", kind, number)
        case t.TimestampType():
            return formula("make_timestamp($0)", kind, number)
    return formula("$0", kind, number)


def _sketches(accuracy: int, values: Any, samples: Any) -> Iterator[QuantileSketch]:
    """One for each group. Only large groups come here, so there are few."""
    for own_values, own_samples in zip(values, samples):
        numbers = own_values.values
        sketch = QuantileSketch(accuracy)
        sketch.add(Samples(*map(np.from_dlpack, own_samples.values.flatten())))
        sketch.update(np.from_dlpack(numbers.cast(pa.float64()) if pa.types.is_decimal(numbers.type) else numbers))
        yield sketch


def _sampled(accuracy: int, values: pa.Array, samples: pa.Array) -> pa.Array:
    groups = [sketch.samples() for sketch in _sketches(accuracy, values, samples)]
    fields = [from_numpy(np.concatenate(field)) for field in zip(*groups)]
    return _lists([len(group.values) for group in groups], pa.StructArray.from_arrays(fields, ["f0", "f1", "f2"]))


def _estimates(accuracy: int, fractions: tuple[float, ...], values: pa.Array, samples: pa.Array) -> pa.Array:
    groups = [sketch.finish(fractions) for sketch in _sketches(accuracy, values, samples)]
    return _lists([len(fractions)] * len(groups), from_numpy(np.concatenate(groups)))


def _lists(lengths: list[int], items: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(from_numpy(np.cumsum([0, *lengths], dtype=np.int32)), items)


@builtin("approx_count_distinct", None, DOUBLE, label="{name}({0})")
def approximate_count_distinct(value: Expr, deviation: Expr | None = None) -> Expr:
    """The state is the k lowest of the values' hashes. The more values there are, the lower the last of them is.

    The estimate's relative standard deviation is 1 / √(k - 2). Fewer than k different values are counted exactly.
    """
    allowed = 0.05 if deviation is None else b.value_of(deviation, "The relative standard deviation")
    exact = count_distinct(value)
    if not allowed or allowed < _MOST_HASHES**-0.5:
        return exact
    k = max(_FEWEST_HASHES, math.ceil(allowed**-2) + 2)
    state = summarising(_hash(value), LONG, _lowest_hashes, _MOST_REPEATS, most_summaries=k, fixed=(k,))
    hashes = formula("list_concat(($0).f0, ($0).f1)", t.ArrayType(LONG, False), state)
    estimate = f"{k - 1} * pow(2, 63) / list_sort(list_distinct($0))[{k}]"
    sql = f"CASE WHEN list_unique($0) >= {k} THEN {estimate} ELSE coalesce(list_unique($0), 0) END"
    found = formula(sql, LONG, hashes, nullable=False)
    return found.changed(over_window=exact.over_window)


def _lowest_hashes(k: int, hashes: pa.Array, earlier_hashes: pa.Array) -> pa.Array:
    groups = []
    for own, earlier in zip(_numpy_lists(hashes), _numpy_lists(earlier_hashes)):
        ordered = np.sort(np.concatenate([own, earlier]))
        is_new = np.append(True, ordered[1:] != ordered[:-1])
        groups.append(ordered[is_new][:k])
    return _lists(list(map(len, groups)), from_numpy(np.concatenate(groups)))


def _numpy_lists(lists: Any) -> list[np.ndarray]:
    offsets = np.from_dlpack(lists.offsets)
    return np.split(np.from_dlpack(lists.flatten()), offsets[1:-1] - offsets[0])


def _hash(value: Expr) -> Expr:
    """From 0 to 2⁶³. DuckDB mixes the parts of a wide value so simply that the decimals 0 and -1 have one hash."""
    is_wide = isinstance(value.type, t.DecimalType) or not isinstance(value.type, t.AtomicType)
    hashed = "create_sort_key($0, 'ASC NULLS FIRST')" if is_wide else "$0"
    return b.unless_null(value, formula(f"hash({hashed}) >> 1", LONG, value))
