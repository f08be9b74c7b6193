"""The compressions that Python's own library lacks: Zstandard, LZ4, Snappy and zlib as a file.

Hadoop, and so Spark, writes LZ4 and Snappy in blocks of its own. Their own tools write frames. Both are read.
"""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from engine.core.units import KB

CODECS = {".zst": "zstd", ".lz4": "lz4", ".snappy": "snappy", ".deflate": "deflate"}
_PIECE = 128 * KB  # Hadoop reads no block of over 256 KB
_LENGTH = struct.Struct(">I")
_LZ4_FRAME, _SNAPPY_FRAME = b"\x04\x22\x4d\x18", b"\xff\x06\x00\x00"


def opened(file: IO[bytes], mode: str, codec: str, url: str) -> IO[bytes]:
    if "r" in mode:
        return io.BufferedReader(_Reader(file, codec, url), _PIECE)
    return io.BufferedWriter(_Writer(file, codec), _PIECE)


def _pieces(file: IO[bytes], codec: str) -> Iterator[bytes]:
    first_bytes = file.read(4)
    file.seek(0)
    if codec == "deflate":
        return _inflated(file)
    if codec == "zstd" or first_bytes == _LZ4_FRAME:
        import pyarrow as pa  # slow to import

        return iter(partial(pa.CompressedInputStream(pa.PythonFile(_KeptOpen(file), "r"), codec).read, _PIECE), b"")
    return _snappy_frames(file) if first_bytes == _SNAPPY_FRAME else _hadoop_blocks(file, codec)


def _inflated(file: IO[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(_PIECE)
        piece = inflater.decompress(data, _PIECE)
        if not data and not piece and not inflater.eof:
            raise OSError("it ends too soon")
        yield piece


def _snappy_frames(file: IO[bytes]) -> Iterator[bytes]:
    """Each is a byte for its kind, three for its length, and at most 64 KB of text."""
    import cramjam

    identifier = file.read(10)
    while header := file.read(4):
        yield bytes(cramjam.snappy.decompress(identifier + header + file.read(int.from_bytes(header[1:], "little"))))


def _hadoop_blocks(file: IO[bytes], codec: str) -> Iterator[bytes]:
    """A block is its length, and then compressed parts, each after its own length, until that is reached."""
    import cramjam

    while header := file.read(_LENGTH.size):
        (left,) = _LENGTH.unpack(header)
        while left > 0:
            data = file.read(*_LENGTH.unpack(file.read(_LENGTH.size)))
            if codec == "snappy":
                part = bytes(cramjam.snappy.decompress_raw(data))
            else:  # LZ4 makes nothing more than 255 times smaller
                room = bytearray(min(left, 255 * len(data)))
                part = bytes(room[: cramjam.lz4.decompress_block_into(data, room, len(room))])
            left -= len(part) or left
            yield part


class _KeptOpen:
    """Arrow closes the file that it reads, which here may be read again."""

    closed = False

    def __init__(self, file: IO[bytes]) -> None:
        self.read = file.read

    def close(self) -> None:
        pass


class _Reader(io.RawIOBase):
    def __init__(self, file: IO[bytes], codec: str, url: str) -> None:
        self._file = file
        self._codec = codec
        self._url = url
        self._restart()

    def _restart(self) -> None:
        self._file.seek(0)
        self._pieces = filter(None, _pieces(self._file, self._codec))
        self._unread = memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        import cramjam

        try:
            self._unread = self._unread or memoryview(next(self._pieces, b""))
        except (cramjam.DecompressionError, struct.error, zlib.error, OSError) as error:
            raise OSError(f"{self._url} cannot be read as {self._codec}: {error}") from None
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        self._position += count
        return count

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Going back starts again, as in a gzip file."""
        if whence == io.SEEK_END:
            raise io.UnsupportedOperation("The end of a compressed file is not known.")
        target = offset + self._position if whence == io.SEEK_CUR else offset
        if target < self._position:
            self._restart()
        while self._position < target and self.read(min(_PIECE, target - self._position)):
            pass
        return self._position

    def close(self) -> None:
        self._file.close()
        super().close()


class _Writer(io.RawIOBase):
    def __init__(self, file: IO[bytes], codec: str) -> None:
        self._file = file
        self._codec = codec
        self._deflater = zlib.compressobj() if codec == "deflate" else None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        import cramjam

        piece = bytes(data[:_PIECE])
        if self._deflater:
            self._file.write(self._deflater.compress(piece))
        elif self._codec == "zstd":  # frames may follow one another
            self._file.write(cramjam.zstd.compress(piece, level=3))
        else:
            is_snappy = self._codec == "snappy"
            block = (
                cramjam.snappy.compress_raw(piece) if is_snappy else cramjam.lz4.compress_block(piece, store_size=False)
            )
            self._file.write(_LENGTH.pack(len(piece)) + _LENGTH.pack(len(block)) + bytes(block))
        return len(piece)

    def close(self) -> None:
        if not self.closed:
            if self._deflater:
                self._file.write(self._deflater.flush())
            self._file.close()
        super().close()
