"""Functions that turn XML within a column into structs, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.format_arguments import options_of, require_kept_rows, struct_schema_of
from engine.sql.builtins.registry import builtin
from engine.sql.expressions import building as b
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.types import STRING

if TYPE_CHECKING:  # what reads and writes XML is slow to import
    from engine.sql.sources.xml.elements import XmlOptions


def _xml_options(given: Expr | None) -> XmlOptions:
    from engine.sql.sources.xml.elements import XmlOptions

    options = options_of(given)
    xml_options = XmlOptions(options)
    options.check_unused()
    return xml_options


def _from_xml(schema: t.StructType, options: XmlOptions, texts: pa.Array) -> pa.Array:
    from engine.sql.sources.xml.flat_records import ColumnReader

    return ColumnReader(schema, options).read(texts)


def _to_xml(kind: t.StructType, options: XmlOptions, structs: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    from engine.sql.sources.xml.writing import ElementWriter

    return pc.ascii_ltrim(ElementWriter(options).elements(options.row_tag or "ROW", kind, structs, "\n"), "\n")


@builtin("from_xml", STRING, STRING, None, label="from_xml({0})")
def from_xml(text: Expr, schema: Expr, given: Expr | None = None) -> Expr:
    kind, options = struct_schema_of(schema), _xml_options(given)
    require_kept_rows(options.mode)
    return b.in_arrow(_from_xml, kind, text, fixed=(kind, options)).changed(nullable=True)


@builtin("to_xml", label="to_xml({0})")
def to_xml(value: Expr, given: Expr | None = None) -> Expr:
    if not isinstance(value.type, t.StructType):
        raise mismatch(value, "a struct")
    return b.in_arrow(_to_xml, STRING, value, fixed=(value.type, _xml_options(given))).changed(nullable=True)


@builtin("schema_of_xml", STRING, None, label="schema_of_xml({0})")
def schema_of_xml(text: Expr, given: Expr | None = None) -> Expr:
    from engine.sql.sources.xml.files import Xml

    options = options_of(given)
    xml = Xml(options)
    options.check_unused()
    return b.literal(t.sql_name(xml.merged([xml.type_of_texts(iter([b.value_of(text, "The XML") or ""]))])))
