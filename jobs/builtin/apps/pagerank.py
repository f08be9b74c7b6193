"""The built-in application `pagerank`: the random surfer's ranks, with a frame for each round."""

from itertools import islice

import numpy as np

from engine.api.context import SparkContext
from engine.core.errors import require
from graphx.algorithms.pagerank import random_surfer
from graphx.arrays.adjacency import Adjacency
from jobs.builtin.inputs import graph_table
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.graph_table import EdgeColumns
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch, round_limit_notes
from jobs.builtin.outputs.vertices import in_order_of
from jobs.builtin.pictures import network
from jobs.builtin.pictures.crossing import Crossing


class RankFrames:
    """The lesson's frames. Until the ranks are known, the vertices with most links to them are the ones drawn."""

    def __init__(self, frames: Frames, graph: Adjacency, damping: float) -> None:
        self._frames, self._graph = frames, graph
        self._drawn = self._leaders = network.top_vertices(graph.in_degrees)
        self._crossing = Crossing(graph, damping) if Crossing.is_shown(graph) else None

    def add(self, title: str, ranks: np.ndarray, **fields: object) -> None:
        self._leaders = network.leaders(ranks, self._leaders)
        top = list(zip(network.names_of(self._graph, self._leaders), ranks[self._leaders]))
        crossing = self._crossing.flows(ranks) if self._crossing else None
        self._frames.add(title, ranks=ranks[self._drawn], top=top, crossing=crossing, **fields)

    def add_start(self) -> None:
        count = self._graph.vertex_count
        self._frames.add(
            "The start",
            round=0,
            graph=network.draw(self._graph, self._drawn),
            ranks=[1 / count] * len(self._drawn),
            crossing=self._crossing.flows(np.full(count, 1 / count)) if self._crossing else None,
        )

    def add_highest(self, ranks: np.ndarray, rounds: int) -> None:
        highest = network.top_vertices(ranks)
        if not np.array_equal(highest, self._drawn):
            self._drawn = highest
            self._frames.begin("The highest ranks")
            self.add("The highest ranks", ranks, round=rounds, graph=network.draw(self._graph, highest))


def run(
    sc: SparkContext,
    frames: Frames,
    file: Input,
    damping: float,
    dead_ends: str,
    tolerance: float,
    max_rounds: int,
    repeated_edges: str,
    source: str,
    target: str,
    weight: str = "",
    start: str = "",
    partitions: int = 0,
) -> Result:
    watch = Stopwatch()
    counts_repeats = repeated_edges == "count"
    require(
        counts_repeats or not weight.strip(), "Repeated edges cannot be ignored if they have weights. Those add up."
    )
    frames.begin("Load the edges")
    graph, _, reading_notes = graph_table.load(
        file, EdgeColumns(source, target, weight), partitions, "weights", counts_repeats
    )
    favourite = graph_table.find_vertex(graph, start) if start.strip() else None
    watch.lap("load")

    leaks = dead_ends == "leak"
    frames.scene(
        vertices=graph.vertex_count,
        damping=damping,
        dead_ends_share=graph.senders < graph.vertex_count and not leaks,
        partitions=graph.blocks.getNumPartitions(),
        is_weighted=bool(weight.strip()),
        start=None if favourite is None else network.names_of(graph, np.array([favourite]))[0],
    )
    shown = RankFrames(frames, graph, damping)
    shown.add_start()
    watch.lap("draw")

    changes: list[float] = []
    frames.begin("Round 1")
    for number, (ranks, change) in enumerate(islice(random_surfer(graph, damping, leaks, favourite), max_rounds), 1):
        changes.append(change)
        print(f"Round {number}: the ranks moved by {change:.3g}.")
        converged = change < tolerance
        if is_shown(number) or converged or number == max_rounds:
            shown.add(f"Round {number}", ranks, round=number, change=change)
        if converged:
            break
        frames.begin(f"Round {number + 1}")
    rounds = len(changes)
    watch.lap("fit")
    ranks = np.maximum(ranks, 0)  # rounding may leave a vertex that nothing reaches just under it
    shown.add_highest(ranks, rounds)

    notes = round_limit_notes(converged, rounds) + reading_notes
    if graph.repeated_edges:
        treatment = "counted again" if counts_repeats else "ignored"
        notes.append(f"Repeats of an earlier edge: {graph.repeated_edges:,}, each {treatment}.")
    if leaks:
        notes.append(f"What reached a dead end was lost, so the ranks sum to {ranks.sum():.3g}.")
    # Rounded, so that equal ranks are listed by name whatever order their sums were made in.
    rows = in_order_of(-np.round(ranks, 14), graph.ids, ranks)
    return Result(
        facts={"vertices": graph.vertex_count, "edges": graph.edge_count, "rounds": rounds, "converged": converged},
        details={"changes": changes, "ranks": [{"vertex": vertex, "rank": rank} for vertex, rank in rows]},
        header=["vertex", "rank"],
        rows=rows,
        seconds=watch.seconds,
        notes=notes,
        bar_column=1,
    )
