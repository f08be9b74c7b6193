"""Functions of names, prose and card numbers."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.kernels import kernel, validity_of
from engine.sql.builtins.registry import builtin, template
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Expr
from engine.sql.types import STRING

# Every second digit from the right is doubled, and the digits of the double are added.
_LUHN_DIGIT = (
    "CASE WHEN place % 2 = 1 THEN ascii(digit) - 48 ELSE [0, 2, 4, 6, 8, 1, 3, 5, 7, 9][ascii(digit) - 47] END"
)
_LUHN_SUM = f"list_sum(list_transform(string_split(reverse($0), ''), lambda digit, place: {_LUHN_DIGIT}))"
template(
    "luhn_check",
    [STRING],
    t.BOOLEAN,
    f"CASE WHEN regexp_full_match($0, '[0-9]+') THEN {_LUHN_SUM} % 10 = 0 WHEN $0 IS NOT NULL THEN false END",
    may_raise=False,
)

# Sentences and words, by the rules that Java has for English and most other languages.

_BREAK = chr(0x10FFFF)  # which is no character
_CLOSING = r"""["'\p{Pe}\p{Pf}]"""
_SENTENCE_END = rf"([!?](?:[.!?]|{_CLOSING})*\s*)|(\.{_CLOSING}*\s+)([\p{{Lu}}\p{{Lt}}\p{{Lo}}\p{{Ps}}\p{{Pi}}\x22])"
_WORD = r"""\pL[\pL\pM]*(?:[\p{Pd}\p{Pc}"'.]\pL[\pL\pM]*)*"""
_NUMBER = r"""\pN+(?:["',.]\pN+)*"""
_BEFORE_NUMBER, _AFTER_NUMBER = r"[\p{Sc}#.]", "[%&¢‰]"
_TOKEN = (
    f"(?:{_BEFORE_NUMBER}{_NUMBER})?(?:{_WORD}|{_NUMBER})*{_NUMBER}{_AFTER_NUMBER}"
    f"|(?:{_BEFORE_NUMBER}?{_NUMBER}|{_WORD})(?:{_WORD}|{_NUMBER})*"
)


@builtin("sentences", STRING, defaults=["", ""])
def sentences(text: Expr, language: Expr, country: Expr) -> Expr:
    """Java has other rules only for Thai, whose words it finds with a dictionary."""
    marked = formula("regexp_replace($0, $1, $2, 'g')", STRING, text, _SENTENCE_END, rf"\1\2{_BREAK}\3")
    words = t.ArrayType(STRING, False)
    each = formula("list_filter(string_split($0, $1), lambda part: part <> '')", words, marked, _BREAK)
    sql = r"list_filter(regexp_extract_all($0, $1), lambda word: regexp_matches(word, '^[\pL\pN]'))"
    return b.each(each, lambda sentence: formula(sql, words, sentence, _TOKEN)).changed(nullable=True)


# Jaro and Winkler's similarity. DuckDB's rounds the number of transpositions, and has a threshold that Spark's has not.

_LONGEST_PREFIX = 4
_PREFIX_WEIGHT = 0.1


@builtin("jaro_winkler_similarity", STRING)
def jaro_winkler_similarity(left: Expr, right: Expr) -> Expr:
    return kernel(_similarities, t.DOUBLE, left, right)


def _in_code_units(text: str) -> str:
    """To Java, and so to Spark here, a character such as an emoji is two."""
    if text.isascii():
        return text
    return "".join(map(chr, np.frombuffer(text.encode("utf-16-le"), "<u2").tolist()))


def _similarities(left: pa.Array, right: pa.Array) -> pa.Array:
    """Rows of about one length are done together, so that a long one does not slow the others."""
    ones, others = (
        np.array([_in_code_units(text or "") for text in side.to_pylist()], object) for side in (left, right)
    )
    lengths = np.array([list(map(len, ones)), list(map(len, others))])
    classes = np.log2(lengths.max(axis=0) + 1).astype(int)
    scores = np.empty(len(left))
    for size_class in np.unique(classes):
        rows = np.flatnonzero(classes == size_class)
        scores[rows] = _jaro_winkler(ones[rows], others[rows], lengths[:, rows])
    return pa.Array.from_buffers(pa.float64(), len(left), [validity_of(left, right), pa.py_buffer(scores)])


def _code_points(texts: np.ndarray, lengths: np.ndarray, width: int, filler: int) -> np.ndarray:
    codes = texts.astype(f"U{width}").view(np.int32).reshape(-1, width)
    return np.where(np.arange(width) < lengths[:, None], codes, filler)


def _jaro_winkler(ones: np.ndarray, others: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    width = max(1, lengths.max())
    one, other = _code_points(ones, lengths[0], width, -1), _code_points(others, lengths[1], width, -2)
    reach = np.maximum(0, lengths.max(axis=0) // 2 - 1)[:, None]
    # Each character of one text takes the first equal character of the other that is near enough, and still free.
    has_match, is_taken = np.zeros(one.shape, bool), np.zeros(one.shape, bool)
    for place in range(width):
        candidates = (other == one[:, place, None]) & ~is_taken & (abs(np.arange(width) - place) <= reach)
        rows = np.flatnonzero(candidates.any(axis=1))
        has_match[rows, place] = True
        is_taken[rows, candidates[rows].argmax(axis=1)] = True
    matches = has_match.sum(axis=1)
    row_of_match = np.nonzero(has_match)[0]
    transpositions = np.bincount(row_of_match, one[has_match] != other[is_taken], len(one)) / 2
    with np.errstate(invalid="ignore"):
        jaro = np.nan_to_num((matches / lengths[0] + matches / lengths[1] + (matches - transpositions) / matches) / 3)
    prefix = np.logical_and.accumulate((one == other)[:, :_LONGEST_PREFIX], axis=1).sum(axis=1)
    return np.where(lengths.any(axis=0), jaro + prefix * _PREFIX_WEIGHT * (1 - jaro), 1.0)
