"""Loading a person's table as points."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.api.context import SparkContext
from engine.tables.reading import TableScan
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.input_file import InputFile
from mllib.algorithms.blocks import Block, block_of_columns
from mllib.algorithms.points import Points


class Table(NamedTuple):
    points: Points
    features: list[str]
    label: str | None
    notes: list[str]


def load(
    sc: SparkContext,
    file: InputFile,
    wanted: str,
    label: str | None = None,
    prepare: Callable[[int, Iterable[Block]], Iterable[Block]] = lambda partition, blocks: blocks,
) -> Table:
    reading = file.as_table("numbers")
    choice = file.use(reading, columns.for_points(reading, wanted, label))
    layout, features, labels = choice.layout, choice.roles["columns"], choice.roles["label"]
    sc.setJobDescription("Load the table")
    scan = TableScan(sc, file.whole, selecting.points(choice, file.options.missing))
    points = Points.cached(scan.columns.map(block_of_columns).mapPartitionsWithIndex(prepare))
    file.remark(*scan.findings())
    print(f"Loaded {points.summary.points:,} rows. Features: {layout.names(features)}.")
    notes = [f"Features: {layout.names(features)}."]
    if choice.unused:
        notes.append(f"Not used: {layout.names(choice.unused)}.")
    return Table(points, list(map(layout.name, features)), layout.name(labels[0]) if labels else None, notes)
