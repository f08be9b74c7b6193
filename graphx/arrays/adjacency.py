"""A graph's adjacency matrix, in sparse blocks that are cached on the executors.

The matrix has a row for each target and a column for each source, so multiplying it by a vector sends each vertex's
value along its out-edges. Block `b` of `n` has the rows of the vertices `b, b + n, b + 2n, …`, so vertex `v` is row
`v // n` of block `v % n`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from engine.api.rdd.persistence import persist_decoded
from graphx.arrays.numbering import EdgeChunk, number_vertices

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.rdd.rdd import RDD

Ends = tuple[np.ndarray, np.ndarray]  # sources and targets
Routed = tuple[int, tuple[np.ndarray, ...]]  # a block's number, and the rows, columns and any values of some edges
# What the edges' values are, if they have any. Repeated edges add up their weights, and keep their least length.
ValuesAs = Literal["weights", "lengths"] | None
Result = TypeVar("Result")


class EdgeBlock(NamedTuple):
    """The edges into some vertices, as a matrix in compressed sparse rows (CSR)."""

    row_starts: np.ndarray  # row i has the edges from `row_starts[i]` up to `row_starts[i + 1]`
    sources: np.ndarray
    weights: np.ndarray | None  # or how often each edge is repeated; None if all are 1, which saves two thirds
    senders: int  # the number of columns
    rows: slice  # its vertices, as a slice of an array that has a value for every vertex
    lengths: np.ndarray | None = None

    @property
    def number(self) -> int:
        """Which block this is."""
        return self.rows.start

    @property
    def block_count(self) -> int:
        return self.rows.step

    @property
    def row_count(self) -> int:
        return len(self.row_starts) - 1

    def matrix(self) -> csr_array:
        weights = _ones(len(self.sources)) if self.weights is None else self.weights
        return csr_array((weights, self.sources, self.row_starts), (self.row_count, self.senders), copy=False)

    def in_degrees(self) -> np.ndarray:
        """For each row, with a repeated edge counted once."""
        return np.diff(self.row_starts)

    def targets(self) -> np.ndarray:
        """Each edge's target, in step with `sources`."""
        vertices = self.number + self.block_count * np.arange(self.row_count, dtype=np.int32)
        return np.repeat(vertices, self.in_degrees())

    def ends(self) -> Ends:
        """The sources and the targets, with each edge as often as the graph has it. Not for a weighted graph."""
        repeats = 1 if self.weights is None else self.weights.astype(int)
        return np.repeat(self.sources, repeats), np.repeat(self.targets(), repeats)


_shared_ones = np.ones(0)


def _ones(count: int) -> np.ndarray:
    """An array of ones. All the blocks in a process share its memory."""
    global _shared_ones
    if not count <= len(_shared_ones) <= 2 * count:  # SciPy would copy a small part of a large array
        _shared_ones = np.ones(count + count // 8)
    return _shared_ones[:count]


@dataclass(frozen=True)
class Adjacency:
    """The driver's handle on a graph. Vertices are numbered from 0, and each array has an item for each."""

    ids: pa.Array  # as the program knows them
    out_degrees: np.ndarray  # or the total weight of its out-edges
    in_degrees: np.ndarray  # with a repeated edge counted once
    blocks: RDD  # with one `EdgeBlock` in each partition
    repeated_edges: int  # how many edges repeat an earlier one
    edge_count: int

    @property
    def vertex_count(self) -> int:
        return len(self.ids)

    @property
    def senders(self) -> int:
        """How many vertices have an out-edge. They are numbered first."""
        return int(np.count_nonzero(self.out_degrees))

    @cached_property
    def in_order(self) -> np.ndarray:
        """The vertices' numbers, in the order of their ids."""
        return pc.sort_indices(self.ids).to_numpy().astype(np.int32)

    @cached_property
    def places(self) -> np.ndarray:
        """Each vertex's place in that order, which the algorithms compare instead of ids."""
        return np.argsort(self.in_order).astype(np.int32)

    def find(self, vertex: object) -> int | None:
        """The number of the vertex with that id, or None."""
        id_type = str if self.ids.type == pa.string() else int | np.integer
        if not isinstance(vertex, id_type):
            return None
        number = self.ids.index(vertex).as_py()
        return None if number < 0 else number

    def send(self, values: np.ndarray) -> np.ndarray:
        """Send each sender's value along all its out-edges, and give the sum that reaches each vertex. One job."""
        return interleaved(on_each_block(self.blocks, _multiply, values))

    def edge_counts_among(self, vertices: np.ndarray) -> np.ndarray:
        """How many edges lead from each of a few vertices (a column) to each (a row), or their value. One job."""
        return np.sum(self.blocks.run(partial(_among, vertices)), axis=0)

    def out_degrees_by_block(self) -> np.ndarray:
        """How many edges lead from each sender (a column) into each block (a row), or their weight. One job."""
        return np.array([out_degrees for out_degrees, _ in self.blocks.run(_degrees)])

    def rearranged(self, change: Callable[[np.ndarray, np.ndarray], Ends], count_repeats: bool) -> RDD:
        """The cached blocks of another graph on the same vertices, whose edges are `change(sources, targets)`."""
        block_count = self.blocks.getNumPartitions()
        routed = self.blocks.flatMap(partial(_route_changed, change, block_count))
        senders = self.vertex_count  # any vertex may have an out-edge there
        return _shuffle_into_blocks(routed, block_count, self.vertex_count, senders, count_repeats)


def on_each_block(blocks: RDD, function: Callable[[Any, Any], Result], values: object) -> list[Result]:
    """One job: `function(block, values)` for the one block of each partition, with the values broadcast."""
    shared = blocks.context.broadcast(values)
    results = blocks.run(partial(_apply, function, shared))
    shared.destroy()
    return results


def _apply(function: Callable[[Any, Any], Result], values: Broadcast, blocks: Iterable[object]) -> Result:
    (block,) = blocks
    return function(block, values.value)


def interleaved(by_block: Sequence[np.ndarray]) -> np.ndarray:
    """An array with a value for each vertex, from the blocks' arrays, which have a value for each of their rows."""
    by_vertex = np.empty(sum(map(len, by_block)), by_block[0].dtype)
    for number, values in enumerate(by_block):
        by_vertex[number :: len(by_block)] = values
    return by_vertex


def _multiply(block: EdgeBlock, values: np.ndarray) -> np.ndarray:
    return (block.matrix() @ values).astype(values.dtype, copy=False)


def _among(vertices: np.ndarray, blocks: Iterable[EdgeBlock]) -> np.ndarray:
    (block,) = blocks
    rows, owners = np.divmod(vertices, block.block_count)
    is_here = owners == block.number
    is_sender = vertices < block.senders
    counts = np.zeros((len(vertices), len(vertices)))
    if block.lengths is not None:  # the least number above 0 stands for 0, which would mean that there is no edge
        block = block._replace(weights=np.maximum(block.lengths, np.finfo(float).tiny))
    counts[np.ix_(is_here, is_sender)] = block.matrix()[rows[is_here]][:, vertices[is_sender]].toarray()
    return counts


# Building the blocks


def build(
    chunks: RDD, block_count: int, from_text: bool = False, count_repeats: bool = True, values_as: ValuesAs = None
) -> Adjacency:
    """Number the vertices of an RDD of `EdgeChunk`s, and shuffle each edge to the block of its target."""
    numbering = number_vertices(chunks, from_text)
    vertex_count = len(numbering.ids)
    block_count = max(1, min(block_count, vertex_count))
    routed = chunks.mapPartitionsWithIndex(partial(_route_chunk, numbering.renumberings, block_count))
    blocks = _shuffle_into_blocks(routed, block_count, vertex_count, numbering.senders, count_repeats, values_as)

    out_by_block, in_by_block = zip(*blocks.run(_degrees))
    out_degrees = np.zeros(vertex_count)
    out_degrees[: numbering.senders] = sum(out_by_block)
    in_degrees = interleaved(in_by_block)
    chunks.unpersist()
    different_edges = int(in_degrees.sum())
    edge_count = numbering.edges if count_repeats else different_edges
    return Adjacency(numbering.ids, out_degrees, in_degrees, blocks, numbering.edges - different_edges, edge_count)


def _shuffle_into_blocks(
    routed: RDD, block_count: int, vertex_count: int, senders: int, count_repeats: bool, values_as: ValuesAs = None
) -> RDD:
    if values_as:
        build_block = partial(_build_block_with_values, vertex_count, senders, block_count, values_as)
    else:
        build_block = partial(_build_block, vertex_count, senders, block_count, count_repeats)
    return persist_decoded(routed.partitionBy(block_count).mapPartitionsWithIndex(build_block)).setName("edge blocks")


def _route_chunk(
    renumberings: Broadcast, block_count: int, partition: int, chunks: Iterable[EdgeChunk]
) -> Iterator[Routed]:
    (chunk,) = chunks
    return _route(renumberings.value[partition], block_count, chunk.sources, chunk.targets, chunk.values)


def _route_changed(
    change: Callable[[np.ndarray, np.ndarray], Ends], block_count: int, block: EdgeBlock
) -> Iterator[Routed]:
    sources, targets = change(*block.ends())
    highest = max(sources.max(initial=0), targets.max(initial=0))
    same_numbers = np.arange(highest + 1, dtype=np.int32)
    return _route(same_numbers, block_count, sources, targets)


def _route(
    numbers: np.ndarray, block_count: int, sources: np.ndarray, targets: np.ndarray, values: np.ndarray | None = None
) -> Iterator[Routed]:
    """Sort edges by the blocks of their targets. `numbers` turns their ends into the graph's numbers."""
    row_of, block_of = np.divmod(numbers, block_count)
    destinations = block_of.astype(np.min_scalar_type(block_count))[targets]  # NumPy sorts small integers by radix
    by_destination = np.argsort(destinations, kind="stable")
    block_ends = np.cumsum(np.bincount(destinations, minlength=block_count))
    for block, edges in enumerate(np.split(by_destination, block_ends[:-1])):
        ends = row_of[targets[edges]], numbers[sources[edges]]
        yield block, ends if values is None else (*ends, values[edges])


def _build_block(
    vertex_count: int, senders: int, block_count: int, count_repeats: bool, number: int, routed: Iterable[Routed]
) -> list[EdgeBlock]:
    rows, columns = (np.concatenate(parts) for parts in zip(*(edges for _, edges in routed)))
    row_count = len(range(number, vertex_count, block_count))
    edges = coo_array((np.ones(len(rows), np.int32), (rows, columns)), (row_count, senders))
    # Two counting sorts, by column and then by row, order each row sooner than SciPy's sort, which this flag skips.
    edges.has_canonical_format = True
    matrix = edges.tocsc().tocsr()
    matrix.sum_duplicates()
    has_repeats = matrix.nnz < len(rows)
    weights = matrix.data.astype(float) if count_repeats and has_repeats else None
    return [EdgeBlock(matrix.indptr, matrix.indices, weights, senders, slice(number, None, block_count))]


def _build_block_with_values(
    vertex_count: int, senders: int, block_count: int, values_as: ValuesAs, number: int, routed: Iterable[Routed]
) -> list[EdgeBlock]:
    rows, columns, values = (np.concatenate(parts) for parts in zip(*(edges for _, edges in routed)))
    order = np.lexsort([columns, rows])
    rows, columns, values = rows[order], columns[order], values[order]
    firsts = np.flatnonzero(np.diff(rows, prepend=-1) | np.diff(columns, prepend=-1))  # of each edge's repeats
    row_count = len(range(number, vertex_count, block_count))
    row_starts = np.searchsorted(rows[firsts], np.arange(row_count + 1)).astype(np.int32)
    block = EdgeBlock(row_starts, columns[firsts], None, senders, slice(number, None, block_count))
    if values_as == "weights":
        return [block._replace(weights=np.add.reduceat(values, firsts))]
    return [block._replace(lengths=np.minimum.reduceat(values, firsts))]


def _degrees(blocks: Iterable[EdgeBlock]) -> tuple[np.ndarray, np.ndarray]:
    """How many of the block's edges leave each sender, and how many enter each of its rows."""
    (block,) = blocks
    return block.matrix().sum(axis=0), block.in_degrees()
