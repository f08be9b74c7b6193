"""Java's patterns for times as those of DuckDB's `strftime` and `strptime`, where they mean the same."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from engine.sql.values.time_patterns import MONTH_NAMES, Token, tokens_of

_WRITTEN = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%-m",
    "dd": "%d",
    "d": "%-d",
    "DDD": "%j",
    "D": "%-j",
    "EEEE": "%A",
    "EEE": "%a",
    "EE": "%a",
    "E": "%a",
    "HH": "%H",
    "H": "%-H",
    "hh": "%I",
    "h": "%-I",
    "a": "%p",
    "mm": "%M",
    "m": "%-M",
    "ss": "%S",
    "s": "%-S",
    "SSS": "%g",
    "SSSSSS": "%f",
}
# DuckDB reads more than Spark does, so each field has a regular expression for the texts on which they agree.
_READ = {
    "yyyy": ("%Y", r"[1-9]\d\d\d"),
    "yy": ("%y", r"[0-5]\d"),  # to DuckDB the later ones are in the 1900s
    "MMMM": ("%B", f"(?i:{'|'.join(MONTH_NAMES)})"),
    "MMM": ("%b", f"(?i:{'|'.join(name[:3] for name in MONTH_NAMES)})"),
    "MM": ("%m", r"\d\d"),
    "M": ("%m", r"\d\d?"),
    "dd": ("%d", r"\d\d"),
    "d": ("%d", r"\d\d?"),
    "HH": ("%H", r"[01]\d|2[0-3]"),
    "H": ("%H", r"[01]?\d|2[0-3]"),
    "hh": ("%I", "0[1-9]|1[0-2]"),
    "h": ("%I", "0?[1-9]|1[0-2]"),
    "a": ("%p", "[AP]M|[ap]m"),
    "mm": ("%M", r"[0-5]\d"),
    "m": ("%M", r"[0-5]?\d"),
    "ss": ("%S", r"[0-5]\d"),
    "s": ("%S", r"[0-5]?\d"),
    "SSS": ("%g", r"\d{3}"),
    "SSSSSS": ("%f", r"\d{6}"),
    "X": ("%z", r"Z|[+-](?:0\d|1[0-7])"),
    "XX": ("%z", r"Z|[+-](?:0\d|1[0-7])[0-5]\d"),
    "XXX": ("%z", r"Z|[+-](?:0\d|1[0-7]):[0-5]\d"),
    "Z": ("%z", r"[+-](?:0\d|1[0-7])[0-5]\d"),
}
_OF_VARYING_WIDTH = {"M", "d", "H", "h", "m", "s"}


class Reading(NamedTuple):
    pattern: str
    usual_form: str  # a regular expression for the texts that DuckDB may be given
    has_offset: bool


def for_writing(pattern: str) -> str | None:
    tokens = tokens_of(pattern)
    if not tokens or any(is_field and text not in _WRITTEN for is_field, text in tokens):
        return None
    return "".join(_WRITTEN[text] if is_field else text.replace("%", "%%") for is_field, text in tokens)


def for_reading(pattern: str) -> Reading | None:
    tokens = tokens_of(pattern)
    if not _is_plain(tokens):
        return None
    codes = [_READ[text][0] if is_field else text for is_field, text in tokens]
    forms = [f"(?:{_READ[text][1]})" if is_field else re.escape(text) for is_field, text in tokens]
    return Reading("".join(codes), "".join(forms), "%z" in codes)


def _is_plain(tokens: list[Token]) -> bool:
    for is_field, text in tokens:
        is_known = text in _READ if is_field else re.fullmatch("[A-Za-z ,./:_-]+", text)
        if not is_known:
            return False
    for token, following in pairwise(tokens):
        if token.text in _OF_VARYING_WIDTH and following.is_field:
            return False
    codes = [_READ[text][0] for is_field, text in tokens if is_field]
    has_year = "%Y" in codes or "%y" in codes  # without one DuckDB takes 1900, and Spark 1970
    is_offset_last = "%z" not in codes or (tokens[-1].is_field and codes[-1] == "%z")
    letters = [text[0].upper() if text[0] == "h" else text[0] for is_field, text in tokens if is_field]
    has_repeats = len(set(letters)) < len(letters)
    return has_year and is_offset_last and not has_repeats and ("%I" in codes) == ("%p" in codes)
