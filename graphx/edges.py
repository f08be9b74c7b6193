"""Edges, and the forms in which a program's functions are given them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

from engine.core.errors import InputError

# Operators take any hashable id. The algorithms need ids that are all text, or all whole numbers.
VertexId: TypeAlias = Any
Vertex = tuple[VertexId, Any]  # an id and its value
Merge = Callable[[Any, Any], Any]  # it makes one message or attribute of two


class Edge(NamedTuple):
    """An edge from the vertex `srcId` to the vertex `dstId`, with any value as its attribute."""

    srcId: VertexId
    dstId: VertexId
    attr: Any = None

    def otherVertexId(self, vid: VertexId) -> VertexId:
        """Given the id of one end, that of the other."""
        return self.dstId if vid == self.srcId else self.srcId


def as_edge(record: Sequence[Any]) -> Edge:
    if not isinstance(record, tuple | list) or len(record) not in (2, 3):
        raise InputError(f"An edge is Edge(srcId, dstId, attr), or a tuple of those, not {record!r:.80}.")
    return Edge(*record)


class EdgeTriplet(NamedTuple):
    """An edge, with the values of the vertices at its ends."""

    srcId: VertexId
    dstId: VertexId
    attr: Any
    srcAttr: Any
    dstAttr: Any

    def otherVertexId(self, vid: VertexId) -> VertexId:
        """Given the id of one end, that of the other."""
        return self.dstId if vid == self.srcId else self.srcId

    def vertexAttr(self, vid: VertexId) -> Any:
        """Given the id of one end, its value."""
        return self.srcAttr if vid == self.srcId else self.dstAttr

    def otherVertexAttr(self, vid: VertexId) -> Any:
        """Given the id of one end, the value of the other."""
        return self.dstAttr if vid == self.srcId else self.srcAttr


def edge_of(triplet: EdgeTriplet) -> Edge:
    return Edge(triplet.srcId, triplet.dstId, triplet.attr)


class EdgeContext:
    """What `aggregateMessages` gives its function: a triplet's fields, with methods that send messages to its ends."""

    __slots__ = ("attr", "dstAttr", "dstId", "sent", "srcAttr", "srcId")

    def __init__(self, triplet: EdgeTriplet) -> None:
        self.srcId, self.dstId, self.attr, self.srcAttr, self.dstAttr = triplet
        self.sent: list[tuple[VertexId, Any]] = []

    def sendToSrc(self, msg: Any) -> None:
        """Send a message to the edge's source."""
        self.sent.append((self.srcId, msg))

    def sendToDst(self, msg: Any) -> None:
        """Send a message to the edge's destination."""
        self.sent.append((self.dstId, msg))

    def toEdgeTriplet(self) -> EdgeTriplet:
        """The same fields, as a triplet."""
        return EdgeTriplet(self.srcId, self.dstId, self.attr, self.srcAttr, self.dstAttr)


class EdgeDirection(Enum):
    """Which of a vertex's edges are meant."""

    In = "in"  # those that enter it
    Out = "out"  # those that leave it
    Either = "either"
    Both = "both"  # for Pregel: those whose two ends are both active


SOURCE, TARGET = 0, 1  # the places of an edge's ends in its tuple


class TripletFields(Enum):
    """Which vertex values a function reads. Only those are sent to the edges, and the others are None."""

    # Not tuples: early releases of Python 3.11 replace an empty one with a bare object.
    All = frozenset({SOURCE, TARGET})
    Src = frozenset({SOURCE})
    Dst = frozenset({TARGET})
    EdgeOnly = frozenset[int]()

    @property
    def reads_source(self) -> bool:
        """Whether `srcAttr` is filled in."""
        return SOURCE in self.value

    @property
    def reads_target(self) -> bool:
        """Whether `dstAttr` is filled in."""
        return TARGET in self.value
