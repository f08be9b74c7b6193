"""Spark's regular expressions are Java's. This translates them: all for Python, and the usual ones for DuckDB's RE2."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from engine.sql.errors import IllegalArgumentException

_CLASSES = {"w": "a-zA-Z0-9_", "d": "0-9", "s": r" \t\n\x0b\f\r", "h": r" \t\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"}
_POSIX = {"Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9", "Lower": "a-z", "Upper": "A-Z", "Blank": r" \t"}
_POSIX |= {"Punct": r"!-/:-@\[-`{-~", "Space": _CLASSES["s"], "Graph": "!-~", "Print": " -~", "XDigit": "0-9a-fA-F"}
LINE_BREAKS = "\n\r\x85\u2028\u2029"
_DOT = f"[^{LINE_BREAKS}]"
_END = rf"(?=(?:\r\n|(?<!\r)\n|[{LINE_BREAKS[1:]}])?\z)"  # `$` also matches before a line break that ends the text

# For Python.


def _character_class(members: str, is_negated: bool) -> str:
    return f"[^{members}]" if is_negated else f"[{members}]"


def _escape_for_python(found: re.Match[str]) -> str:
    quoted, p_or_capital_p, posix, letter = found.groups()
    if quoted is not None:
        return re.escape(quoted)
    if posix:
        return _character_class(_POSIX[posix], is_negated=p_or_capital_p == "P") if posix in _POSIX else found[0]
    if letter.lower() in _CLASSES:
        return _character_class(_CLASSES[letter.lower()], is_negated=letter.isupper())
    return {"e": r"\x1b", "z": r"\Z", "Z": r"(?=\n?\Z)"}.get(letter, found[0])


def _with_java_line_breaks(pattern: str) -> str:
    """Rewrite each `.` and `$`, unless a flag changes its meaning."""
    meanings = {}
    if not re.search(r"\(\?[a-z]*s", pattern):
        meanings["."] = _DOT
    if not re.search(r"\(\?[a-z]*m", pattern):
        meanings["$"] = _END
    quoted_or_class_or_other = r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|[^\]])*\]|[.$]"
    return re.sub(quoted_or_class_or_other, lambda found: meanings.get(found[0], found[0]), pattern)


@lru_cache(200)
def compiled(pattern: str) -> Any:
    import regex  # slow to import

    escape = r"\\(?:Q(.*?)(?:\\E|$)|([pP])\{(\w+)\}|(.))"
    translated = re.sub(escape, _escape_for_python, _with_java_line_breaks(pattern), flags=re.DOTALL)
    try:
        return regex.compile(re.sub(r"\\k<(\w+)>", r"(?P=\1)", translated), regex.VERSION1)
    except regex.error as error:
        raise IllegalArgumentException(
            f"[INVALID_PARAMETER_VALUE.PATTERN] {pattern!r} is no pattern: {error}."
        ) from None


# For DuckDB.

_ESCAPE = rf"""\\(?: [dDwWsStnrf] | [!-/:-@\[-`{{-~ ] | x[0-9a-fA-F]{{2}} | u[0-9a-cA-CeEfF][0-9a-fA-F]{{3}}
                   | p\{{(?: {"|".join(_POSIX)} | [LMNPSZ] | L[lu] | Nd )\}} )"""
# The parts of a pattern that RE2 can be made to read as Java does.
_TOKEN = re.compile(
    rf"""{_ESCAPE} | \\[bB]
       | \[ \^? (?: {_ESCAPE} | [^\\\[\]&] | &(?!&) )+ \]
       | \(\?: | \(\?<[a-zA-Z][a-zA-Z0-9]*> | \((?!\?)
       | (?: [*+?] | \{{\d{{1,2}}(?:,\d{{0,2}})?\}} ) (?!\+)
       | [^\\\[(*+?{{]""",
    re.VERBOSE,
)
_SET_OPERATOR = re.compile(r"--|\|\||~~")  # in a class, Java reads these as plain characters and Python does not


class Simple(NamedTuple):
    """A pattern with no lookaround, back reference, possessive repeat, nested class, or flag but a leading (?i)."""

    tokens: list[str]
    ignores_case: bool

    def for_duckdb(self, only_group: int | None = None) -> str:
        """RE2 is faster with few groups, so all but one may be made not to capture."""
        parts = ["(?i)"] if self.ignores_case else []
        group = 0
        for token in self.tokens:
            if token == "(" or token.startswith("(?<"):
                group += 1
                parts.append("(" if only_group in (None, group) else "(?:")
            else:
                parts.append(_token_for_duckdb(token))
        return "".join(parts)

    def for_python(self) -> str | None:
        """For the standard library's `re`, which is faster than `regex` but has no Unicode classes."""
        if self.has_boundary or any(r"\p" in token or _SET_OPERATOR.search(token) for token in self.tokens):
            return None
        meanings = {".": _DOT, "$": _END.replace(r"\z", r"\Z")}
        parts = ["(" if token.startswith("(?<") else meanings.get(token, token) for token in self.tokens]
        return "".join(["(?ai)" if self.ignores_case else "(?a)", *parts])

    @property
    def has_end(self) -> bool:
        return "$" in self.tokens

    @property
    def has_boundary(self) -> bool:
        return r"\b" in self.tokens or r"\B" in self.tokens

    @property
    def looks_back(self) -> bool:
        """Whether a match depends on what comes before it."""
        return "^" in self.tokens or self.has_boundary

    @property
    def may_match_nothing(self) -> bool:
        anywhere = ["(?:)" if token in (r"\b", r"\B") else token for token in self.tokens]
        return bool(compiled("".join(anywhere)).match(""))

    @property
    def text(self) -> str | None:
        """The only text that it matches, if it is no more than that text."""
        characters = [token[-1] for token in self.tokens if re.fullmatch(r"[^.^$|()*+?]|\\\W", token)]
        return "".join(characters) if len(characters) == len(self.tokens) and not self.ignores_case else None

    @property
    def byte_class(self) -> ByteClass | None:
        """If it is one class, perhaps with a + after it, that has all or none of the characters beyond ASCII."""
        if not self.tokens or self.tokens[1:] not in ([], ["+"]) or self.ignores_case:
            return None
        token = self.tokens[0]
        names_beyond_ascii = not token.isascii() or re.search(r"\\(u|x[^0-7]|p\{..?\})", token)
        if token in ".^$|" or self.has_boundary or names_beyond_ascii or _SET_OPERATOR.search(token):
            return None
        members = bytes(bool(compiled(token).match(chr(byte))) for byte in range(256))
        return ByteClass(members, by_runs=len(self.tokens) == 2)


class ByteClass(NamedTuple):
    members: bytes  # for each of the 256 bytes, 1 if it is in the class
    by_runs: bool


def simple(pattern: str | None) -> Simple | None:
    if pattern is None:
        return None
    compiled(pattern)  # a mistake in it is an error now, before the query runs
    body = pattern.removeprefix("(?i)")
    ignores_case = body != pattern
    tokens = _TOKEN.findall(body)
    if "".join(tokens) != body or (ignores_case and not body.isascii()):
        return None
    return Simple(tokens, ignores_case)


def _token_for_duckdb(token: str) -> str:
    if token == ".":
        return _DOT
    if token.startswith("["):
        return re.sub(_ESCAPE, lambda found: _class_members(found[0]), token, flags=re.VERBOSE)
    if token.startswith("\\") and _class_members(token) != token:
        return f"[{_class_members(token)}]"
    return token


def _class_members(escape: str) -> str:
    """An escape as RE2 needs it inside brackets."""
    if escape.startswith(r"\u"):
        return rf"\x{{{escape[2:]}}}"
    if escape[3:-1] in _POSIX:
        return f"[:{escape[3:-1].lower()}:]"
    return {r"\s": "[:space:]", r"\S": "[:^space:]"}.get(escape, escape)  # RE2's own \s lacks the vertical tab
