"""Graphs from files."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import numpy as np

from engine.errors import require
from engine.io.inputs import Input
from engine.io.tables.layout import understand
from graphx.arrays import edge_list
from graphx.arrays.records import edge_rdd, vertex_rdd
from graphx.graph import Graph
from graphx.operators import canonical
from graphx.topology import Topology

if TYPE_CHECKING:
    from engine.context import SparkContext


class GraphLoader:
    @staticmethod
    def edgeListFile(
        sc: SparkContext, path: str | os.PathLike[str], canonicalOrientation: bool = False, numEdgePartitions: int = -1
    ) -> Graph:
        """From files with one `source target` on each line. Every vertex and edge has the value 1."""
        files = [(file, understand(file.file, edges=True)) for file in Input.of(path, sc.conf).files() if file.end]
        require(files, f"{path} has no edges: it is empty.")
        wanted = numEdgePartitions if numEdgePartitions > 0 else None
        columns = sc.union([edge_list.read(sc, file, layout, layout.edge_columns(), wanted) for file, layout in files])
        adjacency = edge_list.load(columns, blocks=wanted)
        edges = edge_rdd(adjacency)
        vertices = vertex_rdd(sc, edges.getNumPartitions(), adjacency.ids, np.ones(adjacency.vertex_count, np.int8))
        graph = Graph.of(vertices, edges, Topology(vertices, edges))
        graph.topology.adjacency = adjacency
        return graph.with_shape(vertices, edges.map(canonical)) if canonicalOrientation else graph
