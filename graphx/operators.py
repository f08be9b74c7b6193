"""The methods of Graph that make one graph from another. Like an RDD's transformations, they run no job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import zip_partitions
from graphx.edges import Edge, EdgeTriplet, Merge, TripletFields, Vertex, VertexId, edge_of
from graphx.partitioning import PartitionStrategy

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from graphx.graph import Graph

Join = Callable[[VertexId, Any, Any], Any]  # from an id, its value and the value joined to it, its new value


def mapVertices(graph: Graph, map: Callable[[VertexId, Any], Any]) -> Graph:
    """Give each vertex the value `map(id, value)`."""
    return graph.with_values(graph.vertices.map(lambda vertex: (vertex[0], map(*vertex)), preservesPartitioning=True))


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


def joinVertices(graph: Graph, table: RDD, mapFunc: Join) -> Graph:
    """Join an RDD of `(id, other)` to the vertices. Those in it get `mapFunc(id, value, other)`; the rest stay."""
    return _joined(graph, table, mapFunc, outer=False)


def outerJoinVertices(graph: Graph, other: RDD, mapFunc: Join) -> Graph:
    """Join an RDD of `(id, other)` to the vertices. All get `mapFunc(id, value, other)`, with None if not in it."""
    return _joined(graph, other, mapFunc, outer=True)


def _joined(graph: Graph, table: RDD, function: Join, outer: bool) -> Graph:
    def join(vertices: Iterable[Vertex], rows: Iterable[Vertex]) -> Iterator[Vertex]:
        others = dict(rows)
        for vertex, value in vertices:
            if outer or vertex in others:
                yield vertex, function(vertex, value, others.get(vertex))
            else:
                yield vertex, value

    copartitioned = table.partitionBy(graph.vertices.getNumPartitions())
    return graph.with_values(zip_partitions([graph.vertices, copartitioned], join, graph.vertices.partitioner))


def reverse(graph: Graph) -> Graph:
    """The graph with every edge turned round."""
    return graph.with_shape(graph.vertices, graph.edges.map(lambda edge: Edge(edge.dstId, edge.srcId, edge.attr)))


def subgraph(
    graph: Graph,
    epred: Callable[[EdgeTriplet], object] | None = None,
    vpred: Callable[[VertexId, Any], object] | None = None,
) -> Graph:
    """The vertices for which `vpred(id, value)` is true, and the edges between them for which `epred(triplet)` is."""

    def is_kept(triplet: EdgeTriplet) -> bool:
        if vpred and not (vpred(triplet.srcId, triplet.srcAttr) and vpred(triplet.dstId, triplet.dstAttr)):
            return False
        return not epred or bool(epred(triplet))

    vertices = graph.vertices.filter(lambda vertex: vpred(*vertex)) if vpred else graph.vertices
    return graph.with_shape(vertices, graph.triplets.filter(is_kept).map(edge_of))


def mask(graph: Graph, other: Graph) -> Graph:
    """The vertices and edges that `other` has too, with this graph's values."""
    own_value = itemgetter(0)
    vertices = graph.vertices.join(other.vertices, graph.vertices.getNumPartitions()).mapValues(own_value)
    other_ends = other.edges.map(lambda edge: ((edge.srcId, edge.dstId), None)).distinct()
    edges = graph.edges.map(_by_ends).join(other_ends, graph.edges.getNumPartitions()).mapValues(own_value)
    return graph.with_shape(vertices, edges.map(_from_ends))


def groupEdges(graph: Graph, merge: Merge) -> Graph:
    """Make one edge of all those with the same source and target, merging their attributes by `merge(a, b)`."""
    edges = graph.edges.map(_by_ends).reduceByKey(merge, graph.edges.getNumPartitions())
    return graph.with_shape(graph.vertices, edges.map(_from_ends))


def convertToCanonicalEdges(graph: Graph, mergeFunc: Merge = lambda first, _: first) -> Graph:
    """Make one edge for each pair of neighbours, from the lower id to the higher. `mergeFunc` merges attributes."""
    return graph.with_shape(graph.vertices, graph.edges.map(canonical)).groupEdges(mergeFunc)


def canonical(edge: Edge) -> Edge:
    """The edge, pointing from its lower id to its higher."""
    return edge if edge.srcId <= edge.dstId else Edge(edge.dstId, edge.srcId, edge.attr)


def removeSelfEdges(graph: Graph) -> Graph:
    """The graph without the edges from a vertex to itself."""
    return graph.with_shape(graph.vertices, graph.edges.filter(lambda edge: edge.srcId != edge.dstId))


def partitionBy(graph: Graph, partitionStrategy: PartitionStrategy, numPartitions: int | None = None) -> Graph:
    """Shuffle the edges into the partitions that the strategy chooses. By default their number stays the same."""
    partitions = graph.edges.getNumPartitions() if numPartitions is None else numPartitions
    by_partition = graph.edges.keyBy(lambda edge: partitionStrategy.getPartition(edge.srcId, edge.dstId, partitions))
    return graph.with_shape(graph.vertices, by_partition.partitionBy(partitions).values())


def _by_ends(edge: Edge) -> tuple[tuple[VertexId, VertexId], Any]:
    return (edge.srcId, edge.dstId), edge.attr


def _from_ends(pair: tuple[tuple[VertexId, VertexId], Any]) -> Edge:
    (source, target), attr = pair
    return Edge(source, target, attr)
