"""JSON's values: their types as Spark infers them, and reading and writing them by a schema."""

from __future__ import annotations

import base64
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from engine.sql import types as t
from engine.sql.expressions.coercion import TIMES, wider
from engine.sql.sources.formats import CORRUPT, MODES, TimeSpelling
from engine.sql.sources.options import Options
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import arrow_type
from engine.sql.values.text import double_text, speller

MAX_NESTING = 100
_DECODER = json.JSONDecoder(parse_float=Decimal)
_QUOTED = "|".join(rf"{quote}(?>(?:[^{quote}\\]|\\.)*){quote}" for quote in "\"'")


@dataclass(frozen=True)
class JsonFormat:
    times: TimeSpelling
    mode: str
    corrupt: str
    all_strings: bool
    skips_nulls: bool
    takes_bare_names: bool
    takes_comments: bool

    @classmethod
    def of(cls, options: Options) -> JsonFormat:
        return cls(
            TimeSpelling.of(options),
            options.choice("mode", MODES, MODES[0]),
            options.text("columnNameOfCorruptRecord", CORRUPT),
            options.flag("primitivesAsString"),
            options.flag("ignoreNullFields", True),
            options.flag("allowUnquotedFieldNames"),
            options.flag("allowComments"),
        )

    def parse(self, text: str) -> Any:
        if self.takes_comments:
            text = re.sub(rf"({_QUOTED})|//[^\n]*|/\*.*?\*/", lambda found: found[1] or " ", text, flags=re.DOTALL)
        if self.takes_bare_names:
            text = re.sub(rf"({_QUOTED})|([\w$]++)(?=\s*:)", lambda found: found[1] or f'"{found[2]}"', text)
        return parse(text)


def _double_quoted(found: re.Match[str]) -> str:
    return (
        found[0]
        if found[0][0] == '"'
        else '"' + re.sub(r'''\\(')|(\\.)|"''', lambda it: it[1] or it[2] or '\\"', found[0][1:-1]) + '"'
    )


def parse_from(text: str, start: int = 0) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None


def parse(text: str) -> Any:
    """As in Spark, strings may be in single quotes, and what follows the first value is ignored."""
    try:
        return parse_from(text.lstrip())[0]
    except ValueError:
        return parse_from(re.sub(_QUOTED, _double_quoted, text.lstrip()))[0]


def as_string(node: Any) -> str:
    return node if isinstance(node, str) else compact(node)


def compact(node: Any) -> str:
    if isinstance(node, dict):
        return "{" + ",".join(f"{compact(name)}:{compact(value)}" for name, value in node.items()) + "}"
    if isinstance(node, list):
        return f"[{','.join(map(compact, node))}]"
    return double_text(float(node)) if isinstance(node, Decimal) else json.dumps(node, ensure_ascii=False)


def type_of(node: Any, spelling: JsonFormat, depth: int = 0) -> t.DataType:
    if depth > MAX_NESTING:
        raise ValueError("It is nested too deeply.")
    if isinstance(node, dict):
        return t.StructType([t.StructField(name, type_of(node[name], spelling, depth + 1)) for name in sorted(node)])
    if isinstance(node, list):
        element: t.DataType = t.NULL
        for item in node:
            element = merged(element, type_of(item, spelling, depth + 1))
        return t.ArrayType(element)
    if node is None or node == "":
        return t.NULL
    if isinstance(node, str) or spelling.all_strings:
        return t.STRING
    if isinstance(node, int) and abs(node) < 10**38:
        return (
            t.BOOLEAN
            if isinstance(node, bool)
            else t.LONG
            if -(2**63) <= node < 2**63
            else t.DecimalType(len(str(abs(node))), 0)
        )
    return t.DOUBLE


def merged(one: Any, other: Any) -> t.DataType:
    if one == other or t.NULL in (one, other):
        return other if one == t.NULL else one
    if isinstance(one, t.StructType) and isinstance(other, t.StructType):
        sides = [{field.name: field.dataType for field in side} for side in (one, other)]
        names = sorted(sides[0].keys() | sides[1].keys())
        return t.StructType(
            [t.StructField(name, merged(*(side.get(name, t.NULL) for side in sides))) for name in names]
        )
    if isinstance(one, t.ArrayType) and isinstance(other, t.ArrayType):
        return t.ArrayType(merged(one.elementType, other.elementType))
    return (isinstance(one, t.NumericType) and isinstance(other, t.NumericType) and wider(one, other)) or t.STRING


def settled(kind: t.DataType) -> Any:
    """What was always null is a string, and what was always an empty object is left out."""
    if isinstance(kind, t.ArrayType):
        return (element := settled(kind.elementType)) and t.ArrayType(element)
    if isinstance(kind, t.StructType):
        return t.StructType([t.StructField(it.name, found) for it in kind if (found := settled(it.dataType))]) or None
    return t.STRING if kind == t.NULL else kind


class RecordReader:
    """A field that does not fit becomes NULL, and the rest of its record is kept."""

    def __init__(self, kind: t.DataType, spelling: JsonFormat) -> None:
        self._kind, self._spelling, self._is_sound = kind, spelling, True
        self._read = self._reader(kind)
        names = kind.names if isinstance(kind, t.StructType) else []
        self._corrupt = f"f{names.index(spelling.corrupt)}" if spelling.corrupt in names else None

    def converted(self, node: Any, text: str) -> tuple[Any, bool]:
        """The stored value, and whether all of it fitted."""
        self._is_sound = True
        value: Any = self._tolerant(self._read, node) if node is not None else None
        if value is None:
            value, self._is_sound = {} if isinstance(self._kind, t.StructType) else None, False
        if self._corrupt:
            value[self._corrupt] = None if self._is_sound else text
        return value, self._is_sound

    def one(self, text: str) -> tuple[Any, bool]:
        try:
            node = self._spelling.parse(text)
        except ValueError:
            return self.converted(None, text) if text.strip() else (None, True)
        return self.converted([node] if isinstance(self._kind, t.ArrayType) and isinstance(node, dict) else node, text)

    def _tolerant(self, read: Callable[[Any], Any], node: Any) -> Any:
        try:
            return read(node)
        except (ValueError, ArithmeticError):
            self._is_sound = False
            return None

    def _reader(self, kind: Any) -> Callable[[Any], Any]:
        accepted, convert = self._conversion(kind.sqlType() if isinstance(kind, t.UserDefinedType) else kind)

        def read(node: Any) -> Any:
            if type(node) in accepted:
                return convert(node)
            if node is not None:
                raise ValueError(node)

        return read

    def _conversion(self, kind: Any) -> tuple[tuple[type, ...], Callable[[Any], Any]]:
        match kind:
            case t.StructType():
                fields = [(f"f{at}", field.name, self._reader(field.dataType)) for at, field in enumerate(kind)]
                return (dict,), lambda node: {key: self._tolerant(read, node.get(name)) for key, name, read in fields}
            case t.ArrayType():
                element = self._reader(kind.elementType)
                return (list,), lambda node: list(map(element, node))
            case t.MapType():
                value = self._reader(kind.valueType)
                return (dict,) if kind.keyType == t.STRING else (), lambda node: [
                    (k, value(v)) for k, v in node.items()
                ]
            case t.StringType():
                return (
                    str,
                    int,
                    Decimal,
                    float,
                    bool,
                    dict,
                    list,
                ), lambda node: as_string(node).encode(errors="replace").decode()
            case t.IntegralType():
                limit = 2 ** (arrow_type(kind).bit_width - 1)
                return (int,), lambda node: _within(node, -limit, limit)
            case t.DecimalType():
                limit = 10 ** (kind.precision - kind.scale)
                return (int, Decimal, str), lambda node: _within(rounded(Decimal(node), kind.scale), -limit, limit)
            case t.FractionalType():
                return (int, Decimal, float, str), _fraction
            case t.BinaryType():
                return (str,), base64.b64decode
            case t.TimestampType():
                epoch = datetime(1970, 1, 1)
                return (
                    (str, int),
                    lambda it: (
                        self._spelling.times.read(kind, it) if isinstance(it, str) else epoch + timedelta(seconds=it)
                    ),
                )
        return ((str,), lambda node: self._spelling.times.read(kind, node)) if kind in TIMES else ((bool,), bool)


def _within(number: Any, low: int, high: int) -> Any:
    if not low <= number < high:
        raise ValueError(number)
    return number


def _fraction(node: Any) -> float:
    if isinstance(node, str) and node.lstrip("+-") not in ("NaN", "Infinity", "INF"):
        raise ValueError(node)
    return float(node)


def write(spelling: JsonFormat, kind: t.DataType, value: Any) -> str:
    return writer(spelling, kind)(value)


@lru_cache(100)
def writer(spelling: JsonFormat, kind: t.DataType) -> Callable[[Any], str]:
    spell = _speller(spelling, kind.sqlType() if isinstance(kind, t.UserDefinedType) else kind)
    return lambda value: "null" if value is None else spell(value)


def _speller(spelling: JsonFormat, kind: t.DataType) -> Callable[[Any], str]:
    quoted, text = json.encoder.encode_basestring, speller(kind, spelling.times.zone)
    match kind:
        case t.StructType():
            fields = [(f"{quoted(field.name)}:", writer(spelling, field.dataType)) for field in kind]

            def members(value: dict[str, Any]) -> list[str]:
                pairs = zip(fields, value.values())
                return [name + write(it) for (name, write), it in pairs if it is not None or not spelling.skips_nulls]

            return lambda value: "{" + ",".join(members(value)) + "}"
        case t.MapType():
            key, item = speller(kind.keyType, spelling.times.zone), writer(spelling, kind.valueType)
            return lambda value: "{" + ",".join([f"{quoted(key(k))}:{item(v)}" for k, v in value]) + "}"
        case t.ArrayType():
            element = writer(spelling, kind.elementType)
            return lambda value: f"[{','.join(map(element, value))}]"
        case t.BinaryType():
            return lambda value: quoted(base64.b64encode(value).decode())
        case t.NumericType() | t.BooleanType():
            return lambda value: text(value) if math.isfinite(value) else quoted(text(value))
    text = partial(spelling.times.write, kind) if kind in TIMES else text
    return lambda value: quoted(text(value))
