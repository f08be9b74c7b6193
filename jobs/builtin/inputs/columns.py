"""Which of a table's columns an application uses. The form's preview and the job both ask here."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from engine.core.errors import InputError, Remedy
from engine.tables.detection import Reading
from engine.tables.edges import check_edge_list, spelling_doubts, usual_ends
from engine.tables.layout import Layout
from engine.tables.options import Doubt

_ID_NAME = re.compile(r"(?i:#|no\.?|nr\.?|index|row|(?:.*[ _.-])?id|unnamed: 0)|.*[a-z]I[dD]")
WIDEST_BY_NAME = 100  # in a wider table columns go by number, since finding a name looks at every column
FEWEST_TO_COUNT = 6  # in fewer rows, a column of 1, 2, 3 and so on may be chance


class Choice(NamedTuple):
    """The columns that were chosen, by index, and what to tell the person about that."""

    layout: Layout
    roles: dict[str, list[int]]  # the columns for each parameter that names some
    notes: Sequence[str] = ()
    doubts: Sequence[Doubt] = ()

    @property
    def used(self) -> set[int]:
        return {column for columns in self.roles.values() for column in columns}

    @property
    def unused(self) -> list[int]:
        return sorted(set(present(self.layout)) - self.used)


def for_edges(reading: Reading, source: str = "", target: str = "", weight: str = "") -> Choice:
    """Choose the two ends of an edge list, and any weight. An end that is not named is detected."""
    layout = reading.layout
    named_source = layout.find(source) if source.strip() else None
    named_target = layout.find(target) if target.strip() else None
    weights = [layout.find(weight)] if weight.strip() else []
    doubts = []
    if not weights and (named_source is None or named_target is None):
        doubts = check_edge_list(layout, reading.rows, reading.titles)

    usual_source, usual_target = usual_ends(layout)
    if named_source == usual_target or named_target == usual_source:  # the links are being read backwards
        usual_source, usual_target = usual_target, usual_source
    source_column = usual_source if named_source is None else named_source
    target_column = usual_target if named_target is None else named_target
    if source_column == target_column:
        raise InputError(f"{layout.name(source_column)} cannot be both the source and the target.")
    if weights and weights[0] in (source_column, target_column):
        raise InputError(
            f"{layout.name(weights[0])} cannot be both an end and the weight. Name the source and the target."
        )
    doubts += spelling_doubts(reading.rows, [source_column, target_column])
    return Choice(layout, {"source": [source_column], "target": [target_column], "weight": weights}, doubts=doubts)


def for_points(reading: Reading, columns: str = "", label: str | None = None, takes_words: bool = False) -> Choice:
    """Choose the features and the label. `label` is None for no label, and empty for the last column."""
    layout = reading.layout
    labels = _label_columns(layout, label)
    are_named = bool(columns.strip())
    features = _named_features(layout, columns, labels) if are_named else _usable_features(layout, labels, takes_words)
    if not features:
        kind = "column" if takes_words else "column of numbers"
        raise InputError(f"The file has no {kind} to use as a feature. {layout.describe()}")
    choice = Choice(layout, {"columns": features, "label": labels})
    return choice if are_named or len(features) == 1 else _without_ids(choice, reading)


def _label_columns(layout: Layout, label: str | None) -> list[int]:
    if label is None:
        return []
    if label.strip():
        return [layout.find(label)]
    return [max(present(layout), default=0)]


def _named_features(layout: Layout, names: str, labels: list[int]) -> list[int]:
    features = list(dict.fromkeys(layout.find(name) for name in names.split(",") if name.strip()))
    if labels and labels[0] in features:
        raise InputError(f"{layout.name(labels[0])} is the label, so it cannot also be a feature.")
    return features


def _usable_features(layout: Layout, labels: list[int], takes_words: bool) -> list[int]:
    excluded = set(labels)
    if layout.header and not layout.header[0]:  # pandas and R save row numbers in a first column with no name
        excluded.add(0)
    usable = present(layout) if takes_words else [column for column in range(layout.width) if layout.numeric[column]]
    return [column for column in usable if column not in excluded]


def _without_ids(choice: Choice, reading: Reading) -> Choice:
    """Leave out a column of unique integers if its name says that it is an id. Warn of one that only looks like it."""
    layout = choice.layout
    chosen = choice.roles["columns"]
    rows = [row.cells for row in reading.rows if len(row.cells) == layout.width]
    unique = [column for column in chosen if _has_unique_integers(rows, column)]
    ids = [column for column in unique if _ID_NAME.fullmatch(layout.name(column))]
    features = [column for column in chosen if column not in ids]
    if ids and features:
        note = f"Taken for an id, which is a feature only if `columns` names it: {layout.names(ids)}."
        return choice._replace(roles=choice.roles | {"columns": features}, notes=[note])
    first, *others = chosen
    if first in unique and _counts_up(rows, first):
        remedy = Remedy("Leave it out", {"columns": ", ".join(key_of(layout, column) for column in others)})
        text = f"{layout.name(first)} counts up by one, as an id does, but is used as a feature."
        return choice._replace(doubts=[Doubt(text, [remedy])])
    return choice


def _has_unique_integers(rows: Sequence[Sequence[str]], column: int) -> bool:
    return len({cells[column] for cells in rows if cells[column].isdecimal()}) == len(rows)


def _counts_up(rows: Sequence[Sequence[str]], column: int) -> bool:
    if len(rows) < FEWEST_TO_COUNT:
        return False
    numbers = [int(cells[column][:20]) for cells in rows]
    return all(after == before + 1 for before, after in pairwise(numbers))


def key_of(layout: Layout, column: int) -> str:
    """How to write a column in a parameter: by its name if that finds it, and otherwise by its number."""
    by_number = f"#{column + 1}"
    name = layout.name(column)
    if layout.width > WIDEST_BY_NAME or "," in name:
        return by_number
    try:
        return name if layout.find(name) == column else by_number
    except InputError:
        return by_number


def present(layout: Layout) -> list[int]:
    """The columns that have data or a name. One with a name counts even if its first rows are empty."""
    return [
        column for column in range(layout.width) if layout.filled[column] or (layout.header and layout.header[column])
    ]
