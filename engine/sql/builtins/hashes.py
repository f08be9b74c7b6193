"""`hash` and `xxhash64`, bit for bit as in Spark. Each value's hash is the seed for the next, and a NULL is skipped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.kernels import kernel, numbers_of, valid_rows
from engine.sql.builtins.registry import builtin
from engine.sql.builtins.text_kernels import bytes_of
from engine.sql.errors import AnalysisException
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import has_map
from engine.sql.expressions.typed import Expr
from engine.sql.values.hash_algorithms import Runs, murmur3, xxh64
from engine.sql.values.layout import from_numpy

SEED = 42
_DIGITS_IN_A_LONG = 18
_ALGORITHMS = {t.INT.typeName(): (murmur3, np.uint32), t.LONG.typeName(): (xxh64, np.uint64)}
Algorithm = Callable[[Runs, np.ndarray], np.ndarray]


def _hash(first: Expr, *rest: Expr, result: t.DataType) -> Expr:
    values = [first, *rest]
    if any(has_map(value.type) for value in values):
        raise AnalysisException("[DATATYPE_MISMATCH.HASH_MAP_TYPE] A map has no order, so it cannot be hashed.")
    values = [cast(value, t.INT) if value.type == t.NULL else value for value in values]
    return kernel(_hash_of_columns, result, *values, fixed=(result.typeName(),)).changed(nullable=False)


builtin("hash")(partial(_hash, result=t.INT))
builtin("xxhash64")(partial(_hash, result=t.LONG))


def bucket_of(keys: Sequence[Expr], count: int) -> Expr:
    """Where Spark puts a row among so many partitions, or a table's buckets."""
    # Not `pmod`, whose formula would compute the hash twice.
    return formula(f"($0 % {count}::BIGINT + {count}) % {count}", t.INT, _hash(*keys, result=t.INT))


def _hash_of_columns(result: str, *columns: pa.Array) -> pa.Array:
    algorithm, unsigned = _ALGORITHMS[result]
    hashes = np.full(len(columns[0]), SEED, unsigned)
    for column in columns:
        hashes = _mixed_in(algorithm, column, hashes)
    return from_numpy(hashes.view(f"i{hashes.itemsize}"))


def _mixed_in(algorithm: Algorithm, column: Any, seeds: np.ndarray) -> np.ndarray:
    if column.null_count == len(column):
        return seeds
    if pa.types.is_struct(column.type):
        for field in column.flatten():
            seeds = _mixed_in(algorithm, field, seeds)
        return seeds
    if pa.types.is_list(column.type):
        return _elements_mixed_in(algorithm, column, seeds)
    return np.where(valid_rows(column), algorithm(_as_runs(column), seeds), seeds)


def _elements_mixed_in(algorithm: Algorithm, arrays: pa.ListArray, seeds: np.ndarray) -> np.ndarray:
    """The first element of every array, then the second of those that have one, and so on."""
    offsets = numbers_of(arrays.offsets)
    lengths = np.where(valid_rows(arrays), np.diff(offsets), 0)
    hashes = seeds.copy()
    for position in range(lengths.max()):
        rows = np.flatnonzero(lengths > position)
        elements = arrays.values.take(from_numpy(offsets[rows] + position))
        hashes[rows] = _mixed_in(algorithm, elements, hashes[rows])
    return hashes


def _as_runs(column: pa.Array) -> Runs:
    """The bytes that Spark hashes for each value."""
    if pa.types.is_string(column.type) or pa.types.is_binary(column.type):
        data, offsets = bytes_of(column)
        return Runs(data, offsets[:-1], np.diff(offsets))
    if pa.types.is_decimal(column.type):
        return _decimals_as_runs(column)
    numbers = numbers_of(column.cast(pa.int32()) if pa.types.is_boolean(column.type) else column)
    if numbers.dtype.kind == "f":  # there is only one zero, and one NaN
        numbers = np.where(np.isnan(numbers), np.nan, np.where(numbers == 0, 0, numbers)).astype(numbers.dtype)
    return _numbers_as_runs(numbers.astype(np.int32) if numbers.itemsize < 4 else numbers)


def _numbers_as_runs(numbers: np.ndarray) -> Runs:
    starts = np.arange(len(numbers)) * numbers.itemsize
    return Runs(np.ascontiguousarray(numbers).view(np.uint8), starts, np.full(len(numbers), numbers.itemsize))


def _decimals_as_runs(column: pa.Array) -> Runs:
    """Its digits as a whole number: a long if they all fit one, and otherwise the fewest big-endian bytes."""
    width = column.type.byte_width
    stored = np.frombuffer(column.buffers()[1], np.uint8, width * len(column), width * column.offset)
    if column.type.precision <= _DIGITS_IN_A_LONG:
        return _numbers_as_runs(stored.view(np.int64)[:: width // 8])
    big_endian = np.ascontiguousarray(stored.reshape(-1, width)[:, ::-1]).view(np.int8)
    only_repeats_the_sign = big_endian[:, :-1] == big_endian[:, 1:] >> 7
    skipped = np.logical_and.accumulate(only_repeats_the_sign, axis=1).sum(axis=1)
    return Runs(big_endian.ravel().view(np.uint8), np.arange(len(column)) * width + skipped, width - skipped)
