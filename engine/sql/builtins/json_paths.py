"""Functions that look into JSON without a schema.

Each has a plain form in Python, which takes all that Spark takes. DuckDB does the texts that are strict JSON.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from engine.sql import types as t
from engine.sql.builtins.arrays import array
from engine.sql.builtins.registry import builtin
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.typed import Attribute, Constant, Expr, Generator
from engine.sql.sources import json_patterns, json_values
from engine.sql.sources.json_values import Node
from engine.sql.types import STRING

Step = str | int | None  # in a path: a field's name, an index, or EVERY
EVERY = None
_STEP = re.compile(r"\.([^.\[]+)|\['([^']*)'\]|\[(\d+|\*)\]", re.ASCII)
_TEXTS = t.ArrayType(STRING)
# DuckDB writes very large and very small numbers, and some characters, in other ways than Spark.
_WRITTEN_DIFFERENTLY = r"\d{8}\.\d|\b0\.000|\de-?\d+\b|\\u|\d{300}"


# The plain forms


def _parsed(text: str) -> Node:
    """None for a text that is not JSON."""
    try:
        return json_values.parse(text, allows_nan=False)
    except ValueError:
        return None


@lru_cache(100)
def _steps_of(path: str) -> tuple[Step, ...] | None:
    """None if it is not a path."""
    if not path.startswith("$") or _STEP.sub("", path) != "$":
        return None
    steps: list[Step] = []
    for name, quoted_name, index in _STEP.findall(path):
        if index:
            steps.append(EVERY if index == "*" else int(index))
        else:
            steps.append(name or quoted_name)
    return tuple(steps)


def _follow(node: Node, steps: Sequence[Step], keeps_brackets: bool = False) -> str | None:
    """The JSON that a path leads to. What `[*]` finds is an array, but one value alone may lose its brackets."""
    if not steps:
        return json_values.compact(node)
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        members = node if isinstance(node, tuple) else ()
        named = [value for name, value in members if name == step and value is not None]
        return next(filter(None, (_follow(value, rest, keeps_brackets) for value in named)), None)
    if not isinstance(node, list):
        return None
    if step is not EVERY:
        return _follow(node[step], rest, keeps_brackets or EVERY in rest[:1]) if step < len(node) else None
    found = [text for item in node if (text := _follow(item, rest, keeps_brackets=True))]
    if len(found) == 1 and not keeps_brackets:
        return found[0]
    return f"[{','.join(found)}]" if found else None


def _unquoted(found: str) -> str:
    return json_values.valid_text(json.loads(found) if found.startswith('"') else found)


def plain_get_json_object(text: str, path: str) -> str | None:
    steps = _steps_of(path)
    document = _parsed(text)
    if steps is None or (document is None and not text.lstrip().startswith("null")):
        return None
    found = _follow(document, steps)
    if found is None:
        return None
    return json_values.valid_text(found) if EVERY in steps else _unquoted(found)


def plain_json_tuple(text: str | None, *names: str | None) -> list[str | None]:
    document = _parsed(text or "")
    members = document if isinstance(document, tuple) else ()
    values = {name: value for name, value in members if value is not None}
    return [json_values.valid_text(values[name]) if name in values else None for name in names]


def plain_json_array_length(text: str) -> int | None:
    document = _parsed(text)
    return len(document) if isinstance(document, list) else None


def plain_json_object_keys(text: str) -> list[str] | None:
    document = _parsed(text)
    return [json_values.valid_text(name) for name, _ in document] if isinstance(document, tuple) else None


def _rewritten(found: str) -> str:
    return json_values.compact(_parsed(found))


# The forms for DuckDB


def _with_variable(value: Expr, body: Callable[[Expr], Expr]) -> Expr:
    """As `b.let`, but for anything other than a column, since `try` refuses aggregates and would hide errors."""
    if isinstance(value, Attribute):
        return body(value).changed(nullable=True)
    function = b.function_of([(value.type, value.nullable)], body)
    return formula("list_transform([$0], $1)[1]", function.type, value, function, nullable=True)


def _if_strict(template: str, kind: t.DataType, text: Expr, *operands: object) -> Expr:
    """The template's value, or NULL if the text is not strict JSON. DuckDB alone would take `[1,]` and `nan`."""
    value = formula(template, kind, text, *operands)
    choice = "CASE WHEN regexp_full_match($0, $1) THEN try($2) END"
    return formula(choice, kind, text, json_patterns.TOKENS, value, nullable=True)


def _duckdb_path(steps: Sequence[Step]) -> str | None:
    """None if DuckDB would not follow it as Spark does."""
    path = "$"
    for step in steps:
        if isinstance(step, str):
            if not re.fullmatch(r'[^"\\*\x00-\x1f]+', step):
                return None
            path += f'."{step}"'
        elif step is EVERY:
            if path.endswith("]") or "[*]" in path:
                return None
            path += "[*]"
        elif step < 2**31:
            path += f"[{step}]"
        else:
            return None
    return path


def _as_spark_writes(found: Expr) -> Expr:
    template = "CASE WHEN regexp_matches($0, $1) THEN $2 ELSE $0 END"
    return formula(template, STRING, found, _WRITTEN_DIFFERENTLY, b.in_python(_rewritten, STRING, found))


def _as_string(found: Expr) -> Expr:
    """A string loses its quotes, and any other value stays JSON."""
    string = r"CASE WHEN contains($0, '\') THEN json_extract_string($0, '$') ELSE $0[2:-2] END"
    template = f"""CASE WHEN starts_with($0, '"') THEN {string} ELSE $1 END"""
    return formula(template, STRING, found, _as_spark_writes(found))


def _as_string_or_null(found: Expr) -> Expr:
    return formula("CASE WHEN $0 <> 'null' THEN $1 END", STRING, found, _as_string(found), nullable=True)


def _repeats_a_name(text: Expr, steps: Sequence[Step]) -> Expr:
    """Whether an object may have one of the path's names twice. DuckDB would look only at the first."""
    names = [step for step in steps if isinstance(step, str)]
    if not names:
        return b.FALSE
    return formula("regexp_matches($0, $1)", t.BOOLEAN, text, json_patterns.repeating(names))


def _one_value(text: Expr, steps: Sequence[Step], path: str, plainly: Expr) -> Expr:
    extracted = "coalesce(CAST(json_extract($0, $1) AS VARCHAR), '')"
    is_field = bool(steps) and isinstance(steps[-1], str)
    is_missing = "$0 IN ('', 'null')" if is_field else "$0 = ''"  # a null counts only as an element
    template = f"CASE WHEN $0 IS NULL THEN $1 WHEN {is_missing} THEN CASE WHEN $2 THEN $1 END ELSE $3 END"

    def result(found: Expr) -> Expr:
        return formula(template, STRING, found, plainly, _repeats_a_name(text, steps), _as_string(found))

    return _with_variable(_if_strict(extracted, STRING, text, path), result)


def _every_value(text: Expr, steps: Sequence[Step], path: str, plainly: Expr) -> Expr:
    extracted = "CAST(json_extract($0, $1) AS VARCHAR[])"
    if isinstance(steps[-1], str):
        extracted = f"list_filter({extracted}, lambda item: item <> 'null')"
    bracketed = "CASE len(items) WHEN 0 THEN '' WHEN 1 THEN items[1] ELSE '[' || array_to_string(items, ',') || ']' END"
    joined = _if_strict(f"list_transform([{extracted}], lambda items: {bracketed})[1]", STRING, text, path)

    def result(found: Expr) -> Expr:
        template = "CASE WHEN $0 IS NULL OR $2 THEN $1 WHEN $0 <> '' THEN $3 END"
        return formula(template, STRING, found, plainly, _repeats_a_name(text, steps), _as_spark_writes(found))

    return _with_variable(joined, result)


@builtin("get_json_object", STRING)
def get_json_object(text: Expr, path: Expr) -> Expr:
    def plainly(document: Expr) -> Expr:
        return b.in_python(plain_get_json_object, STRING, document, path).changed(nullable=True)

    steps = _steps_of(path.value) if isinstance(path, Constant) and path.value else None
    duckdb_path = None if steps is None else _duckdb_path(steps)
    if steps is None or duckdb_path is None:
        return plainly(text)
    extract = _every_value if EVERY in steps else _one_value
    return _with_variable(text, lambda it: b.unless_null(it, extract(it, steps, duckdb_path, plainly(it))))


@builtin("json_tuple", STRING)
def json_tuple(text: Expr, first: Expr, *rest: Expr) -> Expr:
    names = [first, *rest]

    def values(document: Expr) -> Expr:
        plainly = b.in_python(plain_json_tuple, _TEXTS, document, *names, takes_nulls=True)
        paths = [_duckdb_path([name.value]) if isinstance(name, Constant) and name.value else None for name in names]
        if None in paths:
            return plainly
        has_no_repeats = "list_transform([json_keys($0)], lambda names: len(names) = list_unique(names))[1]"
        extracted = f"CAST(json_extract($0, [{b.places(len(paths), start=1)}]) AS VARCHAR[])"
        found = _if_strict(f"CASE WHEN {has_no_repeats} THEN {extracted} END", _TEXTS, document, *paths)
        return formula("coalesce($0, $1)", _TEXTS, b.each(found, _as_string_or_null), plainly)

    def as_row(texts: Expr) -> Expr:
        columns = [formula(f"$0[{index + 1}]", STRING, texts, nullable=True) for index in range(len(names))]
        return b.struct_of((f"c{index}", column) for index, column in enumerate(columns))

    return Generator(array(b.let(_with_variable(text, values), as_row)))


def map_of_strings(text: Expr, plainly: Callable[[Expr], Expr]) -> Expr:
    """An object as a map from each name to the text of its value. `plainly` makes it from any other text."""
    kind = t.MapType(STRING, STRING)

    def from_names(document: Expr, names: Expr) -> Expr:
        found = formula("CAST(json_extract($0, '$.*') AS VARCHAR[])", _TEXTS, document)
        is_usual = "len($0) > 0 AND len($0) = list_unique($0)"
        template = f"CASE WHEN {is_usual} THEN map($0, $1) ELSE $2 END"
        return formula(template, kind, names, b.each(found, _as_string_or_null), plainly(document))

    def result(document: Expr) -> Expr:
        return _with_variable(_if_strict("json_keys($0)", _TEXTS, document), partial(from_names, document))

    return _with_variable(text, result)


def _of_container(bracket: str, template: str, plain: Callable[[str], object], kind: t.DataType, text: Expr) -> Expr:
    """A function that gives NULL unless the text starts with the bracket."""

    def result(document: Expr) -> Expr:
        quickly = _if_strict(template, kind, document)
        choice = rf"CASE WHEN regexp_matches($0, '^\s*\{bracket}') THEN coalesce($1, $2) END"
        return formula(choice, kind, document, quickly, b.in_python(plain, kind, document))

    return _with_variable(text, result)


@builtin("json_array_length", STRING)
def json_array_length(text: Expr) -> Expr:
    return _of_container("[", "json_array_length($0)", plain_json_array_length, t.INT, text)


@builtin("json_object_keys", STRING)
def json_object_keys(text: Expr) -> Expr:
    return _of_container("{", "json_keys($0)", plain_json_object_keys, _TEXTS, text)
