"""The exact percentiles, and the mode."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.aggregates import collect_list
from engine.sql.builtins.arithmetic import signed
from engine.sql.builtins.registry import builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import orderable
from engine.sql.expressions.typed import AggregateCall, Expr
from engine.sql.types import BOOLEAN, DOUBLE, LONG
from engine.sql.values.layout import from_numpy

Fractions = float | list[float]  # with a list, the result is an array


def fractions_of(given: Expr) -> Fractions:
    kind = t.ArrayType(DOUBLE) if isinstance(given.type, t.ArrayType) else DOUBLE
    return checked(b.value_of(cast(given, kind), "The percentage"))


def checked(fractions: Fractions) -> Fractions:
    if not all(fraction is not None and 0 <= fraction <= 1 for fraction in as_tuple(fractions)):
        raise AnalysisException(f"[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] A percentage is from 0 to 1, not {fractions}.")
    return fractions


def as_tuple(fractions: Fractions) -> tuple[float, ...]:
    return tuple(fractions) if isinstance(fractions, list) else (fractions,)


def exact_quantile(name: str, value: Expr, fractions: Fractions) -> Expr:
    """One of DuckDB's quantiles. It needs all of a group's values in one task."""
    kind = t.ArrayType(value.type, False) if isinstance(fractions, list) else value.type
    fractions_type = "DOUBLE[]" if isinstance(fractions, list) else "DOUBLE"
    sql = f"{name}($0, CAST({fractions} AS {fractions_type}))$w"
    return AggregateCall(sql, "any_value($0)$w", kind, True, [value]).changed(skips_nulls=True, is_splittable=False)


@builtin("percentile_disc", DOUBLE, None, label="{name}({1}) WITHIN GROUP (ORDER BY {0})")
def nearest_rank(value: Expr, percentage: Expr) -> Expr:
    return exact_quantile("quantile_disc", value, fractions_of(percentage))


@builtin("median", signed)
def median(value: Expr) -> Expr:
    if isinstance(value.type, t.IntervalType):
        return formula("$0", type(value.type)(), exact_quantile("quantile_cont", formula("$0", DOUBLE, value), 0.5))
    return exact_quantile("quantile_cont", cast(value, DOUBLE), 0.5)


@builtin("percentile", DOUBLE, None, LONG, defaults=[1])
def percentile(value: Expr, percentage: Expr, frequency: Expr) -> Expr:
    fractions = fractions_of(percentage)
    if b.is_constant(frequency) and b.value_of(frequency) == 1:
        return exact_quantile("quantile_cont", value, fractions)
    refusal = "error('[NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION] The frequency of a percentile is ' || $0 || '.')"
    frequency = formula(f"CASE WHEN $0 < 0 THEN {refusal} ELSE $0 END", LONG, frequency)
    pair = t.StructType().add("value", DOUBLE).add("count", LONG)
    sql = "list_filter(list(struct_pack(f0 := $0, f1 := $1))$w, lambda x: x.f0 IS NOT NULL AND x.f1 > 0)"
    pairs = AggregateCall(sql, "flatten(list($0)$w)", t.ArrayType(pair), True, [value, frequency])
    pairs = pairs.changed(skips_nulls=True, takes_frequencies=True)
    in_order = formula("list_sort($0)", pairs.type, pairs)
    found = b.in_arrow(_weighted_percentiles, t.ArrayType(DOUBLE, False), in_order, fixed=(as_tuple(fractions),))
    if isinstance(fractions, list):
        return formula("CASE WHEN len($0) > 0 THEN $1 END", found.type, pairs, found, nullable=True)
    return formula("CASE WHEN len($0) > 0 THEN ($1)[1] END", DOUBLE, pairs, found, nullable=True)


def _weighted_percentiles(fractions: tuple[float, ...], groups: Any) -> pa.Array:
    """Each group has values in order, each with the number of times that it counts. All groups are done at once."""
    values, counts = map(np.from_dlpack, groups.flatten().flatten())
    offsets = np.from_dlpack(groups.offsets) - groups.offsets[0].as_py()
    ends = np.cumsum(counts)
    counted_before = np.append(0, ends)[offsets]
    places = np.outer(np.diff(counted_before) - 1, fractions)  # a row for each group

    def at(whole_places: np.ndarray) -> np.ndarray:
        return values[np.searchsorted(ends, counted_before[:-1, None] + whole_places.astype(np.int64), "right")]

    low, high = at(np.floor(places)), at(np.ceil(places))
    with np.errstate(invalid="ignore"):  # between infinities
        found = np.where(low == high, low, (np.ceil(places) - places) * low + (places % 1) * high)
    starts = np.arange(len(groups) + 1, dtype=np.int32) * len(fractions)
    return pa.ListArray.from_arrays(from_numpy(starts), from_numpy(found.ravel()))


def _mode_label(_: str, value: str, deterministic: str = "false") -> str:
    return f"mode() WITHIN GROUP (ORDER BY {value} DESC)" if deterministic == "true" else f"mode({value})"


@builtin("mode", orderable, BOOLEAN, label=_mode_label)
def mode(value: Expr, deterministic: Expr | None = None) -> Expr:
    return commonest(value, highest=False)


def commonest(value: Expr, highest: bool) -> Expr:
    """Of values that are equally common, it gives the highest or else the lowest."""
    best, score, direction = ("max", "$1", "DESC") if highest else ("min", "-$1", "ASC")
    kind = t.StructType().add("score", LONG).add("value", value.type)
    sql = f"{best}(CASE WHEN $0 IS NOT NULL THEN struct_pack(f0 := {score}, f1 := $0) END)$w"
    call = AggregateCall(sql, f"{best}($0)$w", kind, True, [value, b.constant(1, LONG)])
    over_window = formula(f"list_mode(list_sort($0, '{direction}'))", value.type, collect_list(value), nullable=True)
    return b.field_of(call.changed(skips_nulls=True, takes_frequencies=True), 1).changed(over_window=over_window)
