"""Loading an edge list straight into blocks."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.core.errors import InputError
from graphx.arrays import adjacency
from graphx.arrays.adjacency import ValuesAs
from graphx.arrays.numbering import EdgeChunk, chunk_of_columns

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

LARGEST_VALUE = 1e100  # so that no sum of them overflows
SMALLEST_WEIGHT = 1e-100


def load(
    columns: RDD,
    count_repeats: bool = True,
    blocks: int | None = None,
    values_as: ValuesAs = None,
    both_ways: bool = False,
) -> adjacency.Adjacency:
    """A graph from an RDD of `Columns`, which have the sources and the targets as text, and any values as numbers."""
    chunks = columns.mapPartitions(chunk_of_columns)
    if values_as:
        chunks = chunks.map(partial(_with_checked_values, values_as))
    if both_ways:
        chunks = chunks.map(_with_reverse_edges)
    block_count = blocks or chunks.getNumPartitions()
    return adjacency.build(chunks, block_count, from_text=True, count_repeats=count_repeats, values_as=values_as)


def _with_checked_values(values_as: ValuesAs, chunk: EdgeChunk) -> EdgeChunk:
    """An edge of no weight is no edge, though its ends are still vertices."""
    values = np.empty(0) if chunk.values is None else chunk.values
    if len(wrong := np.flatnonzero((values < 0) | (values > LARGEST_VALUE))):
        edge = wrong[0]
        source, target = chunk.ids[chunk.sources[edge]], chunk.ids[chunk.targets[edge]]
        problem = "negative" if values[edge] < 0 else "too large"
        raise InputError(f"The edge from {source} to {target} has the weight {values[edge]:g}, which is {problem}.")
    if values_as == "lengths":
        return chunk._replace(values=values)
    has_weight = values >= SMALLEST_WEIGHT
    return EdgeChunk(chunk.ids, chunk.sources[has_weight], chunk.targets[has_weight], values[has_weight])


def _with_reverse_edges(chunk: EdgeChunk) -> EdgeChunk:
    sources = np.concatenate([chunk.sources, chunk.targets])
    targets = np.concatenate([chunk.targets, chunk.sources])
    return EdgeChunk(chunk.ids, sources, targets, None if chunk.values is None else np.tile(chunk.values, 2))
