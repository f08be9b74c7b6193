"""Reading every text of a column at once, a character at a time, with NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from engine.sql.values.time_arrays import has_value

_PREFIX = 3  # so many letters tell the words of `Scanner.word` apart


class Scanner:
    """It has a position in each text, and each method moves them all on.

    `fits` says which texts have had all that was asked for. For the other texts the methods' results mean nothing.
    Arrow keeps the texts end to end, so a position may run into the next text. `expect_end` finds that out.
    """

    def __init__(self, texts: pa.Array, in_capitals: bool = False) -> None:
        _, offset_buffer, characters = texts.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, 4 * texts.offset).astype(np.intp)
        content = bytes(memoryview(characters or b"")[offsets[0] : offsets[-1]]) + b"\0"
        self._bytes = np.frombuffer(content.upper() if in_capitals else content, np.uint8)
        self._positions = offsets[:-1] - offsets[0]
        self._ends = offsets[1:] - offsets[0]
        self.fits = has_value(texts)

    def _peek(self, ahead: int = 0) -> np.ndarray:
        return self._bytes.take(self._positions + ahead if ahead else self._positions, mode="clip")

    def require(self, condition: np.ndarray | bool) -> None:
        self.fits &= condition

    def is_at_end(self) -> np.ndarray:
        return self._positions == self._ends

    def expect_end(self, allow_more: bool = False) -> None:
        self.require(self._positions <= self._ends if allow_more else self.is_at_end())

    def expect(self, literal: bytes) -> None:
        for byte in literal:
            self.fits &= self._peek() == byte
            self._positions += 1

    def skip(self, choices: bytes) -> np.ndarray:
        """Pass one character, where it is one of these. Return where it was."""
        found = _byte_set(choices).take(self._peek()) & (self._positions < self._ends)
        self._positions += found
        return found

    def skip_ending(self, ending: bytes) -> np.ndarray:
        """Pass the rest of the text, where it is just this. Return where it was."""
        found = self._ends - self._positions == len(ending)
        if found.any():
            for ahead, byte in enumerate(ending):
                found &= self._peek(ahead) == byte
            self._positions += len(ending) * found
        return found

    def number(self, fewest_digits: int, most_digits: int) -> np.ndarray:
        return self.digits(fewest_digits, most_digits)[0]

    def digits(self, fewest: int, most: int) -> tuple[np.ndarray, np.ndarray]:
        """The number that comes next, and how many digits it has."""
        start = self._positions.copy()
        value = np.zeros(len(start), np.int64)
        for place in range(most):
            digit = self._peek() - ord("0")  # a byte below "0" wraps round, and so is above 9 too
            is_digit = digit <= 9
            if place < fewest:
                self.fits &= is_digit
                value *= 10
                value += digit
                self._positions += 1
                continue
            is_digit &= self._positions < self._ends
            if not is_digit.any():
                break
            value = np.where(is_digit, value * 10 + digit, value)
            self._positions += is_digit
        return value, self._positions - start

    def word(self, words: Sequence[bytes]) -> np.ndarray:
        """The index of the word that comes next. The words must differ in their first three letters."""
        prefixes, indexes, letters, lengths = _word_table(tuple(words))
        prefix = np.zeros(len(self._positions), np.int32)
        for ahead in range(_PREFIX):
            prefix = prefix * 256 + self._peek(ahead)
        places = prefixes.searchsorted(prefix)
        self.fits &= prefixes.take(places, mode="clip") == prefix
        found = indexes.take(places, mode="clip")
        length = lengths.take(found)
        for ahead in range(_PREFIX, len(letters)):
            self.fits &= (length <= ahead) | (self._peek(ahead) == letters[ahead].take(found))
        self._positions += length
        return found


@cache
def _byte_set(members: bytes) -> np.ndarray:
    is_member = np.zeros(256, bool)
    is_member[list(members)] = True
    return is_member


@cache
def _word_table(words: tuple[bytes, ...]) -> tuple[np.ndarray, ...]:
    """The words' prefixes as sorted numbers, the index of each one's word, the letters at each place, the lengths."""
    prefixes = np.array([int.from_bytes(word[:_PREFIX]) for word in words], np.int32)
    lengths = np.array([len(word) for word in words])
    letters = np.array([list(word.ljust(lengths.max())) for word in words], np.uint8).T
    return np.sort(prefixes), np.argsort(prefixes), letters, lengths
