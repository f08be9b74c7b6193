"""Whole columns as XML. A field whose name has the attributes' prefix is an attribute, and a NULL is left out."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.errors import IllegalArgumentException
from engine.sql.sources.text_columns import concatenated, constant, elements_of, null_where, or_else, with_elements
from engine.sql.sources.value_texts import texts_of
from engine.sql.sources.xml.elements import XmlOptions

INDENT = "    "
_NAME = r"[\p{L}_:][\p{L}\p{M}\p{N}_:.-]*"
_IN_TEXT = {"&": "&amp;", "<": "&lt;", "]]>": "]]&gt;", "\r": "&#xd;"}
_IN_ATTRIBUTE = _IN_TEXT | {'"': "&quot;", "\n": "&#xa;", "\t": "&#x9;"}


class ElementWriter:
    """Each element that it gives starts with its `margin`: a line break and its indentation."""

    def __init__(self, options: XmlOptions) -> None:
        self._options = options

    def elements(self, tag: Any, kind: t.DataType, values: Any, margin: str) -> pa.Array:
        """`tag` is one name, or a column of them. An array gives an element for each of its items."""
        _require_names(tag)
        if isinstance(kind, t.ArrayType):
            return self._repeated(tag, kind.elementType, values, margin)
        if isinstance(kind, t.StructType):
            written = self._struct(tag, kind, values, margin)
        elif isinstance(kind, t.MapType):
            keys, items = elements_of(values).flatten()
            names = texts_of(keys, kind.keyType, self._options.values.times)
            children = _joined(values, self.elements(names, kind.valueType, items, margin + INDENT))
            written = _around(tag, "", children, margin)
        else:
            return concatenated(margin, "<", tag, ">", self._escaped(kind, values, _IN_TEXT), "</", tag, ">")
        return null_where(values.is_null(), written)

    def _repeated(self, tag: Any, item_type: t.DataType, arrays: Any, margin: str) -> pa.Array:
        items = elements_of(arrays)
        tags = tag if isinstance(tag, str) else tag.take(pc.list_parent_indices(arrays))
        if not isinstance(item_type, t.ArrayType):
            return _joined(arrays, self.elements(tags, item_type, items, margin))
        inner = self.elements(self._options.item_tag, item_type, items, margin + INDENT)
        return _joined(arrays, _around(tags, "", inner, margin))

    def _struct(self, tag: Any, kind: t.StructType, structs: Any, margin: str) -> pa.Array:
        options = self._options
        nothing = or_else(pa.nulls(len(structs), pa.string()), "")
        attributes, text, children = nothing, nothing, nothing
        for field, column in zip(kind, structs.flatten()):
            if field.name == options.value_tag:
                text = or_else(self._escaped(field.dataType, column, _IN_TEXT), "")
            elif options.attribute_prefix and field.name.startswith(options.attribute_prefix):
                name = field.name.removeprefix(options.attribute_prefix)
                _require_names(name)
                written = concatenated(f' {name}="', self._escaped(field.dataType, column, _IN_ATTRIBUTE), '"')
                attributes = concatenated(attributes, or_else(written, ""))
            else:
                written = self.elements(field.name, field.dataType, column, margin + INDENT)
                children = concatenated(children, or_else(written, ""))
        only_text = concatenated(margin, "<", tag, attributes, ">", text, "</", tag, ">")
        has_only_text = pc.and_(_is_empty(children), pc.invert(_is_empty(text)))
        return pc.if_else(has_only_text, only_text, _around(tag, attributes, concatenated(text, children), margin))

    def _escaped(self, kind: t.DataType, values: pa.Array, escapes: dict[str, str]) -> pa.Array:
        texts = texts_of(values, kind, self._options.values.times)
        if self._options.null is not None:
            texts = or_else(texts, self._options.null)
        for special, escape in escapes.items():
            texts = pc.replace_substring(texts, special, escape)
        return texts


def _require_names(tag: Any) -> None:
    names = pa.repeat(constant(tag), 1) if isinstance(tag, str) else tag
    wrong = names.filter(pc.invert(pc.match_substring_regex(names, f"^{_NAME}$")))
    if len(wrong):
        raise IllegalArgumentException(f"[INVALID_XML_NAME] {wrong[0].as_py()!r} cannot be a name in XML. Rename it.")


def _is_empty(texts: pa.Array) -> pa.Array:
    return pc.equal(texts, constant(""))


def _joined(lists: pa.Array, elements: pa.Array) -> pa.Array:
    return pc.binary_join(with_elements(lists, or_else(elements, "")), constant(""))


def _around(tag: Any, attributes: Any, children: pa.Array, margin: str) -> pa.Array:
    ending = pc.if_else(_is_empty(children), constant("/>"), concatenated(">", children, margin, "</", tag, ">"))
    return concatenated(margin, "<", tag, attributes, ending)
