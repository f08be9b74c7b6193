"""Which of a table's columns an application uses. The form's preview and the job both ask here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from engine.core.errors import InputError, Remedy
from engine.tables.edges import check_edge_list, spelling_doubts, usual_ends
from engine.tables.layout import Layout
from engine.tables.options import Doubt
from engine.tables.weighing import Reading

_ID_NAME = re.compile(r"(?i:#|no\.?|nr\.?|index|row|(?:.*[ _.-])?id|unnamed: 0)|.*[a-z]I[dD]")
WIDEST_BY_NAME = 100  # finding a name looks at every column
FEWEST_TO_COUNT = 6  # rows, before 1, 2, 3 and so on looks like their numbers


class Choice(NamedTuple):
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


def for_edges(reading: Reading, source: str = "", target: str = "") -> Choice:
    layout = reading.layout
    named = [layout.find(name) if name.strip() else None for name in (source, target)]
    doubts = [] if source.strip() and target.strip() else check_edge_list(layout, reading.rows, reading.titles)
    usual = usual_ends(layout)
    # With one end named, the other is the usual one, unless that has been taken.
    ends = [
        own if own is not None else usual[end] if usual[end] not in named else usual[1 - end]
        for end, own in enumerate(named)
    ]
    if ends[0] == ends[1]:
        raise InputError(f"{layout.name(ends[0])} cannot be both the source and the target.")
    doubts += spelling_doubts(reading.rows, ends)
    return Choice(layout, {"source": ends[:1], "target": ends[1:]}, doubts=doubts)


def for_points(reading: Reading, columns: str = "", label: str | None = None, takes_words: bool = False) -> Choice:
    """`label` is None for no label, and empty for the last column."""
    layout = reading.layout
    labels = [] if label is None else [layout.find(label) if label.strip() else max(present(layout), default=0)]
    if columns.strip():
        chosen = list(dict.fromkeys(layout.find(name) for name in columns.split(",") if name.strip()))
        if labels and labels[0] in chosen:
            raise InputError(f"{layout.name(labels[0])} is the label, so it cannot also be a feature.")
    else:
        row_numbers = [0] if layout.header and not layout.header[0] else []  # as pandas and R save them
        usable = present(layout) if takes_words else [at for at in range(layout.width) if layout.numeric[at]]
        chosen = [column for column in usable if column not in labels + row_numbers]
    if not chosen:
        kind = "column" if takes_words else "column of numbers"
        raise InputError(f"The file has no {kind} to use as a feature. {layout.describe()}")
    choice = Choice(layout, {"columns": chosen, "label": labels})
    return choice if columns.strip() or len(chosen) == 1 else _without_ids(choice, reading)


def _without_ids(choice: Choice, reading: Reading) -> Choice:
    """Whole numbers that never repeat are ids if their name says so. Counting up by one only suggests it."""
    layout, chosen = choice.layout, choice.roles["columns"]
    rows = [row.cells for row in reading.rows if len(row.cells) == layout.width]
    serials = [at for at in chosen if len({cells[at] for cells in rows if cells[at].isdecimal()}) == len(rows)]
    ids = [at for at in serials if _ID_NAME.fullmatch(layout.name(at))]
    features = [at for at in chosen if at not in ids]
    if ids and features:
        note = f"Taken for an id, which is a feature only if `columns` names it: {layout.names(ids)}."
        return choice._replace(roles=choice.roles | {"columns": features}, notes=[note])
    first, *others = chosen
    if first in serials and len(rows) >= FEWEST_TO_COUNT:
        numbers = [int(cells[first][:20]) for cells in rows]
        if all(after == before + 1 for before, after in pairwise(numbers)):
            remedy = Remedy("Leave it out", {"columns": ", ".join(key_of(layout, at) for at in others)})
            text = f"{layout.name(first)} counts up by one, as an id does, but is used as a feature."
            return choice._replace(doubts=[Doubt(text, [remedy])])
    return choice


def key_of(layout: Layout, column: int) -> str:
    """What stands for a column in a parameter."""
    with suppress(InputError):
        if layout.width <= WIDEST_BY_NAME and "," not in (name := layout.name(column)) and layout.find(name) == column:
            return name
    return f"#{column + 1}"


def present(layout: Layout) -> list[int]:
    """A column that has a name is data even where its first rows are empty."""
    return [
        column for column in range(layout.width) if layout.filled[column] or (layout.header and layout.header[column])
    ]
