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
    """A recommender that learns both from the ratings and from which items each user chose to rate (Koren, 2008)."""

    Conf = svd_plus_plus.Conf

    @staticmethod
    def run(edges: RDD, conf: svd_plus_plus.Conf, seed: int | None = None) -> tuple[Graph, float]:
        """Train on an RDD of `Edge(user, item, rating)`, and give a graph and the mean rating.

            rating(u, i) ≈ mean + bias(u) + bias(i) + q(i) · (p(u) + Σ y(j) / √n),  over the n items j that u rated

        A user's value is `(p, p + Σ y / √n, bias, 1 / √n)`, and an item's is `(q, y, bias, squared error)`. No item may
        have a user's id.
        """
        require(conf.rank > 0 and conf.maxIters > 0, "rank and maxIters must be above 0.")
        require(conf.maxVal > conf.minVal, "maxVal must be above minVal.")
        graph = Graph.fromEdges(edges)
        ids, model = svd_plus_plus.train(graph.edges, conf, seed)
        partitions = graph.vertices.getNumPartitions()
        vertices = vertex_rdd(edges.context, partitions, ids, model.factors, model.implicit, model.biases, model.norms)
        return graph.with_values(vertices), model.mean
