"""Hadoop's SequenceFile, version 6: a header, and then pairs, with a marker now and then at which a split can start."""

import bz2
import gzip
import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from types import ModuleType
from typing import IO, Any, NamedTuple

from engine.core.errors import InputError
from engine.core.units import KB, MB
from engine.io import writables
from engine.io.filesystem import Split
from engine.io.writables import INT, PACKAGE, encode, encode_varint, read_exactly, read_number, read_text, read_varint
from engine.lineage.taskcontext import current_task

MAGIC = b"SEQ\x06"
_MARKER_SIZE = 16  # random bytes, which the header gives
_ESCAPE = INT.pack(-1)  # in the place of a record's length, it announces the marker
_RECORD_HEADER = struct.Struct(">ii")  # the length of the key and value together, and that of the key
_BLOCK_SIZE = 100 * KB  # between markers
_SEARCH_WINDOW = 1 * MB
CODECS: dict[str, ModuleType] = {
    f"{PACKAGE}compress.DefaultCodec": zlib,
    f"{PACKAGE}compress.DeflateCodec": zlib,
    f"{PACKAGE}compress.GzipCodec": gzip,
    f"{PACKAGE}compress.BZip2Codec": bz2,
}
EncodedPair = tuple[bytes, bytes]


def write(file: IO[bytes], classes: Iterable[str], pairs: Iterable[EncodedPair], codec: str | None) -> None:
    """`classes` are the Writables of the keys and the values. With a codec, pairs are compressed a block at a time."""
    marker = os.urandom(_MARKER_SIZE)
    _write_header(file, classes, codec, marker)
    for index, block in enumerate(_blocks(pairs)):
        if codec:
            file.write(_ESCAPE + marker)
            _write_compressed_block(file, block, CODECS[codec])
        else:
            if index > 0:
                file.write(_ESCAPE + marker)
            _write_records(file, block)


def _write_header(file: IO[bytes], classes: Iterable[str], codec: str | None, marker: bytes) -> None:
    file.write(MAGIC)
    for name in classes:
        file.write(encode("Text", PACKAGE + name))
    is_compressed = in_blocks = bool(codec)
    file.write(bytes([is_compressed, in_blocks]))
    if codec:
        file.write(encode("Text", codec))
    file.write(INT.pack(0))  # the number of entries of metadata
    file.write(marker)


def _blocks(pairs: Iterable[EncodedPair]) -> Iterator[list[EncodedPair]]:
    block = []
    size = 0
    for pair in pairs:
        block.append(pair)
        size += _RECORD_HEADER.size + len(pair[0]) + len(pair[1])
        if size >= _BLOCK_SIZE:
            yield block
            block = []
            size = 0
    if block:
        yield block


def _write_records(file: IO[bytes], block: list[EncodedPair]) -> None:
    records = (_RECORD_HEADER.pack(len(key) + len(value), len(key)) + key + value for key, value in block)
    file.write(b"".join(records))


def _write_compressed_block(file: IO[bytes], block: list[EncodedPair], codec: ModuleType) -> None:
    """The number of pairs, and then four compressed buffers: the keys' lengths, the keys, and the same for values."""
    file.write(encode_varint(len(block)))
    keys, values = zip(*block)
    for column in (keys, values):
        lengths = b"".join(encode_varint(len(item)) for item in column)
        for buffer in (lengths, b"".join(column)):
            compressed = codec.compress(buffer)
            file.write(encode_varint(len(compressed)) + compressed)


class Header(NamedTuple):
    read_key: Callable[[IO[bytes]], Any]
    read_value: Callable[[IO[bytes]], Any]
    codec: ModuleType | None
    in_blocks: bool  # if not, the codec compresses each value by itself
    marker: bytes


def read(split: Split) -> Iterator[tuple[Any, Any]]:
    """The pairs that follow each marker that starts within the split. The first split also has those before any."""
    try:
        with split.file.filesystem.open(split.file.path) as file:
            header = _read_header(file, split.file.url)
            if split.start:
                _seek_marker(file, max(split.start, file.tell()), _ESCAPE + header.marker)
            start = file.tell()
            yield from _read_pairs(file, header, split.end)
            current_task().metrics["input_bytes"] += file.tell() - start
    except (EOFError, zlib.error, struct.error) as error:
        raise InputError(f"{split.file.url} is damaged: {error}.") from None


def _read_header(file: IO[bytes], name: str) -> Header:
    if file.read(len(MAGIC)) != MAGIC:
        raise InputError(f"{name} is not a SequenceFile, of which pickle files are one kind.")
    read_key = writables.reader(read_text(file))
    read_value = writables.reader(read_text(file))
    is_compressed, in_blocks = read_exactly(file, 2)
    codec = read_text(file) if is_compressed else ""
    if codec and codec not in CODECS:
        raise InputError(f"{name} is compressed with {codec}. Kindling reads the default codec, gzip and bzip2.")
    metadata_entries = read_number(INT, file)
    for _ in range(2 * metadata_entries):  # each is a name and a value, and none is needed
        read_text(file)
    marker = read_exactly(file, _MARKER_SIZE)
    return Header(read_key, read_value, CODECS.get(codec), bool(in_blocks), marker)


def _seek_marker(file: IO[bytes], position: int, marker: bytes) -> None:
    """Move to the first marker from `position` on, or to the end of the file."""
    while True:
        file.seek(position)
        window = file.read(_SEARCH_WINDOW)
        found = window.find(marker)
        if found >= 0:
            file.seek(position + found)
            return
        if len(window) < _SEARCH_WINDOW:
            return
        position += len(window) - len(marker)  # a marker may lie across two windows


def _read_pairs(file: IO[bytes], header: Header, end: int) -> Iterator[tuple[Any, Any]]:
    """Read until a marker starts at or after `end`, which is where the next split begins."""
    while length_field := file.read(INT.size):
        if length_field != _ESCAPE:
            yield _read_record(file, header, length_field)
            continue
        if file.tell() - len(_ESCAPE) >= end:
            return
        if read_exactly(file, _MARKER_SIZE) != header.marker:
            raise EOFError("a marker is wrong")
        if header.in_blocks:
            yield from _read_compressed_block(file, header)


def _read_record(file: IO[bytes], header: Header, length_field: bytes) -> tuple[Any, Any]:
    key_size = read_number(INT, file)
    (record_size,) = INT.unpack(length_field)
    key = read_exactly(file, key_size)
    value = read_exactly(file, record_size - key_size)
    if header.codec:
        value = header.codec.decompress(value)
    return header.read_key(BytesIO(key)), header.read_value(BytesIO(value))


def _read_compressed_block(file: IO[bytes], header: Header) -> Iterator[tuple[Any, Any]]:
    if header.codec is None:
        raise EOFError("it has compressed blocks, but names no codec")
    count = read_varint(file)
    buffers = []
    for _ in range(4):
        compressed = read_exactly(file, read_varint(file))
        buffers.append(BytesIO(header.codec.decompress(compressed)))
    _key_lengths, keys, _value_lengths, values = buffers  # each Writable's reader finds its own end
    for _ in range(count):
        yield header.read_key(keys), header.read_value(values)
