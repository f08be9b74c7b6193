"""Murmur3 and XXH64, for many values at once. Each value is a run of bytes, and has a seed of its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

# XXH64's five primes.
_P1, _P2, _P3 = np.uint64(0x9E3779B185EBCA87), np.uint64(0xC2B2AE3D27D4EB4F), np.uint64(0x165667B19E3779F9)
_P4, _P5 = np.uint64(0x85EBCA77C2B2AE63), np.uint64(0x27D4EB2F165667C5)
_STRIPE = 32  # bytes, which XXH64 takes in four lanes


class Runs(NamedTuple):
    """Value i is `data[starts[i]:starts[i] + lengths[i]]`."""

    data: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def words(self, kind: str, places: np.ndarray) -> np.ndarray:
        """The little-endian numbers that start at those bytes."""
        count = len(self.data) - np.dtype(kind).itemsize + 1
        return np.ndarray(count, f"<{kind}", self.data, strides=(1,))[places]

    def steps(self, size: int, after: int | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Go through the values `size` bytes at a time. Each step has the rows that are long enough, and their places.

        With `after`, it covers only the ends that steps of that larger size leave over.
        """
        left = self.lengths % after if after else self.lengths
        rows = np.flatnonzero(left >= size)
        ends = (self.starts + self.lengths)[rows]
        places = ends - left[rows]
        while len(rows):
            yield rows, places
            places = places + size
            goes_on = places + size <= ends
            if not goes_on.all():
                rows, places, ends = rows[goes_on], places[goes_on], ends[goes_on]


def _rotated(numbers: np.ndarray, bits: int) -> np.ndarray:
    return (numbers << bits) | (numbers >> (8 * numbers.itemsize - bits))


def murmur3(runs: Runs, seeds: np.ndarray) -> np.ndarray:
    """Spark's form of it, which takes each of the last one to three bytes as a whole signed word."""
    state = seeds.copy()
    for rows, places in runs.steps(4):
        state[rows] = _murmur_step(state[rows], runs.words("u4", places))
    for rows, places in runs.steps(1, after=4):
        state[rows] = _murmur_step(state[rows], runs.words("i1", places).astype(np.uint32))
    state ^= runs.lengths.astype(np.uint32)
    state = (state ^ (state >> 16)) * np.uint32(0x85EBCA6B)
    state = (state ^ (state >> 13)) * np.uint32(0xC2B2AE35)
    return state ^ (state >> 16)


def _murmur_step(state: np.ndarray, word: np.ndarray) -> np.ndarray:
    mixed = _rotated(word * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    return _rotated(state ^ mixed, 13) * np.uint32(5) + np.uint32(0xE6546B64)


def xxh64(runs: Runs, seeds: np.ndarray) -> np.ndarray:
    state = seeds + _P5
    is_long = runs.lengths >= _STRIPE
    if is_long.any():
        state = np.where(is_long, _stripes(runs, seeds), state)
    state += runs.lengths.astype(np.uint64)
    for rows, places in runs.steps(8, after=_STRIPE):
        mixed = state[rows] ^ _lane_step(np.uint64(0), runs.words("u8", places))
        state[rows] = _rotated(mixed, 27) * _P1 + _P4
    for rows, places in runs.steps(4, after=8):
        state[rows] = _rotated(state[rows] ^ (runs.words("u4", places) * _P1), 23) * _P2 + _P3
    for rows, places in runs.steps(1, after=4):
        state[rows] = _rotated(state[rows] ^ (runs.words("u1", places) * _P5), 11) * _P1
    state = (state ^ (state >> 33)) * _P2
    state = (state ^ (state >> 29)) * _P3
    return state ^ (state >> 32)


def _lane_step(lane: np.ndarray | np.uint64, word: np.ndarray) -> np.ndarray:
    return _rotated(lane + word * _P2, 31) * _P1


def _stripes(runs: Runs, seeds: np.ndarray) -> np.ndarray:
    lanes = [seeds + _P1 + _P2, seeds + _P2, seeds.copy(), seeds - _P1]
    for rows, places in runs.steps(_STRIPE):
        for number, lane in enumerate(lanes):
            lane[rows] = _lane_step(lane[rows], runs.words("u8", places + 8 * number))
    state = _rotated(lanes[0], 1) + _rotated(lanes[1], 7) + _rotated(lanes[2], 12) + _rotated(lanes[3], 18)
    for lane in lanes:
        state = (state ^ _lane_step(np.uint64(0), lane)) * _P1 + _P4
    return state
