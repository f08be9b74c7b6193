"""The methods of RDD that write files: a directory with `part-00000` and so on, and `_SUCCESS`."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from engine.api import part_files
from engine.api.part_files import PART_NAME
from engine.core.errors import InputError
from engine.core.unsupported import not_supported
from engine.io import pickle_files, sequence_files, writables
from engine.io.filesystem import Location
from engine.lineage.taskcontext import current_task

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

Path = str | os.PathLike[str]
_EXTENSIONS = {
    None: "",
    f"{writables.PACKAGE}compress.GzipCodec": ".gz",
    f"{writables.PACKAGE}compress.BZip2Codec": ".bz2",
    f"{writables.PACKAGE}compress.DefaultCodec": ".deflate",
    f"{writables.PACKAGE}compress.DeflateCodec": ".deflate",
    f"{writables.PACKAGE}compress.Lz4Codec": ".lz4",
    f"{writables.PACKAGE}compress.SnappyCodec": ".snappy",
    f"{writables.PACKAGE}compress.ZStandardCodec": ".zst",
}


def _save(rdd: RDD, path: Path, write: part_files.Write, name: str = PART_NAME) -> None:
    part_files.save(rdd.context, rdd.node, Location.of(path, rdd.context.conf), write, name)


def saveAsTextFile(rdd: RDD, path: Path, compressionCodecClass: str | None = None) -> None:
    """Write `str(record)` on each line. The codec is one of Hadoop's, such as its GzipCodec, by its full name."""
    save_lines(rdd, path, compressionCodecClass, PART_NAME)


def save_lines(rdd: RDD, path: Path, codec: str | None, name: str) -> None:
    _require_codec(codec, _EXTENSIONS)
    _save(rdd, path, _write_lines, name + _EXTENSIONS[codec])


def _write_lines(file: IO[bytes], records: Iterator[Any]) -> None:
    lines = (record.decode(errors="replace") if isinstance(record, bytes) else str(record) for record in records)
    while batch := list(islice(lines, 256)):
        file.write("\n".join([*batch, ""]).encode())
        current_task().metrics["output_records"] += len(batch)


def saveAsPickleFile(rdd: RDD, path: Path, batchSize: int = 10) -> None:
    """Write any records, for `pickleFile` here or in Spark. Batches are sized by their bytes, not by `batchSize`."""
    _save(rdd, path, pickle_files.write)


def saveAsSequenceFile(rdd: RDD, path: Path, compressionCodecClass: str | None = None) -> None:
    """Write pairs of None, booleans, numbers, text, bytes or dictionaries, in Hadoop's format."""
    save_pairs(rdd, path, compressionCodecClass, PART_NAME)


def save_pairs(
    rdd: RDD, path: Path, codec: str | None, name: str, key_class: str | None = None, value_class: str | None = None
) -> None:
    """A class that is not given is found from the pairs."""
    _require_codec(codec, [None, *sequence_files.CODECS])
    _save(rdd, path, partial(_write_pairs, codec, key_class, value_class), name)


def _require_codec(codec: str | None, known: Iterable[str | None]) -> None:
    if codec not in known:
        choices = " or ".join(name for name in known if name)
        raise not_supported("Another compression codec", f"The codec {codec}, in place of {choices},")


def _write_pairs(
    codec: str | None,
    given_key_class: str | None,
    given_value_class: str | None,
    file: IO[bytes],
    pairs: Iterator[tuple[Any, Any]],
) -> None:
    held = current_task().hold(pairs)  # the header names the classes, and the last number may need a wider one
    found = {(writables.class_of(key), writables.class_of(value)) for key, value in held}
    key_class = _one_class({of_key for of_key, _ in found}, given_key_class)
    value_class = _one_class({of_value for _, of_value in found}, given_value_class)
    encoded = ((writables.encode(key_class, key), writables.encode(value_class, value)) for key, value in held)
    try:
        sequence_files.write(file, [key_class, value_class], encoded, codec)
    except struct.error as error:
        raise InputError(f"A pair does not fit {key_class} and {value_class}: {error}.") from None
    current_task().metrics["output_records"] += len(held)


def _one_class(found: set[str], given: str | None) -> str:
    """The Writable for all the keys, or all the values. Python's numbers may be written in either of two widths."""
    wanted = given.removeprefix(writables.PACKAGE) if given else None
    names = found | {wanted} if wanted else found
    if names in ({"IntWritable", "LongWritable"}, {"FloatWritable", "DoubleWritable"}):
        return wanted or "LongWritable"
    if len(names) > 1:
        raise InputError(
            f"A SequenceFile's keys, and its values, must be of one type, not {' and '.join(sorted(names))}."
        )
    return next(iter(names), "NullWritable")
