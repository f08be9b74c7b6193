"""Whole columns of plain values as the text that stands for them in CSV and in JSON."""

from __future__ import annotations

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.expressions.coercion import TIMES
from engine.sql.sources.text_columns import by_cases, concatenated, constant, for_each_distinct
from engine.sql.sources.time_format import TimeFormat
from engine.sql.values.text import text_writer


def texts_of(values: pa.Array, kind: t.DataType, times: TimeFormat) -> pa.Array:
    """NULL stays NULL."""
    in_python = partial(for_each_distinct, text_writer(kind, times.zone), pa.string())
    match kind:
        case t.StringType():
            return values
        case t.IntegralType() | t.DecimalType() | t.BooleanType() | t.NullType():
            return values.cast(pa.string())
        case t.FractionalType():
            return by_cases(values, _needs_no_exponent(values), _with_decimal_point, in_python)
        case _ if kind in TIMES:
            return times.write_all(kind, values)
    return in_python(values)


def _needs_no_exponent(numbers: pa.Array) -> pa.Array:
    """In this range, Java and Arrow write the same digits."""
    zero, least, limit = (constant(bound).cast(numbers.type) for bound in ("0", "0.001", "1e7"))
    sizes = pc.abs(numbers)
    return pc.or_(pc.equal(sizes, zero), pc.and_(pc.greater_equal(sizes, least), pc.less(sizes, limit)))


def _with_decimal_point(numbers: pa.Array) -> pa.Array:
    is_integer = pc.equal(pc.floor(numbers), numbers)
    texts = numbers.cast(pa.string())
    if not is_integer.true_count:
        return texts
    return concatenated(texts, pc.if_else(is_integer, constant(".0"), constant("")))
