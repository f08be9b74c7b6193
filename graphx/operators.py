"""The methods of Graph that make one graph from another. Like an RDD's transformations, they run no job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import zip_partitions
from graphx.edges import Edge, EdgeTriplet, TripletFields
from graphx.partitioning import PartitionStrategy

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from graphx.graph import Graph

Merge = Callable[[Any, Any], Any]


def mapVertices(graph: Graph, map: Callable[[Any, Any], Any]) -> Graph:
    """Give each vertex the value `map(id, value)`."""
    return graph.with_values(graph.vertices.map(lambda vertex: (vertex[0], map(*vertex)), True))


def mapEdges(graph: Graph, map: Callable[[Edge], Any]) -> Graph:
    """Give each edge the attribute `map(edge)`."""
    return graph.with_values(edges=graph.edges.map(partial(_with_attr, map)))


def mapTriplets(
    graph: Graph, map: Callable[[EdgeTriplet], Any], tripletFields: TripletFields = TripletFields.All
) -> Graph:
    """Give each edge the attribute `map(triplet)`."""
    triplets = graph.topology.triplets(graph.vertices, graph.edges, tripletFields)
    return graph.with_values(edges=triplets.map(partial(_with_attr, map)))


def _with_attr(function: Callable[[Any], Any], edge: Edge | EdgeTriplet) -> Edge:
    return Edge(edge.srcId, edge.dstId, function(edge))


def joinVertices(graph: Graph, table: RDD, mapFunc: Callable[[Any, Any, Any], Any]) -> Graph:
    """Each vertex that is in `table` gets `mapFunc(id, value, other)`, and the rest keep their values."""
    return _joined(graph, table, mapFunc, outer=False)


def outerJoinVertices(graph: Graph, other: RDD, mapFunc: Callable[[Any, Any, Any], Any]) -> Graph:
    """Every vertex gets `mapFunc(id, value, other)`, with None for one that is not in `other`."""
    return _joined(graph, other, mapFunc, outer=True)


def _joined(graph: Graph, table: RDD, function: Callable[..., Any], outer: bool) -> Graph:
    def join(vertices: Iterable[Any], rows: Iterable[Any]) -> Iterator[Any]:
        others = dict(rows)
        for vertex, value in vertices:
            yield vertex, function(vertex, value, others.get(vertex)) if outer or vertex in others else value

    sides = [graph.vertices, table.partitionBy(graph.vertices.getNumPartitions())]
    return graph.with_values(zip_partitions(sides, join, graph.vertices.partitioner))


def reverse(graph: Graph) -> Graph:
    """With every edge turned round."""
    return graph.with_shape(graph.vertices, graph.edges.map(lambda edge: Edge(edge.dstId, edge.srcId, edge.attr)))


def subgraph(
    graph: Graph, epred: Callable[[EdgeTriplet], Any] | None = None, vpred: Callable[[Any, Any], Any] | None = None
) -> Graph:
    """The vertices for which `vpred(id, value)`, and the edges between them for which `epred(triplet)`."""

    def kept(triplet: EdgeTriplet) -> bool:
        has_ends = not vpred or (vpred(triplet.srcId, triplet.srcAttr) and vpred(triplet.dstId, triplet.dstAttr))
        return bool(has_ends and (not epred or epred(triplet)))

    vertices = graph.vertices.filter(lambda vertex: vpred(*vertex)) if vpred else graph.vertices
    return graph.with_shape(vertices, graph.triplets.filter(kept).map(lambda triplet: Edge(*triplet[:3])))


def mask(graph: Graph, other: Graph) -> Graph:
    """The vertices and edges that `other` has too, with this graph's values."""
    vertices = graph.vertices.join(other.vertices, graph.vertices.getNumPartitions()).mapValues(lambda both: both[0])
    wanted = other.edges.map(lambda edge: (edge[:2], None)).distinct()
    edges = graph.edges.map(_by_ends).join(wanted, graph.edges.getNumPartitions())
    return graph.with_shape(vertices, edges.mapValues(lambda both: both[0]).map(_from_ends))


def groupEdges(graph: Graph, merge: Merge) -> Graph:
    """One edge for each source and target, with their attributes merged."""
    edges = graph.edges.map(_by_ends).reduceByKey(merge, graph.edges.getNumPartitions())
    return graph.with_shape(graph.vertices, edges.map(_from_ends))


def convertToCanonicalEdges(graph: Graph, mergeFunc: Merge = lambda first, _: first) -> Graph:
    """One edge for each pair of neighbours, from the lower id to the higher."""
    return graph.with_shape(graph.vertices, graph.edges.map(canonical)).groupEdges(mergeFunc)


def canonical(edge: Edge) -> Edge:
    return edge if edge.srcId <= edge.dstId else Edge(edge.dstId, edge.srcId, edge.attr)


def removeSelfEdges(graph: Graph) -> Graph:
    return graph.with_shape(graph.vertices, graph.edges.filter(lambda edge: edge.srcId != edge.dstId))


def partitionBy(graph: Graph, partitionStrategy: PartitionStrategy, numPartitions: int | None = None) -> Graph:
    count = graph.edges.getNumPartitions() if numPartitions is None else numPartitions
    placed = graph.edges.keyBy(lambda edge: partitionStrategy.getPartition(edge.srcId, edge.dstId, count))
    return graph.with_shape(graph.vertices, placed.partitionBy(count).values())


def _by_ends(edge: Edge) -> tuple[Any, Any]:
    return edge[:2], edge.attr


def _from_ends(pair: tuple[Any, Any]) -> Edge:
    return Edge(pair[0][0], pair[0][1], pair[1])
