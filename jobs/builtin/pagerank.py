"""The built-in application `pagerank`."""

from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.context import SparkContext
from engine.events import event
from engine.io.tables.layout import understand
from engine.io.tables.parsing import find_file
from graphx.algorithms.pagerank import random_surfer
from graphx.arrays import edge_list
from jobs.builtin.result import HEADER_CHOICES, Result, Stopwatch, comment_notes, round_limit_notes


def run(
    sc: SparkContext, path: str, damping: float, tolerance: float, max_rounds: int, repeated_edges: str, header: str
) -> Result:
    watch = Stopwatch()
    sc.setJobDescription("Load the edges")
    file = find_file(sc, path)
    layout = understand(file.file, HEADER_CHOICES[header], edges=True)
    graph = edge_list.load(edge_list.read(sc, file, layout, layout.edge_columns()), repeated_edges == "count")
    watch.lap("load")
    print(f"Loaded {graph.edge_count:,} edges between {graph.vertex_count:,} vertices.")

    changes: list[float] = []
    sc.setJobDescription("Round 1")
    for ranks, change in islice(random_surfer(graph, damping), max_rounds):  # noqa: B007
        changes.append(change)
        print(f"Round {len(changes)}: the ranks moved by {change:.3g}.")
        sc.runtime.record(event("round_ended", round=len(changes), values={"change": change}))
        sc.setJobDescription(f"Round {len(changes) + 1}")
        if change < tolerance:
            break
    watch.lap("fit")

    converged = changes[-1] < tolerance
    notes = layout.notes() + comment_notes(graph.comments) + round_limit_notes(converged, len(changes))
    if unused := [
        column for column in range(layout.width) if layout.filled[column] and column not in layout.edge_columns()
    ]:
        notes.append(f"Not used: {layout.names(unused)}. Every edge has the same weight.")
    notes += _lookalike_notes(graph.ids)
    if graph.repeated_edges:
        treatment = "counted again" if repeated_edges == "count" else "ignored"
        notes.append(f"Repeats of an earlier edge: {graph.repeated_edges:,}, each {treatment}.")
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
