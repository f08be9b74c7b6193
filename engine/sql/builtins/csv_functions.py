"""Functions that turn a line of CSV within a column into a struct, and back. They use the reader of CSV files."""

from __future__ import annotations

from datetime import tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.format_arguments import options_of, require_kept_rows, struct_schema_of
from engine.sql.builtins.registry import builtin
from engine.sql.conf import ZONE, in_effect, session_zone
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.sources.options import Options
from engine.sql.types import STRING
from engine.sql.values.layout import arrow_type, batch_of
from engine.sql.values.text import as_text

if TYPE_CHECKING:
    from engine.sql.sources.csv_files import Csv

Settings = tuple[tuple[str, str], ...]


def _settings_of(given: Expr | None) -> Settings:
    """The options, checked, and with the session's zone, which a task does not know."""
    from engine.sql.sources.csv_files import Csv  # slow to import

    options = options_of(given)
    Csv(options)
    options.check_unused()
    require_kept_rows(options.text("mode", "").lower())
    return (("timeZone", str(in_effect().get(ZONE))), *options.given().items(), ("header", "false"))


@lru_cache(20)
def _format(settings: Settings, is_multiline: bool = False) -> Csv:
    from engine.sql.sources.csv_files import Csv  # slow to import

    return Csv(Options({**dict(settings), "comment": "", "lineSep": None, "multiLine": is_multiline}))


def _from_csv(schema: t.StructType, settings: Settings, texts: pa.Array) -> pa.Array:
    """The texts that are one line, and not blank, are read together as a file. Any other is a file by itself."""
    from engine.sql.sources import text_columns as columns  # slow to import

    def read(csv: Csv, block: bytes) -> pa.Array:
        batches = list(csv.parse(iter([block]), False, schema, list(range(len(schema)))))
        fields = pa.concat_tables(batches).columns if batches else [pa.nulls(0, field.type) for field in kind]
        return pa.StructArray.from_arrays(list(map(columns.as_array, fields)), fields=list(kind))

    def together(lines: pa.Array) -> pa.Array:
        present = columns.rows_where(lines.is_valid())
        missing = columns.other_rows(present, len(lines))
        block = columns.bytes_of(columns.concatenated(lines.drop_null(), "\n")).to_pybytes()
        return columns.in_row_order((present, read(_format(settings), block)), (missing, pa.nulls(len(missing), kind)))

    def singly(odd: pa.Array) -> pa.Array:
        records = [read(_format(settings, is_multiline=True), text.encode())[:1] for text in odd.to_pylist()]
        return pa.concat_arrays([record if len(record) else pa.array([{}], kind) for record in records])

    kind = arrow_type(schema)
    return columns.by_cases(texts, columns.matches(texts, r"[ \t]*[^ \t\r\n][^\r\n]*"), together, singly)


@builtin("from_csv", STRING, STRING, None, label="from_csv({0})")
def from_csv(text: Expr, schema: Expr, options: Expr | None = None) -> Expr:
    kind, settings = struct_schema_of(schema), _settings_of(options)
    _format(settings).check(kind)
    return b.in_arrow(_from_csv, kind, text, fixed=(kind, settings)).changed(nullable=True)


def _to_csv(kind: t.StructType, settings: Settings, structs: Any) -> pa.Array:
    return _format(settings).to_lines(batch_of(structs.flatten()), kind)


def _nested_text(kind: t.DataType, zone: tzinfo, value: object) -> str:
    return as_text(value, kind, zone, null="")


@builtin("to_csv", label="to_csv({0})")
def to_csv(value: Expr, options: Expr | None = None) -> Expr:
    if not isinstance(value.type, t.StructType):
        raise mismatch(value, "a struct")

    def line(struct: Expr) -> Expr:
        fields = []
        for name, field in b.fields_of(struct):
            if not isinstance(field.type, t.AtomicType | t.NullType):
                field = b.in_python(_nested_text, STRING, field, fixed=(field.type, session_zone()))
            fields.append((name, field))
        flat = b.struct_of(fields)
        return b.unless_null(struct, b.in_arrow(_to_csv, STRING, flat, fixed=(flat.type, _settings_of(options))))

    return b.let(value, line).changed(nullable=True)


@builtin("schema_of_csv", STRING, None, label="schema_of_csv({0})")
def schema_of_csv(text: Expr, options: Expr | None = None) -> Expr:
    line = b.value_of(text, "The CSV") or ""
    csv = _format((*_settings_of(options), ("inferSchema", "true")))
    return b.literal(
        t.sql_name(csv.infer_from(lambda types_in: [types_in(iter([line.encode()]), False)], iter([line])))
    )
