"""Columns of times as NumPy sees them: microseconds since 1970, and which rows have a value."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from engine.sql.values.layout import ArrowColumn, from_numpy

SECOND = 1_000_000
DAY = 86_400 * SECOND
TIMESTAMP = pa.timestamp("us")


def in_one_piece(column: ArrowColumn) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def has_value(array: pa.Array) -> np.ndarray:
    if not array.null_count:
        return np.ones(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def microseconds_of(moments: pa.Array) -> np.ndarray:
    """NULL gives 0, and a date gives its midnight."""
    if moments.type != TIMESTAMP:
        moments = moments.cast(TIMESTAMP)
    numbers = np.frombuffer(moments.buffers()[1] or b"", np.int64, len(moments), 8 * moments.offset)
    return np.where(has_value(moments), numbers, 0) if moments.null_count else numbers


def array_of(numbers: np.ndarray, is_present: np.ndarray, kind: pa.DataType = TIMESTAMP) -> pa.Array:
    validity = pa.py_buffer(np.packbits(is_present, bitorder="little"))
    return pa.Array.from_buffers(kind, len(numbers), [validity, pa.py_buffer(numbers)])


def rows_by_value(texts: pa.Array) -> Iterator[tuple[str, np.ndarray]]:
    """Each different text, with the numbers of the rows that have it. NULLs are left out."""
    encoded = texts.dictionary_encode(null_encoding="encode")
    codes = np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(encoded))
    groups = np.split(np.argsort(codes), np.bincount(codes).cumsum())
    for text, rows in zip(encoded.dictionary.to_pylist(), groups):
        if text is not None:
            yield text, rows


def scattered(parts: list[tuple[np.ndarray, pa.Array]], length: int, kind: pa.DataType) -> pa.Array:
    """A column from parts, each with the numbers of its rows. A row that is in no part is NULL."""
    sources = np.zeros(length, np.int64)
    start = 1  # after the NULL
    for rows, _ in parts:
        sources[rows] = np.arange(start, start + len(rows))
        start += len(rows)
    return pa.concat_arrays([pa.nulls(1, kind), *(values for _, values in parts)]).take(from_numpy(sources))
