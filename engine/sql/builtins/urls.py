"""The parts of a URL, by the grammar of Java's `URI`, which is what Spark parses with."""

from __future__ import annotations

from functools import partial

from engine.sql.builtins.registry import apply, builtin
from engine.sql.conf import is_ansi
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Expr
from engine.sql.types import STRING

_CHARACTER = r"(?:[\w!'()*.~,;:$&+=@-]|%[0-9a-fA-F]{2}|[^\x00-\x9f\p{Z}])"
_SCHEME = r"[a-zA-Z][a-zA-Z0-9+.-]*"
_ANYTHING = rf"(?:{_CHARACTER}|[/?\[\]])*"
_AUTHORITY = rf"(?:(?:{_CHARACTER}*@)?\[[0-9a-fA-F:.]+\](?::\d*)?|{_CHARACTER}*)"
_PATH = rf"(?:/{_CHARACTER}*)*"
_QUERY = rf"(?:\?{_ANYTHING})?"
_FIRST_SEGMENT = _CHARACTER.replace(";:", ";") + "*"  # a colon there would have ended a scheme
_OPAQUE = rf"{_SCHEME}:(?:{_CHARACTER}|[?\[\]]){_ANYTHING}"
_HIERARCHICAL = rf"(?:{_SCHEME}:)?(?://{_AUTHORITY}{_PATH}|/{_CHARACTER}*{_PATH}){_QUERY}"
_VALID = rf"(?:{_OPAQUE}|{_HIERARCHICAL}|{_FIRST_SEGMENT}{_PATH}{_QUERY})(?:#{_ANYTHING})?"

_LABEL = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_LAST_LABEL = r"[a-zA-Z](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_BYTE = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_HOST = rf"\[[^\]]+\]|(?:{_BYTE}\.){{3}}{_BYTE}|(?:{_LABEL}\.)+{_LAST_LABEL}\.?|{_LABEL}\.?"
_START = rf"^(?:{_SCHEME}:)?"
_AFTER_THE_HOST = r"(?::\d*)?(?:[/?#]|$)"
_BEFORE_THE_PATH = rf"{_START}(?://[^/?#]*)?"
# Each part is its pattern's first group, and is NULL if the pattern is not found.
_PARTS = {
    "PROTOCOL": rf"^({_SCHEME}):",
    "AUTHORITY": rf"{_START}//([^/?#]+)",
    "USERINFO": rf"{_START}//([^/?#@]*)@(?:{_HOST}){_AFTER_THE_HOST}",
    "HOST": rf"{_START}//(?:[^/?#@]*@)?({_HOST}){_AFTER_THE_HOST}",
    "REF": r"#(.*)",
}
_PARTS_OF_A_PATH = {  # which an opaque URL, such as mailto:ana@example.org, does not have
    "PATH": rf"{_BEFORE_THE_PATH}([^?#]*)",
    "FILE": rf"{_BEFORE_THE_PATH}([^#]*)",
    "QUERY": r"^[^?#]*\?([^#]*)",
}


def _group(text: Expr, pattern: str | Expr) -> Expr:
    sql = "CASE WHEN regexp_matches($0, $1) THEN regexp_extract($0, $1, 1) END"
    return formula(sql, STRING, text, pattern, nullable=True)


def _part(url: Expr, name: str) -> Expr:
    if name in _PARTS:
        return _group(url, _PARTS[name])
    sql = "CASE WHEN NOT regexp_matches($0, $1) THEN $2 END"
    return formula(sql, STRING, url, rf"^{_SCHEME}:[^/]", _group(url, _PARTS_OF_A_PATH[name]), nullable=True)


def _parse_url(url: Expr, part: Expr, key: Expr | None = None, *, is_try: bool) -> Expr:
    def wanted_part(text: Expr) -> Expr:
        if key is None:
            choices = {name: _part(text, name) for name in _PARTS | _PARTS_OF_A_PATH}
        else:
            pattern = apply("concat", "(?:&|^)", key, "=([^&]*)")
            choices = {"QUERY": b.once(_part(text, "QUERY"), lambda query: _group(query, pattern))}
        cases = " ".join(f"WHEN '{name}' THEN ${place}" for place, name in enumerate(choices, 1))
        found = formula(f"CASE $0 {cases} END", STRING, part, *choices.values(), nullable=True)
        complaint = "'[INVALID_URL] This is no URL: ' || $0 || '. Use try_parse_url to get NULL for such values.'"
        is_asked_for = "$3 = 'QUERY'" if key else "$3 IS NOT NULL"
        failure = f"WHEN $0 IS NOT NULL AND {is_asked_for} THEN error({complaint})" if is_ansi() and not is_try else ""
        sql = f"CASE WHEN regexp_full_match($0, $1) THEN $2 {failure} END"
        return formula(sql, STRING, text, _VALID, found, part, nullable=True)

    return b.once(url, wanted_part)


builtin("parse_url", STRING)(partial(_parse_url, is_try=False))
builtin("try_parse_url", STRING)(partial(_parse_url, is_try=True))
