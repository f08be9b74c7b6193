"""Functions that read and write XML that is held in a column of strings."""

from __future__ import annotations

from collections.abc import Mapping

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import as_value, call, optional
from engine.sql.types import StructType


def from_xml(
    col: ColumnOrName, schema: StructType | Column | str, options: Mapping[str, object] | None = None
) -> Column:
    """The struct that an element stands for, by a schema. An attribute's field has `_` before its name.

    >>> df = spark.createDataFrame([('<tree age="90"><kind>oak</kind></tree>',)], "record string")
    >>> df.select(F.from_xml("record", "kind string, _age int")).first()[0]
    Row(kind='oak', _age=90)
    """
    return call("from_xml", col, as_value(schema), *optional(options))


def to_xml(col: ColumnOrName, options: Mapping[str, object] | None = None) -> Column:
    """A struct as an element, whose name is the option `rowTag` or else ROW."""
    return call("to_xml", col, *optional(options))


def schema_of_xml(xml: Column | str, options: Mapping[str, object] | None = None) -> Column:
    """The type of one constant element, written so that `from_xml` takes it as a schema."""
    return call("schema_of_xml", as_value(xml), *optional(options))


def xpath(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """An array of the texts or attributes that a constant XPath selects.

    >>> df = spark.createDataFrame([("<wood><tree>oak</tree><tree>ash</tree></wood>",)], "record string")
    >>> df.select(F.xpath("record", F.lit("wood/tree/text()"))).first()[0]
    ['oak', 'ash']
    """
    return call("xpath", xml, path)


def xpath_string(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The text of the first node that the XPath selects. It is empty if there is none."""
    return call("xpath_string", xml, path)


def xpath_boolean(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """Whether the XPath is true, or selects anything."""
    return call("xpath_boolean", xml, path)


def xpath_double(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The XPath's value as a double, or NaN if it is no number."""
    return call("xpath_double", xml, path)


def xpath_number(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """Another name for `xpath_double`: the XPath's value as a double."""
    return call("xpath_number", xml, path)


def xpath_float(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The XPath's value as a float, or NaN if it is no number."""
    return call("xpath_float", xml, path)


def xpath_long(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The XPath's value as a bigint, or 0 if it is no number."""
    return call("xpath_long", xml, path)


def xpath_int(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The XPath's value as an int, or 0 if it is no number."""
    return call("xpath_int", xml, path)


def xpath_short(xml: ColumnOrName, path: ColumnOrName) -> Column:
    """The XPath's value as a smallint, or 0 if it is no number."""
    return call("xpath_short", xml, path)
