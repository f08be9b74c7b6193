"""The built-in application `shortest_paths`: how far every vertex is from one of them, with a frame for each round."""

import numpy as np
import pyarrow as pa

from engine.api.context import SparkContext
from engine.core.errors import InputError, Remedy
from graphx.algorithms.paths import distances_from
from graphx.arrays.adjacency import Adjacency
from jobs.builtin.inputs import graph_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.graph_table import EdgeColumns
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.outputs.vertices import in_order_of
from jobs.builtin.parameters import MOST_ROUNDS
from jobs.builtin.pictures import network


def run(
    sc: SparkContext,
    frames: Frames,
    file: Input,
    start: str,
    links: str,
    max_rounds: int,
    source: str,
    target: str,
    weight: str,
    partitions: int,
) -> Result:
    watch = Stopwatch()
    frames.begin("Load the edges")
    both_ways = links == "both ways"
    graph, first_vertex, notes = graph_table.load(
        file, EdgeColumns(source, target, weight), partitions, "lengths", both_ways=both_ways
    )
    origin = graph_table.find_vertex(graph, start.strip() or first_vertex)
    watch.lap("load")

    drawn = network.top_vertices(np.where(np.arange(graph.vertex_count) == origin, np.inf, graph.in_degrees))
    origin_name = network.names_of(graph, np.array([origin]))[0]
    frames.scene(vertices=graph.vertex_count, is_directed=not both_ways, start=origin_name)
    frames.scene(is_weighted=bool(weight.strip()))
    drawing = network.draw(graph, drawn)
    watch.lap("draw")

    for rounds, distances in enumerate(distances_from(graph, origin)):
        if rounds > max_rounds:
            remedies = [Remedy("Allow more rounds", {"max_rounds": MOST_ROUNDS})] if max_rounds < MOST_ROUNDS else []
            raise InputError(
                f"Some shortest path has more than {max_rounds:,} edges, the round limit.", remedies=remedies
            )
        if not rounds:
            _show(frames, "The start", 0, distances, drawn, drawing)
        elif is_shown(rounds):
            _show(frames, f"Round {rounds}", rounds, distances, drawn)
        frames.begin(f"Round {rounds + 1}")
    watch.lap("fit")
    nearest = network.top_vertices(-distances)
    frames.begin("The distances")
    _show(frames, "The distances", rounds, distances, nearest, network.draw(graph, nearest))

    is_reached = np.isfinite(distances)
    rows = in_order_of(distances, graph.ids, _as_column(distances))
    if not is_reached.all():
        notes.append("A vertex that no path reaches has no distance. Those come last.")
    return Result(
        facts={
            "start": str(graph.ids[origin]),
            "vertices": graph.vertex_count,
            "edges": _edges_in_the_file(graph, both_ways),
            "reached": int(is_reached.sum()),
            "rounds": rounds,
        },
        details={"distances": [{"vertex": vertex, "distance": distance} for vertex, distance in rows]},
        header=["vertex", "distance"],
        rows=rows,
        seconds=watch.seconds,
        notes=notes,
        bar_column=1,
    )


def _show(
    frames: Frames,
    title: str,
    number: int,
    distances: np.ndarray,
    drawn: np.ndarray,
    drawing: network.Drawing | None = None,
) -> None:
    reached = np.count_nonzero(np.isfinite(distances))
    frames.add(title, round=number, graph=drawing, distances=_as_column(distances[drawn]).to_pylist(), reached=reached)


def _as_column(distances: np.ndarray) -> pa.Array:
    """Whole numbers if they all are such, and NULL for infinity."""
    is_unreached = np.isinf(distances)
    finite = np.where(is_unreached, 0, distances)
    are_whole = np.array_equal(finite, np.floor(finite)) and finite.max() < 2**53
    return pa.array(finite.astype(np.int64) if are_whole else finite, mask=is_unreached)


def _edges_in_the_file(graph: Adjacency, both_ways: bool) -> int:
    return graph.edge_count // 2 if both_ways else graph.edge_count
