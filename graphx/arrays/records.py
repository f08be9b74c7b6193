"""From arrays back to RDDs of vertices and edges."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from graphx.arrays.adjacency import Adjacency, EdgeBlock
from graphx.edges import Edge

if TYPE_CHECKING:
    from engine.api.broadcast import Broadcast
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD


def vertex_rdd(sc: SparkContext, partitions: int, ids: pa.Array, *columns: np.ndarray | pa.Array) -> RDD:
    """An RDD of `(id, value)`, partitioned by id. With several columns, a value is a tuple."""
    pieces = []
    for rows in np.array_split(np.arange(len(ids)), partitions):
        pieces.append([array.take(rows) if isinstance(array, pa.Array) else array[rows] for array in (ids, *columns)])
    return sc.parallelize(pieces, partitions).flatMap(_vertices).partitionBy(partitions)


def _vertices(arrays: list[np.ndarray | pa.Array]) -> Iterator[tuple[Any, Any]]:
    ids, *columns = (array.tolist() for array in arrays)
    values = columns[0] if len(columns) == 1 else zip(*columns)
    return zip(ids, values)


def edge_rdd(graph: Adjacency) -> RDD:
    """An RDD of `Edge`s, each with the attribute 1."""
    return graph.blocks.flatMap(partial(_edges, graph.blocks.context.broadcast(graph.ids)))


def _edges(ids: Broadcast, block: EdgeBlock) -> Iterator[Edge]:
    sources, targets = (ids.value.take(end).to_pylist() for end in block.ends())
    return map(Edge, sources, targets, repeat(1))
