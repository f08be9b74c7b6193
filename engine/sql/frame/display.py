"""Showing a DataFrame: its rows, its schema and its plan."""

from __future__ import annotations

import html
import unicodedata
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.core.conf import boolean
from engine.sql.conf import session_zone
from engine.sql.errors import IllegalArgumentException
from engine.sql.execution import explaining
from engine.sql.plan.optimizer import optimized
from engine.sql.types import DataType, NumericType
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

_ESCAPES = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"})
_NARROWEST = 3
PAGE_COLUMNS, PAGE_CELL = 50, 100


class Preview(NamedTuple):
    names: list[str]
    rows: list[list[str]]
    has_more: bool


def preview(frame: DataFrame, count: int, width: int) -> Preview:
    """The first rows as text, each value cut to `width` unless that is 0."""
    batch, zone = frame._query().take(count + 1), session_zone()

    def cut(text: str) -> str:
        text = text.translate(_ESCAPES)
        return text if not 0 < width < len(text) else text[:width] if width < 4 else text[: width - 3] + "..."

    columns = [
        [cut(as_text(value, it.dataType, zone)) for value in column[:count].to_pylist()]
        for column, it in zip(batch.columns, frame.schema)
    ]
    rows = list(map(list, zip(*columns))) if columns else [[]] * min(count, len(batch))
    return Preview([name.translate(_ESCAPES) for name in frame.columns], rows, len(batch) > count)


def for_page(frame: DataFrame, batch: Any, count: int) -> dict[str, Any]:
    """The start of a result, as the dashboard's tables take it."""
    zone, fields = session_zone(), frame.schema.fields[:PAGE_COLUMNS]

    def cell(value: Any, kind: DataType) -> str | None:
        text = as_text(value, kind, zone).translate(_ESCAPES)
        return None if value is None else text if len(text) <= PAGE_CELL else text[: PAGE_CELL - 1] + "…"

    columns = [
        [cell(value, it.dataType) for value in column[:count].to_pylist()] for column, it in zip(batch.columns, fields)
    ]
    cuts = [f"the first {count} rows"] * (len(batch) > count) + [f"the first {PAGE_COLUMNS} columns"] * (
        len(frame.columns) > PAGE_COLUMNS
    )
    return {
        "columns": [
            [it.name[:PAGE_CELL], it.dataType.simpleString()[:PAGE_CELL], isinstance(it.dataType, NumericType)]
            for it in fields
        ],
        "rows": list(map(list, zip(*columns))),
        "note": f"These are {' and '.join(cuts)}." if cuts else "",
    }


def _width(text: str) -> int:
    return (
        len(text)
        if text.isascii()
        else sum(1 + (unicodedata.east_asian_width(it) in "WF" and ord(it) < 0x10000) for it in text)
    )


def _padded(text: str, width: int, to_right: bool = False) -> str:
    padding = " " * (width - _width(text))
    return padding + text if to_right else text + padding


def _grid(shown: Preview, to_right: bool) -> list[str]:
    widths = [max(_NARROWEST, *map(_width, column)) for column in zip(shown.names, *shown.rows)]
    rule = f"+{'+'.join('-' * width for width in widths)}+"
    heading, *rows = (
        f"|{'|'.join(_padded(it, width, to_right) for it, width in zip(row, widths))}|"
        for row in (shown.names, *shown.rows)
    )
    return [rule, heading, rule, *rows, rule]


def _records(shown: Preview) -> list[str]:
    names = max([_NARROWEST, *map(_width, shown.names)])
    values = max([_NARROWEST, *(_width(value) for row in shown.rows for value in row)])
    lines = []
    for number, row in enumerate(shown.rows):
        lines.append(f"-RECORD {number}".ljust(names + values + 5, "-"))
        lines += [f" {_padded(name, names)} | {_padded(value, values)} " for name, value in zip(shown.names, row)]
    return lines or ["(0 rows)"]


def _more(count: int) -> str:
    return f"only showing top {count} row{'s' * (count != 1)}"


def as_table(frame: DataFrame, count: int, width: int, vertical: bool = False) -> str:
    shown = preview(frame, count, width)
    lines = _records(shown) if vertical else _grid(shown, to_right=width > 0)
    return "\n".join([*lines, *([_more(count)] if shown.has_more else [""] if shown.rows or not vertical else [])])


def show(frame: DataFrame, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
    """Print the first `n` rows. Values are cut to 20 characters, or to `truncate`, or with False not at all."""
    if isinstance(n, bool) or not isinstance(n, int):
        raise IllegalArgumentException(
            f"show takes a number of rows first, not {n!r}. To see whole values, write show(truncate=False)."
        )
    print(as_table(frame, max(0, n), 20 if truncate is True else int(truncate), vertical))


def _eager_rows(frame: DataFrame) -> int | None:
    conf = frame.sparkSession.conf
    return (
        conf.parsed("spark.sql.repl.eagerEval.maxNumRows", int)
        if conf.parsed("spark.sql.repl.eagerEval.enabled", boolean)
        else None
    )


def summary_line(frame: DataFrame) -> str:
    if (count := _eager_rows(frame)) is not None:
        return as_table(frame, count, 20)
    return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in frame.dtypes)}]"


def as_html(frame: DataFrame) -> str | None:
    """For a notebook, if spark.sql.repl.eagerEval.enabled is set."""
    if (count := _eager_rows(frame)) is None:
        return None
    shown = preview(frame, count, 20)
    rows = [("th", shown.names), *(("td", row) for row in shown.rows)]
    body = "".join(f"<tr>{''.join(f'<{tag}>{html.escape(it)}</{tag}>' for it in row)}</tr>\n" for tag, row in rows)
    return f"<table border='1'>\n{body}</table>\n" + f"{_more(count)}\n" * shown.has_more


def printSchema(frame: DataFrame, level: int | None = None) -> None:
    print(frame.schema.treeString(level or 0))


def explained(frame: DataFrame, is_extended: bool) -> str:
    sections = {}
    if is_extended:
        sections["Analyzed Logical Plan"] = explaining.logical_plan(frame._plan)
        sections["Optimized Logical Plan"] = explaining.logical_plan(
            optimized(frame._plan, frame.sparkSession.catalog.cache.scan_of)
        )
    sections["Physical Plan"] = explaining.physical_plan(frame._query().lineage())
    return "\n".join(f"== {title} ==\n{text}\n" for title, text in sections.items())


def explain(frame: DataFrame, extended: bool | str | None = None, mode: str | None = None) -> None:
    """Print the plan, which is read from the bottom up. Each Exchange or Broadcast ends a stage."""
    mode = extended if isinstance(extended, str) else mode or ("extended" if extended else "simple")
    if mode not in ("simple", "extended", "formatted", "cost", "codegen"):
        raise IllegalArgumentException(f"The mode is simple or extended, not {mode!r}.")
    print(explained(frame, mode in ("extended", "cost")))
