"""Functions that read and write JSON that is held in a column of strings."""

from __future__ import annotations

from collections.abc import Mapping

from engine.sql.column import Column, ColumnOrName, flattened
from engine.sql.functions.calls import as_value, call, optional
from engine.sql.types import DataType


def from_json(
    col: ColumnOrName, schema: DataType | Column | str, options: Mapping[str, object] | None = None
) -> Column:
    """The struct, array or map that JSON text stands for, by a schema.

    What does not fit is NULL, unless the option `mode` is FAILFAST.

    >>> df = spark.createDataFrame([('{"height": 30}',)], "record string")
    >>> df.select(F.from_json("record", "height int, age int")).first()[0]
    Row(height=30, age=None)
    """
    return call("from_json", col, as_value(schema), *optional(options))


def to_json(col: ColumnOrName, options: Mapping[str, object] | None = None) -> Column:
    """A struct, an array or a map as JSON text. By default, a struct's NULL fields are left out.

    >>> df = spark.createDataFrame([("oak", 30)], "tree string, height int")
    >>> df.select(F.to_json(F.struct("tree", "height"))).first()[0]
    '{"tree":"oak","height":30}'
    """
    return call("to_json", col, *optional(options))


def schema_of_json(json: Column | str, options: Mapping[str, object] | None = None) -> Column:
    """The type of one constant JSON text, written so that `from_json` takes it as a schema."""
    return call("schema_of_json", as_value(json), *optional(options))


def get_json_object(col: ColumnOrName, path: str) -> Column:
    """The part of JSON text that a path such as `$.trees[0].name` leads to, as a string.

    It is NULL if there is none, or if the text is not JSON.

    >>> df = spark.createDataFrame([('{"trees": ["oak", "ash"]}',)], "record string")
    >>> df.select(F.get_json_object("record", "$.trees[1]")).first()[0]
    'ash'
    """
    return call("get_json_object", col, as_value(path))


def json_tuple(col: ColumnOrName, *fields: str) -> Column:
    """The named fields of a JSON object, as strings in the columns `c0`, `c1` and so on."""
    return call("json_tuple", col, *map(as_value, flattened(fields)))


def json_array_length(col: ColumnOrName) -> Column:
    """The number of elements in a JSON array, or NULL if the text is not one."""
    return call("json_array_length", col)


def json_object_keys(col: ColumnOrName) -> Column:
    """An array of the keys of a JSON object, or NULL if the text is not one."""
    return call("json_object_keys", col)
