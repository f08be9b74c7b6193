"""The part of a graph that is drawn, laid out on a plane."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from graphx.arrays.adjacency import Adjacency

WHOLE_UP_TO, TOP_PART = 40, 20
LONGEST_NAME = 60


class Network(NamedTuple):
    vertices: np.ndarray
    drawing: dict[str, Any]


def top_vertices(ranks: np.ndarray) -> np.ndarray:
    return np.arange(len(ranks)) if len(ranks) <= WHOLE_UP_TO else np.sort(np.argpartition(-ranks, TOP_PART)[:TOP_PART])


def draw(graph: Adjacency, vertices: np.ndarray) -> Network:
    graph.blocks.context.setJobDescription("Fetch the edges to draw")
    counts = graph.among(vertices)
    targets, sources = np.nonzero(counts)
    drawing = {
        "names": [str(name)[:LONGEST_NAME] for name in graph.ids.take(vertices).to_pylist()],
        "out_degrees": graph.out_degrees[vertices],
        "edges": np.column_stack([sources, targets, counts[targets, sources]]).astype(int),
        "places": _layout(counts > 0),
    }
    return Network(vertices, drawing)


def _layout(linked: np.ndarray) -> np.ndarray:
    """Vertices repel, and edges pull. networkx does the same, but takes longer to import than a small job to run."""
    count = len(linked)
    springs = 0.3 * (linked | linked.T) + 1 / count  # weak ones between all keep unconnected parts in the picture
    places = np.random.RandomState(1).rand(count, 2)
    for stride in np.linspace(0.1, 0, 100, endpoint=False):
        apart = places[:, None] - places
        distances = np.maximum(np.linalg.norm(apart, axis=2), 0.01)
        forces = np.einsum("ijk,ij->ik", apart, 1 / (count * distances**2) - springs * distances * count**0.5)
        places += stride * forces / np.maximum(np.linalg.norm(forces, axis=1, keepdims=True), 0.01)
    places -= places.mean(axis=0)
    return places / (np.abs(places).max() or 1)
