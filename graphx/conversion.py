"""Converting from and to networkx, whose graphs are held entirely on the driver."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx

    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from graphx.graph import Graph


def from_networkx(
    sc: SparkContext, graph: networkx.Graph, node_attr: str | None, edge_attr: str | None
) -> tuple[RDD, RDD]:
    """The RDDs of vertices and of edges."""
    directed = graph.to_directed(as_view=True)
    vertices = directed.nodes(data=True if node_attr is None else node_attr)
    edges = directed.edges(data=True if edge_attr is None else edge_attr)
    return sc.parallelize(vertices), sc.parallelize(edges)


def to_networkx(graph: Graph, node_attr: str = "value", edge_attr: str = "weight") -> networkx.MultiDiGraph:
    """Collect the graph as a networkx `MultiDiGraph`.

    A value that is a dictionary becomes several attributes. Any other, except None, becomes the one that is named.
    """
    import networkx  # slow to import

    result = networkx.MultiDiGraph()
    result.add_nodes_from((vertex, _attributes(node_attr, value)) for vertex, value in graph.vertices.collect())
    any_key = None  # networkx then numbers the repeats of an edge
    edges = graph.edges.collect()
    result.add_edges_from((source, target, any_key, _attributes(edge_attr, attr)) for source, target, attr in edges)
    return result


def _attributes(name: str, value: object) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    return {} if value is None else {name: value}
