"""JSON's text as Python's values, which are called nodes here, and the options that say how to read and write it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from engine.sql.sources.formats import CORRUPT_COLUMN, MODES
from engine.sql.sources.options import Options
from engine.sql.sources.time_format import TimeFormat
from engine.sql.values.text import double_text

# An object is a tuple of its members, since a name may come twice. Each member is a pair of a name and a node.
Node = Any  # a tuple, list, str, int, Decimal, bool or None, or a float that is not finite
_DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=tuple)
# `int` refuses the words NaN and Infinity.
_FINITE_DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=tuple, parse_constant=int)
_STRING = "|".join(rf"{quote}(?>(?:[^{quote}\\]|\\.)*){quote}" for quote in "\"'")
# These match strings first, so as to leave alone what is inside them.
_STRING_OR_COMMENT = rf"(?s)({_STRING})|//[^\n]*|/\*.*?\*/"
_STRING_OR_UNQUOTED_NAME = rf"({_STRING})|([\w$]++)(?=\s*:)"


@dataclass(frozen=True)
class JsonOptions:
    times: TimeFormat
    mode: str
    corrupt_column: str
    primitives_as_string: bool
    skips_nulls: bool
    allows_unquoted_names: bool
    allows_comments: bool
    drops_null_fields: bool

    @classmethod
    def of(cls, options: Options) -> JsonOptions:
        return cls(
            times=TimeFormat.of(options),
            mode=options.choice("mode", MODES, "permissive"),
            corrupt_column=options.text("columnNameOfCorruptRecord", CORRUPT_COLUMN),
            primitives_as_string=options.flag("primitivesAsString"),
            skips_nulls=options.flag("ignoreNullFields", True),
            allows_unquoted_names=options.flag("allowUnquotedFieldNames"),
            allows_comments=options.flag("allowComments"),
            drops_null_fields=options.flag("dropFieldIfAllNull"),
        )

    def parse(self, text: str) -> Node:
        if self.allows_comments:
            text = re.sub(_STRING_OR_COMMENT, lambda found: found[1] or " ", text)
        if self.allows_unquoted_names:
            text = re.sub(_STRING_OR_UNQUOTED_NAME, lambda found: found[1] or f'"{found[2]}"', text)
        return parse(text)


def parse(text: str, allows_nan: bool = True) -> Node:
    """As in Spark, strings may be in single quotes, and what follows the first value is ignored."""
    decoder = _DECODER if allows_nan else _FINITE_DECODER
    text = text.lstrip(" \t\r\n")
    try:
        return _first_value(text, decoder)
    except ValueError:
        return _first_value(re.sub(_STRING, _double_quoted, text), decoder)


def _first_value(text: str, decoder: json.JSONDecoder) -> Node:
    try:
        return decoder.raw_decode(text)[0]
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None


def _double_quoted(found: re.Match[str]) -> str:
    string = found[0]
    if string.startswith('"'):
        return string
    # A single quote loses its backslash, any other escape stays, and a double quote gains a backslash.
    inside = re.sub(r'''\\(')|(\\.)|"''', lambda special: special[1] or special[2] or '\\"', string[1:-1])
    return f'"{inside}"'


def valid_text(node: Node) -> str:
    """A string itself, and the JSON of any other node. JSON can hold half of a surrogate pair, and Arrow cannot."""
    text = node if isinstance(node, str) else compact(node)
    return text.encode(errors="replace").decode()


def compact(node: Node) -> str:
    """As JSON with no spaces, and with numbers as Spark writes them."""
    if isinstance(node, str):
        return quoted(node)
    if isinstance(node, tuple):
        return "{" + ",".join(f"{quoted(name)}:{compact(value)}" for name, value in node) + "}"
    if isinstance(node, list):
        return f"[{','.join(map(compact, node))}]"
    if isinstance(node, Decimal):
        return double_text(float(node))
    return json.dumps(node)


def quoted(text: str) -> str:
    written = json.encoder.encode_basestring(text)
    if "\\u" not in written:
        return written
    # Spark writes the digits of an escape in capitals.
    return re.sub(r"\\u(....)|\\.", lambda found: rf"\u{found[1].upper()}" if found[1] else found[0], written)
