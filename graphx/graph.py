"""The graph that programs see."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from graphx import edge_list, pagerank
from graphx.adjacency import Adjacency

if TYPE_CHECKING:
    from engine.context import SparkContext
    from engine.rdd.rdd import RDD


class Graph:
    """A directed graph with a value at each vertex. `GraphLoader` makes one."""

    def __init__(self, adjacency: Adjacency, values: np.ndarray) -> None:
        self._adjacency, self._values = adjacency, values

    @cached_property
    def vertices(self) -> RDD:
        """An RDD of `(id, value)`."""
        return self._adjacency.blocks.context.parallelize(zip(self._adjacency.ids.to_pylist(), self._values.tolist()))

    @property
    def numVertices(self) -> int:
        return self._adjacency.vertex_count

    @property
    def numEdges(self) -> int:
        return self._adjacency.edge_count

    def pageRank(self, tol: float, resetProb: float = 0.15) -> Graph:
        """Ranks that sum to the number of vertices, run until none changes by more than `tol`."""
        _require(tol >= 0, f"tol must not be negative, but is {tol}")
        return Graph(self._adjacency, pagerank.until_settled(self._adjacency, tol, _checked_reset(resetProb)))

    def staticPageRank(self, numIter: int, resetProb: float = 0.15) -> Graph:
        """Ranks that sum to the number of vertices, after `numIter` rounds."""
        _require(numIter > 0, f"numIter must be above 0, but is {numIter}")
        return Graph(self._adjacency, pagerank.for_rounds(self._adjacency, numIter, _checked_reset(resetProb)))


class GraphLoader:
    @staticmethod
    def edgeListFile(sc: SparkContext, path: str, *, numEdgePartitions: int = -1) -> Graph:
        """A graph from a file with one `source target` on each line. Every vertex has the value 1."""
        adjacency, _ = edge_list.load(sc, path, partitions=numEdgePartitions if numEdgePartitions > 0 else None)
        return Graph(adjacency, np.ones(adjacency.vertex_count, int))


def _checked_reset(probability: float) -> float:
    _require(0 < probability <= 1, f"resetProb must be above 0 and at most 1, but is {probability}")
    return probability


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)
