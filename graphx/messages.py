"""The methods of Graph that send messages along its edges: once, or round after round as Pregel does."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import zip_partitions
from engine.core.errors import InputError, require
from graphx.edges import Edge, EdgeContext, EdgeDirection, EdgeTriplet, TripletFields
from graphx.topology import LEVEL

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from graphx.graph import Graph

Merge = Callable[[Any, Any], Any]
CHECKPOINT_EVERY = 10
# Whether an edge may send, by whether its source and its target got a message in the last round.
_ACTIVE = {
    EdgeDirection.Out: lambda source, _: source,
    EdgeDirection.In: lambda _, target: target,
    EdgeDirection.Either: operator.or_,
    EdgeDirection.Both: operator.and_,
}


def aggregateMessages(
    graph: Graph,
    sendMsg: Callable[[EdgeContext], Any],
    mergeMsg: Merge,
    tripletFields: TripletFields = TripletFields.All,
) -> RDD:
    """An RDD of `(id, message)`, for the vertices that got any. `sendMsg` calls `sendToSrc` or `sendToDst`."""

    def sent(triplet: EdgeTriplet) -> list[Any]:
        sendMsg(context := EdgeContext(triplet))
        return context.sent

    triplets = graph.topology.triplets(graph.vertices, graph.edges, tripletFields)
    return triplets.flatMap(sent).reduceByKey(mergeMsg, graph.vertices.getNumPartitions())


def degrees(graph: Graph, ends: slice) -> RDD:
    counts = graph.edges.flatMap(lambda edge: [(vertex, 1) for vertex in edge[ends]])
    return counts.reduceByKey(operator.add, graph.vertices.getNumPartitions())


def collectEdges(graph: Graph, edgeDirection: EdgeDirection) -> RDD:
    """Each vertex that has edges in that direction, with a list of them."""
    return _collected(graph, edgeDirection, TripletFields.EdgeOnly, lambda triplet, _: Edge(*triplet[:3]))


def collectNeighborIds(graph: Graph, edgeDirection: EdgeDirection) -> RDD:
    """Every vertex, with a list of its neighbours' ids."""
    return _for_all(graph, _collected(graph, edgeDirection, TripletFields.EdgeOnly, EdgeTriplet.otherVertexId))


def collectNeighbors(graph: Graph, edgeDirection: EdgeDirection) -> RDD:
    """Every vertex, with a list of its neighbours as `(id, value)`."""

    def neighbour(triplet: EdgeTriplet, vertex: Any) -> tuple[Any, Any]:
        return triplet.otherVertexId(vertex), triplet.otherVertexAttr(vertex)

    return _for_all(graph, _collected(graph, edgeDirection, TripletFields.All, neighbour))


def _collected(graph: Graph, direction: EdgeDirection, fields: TripletFields, item: Merge) -> RDD:
    require(direction != EdgeDirection.Both, "An edge is not both into and out of a vertex. Use EdgeDirection.Either.")
    ends = {"out": slice(1), "in": slice(1, 2), "either": slice(2)}[EdgeDirection(direction).value]
    triplets = graph.topology.triplets(graph.vertices, graph.edges, fields)
    items = triplets.flatMap(lambda triplet: [(vertex, item(triplet, vertex)) for vertex in triplet[ends]])
    return items.groupByKey(graph.vertices.getNumPartitions()).mapValues(list)


def _for_all(graph: Graph, lists: RDD) -> RDD:
    return graph.outerJoinVertices(lists, lambda _, __, found: found or []).vertices


def pregel(
    graph: Graph,
    initialMsg: Any,
    vprog: Callable[[Any, Any, Any], Any],
    sendMsg: Callable[[EdgeTriplet], Iterable[tuple[Any, Any]] | None],
    mergeMsg: Merge,
    maxIterations: int | None = None,
    activeDirection: EdgeDirection = EdgeDirection.Either,
) -> Graph:
    """Every vertex starts with `vprog(id, value, initialMsg)`. Then, until no message is sent:

    1. Each edge that is in `activeDirection` of a vertex that got a message gives `sendMsg(triplet)`, a list of
       `(id, message)` for its own ends.
    2. Each vertex that gets any takes the value `vprog(id, value, merged)`.
    """
    require(maxIterations is None or maxIterations > 0, f"maxIterations must be above 0, but is {maxIterations}.")
    send = partial(_send, sendMsg, _ACTIVE[EdgeDirection(activeDirection)])
    started = graph.mapVertices(lambda vertex, value: (vprog(vertex, value, initialMsg), True))
    state = started.vertices.persist(LEVEL)  # each value, with whether it has just got a message
    for step in itertools.islice(itertools.count(1), maxIterations):
        sent = graph.topology.triplets(state, graph.edges).flatMap(send)
        messages = sent.reduceByKey(mergeMsg, state.getNumPartitions())
        previous, state = state, zip_partitions([state, messages], partial(_receive, vprog), state.partitioner)
        state.persist(LEVEL).setName(f"vertices after superstep {step}")
        if step % CHECKPOINT_EVERY == 0:
            state.localCheckpoint()
        received = state.filter(lambda vertex: vertex[1][1]).count()
        previous.unpersist()
        if not received:
            break
    return graph.with_values(state.mapValues(operator.itemgetter(0)))


def _send(function: Callable[..., Any], is_active: Merge, triplet: EdgeTriplet) -> Iterator[tuple[Any, Any]]:
    source, target, attr, (of_source, source_got), (of_target, target_got) = triplet
    if is_active(source_got, target_got):
        for sent in function(EdgeTriplet(source, target, attr, of_source, of_target)) or ():
            if not isinstance(sent, tuple) or len(sent) != 2 or sent[0] not in (source, target):
                raise InputError(f"sendMsg must give a list of (id, message) for the edge's ends, not of {sent!r:.80}.")
            yield sent


def _receive(vprog: Callable[..., Any], vertices: Iterable[Any], messages: Iterable[Any]) -> Iterator[Any]:
    inbox = dict(messages)
    for vertex, (value, _) in vertices:
        yield vertex, (vprog(vertex, value, inbox[vertex]), True) if vertex in inbox else (value, False)
