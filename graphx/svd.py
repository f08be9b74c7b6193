"""SVD++ under GraphX's names."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.core.errors import require
from graphx.algorithms import svd_plus_plus
from graphx.arrays.records import vertex_rdd
from graphx.graph import Graph

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


class SVDPlusPlus:
    Conf = svd_plus_plus.Conf

    @staticmethod
    def run(edges: RDD, conf: svd_plus_plus.Conf, seed: int | None = None) -> tuple[Graph, float]:
        """From `Edge(user, item, rating)`, where no item has a user's id: a graph, and the mean rating.

        A user's value is `(p, p + Σ y / √n, bias, 1 / √n)`, and an item's is `(q, y, bias, squared error)`.
        """
        require(conf.rank > 0 and conf.maxIters > 0, "rank and maxIters must be above 0.")
        require(conf.maxVal > conf.minVal, "maxVal must be above minVal.")
        graph = Graph.fromEdges(edges)
        ids, model = svd_plus_plus.train(graph.edges, conf, seed)
        count = graph.vertices.getNumPartitions()
        return graph.with_values(vertex_rdd(edges.context, count, ids, *model[:4])), model.mean
