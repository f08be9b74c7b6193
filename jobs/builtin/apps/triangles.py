"""The built-in application `triangles`: how many triangles each vertex is a corner of."""

import numpy as np

from engine.api.context import SparkContext
from graphx.algorithms import triangles
from jobs.builtin.inputs import graph_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.graph_table import EdgeColumns
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch
from jobs.builtin.outputs.vertices import in_order_of
from jobs.builtin.pictures import network


def run(sc: SparkContext, frames: Frames, file: Input, source: str, target: str, partitions: int) -> Result:
    watch = Stopwatch()
    frames.begin("Load the edges")
    graph, _, notes = graph_table.load(file, EdgeColumns(source, target), partitions)
    watch.lap("load")
    frames.scene(vertices=graph.vertex_count)
    frames.add("The start", graph=network.draw(graph, network.top_vertices(graph.in_degrees + graph.out_degrees)))

    frames.begin("Count the triangles")
    counts = np.zeros(graph.vertex_count, int) + triangles.count(graph)
    watch.lap("fit")
    total = int(counts.sum()) // 3
    drawn = network.top_vertices(counts)
    leaders = network.leaders(counts, drawn)
    top = list(zip(network.names_of(graph, leaders), counts[leaders]))
    frames.add("The triangles", graph=network.draw(graph, drawn), counts=counts[drawn], total=total, top=top)

    rows = in_order_of(-counts, graph.ids, counts)
    return Result(
        facts={"vertices": graph.vertex_count, "edges": graph.edge_count, "triangles": total},
        details={"counts": [{"vertex": vertex, "triangles": count} for vertex, count in rows]},
        header=["vertex", "triangles"],
        rows=rows,
        seconds=watch.seconds,
        notes=[*notes, "An edge counts once, whichever way it points. A loop does not count."],
        bar_column=1,
    )
