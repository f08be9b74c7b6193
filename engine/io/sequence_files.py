"""Hadoop's SequenceFile, version 6: a header, and then pairs, with a marker now and then at which a split can start."""

import bz2
import gzip
import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import IO, Any, NamedTuple

from engine.core.errors import InputError
from engine.core.units import KB, MB
from engine.io import writables
from engine.io.filesystem import Split
from engine.io.writables import INT, PACKAGE, encode, encode_varint, read_exactly, read_number, read_text, read_varint
from engine.lineage.taskcontext import current_task

MAGIC = b"SEQ\x06"
_ESCAPE = INT.pack(-1)  # in the place of a record's length, it announces the marker
_BLOCK = 100 * KB
CODECS: dict[str, Any] = {
    f"{PACKAGE}compress.DefaultCodec": zlib,
    f"{PACKAGE}compress.DeflateCodec": zlib,
    f"{PACKAGE}compress.GzipCodec": gzip,
    f"{PACKAGE}compress.BZip2Codec": bz2,
}


def write(file: IO[bytes], classes: Iterable[str], pairs: Iterable[tuple[bytes, bytes]], codec: str | None) -> None:
    """Of keys and values that are already encoded. With a codec, they are compressed a block at a time."""
    marker = os.urandom(16)
    file.write(MAGIC + b"".join(encode("Text", PACKAGE + name) for name in classes))
    file.write((b"\1\1" + encode("Text", codec) if codec else b"\0\0") + INT.pack(0) + marker)
    for index, block in enumerate(_blocks(pairs)):
        if codec or index:
            file.write(_ESCAPE + marker)
        if codec:
            file.write(encode_varint(len(block)))
            for column in zip(*block):
                for data in (b"".join(encode_varint(len(item)) for item in column), b"".join(column)):
                    file.write(encode_varint(len(packed := CODECS[codec].compress(data))) + packed)
        else:
            file.write(b"".join(struct.pack(">ii", len(key + value), len(key)) + key + value for key, value in block))


def _blocks(pairs: Iterable[tuple[bytes, bytes]]) -> Iterator[list[tuple[bytes, bytes]]]:
    block, size = [], 0
    for pair in pairs:
        block.append(pair)
        if (size := size + 8 + len(pair[0]) + len(pair[1])) >= _BLOCK:
            yield block
            block, size = [], 0
    if block:
        yield block


class Header(NamedTuple):
    read_key: Callable[[IO[bytes]], Any]
    read_value: Callable[[IO[bytes]], Any]
    codec: Any
    in_blocks: bool
    marker: bytes


def _read_header(file: IO[bytes], name: str) -> Header:
    if file.read(len(MAGIC)) != MAGIC:
        raise InputError(f"{name} is not a SequenceFile, of which pickle files are one kind.")
    read_key, read_value = (writables.reader(read_text(file)) for _ in range(2))
    is_compressed, in_blocks = read_exactly(file, 2)
    if (codec := read_text(file) if is_compressed else "") and codec not in CODECS:
        raise InputError(f"{name} is compressed with {codec}. Kindling reads the default codec, gzip and bzip2.")
    for _ in range(2 * read_number(INT, file)):  # metadata
        read_text(file)
    return Header(read_key, read_value, CODECS.get(codec), bool(in_blocks), read_exactly(file, 16))


def read(split: Split) -> Iterator[tuple[Any, Any]]:
    """The pairs that follow each marker that starts within the split. The first split also has those before any."""
    try:
        with split.file.filesystem.open(split.file.path) as file:
            header = _read_header(file, split.file.url)
            if split.start:
                _seek_marker(file, max(split.start, file.tell()), _ESCAPE + header.marker)
            start = file.tell()
            yield from _pairs(file, header, split.end)
            current_task().metrics["input_bytes"] += file.tell() - start
    except (EOFError, zlib.error, struct.error) as error:
        raise InputError(f"{split.file.url} is damaged: {error}.") from None


def _seek_marker(file: IO[bytes], position: int, marker: bytes) -> None:
    file.seek(position)
    while (found := (window := file.read(1 * MB)).find(marker)) < 0 and len(window) == 1 * MB:
        file.seek(position := position + len(window) - len(marker))
    file.seek(position + (len(window) if found < 0 else found))


def _pairs(file: IO[bytes], header: Header, end: int) -> Iterator[tuple[Any, Any]]:
    while length := file.read(INT.size):
        if length != _ESCAPE:
            key_size = read_number(INT, file)
            key, value = read_exactly(file, key_size), read_exactly(file, INT.unpack(length)[0] - key_size)
            value = header.codec.decompress(value) if header.codec else value
            yield header.read_key(BytesIO(key)), header.read_value(BytesIO(value))
        elif file.tell() - INT.size >= end:
            return
        elif read_exactly(file, 16) != header.marker:
            raise EOFError("a marker is wrong")
        elif header.in_blocks:
            count = read_varint(file)
            _, keys, _, values = (
                BytesIO(header.codec.decompress(read_exactly(file, read_varint(file)))) for _ in range(4)
            )
            yield from ((header.read_key(keys), header.read_value(values)) for _ in range(count))
