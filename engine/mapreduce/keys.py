"""Hadoop's rules for a line's key, and for the fields of it by which keys are partitioned and sorted."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.core.errors import InputError

Line = tuple[bytes, bytes]  # its key, and the rest, which starts with the separator if there is any

_KEY_OPTION = re.compile(
    r"""
    -k (?P<first>[1-9]\d*) (?:\.(?P<first_character>[1-9]\d*))? (?P<first_flags>[nr]*)
    (?:, (?P<last>[1-9]\d*) (?:\.(?P<last_character>\d+))? (?P<last_flags>[nr]*) )?
    """,
    re.VERBOSE,
)
_FLAGS_OPTION = re.compile(r"-[nr]+")
_NUMBER = re.compile(rb"-?(\d+\.?\d*|\.\d+)")
_INVERTED_BYTES = bytes(range(255, -1, -1))


class LineSplitter(NamedTuple):
    """Splits a line after its key, which is its first so many fields, or all of it if there are no more."""

    separator: bytes
    key_fields: int
    joiner: bytes = b"\t"  # it replaces the separator after the key

    def __call__(self, line: bytes) -> Line:
        parts = line.split(self.separator, self.key_fields)
        if len(parts) <= self.key_fields:
            return line, b""
        return self.separator.join(parts[:-1]), self.joiner + parts[-1]


class KeySpan(NamedTuple):
    """A part of a key, from an option like those of Unix `sort`: `-k2,2nr` or `-k1.3,1.5`. Counting starts at 1."""

    first: int  # field
    first_character: int
    last: int | None  # field; None for the end of the key
    last_character: int  # 0 for the end of the field
    flags: str  # "n" to compare as numbers, and "r" to reverse the order

    def extract(self, fields: Sequence[bytes], separator: bytes) -> bytes:
        chosen = list(fields[self.first - 1 : self.last])
        has_last_field = len(fields) >= (self.last or 0)
        if self.last_character and has_last_field and chosen:
            chosen[-1] = chosen[-1][: self.last_character]
        return separator.join(chosen)[self.first_character - 1 :]


def parse_spans(options: str) -> list[KeySpan]:
    """The spans that some options name, or else the whole key. `-n` and `-r` apply to those with no flags."""
    words = re.sub(r"-k\s+", "-k", options).split()
    default_flags = "".join(word[1:] for word in words if _FLAGS_OPTION.fullmatch(word))
    spans = []
    for word in words:
        if _FLAGS_OPTION.fullmatch(word):
            continue
        match = _KEY_OPTION.fullmatch(word)
        if not match:
            raise InputError(f"{word!r} is no option for key fields. They are like -k1,1 or -k2,2nr.")
        own_flags = match["first_flags"] + (match["last_flags"] or "")
        spans.append(
            KeySpan(
                first=int(match["first"]),
                first_character=int(match["first_character"] or 1),
                last=int(match["last"]) if match["last"] else None,
                last_character=int(match["last_character"] or 0),
                flags=own_flags or default_flags,
            )
        )
    return spans or [KeySpan(first=1, first_character=1, last=None, last_character=0, flags=default_flags)]


def partition_hash(spans: list[KeySpan] | None, separator: bytes, line: Line) -> int:
    """The hash that chooses a line's reducer: of those spans of its key, or of the whole key."""
    key, _ = line
    if spans is None:
        return zlib.crc32(key)
    fields = key.split(separator)
    return zlib.crc32(b"\0".join(span.extract(fields, separator) for span in spans))


def sort_key(spans: list[KeySpan], separator: bytes, line: Line) -> tuple[Any, ...]:
    """Lines are ordered by each span in turn. As with `sort`, ties go by the whole line."""
    key, _ = line
    fields = key.split(separator)
    return *(_sortable(span.extract(fields, separator), span.flags) for span in spans), line


def _sortable(text: bytes, flags: str) -> float | bytes | tuple[int, ...]:
    is_reversed = "r" in flags
    if "n" in flags:
        match = _NUMBER.match(text.lstrip())
        digits = match[0] if match else b"0"
        number = float(digits) if b"." in digits else int(digits)
        return -number if is_reversed else number
    if is_reversed:
        # The last item is above every byte, so that a text comes before any that it starts with.
        return (*text.translate(_INVERTED_BYTES), 256)
    return text
