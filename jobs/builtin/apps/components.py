"""The built-in application `components`: the parts into which a graph falls."""

import numpy as np

from engine.api.context import SparkContext
from graphx.algorithms import components
from graphx.arrays.adjacency import Adjacency
from jobs.builtin.inputs import graph_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.graph_table import EdgeColumns
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.outputs.vertices import in_order_of
from jobs.builtin.pictures import network


def run(sc: SparkContext, frames: Frames, file: Input, links: str, source: str, target: str, partitions: int) -> Result:
    watch = Stopwatch()
    frames.begin("Load the edges")
    graph, _, notes = graph_table.load(file, EdgeColumns(source, target), partitions)
    watch.lap("load")

    drawn = network.top_vertices(graph.in_degrees + graph.out_degrees)
    is_directed = links == "one way"
    frames.scene(vertices=graph.vertex_count, is_directed=is_directed)
    _show(frames, "The start", graph, drawn, graph.places, graph_drawing=network.draw(graph, drawn))
    if not is_directed and len(drawn) == graph.vertex_count:
        _show_rounds(frames, graph, drawn)
    watch.lap("draw")

    frames.begin("The components")
    labels = components.strong(graph, passes=graph.vertex_count) if is_directed else components.weak(graph)
    _show(frames, "The components", graph, drawn, labels)
    watch.lap("fit")

    sizes = np.bincount(labels)
    largest_first = labels - sizes[labels].astype(np.int64) * graph.vertex_count
    rows = in_order_of(largest_first, graph.ids, graph.ids.take(graph.in_order[labels]))
    return Result(
        facts={
            "vertices": graph.vertex_count,
            "edges": graph.edge_count,
            "components": int(np.count_nonzero(sizes)),
            "vertices_in_the_largest": int(sizes.max()),
        },
        details={"members": [{"vertex": vertex, "component": component} for vertex, component in rows]},
        header=["vertex", "component"],
        rows=rows,
        seconds=watch.seconds,
        notes=[*notes, "A component is named after its lowest vertex. The largest comes first."],
        has_names_for_values=True,
    )


def _show_rounds(frames: Frames, graph: Adjacency, drawn: np.ndarray) -> None:
    """The textbook's way, for the picture. A large graph would need a job for each edge of its longest path."""
    frames.begin("Round 1")
    for number, labels in enumerate(components.spreading_labels(graph)):
        if number:
            _show(frames, f"Round {number}", graph, drawn, labels)
            frames.begin(f"Round {number + 1}")


def _show(
    frames: Frames,
    title: str,
    graph: Adjacency,
    drawn: np.ndarray,
    labels: np.ndarray,
    graph_drawing: network.Drawing | None = None,
) -> None:
    sizes = np.bincount(labels)
    largest = np.argsort(-sizes, kind="stable")[: network.LEADERS]
    largest = largest[sizes[largest] > 0]
    top = list(zip(network.names_of(graph, graph.in_order[largest]), sizes[largest]))
    frames.add(title, graph=graph_drawing, labels=labels[drawn], count=np.count_nonzero(sizes), top=top)
