"""Loading a person's table as points."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.api.context import SparkContext
from jobs.builtin.inputs import columns, selecting
from jobs.builtin.inputs.base import Input
from jobs.builtin.inputs.columns import Choice
from mllib.algorithms.blocks import Block, block_of_columns
from mllib.algorithms.points import Points


class PointTable(NamedTuple):
    points: Points
    features: list[str]
    label: str | None
    notes: list[str]
    choice: Choice


def load(
    sc: SparkContext,
    file: Input,
    feature_names: str,
    label: str | None = None,
    prepare: Callable[[int, Iterable[Block]], Iterable[Block]] = lambda partition, blocks: blocks,
) -> PointTable:
    """Read the chosen columns in one job, and cache them. `prepare` may change each partition's blocks before that."""
    reading = file.as_table("numbers")
    choice = columns.for_points(reading, feature_names, label)
    file.use(reading, choice)
    layout = choice.layout
    features = choice.roles["columns"]
    labels = choice.roles["label"]

    sc.setJobDescription("Load the table")
    selection = selecting.points(choice, file.options.missing)
    points = Points.cached(file.scan(selection).map(block_of_columns).mapPartitionsWithIndex(prepare))
    file.remark_on_scan(selection)
    print(f"Loaded {points.summary.points:,} rows. Features: {layout.names(features)}.")

    notes = [f"Features: {layout.names(features)}."]
    if choice.unused:
        notes.append(f"Not used: {layout.names(choice.unused)}.")
    label_name = layout.name(labels[0]) if labels else None
    return PointTable(points, [layout.name(column) for column in features], label_name, notes, choice)
