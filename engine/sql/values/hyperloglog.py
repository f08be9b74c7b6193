"""HyperLogLog sketches, in the bytes that Apache DataSketches gives them, so that Spark can read ours and we Spark's.

A value's coupon is 26 bits of its hash, under the number of zeros that another part of the hash starts with. A small
sketch keeps its coupons. A large one keeps 2 ** lg_k registers, each with the most zeros of any coupon that fell in it.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.sql.errors import IllegalArgumentException

LG_K_RANGE = range(4, 22)
_SEED = 9001
_ADDRESS_BITS = 26
_PREAMBLE = struct.Struct("<8B")  # its length in words, version, family, lg_k, lg of the array, flags, count, mode
_TOTALS = struct.Struct("<dddii")  # a running estimate, two sums of 2 ** -register, the zeros, and 0
_VERSION, _FAMILY = 1, 7
_LIST, _SET, _REGISTERS = range(3)
_BYTE_FOR_A_REGISTER = 8  # in the mode
_EMPTY, _COMPACT, _MERGED = 4, 8, 16  # flags
_LIST_SLOTS = 8


class Sketch(NamedTuple):
    lg_k: int
    coupons: np.ndarray  # distinct. If it has overflowed, there is only the greatest for each register.
    has_overflowed: bool = False
    running_estimate: float = 0  # Spark keeps one until a sketch is merged


def coupons_of(values: Iterable[bytes]) -> np.ndarray:
    import mmh3  # slow to import

    hashes = np.frombuffer(b"".join([mmh3.mmh3_x64_128_digest(value, _SEED) for value in values]), np.uint64)
    _, bits = np.frexp((hashes[1::2] >> 11).astype(float))  # a double holds 53 bits exactly
    zeros = (53 - bits).astype(np.uint32)
    return (zeros + 1) << _ADDRESS_BITS | hashes[::2].astype(np.uint32) % 2**_ADDRESS_BITS


def merged(lg_k: int, sketches: list[Sketch]) -> Sketch:
    coupons = np.unique(np.concatenate([np.empty(0, np.uint32), *(sketch.coupons for sketch in sketches)]))
    most_coupons = _LIST_SLOTS - 1 if lg_k < 8 else 3 * 2**lg_k // 32
    if len(coupons) <= most_coupons and not any(sketch.has_overflowed for sketch in sketches):
        return Sketch(lg_k, coupons)
    return _of_registers(lg_k, _registers(lg_k, coupons))


def _registers(lg_k: int, coupons: np.ndarray) -> np.ndarray:
    registers = np.zeros(2**lg_k, np.uint8)
    np.maximum.at(registers, coupons % 2**lg_k, (coupons >> _ADDRESS_BITS).astype(np.uint8))
    return registers


def _of_registers(lg_k: int, registers: np.ndarray, running_estimate: float = 0) -> Sketch:
    used = np.flatnonzero(registers).astype(np.uint32)
    return Sketch(lg_k, registers[used].astype(np.uint32) << _ADDRESS_BITS | used, True, running_estimate)


def estimate(sketch: Sketch) -> int:
    """By Ertl's estimator (2017), which needs no table of corrections."""
    if sketch.running_estimate or not sketch.has_overflowed:
        return round(sketch.running_estimate or len(sketch.coupons))
    size = 2**sketch.lg_k
    share_unused = 1 - len(sketch.coupons) / size
    for_unused = share_unused + sum(share_unused ** (2**step) * 2 ** (step - 1) for step in range(1, 40))
    for_used = np.exp2(-(sketch.coupons >> _ADDRESS_BITS).astype(float)).sum()
    return round(size**2 / (2 * math.log(2)) / (size * for_unused + for_used))


def coupon_counts(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sketches that lie end to end: how many coupons each declares, and whether it is of a kind that does."""
    starts, lengths = offsets[:-1], np.diff(offsets)
    heads = np.append(data, np.zeros(12, np.uint8))[starts[:, None] + np.arange(12)]
    words, version, family, lg_k, _, _, listed, mode = heads[:, :8].T.astype(np.int64)
    counts = np.where(mode % 4 == _LIST, listed, heads[:, 8:].copy().view("<u4")[:, 0])
    is_sketch = (version == _VERSION) & (family == _FAMILY) & np.isin(lg_k, LG_K_RANGE)
    has_its_coupons = (lengths % 4 == 0) & (lengths >= 4 * (words + counts))
    return counts, is_sketch & np.isin(mode % 4, (_LIST, _SET)) & has_its_coupons


def to_bytes(sketch: Sketch) -> bytes:
    lg_k, count = sketch.lg_k, len(sketch.coupons)

    def preamble(words: int, lg_array: int, flags: int, listed: int, mode: int) -> bytes:
        return _PREAMBLE.pack(words, _VERSION, _FAMILY, lg_k, lg_array, flags, listed, _BYTE_FOR_A_REGISTER | mode)

    if sketch.has_overflowed:
        registers = _registers(lg_k, sketch.coupons)
        powers = np.exp2(-registers.astype(float))
        totals = _TOTALS.pack(0, powers[registers < 32].sum(), powers[registers >= 32].sum(), 2**lg_k - count, 0)
        return preamble(10, 0, _MERGED, 0, _REGISTERS) + totals + registers.tobytes()
    coupons = sketch.coupons.astype("<u4").tobytes()
    if count < _LIST_SLOTS:
        return preamble(2, 3, 0 if count else _EMPTY, count, _LIST) + coupons.ljust(4 * _LIST_SLOTS, b"\0")
    lg_array = max(5, math.ceil(math.log2(count * 4 / 3)))
    return preamble(3, lg_array, _COMPACT, 0, _SET) + struct.pack("<i", count) + coupons


def from_bytes(data: bytes) -> Sketch:
    words, version, family, lg_k, _, flags, _, mode = _PREAMBLE.unpack_from(data.ljust(_PREAMBLE.size, b"\0"))
    body = data[4 * words :]
    if (version, family) == (_VERSION, _FAMILY) and lg_k in LG_K_RANGE:
        if mode % 4 in (_LIST, _SET) and len(body) % 4 == 0:
            coupons = np.frombuffer(body, "<u4")
            return Sketch(lg_k, coupons[coupons > 0])
        if mode == _BYTE_FOR_A_REGISTER | _REGISTERS and len(body) == 2**lg_k:
            running_estimate = 0 if flags & _MERGED else _TOTALS.unpack_from(data, _PREAMBLE.size)[0]
            return _of_registers(lg_k, np.frombuffer(body, np.uint8), running_estimate)
    raise IllegalArgumentException("[HLL_INVALID_INPUT_SKETCH_BUFFER] These bytes are not from hll_sketch_agg.")
