"""The methods of SparkContext that read files."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from engine.api.hadoop.options import refuse_converters
from engine.api.rdd.rdd import RDD
from engine.core.errors import InputError
from engine.core.units import MB
from engine.io import pickle_files, sequence_files
from engine.io.filesystem import Split
from engine.io.inputs import Input
from engine.io.lines import read_lines
from engine.lineage.sources import FileRDD
from engine.lineage.taskcontext import current_task

if TYPE_CHECKING:
    from engine.api.context import SparkContext


def textFile(sc: SparkContext, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
    """The lines of a file, a directory, a glob, or several of those separated by commas.

    >>> sc.parallelize(["Ayr,3", "Oban,5"]).saveAsTextFile("sales")
    >>> sc.textFile("sales").collect()
    ['Ayr,3', 'Oban,5']
    """
    splits = partial(Input.of(name, sc.conf).splits, minPartitions or sc.defaultMinPartitions)
    delimiter = sc.conf.parsed("spark.hadoop.textinputformat.record.delimiter", str.encode) or None
    return RDD(sc, FileRDD(splits, partial(read_lines, use_unicode, delimiter))).setName(str(name))


def wholeTextFiles(sc: SparkContext, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
    """`(URL, contents)` for each file. Each is read whole, so this suits many small ones."""
    bundles = partial(Input.of(path, sc.conf).bundles, minPartitions or sc.defaultMinPartitions)
    return RDD(sc, FileRDD(bundles, partial(_whole_files, use_unicode))).setName(str(path))


def binaryFiles(sc: SparkContext, path: str, minPartitions: int | None = None) -> RDD:
    """`(URL, bytes)` for each file, as it is stored. Files are gathered into partitions of at least 4 MB."""
    wanted = max(minPartitions or 0, sc.defaultParallelism)
    bundles = partial(Input.of(path, sc.conf).bundles, wanted, smallest=4 * MB)
    return RDD(sc, FileRDD(bundles, _raw_files)).setName(str(path))


def _whole_files(as_text: bool, files: list[Split]) -> Iterator[tuple[str, str] | tuple[bytes, bytes]]:
    for file, _, size in files:
        current_task().metrics["input_bytes"] += size
        with file.open() as opened:
            if as_text:
                yield file.url, opened.read().decode(errors="replace")
            else:
                yield file.url.encode(), opened.read()


def _raw_files(files: list[Split]) -> Iterator[tuple[str, bytes]]:
    for file, _, size in files:
        current_task().metrics["input_bytes"] += size
        yield file.url, file.read_bytes()


def binaryRecords(sc: SparkContext, path: str, recordLength: int) -> RDD:
    """The files cut into records of so many bytes."""
    if recordLength < 1:
        raise ValueError(f"recordLength must be at least 1, not {recordLength}")
    splits = partial(Input.of(path, sc.conf).splits, at_least=1)
    return RDD(sc, FileRDD(splits, partial(fixed_records, recordLength))).setName(str(path))


def fixed_records(length: int, split: Split) -> Iterator[bytes]:
    """The records of `length` bytes that start within the split. A compressed file is read to its end."""
    position = math.ceil(split.start / length) * length
    with split.file.open() as file:
        file.seek(position)
        while split.file.compression or position < split.end:
            record = file.read(length)
            if not record:
                break
            if len(record) < length:
                raise InputError(f"{split.file.url} ends with {len(record)} bytes, not a whole record of {length}.")
            position += length
            yield record
    current_task().metrics["input_bytes"] += split.end - split.start


def pickleFile(sc: SparkContext, name: str, minPartitions: int | None = None) -> RDD:
    """What `saveAsPickleFile` wrote, here or in Spark. Unpickling runs code, so read only files that you trust."""
    splits = partial(Input.of(name, sc.conf).splits, minPartitions or sc.defaultMinPartitions)
    return RDD(sc, FileRDD(splits, pickle_files.read)).setName(str(name))


def sequenceFile(
    sc: SparkContext,
    path: str,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    minSplits: int | None = None,
    batchSize: int = 0,
) -> RDD:
    """The pairs in Hadoop SequenceFiles. Each file names its own classes, so they need not be given."""
    refuse_converters(keyConverter, valueConverter)
    splits = partial(Input.of(path, sc.conf).splits, minSplits or sc.defaultMinPartitions)
    return RDD(sc, FileRDD(splits, sequence_files.read)).setName(str(path))
