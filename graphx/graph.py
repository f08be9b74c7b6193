"""The graph that programs see. Most of its methods are defined in operators.py, messages.py and analytics.py."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import require_rdds, zip_partitions
from engine.storage.level import StorageLevel
from graphx import analytics, conversion, messages, operators
from graphx.edges import Edge, EdgeDirection, Vertex, VertexId, as_edge
from graphx.partitioning import PartitionStrategy
from graphx.topology import LEVEL, Topology

if TYPE_CHECKING:
    import networkx

    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD


class Graph:
    """A directed graph, which may repeat an edge. `vertices` is an RDD of `(id, value)`, and `edges` of `Edge`s.

    A vertex that only an edge names gets `defaultVertexAttr`. One that is listed twice keeps one of its values.

    >>> towns = sc.parallelize([(1, "Ayr"), (2, "Perth")])
    >>> roads = sc.parallelize([Edge(1, 2, "A9"), Edge(2, 3, "A90")])
    >>> graph = Graph(towns, roads, "unknown")
    >>> sorted(graph.triplets.map(lambda road: (road.srcAttr, road.attr, road.dstAttr)).collect())
    [('Ayr', 'A9', 'Perth'), ('Perth', 'A90', 'unknown')]
    """

    def __init__(self, vertices: RDD, edges: RDD, defaultVertexAttr: Any = None) -> None:
        require_rdds([vertices, edges])
        if not edges.getNumPartitions():
            edges = edges.context.parallelize([], 1)
        self.edges = edges.map(as_edge).persist(LEVEL).setName("edges")
        partitions = self.edges.getNumPartitions()
        listed = vertices.partitionBy(partitions)
        ends = self.edges.mapPartitions(_distinct_ends).partitionBy(partitions)
        all_vertices = zip_partitions([ends, listed], partial(_all_vertices, defaultVertexAttr), listed.partitioner)
        self.vertices = all_vertices.persist(LEVEL).setName("vertices")
        self.topology = Topology(self.vertices, self.edges)

    @classmethod
    def fromEdges(cls, edges: RDD, defaultValue: Any = None) -> Graph:
        """A graph from an RDD of `Edge`s. Its vertices are their ends, each with `defaultValue`."""
        require_rdds([edges])
        return cls(edges.context.emptyRDD(), edges, defaultValue)

    @classmethod
    def fromEdgeTuples(
        cls, rawEdges: RDD, defaultValue: Any = None, uniqueEdges: PartitionStrategy | None = None
    ) -> Graph:
        """A graph from an RDD of `(source, target)`, in which every edge has the attribute 1.

        With `uniqueEdges`, repeats become one edge whose attribute is their number, partitioned by that strategy.
        """
        graph = cls.fromEdges(rawEdges.map(lambda ends: Edge(ends[0], ends[1], 1)), defaultValue)
        return graph.groupEdges(int.__add__).partitionBy(uniqueEdges) if uniqueEdges else graph

    @classmethod
    def from_networkx(
        cls, sc: SparkContext, graph: networkx.Graph, node_attr: str | None = None, edge_attr: str | None = None
    ) -> Graph:
        """A graph from one of networkx. An undirected edge becomes two, one each way.

        A vertex or an edge gets the attribute that is named, or else all its attributes in a dictionary.
        """
        return cls(*conversion.from_networkx(sc, graph, node_attr, edge_attr))

    @classmethod
    def of(cls, vertices: RDD, edges: RDD, topology: Topology) -> Graph:
        """From parts that already agree: every end is a vertex, and the vertices are distinct and partitioned by id."""
        graph = object.__new__(cls)
        graph.vertices = vertices
        graph.edges = edges
        graph.topology = topology
        return graph

    def with_values(self, vertices: RDD | None = None, edges: RDD | None = None) -> Graph:
        """A graph of the same vertices and edges, with other values on them. It shares this one's topology."""
        return self.of(vertices or self.vertices, edges or self.edges, self.topology)

    def with_shape(self, vertices: RDD, edges: RDD) -> Graph:
        """A graph of other vertices or edges, which needs a topology of its own."""
        return self.of(vertices, edges, Topology(vertices, edges.persist(LEVEL)))

    @property
    def triplets(self) -> RDD:
        """An RDD of `EdgeTriplet`s: each edge, with the values of its ends."""
        return self.topology.triplets(self.vertices, self.edges)

    @property
    def numVertices(self) -> int:
        """The number of vertices."""
        return self.vertices.count()

    @property
    def numEdges(self) -> int:
        """The number of edges, repeats included."""
        return self.edges.count()

    @property
    def outDegrees(self) -> RDD:
        """An RDD of `(id, number of out-edges)`, for the vertices that have any."""
        return messages.degrees(self, EdgeDirection.Out)

    @property
    def inDegrees(self) -> RDD:
        """An RDD of `(id, number of in-edges)`, for the vertices that have any."""
        return messages.degrees(self, EdgeDirection.In)

    @property
    def degrees(self) -> RDD:
        """An RDD of `(id, number of edges in and out)`, for the vertices that have any."""
        return messages.degrees(self, EdgeDirection.Either)

    def persist(self, newLevel: StorageLevel = LEVEL) -> Graph:
        """Cache the vertices and the edges. Either one that is already cached keeps its level."""
        for rdd in (self.vertices, self.edges):
            if not rdd.is_cached:
                rdd.persist(newLevel)
        return self

    def cache(self) -> Graph:
        """Cache the vertices and the edges, in memory and on disk."""
        return self.persist()

    def unpersistVertices(self, blocking: bool = False) -> Graph:
        """Free the cached vertices. The edges stay, since other graphs may share them."""
        self.vertices.unpersist()
        return self

    def unpersist(self, blocking: bool = False) -> Graph:
        """Free the cached vertices and edges."""
        self.edges.unpersist()
        return self.unpersistVertices()

    def checkpoint(self) -> None:
        """Mark the vertices and the edges to be saved in the checkpoint directory, which cuts their lineage."""
        self.vertices.checkpoint()
        self.edges.checkpoint()

    @property
    def isCheckpointed(self) -> bool:
        """Whether both the vertices and the edges have been saved by `checkpoint`."""
        return self.vertices.isCheckpointed() and self.edges.isCheckpointed()

    convertToCanonicalEdges = operators.convertToCanonicalEdges
    groupEdges = operators.groupEdges
    joinVertices = operators.joinVertices
    mapEdges = operators.mapEdges
    mapTriplets = operators.mapTriplets
    mapVertices = operators.mapVertices
    mask = operators.mask
    outerJoinVertices = operators.outerJoinVertices
    partitionBy = operators.partitionBy
    removeSelfEdges = operators.removeSelfEdges
    reverse = operators.reverse
    subgraph = operators.subgraph

    aggregateMessages = messages.aggregateMessages
    collectEdges = messages.collectEdges
    collectNeighborIds = messages.collectNeighborIds
    collectNeighbors = messages.collectNeighbors
    pregel = messages.pregel

    connectedComponents = analytics.connectedComponents
    labelPropagation = analytics.labelPropagation
    pageRank = analytics.pageRank
    personalizedPageRank = analytics.personalizedPageRank
    shortestPaths = analytics.shortestPaths
    staticPageRank = analytics.staticPageRank
    staticParallelPersonalizedPageRank = analytics.staticParallelPersonalizedPageRank
    staticPersonalizedPageRank = analytics.staticPersonalizedPageRank
    stronglyConnectedComponents = analytics.stronglyConnectedComponents
    triangleCount = analytics.triangleCount

    to_networkx = conversion.to_networkx


def _distinct_ends(edges: Iterable[Edge]) -> Iterator[tuple[VertexId, None]]:
    ids = chain.from_iterable(edge[:2] for edge in edges)
    return iter(dict.fromkeys(ids).items())


def _all_vertices(default: Any, ends: Iterable[tuple[VertexId, None]], listed: Iterable[Vertex]) -> Iterator[Vertex]:
    values = {vertex: default for vertex, _ in ends}
    values.update(dict(listed))
    return iter(values.items())
