"""The random numbers that Spark draws for a seed, so that an exercise's expected output holds.

Its generator is a 64-bit xorshift. A step is linear over bits, so a jump of any length is a table lookup for each
byte of the state, and a run of states can be doubled at once.
"""

from __future__ import annotations

from functools import cache

import numpy as np

_WORD = 0xFFFFFFFF


def _murmur(data: bytes, state: int) -> int:
    """MurmurHash3 of whole 32-bit words."""

    def rotated(word: int, bits: int) -> int:
        return ((word << bits) | (word >> (32 - bits))) & _WORD

    for start in range(0, len(data), 4):
        word = int.from_bytes(data[start : start + 4], "little")
        state ^= (rotated((word * 0xCC9E2D51) & _WORD, 15) * 0x1B873593) & _WORD
        state = (rotated(state, 13) * 5 + 0xE6546B64) & _WORD
    state ^= len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = ((state ^ (state >> shift)) * factor) & _WORD
    return state


def _jumped(states: np.ndarray, power: int) -> np.ndarray:
    """Each state, 2 ** power steps on."""
    table = _table(power)
    state_bytes = states.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.bitwise_xor.reduce([table[place][state_bytes[:, place]] for place in range(8)])


@cache
def _table(power: int) -> np.ndarray:
    """For each place and value of a byte, where the state that has only that byte is after 2 ** power steps."""
    if power:
        return _jumped(_table(power - 1).ravel(), power - 1).reshape(8, 256)
    states = np.arange(256, dtype=np.uint64) << np.arange(0, 64, 8, dtype=np.uint64)[:, None]
    states ^= states << 21
    states ^= states >> 35
    return states ^ (states << 4)


class XorShift:
    def __init__(self, seed: int) -> None:
        data = (seed % 2**64).to_bytes(8, "big")
        low = _murmur(data, 0x3C074A61)
        self._state = np.array([(_murmur(data, low) << 32) | low], np.uint64)
        self._normals = np.empty(0)

    def _next_states(self, steps: int) -> np.ndarray:
        states = _jumped(self._state, 0)
        power = 0
        while len(states) < steps:
            states = np.concatenate([states, _jumped(states[: steps - len(states)], power)])
            power += 1
        if steps:
            self._state = states[-1:]
        return states[:steps]

    def integers(self, size: int) -> np.ndarray:
        """Of 32 bits, with a sign."""
        return self._next_states(size).astype(np.int32)

    def random(self, size: int) -> np.ndarray:
        """Each double takes two steps: 26 bits from the first, and 27 from the second."""
        states = self._next_states(2 * size)
        high_bits = states[::2] & (2**26 - 1)
        low_bits = states[1::2] & (2**27 - 1)
        return ((high_bits << 27) + low_bits) / 2**53

    def standard_normal(self, size: int) -> np.ndarray:
        """By the polar method, which gives two for each point that falls within the unit circle."""
        while len(self._normals) < size:
            points = 2 * self.random(2 * size).reshape(-1, 2) - 1
            squares = (points**2).sum(axis=1, keepdims=True)
            inside = (squares[:, 0] > 0) & (squares[:, 0] < 1)
            pairs = points[inside] * np.sqrt(-2 * np.log(squares[inside]) / squares[inside])
            self._normals = np.concatenate([self._normals, pairs.ravel()])
        drawn, self._normals = self._normals[:size], self._normals[size:]
        return drawn
