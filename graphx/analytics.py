"""The methods of Graph that run an algorithm, and give its answers as a new graph's vertex values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.core.errors import InputError, require
from graphx.algorithms import communities, components, pagerank, paths, triangles
from graphx.arrays.records import vertex_rdd
from graphx.edges import TripletFields, VertexId

if TYPE_CHECKING:
    import pyarrow as pa

    from graphx.graph import Graph


def pageRank(graph: Graph, tol: float, resetProb: float = 0.15) -> Graph:
    """PageRank, run until no rank changes by more than `tol`.

        rank(v) = resetProb + (1 - resetProb) · Σ rank(u) / outDegree(u), over the edges u → v

    The vertices' values are their ranks, scaled to sum to the number of vertices. Each edge's attribute is the share of
    its source's rank that it carries.

    >>> from graphx import Graph
    >>> links = Graph.fromEdgeTuples(sc.parallelize([("a", "c"), ("b", "c"), ("c", "a")]))
    >>> [(page, round(rank, 2)) for page, rank in sorted(links.pageRank(tol=0.001).vertices.collect())]
    [('a', 1.39), ('b', 0.15), ('c', 1.46)]
    """
    return _with_ranks(graph, _converged_ranks(graph, tol, resetProb, source=None))


def personalizedPageRank(graph: Graph, src: VertexId, tol: float, resetProb: float = 0.15) -> Graph:
    """`pageRank` for a surfer who always jumps back to the vertex `src`. The ranks sum to 1."""
    return _with_ranks(graph, _converged_ranks(graph, tol, resetProb, _number_of(graph, src)))


def staticPageRank(graph: Graph, numIter: int, resetProb: float = 0.15) -> Graph:
    """`pageRank`, run for exactly `numIter` rounds from ranks of 1."""
    return _with_ranks(graph, _static_ranks(graph, numIter, resetProb, source=None))


def staticPersonalizedPageRank(graph: Graph, src: VertexId, numIter: int, resetProb: float = 0.15) -> Graph:
    """`personalizedPageRank`, run for exactly `numIter` rounds."""
    return _with_ranks(graph, _static_ranks(graph, numIter, resetProb, _number_of(graph, src)))


def staticParallelPersonalizedPageRank(
    graph: Graph, sources: Iterable[VertexId], numIter: int, resetProb: float = 0.15
) -> Graph:
    """`staticPersonalizedPageRank` for several sources. A vertex's value is a list, with its rank for each.

    As in GraphX, a source's own rank starts at 0 here, and not at 1.
    """
    ranks = [_static_ranks(graph, numIter, resetProb, _number_of(graph, source), start=0) for source in sources]
    require(ranks, "There must be at least one source.")
    return _with_ranks(graph, np.column_stack(ranks))


def _converged_ranks(graph: Graph, tolerance: float, reset: float, source: int | None) -> np.ndarray:
    require(tolerance >= 0, f"tol must not be negative, but is {tolerance}.")
    require(0 < reset <= 1, f"resetProb must be above 0 and at most 1, but is {reset}.")
    return pagerank.until_converged(graph.topology.adjacency, tolerance, reset, source)


def _static_ranks(graph: Graph, rounds: int, reset: float, source: int | None, start: float = 1) -> np.ndarray:
    require(rounds > 0, f"numIter must be above 0, but is {rounds}.")
    require(0 <= reset <= 1, f"resetProb must be from 0 to 1, but is {reset}.")
    return pagerank.static(graph.topology.adjacency, rounds, reset, source, start)


def _number_of(graph: Graph, vertex: VertexId) -> int:
    number = graph.topology.adjacency.find(vertex)
    if number is None:
        raise InputError(f"The graph has no vertex {vertex!r}.")
    return number


def _with_ranks(graph: Graph, ranks: np.ndarray) -> Graph:
    """The graph with those ranks on its vertices, and 1 / the source's out-degree on each edge."""
    with_degrees = _with_values(graph, graph.topology.adjacency.out_degrees)
    with_shares = with_degrees.mapTriplets(lambda triplet: 1 / triplet.srcAttr, TripletFields.Src)
    return _with_values(with_shares, ranks)


def connectedComponents(graph: Graph, maxIterations: int | None = None) -> Graph:
    """Give each vertex the lowest id in its component, whichever way the edges point.

    With `maxIterations`, it is the lowest id within so many edges.

    >>> from graphx import Graph
    >>> pairs = Graph.fromEdgeTuples(sc.parallelize([(2, 1), (2, 3), (8, 9)]))
    >>> sorted(pairs.connectedComponents().vertices.collect())
    [(1, 1), (2, 1), (3, 1), (8, 8), (9, 8)]
    """
    if maxIterations is None:
        return _with_labels(graph, components.weak(graph.topology.adjacency))
    require(maxIterations > 0, f"maxIterations must be above 0, but is {maxIterations}.")
    return _with_labels(graph, components.weak_within(graph.topology.adjacency, maxIterations))


def stronglyConnectedComponents(graph: Graph, numIter: int | None = None) -> Graph:
    """Give each vertex the lowest id among those that it both reaches and is reached by.

    A vertex whose component is not found in `numIter` rounds keeps its own id.
    """
    require(numIter is None or numIter > 0, f"numIter must be above 0, but is {numIter}.")
    adjacency = graph.topology.adjacency
    passes = adjacency.vertex_count if numIter is None else numIter - 1  # GraphX's last iteration only trims
    return _with_labels(graph, components.strong(adjacency, passes))


def labelPropagation(graph: Graph, maxSteps: int) -> Graph:
    """Give each vertex its community, named by an id.

    In each step, every vertex takes the commonest label among its neighbours. A tie goes to the lowest.
    """
    require(maxSteps > 0, f"maxSteps must be above 0, but is {maxSteps}.")
    return _with_labels(graph, communities.propagate_labels(graph.topology.adjacency, maxSteps))


def triangleCount(graph: Graph) -> Graph:
    """Give each vertex the number of triangles through it. Loops, repeated edges and directions are ignored."""
    return _with_values(graph, triangles.count(graph.topology.adjacency))


def shortestPaths(graph: Graph, landmarks: Iterable[VertexId]) -> Graph:
    """Give each vertex a dictionary of the landmarks that it can reach along the edges, with the fewest hops to each.

    >>> from graphx import Graph
    >>> chain = Graph.fromEdgeTuples(sc.parallelize([(1, 2), (2, 3), (3, 4)]))
    >>> sorted(chain.shortestPaths([3]).vertices.collect())
    [(1, {3: 2}), (2, {3: 1}), (3, {3: 0}), (4, {})]
    """
    adjacency = graph.topology.adjacency
    numbers = {}
    for landmark in landmarks:
        number = adjacency.find(landmark)
        if number is not None:
            numbers[landmark] = number
    hops = paths.hops_to(adjacency, list(numbers.values()))
    return _with_values(graph, hops).mapVertices(partial(_hops_by_landmark, list(numbers)))


def _hops_by_landmark(landmarks: list[VertexId], _vertex: VertexId, hops: list[int]) -> dict[VertexId, int]:
    return {landmark: count for landmark, count in zip(landmarks, hops) if count != paths.UNREACHED}


def _with_labels(graph: Graph, places: np.ndarray) -> Graph:
    """The graph with a label on each vertex: the id that has that place in the order of ids."""
    adjacency = graph.topology.adjacency
    return _with_values(graph, adjacency.ids.take(adjacency.in_order[places]))


def _with_values(graph: Graph, values: np.ndarray | pa.Array) -> Graph:
    """The graph with new values on its vertices, from an array that goes by their numbers."""
    partitions = graph.vertices.getNumPartitions()
    return graph.with_values(vertex_rdd(graph.vertices.context, partitions, graph.topology.adjacency.ids, values))
