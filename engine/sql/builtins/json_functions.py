"""Functions that turn JSON within a column into values of a type, and back. json_paths.py has those with no schema."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.format_arguments import options_of, schema_of
from engine.sql.builtins.json_paths import map_of_strings
from engine.sql.builtins.registry import builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.sources import json_inference, json_values
from engine.sql.types import STRING


def _options(given: Expr | None) -> json_values.JsonOptions:
    options = options_of(given)
    json_options = json_values.JsonOptions.of(options)
    options.check_unused()
    return json_options


@lru_cache(20)
def _reader(kind: t.DataType, options: json_values.JsonOptions) -> Callable[[pa.Array], pa.Array]:
    from engine.sql.sources.json_columns import ColumnReader  # slow to import

    return ColumnReader(kind, options).read_all


def _from_json(kind: t.DataType, options: json_values.JsonOptions, texts: pa.Array) -> pa.Array:
    return _reader(kind, options)(texts)


def _to_json(kind: t.DataType, options: json_values.JsonOptions, values: pa.Array) -> pa.Array:
    from engine.sql.sources.json_writing import json_of  # slow to import

    return json_of(options, kind, values)


@builtin("from_json", STRING, STRING, None, label="from_json({0})")
def from_json(text: Expr, schema: Expr, options: Expr | None = None) -> Expr:
    kind = schema_of(schema)
    if isinstance(kind, t.AtomicType):
        raise mismatch(schema, "the schema of a struct, an array or a map")
    fixed = (kind, _options(options))

    def by_kernel(texts: Expr) -> Expr:
        return b.in_arrow(_from_json, kind, texts, fixed=fixed).changed(nullable=True)

    if kind == t.MapType(STRING, STRING):  # Arrow's parser has no maps
        return map_of_strings(text, by_kernel)
    return by_kernel(text)


@builtin("to_json", label="to_json({0})")
def to_json(value: Expr, options: Expr | None = None) -> Expr:
    if isinstance(value.type, t.AtomicType):
        raise mismatch(value, "a struct, an array or a map")
    return b.in_arrow(_to_json, STRING, value, fixed=(value.type, _options(options))).changed(nullable=True)


@builtin("schema_of_json", STRING, None, label="schema_of_json({0})")
def schema_of_json(text: Expr, options: Expr | None = None) -> Expr:
    json_options = _options(options)
    try:
        kind = json_inference.type_of(json_options.parse(b.value_of(text, "The JSON") or ""), json_options)
    except ValueError as error:
        raise AnalysisException(f"[INVALID_JSON_RECORD_TYPE] {text.label!r:.200} is not JSON: {error}") from None
    return b.literal(t.sql_name(json_inference.finished(kind, json_options.drops_null_fields) or t.StructType()))
