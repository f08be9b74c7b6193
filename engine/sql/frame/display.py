"""Showing a DataFrame: its rows, its schema and its plan."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from engine.core.conf import parse_boolean
from engine.sql.conf import session_zone
from engine.sql.errors import IllegalArgumentException
from engine.sql.types import DataType, NumericType
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"})
_NARROWEST_COLUMN = 3
_DEFAULT_CELL_WIDTH = 20
# How much of a result the dashboard shows.
PAGE_COLUMNS = 50
PAGE_CELL_WIDTH = 100


def show(frame: DataFrame, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
    """Print the first `n` rows. Values are cut to 20 characters, or to `truncate`, or with False not at all.

    >>> spark.createDataFrame([("oak", 20), ("rowan", None)], ["kind", "height"]).show()
    +-----+------+
    | kind|height|
    +-----+------+
    |  oak|    20|
    |rowan|  NULL|
    +-----+------+
    """
    if isinstance(n, bool) or not isinstance(n, int):
        raise IllegalArgumentException(
            f"show takes a number of rows first, not {n!r}. To see whole values, write show(truncate=False)."
        )
    width = _DEFAULT_CELL_WIDTH if truncate is True else int(truncate)
    print(as_table(frame, max(0, n), width, vertical))


def printSchema(frame: DataFrame, level: int | None = None) -> None:
    """Print the columns and their types as a tree, down to `level` levels if that is given.

    >>> spark.createDataFrame([("oak", [1987, 2003])], ["kind", "pruned"]).printSchema()
    root
     |-- kind: string (nullable = true)
     |-- pruned: array (nullable = true)
     |    |-- element: long (containsNull = true)
    """
    print(frame.schema.treeString(level or 0))


class Preview(NamedTuple):
    names: list[str]
    rows: list[list[str]]
    has_more: bool


def preview(frame: DataFrame, count: int, width: int) -> Preview:
    """The first rows as text, with each value cut to `width` unless that is 0."""
    batch = frame._query().take(count + 1)  # one more, to tell whether there are more
    zone = session_zone()
    columns = []
    for column, field in zip(batch.columns, frame.schema):
        texts = [as_text(value, field.dataType, zone) for value in column[:count].to_pylist()]
        columns.append([_truncated(text.translate(_ESCAPES), width) for text in texts])
    rows = list(map(list, zip(*columns))) if columns else [[]] * min(count, len(batch))
    names = [name.translate(_ESCAPES) for name in frame.columns]
    return Preview(names, rows, has_more=len(batch) > count)


def _truncated(text: str, width: int) -> str:
    if width <= 0 or len(text) <= width:
        return text
    if width <= len("..."):
        return text[:width]
    return text[: width - len("...")] + "..."


def as_table(frame: DataFrame, count: int, width: int, vertical: bool = False) -> str:
    """What `show` prints."""
    shown = preview(frame, count, width)
    lines = _vertical_lines(shown) if vertical else _grid_lines(shown, align_right=width > 0)
    if shown.has_more:
        lines.append(_truncation_note(count))
    elif shown.rows or not vertical:
        lines.append("")
    return "\n".join(lines)


def _grid_lines(shown: Preview, align_right: bool) -> list[str]:
    widths = [max(_NARROWEST_COLUMN, *map(_display_width, column)) for column in zip(shown.names, *shown.rows)]

    def line(cells: Sequence[str]) -> str:
        return "|" + "|".join(_padded(cell, width, align_right) for cell, width in zip(cells, widths)) + "|"

    rule = "+" + "+".join("-" * width for width in widths) + "+"
    return [rule, line(shown.names), rule, *map(line, shown.rows), rule]


def _vertical_lines(shown: Preview) -> list[str]:
    name_width = max([_NARROWEST_COLUMN, *map(_display_width, shown.names)])
    value_width = max([_NARROWEST_COLUMN, *(_display_width(value) for row in shown.rows for value in row)])
    lines = []
    for number, row in enumerate(shown.rows):
        lines.append(f"-RECORD {number}".ljust(name_width + value_width + 5, "-"))
        for name, value in zip(shown.names, row):
            lines.append(f" {_padded(name, name_width)} | {_padded(value, value_width)} ")
    return lines or ["(0 rows)"]


def _display_width(text: str) -> int:
    """How many columns of a terminal it takes."""
    if text.isascii():
        return len(text)
    return sum(2 if _is_wide(character) else 1 for character in text)


def _is_wide(character: str) -> bool:
    """Spark counts East Asian characters as wide, but not those beyond 16 bits, such as most emoji."""
    return unicodedata.east_asian_width(character) in ("W", "F") and ord(character) < 0x10000


def _padded(text: str, width: int, align_right: bool = False) -> str:
    padding = " " * (width - _display_width(text))
    return padding + text if align_right else text + padding


def _truncation_note(count: int) -> str:
    return f"only showing top {count} {'row' if count == 1 else 'rows'}"


def as_repr(frame: DataFrame) -> str:
    """The columns and their types or, if spark.sql.repl.eagerEval.enabled is set, the first rows."""
    count = _eager_row_count(frame)
    if count is not None:
        return as_table(frame, count, _DEFAULT_CELL_WIDTH)
    columns = ", ".join(f"{name}: {kind}" for name, kind in frame.dtypes)
    return f"DataFrame[{columns}]"


def as_html(frame: DataFrame) -> str | None:
    """The first rows for a notebook, if spark.sql.repl.eagerEval.enabled is set."""
    count = _eager_row_count(frame)
    if count is None:
        return None
    shown = preview(frame, count, _DEFAULT_CELL_WIDTH)
    lines = ["<table border='1'>", _html_row("th", shown.names)]
    lines += [_html_row("td", row) for row in shown.rows]
    lines.append("</table>")
    if shown.has_more:
        lines.append(_truncation_note(count))
    return "\n".join(lines) + "\n"


def _html_row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _eager_row_count(frame: DataFrame) -> int | None:
    conf = frame.sparkSession.conf
    if not conf.parsed("spark.sql.repl.eagerEval.enabled", parse_boolean):
        return None
    return conf.parsed("spark.sql.repl.eagerEval.maxNumRows", int)


def for_page(frame: DataFrame, batch: pa.Table, count: int) -> dict[str, Any]:
    """The start of a result, as the dashboard's tables take it."""
    zone = session_zone()
    fields = frame.schema.fields[:PAGE_COLUMNS]

    def cell(value: Any, kind: DataType) -> str | None:
        if value is None:
            return None
        text = as_text(value, kind, zone).translate(_ESCAPES)
        return text if len(text) <= PAGE_CELL_WIDTH else text[: PAGE_CELL_WIDTH - 1] + "…"

    headings, columns = [], []
    for field, column in zip(fields, batch.columns):
        kind = field.dataType
        is_numeric = isinstance(kind, NumericType)
        headings.append([field.name[:PAGE_CELL_WIDTH], kind.simpleString()[:PAGE_CELL_WIDTH], is_numeric])
        columns.append([cell(value, kind) for value in column[:count].to_pylist()])
    limits = []
    if len(batch) > count:
        limits.append(f"the first {count} rows")
    if len(frame.columns) > PAGE_COLUMNS:
        limits.append(f"the first {PAGE_COLUMNS} columns")
    return {
        "columns": headings,
        "rows": list(map(list, zip(*columns))),
        "note": f"These are {' and '.join(limits)}." if limits else "",
    }
