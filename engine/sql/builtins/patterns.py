"""LIKE, and regular expressions. DuckDB or a kernel runs the usual patterns, and Python the rest."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins import text_kernels
from engine.sql.builtins.java_patterns import LINE_BREAKS, Simple, compiled, simple
from engine.sql.builtins.kernels import NOT_ASCII, kernel, known, with_odd_rows
from engine.sql.builtins.registry import apply, builtin
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Constant, Expr
from engine.sql.types import BOOLEAN, INT, STRING

_WORDS = t.ArrayType(STRING, False)
_ENDS_WITH_BREAK = " OR ".join(f"ends_with($0, chr({ord(character)}))" for character in LINE_BREAKS)
_MANY_GROUPS = 3
_MOST_GROUPS = 9  # that DuckDB can name
_REPLACEMENT_PART = re.compile(r"\\(.)|\$(\d\d?)|\$\{(\w+)\}|[$\\]")


def _in_duckdb(
    pattern: Simple, sql: str, constants: list[Any], plain: Callable[..., Any], kind: t.DataType, *operands: Expr
) -> Expr:
    """The template `sql`, of the first operand and the constants. `plain` takes the operands, in the odd rows.

    Java's `$` also matches before a final line break, and its word boundaries know the letters beyond ASCII.
    """

    def fast(text: Expr, *_: Expr) -> Expr:
        return formula(sql, kind, text, *constants, may_raise=False)

    odd_cases = []
    if pattern.has_end:
        odd_cases.append(_ENDS_WITH_BREAK)
    if pattern.has_boundary:
        odd_cases.append(NOT_ASCII)
    if not odd_cases:
        return fast(*operands)
    return with_odd_rows(fast, " OR ".join(odd_cases), plain, kind, *operands, may_raise=False)


def _like(value: Expr, pattern: Expr, escape: Expr | None = None, *, operator: str) -> Expr:
    """DuckDB is given the escape character only if the pattern may hold it."""
    escape = escape or b.literal("\\")
    if isinstance(pattern, Constant) and b.value_of(escape) not in (pattern.value or ""):
        return formula(f"$0 {operator} $1", BOOLEAN, value, pattern, may_raise=False)
    return formula(f"$0 {operator} $1 ESCAPE $2", BOOLEAN, value, pattern, escape)


builtin("like", STRING, label="{0} LIKE {1}")(partial(_like, operator="LIKE"))
builtin("ilike", STRING, label="ilike({0}, {1})")(partial(_like, operator="ILIKE"))


def is_found(value: str, pattern: str) -> bool:
    return bool(compiled(pattern).search(value))


@builtin("rlike regexp regexp_like", STRING, label="{NAME}({all})")
def rlike(value: Expr, pattern: Expr) -> Expr:
    if form := simple(known(pattern)):
        return _in_duckdb(form, "regexp_matches($0, $1)", [form.for_duckdb()], is_found, BOOLEAN, value, pattern)
    return b.in_python(is_found, BOOLEAN, value, pattern)


def _matches(value: str, pattern: str, start: int = 0) -> list[Any]:
    """As in Java, the search moves on by a character after an empty match."""
    matches = []
    search = compiled(pattern).search
    while start <= len(value) and (found := search(value, start)):
        matches.append(found)
        start = found.end()
        if start == found.start():
            start += 1
    return matches


def _require_group(pattern: str, group: int) -> None:
    count = compiled(pattern).groups
    if not 0 <= group <= count:
        raise IllegalArgumentException(
            f"[INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX] {pattern!r} has {count} groups, so there is no group {group}."
        )


def all_groups(value: str, pattern: str, group: int) -> list[str]:
    matches = _matches(value, pattern)
    if matches:
        _require_group(pattern, group)
    return [found[group] or "" for found in matches]


def first_group(value: str, pattern: str, group: int) -> str:
    """As in Spark, a group that the pattern lacks is an error only where there is a match."""
    found = compiled(pattern).search(value)
    if not found:
        return ""
    _require_group(pattern, group)
    return found[group] or ""


def _has_group(pattern: Expr, group: Expr) -> bool:
    return known(group) in range(compiled(known(pattern)).groups + 1)


def _capturing(form: Simple, group: int) -> list[Any]:
    """The pattern with no group but this one, and the number that the group then has."""
    return [form.for_duckdb(only_group=group), min(group, 1)]


@builtin("regexp_extract", STRING, STRING, INT, defaults=[1])
def extract(value: Expr, pattern: Expr, group: Expr) -> Expr:
    form = simple(known(pattern))
    if not form or not _has_group(pattern, group):
        return b.in_python(first_group, STRING, value, pattern, group)
    # A pattern of many groups takes a line apart, with a call for each. The kernel matches once for them all.
    if compiled(known(pattern)).groups >= _MANY_GROUPS and (translated := form.for_python()):
        return kernel(text_kernels.extract_group, STRING, value, fixed=(translated, known(group)))
    sql = "regexp_extract($0, $1, $2)"
    return _in_duckdb(form, sql, _capturing(form, known(group)), first_group, STRING, value, pattern, group)


@builtin("regexp_extract_all", STRING, STRING, INT, defaults=[1])
def extract_all(value: Expr, pattern: Expr, group: Expr) -> Expr:
    """DuckDB and Java disagree about where the search goes on after an empty match."""
    kind = t.ArrayType(STRING)
    form = simple(known(pattern))
    if not form or form.may_match_nothing or not _has_group(pattern, group):
        return b.in_python(all_groups, kind, value, pattern, group)
    sql = "regexp_extract_all($0, $1, $2)"
    if known(group) > 0:  # a group may take no part in a match
        sql = f"list_transform({sql}, lambda s: coalesce(s, ''))"
    return _in_duckdb(form, sql, _capturing(form, known(group)), all_groups, kind, value, pattern, group)


builtin("regexp_count", STRING)(lambda value, pattern: apply("size", extract_all(value, pattern, b.literal(0))))
builtin("regexp_substr", STRING)(lambda value, pattern: apply("nullif", extract(value, pattern, b.literal(0)), ""))


def replace_matches(value: str, pattern: str, replacement: str, position: int) -> str:
    def expanded(found: Any, part: re.Match[str]) -> str:
        escaped, number, name = part.groups()
        if number:
            rest = ""
            if int(number) > found.re.groups:  # with too few groups, $12 is group 1 and then a 2
                number, rest = number[0], number[1:]
            _require_group(pattern, int(number))
            return (found[int(number)] or "") + rest
        if not escaped and not name:
            raise IllegalArgumentException(f"[INVALID_REGEXP_REPLACE] Write a plain {part[0]} as \\{part[0]}.")
        return escaped or found[name] or ""

    pieces = []
    end = 0
    for found in _matches(value, pattern, position - 1):
        pieces += [
            value[end : found.start()],
            _REPLACEMENT_PART.sub(partial(expanded, found), replacement),
        ]
        end = found.end()
    return "".join([*pieces, value[end:]])


def _replacement_for_duckdb(replacement: str | None, group_count: int) -> str | None:
    """Java names a group as $1, and DuckDB as \\1. This is None unless each part is plainly right."""
    if replacement is None:
        return None
    groups = [str(group) for group in range(min(group_count, _MOST_GROUPS) + 1)]
    if not all(part[1] or part[2] in groups for part in _REPLACEMENT_PART.finditer(replacement)):
        return None

    def translated(part: re.Match[str]) -> str:
        escaped, number, _ = part.groups()
        return f"\\{number}" if number else escaped.replace("\\", "\\\\")

    return _REPLACEMENT_PART.sub(translated, replacement)


@builtin("regexp_replace", STRING, STRING, STRING, INT, defaults=[1])
def replace(value: Expr, pattern: Expr, replacement: Expr, position: Expr) -> Expr:
    operands = value, pattern, replacement, position
    form = simple(known(pattern))
    new = _replacement_for_duckdb(known(replacement), compiled(known(pattern)).groups) if form else None
    # DuckDB finds no empty match just after another match. That is no matter if matches are only deleted.
    if form is None or new is None or known(position) != 1 or (new and form.may_match_nothing):
        return b.in_python(replace_matches, STRING, *operands)
    if (characters := form.byte_class) and not new:
        return kernel(text_kernels.delete_class, STRING, value, fixed=(characters.members,))
    if characters and "\\" not in new:
        return kernel(text_kernels.replace_class, STRING, value, b.literal(new), fixed=tuple(characters))
    if form.text and "\\" not in new:
        return formula("replace($0, $1, $2)", STRING, value, form.text, new, may_raise=False)
    sql = "regexp_replace($0, $1, $2, 'g')"
    return _in_duckdb(form, sql, [form.for_duckdb(), new], replace_matches, STRING, *operands)


def split_at(value: str, pattern: str, limit: int) -> list[str]:
    if not pattern and value:
        return [*value[: limit - 1], value[limit - 1 :]] if 0 < limit < len(value) else list(value)
    separators = [found.span() for found in _matches(value, pattern) if found.end()]
    if limit > 0:
        separators = separators[: limit - 1]
    pieces = []
    piece_start = 0
    for start, end in separators:
        pieces.append(value[piece_start:start])
        piece_start = end
    pieces.append(value[piece_start:])
    return pieces


def _split_in_arrow(pattern: str, limit: int, texts: pa.Array) -> pa.Array:
    import pyarrow.compute as pc  # slow to import

    return pc.split_pattern_regex(texts, pattern, max_splits=limit - 1)


@builtin("split", STRING, STRING, INT, defaults=[-1])
def split(value: Expr, pattern: Expr, limit: Expr) -> Expr:
    form = simple(known(pattern))
    most = known(limit)
    if form is None or most is None:
        return b.in_python(split_at, _WORDS, value, pattern, limit)
    if most <= 0 and form.text == "":
        return formula("CASE WHEN $0 = '' THEN [''] ELSE string_split($0, '') END", _WORDS, value, may_raise=False)
    if most <= 0 and form.text:
        return formula("string_split($0, $1)", _WORDS, value, form.text, may_raise=False)
    if most == 2 and form.text:
        at = "instr($0, $1)"
        halves = f"[left($0, {at} - 1), substring($0, {at} + length($1))]"
        sql = f"CASE WHEN {at} > 0 THEN {halves} WHEN {at} = 0 THEN [$0] END"
        return formula(sql, _WORDS, value, form.text, may_raise=False)
    if most <= 0 and (characters := form.byte_class):
        return kernel(text_kernels.split_at_class, _WORDS, value, fixed=tuple(characters))
    # DuckDB and Arrow search each piece as if it were a whole text.
    if form.may_match_nothing or form.looks_back or (most > 0 and form.has_end):
        return b.in_python(split_at, _WORDS, value, pattern, limit)
    if most > 0:
        return kernel(_split_in_arrow, _WORDS, value, fixed=(form.for_duckdb(), most))
    sql = "regexp_split_to_array($0, $1)"
    return _in_duckdb(form, sql, [form.for_duckdb()], split_at, _WORDS, value, pattern, limit)


@builtin("str_to_map", STRING, defaults=[",", ":"])
def text_to_map(value: Expr, between_pairs: Expr, within_pair: Expr) -> Expr:
    def entry(parts: Expr) -> Expr:
        return b.struct_of([("key", apply("get", parts, 0)), ("value", apply("get", parts, 1))])

    pairs = apply("split", value, between_pairs)
    split_pairs = b.each(pairs, lambda pair: apply("split", pair, within_pair, 2))
    return b.map_of(b.each(split_pairs, entry))


@builtin("regexp_instr", STRING, STRING, t.INT, defaults=[0])
def regexp_instr(value: Expr, pattern: Expr, group: Expr) -> Expr:
    """The place of the whole match, whatever the group, as in Spark. It is marked with a code that is no character."""
    mark = chr(0x10FFFF)
    return b.unless_null(group, apply("instr", apply("regexp_replace", value, pattern, mark), mark))
