"""From JSON to the stored form of a type, a record at a time. The function for a type is put together once."""

from __future__ import annotations

import base64
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from engine.sql import types as t
from engine.sql.expressions.coercion import TIMES
from engine.sql.sources.json_values import JsonOptions, Node, valid_text
from engine.sql.values.conversion import rounded
from engine.sql.values.layout import arrow_type

Number = TypeVar("Number", int, Decimal)
Read = Callable[[Node], Any]
_ANY_NODE = (str, int, Decimal, float, bool, tuple, list)
_EPOCH = datetime(1970, 1, 1)


class RecordReader:
    """A field that does not fit becomes NULL, and the rest of its record is kept."""

    def __init__(self, kind: t.DataType, options: JsonOptions) -> None:
        self._kind = kind
        self._options = options
        self._all_fitted = True  # of the record that is being read
        self._read = self._reader(kind)
        self._corrupt_key = None
        if isinstance(kind, t.StructType) and options.corrupt_column in kind.names:
            self._corrupt_key = f"f{kind.names.index(options.corrupt_column)}"

    def from_node(self, node: Node, text: str) -> tuple[Any, bool]:
        """The stored value, and whether all of it fitted. `node` is None for a text that could not be parsed."""
        self._all_fitted = True
        value: Any = None if node is None else self._or_null(self._read, node)
        if value is None:
            self._all_fitted = False
            if isinstance(self._kind, t.StructType):
                value = {}
        if self._corrupt_key:
            value[self._corrupt_key] = None if self._all_fitted else text
        return value, self._all_fitted

    def from_text(self, text: str) -> tuple[Any, bool]:
        """As `from_node`. A blank text is NULL, and one object counts as an array of one."""
        try:
            node = self._options.parse(text)
        except ValueError:
            return self.from_node(None, text) if text.strip() else (None, True)
        if isinstance(self._kind, t.ArrayType) and isinstance(node, tuple):
            node = [node]
        return self.from_node(node, text)

    def _or_null(self, read: Read, node: Node) -> Any:
        try:
            return read(node)
        except (ValueError, ArithmeticError):
            self._all_fitted = False
            return None

    def _reader(self, kind: t.DataType) -> Read:
        accepted, convert = self._conversion(kind.sqlType() if isinstance(kind, t.UserDefinedType) else kind)

        def read(node: Node) -> Any:
            if type(node) in accepted:
                return convert(node)
            if node is None:
                return None
            raise ValueError(node)

        return read

    def _conversion(self, kind: t.DataType) -> tuple[tuple[type, ...], Read]:
        """The classes of node that a type accepts, and what turns them into its stored form."""
        match kind:
            case t.StructType():
                fields = [(f"f{index}", field.name, self._reader(field.dataType)) for index, field in enumerate(kind)]
                return (tuple,), partial(self._struct, fields)
            case t.ArrayType():
                read_element = self._reader(kind.elementType)
                return (list,), lambda node: list(map(read_element, node))
            case t.MapType():
                read_value = self._reader(kind.valueType)
                accepted = (tuple,) if kind.keyType == t.STRING else ()
                return accepted, lambda node: [(valid_text(key), read_value(item)) for key, item in dict(node).items()]
            case t.StringType():
                return _ANY_NODE, valid_text
            case t.IntegralType():
                limit = 2 ** (arrow_type(kind).bit_width - 1)
                return (int,), lambda node: _within(node, -limit, limit)
            case t.DecimalType():
                limit = 10 ** (kind.precision - kind.scale)
                return (int, Decimal, str), lambda node: _within(rounded(Decimal(node), kind.scale), -limit, limit)
            case t.FractionalType():
                return (int, Decimal, float, str), _float
            case t.BinaryType():
                return (str,), base64.b64decode
            case t.TimestampType():
                return (str, int), self._timestamp
            case _ if kind in TIMES:
                return (str,), partial(self._options.times.read, kind)
        return (bool,), bool

    def _struct(self, fields: list[tuple[str, str, Read]], node: Node) -> dict[str, Any]:
        members = dict(node)
        return {key: self._or_null(read, members.get(name)) for key, name, read in fields}

    def _timestamp(self, node: str | int) -> date:
        if isinstance(node, str):
            return self._options.times.read(t.TIMESTAMP, node)
        return _EPOCH + timedelta(seconds=node)


def _within(number: Number, low: int, high: int) -> Number:
    if not low <= number < high:
        raise ValueError(number)
    return number


def _float(node: int | Decimal | float | str) -> float:
    if isinstance(node, str) and node.lstrip("+-") not in ("NaN", "Infinity", "INF"):
        raise ValueError(node)
    return float(node)
