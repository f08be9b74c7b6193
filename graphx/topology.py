"""A graph's structure, apart from its values: the routing table for triplets, and the blocks for algorithms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from engine.api.rdd.reshaping import concatenate, zip_partitions
from engine.storage.level import StorageLevel
from graphx.arrays import adjacency, numbering
from graphx.edges import SOURCE, TARGET, Edge, EdgeTriplet, TripletFields, Vertex, VertexId

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

LEVEL = StorageLevel.MEMORY_AND_DISK

# A vertex, a partition of edges that needs its value, and whether it is a source there and whether a target.
Route = tuple[VertexId, tuple[int, bool, bool]]
Shipped = tuple[int, Vertex]  # a partition of edges, and a vertex that is sent to it


class Topology:
    """Graphs that differ only in their values share one of these. Each part is built when it is first needed."""

    def __init__(self, vertices: RDD, edges: RDD) -> None:
        self._vertices = vertices
        self._edges = edges

    @cached_property
    def adjacency(self) -> adjacency.Adjacency:
        """The graph as array blocks, for the algorithms."""
        edges = self._edges.mapPartitions(numbering.chunk_of_edges)
        vertices = self._vertices.keys().mapPartitions(numbering.chunk_of_vertices)
        return adjacency.build(concatenate([edges, vertices]), edges.getNumPartitions())

    @cached_property
    def _routing_table(self) -> RDD:
        """An RDD of `Route`s, partitioned as the vertices are."""
        routes = self._edges.mapPartitionsWithIndex(_routes_of).partitionBy(self._vertices.getNumPartitions())
        return routes.persist(LEVEL).setName("routing table")

    def triplets(self, vertices: RDD, edges: RDD, fields: TripletFields = TripletFields.All) -> RDD:
        """Join the vertices' values to the edges. The edges stay put, and each value goes to those that need it."""
        if fields is TripletFields.EdgeOnly:
            return edges.mapPartitions(partial(_triplets, fields))
        shipped = zip_partitions([self._routing_table, vertices], partial(_ship, fields))
        return zip_partitions([edges, shipped.partitionBy(edges.getNumPartitions())], partial(_triplets, fields))


def _routes_of(partition: int, edges: Iterable[Edge]) -> Iterator[Route]:
    roles: dict[VertexId, list[bool]] = {}
    for edge in edges:
        roles.setdefault(edge[SOURCE], [False, False])[SOURCE] = True
        roles.setdefault(edge[TARGET], [False, False])[TARGET] = True
    return ((vertex, (partition, is_source, is_target)) for vertex, (is_source, is_target) in roles.items())


def _ship(fields: TripletFields, routes: Iterable[Route], vertices: Iterable[Vertex]) -> Iterator[Shipped]:
    values = dict(vertices)
    reads_source = fields.reads_source
    reads_target = fields.reads_target
    for vertex, (partition, is_source, is_target) in routes:
        if (reads_source and is_source) or (reads_target and is_target):
            yield partition, (vertex, values[vertex])


def _triplets(fields: TripletFields, edges: Iterable[Edge], shipped: Iterable[Shipped] = ()) -> Iterator[EdgeTriplet]:
    values = dict(vertex for _partition, vertex in shipped)
    source_value = (values if fields.reads_source else {}).get
    target_value = (values if fields.reads_target else {}).get
    for source, target, attr in edges:
        yield EdgeTriplet(source, target, attr, source_value(source), target_value(target))
