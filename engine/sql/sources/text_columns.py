"""Steps on whole Arrow columns of text, from which the readers and writers of CSV and JSON are built.

They all work in one way: Arrow does the usual rows together, Python does the odd ones, and the two are merged.
Python's own values are not passed to Arrow on the usual path, because that makes it import pandas, which is slow.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.sql.values.layout import ArrowColumn, from_numpy, from_texts

Rows: TypeAlias = np.ndarray  # positions in a column, in ascending order
Kernel = Callable[[pa.Array], pa.Array]
NO_ROWS: Rows = np.arange(0)


def as_array(column: ArrowColumn) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


@lru_cache(1000)
def constant(text: str) -> pa.Scalar:
    return from_texts([text])[0]


def concatenated(*parts: pa.Array | str) -> pa.Array:
    """Each row's parts as one text, which is NULL if any of them is."""
    operands = [constant(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*operands, constant(""))


def or_else(texts: pa.Array, default: str) -> pa.Array:
    return pc.coalesce(texts, constant(default)) if texts.null_count else texts


def null_where(mask: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(mask, pa.nulls(len(values), values.type), values) if mask.true_count else values


def bytes_of(texts: pa.Array) -> pa.Buffer:
    """All the texts, end to end. Arrow keeps them so, and nothing is copied."""
    if not len(texts):
        return pa.py_buffer(b"")
    _, offsets, characters = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, count=len(texts) + 1, offset=4 * texts.offset)
    return characters[starts[0] : starts[-1]]


def lines_of(block: bytes, line_end: str | None) -> pa.Array:
    """With no `line_end`, lines end in any of the usual ways. What is not UTF-8 becomes U+FFFD."""
    if not line_end and b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = (line_end or "\n").encode()
    if len(separator) == 1:
        separators = np.flatnonzero(np.frombuffer(block, np.uint8) == separator[0])
        ends = separators - np.arange(len(separators))  # once the separators are gone
    else:
        ends = np.cumsum(list(map(len, block.split(separator)[:-1])))
    characters = block.replace(separator, b"")
    offsets = np.concatenate([[0], ends, [len(characters)]]).astype(np.int32)
    if offsets[-1] == offsets[-2]:  # nothing follows the last line end
        offsets = offsets[:-1]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(characters)]
    lines = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
    if characters.isascii():
        return lines.view(pa.string())
    try:
        return lines.cast(pa.string())
    except pa.ArrowInvalid:
        return from_texts([line.decode(errors="replace") for line in lines.to_pylist()])


# Telling the usual rows from the odd ones


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    """Whether the whole of each text matches. The pattern is in RE2's syntax, and is matched against bytes."""
    return pc.match_substring_regex(texts.view(pa.binary()), f"^(?:{pattern})$")


def rows_where(mask: pa.Array) -> Rows:
    rows = pc.indices_nonzero(mask)
    return np.frombuffer(rows.buffers()[1], np.int64, count=len(rows)) if len(rows) else NO_ROWS


def other_rows(rows: Rows, count: int) -> Rows:
    return np.delete(np.arange(count), rows)


def taken(values: pa.Array, rows: Rows) -> pa.Array:
    return values if len(rows) == len(values) else values.take(from_numpy(rows))


def in_row_order(*parts: tuple[Rows, pa.Array]) -> pa.Array:
    """Merges columns, each of which comes with the rows that its values belong to."""
    filled = [values for _, values in parts if len(values)]
    if len(filled) < 2:
        return filled[0] if filled else parts[0][1]
    order = np.argsort(np.concatenate([rows for rows, _ in parts]), kind="stable")
    return pa.concat_arrays(filled).take(from_numpy(order))


def by_cases(values: pa.Array, is_usual: pa.Array, quickly: Kernel, slowly: Kernel) -> pa.Array:
    """`slowly` is given the values for which `is_usual` is false, and `quickly` the rest, with the NULLs."""
    if not is_usual.false_count:
        return quickly(values)
    odd = rows_where(pc.invert(is_usual))
    usual = other_rows(odd, len(values))
    return in_row_order((usual, quickly(taken(values, usual))), (odd, slowly(taken(values, odd))))


def for_each_distinct(function: Callable[[Any], Any], result: pa.DataType, values: pa.Array) -> pa.Array:
    """Python's way. The function is called once for each distinct value, and never for NULL."""
    encoded = values.dictionary_encode()
    results = list(map(function, encoded.dictionary.to_pylist()))
    return pa.array(results, result).take(encoded.indices)


# Lists


def elements_of(lists: pa.Array) -> pa.Array:
    """The elements of all the lists, or the entries of all the maps."""
    offsets = lists.offsets
    return lists.values[offsets[0].as_py() : offsets[-1].as_py()]


def with_elements(lists: pa.Array, elements: pa.Array) -> pa.Array:
    """Lists of the same lengths, with `elements` in the place of `elements_of(lists)`."""
    offsets = pc.subtract(lists.offsets, lists.offsets[0])
    return pa.ListArray.from_arrays(offsets, elements, mask=lists.is_null() if lists.null_count else None)
