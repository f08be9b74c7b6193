"""The schema and the options that the functions of JSON, CSV and XML are given."""

from __future__ import annotations

import json

from engine.sql import types as t
from engine.sql.ddl import as_type
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import a_map
from engine.sql.expressions.typed import Expr
from engine.sql.sources.options import Options


def options_of(given: Expr | None) -> Options:
    return Options(dict(b.value_of(a_map(given), "The options")) if given else {})


def schema_of(given: Expr) -> t.DataType:
    written = b.value_of(given, "The schema")
    return t.all_nullable(t.from_json(json.loads(written)) if written.startswith("{") else as_type(written))


def struct_schema_of(given: Expr) -> t.StructType:
    schema = schema_of(given)
    if not isinstance(schema, t.StructType):
        raise AnalysisException(
            f"[INVALID_SCHEMA.NON_STRUCT_TYPE] The schema must name fields, and {given.label} does not."
        )
    return schema


def require_kept_rows(mode: str) -> None:
    if mode == "dropmalformed":
        raise AnalysisException("[PARSE_MODE_UNSUPPORTED] A function cannot drop a row. Use PERMISSIVE or FAILFAST.")
