"""What the text in a field of CSV means: its type, and its value in a given type."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from datetime import UTC
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.expressions.coercion import TIMES, wider
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import NO_ROWS, Rows, by_cases, bytes_of, for_each_distinct, matches, rows_where
from engine.sql.sources.time_format import TimeFormat
from engine.sql.sources.value_patterns import decimal_within, integer_within
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import arrow_type, from_texts

_INTEGER = re.compile(r"[+-]?\d+", re.ASCII)
_FLOAT = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?|Infinity|NaN)", re.ASCII)
_USUAL_FLOAT = r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d\d?)?"


def merged(one: t.DataType, other: t.DataType) -> t.DataType:
    """The type for a column that has values of both."""
    kinds = {one, other} - {t.NULL}
    are_times = kinds <= set(TIMES)
    are_numbers = all(isinstance(kind, t.NumericType) for kind in kinds)
    if len(kinds) < 2 or are_times or are_numbers:
        return wider(one, other) or t.STRING
    return t.STRING


def common_type(kinds: Iterable[t.DataType]) -> t.DataType:
    """The type for a column that has these types in different splits. One that is always empty is a string."""
    common: t.DataType = t.NULL
    for kind in kinds:
        common = merged(common, kind)
    return t.STRING if common == t.NULL else common


def has_hexadecimal(text: bytes) -> bool:
    """Arrow takes 0x1F for a number, and Spark does not. One byte is much faster to search for than two."""
    return (b"x" in text and b"0x" in text) or (b"X" in text and b"0X" in text)


class ValueParser:
    def __init__(self, options: Options) -> None:
        self.times = TimeFormat.of(options)
        self._type_for_dates = t.DATE if options.flag("preferDate", True) else t.TIMESTAMP
        self._special_floats = {
            options.text("nanValue", "NaN"): math.nan,
            options.text("positiveInf", "Inf"): math.inf,
            options.text("negativeInf", "-Inf"): -math.inf,
        }
        # As with nanValue=-999, which Arrow would take for what it seems.
        self.has_special_numbers = any(character.isdigit() for text in self._special_floats for character in text)

    def value(self, kind: t.DataType, text: str) -> Any:
        """It raises ValueError or ArithmeticError if the text is no value of that type."""
        match kind:
            case t.IntegralType():
                limit = 2 ** (arrow_type(kind).bit_width - 1)
                if _INTEGER.fullmatch(text) and -limit <= int(text) < limit:
                    return int(text)
            case t.DecimalType():
                number = rounded(Decimal(text.replace(",", "")), kind.scale)
                if abs(number) < 10 ** (kind.precision - kind.scale):
                    return number
            case t.FractionalType():
                return self._float(text)
            case t.BooleanType() if text.lower() in ("true", "false"):
                return text.lower() == "true"
            case t.BinaryType():
                return text.encode()
            case _ if kind in TIMES:
                return self.times.read(kind, text)
        raise ValueError(text)

    def _float(self, text: str) -> float:
        if text not in self._special_floats:
            text = text.strip()
            if not _FLOAT.fullmatch(text):
                raise ValueError(text)
        if text in self._special_floats:
            return self._special_floats[text]
        return float(text.rstrip("dDfF"))  # Java's suffixes

    def column(self, texts: pa.Array, kind: t.DataType) -> tuple[pa.Array, Rows]:
        """The values, with NULL for the texts that do not fit the type, and the rows of those."""
        values = self._values(texts, kind)
        if values.null_count == texts.null_count:
            return values, NO_ROWS
        return values, rows_where(pc.and_(texts.is_valid(), values.is_null()))

    def _values(self, texts: pa.Array, kind: t.DataType) -> pa.Array:
        if kind in (t.STRING, t.BINARY):
            return texts.view(arrow_type(kind))
        if (values := self._cast_with_arrow(texts, kind)) is not None:
            return values
        if kind in TIMES:
            return self.times.read_all(kind, texts)
        in_python = partial(for_each_distinct, partial(self._value_or_null, kind), arrow_type(kind))
        if not isinstance(kind, t.NumericType):
            return in_python(texts)
        return by_cases(texts, self._is_usual(texts, kind), lambda usual: usual.cast(arrow_type(kind)), in_python)

    def _value_or_null(self, kind: t.DataType, text: str) -> Any:
        try:
            return self.value(kind, text)
        except (ValueError, ArithmeticError):
            return None

    def _is_usual(self, texts: pa.Array, kind: t.NumericType) -> pa.Array:
        """Whether each text is a number of this type that Arrow reads as Spark does."""
        if isinstance(kind, t.IntegralType):
            return matches(texts, integer_within(kind))
        if isinstance(kind, t.DecimalType):
            return matches(texts, decimal_within(kind))
        is_special = pc.is_in(texts, from_texts(list(self._special_floats)))
        return pc.and_not(matches(texts, _USUAL_FLOAT), is_special)

    def widened(self, kind: t.DataType, texts: pa.Array) -> t.DataType:
        """The type that holds these texts as well as the values of `kind`."""
        texts = texts.drop_null()
        while kind != t.STRING:
            # The first text's type usually suits them all, and Arrow can check that quickly.
            suspects = texts[:1] if kind == t.NULL else self._suspects(texts, kind)
            misfits = (text for text in _distinct(suspects) if not self._fits(kind, text))
            wider_kinds = (merged(kind, self.type_of(text)) for text in misfits)
            wider_kind = next((candidate for candidate in wider_kinds if candidate != kind), None)
            if wider_kind is None:
                break
            kind = wider_kind
        return kind

    def _suspects(self, texts: pa.Array, kind: t.DataType) -> pa.Array:
        """The texts that may not be of this type. The others surely are."""
        if self._cast_with_arrow(texts, kind) is not None:
            return texts[:0]
        if isinstance(kind, t.NumericType):
            return texts.filter(pc.invert(self._is_usual(texts, kind)))
        if kind == t.TIMESTAMP or (kind == t.DATE and self.times.date_pattern):
            return texts.filter(self.times.read_all(kind, texts).is_null())
        return texts

    def type_of(self, text: str) -> t.DataType:
        """The first type that it fits, in Spark's order."""
        candidates: list[t.DataType] = [t.INT, t.LONG]
        if _INTEGER.fullmatch(text):
            candidates.append(t.DecimalType(min(38, len(text.lstrip("+-"))), 0))
        candidates += [t.DOUBLE, self._type_for_dates, t.TIMESTAMP, t.BOOLEAN]
        return next((kind for kind in candidates if self._fits(kind, text)), t.STRING)

    def _fits(self, kind: t.DataType, text: str) -> bool:
        try:
            self.value(kind, text)
        except (ValueError, ArithmeticError):
            return False
        if kind == t.DATE and not self.times.date_pattern:  # a timestamp can be read as a date, but is not one
            return len(text) == len("2000-01-01") and text == text.strip()
        return True

    def _cast_with_arrow(self, texts: pa.Array, kind: t.DataType) -> pa.Array | None:
        """It is None unless Arrow is sure to read all the texts as Spark would."""
        if kind in TIMES:
            pattern = self.times.date_pattern if kind == t.DATE else self.times.timestamp_pattern
            if pattern:
                return None
        elif not isinstance(kind, t.NumericType) or self.has_special_numbers:
            return None
        try:
            values = texts.cast(arrow_type(kind))
            if kind == t.TIMESTAMP and self.times.zone != UTC:
                zone = str(self.times.zone).removeprefix("UTC")
                return pc.assume_timezone(values, zone, ambiguous="earliest").cast(arrow_type(kind))
        except pa.ArrowException:
            return None
        if isinstance(kind, t.IntegralType) and has_hexadecimal(bytes_of(texts).to_pybytes()):
            return None
        if kind in (t.FLOAT, t.DOUBLE) and not pc.all(pc.is_finite(values), min_count=0).as_py():
            return None  # Arrow has more words for NaN and infinity than Spark has
        return values


def _distinct(texts: pa.Array) -> Iterator[str]:
    """One at a time, since the first is often enough."""
    return (text.as_py() for text in pc.unique(texts))
