"""Loading a person's table as points: which columns are features, and what to tell them about the rest."""

from typing import NamedTuple

from engine.context import SparkContext
from engine.errors import InputError
from engine.io.tables.layout import Layout, understand
from engine.io.tables.parsing import Selection, find_file, read_table
from jobs.builtin.result import HEADER_CHOICES, comment_notes
from mllib.blocks import Points


class Table(NamedTuple):
    points: Points
    features: list[str]
    label: str | None
    notes: list[str]


def load(sc: SparkContext, path: str, header: str, columns: str, label: str | None = None) -> Table:
    """`label` is None for no label, and empty for the last column."""
    file = find_file(sc, path)
    layout = understand(file.file, HEADER_CHOICES[header])
    # A column that has a name is data even where its first rows are empty.
    present = [
        column for column in range(layout.width) if layout.filled[column] or (layout.header and layout.header[column])
    ]
    labels = [] if label is None else [layout.find(label) if label.strip() else max(present, default=0)]
    features = _features(layout, columns, labels)
    sc.setJobDescription("Load the table")
    points = Points.from_columns(read_table(sc, file, Selection(layout, features, labels)))
    print(f"Loaded {points.summary.points:,} rows. Features: {layout.names(features)}.")
    notes = [*layout.notes(), *comment_notes(points.summary.comments), f"Features: {layout.names(features)}."]
    if unused := [column for column in present if column not in features + labels]:
        notes.append(f"Not used: {layout.names(unused)}.")
    return Table(points, list(map(layout.name, features)), layout.name(labels[0]) if labels else None, notes)


def _features(layout: Layout, wanted: str, labels: list[int]) -> list[int]:
    if wanted.strip():
        chosen = list(dict.fromkeys(layout.find(name) for name in wanted.split(",") if name.strip()))
        if labels and labels[0] in chosen:
            raise InputError(f"{layout.name(labels[0])} is the label, so it cannot also be a feature.")
    else:
        row_numbers = [0] if layout.header and not layout.header[0] else []  # as pandas and R save them
        chosen = [
            column for column in range(layout.width) if layout.numeric[column] and column not in labels + row_numbers
        ]
    if not chosen:
        raise InputError(f"The file has no column of numbers to use as a feature. {layout.notes()[0]}")
    return chosen
