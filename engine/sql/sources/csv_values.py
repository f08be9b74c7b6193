"""What the text in a field of CSV means: its type, and its value in a given type."""

from __future__ import annotations

import math
import re
from datetime import UTC
from decimal import Decimal
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from engine.sql import types as t
from engine.sql.expressions.coercion import TIMES, wider
from engine.sql.sources.formats import TimeSpelling
from engine.sql.sources.options import Options
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import arrow_type

_WHOLE = re.compile(r"[+-]?\d+", re.ASCII)
_FRACTION = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[dDfF]?|Infinity|NaN)", re.ASCII)


def merged(one: t.DataType, other: t.DataType) -> t.DataType:
    """The type for a column that has values of both."""
    kinds = {one, other} - {t.NULL}
    if len(kinds) < 2 or kinds <= set(TIMES) or all(isinstance(kind, t.NumericType) for kind in kinds):
        return wider(one, other) or t.STRING
    return t.STRING


class Meanings:
    def __init__(self, options: Options) -> None:
        self.times = TimeSpelling.of(options)
        self._date = t.DATE if options.flag("preferDate", True) else t.TIMESTAMP
        names = {"nanValue": ("NaN", math.nan), "positiveInf": ("Inf", math.inf), "negativeInf": ("-Inf", -math.inf)}
        self._special = {options.text(option, word): value for option, (word, value) in names.items()}

    def value(self, kind: Any, text: str) -> Any:
        """It raises ValueError or ArithmeticError if the text is no value of that type."""
        match kind:
            case t.IntegralType():
                limit = 2 ** (arrow_type(kind).bit_width - 1)
                if _WHOLE.fullmatch(text) and -limit <= int(text) < limit:
                    return int(text)
            case t.DecimalType():
                if abs(number := rounded(Decimal(text.replace(",", "")), kind.scale)) < 10 ** (
                    kind.precision - kind.scale
                ):
                    return number
            case t.FractionalType():
                if text in self._special or _FRACTION.fullmatch(text := text.strip()):
                    return self._special[text] if text in self._special else float(text.rstrip("dDfF"))
            case t.BooleanType() if text.lower() in ("true", "false"):
                return text.lower() == "true"
            case t.BinaryType():
                return text.encode()
            case _ if kind in TIMES:
                return self.times.read(kind, text)
        raise ValueError(text)

    def _fits(self, kind: t.DataType, text: str) -> bool:
        try:
            self.value(kind, text)
        except (ValueError, ArithmeticError):
            return False
        return kind != t.DATE or bool(self.times.date_pattern) or len(text) == len("2000-01-01") == len(text.strip())

    def _type_of(self, text: str) -> t.DataType:
        digits = [t.DecimalType(min(38, len(text.lstrip("+-"))), 0)] if _WHOLE.fullmatch(text) else []
        candidates = (t.INT, t.LONG, *digits, t.DOUBLE, self._date, t.TIMESTAMP, t.BOOLEAN)
        return next((kind for kind in candidates if self._fits(kind, text)), t.STRING)

    def widened(self, kind: t.DataType, texts: Any) -> t.DataType:
        """The type that holds these texts as well as `kind`."""
        if kind == t.STRING or not len(texts := texts.drop_null()):
            return kind
        if (kind := merged(kind, self._type_of(texts[0].as_py()))) != t.STRING and self._quickly(
            texts, kind
        ) is not None:
            return kind
        if kind in (t.INT, t.LONG) and self._quickly(texts, t.LONG) is not None:
            return t.LONG
        for part in pc.unique(texts).to_pylist() if kind != t.STRING else ():
            if not self._fits(kind, part) and (kind := merged(kind, self._type_of(part))) == t.STRING:
                break
        return kind

    def _quickly(self, texts: Any, kind: t.DataType) -> Any:
        """Arrow's reading of the column, where that is sure to be Spark's."""
        has_pattern = self.times.date_pattern if kind == t.DATE else kind in TIMES and self.times.timestamp_pattern
        if has_pattern or not (isinstance(kind, t.NumericType) or kind in TIMES):
            return None
        try:
            values = texts.cast(arrow_type(kind))
            if kind == t.TIMESTAMP and self.times.zone != UTC:
                zone = str(self.times.zone).removeprefix("UTC")
                return pc.assume_timezone(values, zone, ambiguous="earliest").cast(arrow_type(kind))
        except pa.ArrowException:
            return None
        if isinstance(kind, t.IntegralType):  # Arrow also takes hexadecimal
            return None if any(has_hexadecimal(chunk.buffers()[2].to_pybytes()) for chunk in texts.chunks) else values
        return None if kind in (t.FLOAT, t.DOUBLE) and not pc.all(pc.is_finite(values), min_count=0).as_py() else values

    def column(self, texts: Any, kind: t.DataType) -> tuple[Any, set[int]]:
        """The values, with NULL for those that do not fit, and the places of those."""
        if kind == t.STRING or (values := self._quickly(texts, kind)) is not None:
            return texts if kind == t.STRING else values, set()
        meanings: dict[str | None, Any] = {None: None}
        for text in pc.unique(texts.drop_null()).to_pylist():
            try:
                meanings[text] = self.value(kind, text)
            except (ValueError, ArithmeticError):
                continue
        listed = texts.to_pylist()
        return pa.array(list(map(meanings.get, listed)), arrow_type(kind)), {
            at for at, it in enumerate(listed) if it not in meanings
        }


def has_hexadecimal(text: bytes) -> bool:
    return (b"x" in text and b"0x" in text) or (b"X" in text and b"0X" in text)


def settled(kinds: list[t.DataType]) -> t.DataType:
    return t.STRING if (kind := reduce(merged, [t.NULL, *kinds])) == t.NULL else kind
