"""PySpark's pickle files: SequenceFiles whose values are Java's serialised arrays of pickled batches."""

import pickle
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import IO, Any

from engine.core.errors import InputError
from engine.io import sequence_files
from engine.io.filesystem import Split
from engine.io.writables import INT, encode, read_exactly, read_number
from engine.storage.records import pickled_batches

# Java's stream header and its descriptions of byte[][] and of byte[]. A later byte[] refers back to the first's.
_ARRAYS = bytes.fromhex("aced0005 7572 0003 5b5b42 4bfd19156767db37 020000 7870")
_FIRST_BYTES = bytes.fromhex("7572 0002 5b42 acf317f8060854e0 020000 7870")
_LATER_BYTES = bytes.fromhex("7571 007e0002")


def write(file: IO[bytes], records: Iterable[Any]) -> None:
    pairs = ((b"", encode("BytesWritable", _as_java_array(batch))) for _, batch in pickled_batches(records))
    sequence_files.write(file, ["NullWritable", "BytesWritable"], pairs, codec=None)


def _as_java_array(batch: bytes) -> bytes:
    """A serialised byte[][] that holds one byte[]. Each array starts with its length."""
    return _ARRAYS + INT.pack(1) + _FIRST_BYTES + INT.pack(len(batch)) + batch


def read(split: Split) -> Iterator[Any]:
    for _, value in sequence_files.read(split):
        if not isinstance(value, bytearray) or not value.startswith(_ARRAYS):
            raise InputError(f"{split.file.url} was not written by saveAsPickleFile. Read it with sequenceFile.")
        arrays = BytesIO(value[len(_ARRAYS) :])
        batch_count = read_number(INT, arrays)
        for index in range(batch_count):
            description = _FIRST_BYTES if index == 0 else _LATER_BYTES
            read_exactly(arrays, len(description))
            size = read_number(INT, arrays)
            yield from pickle.loads(read_exactly(arrays, size))
