"""What the text in a field of CSV means: its type, and its value in a given type."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from datetime import UTC
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.expressions.coercion import TIMES, wider
from engine.sql.sources.formats import TimeFormat
from engine.sql.sources.options import Options
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import ArrowColumn, arrow_type

_INTEGER = re.compile(r"[+-]?\d+", re.ASCII)
_FLOAT = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?|Infinity|NaN)", re.ASCII)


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

    def column(self, texts: pa.ChunkedArray, kind: t.DataType) -> tuple[ArrowColumn, set[int]]:
        """The values, with NULL for the texts that do not fit the type, and the rows of those."""
        if kind == t.STRING:
            return texts, set()
        if (values := self._cast_with_arrow(texts, kind)) is not None:
            return values, set()
        parsed: dict[str | None, Any] = {None: None}
        for text in pc.unique(texts.drop_null()).to_pylist():
            try:
                parsed[text] = self.value(kind, text)
            except (ValueError, ArithmeticError):
                continue
        rows = texts.to_pylist()
        malformed = {row for row, text in enumerate(rows) if text not in parsed}
        return pa.array(list(map(parsed.get, rows)), arrow_type(kind)), malformed

    def widened(self, kind: t.DataType, texts: pa.ChunkedArray) -> t.DataType:
        """The type that holds these texts as well as the values of `kind`."""
        if kind == t.STRING:
            return kind
        texts = texts.drop_null()
        if not len(texts):
            return kind
        # The first text's type usually suits them all, and Arrow can check that quickly.
        kind = merged(kind, self._type_of(texts[0].as_py()))
        if kind == t.STRING or self._cast_with_arrow(texts, kind) is not None:
            return kind
        if kind in (t.INT, t.LONG) and self._cast_with_arrow(texts, t.LONG) is not None:
            return t.LONG
        for text in pc.unique(texts).to_pylist():
            if not self._fits(kind, text):
                kind = merged(kind, self._type_of(text))
                if kind == t.STRING:
                    break
        return kind

    def _type_of(self, text: str) -> t.DataType:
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

    def _cast_with_arrow(self, texts: pa.ChunkedArray, kind: t.DataType) -> pa.ChunkedArray | None:
        """It is None unless Arrow is sure to read all the texts as Spark would."""
        if kind in TIMES:
            pattern = self.times.date_pattern if kind == t.DATE else self.times.timestamp_pattern
            if pattern:
                return None
        elif not isinstance(kind, t.NumericType):
            return None
        try:
            values = texts.cast(arrow_type(kind))
            if kind == t.TIMESTAMP and self.times.zone != UTC:
                zone = str(self.times.zone).removeprefix("UTC")
                return pc.assume_timezone(values, zone, ambiguous="earliest").cast(arrow_type(kind))
        except pa.ArrowException:
            return None
        if isinstance(kind, t.IntegralType):
            characters = (chunk.buffers()[2].to_pybytes() for chunk in texts.chunks)
            if any(map(has_hexadecimal, characters)):
                return None
        if kind in (t.FLOAT, t.DOUBLE) and not pc.all(pc.is_finite(values), min_count=0).as_py():
            return None  # Arrow has more words for NaN and infinity than Spark has
        return values
