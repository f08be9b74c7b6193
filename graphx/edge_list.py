"""Loading an edge list."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.io.tables.layout import Layout, understand
from engine.io.tables.parsing import Selection, find_file, read_table
from graphx import adjacency

if TYPE_CHECKING:
    from engine.context import SparkContext


def load(
    sc: SparkContext, path: str, header: bool | None = None, count_repeats: bool = True, partitions: int | None = None
) -> tuple[adjacency.Adjacency, Layout]:
    file = find_file(sc, path)
    layout = understand(file.file, header, edges=True)
    columns = read_table(sc, file, Selection(layout, (), layout.edge_columns(), ragged=True), partitions)
    return adjacency.build(columns, count_repeats), layout
