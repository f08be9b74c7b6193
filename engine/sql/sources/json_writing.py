"""Whole columns as JSON. A nested column is written from the inside out, with one step for each part of its type."""

from __future__ import annotations

import base64
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.sources.json_values import JsonOptions, quoted
from engine.sql.sources.text_columns import (
    bytes_of,
    concatenated,
    constant,
    elements_of,
    for_each_distinct,
    null_where,
    or_else,
    with_elements,
)
from engine.sql.sources.value_texts import texts_of
from engine.sql.values.text import text_writer

Parts = list["pa.Array | str"]  # to be concatenated. That copies them, so it is put off for as long as can be.


def json_of(options: JsonOptions, kind: t.DataType, values: pa.Array) -> pa.Array:
    """NULL stays NULL."""
    parts = _parts(options, kind, values)
    return parts[0] if len(parts) == 1 else concatenated(*parts)


def objects_of(options: JsonOptions, kind: t.StructType, columns: Sequence[pa.Array], count: int) -> pa.Array:
    """An object for each of `count` rows, from a column for each field."""
    if not columns:
        return pa.repeat(constant("{}"), count)
    parts: Parts = []
    for field, column in zip(kind, columns):
        name = f",{quoted(field.name)}:"
        if not column.null_count:
            parts += [name, *_parts(options, field.dataType, column)]
        elif options.skips_nulls:
            parts.append(or_else(concatenated(name, *_parts(options, field.dataType, column)), ""))
        else:
            parts += [name, or_else(json_of(options, field.dataType, column), "null")]
    # Every member has a comma before it, which the first must lose.
    if isinstance(parts[0], str):
        return concatenated(*_merged_constants(["{", parts[0].removeprefix(","), *parts[1:], "}"]))
    members = pc.ascii_ltrim(concatenated(*_merged_constants(parts)), ",")
    return concatenated("{", members, "}")


def _merged_constants(parts: Parts) -> Parts:
    merged: Parts = []
    for part in parts:
        if isinstance(part, str) and merged and isinstance(merged[-1], str):
            merged[-1] += part
        else:
            merged.append(part)
    return merged


def _parts(options: JsonOptions, kind: t.DataType, values: pa.Array) -> Parts:
    match kind:
        case t.UserDefinedType():
            return _parts(options, kind.sqlType(), values)
        case t.StructType():
            objects = objects_of(options, kind, values.flatten(), len(values))
            return [null_where(values.is_null(), objects)]
        case t.ArrayType():
            elements = or_else(json_of(options, kind.elementType, elements_of(values)), "null")
            return ["[", _with_commas(values, elements), "]"]
        case t.MapType():
            keys, items = elements_of(values).flatten()
            names = _escaped(_key_texts(options, kind.keyType, keys))
            members = concatenated('"', names, '":', or_else(json_of(options, kind.valueType, items), "null"))
            return ["{", _with_commas(values, members), "}"]
        case t.BinaryType():
            return ['"', for_each_distinct(_base64, pa.string(), values), '"']
    texts = texts_of(values, kind, options.times)
    if kind in (t.FLOAT, t.DOUBLE) and (is_finite := pc.is_finite(values)).false_count:
        return [pc.if_else(is_finite, texts, concatenated('"', texts, '"'))]
    if isinstance(kind, t.NumericType | t.BooleanType):
        return [texts]
    return ['"', _escaped(texts), '"']


def _with_commas(lists: pa.Array, elements: pa.Array) -> pa.Array:
    return pc.binary_join(with_elements(lists, elements), constant(","))


def _key_texts(options: JsonOptions, kind: t.DataType, keys: pa.Array) -> pa.Array:
    if isinstance(kind, t.StringType | t.IntegralType):
        return texts_of(keys, kind, options.times)
    return pa.array(map(text_writer(kind, options.times.zone), keys.to_pylist()), pa.string())


def _base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def _escaped(texts: pa.Array) -> pa.Array:
    """One pass over the column for each special character that it has, which is seldom any."""
    characters = np.frombuffer(bytes_of(texts), np.uint8)
    is_special = (characters < ord(" ")) | (characters == ord('"')) | (characters == ord("\\"))
    if not is_special.any():
        return texts
    # The backslash has the highest code, and must go first, since the other escapes add more of them.
    for code in np.unique(characters[is_special])[::-1]:
        texts = pc.replace_substring(texts, chr(code), quoted(chr(code))[1:-1])
    return texts
