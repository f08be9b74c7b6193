"""Loading a person's edge list as a graph."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.errors import InputError
from graphx.arrays import edge_list
from graphx.arrays.adjacency import Adjacency, ValuesAs
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.base import Input


class EdgeColumns(NamedTuple):
    """The parameters that name them."""

    source: str
    target: str
    weight: str = ""


class GraphTable(NamedTuple):
    graph: Adjacency
    first_vertex: str  # the source of the file's first edge
    notes: list[str]


def load(
    file: Input,
    named: EdgeColumns,
    partitions: int,
    weights_are: ValuesAs = None,
    count_repeats: bool = True,
    both_ways: bool = False,
) -> GraphTable:
    """With 0 `partitions`, there are as many as the file's size calls for."""
    reading = file.as_table("weighted edges" if named.weight.strip() else "edges")
    choice = columns.for_edges(reading, *named)
    file.use(reading, choice)
    selection = selecting.edges(choice, file.options.missing)
    values_as = weights_are if choice.roles["weight"] else None
    graph = edge_list.load(file.scan(selection), count_repeats, partitions, values_as, both_ways)
    file.remark_on_scan(selection)
    if not graph.vertex_count:
        raise InputError("The file has no edges.")
    print(f"Loaded {graph.edge_count:,} edges between {graph.vertex_count:,} vertices.")

    notes = []
    if choice.unused:
        unweighted = " Every edge has the same weight." if weights_are and not values_as else ""
        notes.append(f"Not used: {choice.layout.names(choice.unused)}.{unweighted}")
    (source,) = choice.roles["source"]
    first_vertex = next((row.cells[source] for row in reading.rows if len(row.cells) > source), "")
    return GraphTable(graph, first_vertex, notes + _lookalike_notes(graph.ids))


def find_vertex(graph: Adjacency, name: str) -> int:
    """By its name as it is, or else in another letter case if only one vertex has that."""
    names = graph.ids.cast(pa.string())
    name = name.strip()
    exact = pc.index(names, name).as_py()
    if exact >= 0:
        return exact
    alike = pc.indices_nonzero(pc.equal(pc.utf8_lower(names), name.lower())).to_pylist()
    if len(alike) != 1:
        raise InputError(
            f"There is no vertex {name!r}. Among those in the file are {', '.join(names[:3].to_pylist())}."
        )
    return alike[0]


def _lookalike_notes(names: pa.Array) -> list[str]:
    """Names may be addresses or keys, in which case matters, so lookalikes are pointed out rather than merged."""
    if names.type != pa.string():
        return []
    folded = pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    groups = folded.dictionary_encode().indices.to_numpy()
    group_sizes = np.bincount(groups)
    if group_sizes.max() == 1:
        return []
    first, second = sorted(names.filter(groups == group_sizes.argmax()).to_pylist())[:2]
    return [f"Names that differ only in case or encoding are different vertices, as {first} and {second} are."]
