"""The types of columns."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from typing import Any, Self

from engine.sql import extensions
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.row import Row

__all__ = [
    *("ArrayType", "AtomicType", "BinaryType", "BooleanType", "ByteType", "CharType", "DataType", "DateType"),
    *("DayTimeIntervalType", "DecimalType", "DoubleType", "FloatType", "FractionalType", "IntegerType"),
    *("IntegralType", "LongType", "MapType", "NullType", "NumericType", "ShortType", "StringType"),
    *("StructField", "StructType", "TimestampNTZType", "TimestampType", "UserDefinedType", "VarcharType"),
    "Row",
    "YearMonthIntervalType",
]


class DataType:
    _sql = ""  # its name in SQL, where that is not its name in JSON

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.removesuffix("Type").lower()

    def simpleString(self) -> str:
        return self._sql or self.typeName()

    def jsonValue(self) -> Any:
        return self.simpleString() if vars(self) else self.typeName()

    def json(self) -> str:
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    @staticmethod
    def fromDDL(ddl: str) -> DataType:
        from engine.sql.ddl import parse_type

        return parse_type(ddl)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.simpleString())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"


class NullType(DataType):
    @classmethod
    def typeName(cls) -> str:
        return "void"


class AtomicType(DataType):
    pass


class NumericType(AtomicType):
    pass


class IntegralType(NumericType):
    pass


class FractionalType(NumericType):
    pass


class StringType(AtomicType):
    def __init__(self, collation: str = "UTF8_BINARY") -> None:
        if collation != "UTF8_BINARY":
            raise NotImplementedError("Collations are not supported. Compare lower() of both sides instead.")


class VarcharType(AtomicType):
    """A column of this type is a string, of any length."""

    def __init__(self, length: int) -> None:
        self.length = length

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"


class CharType(VarcharType):
    pass


class BinaryType(AtomicType):
    pass


class BooleanType(AtomicType):
    pass


class DateType(AtomicType):
    pass


class TimestampType(AtomicType):
    pass


class TimestampNTZType(AtomicType):
    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


class ByteType(IntegralType):
    _sql = "tinyint"


class ShortType(IntegralType):
    _sql = "smallint"


class IntegerType(IntegralType):
    _sql = "int"


class LongType(IntegralType):
    _sql = "bigint"


class FloatType(FractionalType):
    pass


class DoubleType(FractionalType):
    pass


class DecimalType(FractionalType):
    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        if not 0 <= scale <= precision <= 38 or not precision:
            raise PySparkValueError(f"decimal({precision},{scale}) needs 1 to 38 digits, and no more after the point.")
        self.precision, self.scale = precision, scale

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"


class IntervalType(AtomicType):
    units: tuple[str, ...]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        self.startField = startField or 0
        self.endField = endField if endField is not None else len(self.units) - 1 if startField is None else startField

    def simpleString(self) -> str:
        return "interval " + " to ".join(dict.fromkeys([self.units[self.startField], self.units[self.endField]]))


class DayTimeIntervalType(IntervalType):
    units = ("day", "hour", "minute", "second")
    DAY, HOUR, MINUTE, SECOND = range(4)


class YearMonthIntervalType(IntervalType):
    units = ("year", "month")
    YEAR, MONTH = range(2)


def _checked(kind: Any) -> DataType:
    if not isinstance(kind, DataType):
        raise PySparkTypeError(f"{kind!r} is not a type. Write it with its brackets, as in StringType().")
    return kind


class ArrayType(DataType):
    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType, self.containsNull = _checked(elementType), containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {"type": "array", "elementType": self.elementType.jsonValue(), "containsNull": self.containsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        return cls(from_json(json["elementType"]), json["containsNull"])


class MapType(DataType):
    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType, self.valueType, self.valueContainsNull = _checked(keyType), _checked(valueType), valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> Any:
        parts = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **parts, "valueContainsNull": self.valueContainsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        return cls(from_json(json["keyType"]), from_json(json["valueType"]), json["valueContainsNull"])


class StructField(DataType):
    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        if not isinstance(name, str):
            raise PySparkTypeError(f"A field's name must be a string, not {name!r}.")
        self.name, self.dataType, self.nullable, self.metadata = name, _checked(dataType), nullable, metadata or {}

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> Any:
        return {
            "name": self.name,
            "type": self.dataType.jsonValue(),
            "nullable": self.nullable,
            "metadata": self.metadata,
        }

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        return cls(json["name"], from_json(json["type"]), json.get("nullable", True), json.get("metadata"))

    def __repr__(self) -> str:
        return f"StructField({self.name!r}, {self.dataType!r}, {self.nullable})"


class StructType(DataType):
    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = list(fields or ())
        if not all(isinstance(field, StructField) for field in self.fields):
            raise PySparkTypeError("A StructType takes a list of StructFields.")

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
        return self.names

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> Self:
        if not isinstance(field, StructField):
            kind = self.fromDDL(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, _checked(kind), nullable, metadata)
        self.fields.append(field)
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, str):
            return {field.name: field for field in reversed(self.fields)}[key]
        return StructType(self.fields[key]) if isinstance(key, slice) else self.fields[key]

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self)}>"

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        return cls([StructField.fromJson(field) for field in json["fields"]])

    def toNullable(self) -> StructType:
        return all_nullable(self)

    def toDDL(self) -> str:
        return ",".join(f"{quoted(it.name)} {sql_name(it.dataType)}{'' if it.nullable else ' NOT NULL'}" for it in self)

    def treeString(self, maxDepth: int = sys.maxsize) -> str:
        return "".join(f"{line}\n" for line in ["root", *_tree(self, " |", maxDepth if maxDepth > 0 else sys.maxsize)])


class UserDefinedType(DataType):
    """Python objects that are stored as `sqlType()`. A class names its type in the attribute `__UDT__`."""

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def sqlType(cls) -> DataType:
        raise NotImplementedError(f"{cls.__name__} must define sqlType().")

    def serialize(self, obj: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define serialize().")

    def deserialize(self, datum: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define deserialize().")

    def as_text(self, obj: Any) -> str:
        """How `show` writes it."""
        return str(obj)

    def simpleString(self) -> str:
        return "udt"

    def jsonValue(self) -> Any:
        name = f"{type(self).__module__}.{type(self).__name__}"
        return {"type": "udt", "pyClass": name, "sqlType": self.sqlType().jsonValue()}


NULL, BOOLEAN, STRING, BINARY = NullType(), BooleanType(), StringType(), BinaryType()
BYTE, SHORT, INT, LONG, FLOAT, DOUBLE = ByteType(), ShortType(), IntegerType(), LongType(), FloatType(), DoubleType()
DATE, TIMESTAMP, TIMESTAMP_NTZ = DateType(), TimestampType(), TimestampNTZType()
DAY_TIME, YEAR_MONTH = DayTimeIntervalType(), YearMonthIntervalType()


def from_json(value: Any) -> DataType:
    if isinstance(value, str):
        return DataType.fromDDL(value)
    if value["type"] == "udt":
        module, _, name = value["pyClass"].rpartition(".")
        # A file must not choose what is imported. Without its class, a value is read as it is stored.
        found = extensions.find(extensions.TYPES, value["pyClass"]) or getattr(sys.modules.get(module), name, None)
        return (
            found() if isinstance(found, type) and issubclass(found, UserDefinedType) else from_json(value["sqlType"])
        )
    kinds: dict[str, Any] = {"array": ArrayType, "map": MapType, "struct": StructType}
    return kinds[value["type"]].fromJson(value)


def all_nullable(kind: Any) -> Any:
    match kind:
        case ArrayType():
            return ArrayType(all_nullable(kind.elementType))
        case MapType():
            return MapType(all_nullable(kind.keyType), all_nullable(kind.valueType))
        case StructType():
            return StructType([StructField(it.name, all_nullable(it.dataType), True, it.metadata) for it in kind])
    return kind


def quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name) else f"`{name.replace('`', '``')}`"


def sql_name(kind: DataType) -> str:
    match kind:
        case ArrayType():
            return f"ARRAY<{sql_name(kind.elementType)}>"
        case MapType():
            return f"MAP<{sql_name(kind.keyType)}, {sql_name(kind.valueType)}>"
        case StructType():
            return f"STRUCT<{', '.join(f'{quoted(it.name)}: {sql_name(it.dataType)}' for it in kind)}>"
    return kind.simpleString().upper()


def _tree(kind: DataType, margin: str, depth: int) -> Iterator[str]:
    parts: list[tuple[str, DataType, str, bool]] = []
    match kind:
        case StructType():
            parts = [(field.name, field.dataType, "nullable", field.nullable) for field in kind]
        case ArrayType():
            parts = [("element", kind.elementType, "containsNull", kind.containsNull)]
        case MapType():
            parts = [("key", kind.keyType, "", False)]
            parts += [("value", kind.valueType, "valueContainsNull", kind.valueContainsNull)]
    for name, part, flag, is_set in parts if depth else ():
        shown = part.simpleString() if isinstance(part, UserDefinedType) else part.jsonValue()
        note = f" ({flag} = {str(is_set).lower()})" if flag else ""
        yield f"{margin}-- {name}: {shown if isinstance(shown, str) else shown['type']}{note}"
        yield from _tree(part, margin + "    |", depth - 1)
