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
    arrays = (
        _ARRAYS + INT.pack(1) + _FIRST_BYTES + encode("BytesWritable", data) for _, data in pickled_batches(records)
    )
    pairs = ((b"", encode("BytesWritable", array)) for array in arrays)
    sequence_files.write(file, ["NullWritable", "BytesWritable"], pairs, None)


def read(split: Split) -> Iterator[Any]:
    for _, value in sequence_files.read(split):
        if not isinstance(value, bytearray) or not value.startswith(_ARRAYS):
            raise InputError(f"{split.file.url} was not written by saveAsPickleFile. Read it with sequenceFile.")
        arrays = BytesIO(value[len(_ARRAYS) :])
        for index in range(read_number(INT, arrays)):
            read_exactly(arrays, len(_LATER_BYTES if index else _FIRST_BYTES))
            yield from pickle.loads(read_exactly(arrays, read_number(INT, arrays)))
