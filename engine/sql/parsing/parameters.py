"""The values and DataFrames that `spark.sql` is given beside a query's text. None of them is ever pasted into it."""

from __future__ import annotations

import string
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from engine.sql.column import value_syntax
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import syntax as s
from engine.sql.plan.nodes import Plan


class BoundQuery(NamedTuple):
    text: str
    parameters: dict[str | int, s.Syntax]  # by name for `:name`, and by position for `?`
    tables: dict[str, Plan]


def bind(text: str, args: Mapping[str, Any] | Sequence[Any] | None, keywords: Mapping[str, Any]) -> BoundQuery:
    given = args.items() if isinstance(args, Mapping) else enumerate(args or ())
    formatter = _Formatter({key: value_syntax(value) for key, value in given})
    if keywords:
        text = formatter.vformat(text, (), keywords)
    return BoundQuery(text, formatter.parameters, formatter.tables)


def _table_name(plan: Plan) -> str:
    return f"_table_{id(plan)}"


class _Formatter(string.Formatter):
    """Replaces each `{name}` with the name of a new parameter or table, which holds the keyword's value."""

    def __init__(self, parameters: dict[str | int, s.Syntax]) -> None:
        self.parameters = parameters
        self.tables: dict[str, Plan] = {}

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, DataFrame):
            name = _table_name(value._plan)
            self.tables[name] = value._plan
            return name
        if isinstance(value, list | tuple | range):
            return f"({', '.join(self.format_field(item, format_spec) for item in value)})"
        syntax = value_syntax(value)
        if isinstance(syntax, s.Reference):
            syntax = s.Name((_table_name(syntax.origin), syntax.attribute.name))
        name = f"_value_{len(self.parameters)}"
        self.parameters[name] = syntax
        return f":{name}"
