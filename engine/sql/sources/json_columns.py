"""Reading a whole column of JSON texts as a given type, with Arrow's parser.

Arrow takes only strict JSON whose values have just the wanted types, and it gives up on a column at the first text that
is not so. Those texts are the odd ones, which `RecordReader` reads in Python.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.expressions.coercion import TIMES
from engine.sql.sources import json_patterns
from engine.sql.sources.json_conversion import RecordReader
from engine.sql.sources.json_values import JsonOptions
from engine.sql.sources.text_columns import (
    NO_ROWS,
    Rows,
    as_array,
    bytes_of,
    concatenated,
    constant,
    elements_of,
    for_each_distinct,
    in_row_order,
    matches,
    other_rows,
    rows_where,
    taken,
    with_elements,
)
from engine.sql.sources.value_patterns import LONGEST_PATTERN
from engine.sql.values.layout import arrow_type

_FEWEST_TEXTS = 32  # Python reads this many in less time than it takes to find the odd one among them
_WORDS_THAT_ONLY_ARROW_TAKES = (b"Inf", b"-NaN")


class ColumnReader:
    def __init__(self, kind: t.DataType, options: JsonOptions) -> None:
        self._kind = kind
        self._options = options
        # The column for corrupt records is not in the text.
        self._kind_in_text = kind
        if isinstance(kind, t.StructType):
            self._kind_in_text = t.StructType([field for field in kind if field.name != options.corrupt_column])
        self._pattern = json_patterns.readable_as(self._kind_in_text)
        self._unquoted_strings = json_patterns.unquoted_strings(self._kind_in_text)
        self._record_reader = RecordReader(kind, options)
        self._expects_odd_texts = False  # because the last column had some

    def read_all(self, texts: pa.Array) -> pa.Array:
        """A value for each text, as `from_json` gives."""
        usual, values = self.read_usual(texts)
        if len(usual) == len(texts):
            return values
        odd = other_rows(usual, len(texts))
        return in_row_order((usual, values), (odd, for_each_distinct(self._read_one, values.type, taken(texts, odd))))

    def _read_one(self, text: str) -> Any:
        value, all_fitted = self._record_reader.from_text(text)
        if not all_fitted and self._options.mode == "failfast":
            kind = self._kind.simpleString()
            raise SparkRuntimeException(f"[MALFORMED_RECORD_IN_PARSING] {text[:200]!r} does not fit {kind}.")
        return value

    def read_usual(self, texts: pa.Array) -> tuple[Rows, pa.Array]:
        """The rows that are well formed and fit the type, though perhaps not all of them, and their values."""
        if not _suits_arrow(self._kind_in_text):
            return NO_ROWS, pa.nulls(0, arrow_type(self._kind))
        rows = rows_where(pc.binary_length(texts))  # neither NULL nor empty
        parsed = None if self._expects_odd_texts else self._parse_unchecked(taken(texts, rows))
        if parsed is None:
            matching = rows_matching(texts, self._pattern)
            self._expects_odd_texts = len(matching) < len(rows)
            if self._expects_odd_texts and 0 < len(self._unquoted_strings) < LONGEST_PATTERN:
                texts, matching = self._with_strings_quoted(texts, matching)
            rows, parsed = self._parse_in_parts(texts, matching)
        values, misfits = self._stored(parsed, self._kind)
        if len(misfits) or parsed.null_count:
            fitting = other_rows(np.union1d(misfits, rows_where(parsed.is_null())), len(values))
            return rows[fitting], taken(values, fitting)
        return rows, values

    def _with_strings_quoted(self, texts: pa.Array, matching: Rows) -> tuple[pa.Array, Rows]:
        """Schemas often say `string` for a number. With quotes round it, the text may be a usual one after all."""
        odd = other_rows(matching, len(texts))
        odd_bytes = taken(texts, odd).view(pa.binary())
        mended = pc.replace_substring_regex(odd_bytes, self._unquoted_strings, r'\1"\2"\3').view(pa.string())
        now_matching = odd[rows_matching(mended, self._pattern)]
        return in_row_order((matching, taken(texts, matching)), (odd, mended)), np.union1d(matching, now_matching)

    def _parse_unchecked(self, texts: pa.Array) -> pa.Array | None:
        characters = bytes_of(texts).to_pybytes()
        # One byte is much faster to search for than several.
        if any(word[-1:] in characters and word in characters for word in _WORDS_THAT_ONLY_ARROW_TAKES):
            return None
        return self._parse(texts)

    def _parse_in_parts(self, texts: pa.Array, rows: Rows) -> tuple[Rows, pa.Array]:
        """The pattern lets a few odd texts by, such as those with a name twice. Halving finds them."""
        if (parsed := self._parse(taken(texts, rows))) is not None:
            return rows, parsed
        if len(rows) <= _FEWEST_TEXTS:
            return NO_ROWS, pa.nulls(0, _parsed_type(self._kind_in_text))
        halves = [self._parse_in_parts(texts, half) for half in np.array_split(rows, 2)]
        return np.concatenate([half_rows for half_rows, _ in halves]), in_row_order(*halves)

    def _parse(self, texts: pa.Array) -> pa.Array | None:
        """None unless Arrow can parse them all."""
        schema = pa.schema([("v", _parsed_type(self._kind_in_text))])
        if not len(texts):
            return pa.nulls(0, schema.types[0])
        # Arrow reads only objects. Wrapped in one, a text that is cut short also cannot run on into the next.
        block = bytes_of(concatenated('{"v":', texts, "}\n"))
        try:
            table = arrow_json.read_json(
                pa.BufferReader(block),
                arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1),
                arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        return as_array(table.column(0)) if len(table) == len(texts) else None

    def _stored(self, parsed: pa.Array, kind: t.DataType) -> tuple[pa.Array, Rows]:
        """The values in their stored form, and the rows that prove to be odd, such as for a bad date."""
        if isinstance(kind, t.StructType):
            return self._stored_struct(parsed, kind)
        if isinstance(kind, t.ArrayType):
            elements, misfits = self._stored(elements_of(parsed), kind.elementType)
            lists = with_elements(parsed, elements)
            if len(misfits):
                misfits = np.unique(pc.list_parent_indices(lists).to_numpy()[misfits])
            return lists, misfits
        if kind in TIMES:
            values = self._options.times.read_all(kind, parsed)
            return values, rows_where(pc.and_(parsed.is_valid(), values.is_null()))
        if kind in (t.FLOAT, t.DOUBLE):  # to Spark, -0 is an integer, which has no sign
            zeros = rows_where(pc.equal(parsed, constant("0").cast(parsed.type)))
            return parsed, zeros[rows_where(pc.starts_with(taken(parsed, zeros).cast(pa.string()), "-"))]
        return parsed, NO_ROWS

    def _stored_struct(self, parsed: pa.Array, kind: t.StructType) -> tuple[pa.Array, Rows]:
        columns = dict(zip(parsed.type.names, parsed.flatten()))
        children = []
        misfits = NO_ROWS
        for field in kind:
            if field.name in columns:
                child, child_misfits = self._stored(columns[field.name], field.dataType)
                misfits = np.union1d(misfits, child_misfits) if len(child_misfits) else misfits
            else:
                child = pa.nulls(len(parsed), arrow_type(field.dataType))
            children.append(child)
        if not children:
            return parsed, misfits
        mask = parsed.is_null() if parsed.null_count else None
        return pa.StructArray.from_arrays(children, fields=list(arrow_type(kind)), mask=mask), misfits


def rows_matching(texts: pa.Array, pattern: str) -> Rows:
    """The texts that match both a type's pattern and the pattern of JSON's tokens."""
    if len(pattern) > LONGEST_PATTERN:
        return NO_ROWS
    rows = rows_where(matches(texts, rf"\s*{pattern}\s*"))
    return rows[rows_where(matches(taken(texts, rows), json_patterns.TOKENS))]


def _suits_arrow(kind: t.DataType) -> bool:
    if isinstance(kind, t.StructType):
        return len(set(kind.names)) == len(kind) and all(_suits_arrow(field.dataType) for field in kind)
    if isinstance(kind, t.ArrayType):
        return _suits_arrow(kind.elementType)
    return isinstance(kind, t.NumericType | t.BooleanType | t.StringType) or kind in TIMES


def _parsed_type(kind: t.DataType) -> pa.DataType:
    """It has the fields' real names, and text for dates and times."""
    if isinstance(kind, t.StructType):
        return pa.struct([(field.name, _parsed_type(field.dataType)) for field in kind])
    if isinstance(kind, t.ArrayType):
        return pa.list_(_parsed_type(kind.elementType))
    return pa.string() if kind in TIMES else arrow_type(kind)
