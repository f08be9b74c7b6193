"""Random integers, texts and orders. For a seed and a partition, each draws what Spark does."""

from __future__ import annotations

import random
import string
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.kernels import numbers_of, valid_rows, validity_of
from engine.sql.builtins.registry import builtin
from engine.sql.builtins.rows import drawn
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import an_array, common_type, numeric
from engine.sql.expressions.typed import Expr, PythonColumn
from engine.sql.values.layout import from_numpy
from engine.sql.values.xorshift import XorShift

_CHARACTERS = np.frombuffer((string.digits + string.ascii_lowercase + string.ascii_uppercase).encode(), np.uint8)


def _seed(given: Expr | None) -> int:
    return random.getrandbits(63) if given is None else b.value_of(given, "The seed") or 0


@builtin("uniform", numeric, numeric, t.LONG)
def uniform(low: Expr, high: Expr, seed: Expr | None = None) -> Expr:
    kinds = {low.type, high.type}
    kind = t.FLOAT if t.FLOAT in kinds and t.DOUBLE not in kinds else common_type([low, high])
    bounds = [b.constant(b.value_of(cast(bound, t.DOUBLE), "A bound"), t.DOUBLE) for bound in (low, high)]
    return cast(formula("$0 + ($1 - $0) * $2", t.DOUBLE, *bounds, drawn(_seed(seed))), kind)


def _texts_of_one_length(characters: np.ndarray) -> pa.Array:
    rows, length = characters.shape
    offsets = np.arange(rows + 1, dtype=np.int32) * length
    return pa.Array.from_buffers(pa.string(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(characters.tobytes())])


def _drawing_texts(length: int, seed: int, partition: int) -> Callable[[int], pa.Array]:
    generator = XorShift(seed + partition)

    def draw(rows: int) -> pa.Array:
        places = np.abs(np.fmod(generator.integers(rows * length), len(_CHARACTERS)))
        return _texts_of_one_length(_CHARACTERS[places].reshape(rows, length))

    return draw


@builtin("randstr", t.INT, t.LONG)
def randstr(length: Expr, seed: Expr | None = None) -> Expr:
    count = b.value_of(length, "The length") or 0
    if count < 0:
        raise AnalysisException(f"[DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE] A length cannot be {count}.")
    return PythonColumn(partial(_drawing_texts, count, _seed(seed)), t.STRING, False, [])


def _mersenne_twister(seed: int) -> Callable[[int], np.ndarray]:
    """A function that draws so many numbers of 32 bits."""
    generator = np.random.RandomState(divmod(seed % 2**64, 2**32))
    return lambda count: generator.randint(2**32, size=count, dtype=np.uint32)


def _drawing_uuids(seed: int, partition: int) -> Callable[[int], pa.Array]:
    draw_words = _mersenne_twister(seed + partition)

    def draw(rows: int) -> pa.Array:
        data = draw_words(4 * rows).astype(">u4").view(np.uint8).reshape(rows, 16)
        data[:, 6] = data[:, 6] & 0x0F | 0x40  # the version
        data[:, 8] = data[:, 8] & 0x3F | 0x80  # the variant
        digits = np.frombuffer(data.tobytes().hex().encode(), np.uint8).reshape(rows, 32)
        return _texts_of_one_length(np.insert(digits, [8, 12, 16, 20], ord("-"), axis=1))

    return draw


@builtin("uuid", t.LONG, label="uuid()")
def uuid(seed: Expr | None = None) -> Expr:
    return PythonColumn(partial(_drawing_uuids, _seed(seed)), t.STRING, False, [])


def _shuffling(seed: int, partition: int) -> Callable[..., pa.Array]:
    draw_words = _mersenne_twister(seed + partition)

    def shuffle(rows: int, column: pa.ChunkedArray) -> pa.Array:
        """Fisher and Yates's way: each element in turn changes places with one of those before it, or stays."""
        arrays = column.combine_chunks()
        lengths = np.where(valid_rows(arrays), np.diff(numbers_of(arrays.offsets)), 0)
        offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
        choices = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths) + 1
        bits = draw_words(len(choices)).astype(np.int64) >> 1
        is_power_of_two = choices & (choices - 1) == 0
        chosen = np.where(is_power_of_two, (choices * bits) >> 31, bits % choices)
        order = np.arange(len(choices))
        for position in range(lengths.max(initial=0)):
            starts = offsets[:-1][lengths > position]
            own, other = starts + position, starts + chosen[starts + position]
            order[own], order[other] = order[other], order[own]
        elements = arrays.flatten().take(from_numpy(order))
        return pa.Array.from_buffers(
            arrays.type, rows, [validity_of(arrays), pa.py_buffer(offsets)], children=[elements]
        )

    return shuffle


@builtin("shuffle", an_array, t.LONG, label="shuffle({0})")
def shuffle(items: Expr, seed: Expr | None = None) -> Expr:
    return PythonColumn(partial(_shuffling, _seed(seed)), items.type, items.nullable, [items])
