"""Numbering the vertices from 0: first within each partition, and then for the whole graph.

The order is chosen for speed. Vertices with most out-edges come first, so the values that are read most often sit
together in the processor's cache. Ties go by in-edges, so neighbouring rows have the same length, and the processor
predicts the loops over them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError
from engine.tables.parsing import Columns

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})$"  # with no leading zero, and small enough for 64 bits
_INT32_DIGITS = 9
_MIXED_IDS = "The algorithms need vertex ids that are all text, or all whole numbers of up to 64 bits."

Encoded = tuple[pa.Array, np.ndarray]  # the distinct ids among some, and each one's index in those


class EdgeChunk(NamedTuple):
    """One partition's edges, between vertices that are numbered for that partition alone."""

    ids: pa.Array  # of the vertices, by those numbers
    sources: np.ndarray
    targets: np.ndarray
    values: np.ndarray | None = None


class Numbering(NamedTuple):
    ids: pa.Array  # of all the vertices, by their numbers in the graph
    renumberings: Broadcast  # for each partition, an array that turns its own numbers into the graph's
    senders: int  # how many vertices have out-edges
    edges: int


# For the whole graph


def number_vertices(chunks: RDD, from_text: bool = False) -> Numbering:
    """One job, on an RDD with one `EdgeChunk` in each partition. It leaves that RDD cached.

    Ids `from_text` may have become numbers in some partitions and not in others. They are then all taken as text.
    """
    ids_by_chunk, degrees_by_chunk = zip(*persist_decoded(chunks).run(_ids_and_degrees))
    id_types = {ids.type for ids in ids_by_chunk if len(ids)}
    if len(id_types) > 1 and not from_text:
        raise InputError(_MIXED_IDS)
    id_type = pa.string() if pa.string() in id_types else pa.int64()
    all_ids = pa.concat_arrays([ids.cast(id_type) for ids in ids_by_chunk])
    by_table = None if id_type == pa.string() else _encode_by_table(all_ids.to_numpy())
    distinct_ids, indices = by_table or _encode_by_hashing(pa.chunked_array([all_ids]))

    out_counts, in_counts = np.hstack(degrees_by_chunk)
    out_degrees = np.bincount(indices, out_counts)
    in_degrees = np.bincount(indices, in_counts)
    order = np.lexsort([_descending(in_degrees), _descending(out_degrees)])  # the last key counts first
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order))

    chunk_ends = np.cumsum([len(ids) for ids in ids_by_chunk])
    renumberings = np.split(numbers[indices], chunk_ends[:-1])
    return Numbering(
        ids=distinct_ids.take(order),
        renumberings=chunks.context.broadcast(renumberings),
        senders=int(np.count_nonzero(out_degrees)),
        edges=int(out_counts.sum()),
    )


def _ids_and_degrees(chunks: Iterable[EdgeChunk]) -> tuple[pa.Array, np.ndarray]:
    """A partition's ids, and two rows: their out-degrees and in-degrees in that partition."""
    (chunk,) = chunks
    out_degrees = np.bincount(chunk.sources, minlength=len(chunk.ids))
    in_degrees = np.bincount(chunk.targets, minlength=len(chunk.ids))
    return chunk.ids, np.array([out_degrees, in_degrees], np.int32)


def _descending(degrees: np.ndarray) -> np.ndarray:
    """A sort key that puts high degrees first. It has 16 bits, since NumPy sorts those by radix."""
    return -np.minimum(degrees, np.iinfo(np.int16).max).astype(np.int16)


# For one partition


def chunk_of_edges(edges: Iterable[Sequence[Any]], with_values: bool = False) -> list[EdgeChunk]:
    """From `(source, target, attribute)`. With `with_values`, the attributes must be numbers, and are kept."""
    listed = list(edges)
    ends = [edge[0] for edge in listed] + [edge[1] for edge in listed]
    ids, numbers = _encode_by_hashing(_as_ids(ends))
    sources, targets = np.split(numbers, 2)
    values = np.array([edge[2] for edge in listed], float) if with_values else None
    return [EdgeChunk(ids, sources, targets, values)]


def chunk_of_vertices(ids: Iterable[Any]) -> list[EdgeChunk]:
    """A chunk with no edges, so that isolated vertices get numbers too."""
    distinct_ids, _ = _encode_by_hashing(_as_ids(list(ids)))
    return [_without_edges(distinct_ids)]


def chunk_of_ids(*columns: pa.ChunkedArray) -> EdgeChunk:
    """From two Arrow columns, of sources and targets, or from one of vertices."""
    if any(column.null_count for column in columns):
        raise InputError("An id is NULL. Drop such vertices and edges first.")
    ids, numbers = _encode_by_hashing(pa.chunked_array([chunk for column in columns for chunk in column.chunks]))
    if len(columns) == 1:
        return _without_edges(ids)
    sources, targets = np.split(numbers, 2)
    return EdgeChunk(ids, sources, targets)


def chunk_of_columns(parsed: Iterable[Columns]) -> list[EdgeChunk]:
    """From a file's two columns of text, and perhaps one of values.

    The ids become whole numbers if every one is such, and otherwise stay text.
    """
    parts = list(parsed)
    ends = pa.chunked_array([part.texts[0] for part in parts] + [part.texts[1] for part in parts], pa.string())
    ids, numbers = _encode_small_numbers(ends) or _encode_text(ends)
    sources, targets = np.split(numbers, 2)
    values = [part.numbers[0] for part in parts if part.numbers]
    return [EdgeChunk(ids, sources, targets, np.concatenate(values) if values else None)]


def _without_edges(ids: pa.Array) -> EdgeChunk:
    return EdgeChunk(ids, np.empty(0, np.int32), np.empty(0, np.int32))


def _as_ids(ids: list[Any]) -> pa.ChunkedArray:
    try:
        array = pa.array(ids or np.empty(0, int))
        if array.null_count:
            raise InputError(f"{_MIXED_IDS} These are None.")
        if pa.types.is_integer(array.type):
            array = array.cast(pa.int64())
        elif array.type != pa.string():
            raise InputError(f"{_MIXED_IDS} These are {type(ids[0]).__name__}.")
        return pa.chunked_array([array])
    except (pa.ArrowException, OverflowError):
        raise InputError(_MIXED_IDS) from None


def _encode_small_numbers(texts: pa.ChunkedArray) -> Encoded | None:
    """None unless the texts are all small whole numbers, written in the plain way."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py() or pc.max(pc.binary_length(texts)).as_py() > _INT32_DIGITS:
        return None
    starting_with_zero = texts.filter(pc.starts_with(texts, "0"))
    if pc.any(pc.not_equal(starting_with_zero, "0")).as_py():  # 007 is not 7
        return None
    return _encode_by_table(texts.cast(pa.int32()).to_numpy())


def _encode_text(texts: pa.ChunkedArray) -> Encoded:
    ids, indices = _encode_by_hashing(texts)
    are_numbers = pc.all(pc.match_substring_regex(ids, _WHOLE_NUMBER), min_count=0).as_py()
    return ids.cast(pa.int64() if are_numbers else pa.string()), indices


def _encode_by_table(ids: np.ndarray) -> Encoded | None:
    """Use the ids as indices into a table, which is several times faster than hashing. None if it would be too big."""
    if not len(ids) or ids.min() < 0 or ids.max() > 4 * len(ids):
        return None
    is_present = np.zeros(ids.max() + 1, bool)
    is_present[ids] = True
    index_of = np.cumsum(is_present, dtype=np.int32) - 1
    return pa.array(np.flatnonzero(is_present)), index_of[ids]


def _encode_by_hashing(ids: pa.ChunkedArray) -> Encoded:
    encoded = ids.dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()
