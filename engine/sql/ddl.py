"""Types as text: `array<int>`, or a schema such as `name string, age int not null`."""

import re
from collections import deque
from typing import Any

from engine.sql import types as t
from engine.sql.errors import ParseException, PySparkTypeError, nearest, not_supported

_PLAIN: dict[str, t.DataType] = {"null": t.NULL, "real": t.FLOAT, "timestamp_ltz": t.TIMESTAMP} | {
    name: kind
    for kind in (
        *(t.NULL, t.BOOLEAN, t.STRING, t.BINARY, t.BYTE, t.SHORT, t.INT, t.LONG, t.FLOAT, t.DOUBLE),
        *(t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ),
    )
    for name in (kind.typeName(), kind.simpleString())
}
_TOKEN = re.compile(r"""`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|"[^"]*"|\w+|\S""")
MAX_NESTING = 100


def parse_type(text: str) -> t.DataType:
    try:
        return (reader := _Reader(text)).finished(reader.type())
    except (ParseException, NotImplementedError):
        if len(_TOKEN.findall(text)) < 2:
            raise
    return (reader := _Reader(text)).finished(reader.fields())


def as_type(given: Any) -> t.DataType:
    if not isinstance(given, str | t.DataType):
        raise PySparkTypeError(f"A type is a string such as 'int', or an object such as IntegerType(), not {given!r}.")
    return _without_lengths(parse_type(given) if isinstance(given, str) else given)


def as_schema(given: Any) -> t.StructType:
    if not isinstance(schema := as_type(given), t.StructType):
        raise PySparkTypeError(f"A schema names its columns, as in 'name string, age int'. {given!r} does not.")
    return schema


def _without_lengths(kind: t.DataType) -> t.DataType:
    match kind:
        case t.VarcharType():
            return t.STRING
        case t.ArrayType():
            return t.ArrayType(_without_lengths(kind.elementType), kind.containsNull)
        case t.MapType():
            return t.MapType(_without_lengths(kind.keyType), _without_lengths(kind.valueType), kind.valueContainsNull)
        case t.StructType():
            return t.StructType(
                [t.StructField(it.name, _without_lengths(it.dataType), it.nullable, it.metadata) for it in kind]
            )
    return kind


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, deque(_TOKEN.findall(text))

    def _error(self, expected: str) -> ParseException:
        found = repr(self._tokens[0]) if self._tokens else "the end"
        return ParseException(f"[PARSE_SYNTAX_ERROR] Expected {expected} but found {found} in {self._text[:200]!r}.")

    def _accept(self, word: str) -> bool:
        return bool(self._tokens and self._tokens[0].lower() == word and self._tokens.popleft())

    def _take(self, pattern: str, expected: str = "") -> str:
        if not self._tokens or not re.fullmatch(pattern, self._tokens[0], re.IGNORECASE | re.DOTALL):
            raise self._error(expected or repr(pattern.lstrip("\\")))
        return self._tokens.popleft()

    def finished(self, kind: t.DataType) -> t.DataType:
        if self._tokens:
            raise self._error("a comma or the end")
        return kind

    def fields(self, depth: int = 0) -> t.StructType:
        schema = t.StructType()
        while not schema.fields or self._accept(","):
            name = self._take(r"`.*`|\w+", "a column's name")
            self._accept(":")
            kind = self.type(depth)
            nullable = not (self._accept("not") and self._take("null"))
            metadata = {"comment": self._take("['\"].*", "a comment")[1:-1]} if self._accept("comment") else None
            schema.add(name[1:-1].replace("``", "`") if name[0] == "`" else name, kind, nullable, metadata)
        return schema

    def type(self, depth: int = 0) -> t.DataType:
        name = self._take(r"\w+", "a type").lower()
        if depth > MAX_NESTING:
            raise PySparkTypeError(f"A type may be nested at most {MAX_NESTING} deep.")
        if name in ("array", "map", "struct"):
            self._take("<")
            return self._nested(name, depth + 1)
        if name in ("decimal", "dec", "numeric"):
            return t.DecimalType(*self._numbers())
        if name in ("varchar", "char") and (lengths := self._numbers()):
            return (t.CharType if name == "char" else t.VarcharType)(lengths[0])
        if name == "interval":
            units = [self._take("year|month|day|hour|minute|second", "a unit of time").lower()]
            interval = t.YearMonthIntervalType if units[0] in t.YearMonthIntervalType.units else t.DayTimeIntervalType
            units += [self._take("|".join(interval.units), "a smaller unit").lower()] if self._accept("to") else []
            return interval(*map(interval.units.index, units))
        if name in ("time", "variant", "geometry", "geography"):
            raise not_supported(f"The type {name}")
        if name not in _PLAIN:
            raise ParseException(f"[UNSUPPORTED_DATATYPE] There is no type `{name}`. {nearest(name, list(_PLAIN))}")
        return _PLAIN[name]

    def _nested(self, name: str, depth: int) -> t.DataType:
        kind: t.DataType
        if name == "array":
            kind = t.ArrayType(self.type(depth))
        elif name == "map":
            key = self.type(depth)
            self._take(",")
            kind = t.MapType(key, self.type(depth))
        else:
            kind = t.StructType() if self._tokens and self._tokens[0] == ">" else self.fields(depth)
        self._take(">")
        return kind

    def _numbers(self) -> list[int]:
        numbers: list[int] = []
        if self._accept("("):
            while not numbers or (len(numbers) < 2 and self._accept(",")):
                numbers.append(int(self._take(r"\d+", "a number")))
            self._take(r"\)")
        return numbers
