"""Loading a person's table as points, and what to tell them about how it was read."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.context import SparkContext
from engine.io.tables.cells import MISSING
from engine.io.tables.parsing import Selection, find_file, read_table
from jobs.builtin import columns
from jobs.builtin.result import comment_notes
from mllib.algorithms.blocks import Block, block_of_columns
from mllib.algorithms.points import Points

NO_LABEL = MISSING - {"none", "-"}  # these two may well be classes


class Table(NamedTuple):
    points: Points
    features: list[str]
    label: str | None
    notes: list[str]


def load(
    sc: SparkContext,
    path: str,
    header: str,
    wanted: str,
    label: str | None = None,
    prepare: Callable[[int, Iterable[Block]], Iterable[Block]] = lambda partition, blocks: blocks,
) -> Table:
    file = find_file(sc, path)
    choice = columns.for_points(layout := columns.layout_of(file.file, header, edges=False), wanted, label)
    features, labels = choice.roles["columns"], choice.roles["label"]
    sc.setJobDescription("Load the table")
    blocks = read_table(sc, file, Selection(layout, features, labels, forbidden=NO_LABEL)).map(block_of_columns)
    points = Points.cached(blocks.mapPartitionsWithIndex(prepare))
    print(f"Loaded {points.summary.points:,} rows. Features: {layout.names(features)}.")
    notes = [*layout.notes(), *comment_notes(points.summary.comments), f"Features: {layout.names(features)}."]
    if choice.unused:
        notes.append(f"Not used: {layout.names(choice.unused)}.")
    return Table(points, list(map(layout.name, features)), layout.name(labels[0]) if labels else None, notes)
