"""What a program's functions are given for an edge."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

from engine.core.errors import InputError


class Edge(NamedTuple):
    srcId: Any
    dstId: Any
    attr: Any = None

    def otherVertexId(self, vid: Any) -> Any:
        return self.dstId if vid == self.srcId else self.srcId


def as_edge(record: Sequence[Any]) -> Edge:
    if not isinstance(record, tuple | list) or len(record) not in (2, 3):
        raise InputError(f"An edge is Edge(srcId, dstId, attr), or a tuple of those, not {record!r:.80}.")
    return Edge(*record)


class EdgeTriplet(NamedTuple):
    """An edge, with the values of the vertices at its ends."""

    srcId: Any
    dstId: Any
    attr: Any
    srcAttr: Any
    dstAttr: Any

    def otherVertexId(self, vid: Any) -> Any:
        return self.dstId if vid == self.srcId else self.srcId

    def vertexAttr(self, vid: Any) -> Any:
        return self.srcAttr if vid == self.srcId else self.dstAttr

    def otherVertexAttr(self, vid: Any) -> Any:
        return self.dstAttr if vid == self.srcId else self.srcAttr


class EdgeContext:
    """A triplet that can send messages to its ends."""

    __slots__ = ("attr", "dstAttr", "dstId", "sent", "srcAttr", "srcId")

    def __init__(self, triplet: EdgeTriplet) -> None:
        self.srcId, self.dstId, self.attr, self.srcAttr, self.dstAttr = triplet
        self.sent: list[tuple[Any, Any]] = []

    def sendToSrc(self, msg: Any) -> None:
        self.sent.append((self.srcId, msg))

    def sendToDst(self, msg: Any) -> None:
        self.sent.append((self.dstId, msg))

    def toEdgeTriplet(self) -> EdgeTriplet:
        return EdgeTriplet(self.srcId, self.dstId, self.attr, self.srcAttr, self.dstAttr)


class EdgeDirection(Enum):
    In, Out, Either, Both = "in", "out", "either", "both"


class TripletFields(Enum):
    """Which vertex values a function reads. Only those are sent to the edges, and the others are None."""

    # Not tuples: early releases of Python 3.11 replace an empty one with a bare object.
    All, Src, Dst, EdgeOnly = frozenset({0, 1}), frozenset({0}), frozenset({1}), frozenset[int]()
