"""Structs and maps, and reaching into them and into arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from engine.sql import types as t
from engine.sql.builtins.arrays import array, at, field_name
from engine.sql.builtins.registry import apply, builtin
from engine.sql.conf import is_ansi
from engine.sql.errors import AnalysisException, nearest
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import a_map, an_array, coerced, integral, mismatch, unified
from engine.sql.expressions.typed import Constant, Expr


@builtin("struct")
def struct(*values: Expr) -> Expr:
    return b.struct_of((field_name(value, f"col{index}"), value) for index, value in enumerate(values, 1))


def _in_pairs(values: Sequence[Expr], what: str) -> tuple[Sequence[Expr], Sequence[Expr]]:
    if len(values) % 2:
        raise AnalysisException(f"[WRONG_NUM_ARGS] {what} and values go in pairs, and there are {len(values)} in all.")
    return values[::2], values[1::2]


@builtin("named_struct")
def named_struct(*parts: Expr) -> Expr:
    names, values = _in_pairs(parts, "Names")
    return b.struct_of((b.value_of(name, "A field's name"), value) for name, value in zip(names, values))


def field_index(kind: t.StructType, name: str) -> int:
    found = [index for index, known in enumerate(kind.names) if known.lower() == name.lower()]
    if len(found) > 1:
        raise AnalysisException(f"[AMBIGUOUS_REFERENCE_TO_FIELDS] The struct has {len(found)} fields called `{name}`.")
    if not found:
        raise AnalysisException(f"[FIELD_NOT_FOUND] The struct has no field `{name}`. {nearest(name, kind.names)}")
    return found[0]


def item(container: Expr, key: Expr) -> Expr:
    """`container[key]` and `container.key`. A struct's field keeps its name, for the column that it may become."""
    kind = container.type
    name = key.value if isinstance(key, Constant) and isinstance(key.value, str) else None
    if isinstance(kind, t.StructType) and name is not None:
        result = b.field_of(container, field_index(kind, name))
    elif isinstance(kind, t.ArrayType) and isinstance(kind.elementType, t.StructType) and name is not None:
        result = b.each(container, partial(b.field_of, index=field_index(kind.elementType, name)))
    elif isinstance(kind, t.ArrayType | t.MapType):
        return _element(container, key, first=0).changed(label=f"{container.label}[{key.label}]")
    else:
        raise AnalysisException(
            f"[INVALID_EXTRACT_BASE_FIELD_TYPE] `{container.label}` is {kind.simpleString()}, which has no "
            f"`{key.label}` in it. If that is a method, Column does not have it. If a column's name has a dot in it, "
            "put the name in backticks."
        )
    return result.changed(label=f"{container.label}.{name}", name=name)


def _element(container: Expr, key: Expr, *, first: int, is_try: bool = False) -> Expr:
    """Arrays count from `first`. Those that count from 1 also count back from -1."""
    if isinstance(container.type, t.MapType):
        return formula(
            "($0)[$1]", container.type.valueType, container, coerced(key, container.type.keyType), nullable=True
        )
    container = an_array(container)
    index = coerced(integral(key), t.LONG)
    if first == 1:
        cases = "WHEN $1 = 0 THEN error('[INVALID_INDEX_OF_ZERO] Elements count from 1, or back from -1.') "
        cases += "WHEN abs($1) <= len($0) THEN $2"
    else:
        cases = "WHEN $1 >= 0 AND $1 < len($0) THEN $2"
    if is_ansi() and not is_try:
        complaint = "'[INVALID_ARRAY_INDEX] There is no index ' || $1 || ' in an array of ' || len($0) || $3"
        cases += f" WHEN $1 + len($0) IS NOT NULL THEN error({complaint})"
    advice = f" elements. Use {'try_element_at' if first else 'get'} to get NULL instead."

    def pick(items: Expr) -> Expr:
        found = at(items, formula(f"$0 + {1 - first}", t.LONG, index))
        return formula(f"CASE {cases} END", found.type, items, index, found, advice, nullable=True)

    return b.let(container, pick)


builtin("[]", label="{0}[{1}]")(partial(_element, first=0))
builtin("get", None, t.INT)(partial(_element, first=0, is_try=True))
builtin("element_at")(partial(_element, first=1))
builtin("try_element_at")(partial(_element, first=1, is_try=True))


def _edited(value: Expr, path: Sequence[str], new: Expr | None) -> Expr:
    """A struct with one field replaced or added or, if `new` is None, dropped."""
    if not isinstance(value.type, t.StructType):
        raise mismatch(value, "a struct")

    def rebuild(old: Expr) -> Expr:
        fields = b.fields_of(old)
        name, *inner_path = path
        replacement = new
        if inner_path:
            _, inner_struct = fields[field_index(old.type, name)]
            replacement = _edited(inner_struct, inner_path, new)
        if replacement is not None and name.lower() not in map(str.lower, old.type.names):
            fields.append((name, replacement))
        kept = []
        for known, field in fields:
            if known.lower() != name.lower():
                kept.append((known, field))
            elif replacement is not None:
                kept.append((name, replacement))
        if not kept:
            raise AnalysisException("[DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS] A struct must keep a field.")
        return b.unless_null(old, b.struct_of(kept))

    return b.let(value, rebuild)


@builtin("with_field", label="update_fields({0}, WithField({2}))")
def with_field(value: Expr, name: Expr, new: Expr) -> Expr:
    return _edited(value, syntax.name_parts(b.value_of(name)), new)


@builtin("drop_fields", label=lambda _, value, *names: f"update_fields({value}{', dropfield()' * len(names)})")
def drop_fields(value: Expr, *names: Expr) -> Expr:
    for name in names:
        value = _edited(value, syntax.name_parts(b.value_of(name)), None)
    return value


@builtin("map_from_arrays", an_array)
def map_from_arrays(keys: Expr, values: Expr) -> Expr:
    entry = (
        t.StructType().add("key", keys.type.elementType).add("value", values.type.elementType, values.type.containsNull)
    )
    entries = "list_transform(list_zip($0, $1), lambda e: struct_pack(f0 := e[1], f1 := e[2]))"
    uneven = "error('[MAP_KEY_VALUE_DIFF_SIZES] A map needs as many values as keys.')"
    sql = f"CASE WHEN len($0) = len($1) THEN {entries} WHEN len($0) <> len($1) THEN {uneven} END"
    return b.map_of(formula(sql, t.ArrayType(entry), keys, values))


@builtin("map")
def create_map(*parts: Expr) -> Expr:
    keys, values = _in_pairs(parts, "Keys")
    return map_from_arrays(array(*keys), array(*values))


@builtin("map_from_entries", an_array)
def map_from_entries(entries: Expr) -> Expr:
    if not isinstance(entries.type.elementType, t.StructType) or len(entries.type.elementType) != 2:
        raise mismatch(entries, "an array of pairs")
    return b.map_of(entries)


@builtin("map_concat", a_map)
def map_concat(first: Expr, *rest: Expr) -> Expr:
    return b.map_of(apply("concat", *map(b.entries_of, unified(first, *rest))))


builtin("map_entries", a_map)(b.entries_of)


@builtin("map_keys", a_map)
def map_keys(mapping: Expr) -> Expr:
    return formula("map_keys($0)", t.ArrayType(mapping.type.keyType), mapping)


@builtin("map_values", a_map)
def map_values(mapping: Expr) -> Expr:
    return formula("map_values($0)", t.ArrayType(mapping.type.valueType), mapping)


@builtin("map_contains_key", a_map, None)
def map_contains_key(mapping: Expr, key: Expr) -> Expr:
    return formula("map_contains($0, $1)", t.BOOLEAN, mapping, cast(key, mapping.type.keyType))
