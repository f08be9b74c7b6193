"""Helpers for the columns of a GraphFrame's vertices and edges, which may have any names."""

from collections.abc import Iterable

from engine.sql import functions as F
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame


def quoted(names: Iterable[str]) -> list[Column]:
    """The columns with exactly those names, even if a name has a dot or a backtick in it."""
    return [F.col(f"`{name.replace('`', '``')}`") for name in names]


def row_as_struct(frame: DataFrame) -> Column:
    return F.struct(*quoted(frame.columns))
