"""Kernels that work on the bytes of a whole column of text.

Arrow keeps the UTF-8 of all the texts end to end, with their offsets: text i is `data[offsets[i]:offsets[i + 1]]`.
"""

from __future__ import annotations

import re
from itertools import compress, pairwise

import numpy as np
import pyarrow as pa

from engine.sql.builtins.kernels import validity_of


def bytes_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, 4 * texts.offset)
    data = np.frombuffer(data_buffer or b"", np.uint8)
    return data[offsets[0] : offsets[-1]], offsets - offsets[0]


def _texts_of(data: np.ndarray, offsets: np.ndarray, validity: pa.Buffer | None = None) -> pa.Array:
    buffers = [validity, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def _looked_up(data: np.ndarray, table: bytes) -> np.ndarray:
    """Each byte's entry in a table of 256. This is several times as fast as indexing an array."""
    return np.frombuffer(data.tobytes().translate(table), np.uint8)


def _without(data: np.ndarray, members: bytes) -> np.ndarray:
    return np.frombuffer(data.tobytes().translate(None, bytes(compress(range(256), members))), np.uint8)


def _after(flags: np.ndarray, offsets: np.ndarray, at_start: bool) -> np.ndarray:
    """For each byte, the flag of the one before it. A text's first byte has `at_start`."""
    shifted = np.empty(len(flags) + 1, bool)
    shifted[1:] = flags
    shifted[offsets] = at_start
    return shifted[:-1]


def capitalize_words(texts: pa.Array) -> pa.Array:
    """For ASCII only."""
    data, offsets = bytes_of(texts)
    lower = np.frombuffer(data.tobytes().lower(), np.uint8)
    starts_word = _after(data == ord(" "), offsets, at_start=True)
    is_letter = (lower >= ord("a")) & (lower <= ord("z"))
    capitalized = lower - (starts_word & is_letter) * np.uint8(ord("a") - ord("A"))
    return _texts_of(capitalized, offsets, validity_of(texts))


def delete_class(members: bytes, texts: pa.Array) -> pa.Array:
    """Delete the bytes that have a 1 in the table `members`."""
    data, offsets = bytes_of(texts)
    is_member = _looked_up(data, members).view(bool)
    deleted_before = np.searchsorted(np.flatnonzero(is_member), offsets)
    return _texts_of(_without(data, members), offsets - deleted_before, validity_of(texts))


def translate_bytes(table: bytes, texts: pa.Array) -> pa.Array:
    """Replace each byte with its entry in a table of 256."""
    data, offsets = bytes_of(texts)
    return _texts_of(_looked_up(data, table), offsets, validity_of(texts))


def split_at_class(members: bytes, by_runs: bool, texts: pa.Array) -> pa.Array:
    """Split at each character whose bytes have a 1 in the table `members`, or else at each run of them."""
    data, offsets = bytes_of(texts)
    is_member = _looked_up(data, members).view(bool)
    # A separator goes on to the end of its run or of its character, whose later bytes UTF-8 marks.
    continues = _after(is_member, offsets, at_start=False) if by_runs else data >> 6 == 0b10
    deleted = np.flatnonzero(is_member)
    separators = np.flatnonzero(~continues[deleted])  # as indexes into `deleted`

    # A piece starts at each text's start and at each separator. These are their places once the separators are gone.
    text_starts = offsets - np.searchsorted(deleted, offsets)
    separator_starts = deleted[separators] - separators
    separators_before = np.searchsorted(deleted[separators], offsets)
    pieces = _texts_of(_without(data, members), np.insert(separator_starts, separators_before, text_starts))

    first_pieces = (separators_before + np.arange(len(offsets))).astype(np.int32)
    buffers = [validity_of(texts), pa.py_buffer(first_pieces)]
    return pa.Array.from_buffers(pa.list_(pa.string()), len(texts), buffers, children=[pieces])


def trim(name: str, characters: str, texts: pa.Array) -> pa.Array:
    """`name` is trim, ltrim or rtrim."""
    import pyarrow.compute as pc  # slow to import

    family = "ascii" if characters.isascii() else "utf8"  # no byte of another character is in ASCII
    return pc.call_function(f"{family}_{name}", [texts], pc.TrimOptions(characters))


def reverse(texts: pa.Array) -> pa.Array:
    """DuckDB would keep an accent after its letter, and Spark does not."""
    import pyarrow.compute as pc  # slow to import

    return pc.utf8_reverse(texts)


def join(arrays: pa.Array, separators: pa.Array) -> pa.Array:
    import pyarrow.compute as pc  # slow to import

    return pc.binary_join(arrays, separators)


def replace_class(members: bytes, by_runs: bool, texts: pa.Array, replacements: pa.Array) -> pa.Array:
    return join(split_at_class(members, by_runs, texts), replacements)


def _places_of(part: bytes, data: np.ndarray) -> np.ndarray:
    places = np.flatnonzero(data == part[0])
    places = places[places + len(part) <= len(data)]
    for distance in range(1, len(part)):
        places = places[data[places + distance] == part[distance]]
    return places


def outer_parts(separator: bytes, count: int, texts: pa.Array) -> pa.Array:
    """What comes before the separator's `count`th place or, counting back from -1, after it."""
    data, offsets = bytes_of(texts)
    starts, ends = offsets[:-1], offsets[1:]
    last_places = ends - len(separator)  # any later, and it would reach into the next text
    places = np.concatenate([[-1], _places_of(separator, data), [len(data)]])  # the first and last are in no text
    if count > 0:
        chosen = places.take(np.searchsorted(places, starts) + count - 1, mode="clip")
        ends = np.where(chosen <= last_places, chosen, ends)
    else:
        chosen = places.take(np.searchsorted(places, last_places, "right") + count, mode="clip")
        starts = np.where(chosen >= starts, chosen + len(separator), starts)
    new_offsets = np.concatenate([[0], np.cumsum(ends - starts)])
    sources = np.arange(new_offsets[-1]) + np.repeat(starts - new_offsets[:-1], ends - starts)
    return _texts_of(data[sources], new_offsets, validity_of(texts))


class _Matches:
    """Where a pattern is first found in each of some texts."""

    latest: _Matches | None = None

    def __init__(self, pattern: str, texts: pa.Array) -> None:
        self.pattern = pattern
        self.texts = texts
        strings = [text or "" for text in texts.to_pylist()] if texts.null_count else texts.to_pylist()
        self._found = list(map(re.compile(pattern).search, strings))
        self._groups: dict[int, pa.Array] = {}

    def group(self, number: int) -> pa.Array:
        if number not in self._groups:
            parts = [(found and found[number]) or "" for found in self._found]
            whole = "".join(parts)
            sizes = map(len, parts if whole.isascii() else map(str.encode, parts))
            offsets = np.concatenate([[0], np.fromiter(sizes, np.int64, len(parts)).cumsum()])
            self._groups[number] = _texts_of(np.frombuffer(whole.encode(), np.uint8), offsets, validity_of(self.texts))
        return self._groups[number]


def extract_group(pattern: str, group: int, texts: pa.Array) -> pa.Array:
    """DuckDB makes all of a query's calls for one batch before it goes on, so the latest matches are kept."""
    matches = _Matches.latest
    if matches is None or matches.pattern != pattern or not matches.texts.equals(texts):
        matches = _Matches.latest = _Matches(pattern, texts)
    return matches.group(group)


def each_as_bytes(values: pa.Array) -> list[bytes]:
    """For a function of bytes that is written in C. A NULL's place holds anything."""
    data, offsets = bytes_of(values)
    whole = data.tobytes()
    return [whole[start:end] for start, end in pairwise(offsets.tolist())]


def hexadecimal_texts(digests: bytes, values: pa.Array) -> pa.Array:
    """`digests` has one digest for each of the values, all of one length."""
    data = np.frombuffer(digests.hex().encode(), np.uint8)
    offsets = np.linspace(0, len(data), len(values) + 1).round()
    return _texts_of(data, offsets, validity_of(values))


# Soundex's digit for each letter. H and W have none and are passed over; whatever else has none separates two digits.
_SOUNDS = {"BFPV": "1", "CGJKQSXZ": "2", "DT": "3", "L": "4", "MN": "5", "R": "6", "HW": "-"}
_SOUND_TABLE = bytes(
    ord(next((digit for letters, digit in _SOUNDS.items() if chr(byte) in letters), "0")) for byte in range(256)
)


def soundex_codes(texts: pa.Array) -> pa.Array:
    """For texts that start with an ASCII letter only."""
    data, offsets = bytes_of(texts)
    capitals = np.frombuffer(data.tobytes().upper() + b" ", np.uint8)  # a NULL at the end has a first byte too
    sounds = _looked_up(capitals, _SOUND_TABLE)
    is_first = np.zeros(len(capitals), bool)
    is_first[offsets] = True
    heard = np.flatnonzero(is_first | (sounds != ord("-")))
    is_new = sounds[heard[1:]] != sounds[heard[:-1]]
    counted = heard[1:][is_new & (sounds[heard[1:]] != ord("0")) & ~is_first[heard[1:]]]
    counted = np.append(counted, len(data))

    codes = np.empty((len(texts), 4), np.uint8)
    codes[:, 0] = capitals[offsets[:-1]]
    first_counted = np.searchsorted(counted, offsets[:-1])
    for digit in range(3):
        places = counted.take(first_counted + digit, mode="clip")
        codes[:, digit + 1] = np.where(places < offsets[1:], sounds[places], ord("0"))
    return _texts_of(codes.ravel(), np.arange(0, codes.size + 1, 4), validity_of(texts))
