"""The methods of Graph that run an algorithm, and give its answers as a new graph's vertex values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.errors import InputError, require
from graphx.algorithms import communities, components, pagerank, paths, triangles
from graphx.arrays.records import vertex_rdd
from graphx.edges import TripletFields

if TYPE_CHECKING:
    from graphx.graph import Graph


def pageRank(graph: Graph, tol: float, resetProb: float = 0.15) -> Graph:
    """Ranks that sum to the number of vertices, run until none changes by more than `tol`."""
    return _settled(graph, tol, resetProb, None)


def personalizedPageRank(graph: Graph, src: Any, tol: float, resetProb: float = 0.15) -> Graph:
    """Ranks that sum to 1, for a surfer who always jumps back to `src`."""
    return _settled(graph, tol, resetProb, _source(graph, src))


def staticPageRank(graph: Graph, numIter: int, resetProb: float = 0.15) -> Graph:
    """Ranks that sum to the number of vertices, after `numIter` rounds."""
    return _ranked(graph, _after(graph, numIter, resetProb, None))


def staticPersonalizedPageRank(graph: Graph, src: Any, numIter: int, resetProb: float = 0.15) -> Graph:
    return _ranked(graph, _after(graph, numIter, resetProb, _source(graph, src)))


def staticParallelPersonalizedPageRank(
    graph: Graph, sources: Iterable[Any], numIter: int, resetProb: float = 0.15
) -> Graph:
    """Each vertex has a list of ranks, one for each source. As in GraphX, a source's rank starts at 0 here."""
    ranks = [_after(graph, numIter, resetProb, _source(graph, source), start=0) for source in sources]
    require(ranks, "There must be at least one source.")
    return _ranked(graph, np.column_stack(ranks))


def _settled(graph: Graph, tolerance: float, reset: float, source: int | None) -> Graph:
    require(tolerance >= 0, f"tol must not be negative, but is {tolerance}.")
    require(0 < reset <= 1, f"resetProb must be above 0 and at most 1, but is {reset}.")
    return _ranked(graph, pagerank.until_settled(graph.topology.adjacency, tolerance, reset, source))


def _after(graph: Graph, rounds: int, reset: float, source: int | None, start: float = 1) -> np.ndarray:
    require(rounds > 0, f"numIter must be above 0, but is {rounds}.")
    require(0 <= reset <= 1, f"resetProb must be from 0 to 1, but is {reset}.")
    return pagerank.for_rounds(graph.topology.adjacency, rounds, reset, source, start)


def _source(graph: Graph, vertex: Any) -> int:
    if (number := graph.topology.adjacency.find(vertex)) is None:
        raise InputError(f"The graph has no vertex {vertex!r}.")
    return number


def _ranked(graph: Graph, ranks: np.ndarray) -> Graph:
    """Each edge's attribute is the share of its source's rank that it carries."""
    degrees = _valued(graph, graph.topology.adjacency.out_degrees)
    return _valued(degrees.mapTriplets(lambda triplet: 1 / triplet.srcAttr, TripletFields.Src), ranks)


def connectedComponents(graph: Graph, maxIterations: int | None = None) -> Graph:
    """The lowest id in each vertex's component, whichever way the edges point."""
    if maxIterations is None:
        return _labelled(graph, components.weak(graph.topology.adjacency))
    require(maxIterations > 0, f"maxIterations must be above 0, but is {maxIterations}.")
    return _labelled(graph, components.weak_within(graph.topology.adjacency, maxIterations))


def stronglyConnectedComponents(graph: Graph, numIter: int | None = None) -> Graph:
    """The lowest id among the vertices that each reaches and is reached by. One left after `numIter` keeps its own."""
    require(numIter is None or numIter > 0, f"numIter must be above 0, but is {numIter}.")
    adjacency = graph.topology.adjacency
    passes = adjacency.vertex_count if numIter is None else numIter - 1  # GraphX's last iteration only trims
    return _labelled(graph, components.strong(adjacency, passes))


def labelPropagation(graph: Graph, maxSteps: int) -> Graph:
    """Each vertex's community, named by an id. A tie goes to the lowest."""
    require(maxSteps > 0, f"maxSteps must be above 0, but is {maxSteps}.")
    return _labelled(graph, communities.propagate_labels(graph.topology.adjacency, maxSteps))


def triangleCount(graph: Graph) -> Graph:
    """The triangles through each vertex, without loops, repeats or direction."""
    return _valued(graph, triangles.count(graph.topology.adjacency))


def shortestPaths(graph: Graph, landmarks: Iterable[Any]) -> Graph:
    """For each vertex, a dictionary of the landmarks that it can reach along the edges, and the hops to each."""
    adjacency = graph.topology.adjacency
    known = {landmark: number for landmark in landmarks if (number := adjacency.find(landmark)) is not None}
    hops = _valued(graph, paths.hops_to(adjacency, list(known.values())))
    return hops.mapVertices(partial(_reached, list(known)))


def _reached(landmarks: list[Any], _: Any, hops: list[int]) -> dict[Any, int]:
    return {landmark: count for landmark, count in zip(landmarks, hops) if count != paths.UNREACHED}


def _labelled(graph: Graph, places: np.ndarray) -> Graph:
    adjacency = graph.topology.adjacency
    return _valued(graph, adjacency.ids.take(adjacency.in_order[places]))


def _valued(graph: Graph, values: Any) -> Graph:
    ids, count = graph.topology.adjacency.ids, graph.vertices.getNumPartitions()
    return graph.with_values(vertex_rdd(graph.vertices.context, count, ids, values))
