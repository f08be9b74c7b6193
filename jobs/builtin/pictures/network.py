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
    import networkx

    # A weak spring between every pair keeps the parts that have no edge between them in the picture.
    springs = networkx.from_numpy_array(0.3 * (linked | linked.T) + 1 / len(linked))
    return np.array(list(networkx.spring_layout(springs, iterations=100, seed=1).values()))
