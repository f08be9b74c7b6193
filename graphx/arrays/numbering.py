"""Numbering the vertices: first within each partition, and then for the whole graph.

Those with most out-edges come first, so that the values read most often sit together in the processor's cache. Next
they go by in-edges, so that neighbouring rows have the same length, which it can predict.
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

_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})$"
_MIXED_IDS = "The algorithms need vertex ids that are all text, or all whole numbers of up to 64 bits."


class EdgeChunk(NamedTuple):
    """One partition's edges, between vertices numbered for that partition alone."""

    names: pa.Array
    sources: np.ndarray
    targets: np.ndarray
    values: np.ndarray | None = None


class Numbering(NamedTuple):
    ids: pa.Array
    renumberings: Broadcast  # for each partition, the graph's numbers for its own
    senders: int  # how many have out-edges
    edges: int


def number(chunks: RDD, from_text: bool = False) -> Numbering:
    """From an RDD with one `EdgeChunk` in each partition, which it caches."""
    names, degrees = zip(*persist_decoded(chunks).run(_vertices))
    kinds = {part.type for part in names if len(part)}
    if len(kinds) > 1 and not from_text:
        raise InputError(_MIXED_IDS)
    kind = pa.string() if pa.string() in kinds else pa.int64()
    ids, renumberings, senders = _number_globally([part.cast(kind) for part in names], degrees)
    edges = sum(int(part[0].sum()) for part in degrees)
    return Numbering(ids, chunks.context.broadcast(renumberings), senders, edges)


def chunk_of_edges(edges: Iterable[Sequence[Any]], with_values: bool = False) -> list[EdgeChunk]:
    listed = list(edges)
    names, numbers = _encoded(_as_ids([edge[end] for end in (0, 1) for edge in listed]))
    sources, targets = np.split(numbers, 2)
    values = np.array([edge[2] for edge in listed], float) if with_values else None
    return [EdgeChunk(names, sources, targets, values=values)]


def chunk_of_vertices(ids: Iterable[Any]) -> list[EdgeChunk]:
    """So that a vertex with no edge gets a number too."""
    return [EdgeChunk(_encoded(_as_ids(list(ids)))[0], np.empty(0, np.int32), np.empty(0, np.int32))]


def chunk_of_ids(*columns: pa.ChunkedArray) -> EdgeChunk:
    """From the sources and the targets, or from one column of vertices."""
    if any(column.null_count for column in columns):
        raise InputError("An id is NULL. Drop such vertices and edges first.")
    names, numbers = _encoded(pa.chunked_array([chunk for column in columns for chunk in column.chunks]))
    sources, targets = np.split(numbers if len(columns) == 2 else numbers[:0], 2)
    return EdgeChunk(names, sources, targets)


def _as_ids(ids: list[Any]) -> pa.ChunkedArray:
    try:
        array = pa.array(ids or np.empty(0, int))
        if array.null_count or not (pa.types.is_integer(array.type) or array.type == pa.string()):
            raise InputError(f"{_MIXED_IDS} These are {'None' if array.null_count else type(ids[0]).__name__}.")
        return pa.chunked_array([array if array.type == pa.string() else array.cast(pa.int64())])
    except (pa.ArrowException, OverflowError):
        raise InputError(_MIXED_IDS) from None


def chunk_of_columns(stretches: Iterable[Columns]) -> list[EdgeChunk]:
    """The names become whole numbers if every one is such, and otherwise stay text."""
    parsed = list(stretches)
    ends = pa.chunked_array([stretch.texts[end] for end in (0, 1) for stretch in parsed], pa.string())
    names, numbers = _by_table(ends) or _by_hashing(ends)
    sources, targets = np.split(numbers, 2)
    return [EdgeChunk(names, sources, targets)]


def _by_table(ends: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray] | None:
    """Names that are small whole numbers can index a table, which is several times faster than hashing them."""
    if not pc.all(pc.ascii_is_decimal(ends)).as_py() or pc.max(pc.binary_length(ends)).as_py() > 9:
        return None
    values = ends.cast(pa.int32()).to_numpy()
    has_leading_zeros = pc.any(pc.not_equal(ends.filter(pc.starts_with(ends, "0")), "0")).as_py()  # 007 is not 7
    return None if has_leading_zeros else _numbered_by_table(values)


def _numbered_by_table(values: np.ndarray) -> tuple[pa.Array, np.ndarray] | None:
    if not len(values) or values.min() < 0 or values.max() > 4 * len(values):
        return None
    present = np.zeros(values.max() + 1, bool)
    present[values] = True
    return pa.array(np.flatnonzero(present)), (np.cumsum(present, dtype=np.int32) - 1)[values]


def _by_hashing(ends: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    names, numbers = _encoded(ends)
    are_numbers = pc.all(pc.match_substring_regex(names, _WHOLE_NUMBER), min_count=0).as_py()
    return names.cast(pa.int64() if are_numbers else pa.string()), numbers


def _encoded(values: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = values.dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _vertices(chunks: Iterable[EdgeChunk]) -> tuple[pa.Array, np.ndarray]:
    (chunk,) = chunks
    degrees = [np.bincount(end, minlength=len(chunk.names)) for end in (chunk.sources, chunk.targets)]
    return chunk.names, np.array(degrees, np.int32)


def _number_globally(parts: list[pa.Array], degrees: Iterable[np.ndarray]) -> tuple[pa.Array, list[np.ndarray], int]:
    """The ids in their final order, each partition's new numbers for its own, and how many have out-edges."""
    together = pa.concat_arrays(parts)
    by_table = _numbered_by_table(together.to_numpy()) if together.type != pa.string() else None
    ids, numbers = by_table or _encoded(pa.chunked_array([together]))
    out_degrees, in_degrees = (np.bincount(numbers, counts) for counts in np.hstack(list(degrees)))
    order = np.lexsort([-np.minimum(key, 2**15 - 1).astype(np.int16) for key in (in_degrees, out_degrees)])  # by radix
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    renumberings = np.split(place[numbers], np.cumsum([len(part) for part in parts[:-1]], dtype=int))
    return ids.take(order), renumberings, int(np.count_nonzero(out_degrees))
