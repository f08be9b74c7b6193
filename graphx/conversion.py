"""From and to networkx, whose graphs are whole on the driver."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD
    from graphx.graph import Graph


def from_networkx(sc: SparkContext, graph: Any, node_attr: Any, edge_attr: Any) -> tuple[RDD, RDD]:
    directed = graph.to_directed(as_view=True)
    vertices = directed.nodes(data=True if node_attr is None else node_attr)
    return sc.parallelize(vertices), sc.parallelize(directed.edges(data=True if edge_attr is None else edge_attr))


def to_networkx(graph: Graph, node_attr: str = "value", edge_attr: str = "weight") -> Any:
    """A `MultiDiGraph`. A dictionary becomes attributes, and any other value but None the one that is named."""
    import networkx

    result = networkx.MultiDiGraph()
    result.add_nodes_from((vertex, _attributes(node_attr, value)) for vertex, value in graph.vertices.collect())
    result.add_edges_from((*edge[:2], None, _attributes(edge_attr, edge.attr)) for edge in graph.edges.collect())
    return result


def _attributes(name: str, value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {} if value is None else {name: value}
