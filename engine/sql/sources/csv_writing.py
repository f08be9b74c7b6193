"""Whole columns as lines of CSV."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.sources.csv_fields import WHITE_SPACE, Dialect
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import bytes_of, concatenated, constant, or_else
from engine.sql.sources.time_format import TimeFormat
from engine.sql.sources.value_texts import texts_of


class LineWriter:
    """Some options have other defaults for writing than for reading."""

    def __init__(self, options: Options, dialect: Dialect) -> None:
        self._dialect = dialect
        self._times = TimeFormat.of(options)
        self._quotes_all = options.flag("quoteAll")
        self._empty_field = options.text("emptyValue", '""')
        self._null_field = dialect.quote + dialect.null + dialect.quote if self._quotes_all else dialect.null
        self._trims_start = options.flag("ignoreLeadingWhiteSpace", True)
        self._trims_end = options.flag("ignoreTrailingWhiteSpace", True)

    def lines(self, columns: Sequence[pa.Array], kinds: Sequence[t.DataType]) -> pa.Array:
        fields = [self._fields(column, kind) for column, kind in zip(columns, kinds)]
        return pc.binary_join_element_wise(*fields, constant(self._dialect.separator))

    def _fields(self, values: pa.Array, kind: t.DataType) -> pa.Array:
        texts = texts_of(values, kind, self._times)
        if not isinstance(kind, t.NumericType | t.BooleanType):
            texts = self._trimmed(texts)
        fields = self._quoted_where_needed(texts)
        is_empty = pc.equal(texts, constant(""))
        if is_empty.true_count:
            fields = pc.if_else(is_empty, constant(self._empty_field), fields)
        return or_else(fields, self._null_field)

    def _trimmed(self, texts: pa.Array) -> pa.Array:
        if self._trims_start and self._trims_end:
            return pc.ascii_trim(texts, WHITE_SPACE)
        if self._trims_start:
            return pc.ascii_ltrim(texts, WHITE_SPACE)
        return pc.ascii_rtrim(texts, WHITE_SPACE) if self._trims_end else texts

    def _quoted_where_needed(self, texts: pa.Array) -> pa.Array:
        if not self._dialect.quote:
            return texts
        characters = bytes_of(texts).to_pybytes()
        if self._quotes_all:
            return self._quoted(texts, characters)
        specials = (self._dialect.separator, self._dialect.quote, "\n", "\r")
        found = [pc.match_substring(texts, special) for special in specials if special.encode() in characters]
        if not found:
            return texts
        return pc.if_else(reduce(pc.or_, found), self._quoted(texts, characters), texts)

    def _quoted(self, texts: pa.Array, characters: bytes) -> pa.Array:
        quote, escape = self._dialect.quote, self._dialect.escape
        if escape and escape != quote and escape.encode() in characters:
            texts = pc.replace_substring(texts, escape, escape + escape)
        if quote.encode() in characters:
            texts = pc.replace_substring(texts, quote, escape + quote)
        return concatenated(quote, texts, quote)
