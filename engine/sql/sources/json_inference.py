"""The types of JSON's values, as Spark infers them."""

from __future__ import annotations

from collections.abc import Hashable

from engine.sql import types as t
from engine.sql.expressions.coercion import wider
from engine.sql.sources.json_values import JsonOptions, Node

MAX_NESTING = 100


def type_of(node: Node, options: JsonOptions, depth: int = 0) -> t.DataType:
    if depth > MAX_NESTING:
        raise ValueError("It is nested too deeply.")
    if isinstance(node, tuple):
        fields = dict(node)
        return t.StructType([t.StructField(name, type_of(fields[name], options, depth + 1)) for name in sorted(fields)])
    if isinstance(node, list):
        element: t.DataType = t.NULL
        for item in node:
            element = merged(element, type_of(item, options, depth + 1))
        return t.ArrayType(element)
    if node is None or node == "":
        return t.NULL
    if isinstance(node, str) or options.primitives_as_string:
        return t.STRING
    if isinstance(node, bool):
        return t.BOOLEAN
    if isinstance(node, int) and -(2**63) <= node < 2**63:
        return t.LONG
    if isinstance(node, int) and abs(node) < 10**38:
        return t.DecimalType(len(str(abs(node))), 0)
    return t.DOUBLE


def shape_of(node: Node) -> Hashable:
    """Nodes of one shape have one type, and the shape is much quicker to find."""
    kind: type = type(node)
    if kind is tuple:
        return tuple([(name, shape_of(value)) for name, value in node])
    if kind is list:
        return frozenset(map(shape_of, node))
    if node == "" or (kind is int and abs(node) >= 2**63):  # the type of these depends on their value
        return node
    return kind


def merged(one: t.DataType, other: t.DataType) -> t.DataType:
    """The type that holds the values of both. A string can hold anything."""
    if one == t.NULL:
        return other
    if other in (one, t.NULL):
        return one
    if isinstance(one, t.StructType) and isinstance(other, t.StructType):
        left = {field.name: field.dataType for field in one}
        right = {field.name: field.dataType for field in other}
        names = sorted(left.keys() | right.keys())
        return t.StructType(
            [t.StructField(name, merged(left.get(name, t.NULL), right.get(name, t.NULL))) for name in names]
        )
    if isinstance(one, t.ArrayType) and isinstance(other, t.ArrayType):
        return t.ArrayType(merged(one.elementType, other.elementType))
    if isinstance(one, t.NumericType) and isinstance(other, t.NumericType):
        return wider(one, other) or t.STRING
    return t.STRING


def finished(kind: t.DataType, drops_nulls: bool = False) -> t.DataType | None:
    """What was always null becomes a string, unless it is dropped. What was always an empty object is dropped too."""
    if isinstance(kind, t.ArrayType):
        element = finished(kind.elementType, drops_nulls)
        return None if element is None else t.ArrayType(element)
    if isinstance(kind, t.StructType):
        fields = []
        for field in kind:
            field_type = finished(field.dataType, drops_nulls)
            if field_type is not None:
                fields.append(t.StructField(field.name, field_type))
        return t.StructType(fields) if fields else None
    if kind == t.NULL:
        return None if drops_nulls else t.STRING
    return kind
