"""The graph that programs see: a thin face, with its methods in the modules beside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import require_rdds, zip_partitions
from engine.storage.level import StorageLevel
from graphx import analytics, conversion, messages, operators
from graphx.edges import Edge, as_edge
from graphx.partitioning import PartitionStrategy
from graphx.topology import LEVEL, Topology

if TYPE_CHECKING:
    from engine.api.context import SparkContext
    from engine.api.rdd.rdd import RDD


class Graph:
    """A directed graph, which may repeat an edge. `vertices` is an RDD of `(id, value)`, and `edges` of `Edge`s."""

    def __init__(self, vertices: RDD, edges: RDD, defaultVertexAttr: Any = None) -> None:
        """A vertex that only an edge names gets the default. One that is listed twice keeps one of its values."""
        require_rdds([vertices, edges])
        edges = edges if edges.getNumPartitions() else edges.context.parallelize([], 1)
        self.edges = edges.map(as_edge).persist(LEVEL).setName("edges")
        count = self.edges.getNumPartitions()
        listed, named = vertices.partitionBy(count), self.edges.mapPartitions(_ends).partitionBy(count)
        self.vertices = zip_partitions([named, listed], partial(_completed, defaultVertexAttr), listed.partitioner)
        self.topology = Topology(self.vertices.persist(LEVEL).setName("vertices"), self.edges)

    @classmethod
    def fromEdges(cls, edges: RDD, defaultValue: Any = None) -> Graph:
        require_rdds([edges])
        return cls(edges.context.emptyRDD(), edges, defaultValue)

    @classmethod
    def fromEdgeTuples(
        cls, rawEdges: RDD, defaultValue: Any = None, uniqueEdges: PartitionStrategy | None = None
    ) -> Graph:
        """From `(source, target)`. Each edge has the attribute 1 or, with `uniqueEdges`, the number of its repeats."""
        graph = cls.fromEdges(rawEdges.map(lambda ends: Edge(ends[0], ends[1], 1)), defaultValue)
        return graph.groupEdges(int.__add__).partitionBy(uniqueEdges) if uniqueEdges else graph

    @classmethod
    def from_networkx(cls, sc: SparkContext, graph: Any, node_attr: Any = None, edge_attr: Any = None) -> Graph:
        """Values are the named attribute, or else all of them in a dictionary. Undirected edges go both ways."""
        return cls(*conversion.from_networkx(sc, graph, node_attr, edge_attr))

    @classmethod
    def of(cls, vertices: RDD, edges: RDD, topology: Topology) -> Graph:
        """From parts that already agree: every end is a vertex, and the vertices are distinct and partitioned by id."""
        graph = object.__new__(cls)
        graph.vertices, graph.edges, graph.topology = vertices, edges, topology
        return graph

    def with_values(self, vertices: RDD | None = None, edges: RDD | None = None) -> Graph:
        return self.of(vertices or self.vertices, edges or self.edges, self.topology)

    def with_shape(self, vertices: RDD, edges: RDD) -> Graph:
        return self.of(vertices, edges, Topology(vertices, edges.persist(LEVEL)))

    @property
    def triplets(self) -> RDD:
        return self.topology.triplets(self.vertices, self.edges)

    @property
    def numVertices(self) -> int:
        return self.vertices.count()

    @property
    def numEdges(self) -> int:
        return self.edges.count()

    @property
    def outDegrees(self) -> RDD:
        """As with the other degrees, a vertex with none is left out."""
        return messages.degrees(self, slice(1))

    @property
    def inDegrees(self) -> RDD:
        return messages.degrees(self, slice(1, 2))

    @property
    def degrees(self) -> RDD:
        return messages.degrees(self, slice(2))

    def persist(self, newLevel: StorageLevel = LEVEL) -> Graph:
        """Whichever of its vertices and edges is already cached keeps its level."""
        for rdd in (self.vertices, self.edges):
            if not rdd.is_cached:
                rdd.persist(newLevel)
        return self

    def cache(self) -> Graph:
        return self.persist()

    def unpersistVertices(self, blocking: bool = False) -> Graph:
        self.vertices.unpersist()
        return self

    def unpersist(self, blocking: bool = False) -> Graph:
        self.edges.unpersist()
        return self.unpersistVertices()

    def checkpoint(self) -> None:
        self.vertices.checkpoint()
        self.edges.checkpoint()

    @property
    def isCheckpointed(self) -> bool:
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


def _ends(edges: Iterable[Edge]) -> Iterator[tuple[Any, None]]:
    return iter(dict.fromkeys(chain.from_iterable(edge[:2] for edge in edges)).items())


def _completed(default: Any, named: Iterable[Any], listed: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return iter(({vertex: default for vertex, _ in named} | dict(listed)).items())
