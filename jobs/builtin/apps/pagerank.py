"""The built-in application `pagerank`."""

from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.api.context import SparkContext
from engine.tables.reading import TableScan
from graphx.algorithms.pagerank import random_surfer
from graphx.arrays import edge_list
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.outputs.frames import Frames, is_shown
from jobs.builtin.outputs.result import Result, Stopwatch, round_limit_notes
from jobs.builtin.pictures import network


def run(
    sc: SparkContext,
    film: Frames,
    file: InputFile,
    damping: float,
    dead_ends: str,
    tolerance: float,
    max_rounds: int,
    repeated_edges: str,
    source: str,
    target: str,
) -> Result:
    watch = Stopwatch()
    film.begin("Load the edges")
    reading = file.as_table("edges")
    choice = file.use(reading, columns.for_edges(reading, source, target))
    scan = TableScan(sc, file.whole, selecting.edges(choice, file.options.missing))
    graph = edge_list.load(scan.columns, repeated_edges == "count")
    file.remark(*scan.findings())
    watch.lap("load")
    print(f"Loaded {graph.edge_count:,} edges between {graph.vertex_count:,} vertices.")

    # Until the ranks are known, the vertices with the most links to them stand in for the top ones.
    shown = network.draw(graph, network.top_vertices(graph.in_degrees))
    shares = dead_ends == "share" and graph.senders < graph.vertex_count
    film.scene(vertices=graph.vertex_count, damping=damping, dead_ends_share=shares)
    film.frame("The start", round=0, graph=shown.drawing, ranks=[1 / graph.vertex_count] * len(shown.vertices))
    watch.lap("draw")

    changes: list[float] = []
    film.begin("Round 1")
    for ranks, change in islice(random_surfer(graph, damping, dead_ends == "leak"), max_rounds):
        changes.append(change)
        print(f"Round {(number := len(changes))}: the ranks moved by {change:.3g}.")
        converged = change < tolerance
        if is_shown(number) or converged or number == max_rounds:
            film.frame(f"Round {number}", round=number, change=change, ranks=ranks[shown.vertices])
        if converged:
            break
        film.begin(f"Round {number + 1}")
    watch.lap("fit")
    if not np.array_equal(top := network.top_vertices(ranks), shown.vertices):
        film.begin("The highest ranks")
        film.frame("The highest ranks", round=number, graph=network.draw(graph, top).drawing, ranks=ranks[top])

    notes = round_limit_notes(converged, len(changes))
    if choice.unused:
        notes.append(f"Not used: {choice.layout.names(choice.unused)}. Every edge has the same weight.")
    notes += _lookalike_notes(graph.ids)
    if graph.repeated_edges:
        treatment = "counted again" if repeated_edges == "count" else "ignored"
        notes.append(f"Repeats of an earlier edge: {graph.repeated_edges:,}, each {treatment}.")
    if dead_ends == "leak":
        notes.append(f"What reached a dead end was lost, so the ranks sum to {ranks.sum():.3g}.")
    # Rounded, so that equal ranks are listed by name whatever order their sums were made in.
    table = pa.table({"vertex": graph.ids, "rank": ranks, "order": -np.round(ranks, 14)}).sort_by(
        [("order", "ascending"), ("vertex", "ascending")]
    )
    rows = list(zip(table["vertex"].to_pylist(), table["rank"].to_numpy().tolist()))
    facts = {"vertices": graph.vertex_count, "edges": graph.edge_count, "rounds": len(changes), "converged": converged}
    details = {"changes": changes, "ranks": [{"vertex": vertex, "rank": rank} for vertex, rank in rows]}
    return Result(facts, details, ["vertex", "rank"], rows, watch.seconds, notes, bar_column=1)


def _lookalike_notes(names: pa.Array) -> list[str]:
    """Names may be addresses or keys, in which case matters, so they are pointed out rather than merged."""
    if names.type != pa.string():
        return []
    folded = pc.utf8_lower(pc.utf8_normalize(names, "NFKD")).dictionary_encode().indices.to_numpy()
    sizes = np.bincount(folded)
    if sizes.max() == 1:
        return []
    first, second = sorted(names.filter(folded == sizes.argmax()).to_pylist())[:2]
    return [f"Names that differ only in case or encoding are different vertices, as {first} and {second} are."]
