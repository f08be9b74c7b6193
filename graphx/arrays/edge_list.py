"""Loading an edge list straight into blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.io.filesystem import Split
from engine.io.tables.layout import Layout
from engine.io.tables.parsing import Selection, read_table
from graphx.arrays import adjacency
from graphx.arrays.numbering import chunk_of_columns

if TYPE_CHECKING:
    from engine.context import SparkContext
    from engine.rdd.rdd import RDD


def read(sc: SparkContext, file: Split, layout: Layout, ends: Sequence[int], partitions: int | None = None) -> RDD:
    """An RDD of `Columns`, with the sources and the targets."""
    return read_table(sc, file, Selection(layout, (), ends, ragged=True), partitions)


def load(columns: RDD, count_repeats: bool = True, blocks: int | None = None) -> adjacency.Adjacency:
    chunks = columns.mapPartitions(chunk_of_columns)
    return adjacency.build(chunks, blocks or chunks.getNumPartitions(), from_text=True, count_repeats=count_repeats)
