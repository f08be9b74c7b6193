"""Loading an edge list straight into blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graphx.arrays import adjacency
from graphx.arrays.numbering import chunk_of_columns

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


def load(columns: RDD, count_repeats: bool = True, blocks: int | None = None) -> adjacency.Adjacency:
    """A graph from an RDD of `Columns`, which have the sources and the targets as text."""
    chunks = columns.mapPartitions(chunk_of_columns)
    return adjacency.build(chunks, blocks or chunks.getNumPartitions(), from_text=True, count_repeats=count_repeats)
