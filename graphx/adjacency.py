"""A graph's edges as sparse matrix blocks that stay on the executors.

Vertices are numbered from 0, those with most out-edges first, so that the values read most often sit together in
the processor's cache; and then by in-edges, so that neighbouring rows have the same length, which it can predict.
Block `b` of `n` holds the edges into vertices `b, b + n, b + 2n, …`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from engine.io.tables.parsing import Columns
from engine.rdd.persistence import persist_decoded

if TYPE_CHECKING:
    from engine.broadcast import Broadcast
    from engine.rdd.rdd import RDD

_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})$"


class EdgeChunk(NamedTuple):
    """One partition's edges, between vertices numbered for that partition alone."""

    names: pa.Array
    sources: np.ndarray
    targets: np.ndarray
    comments: int


class EdgeBlock(NamedTuple):
    """A CSR matrix. Its weights, which would be two thirds of it, are left out when no edge is repeated."""

    row_starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray | None
    senders: int

    def matrix(self) -> csr_array:
        weights = _ones(len(self.sources)) if self.weights is None else self.weights
        return csr_array((weights, self.sources, self.row_starts), (len(self.row_starts) - 1, self.senders), copy=False)


_shared_ones = np.ones(0)


def _ones(count: int) -> np.ndarray:
    """All of a runner's blocks use the same ones."""
    global _shared_ones
    if not count <= len(_shared_ones) <= 2 * count:  # SciPy would copy a small part of a large array
        _shared_ones = np.ones(count + count // 8)
    return _shared_ones[:count]


@dataclass(frozen=True)
class Adjacency:
    ids: pa.Array  # whole numbers if every name is one, and otherwise text
    out_degrees: np.ndarray
    blocks: RDD
    repeated_edges: int
    comments: int

    @property
    def vertex_count(self) -> int:
        return len(self.ids)

    @property
    def edge_count(self) -> int:
        return int(self.out_degrees.sum())

    @property
    def senders(self) -> int:
        """The vertices from this number on have no out-edge."""
        return int(np.count_nonzero(self.out_degrees))

    def send(self, values: np.ndarray) -> np.ndarray:
        """Send each sender's value along all its out-edges, and give the sum that reaches each vertex. One job."""
        shared = self.blocks.context.broadcast(values)
        parts = self.blocks.run(partial(_multiply, shared))
        shared.destroy()
        received = np.empty(self.vertex_count)
        for index, part in enumerate(parts):
            received[index :: len(parts)] = part
        return received


def _multiply(values: Broadcast, blocks: Iterable[EdgeBlock]) -> np.ndarray:
    (block,) = blocks
    return block.matrix() @ values.value


def build(columns: RDD, count_repeats: bool = True) -> Adjacency:
    """From an RDD of `Columns` that hold sources and targets. The driver sees the vertices, but never an edge."""
    chunks = persist_decoded(columns.mapPartitions(_number_locally))
    names, degrees, comments = zip(*chunks.run(_vertices))
    ids, renumberings, senders = _number_globally(names, degrees)
    count = min(len(names), len(ids))
    routed = chunks.mapPartitionsWithIndex(partial(_route, chunks.context.broadcast(renumberings), count))
    blocks = routed.partitionBy(count).mapPartitionsWithIndex(
        partial(_as_block, len(ids), senders, count, count_repeats)
    )
    persist_decoded(blocks).setName("edge blocks")
    out_degrees, distinct = np.zeros(len(ids)), 0
    for part, stored in blocks.run(_out_degrees):
        out_degrees[:senders] += part
        distinct += stored
    chunks.unpersist()
    return Adjacency(ids, out_degrees, blocks, sum(int(part[0].sum()) for part in degrees) - distinct, sum(comments))


def _number_locally(stretches: Iterable[Columns]) -> list[EdgeChunk]:
    parsed = list(stretches)
    ends = pa.chunked_array([stretch.texts[end] for end in (0, 1) for stretch in parsed], pa.string())
    names, numbers = _by_table(ends) or _by_hashing(ends)
    sources, targets = np.split(numbers, 2)
    return [EdgeChunk(names, sources, targets, sum(stretch.comments for stretch in parsed))]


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


def _vertices(chunks: Iterable[EdgeChunk]) -> tuple[pa.Array, np.ndarray, int]:
    (chunk,) = chunks
    degrees = [np.bincount(end, minlength=len(chunk.names)) for end in (chunk.sources, chunk.targets)]
    return chunk.names, np.array(degrees, np.int32), chunk.comments


def _number_globally(
    names: Iterable[pa.Array], degrees: Iterable[np.ndarray]
) -> tuple[pa.Array, list[np.ndarray], int]:
    """The ids in their final order, each partition's new numbers for its own, and how many have out-edges."""
    parts = list(names)
    if any(part.type == pa.string() for part in parts):
        parts = [part.cast(pa.string()) for part in parts]
    together = pa.concat_arrays(parts)
    by_table = _numbered_by_table(together.to_numpy()) if together.type != pa.string() else None
    ids, numbers = by_table or _encoded(pa.chunked_array([together]))
    out_degrees, in_degrees = (np.bincount(numbers, counts) for counts in np.hstack(list(degrees)))
    order = np.lexsort([-np.minimum(key, 2**15 - 1).astype(np.int16) for key in (in_degrees, out_degrees)])  # by radix
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order))
    renumberings = np.split(place[numbers], np.cumsum([len(part) for part in parts[:-1]], dtype=int))
    return ids.take(order), renumberings, int(np.count_nonzero(out_degrees))


def _route(
    renumberings: Broadcast, count: int, partition: int, chunks: Iterable[EdgeChunk]
) -> Iterator[tuple[int, tuple[np.ndarray, np.ndarray]]]:
    (chunk,) = chunks
    numbers = renumberings.value[partition]
    rows, blocks = np.divmod(numbers, count)
    destinations = blocks.astype(np.min_scalar_type(count))[chunk.targets]
    order = np.argsort(destinations, kind="stable")
    for block, edges in enumerate(np.split(order, np.cumsum(np.bincount(destinations, minlength=count))[:-1])):
        yield block, (rows[chunk.targets[edges]], numbers[chunk.sources[edges]])


def _as_block(
    vertices: int, senders: int, count: int, count_repeats: bool, index: int, pairs: Iterable[tuple[int, tuple]]
) -> list[EdgeBlock]:
    rows, columns = map(np.concatenate, zip(*(edges for _, edges in pairs)))
    edges = coo_array((np.ones(len(rows), np.int32), (rows, columns)), (len(range(index, vertices, count)), senders))
    # Two counting sorts, by column and then by row, order each row sooner than SciPy's sort, which this flag skips.
    edges.has_canonical_format = True
    block = edges.tocsc().tocsr()
    block.sum_duplicates()
    weights = block.data.astype(float) if count_repeats and block.nnz < len(rows) else None
    return [EdgeBlock(block.indptr, block.indices, weights, senders)]


def _out_degrees(blocks: Iterable[EdgeBlock]) -> tuple[np.ndarray, int]:
    (block,) = blocks
    return block.matrix().sum(axis=0), len(block.sources)
