"""Reading the lines of one split of a text file.

A split has the lines that start after its first byte and no later than its end, so every line is in exactly one.
"""

import codecs
import re
import sys
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from engine.core.units import KB, MB
from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task

_LINE_END = re.compile(rb"\r\n|\r|\n")


def _next_line_start(file: IO[bytes], position: int, line_end: re.Pattern[bytes], overlap: int) -> int:
    """The start of the first line that begins after `position`, or the end of the file."""
    file.seek(position)
    text = b""
    while more := file.read(8 * KB):
        position += max(0, len(text) - overlap)
        text = text[-overlap:] + more
        if (found := line_end.search(text)) and found.end() < len(text):  # a final \r may be half of \r\n
            return position + found.end()
    return position + len(text)


def line_range(file: IO[bytes], split: Split, delimiter: bytes | None = None) -> tuple[int, int]:
    """The bytes of the split's own lines."""
    if split.file.compression:
        return 0, sys.maxsize
    line_end = re.compile(re.escape(delimiter)) if delimiter else _LINE_END
    overlap = len(delimiter or b"\r\n")
    start = split.start and _next_line_start(file, split.start, line_end, overlap)
    return start, max(start, _next_line_start(file, split.end, line_end, overlap))


def line_blocks(split: Split, delimiter: bytes | None = None, largest: int = 1 * MB) -> Iterator[bytes]:
    """Whole lines, many at a time. The first block is small, since `take` may want no more."""
    metrics = current_task().metrics
    with split.file.open() as file:
        start, end = line_range(file, split, delimiter)
        file.seek(start)
        remaining, size = end - start, 16 * KB
        unfinished: list[bytes] = []
        while block := file.read(min(size, remaining)):
            metrics["input_bytes"] += len(block)
            if start == 0 and size == 16 * KB:
                remaining -= len(block) - len(block := block.removeprefix(codecs.BOM_UTF8))
            remaining, size = remaining - len(block), min(8 * size, largest)
            if whole := _end_of_last_line(block, delimiter):
                yield b"".join([*unfinished, memoryview(block)[:whole]])
                unfinished = []
            unfinished.append(block[whole:])
        if rest := b"".join(unfinished):
            yield rest


def _end_of_last_line(block: bytes, delimiter: bytes | None) -> int:
    if delimiter:
        return len(block) - len(block.split(delimiter)[-1])
    return block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1


def read_lines(as_text: bool, delimiter: bytes | None, split: Split) -> Iterator[Any]:
    return chain.from_iterable(_split_block(block, as_text, delimiter) for block in line_blocks(split, delimiter))


def _split_block(block: bytes, as_text: bool, delimiter: bytes | None) -> list[Any]:
    if not delimiter and b"\r" in block:
        block = _LINE_END.sub(b"\n", block)
    separator = delimiter or b"\n"
    lines: list[Any] = block.decode(errors="replace").split(separator.decode()) if as_text else block.split(separator)
    if not lines[-1]:
        lines.pop()
    current_task().metrics["input_records"] += len(lines)
    return lines


def read_lines_with_offsets(delimiter: bytes | None, split: Split) -> Iterator[tuple[int, str]]:
    """Each line with the place in the file where it starts."""
    with split.file.open() as file:
        position, _ = line_range(file, split, delimiter)
        file.seek(0)
        mark = len(codecs.BOM_UTF8) if position == 0 and file.read(3) == codecs.BOM_UTF8 else 0
    line_end = re.compile(b"(%b)" % (re.escape(delimiter) if delimiter else _LINE_END.pattern))
    for block in line_blocks(split, delimiter):
        pieces = line_end.split(block)
        for line, ending in zip(pieces[::2], [*pieces[1::2], b""]):
            if line or ending:
                yield position, line.decode(errors="replace")
                position, mark = position + mark + len(line) + len(ending), 0
