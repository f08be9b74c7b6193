"""Functions that read and write a line of CSV that is held in a column. They take the options of CSV files."""

from __future__ import annotations

from collections.abc import Mapping

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import as_value, call, optional


def from_csv(col: ColumnOrName, schema: Column | str, options: Mapping[str, object] | None = None) -> Column:
    """The struct that a line of CSV stands for, by a schema. A field that does not fit is NULL.

    >>> df = spark.createDataFrame([("oak;30",)], "line string")
    >>> df.select(F.from_csv("line", "tree string, height int", {"sep": ";"})).first()[0]
    Row(tree='oak', height=30)
    """
    return call("from_csv", col, as_value(schema), *optional(options))


def to_csv(col: ColumnOrName, options: Mapping[str, object] | None = None) -> Column:
    """A struct as a line of CSV."""
    return call("to_csv", col, *optional(options))


def schema_of_csv(csv: Column | str, options: Mapping[str, object] | None = None) -> Column:
    """The type of one constant line of CSV, written so that `from_csv` takes it as a schema."""
    return call("schema_of_csv", as_value(csv), *optional(options))
