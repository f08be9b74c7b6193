"""A graph's edges as sparse matrix blocks. Block `b` of `n` holds the edges into vertices `b, b + n, b + 2n, …`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from engine.api.rdd.persistence import persist_decoded
from graphx.arrays.numbering import EdgeChunk, number

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

Ends = tuple[np.ndarray, np.ndarray]  # sources and targets


class EdgeBlock(NamedTuple):
    """A CSR matrix. Its weights, which would be two thirds of it, are left out when no edge is repeated."""

    row_starts: np.ndarray
    sources: np.ndarray
    weights: np.ndarray | None
    senders: int
    rows: slice  # its vertices

    def matrix(self) -> csr_array:
        weights = _ones(len(self.sources)) if self.weights is None else self.weights
        return csr_array((weights, self.sources, self.row_starts), (len(self.row_starts) - 1, self.senders), copy=False)

    def targets(self) -> np.ndarray:
        """In step with `sources`."""
        vertices = self.rows.start + self.rows.step * np.arange(len(self.row_starts) - 1, dtype=np.int32)
        return np.repeat(vertices, np.diff(self.row_starts))

    def ends(self) -> Ends:
        """With each edge as often as the graph has it."""
        repeats = 1 if self.weights is None else self.weights.astype(int)
        return np.repeat(self.sources, repeats), np.repeat(self.targets(), repeats)


_shared_ones = np.ones(0)


def _ones(count: int) -> np.ndarray:
    """All of a runner's blocks use the same ones."""
    global _shared_ones
    if not count <= len(_shared_ones) <= 2 * count:  # SciPy would copy a small part of a large array
        _shared_ones = np.ones(count + count // 8)
    return _shared_ones[:count]


@dataclass(frozen=True)
class Adjacency:
    ids: pa.Array
    out_degrees: np.ndarray
    in_degrees: np.ndarray  # with a repeated edge counted once
    blocks: RDD
    repeated_edges: int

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

    @cached_property
    def in_order(self) -> np.ndarray:
        """The vertices, from the lowest id up."""
        return pc.sort_indices(self.ids).to_numpy().astype(np.int32)

    @cached_property
    def places(self) -> np.ndarray:
        """Each vertex's place in that order, which the algorithms compare instead of ids."""
        return np.argsort(self.in_order).astype(np.int32)

    def find(self, vertex: Any) -> int | None:
        is_comparable = isinstance(vertex, str if self.ids.type == pa.string() else int | np.integer)
        index = self.ids.index(vertex).as_py() if is_comparable else -1
        return None if index < 0 else index

    def send(self, values: np.ndarray) -> np.ndarray:
        """Send each sender's value along all its out-edges, and give the sum that reaches each vertex. One job."""
        return interleaved(on_each(self.blocks, _multiply, values))

    def among(self, vertices: np.ndarray) -> np.ndarray:
        """How many edges lead from each of a few vertices (a column) to each (a row). One job."""
        return np.sum(self.blocks.run(partial(_among, vertices)), axis=0)

    def rearranged(self, change: Callable[[np.ndarray, np.ndarray], Ends], count_repeats: bool) -> RDD:
        """The cached blocks of another graph on the same vertices, whose edges are `change(sources, targets)`."""
        count = self.blocks.getNumPartitions()
        routed = self.blocks.flatMap(partial(_route_changed, change, count))
        return _gathered(routed, count, self.vertex_count, self.vertex_count, count_repeats)


def on_each(blocks: RDD, function: Callable[[Any, Any], Any], values: Any) -> list[Any]:
    """One job: `function(block, values)` for the one block of each partition, with the values broadcast."""
    shared = blocks.context.broadcast(values)
    parts = blocks.run(partial(_apply, function, shared))
    shared.destroy()
    return parts


def _apply(function: Callable[[Any, Any], Any], values: Broadcast, blocks: Iterable[Any]) -> Any:
    (block,) = blocks
    return function(block, values.value)


def interleaved(parts: Sequence[np.ndarray]) -> np.ndarray:
    """From a value for each row of each block, one for each vertex."""
    whole = np.empty(sum(map(len, parts)), parts[0].dtype)
    for index, part in enumerate(parts):
        whole[index :: len(parts)] = part
    return whole


def _multiply(block: EdgeBlock, values: np.ndarray) -> np.ndarray:
    return (block.matrix() @ values).astype(values.dtype, copy=False)


def _among(vertices: np.ndarray, blocks: Iterable[EdgeBlock]) -> np.ndarray:
    (block,) = blocks
    counts, (rows, owners) = np.zeros((len(vertices), len(vertices))), np.divmod(vertices, block.rows.step)
    here, sending = owners == block.rows.start, vertices < block.senders
    counts[np.ix_(here, sending)] = block.matrix()[rows[here]][:, vertices[sending]].toarray()
    return counts


def build(chunks: RDD, count: int, from_text: bool = False, count_repeats: bool = True) -> Adjacency:
    """`count` blocks, from an RDD of `EdgeChunk`s."""
    ids, renumberings, senders, edges = number(chunks, from_text)
    count = max(1, min(count, len(ids)))
    routed = chunks.mapPartitionsWithIndex(partial(_route_chunk, renumberings, count))
    blocks = _gathered(routed, count, len(ids), senders, count_repeats)
    outward, inward = zip(*blocks.run(_degrees))
    out_degrees, in_degrees = np.zeros(len(ids)), interleaved(inward)
    out_degrees[:senders] = sum(outward)
    chunks.unpersist()
    return Adjacency(ids, out_degrees, in_degrees, blocks, edges - int(in_degrees.sum()))


def _gathered(routed: RDD, count: int, vertices: int, senders: int, count_repeats: bool) -> RDD:
    as_block = partial(_as_block, vertices, senders, count, count_repeats)
    return persist_decoded(routed.partitionBy(count).mapPartitionsWithIndex(as_block)).setName("edge blocks")


def _route_chunk(
    renumberings: Broadcast, count: int, partition: int, chunks: Iterable[EdgeChunk]
) -> Iterator[tuple[int, Ends]]:
    (chunk,) = chunks
    return _route(renumberings.value[partition], count, chunk.sources, chunk.targets)


def _route_changed(change: Callable[..., Ends], count: int, block: EdgeBlock) -> Iterator[tuple[int, Ends]]:
    ends = change(*block.ends())
    return _route(np.arange(1 + max(end.max(initial=0) for end in ends), dtype=np.int32), count, *ends)


def _route(numbers: np.ndarray, count: int, sources: np.ndarray, targets: np.ndarray) -> Iterator[tuple[int, Ends]]:
    """For each block, its edges' rows and columns."""
    rows, blocks = np.divmod(numbers, count)
    destinations = blocks.astype(np.min_scalar_type(count))[targets]
    order = np.argsort(destinations, kind="stable")
    for block, edges in enumerate(np.split(order, np.cumsum(np.bincount(destinations, minlength=count))[:-1])):
        yield block, (rows[targets[edges]], numbers[sources[edges]])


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
    return [EdgeBlock(block.indptr, block.indices, weights, senders, slice(index, None, count))]


def _degrees(blocks: Iterable[EdgeBlock]) -> tuple[np.ndarray, np.ndarray]:
    (block,) = blocks
    return block.matrix().sum(axis=0), np.diff(block.row_starts)
