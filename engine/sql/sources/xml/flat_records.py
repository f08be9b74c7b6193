"""A column of XML texts as structs. Arrow takes the flat records apart, such as `<tree id="1"><age>9</age></tree>`.

Any other text goes to the `RecordReader`: one with deeper elements, entities or comments, or one that does not fit.
"""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.sources.text_columns import (
    NO_ROWS,
    Rows,
    by_cases,
    constant,
    in_row_order,
    matches,
    null_where,
    other_rows,
    rows_where,
    taken,
)
from engine.sql.sources.xml.elements import XmlOptions
from engine.sql.sources.xml.reading import RecordReader
from engine.sql.values.layout import arrow_type, from_numpy

_NAME = r"[A-Za-z_][A-Za-z0-9_.-]*"
_SPACE = r"[ \t\r\n]*"
_TEXT = r"[^<>&\x00-\x08\x0b-\x1f]*"
_QUOTED = r'[^<>&"\x00-\x1f]*'


class ColumnReader:
    def __init__(self, schema: t.StructType, options: XmlOptions) -> None:
        self._schema = schema
        self._options = options
        prefix = options.attribute_prefix or ""
        attributes = {name: name.removeprefix(prefix) for name in schema.names if name.startswith(prefix)}
        self._attributes = {name: own for name, own in attributes.items() if re.fullmatch(_NAME, own)}

    def read(self, texts: pa.Array) -> pa.Array:
        if not self._has_flat_records():
            return self._one_by_one(texts)
        attributes = "".join(f'(?: {re.escape(name)}="{_QUOTED}")?' for name in self._attributes.values())
        child = f"{_SPACE}<{_NAME}>{_TEXT}</{_NAME}>"
        is_flat = matches(texts, f"{_SPACE}<{_NAME}{attributes}>(?:{child})*{_SPACE}</{_NAME}>{_SPACE}")
        return by_cases(texts, pc.and_kleene(texts.is_valid(), is_flat), self._flat, self._one_by_one)

    def _has_flat_records(self) -> bool:
        names = {name.lower() for name in self._schema.names}
        are_distinct = len(names) == len(self._schema) > 0
        are_atomic = all(isinstance(field.dataType, t.AtomicType) for field in self._schema)
        return are_distinct and are_atomic and not self._options.excludes_attributes

    def _one_by_one(self, texts: pa.Array) -> pa.Array:
        read = RecordReader(self._schema, self._options).from_text
        return pa.array([None if text is None else read(text) for text in texts.to_pylist()], arrow_type(self._schema))

    def _flat(self, texts: pa.Array) -> pa.Array:
        if not len(texts):
            return self._one_by_one(texts)
        tags = _Tags(texts)
        odd = tags.mismatched_rows()
        columns = []
        for field in self._schema:
            found, repeating = tags.texts_of(field.name)
            if field.name in self._attributes:
                repeating = rows_where(found.is_valid())  # a child has the field's name too
                found = tags.values_of(self._attributes[field.name])
            values, misfits = self._values(found, field.dataType)
            columns.append(values)
            odd = np.union1d(odd, np.union1d(repeating, misfits))
        records = pa.StructArray.from_arrays(columns, fields=list(arrow_type(self._schema)))
        if not len(odd):
            return records
        usual = other_rows(odd, len(texts))
        return in_row_order((usual, taken(records, usual)), (odd, self._one_by_one(taken(texts, odd))))

    def _values(self, texts: pa.Array, kind: t.DataType) -> tuple[pa.Array, Rows]:
        """With the rows whose texts do not fit."""
        options = self._options
        if options.trims:
            texts = pc.utf8_trim_whitespace(texts)
        if options.null is not None:
            texts = null_where(pc.equal(texts, constant(options.null)), texts)
        if kind == t.STRING:
            return texts, NO_ROWS
        return options.values.column(null_where(pc.equal(texts, constant("")), texts), kind)


class _Tags:
    """All the tags of some flat records, each with the text that follows it."""

    def __init__(self, records: pa.Array) -> None:
        self._row_count = len(records)
        pieces = pc.list_slice(pc.split_pattern(records, "<"), 1)
        halves = pc.split_pattern(pieces.flatten(), ">")
        self._tags = pc.list_element(halves, _index(0))
        self._texts = pc.list_element(halves, _index(1))
        offsets: np.ndarray = np.from_dlpack(pieces.offsets)
        self._first, self._last = offsets[:-1], offsets[1:] - 1  # of each record
        self._rows = np.repeat(np.arange(len(records)), np.diff(offsets))
        place_in_record = np.arange(len(self._rows)) - self._first[self._rows]
        self._openings = np.setdiff1d(np.flatnonzero(place_in_record % 2), self._last, assume_unique=True)
        self._names = pc.ascii_lower(self._at(self._openings))

    def _at(self, positions: np.ndarray) -> pa.Array:
        return self._tags.take(from_numpy(positions))

    def mismatched_rows(self) -> Rows:
        """Those in which an element is closed under another name."""
        openings = np.concatenate([self._first, self._openings])
        closings = np.concatenate([self._last, self._openings + 1])
        names = pc.list_element(pc.split_pattern(self._at(openings), " "), _index(0))
        differ = pc.not_equal(names, pc.utf8_slice_codeunits(self._at(closings), 1))
        return np.unique(self._rows[openings[rows_where(differ)]])

    def texts_of(self, name: str) -> tuple[pa.Array, Rows]:
        """Each record's text in the child of this name, and the rows that have more than one such child."""
        children = self._openings[rows_where(pc.equal(self._names, constant(name.lower())))]
        rows = self._rows[children]
        positions = np.full(self._row_count, len(self._texts))
        positions[rows] = children
        texts_and_null = pa.concat_arrays([self._texts, pa.nulls(1, pa.string())])
        return texts_and_null.take(from_numpy(positions)), np.flatnonzero(np.bincount(rows) > 1)

    def values_of(self, attribute: str) -> pa.Array:
        pattern = f'^[^"]*?(?:"[^"]*"[^"]*?)*? {re.escape(attribute)}="(?P<value>[^"]*)"'
        return pc.extract_regex(self._at(self._first), pattern).flatten()[0]


def _index(number: int) -> pa.Scalar:
    return from_numpy(np.array([number]))[0]
