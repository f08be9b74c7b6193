"""Spark's functions and operators: for each, its type, its column's name, and how DuckDB computes it."""

from engine.sql.builtins import (
    aggregates,
    arithmetic,
    arrays,
    dates,
    generators,
    json_functions,
    json_paths,
    lambdas,
    logic,
    maths,
    moments,
    patterns,
    rows,
    structures,
    text,
    time_texts,
    windows,
)
from engine.sql.builtins.registry import BUILTINS, apply

__all__ = [
    "BUILTINS",
    "aggregates",
    "apply",
    "arithmetic",
    "arrays",
    "dates",
    "generators",
    "json_functions",
    "json_paths",
    "lambdas",
    "logic",
    "maths",
    "moments",
    "patterns",
    "rows",
    "structures",
    "text",
    "time_texts",
    "windows",
]
