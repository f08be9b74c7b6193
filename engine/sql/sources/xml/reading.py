"""XML's elements as records of a given schema, in their stored form."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element, tostring

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.sources.xml.elements import XmlOptions, own_texts, parse

Record = dict[str, Any]
Read = Callable[[Element], Any]


class RecordReader:
    def __init__(self, schema: t.StructType, options: XmlOptions) -> None:
        self._schema = schema
        self._options = options
        self._read = self._reader(schema)

    def from_text(self, text: str) -> Record | None:
        try:
            return self._read(parse(text))
        except (ValueError, ArithmeticError, RecursionError):
            return self.malformed(text)

    def from_element(self, element: Element) -> Record | None:
        try:
            return self._read(element)
        except (ValueError, ArithmeticError):
            return self.malformed(tostring(element, "unicode"))

    def malformed(self, text: str) -> Record | None:
        """What stands for a record that does not fit, or None if it is to be dropped."""
        options = self._options
        if options.mode == "failfast":
            raise SparkRuntimeException(
                f"[MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION] {text[:200]!r} does not fit {self._schema.toDDL()}."
            )
        if options.mode == "dropmalformed":
            return None
        return {f"f{index}": text for index, name in enumerate(self._schema.names) if name == options.corrupt_column}

    def _reader(self, kind: t.DataType) -> Read:
        match kind:
            case t.StructType():
                return partial(self._struct, {field.name.lower(): self._field(kind, field) for field in kind})
            case t.MapType():
                return partial(self._map, self._reader(kind.valueType))
            case t.ArrayType():  # within another array
                read_item = self._reader(kind.elementType)
                return lambda element: list(map(read_item, element))
        return partial(self._value, kind)

    def _field(self, struct: t.StructType, field: t.StructField) -> tuple[str, bool, Read]:
        """Its stored name, whether it may repeat, and its reader."""
        kind: Any = field.dataType
        repeats = isinstance(kind, t.ArrayType)
        return f"f{struct.names.index(field.name)}", repeats, self._reader(kind.elementType if repeats else kind)

    def _parts(self, element: Element) -> list[tuple[str, Element]]:
        """Its attributes, its children and its own texts, each as an element."""
        options = self._options
        parts = [(name, _holding(text)) for name, text in options.attributes_of(element)]
        parts += [(options.name_of(child.tag), child) for child in element]
        return parts + [(options.value_tag, _holding(text)) for text in own_texts(element)]

    def _struct(self, fields: dict[str, tuple[str, bool, Read]], element: Element) -> Record:
        record: Record = {}
        for name, part in self._parts(element):
            if field := fields.get(name.lower()):
                key, repeats, read = field
                if repeats:
                    record.setdefault(key, []).append(read(part))
                else:
                    record[key] = read(part)
        return record

    def _map(self, read_value: Read, element: Element) -> list[tuple[str, Any]]:
        return list({name: read_value(part) for name, part in self._parts(element)}.items())

    def _value(self, kind: t.DataType, element: Element) -> Any:
        if len(element) and kind != t.STRING:
            raise ValueError(f"<{element.tag}> has elements in it.")
        inner = "".join(tostring(child, "unicode") for child in element)
        text = self._options.cleaned((element.text or "") + inner)
        if kind == t.STRING:
            return text
        if not text:
            return None
        if kind == t.BOOLEAN and text in ("0", "1"):
            return text == "1"
        return self._options.values.value(kind, text.replace(",", "") if isinstance(kind, t.NumericType) else text)


def _holding(text: str) -> Element:
    element = Element("")
    element.text = text
    return element
