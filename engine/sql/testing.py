"""`pyspark.testing`: comparing DataFrames and schemas in a test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.errors import PySparkAssertionError
from engine.sql.row import Row

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]

Table = DataFrame | list[Row]


def assertSchemaEqual(
    actual: t.StructType,
    expected: t.StructType,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
) -> None:
    """Raise an `AssertionError` that shows both schemas, unless they have the same names and types."""
    for schema in (actual, expected):
        if not isinstance(schema, t.StructType):
            raise PySparkAssertionError(f"[NOT_STRUCT] A schema is a StructType, and not a {type(schema).__name__}.")

    def as_compared(schema: t.StructType) -> object:
        fields = sorted(schema, key=lambda field: field.name) if ignoreColumnOrder else list(schema)
        if ignoreColumnName:
            fields = [t.StructField("", field.dataType, field.nullable) for field in fields]
        return t.StructType(fields).simpleString() if ignoreNullable else fields

    if as_compared(actual) != as_compared(expected):
        raise PySparkAssertionError(f"[DIFFERENT_SCHEMA] The schemas differ.\nactual:   {actual}\nexpected: {expected}")


def assertDataFrameEqual(
    actual: Table,
    expected: Table,
    checkRowOrder: bool = False,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
    ignoreColumnType: bool = False,
    maxErrors: int | None = None,
    showOnlyDiff: bool = False,
    includeDiffRows: bool = False,
) -> None:
    """Raise an `AssertionError` that shows the rows that differ, unless two DataFrames or lists of rows are equal.

    Two fractions are equal if they differ by at most `atol + rtol * abs(expected)`. With `ignoreColumnType`, all the
    values are compared as strings. With `includeDiffRows`, the error's `data` has the pairs of rows that differ.
    """
    if actual is None and expected is None:
        return
    tables = []
    for table in (actual, expected):
        if type(table).__module__.startswith("pandas"):
            raise not_supported("Comparing a pandas DataFrame")
        if not isinstance(table, DataFrame | list):
            raise PySparkAssertionError(
                f"[INVALID_TYPE_DF_EQUALITY_ARG] It takes DataFrames or lists of rows, not a {type(table).__name__}."
            )
        tables.append(_as_compared(table, ignoreColumnOrder, ignoreColumnName, ignoreColumnType))
    actual, expected = tables
    if isinstance(actual, DataFrame) and isinstance(expected, DataFrame):
        assertSchemaEqual(actual.schema, expected.schema, ignoreNullable)

    pairs = list(zip_longest(_rows(actual, checkRowOrder), _rows(expected, checkRowOrder)))
    tolerance = _Tolerance(rtol, atol)
    differing = [place for place, pair in enumerate(pairs) if not tolerance.are_equal(*pair)]
    if differing:
        shown = differing[:maxErrors] or differing[:1]
        summary = f"[DIFFERENT_ROWS] {len(differing)} of {len(pairs)} rows differ."
        error = PySparkAssertionError("\n".join([summary, *_listing(pairs, shown, showOnlyDiff)]))
        error.data = [pairs[place] for place in shown] if includeDiffRows else None
        raise error


def _as_compared(table: Table, ignores_order: bool, ignores_names: bool, ignores_types: bool) -> Table:
    if not isinstance(table, DataFrame):
        return table
    if ignores_order:
        table = table.select(*map(t.quoted, sorted(table.columns)))
    if ignores_names:
        table = table.toDF(*map(str, range(len(table.columns))))
    if ignores_types:
        table = table.select(*[_as_text(table, name) for name in table.columns])
    return table


def _as_text(frame: DataFrame, name: str) -> Any:
    """A whole number reads the same whether or not its type has a fraction."""
    from engine.sql.functions import regexp_replace  # the whole library of functions is slow to import

    text = frame[t.quoted(name)].cast("string")
    is_fraction = isinstance(frame.schema[name].dataType, t.FractionalType)
    return (regexp_replace(text, r"\.0+$", "") if is_fraction else text).alias(name)


def _rows(table: Table, keeps_order: bool) -> list[Row]:
    rows = table.collect() if isinstance(table, DataFrame) else table
    return rows if keeps_order else sorted(rows, key=lambda row: str(tuple(row)))


def _listing(pairs: Sequence[tuple[Any, Any]], differing: Sequence[int], shows_only_those: bool) -> list[str]:
    marked = set(differing)
    lines = []
    for place, (actual, expected) in enumerate(pairs[: differing[-1] + 1]):
        if place in marked:
            lines += [f"! actual:   {actual}", f"! expected: {expected}"]
        elif not shows_only_those:
            lines.append(f"  both:     {actual}")
    return lines


class _Tolerance(NamedTuple):
    relative: float
    absolute: float

    def are_equal(self, actual: Any, expected: Any) -> bool:
        if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
            return len(actual) == len(expected) and all(map(self.are_equal, actual, expected))
        if isinstance(actual, dict) and isinstance(expected, dict):
            return actual.keys() == expected.keys() and all(
                self.are_equal(actual[key], expected[key]) for key in actual
            )
        if isinstance(actual, float | Decimal) and isinstance(expected, float | Decimal):
            if not math.isfinite(actual) or not math.isfinite(expected):
                return str(actual) == str(expected)
            return abs(Decimal(actual) - Decimal(expected)) <= self.absolute + self.relative * abs(float(expected))
        return actual == expected
