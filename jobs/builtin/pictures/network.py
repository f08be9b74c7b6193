"""The part of a graph that is drawn, laid out on a plane."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from graphx.arrays.adjacency import Adjacency
from jobs.builtin.pictures.names import short_names

MOST_DRAWN_WHOLE = 40  # vertices
TOP_VERTICES = 20  # how many are drawn of a larger graph
LONGEST_LABEL = 14
LONGEST_NAME = 24  # in a table
LEADERS = 5


class Drawing(TypedDict):
    names: list[str]
    partitions: np.ndarray  # the one that holds each vertex
    out_degrees: np.ndarray
    edges: list[tuple[int, int, float]]  # each with its source, its target, and how often it is listed or its weight
    places: np.ndarray


def top_vertices(ranks: np.ndarray) -> np.ndarray:
    """The vertices to draw, in order of their numbers: all of a small graph, or those of highest rank."""
    if len(ranks) <= MOST_DRAWN_WHOLE:
        return np.arange(len(ranks))
    return np.sort(np.argpartition(-ranks, TOP_VERTICES)[:TOP_VERTICES])


def draw(graph: Adjacency, vertices: np.ndarray) -> Drawing:
    graph.blocks.context.setJobDescription("Fetch the edges to draw")
    counts = graph.edge_counts_among(vertices)
    targets, sources = np.nonzero(counts)
    return Drawing(
        names=names_of(graph, vertices, LONGEST_LABEL),
        partitions=vertices % graph.blocks.getNumPartitions(),
        out_degrees=graph.out_degrees[vertices],
        edges=list(zip(sources.tolist(), targets.tolist(), counts[targets, sources].tolist())),
        places=_spring_layout(counts > 0),
    )


def names_of(graph: Adjacency, vertices: np.ndarray, length: int = LONGEST_NAME) -> list[str]:
    return short_names([str(name) for name in graph.ids.take(vertices).to_pylist()], length)


def leaders(values: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The vertices with the highest values of all. The `candidates`, such as the last round's, only save a search."""
    best_candidates = np.sort(values[candidates])[-LEADERS:]
    contenders = np.flatnonzero(values >= best_candidates[0])
    return contenders[np.argsort(-values[contenders], kind="stable")[:LEADERS]]


def _spring_layout(linked: np.ndarray) -> np.ndarray:
    """Vertices repel, and edges pull. networkx does the same, but takes longer to import than a small job to run."""
    count = len(linked)
    springs = 0.3 * (linked | linked.T) + 1 / count  # weak ones between all keep unconnected parts in the picture
    places = np.random.RandomState(1).rand(count, 2)
    for stride in np.linspace(0.1, 0, 100, endpoint=False):
        apart = places[:, None] - places
        distances = np.maximum(np.linalg.norm(apart, axis=2), 0.01)
        repulsion = 1 / (count * distances**2)
        attraction = springs * distances * count**0.5
        forces = np.einsum("ijk,ij->ik", apart, repulsion - attraction)
        places += stride * forces / np.maximum(np.linalg.norm(forces, axis=1, keepdims=True), 0.01)
    places -= places.mean(axis=0)
    return places / (np.abs(places).max() or 1)
