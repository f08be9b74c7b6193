"""The types of XML's elements, as Spark infers them. An element that repeats is an array."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from engine.sql import types as t
from engine.sql.sources import csv_values
from engine.sql.sources.xml.elements import MAX_NESTING, XmlOptions, own_texts

_AS_INFERRED = {t.IntegerType: t.LONG, t.DecimalType: t.DOUBLE}


class Inference:
    def __init__(self, options: XmlOptions) -> None:
        self._options = options

    def struct_of(self, element: Element, depth: int = 0) -> t.StructType:
        if depth > MAX_NESTING:
            raise ValueError("It is nested too deeply.")
        options = self._options
        parts = [(name, self._type_of_text(text)) for name, text in options.attributes_of(element)]
        parts += [(options.name_of(child.tag), self._type_of(child, depth + 1)) for child in element]
        parts += [(options.value_tag, self._type_of_text(text)) for text in own_texts(element)]
        fields: dict[str, t.DataType] = {}
        for name, kind in parts:
            fields[name] = self.merged(fields[name], t.ArrayType(kind)) if name in fields else kind
        return _struct(fields)

    def _type_of(self, element: Element, depth: int) -> t.DataType:
        if len(element) or self._options.attributes_of(element):
            return self.struct_of(element, depth)
        return self._type_of_text(element.text)

    def _type_of_text(self, given: str | None) -> t.DataType:
        text = self._options.cleaned(given)
        if not text:
            return t.NULL
        if not self._options.infers_types:
            return t.STRING
        kind = self._options.values.type_of(text)
        return _AS_INFERRED.get(type(kind), kind)

    def merged(self, one: t.DataType, other: t.DataType) -> t.DataType:
        """Beside an array, a single value is an array of one. Beside a struct, a text is the struct's own text."""
        if one == t.NULL or other in (one, t.NULL):
            return other if one == t.NULL else one
        if isinstance(one, t.ArrayType) or isinstance(other, t.ArrayType):
            return t.ArrayType(self.merged(_element_type(one), _element_type(other)))
        if not isinstance(one, t.StructType) and not isinstance(other, t.StructType):
            return csv_values.merged(one, other)
        left, right = self._fields_of(one), self._fields_of(other)
        return _struct({name: self.merged(left.get(name, t.NULL), right.get(name, t.NULL)) for name in left | right})

    def _fields_of(self, kind: t.DataType) -> dict[str, t.DataType]:
        if isinstance(kind, t.StructType):
            return {field.name: field.dataType for field in kind}
        return {self._options.value_tag: kind}


def _element_type(kind: t.DataType) -> t.DataType:
    return kind.elementType if isinstance(kind, t.ArrayType) else kind


def _struct(fields: dict[str, t.DataType]) -> t.StructType:
    return t.StructType([t.StructField(name, fields[name]) for name in sorted(fields)])
