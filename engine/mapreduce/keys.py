"""Hadoop's rules for a line's key, and for the fields of it by which keys are partitioned and sorted."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.core.errors import InputError

Line = tuple[bytes, bytes]  # its key, and the rest, which starts with the separator if there is any
_FIELDS = re.compile(r"-k([1-9]\d*)(?:\.([1-9]\d*))?([nr]*)(?:,([1-9]\d*)(?:\.(\d+))?([nr]*))?")
_NUMBER = re.compile(rb"-?(\d+\.?\d*|\.\d+)")
_INVERTED = bytes(range(255, -1, -1))


class Cut(NamedTuple):
    """A key is a line's first so many fields, or all of it if there are no more."""

    separator: bytes
    fields: int
    joiner: bytes = b"\t"

    def __call__(self, line: bytes) -> Line:
        if len(parts := line.split(self.separator, self.fields)) <= self.fields:
            return line, b""
        return self.separator.join(parts[:-1]), self.joiner + parts[-1]


class Span(NamedTuple):
    """One of `sort`'s options, such as `-k2,2nr` or `-k1.3,1.5`."""

    first: int
    first_character: int
    last: int | None
    last_character: int  # 0 for the end
    flags: str

    def of(self, fields: Sequence[bytes], separator: bytes) -> bytes:
        chosen = list(fields[self.first - 1 : self.last])
        if self.last_character and len(fields) >= (self.last or 0) and chosen:
            chosen[-1] = chosen[-1][: self.last_character]
        return separator.join(chosen)[self.first_character - 1 :]


def spans(options: str) -> list[Span]:
    words = re.sub(r"-k\s+", "-k", options).split()
    everywhere = "".join(word[1:] for word in words if re.fullmatch("-[nr]+", word))
    found = []
    for word in words:
        if match := _FIELDS.fullmatch(word):
            first, start, flags, last, end, more = match.groups()
            found.append(
                Span(
                    int(first),
                    int(start or 1),
                    int(last) if last else None,
                    int(end or 0),
                    flags + (more or "") or everywhere,
                )
            )
        elif not re.fullmatch("-[nr]+", word):
            raise InputError(f"{word!r} is no option for key fields. They are like -k1,1 or -k2,2nr.")
    return found or [Span(1, 1, None, 0, everywhere)]


def partition(chosen: list[Span] | None, separator: bytes, line: Line) -> int:
    if chosen is None:
        return zlib.crc32(line[0])
    return zlib.crc32(b"\0".join(span.of(line[0].split(separator), separator) for span in chosen))


def order(chosen: list[Span], separator: bytes, line: Line) -> tuple[Any, ...]:
    """As with `sort`, ties go by the whole line."""
    fields = line[0].split(separator)
    return *(_sortable(span.of(fields, separator), span.flags) for span in chosen), line


def _sortable(text: bytes, flags: str) -> Any:
    if "n" in flags:
        digits = found[0] if (found := _NUMBER.match(text.lstrip())) else b"0"
        number = float(digits) if b"." in digits else int(digits)
        return -number if "r" in flags else number
    return (*text.translate(_INVERTED), 256) if "r" in flags else text  # so that a longer text comes before its start
