"""The methods of Graph that send messages along its edges: once, or round after round as Pregel does."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.api.rdd.reshaping import zip_partitions
from engine.core.errors import InputError, require
from graphx.edges import EdgeContext, EdgeDirection, EdgeTriplet, Merge, TripletFields, Vertex, VertexId, edge_of
from graphx.topology import LEVEL

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD
    from graphx.graph import Graph

Message = tuple[VertexId, Any]  # the vertex that it goes to, and what it says
VertexProgram = Callable[[VertexId, Any, Any], Any]  # from an id, its value and a message, its new value
SendMessages = Callable[[EdgeTriplet], Iterable[Message] | None]
VertexState = tuple[VertexId, tuple[Any, bool]]  # in Pregel: an id, with its value and whether it is active

CHECKPOINT_EVERY = 10  # supersteps, so that the lineage stays short

# The ends of an edge for which it has that direction, as a slice of `(srcId, dstId, …)`.
_ENDS = {EdgeDirection.Out: slice(0, 1), EdgeDirection.In: slice(1, 2), EdgeDirection.Either: slice(0, 2)}

# Whether an edge may send, from whether its source and its target are active.
_MAY_SEND: dict[EdgeDirection, Callable[[bool, bool], bool]] = {
    EdgeDirection.Out: lambda source, target: source,
    EdgeDirection.In: lambda source, target: target,
    EdgeDirection.Either: operator.or_,
    EdgeDirection.Both: operator.and_,
}


def aggregateMessages(
    graph: Graph,
    sendMsg: Callable[[EdgeContext], object],
    mergeMsg: Merge,
    tripletFields: TripletFields = TripletFields.All,
) -> RDD:
    """Have each edge send messages to its ends, and give an RDD of `(id, merged message)` for those that get any.

    `sendMsg(edge)` calls `edge.sendToSrc` or `edge.sendToDst`. `mergeMsg(a, b)` makes one message of two.

    >>> from graphx import Edge, Graph
    >>> gifts = Graph.fromEdges(sc.parallelize([Edge(1, 3, 20), Edge(2, 3, 5), Edge(3, 1, 8)]))
    >>> sorted(gifts.aggregateMessages(lambda gift: gift.sendToDst(gift.attr), lambda a, b: a + b).collect())
    [(1, 8), (3, 25)]
    """

    def messages_of(triplet: EdgeTriplet) -> list[Message]:
        context = EdgeContext(triplet)
        sendMsg(context)
        return context.sent

    triplets = graph.topology.triplets(graph.vertices, graph.edges, tripletFields)
    return triplets.flatMap(messages_of).reduceByKey(mergeMsg, graph.vertices.getNumPartitions())


def degrees(graph: Graph, direction: EdgeDirection) -> RDD:
    ends = _ENDS[direction]
    ones = graph.edges.flatMap(lambda edge: [(vertex, 1) for vertex in edge[ends]])
    return ones.reduceByKey(operator.add, graph.vertices.getNumPartitions())


def collectEdges(graph: Graph, edgeDirection: EdgeDirection) -> RDD:
    """An RDD of `(id, list of edges)`, for the vertices that have any in that direction."""
    return _collect(graph, edgeDirection, TripletFields.EdgeOnly, lambda triplet, _vertex: edge_of(triplet))


def collectNeighborIds(graph: Graph, edgeDirection: EdgeDirection) -> RDD:
    """An RDD of `(id, list of its neighbours' ids)`, for every vertex."""
    return _for_every_vertex(graph, _collect(graph, edgeDirection, TripletFields.EdgeOnly, EdgeTriplet.otherVertexId))


def collectNeighbors(graph: Graph, edgeDirection: EdgeDirection) -> RDD:
    """An RDD of `(id, list of its neighbours)`, for every vertex. A neighbour is `(id, value)`."""

    def neighbour(triplet: EdgeTriplet, vertex: VertexId) -> Vertex:
        return triplet.otherVertexId(vertex), triplet.otherVertexAttr(vertex)

    return _for_every_vertex(graph, _collect(graph, edgeDirection, TripletFields.All, neighbour))


def _collect(
    graph: Graph, direction: EdgeDirection, fields: TripletFields, item_of: Callable[[EdgeTriplet, VertexId], object]
) -> RDD:
    """For each vertex, a list of `item_of(triplet, vertex)` over its edges in that direction."""
    direction = EdgeDirection(direction)
    require(direction != EdgeDirection.Both, "An edge is not both into and out of a vertex. Use EdgeDirection.Either.")
    ends = _ENDS[direction]
    triplets = graph.topology.triplets(graph.vertices, graph.edges, fields)
    items = triplets.flatMap(lambda triplet: [(vertex, item_of(triplet, vertex)) for vertex in triplet[ends]])
    return items.groupByKey(graph.vertices.getNumPartitions()).mapValues(list)


def _for_every_vertex(graph: Graph, lists: RDD) -> RDD:
    return graph.outerJoinVertices(lists, lambda _vertex, _value, items: items or []).vertices


def pregel(
    graph: Graph,
    initialMsg: Any,
    vprog: VertexProgram,
    sendMsg: SendMessages,
    mergeMsg: Merge,
    maxIterations: int | None = None,
    activeDirection: EdgeDirection = EdgeDirection.Either,
) -> Graph:
    """Run a vertex program in *supersteps*, until no message is sent or `maxIterations` have run.

    Every vertex first takes the value `vprog(id, value, initialMsg)`, and is active. Then, in each superstep:

    1. Each edge in `activeDirection` of an active vertex gives `sendMsg(triplet)`: a list of `(id, message)` for its
       own ends.
    2. `mergeMsg(a, b)` merges the messages to each vertex into one.
    3. A vertex that gets a message takes the value `vprog(id, value, message)`. Only such vertices are then active.

    This finds the shortest distances from vertex 1:

    >>> from graphx import Edge, Graph
    >>> roads = Graph.fromEdges(sc.parallelize([Edge(1, 2, 4), Edge(2, 3, 1), Edge(1, 3, 9)]))
    >>> start = roads.mapVertices(lambda vertex, _: 0 if vertex == 1 else float("inf"))
    >>> def shortcuts(road):
    ...     distance = road.srcAttr + road.attr
    ...     return [(road.dstId, distance)] if distance < road.dstAttr else []
    >>> distances = start.pregel(float("inf"), lambda _, known, offered: min(known, offered), shortcuts, min)
    >>> sorted(distances.vertices.collect())
    [(1, 0), (2, 4), (3, 5)]
    """
    require(maxIterations is None or maxIterations > 0, f"maxIterations must be above 0, but is {maxIterations}.")
    send = partial(_send, sendMsg, _MAY_SEND[EdgeDirection(activeDirection)])
    started = graph.mapVertices(lambda vertex, value: (vprog(vertex, value, initialMsg), True))
    states = started.vertices.persist(LEVEL)
    for superstep in itertools.islice(itertools.count(1), maxIterations):
        sent = graph.topology.triplets(states, graph.edges).flatMap(send)
        messages = sent.reduceByKey(mergeMsg, states.getNumPartitions())
        previous = states
        states = zip_partitions([previous, messages], partial(_receive, vprog), previous.partitioner)
        states.persist(LEVEL).setName(f"vertices after superstep {superstep}")
        if superstep % CHECKPOINT_EVERY == 0:
            states.localCheckpoint()
        active = states.filter(_is_active).count()  # this job runs the superstep, and caches the new states
        previous.unpersist()
        if not active:
            break
    return graph.with_values(states.mapValues(operator.itemgetter(0)))


def _is_active(state: VertexState) -> bool:
    _vertex, (_value, is_active) = state
    return is_active


def _send(
    send_messages: SendMessages, may_send: Callable[[bool, bool], bool], triplet: EdgeTriplet
) -> Iterator[Message]:
    source, target, attr, (source_value, source_is_active), (target_value, target_is_active) = triplet
    if not may_send(source_is_active, target_is_active):
        return
    for message in send_messages(EdgeTriplet(source, target, attr, source_value, target_value)) or ():
        if not isinstance(message, tuple) or len(message) != 2 or message[0] not in (source, target):
            raise InputError(f"sendMsg must give a list of (id, message) for the edge's ends, not of {message!r:.80}.")
        yield message


def _receive(
    program: VertexProgram, states: Iterable[VertexState], messages: Iterable[Message]
) -> Iterator[VertexState]:
    inbox = dict(messages)
    for vertex, (value, _was_active) in states:
        if vertex in inbox:
            yield vertex, (program(vertex, value, inbox[vertex]), True)
        else:
            yield vertex, (value, False)
