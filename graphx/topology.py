"""What graphs with the same vertices and edges share, whatever their values: each part is made when first needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import one_after_another, zip_partitions
from engine.storage.level import StorageLevel
from graphx.arrays import adjacency, numbering
from graphx.edges import Edge, EdgeTriplet, TripletFields

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

LEVEL = StorageLevel.MEMORY_AND_DISK


class Topology:
    def __init__(self, vertices: RDD, edges: RDD) -> None:
        self._vertices, self._edges = vertices, edges

    @cached_property
    def adjacency(self) -> adjacency.Adjacency:
        edges = self._edges.mapPartitions(numbering.chunk_of_edges)
        vertices = self._vertices.keys().mapPartitions(numbering.chunk_of_vertices)
        return adjacency.build(one_after_another([edges, vertices]), edges.getNumPartitions())

    @cached_property
    def _routes(self) -> RDD:
        """Pairs of a vertex and a partition of edges that needs it, partitioned as the vertices are."""
        routes = self._edges.mapPartitionsWithIndex(_routes_of).partitionBy(self._vertices.getNumPartitions())
        return routes.persist(LEVEL).setName("routing table")

    def triplets(self, vertices: RDD, edges: RDD, fields: TripletFields = TripletFields.All) -> RDD:
        """The edges stay where they are, and each vertex's value is sent to the partitions that need it."""
        if fields is TripletFields.EdgeOnly:
            return edges.mapPartitions(partial(_triplets, fields))
        shipped = zip_partitions([self._routes, vertices], partial(_ship, fields)).partitionBy(edges.getNumPartitions())
        return zip_partitions([edges, shipped], partial(_triplets, fields))


def _routes_of(partition: int, edges: Iterable[Edge]) -> Iterator[tuple[Any, tuple[int, bool, bool]]]:
    roles: dict[Any, list[bool]] = {}
    for edge in edges:
        roles.setdefault(edge[0], [False, False])[0] = True
        roles.setdefault(edge[1], [False, False])[1] = True
    return ((vertex, (partition, is_source, is_target)) for vertex, (is_source, is_target) in roles.items())


def _ship(fields: TripletFields, routes: Iterable[Any], vertices: Iterable[Any]) -> Iterator[Any]:
    values, sources, targets = dict(vertices), 0 in fields.value, 1 in fields.value
    for vertex, (partition, is_source, is_target) in routes:
        if (sources and is_source) or (targets and is_target):
            yield partition, (vertex, values[vertex])


def _triplets(fields: TripletFields, edges: Iterable[Edge], shipped: Iterable[Any] = ()) -> Iterator[EdgeTriplet]:
    values = dict(pair for _, pair in shipped)
    of_source, of_target = ((values if end in fields.value else {}).get for end in (0, 1))
    return (EdgeTriplet(source, target, attr, of_source(source), of_target(target)) for source, target, attr in edges)
