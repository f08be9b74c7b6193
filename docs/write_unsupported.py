"""Writes unsupported.md from the registry: `python docs/write_unsupported.py`. A test checks that it is current."""

import importlib
from pathlib import Path

import engine
from engine.core.unsupported import refused_names
from engine.core.unsupported.registry import (
    ABSENT_MEMBERS,
    CASES,
    FEATURES,
    FIXED_OPTIONS,
    FIXED_SETTINGS,
    MODULES,
    NAMES,
)

PAGE = Path(__file__).with_name("unsupported.md")
COUNTED = {
    "SQL functions": ["pyspark.sql.functions"],
    "SQL types": ["pyspark.sql.types"],
    "`pyspark.ml`": [
        f"pyspark.ml.{name}"
        for name in "classification clustering evaluation feature fpm recommendation regression stat tuning".split()  # noqa: SIM905
    ],
    "`pyspark.mllib`": [
        f"pyspark.mllib.{name}"
        for name in "classification clustering evaluation feature fpm recommendation regression stat tree".split()  # noqa: SIM905
    ],
}
INTRODUCTION = """\
<!-- Written by write_unsupported.py from engine/core/unsupported/registry.py. Change that, and not this. -->
# What is not supported

```python
from pyspark.ml.feature import TargetEncoder  # works, since programs often import what they never use

TargetEncoder()  # NotImplementedError: TargetEncoder is not supported.
```

This page lists the public names that PySpark 4.3.0 has and Kindling lacks. It leaves out PySpark's internal modules.
It also lists the SQL, types, settings and options that DataFrames, `pyspark.ml` and GraphFrames refuse.
[Differences from PySpark](differences.md) has the limits of the other parts, and the answers that differ.
"""


def _code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(heading: str, sentence: str, columns: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows]]
    return f"## {heading}\n\n{sentence}\n\n" + "\n".join(lines) + "\n"


def _counts() -> list[list[str]]:
    rows = []
    for part, modules in COUNTED.items():
        total = sum(len(importlib.import_module(module).__all__) for module in modules)
        working = total - sum(len(refused_names(module)) for module in modules)
        rows.append([part, f"{working} of {total}", f"{working / total:.0%}"])
    return rows


def page() -> str:
    engine.activate()
    sections = [
        INTRODUCTION,
        _table(
            "How much is there",
            "These count the classes and functions that the modules export.",
            ["part", "names that work", "share"],
            _counts(),
        ),
        _table(
            "Modules",
            "Importing one of these raises `ImportError`.",
            ["module", "instead"],
            [[f"`{module}`", advice] for module, advice in MODULES.items()],
        ),
        _table(
            "Classes and functions",
            "These can be imported, and raise `NotImplementedError` when they are used.",
            ["module", "names"],
            [[f"`{module}`", _code(refused_names(module))] for module in NAMES],
        ),
        _table(
            "Methods",
            "These raise `NotImplementedError`.",
            ["methods", "instead"],
            [[_code(feature.methods), feature.advice] for feature in FEATURES.values()],
        ),
        _table(
            "Members that are absent",
            "Asking for one of these raises a `NotImplementedError` that is also an `AttributeError`, so `hasattr` is "
            "false. If a DataFrame has a column of that name, you get the column.",
            ["class", "members"],
            [[f"`{kind}`", _code(members.split())] for kind, members in ABSENT_MEMBERS.items()],
        ),
        _table(
            "Arguments, queries and data",
            "A function that is otherwise supported raises `NotImplementedError` when it meets one of these.",
            ["case", "what the error advises"],
            [[case, advice] for case, advice in CASES.items()],
        ),
        _table(
            "Fixed settings",
            "Giving one of these another value raises `NotImplementedError`.",
            ["setting", "its value"],
            [[f"`{name}`", f"`{value}`"] for name, value in FIXED_SETTINGS.items()],
        ),
        _table(
            "Fixed options",
            "Giving a reader or a writer another value for one of these raises `NotImplementedError`.",
            ["option", "its value"],
            [[f"`{name}`", f"`{value}`" if value else "cannot be set"] for name, value in FIXED_OPTIONS.items()],
        ),
    ]
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page())
