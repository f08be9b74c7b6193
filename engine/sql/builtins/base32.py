"""Base 32, in which each character stands for five bits."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from engine.sql.builtins.kernels import kernel, validity_of
from engine.sql.builtins.registry import builtin
from engine.sql.builtins.text_kernels import bytes_of
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Expr
from engine.sql.types import BINARY, STRING

_ALPHABET = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", np.uint8)
_VALUES = np.zeros(256, np.uint8)
_VALUES[_ALPHABET] = np.arange(32)


def _resized(data: np.ndarray, lengths: np.ndarray, new_lengths: np.ndarray, filler: int = 0) -> np.ndarray:
    """`data` has runs of these lengths, end to end. Each is cut, or filled up, to its new length."""
    kept = np.minimum(lengths, new_lengths)
    places = np.arange(kept.sum()) - np.repeat(kept.cumsum() - kept, kept)
    resized = np.full(new_lengths.sum(), filler, np.uint8)
    sources = places + np.repeat(lengths.cumsum() - lengths, kept)
    resized[places + np.repeat(new_lengths.cumsum() - new_lengths, kept)] = data[sources]
    return resized


def _column(kind: pa.DataType, data: np.ndarray, lengths: np.ndarray, nulls_of: pa.Array) -> pa.Array:
    offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    return pa.Array.from_buffers(kind, len(lengths), [validity_of(nulls_of), pa.py_buffer(offsets), pa.py_buffer(data)])


def _encoded(values: pa.Array) -> pa.Array:
    """Each block of five bytes becomes eight characters."""
    data, offsets = bytes_of(values)
    lengths = np.diff(offsets)
    blocks = (lengths + 4) // 5
    bits = np.unpackbits(_resized(data, lengths, 5 * blocks)).reshape(-1, 5)
    characters = _ALPHABET[np.packbits(bits, axis=1).ravel() >> 3]
    needed = (8 * lengths + 4) // 5
    padded = _resized(_resized(characters, 8 * blocks, needed), needed, 8 * blocks, filler=ord("="))
    return _column(pa.string(), padded, 8 * blocks, values)


def _decoded(texts: pa.Array) -> pa.Array:
    """The texts have nothing but the alphabet in them."""
    characters, offsets = bytes_of(texts)
    lengths = np.diff(offsets)
    blocks = (lengths + 7) // 8
    numbers = _resized(_VALUES[characters], lengths, 8 * blocks)
    data = np.packbits(np.unpackbits(numbers[:, None], axis=1)[:, 3:])
    return _column(pa.binary(), _resized(data, 5 * blocks, 5 * lengths // 8), 5 * lengths // 8, texts)


@builtin("to_base32", BINARY)
def to_base32(value: Expr) -> Expr:
    return kernel(_encoded, STRING, value)


@builtin("from_base32", STRING)
def from_base32(text: Expr) -> Expr:
    """As in Spark, other characters are skipped, and one that is left over makes a byte with the one before it."""
    bare = formula("upper(regexp_replace(split_part($0, '=', 1), '[^A-Za-z2-7]', '', 'g'))", STRING, text)
    sql = "CASE WHEN strlen($0) % 8 = 1 THEN left($0, -1) || right('A' || $0, 2) ELSE $0 END"
    return kernel(_decoded, BINARY, b.once(bare, lambda each: formula(sql, STRING, each)))
