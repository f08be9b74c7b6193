"""Which of a table's columns an application uses. The form's preview and the job both ask here."""

from typing import NamedTuple

from engine.errors import InputError
from engine.io.filesystem import Location
from engine.io.tables.layout import Layout, understand

HEADER_CHOICES = {"detect": None, "yes": True, "no": False}


class Choice(NamedTuple):
    layout: Layout
    roles: dict[str, list[int]]  # the columns for each parameter that names some

    @property
    def unused(self) -> list[int]:
        used = {column for columns in self.roles.values() for column in columns}
        return [column for column in present(self.layout) if column not in used]


def layout_of(file: Location, header: str, edges: bool) -> Layout:
    return understand(file, HEADER_CHOICES[header], edges)


def understand_table(file: Location, header: str) -> Layout:
    """In a table of nothing but words, the first row is taken for the header."""
    layout = layout_of(file, header, edges=False)
    return understand(file, True) if header == "detect" and not layout.header and not any(layout.numeric) else layout


def for_edges(layout: Layout, source: str = "", target: str = "") -> Choice:
    named = [layout.find(name) if name.strip() else None for name in (source, target)]
    usual = layout.edge_columns()
    # With one end named, the other is the usual one, unless that has been taken.
    ends = [
        own if own is not None else usual[end] if usual[end] not in named else usual[1 - end]
        for end, own in enumerate(named)
    ]
    if ends[0] == ends[1]:
        raise InputError(f"{layout.name(ends[0])} cannot be both the source and the target.")
    return Choice(layout, {"source": ends[:1], "target": ends[1:]})


def for_points(layout: Layout, columns: str = "", label: str | None = None, takes_words: bool = False) -> Choice:
    """`label` is None for no label, and empty for the last column."""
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
        raise InputError(
            f"The file has no column{' of numbers' * (not takes_words)} to use as a feature. {layout.notes()[0]}"
        )
    return Choice(layout, {"columns": chosen, "label": labels})


def present(layout: Layout) -> list[int]:
    """A column that has a name is data even where its first rows are empty."""
    return [
        column for column in range(layout.width) if layout.filled[column] or (layout.header and layout.header[column])
    ]
