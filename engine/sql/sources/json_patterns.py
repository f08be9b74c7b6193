"""Regular expressions that pick out the usual JSON texts from a column, many times faster than a parser could.

JSON as a whole is not a regular language, but the JSON of one type is, since it nests only so deep. A text is checked
in two halves, which keeps the patterns as small as the type: `TOKENS` checks its spelling and its commas, and a
type's pattern checks its brackets, its names and the types of its values. All are in RE2's syntax.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterator

from engine.sql import types as t
from engine.sql.sources.value_patterns import decimal_within, integer_within, literal_pattern

_SPACE = r"[ \t\r\n]*"
_HEX = "[0-9a-fA-F]"
# Half of a surrogate pair is left to Python.
_UNICODE = rf"u(?:[0-9a-cA-CefEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}})"
_STRICT_STRING = rf'"(?:[^"\\\x00-\x1f]|\\(?:["\\/bfnrt]|{_UNICODE}))*"'
_STRICT_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d\d?)?"
_OPENING = rf"(?:[\[{{]|{_STRICT_STRING}{_SPACE}:){_SPACE}"
_LEAF = rf"(?:{_STRICT_STRING}|{_STRICT_NUMBER}|true|false|null|\[{_SPACE}\]|\{{{_SPACE}\}})"
_ITEM = rf"{_SPACE}(?:{_OPENING})*{_LEAF}[ \t\r\n\]}}]*"
TOKENS = rf"{_ITEM}(?:,{_ITEM})*"

# These may be lax, since they see only texts that have matched TOKENS.
_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"-?\d[\d.eE+-]*"
_BOOLEAN = "true|false"
_SCALAR = f"{_STRING}|{_NUMBER}|{_BOOLEAN}"
_NUMBER_AS_SPARK_WRITES = r"0|-?[1-9]\d{0,40}|-?[1-9]\d{0,6}\.(?:0|\d{0,7}[1-9])|-?0\.0{0,2}[1-9](?:\d{0,12}[1-9])?"
_DEEPEST_SKIPPED = 8  # levels of nesting, in a value that is not wanted


def readable_as(kind: t.DataType) -> str:
    """Values that Arrow can read as this type. Objects may have other fields too."""
    match kind:
        case t.StructType():
            others = rf"{_other_name(kind.names)}\s*:\s*(?:{_SCALAR}|null|[\[{{]{_balanced()}[\]}}])"
            pattern = _object([*_members(kind, readable_as), others])
        case t.ArrayType():
            pattern = _array(readable_as(kind.elementType))
        case t.IntegralType():
            pattern = integer_within(kind) + r"\b"
        case t.DecimalType():
            pattern = decimal_within(kind) + r"\b"
        case t.FractionalType():
            pattern = _NUMBER
        case t.BooleanType():
            pattern = _BOOLEAN
        case _:
            pattern = _STRING
    return f"(?:{pattern}|null)"


def adding_nothing_to(schema: t.StructType) -> str:
    """Records that leave an inferred schema as it is."""
    return _object(_members(schema, _within))


def _within(kind: t.DataType) -> str:
    match kind:
        case t.StructType():
            pattern = adding_nothing_to(kind)
        case t.ArrayType():
            pattern = _array(_within(kind.elementType))
        case t.LongType():
            pattern = integer_within(kind) + r"\b"
        case t.DecimalType() if kind.precision >= 20:  # with fewer digits, a long would widen it
            pattern = decimal_within(kind) + r"\b"
        case t.DoubleType():
            pattern = _NUMBER
        case t.BooleanType():
            pattern = _BOOLEAN
        case t.StringType():
            pattern = _SCALAR
        case _:
            pattern = "null"
    return f'(?:{pattern}|null|"")'


def unquoted_strings(kind: t.DataType) -> str:
    """Finds a number or a boolean in a field of strings. It is empty if there is no such field.

    Its groups are the name, the value, and what ends the value.
    """
    fields = list(_fields_in(kind))
    other_names = {field.name for field in fields if field.dataType != t.STRING}
    names = sorted({field.name for field in fields} - other_names)
    if not names:
        return ""
    return rf"((?:{'|'.join(map(_name, names))})\s*:\s*)({_NUMBER_AS_SPARK_WRITES}|{_BOOLEAN})(\s*[,}}])"


def _fields_in(kind: t.DataType) -> Iterator[t.StructField]:
    """At any depth."""
    if isinstance(kind, t.ArrayType):
        yield from _fields_in(kind.elementType)
    elif isinstance(kind, t.StructType):
        for field in kind:
            yield field
            yield from _fields_in(field.dataType)


def repeating(names: Collection[str]) -> str:
    """Found in a text in which one object has one of these names twice. It is for DuckDB, which matches characters."""
    quoted = [f'"{re.escape(name)}"' for name in dict.fromkeys(names)]
    return "|".join(rf"{name}\s*:{_balanced()}{name}\s*:" for name in quoted)


def _balanced() -> str:
    """Any run of tokens in which each bracket that opens is closed."""
    pattern = rf'(?:[^"\[\]{{}}]|{_STRING})*'
    for _ in range(_DEEPEST_SKIPPED - 1):
        pattern = rf'(?:[^"\[\]{{}}]|{_STRING}|[\[{{]{pattern}[\]}}])*'
    return pattern


def _object(members: list[str]) -> str:
    return rf"\{{\s*(?:(?:{'|'.join(members)})[\s,]*)*\}}" if members else r"\{\s*\}"


def _array(element: str) -> str:
    return rf"\[\s*(?:{element}[\s,]*)*\]"


def _members(kind: t.StructType, pattern_of: Callable[[t.DataType], str]) -> list[str]:
    return [rf"{_name(field.name)}\s*:\s*{pattern_of(field.dataType)}" for field in kind]


def _name(name: str) -> str:
    """Some programs write the letters beyond ASCII as escapes."""
    escaped = literal_pattern(json.dumps(name))
    if name.isascii():
        return escaped
    return f"(?:{escaped}|{literal_pattern(json.dumps(name, ensure_ascii=False).encode(errors='replace'))})"


def _other_name(names: Collection[str]) -> str:
    """A name that is none of these, and has no escape. RE2 cannot say `not`, so this lists where a name may differ."""
    closed_names = [name.encode() + b'"' for name in names if '"' not in name and "\\" not in name]
    followers: dict[bytes, set[int]] = {b"": set()}
    for name in closed_names:
        for length, byte in enumerate(name):
            followers.setdefault(name[:length], set()).add(byte)
    differing = [
        rf'{literal_pattern(prefix)}[^"\\{literal_pattern(bytes(sorted(following)))}]'
        for prefix, following in sorted(followers.items())
    ]
    shorter = [literal_pattern(prefix) for prefix, following in sorted(followers.items()) if ord('"') not in following]
    return '"(?:' + "|".join([rf'(?:{"|".join(differing)})[^"\\]*', *shorter]) + ')"'
