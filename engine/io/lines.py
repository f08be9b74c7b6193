"""Reading the lines of one split of a text file.

A split has the lines that start after its first byte and no later than its end, so every line is in exactly one.
"""

import codecs
import re
import sys
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import IO, Any

from engine.core.units import KB, MB
from engine.io.filesystem import Split
from engine.lineage.taskcontext import current_task

FIRST_BLOCK = 16 * KB  # small, since `take` may want no more
_LINE_END = re.compile(rb"\r\n|\r|\n")


def _next_line_start(file: IO[bytes], position: int, line_end: re.Pattern[bytes], overlap: int) -> int:
    """The start of the first line that begins after `position`, or the end of the file.

    The last `overlap` bytes of each read are searched again, since a line end may lie across two reads.
    """
    file.seek(position)
    text = b""
    while more := file.read(8 * KB):
        position += max(0, len(text) - overlap)
        text = text[-overlap:] + more
        found = line_end.search(text)
        if found and found.end() < len(text):  # a final \r may be half of \r\n
            return position + found.end()
    return position + len(text)


def line_range(file: IO[bytes], split: Split, delimiter: bytes | None = None) -> tuple[int, int]:
    """Where the split's own lines start and end in the file."""
    if split.file.compression:
        return 0, sys.maxsize
    line_end = re.compile(re.escape(delimiter)) if delimiter else _LINE_END
    overlap = len(delimiter or b"\r\n")
    start = _next_line_start(file, split.start, line_end, overlap) if split.start else 0
    end = _next_line_start(file, split.end, line_end, overlap)
    return start, max(start, end)


def line_blocks(split: Split, delimiter: bytes | None = None, largest: int = 1 * MB) -> Iterator[bytes]:
    """The split's bytes, in blocks of whole lines. They start small, and grow to about `largest` bytes."""
    metrics = current_task().metrics
    with split.file.open() as file:
        position, end = line_range(file, split, delimiter)
        file.seek(position)
        block_size = FIRST_BLOCK
        unfinished: list[bytes] = []  # the start of a line whose end has not been read yet
        while block := file.read(min(block_size, end - position)):
            starts_the_file = position == 0
            position += len(block)
            metrics["input_bytes"] += len(block)
            block_size = min(8 * block_size, largest)
            if starts_the_file:
                block = block.removeprefix(codecs.BOM_UTF8)

            lines_end = _end_of_last_line(block, delimiter)
            if lines_end:
                yield b"".join([*unfinished, memoryview(block)[:lines_end]])
                unfinished = []
            unfinished.append(block[lines_end:])
        if last_line := b"".join(unfinished):
            yield last_line


def _end_of_last_line(block: bytes, delimiter: bytes | None) -> int:
    """The position after the block's last line end, or 0 if it has none."""
    if delimiter:
        return len(block) - len(block.split(delimiter)[-1])
    position = block.rfind(b"\n")
    if position < 0:
        position = block.rfind(b"\r", 0, -1)  # a final \r may be half of \r\n
    return position + 1


def read_lines(as_text: bool, delimiter: bytes | None, split: Split) -> Iterator[Any]:
    """The split's lines, without their ends, as `str` or as `bytes`."""
    return chain.from_iterable(_split_block(block, as_text, delimiter) for block in line_blocks(split, delimiter))


def _split_block(block: bytes, as_text: bool, delimiter: bytes | None) -> list[str] | list[bytes]:
    if not delimiter and b"\r" in block:
        block = _LINE_END.sub(b"\n", block)
    separator = delimiter or b"\n"
    lines = block.decode(errors="replace").split(separator.decode()) if as_text else block.split(separator)
    if not lines[-1]:  # nothing follows the last line end
        lines.pop()
    current_task().metrics["input_records"] += len(lines)
    return lines


def read_lines_with_offsets(delimiter: bytes | None, split: Split) -> Iterator[tuple[int, str]]:
    """Each line with the place in the file where it starts."""
    with split.file.open() as file:
        offset, _ = line_range(file, split, delimiter)
        file.seek(0)
        has_byte_order_mark = offset == 0 and file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
    # The blocks lack the mark, but it counts as part of the first line.
    position = len(codecs.BOM_UTF8) if has_byte_order_mark else offset
    line_end = re.escape(delimiter) if delimiter else _LINE_END.pattern
    splitter = re.compile(b"(" + line_end + b")")  # with a group, `split` gives the line ends too
    for block in line_blocks(split, delimiter):
        pieces = splitter.split(block)
        for line, ending in zip_longest(pieces[::2], pieces[1::2], fillvalue=b""):
            if line or ending:
                yield offset, line.decode(errors="replace")
                position += len(line) + len(ending)
                offset = position
