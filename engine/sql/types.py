"""The types of columns."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, Self

from engine.core.unsupported import not_supported, refuses_absent_members
from engine.sql import extensions, type_parser
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.row import Row

__all__ = [
    "ArrayType",
    "AtomicType",
    "BinaryType",
    "BooleanType",
    "ByteType",
    "CalendarIntervalType",
    "CharType",
    "DataType",
    "DateType",
    "DayTimeIntervalType",
    "DecimalType",
    "DoubleType",
    "FloatType",
    "FractionalType",
    "IntegerType",
    "IntegralType",
    "LongType",
    "MapType",
    "NullType",
    "NumericType",
    "Row",
    "ShortType",
    "StringType",
    "StructField",
    "StructType",
    "TimestampNTZType",
    "TimestampType",
    "UserDefinedType",
    "VarcharType",
    "YearMonthIntervalType",
]


@refuses_absent_members("pyspark.sql.types.DataType")
class DataType:
    """The base class of all types. Two types are equal if their class and their parameters are."""

    _sql_name = ""  # its name in SQL, where that is not its name in JSON

    @classmethod
    def typeName(cls) -> str:
        """The type's name in JSON, without its parameters, such as "integer" or "array"."""
        return cls.__name__.removesuffix("Type").lower()

    def simpleString(self) -> str:
        """The type as `df.dtypes` shows it, such as "int" or "array<string>"."""
        return self._sql_name or self.typeName()

    def jsonValue(self) -> Any:
        """The type in Spark's JSON form: a string, or a dictionary if it has parts."""
        has_parameters = bool(vars(self))
        return self.simpleString() if has_parameters else self.typeName()

    def json(self) -> str:
        """`jsonValue` as text."""
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    @staticmethod
    def fromDDL(ddl: str) -> DataType:
        """The type that text such as "array<int>" stands for. "name string, age int" gives a `StructType`."""
        return _from_syntax(type_parser.parse(ddl))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.simpleString())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"


class NullType(DataType):
    """The type of a column that holds only NULL."""

    @classmethod
    def typeName(cls) -> str:
        return "void"


class AtomicType(DataType):
    """Any type whose values have no parts, unlike arrays, maps and structs."""


class NumericType(AtomicType):
    """Any type of number."""


class IntegralType(NumericType):
    """Any type of whole number."""


class FractionalType(NumericType):
    """Any type of number that may have a fraction."""


class StringType(AtomicType):
    """Text of any length, compared by its UTF-8 bytes. It is `str` in Python."""

    def __init__(self, collation: str = "UTF8_BINARY") -> None:
        if collation != "UTF8_BINARY":
            raise not_supported("A collation")


class VarcharType(AtomicType):
    """A column of this type is a string, of any length."""

    def __init__(self, length: int) -> None:
        self.length = length

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"


class CharType(VarcharType):
    """A column of this type is a string, of any length and with no padding."""


class BinaryType(AtomicType):
    """Bytes."""


class BooleanType(AtomicType):
    """True or false."""


class DateType(AtomicType):
    """A day of the calendar. It is `datetime.date` in Python."""


class TimestampType(AtomicType):
    """An instant, to the microsecond. It is `datetime.datetime` in Python."""


class TimestampNTZType(AtomicType):
    """A date and a time on a clock, with no time zone (NTZ)."""

    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


class ByteType(IntegralType):
    """A whole number of 8 bits, from -128 to 127."""

    _sql_name = "tinyint"


class ShortType(IntegralType):
    """A whole number of 16 bits, from -32,768 to 32,767."""

    _sql_name = "smallint"


class IntegerType(IntegralType):
    """A whole number of 32 bits, up to about 2.1 billion either way."""

    _sql_name = "int"


class LongType(IntegralType):
    """A whole number of 64 bits. It is the type that is inferred for Python's `int`."""

    _sql_name = "bigint"


class FloatType(FractionalType):
    """A floating-point number of 32 bits."""


class DoubleType(FractionalType):
    """A floating-point number of 64 bits, like Python's `float`."""


class DecimalType(FractionalType):
    """An exact number of `precision` digits, `scale` of them after the point. It is `decimal.Decimal` in Python."""

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        if not 0 <= scale <= precision <= 38 or not precision:
            raise PySparkValueError(f"decimal({precision},{scale}) needs 1 to 38 digits, and no more after the point.")
        self.precision = precision
        self.scale = scale

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"


class IntervalType(AtomicType):
    """A length of time. `startField` and `endField` are the indexes in `units` of its largest and smallest unit."""

    units: tuple[str, ...]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        if endField is None:
            endField = len(self.units) - 1 if startField is None else startField
        self.startField = startField or 0
        self.endField = endField

    def simpleString(self) -> str:
        largest = self.units[self.startField]
        smallest = self.units[self.endField]
        return f"interval {largest}" if largest == smallest else f"interval {largest} to {smallest}"


class DayTimeIntervalType(IntervalType):
    """A length of time in days, hours, minutes and seconds. It is `datetime.timedelta` in Python."""

    units = type_parser.DAY_TIME_UNITS
    DAY, HOUR, MINUTE, SECOND = range(4)


class YearMonthIntervalType(IntervalType):
    """A length of time in years and months."""

    units = type_parser.YEAR_MONTH_UNITS
    YEAR, MONTH = range(2)


class CalendarIntervalType(DataType):
    """Months, days and microseconds, as `make_interval` gives them. It is a `Row` of the three in Python."""

    @classmethod
    def typeName(cls) -> str:
        return "interval"


def _checked_type(given: object) -> DataType:
    if not isinstance(given, DataType):
        raise PySparkTypeError(f"{given!r} is not a type. Write it with its brackets, as in StringType().")
    return given


class ArrayType(DataType):
    """Any number of elements of one type. It is `list` in Python."""

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType = _checked_type(elementType)
        self.containsNull = containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {"type": "array", "elementType": self.elementType.jsonValue(), "containsNull": self.containsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        """The opposite of `jsonValue`."""
        return cls(from_json(json["elementType"]), json["containsNull"])

    def toNullable(self) -> ArrayType:
        """A copy in which every field, element and value may be NULL."""
        return all_nullable(self)


class MapType(DataType):
    """Keys of one type, none of them NULL, with values of another. It is `dict` in Python."""

    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType = _checked_type(keyType)
        self.valueType = _checked_type(valueType)
        self.valueContainsNull = valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {
            "type": "map",
            "keyType": self.keyType.jsonValue(),
            "valueType": self.valueType.jsonValue(),
            "valueContainsNull": self.valueContainsNull,
        }

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        """The opposite of `jsonValue`."""
        return cls(from_json(json["keyType"]), from_json(json["valueType"]), json["valueContainsNull"])

    def toNullable(self) -> MapType:
        """A copy in which every field, element and value may be NULL."""
        return all_nullable(self)


class StructField(DataType):
    """One column of a schema, or one field of a struct."""

    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        if not isinstance(name, str):
            raise PySparkTypeError(f"A field's name must be a string, not {name!r}.")
        self.name = name
        self.dataType = _checked_type(dataType)
        self.nullable = nullable
        self.metadata = metadata or {}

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
        """The opposite of `jsonValue`."""
        return cls(json["name"], from_json(json["type"]), json.get("nullable", True), json.get("metadata"))

    def __repr__(self) -> str:
        return f"StructField({self.name!r}, {self.dataType!r}, {self.nullable})"


class StructType(DataType):
    """Named fields in order: a DataFrame's schema, or the type of a column whose values are `Row`s.

    >>> schema = StructType().add("tree", "string", nullable=False).add("heights", ArrayType(DoubleType()))
    >>> schema.toDDL()
    'tree STRING NOT NULL,heights ARRAY<DOUBLE>'
    """

    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = list(fields or ())
        if not all(isinstance(field, StructField) for field in self.fields):
            raise PySparkTypeError("A StructType takes a list of StructFields.")

    @property
    def names(self) -> list[str]:
        """The fields' names, in order."""
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
        """The fields' names, in order."""
        return self.names

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> Self:
        """Append a field, given whole or by its name and type. It changes this schema, and returns it."""
        if not isinstance(field, StructField):
            if isinstance(data_type, str):
                data_type = self.fromDDL(data_type)
            field = StructField(field, _checked_type(data_type), nullable, metadata)
        self.fields.append(field)
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: str | int | slice) -> Any:
        """The first field of that name, the field at that position, or a schema of a slice of the fields."""
        if isinstance(key, str):
            return {field.name: field for field in reversed(self.fields)}[key]
        return StructType(self.fields[key]) if isinstance(key, slice) else self.fields[key]

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self)}>"

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> Self:
        """The opposite of `jsonValue`."""
        return cls([StructField.fromJson(field) for field in json["fields"]])

    def toNullable(self) -> StructType:
        """A copy in which every field, element and value may be NULL."""
        return all_nullable(self)

    def toDDL(self) -> str:
        """The schema as text that `fromDDL` reads, without its metadata."""
        columns = []
        for field in self:
            constraint = "" if field.nullable else " NOT NULL"
            columns.append(f"{quoted(field.name)} {sql_name(field.dataType)}{constraint}")
        return ",".join(columns)

    def treeString(self, maxDepth: int = sys.maxsize) -> str:
        """The schema as `printSchema` shows it, down to `maxDepth` levels if that is positive."""
        levels = maxDepth if maxDepth > 0 else sys.maxsize
        lines = ["root", *_tree_lines(self, " |", levels)]
        return "\n".join(lines) + "\n"


class UserDefinedType(DataType):
    """Python objects that are stored as `sqlType()`. A class names its type in the attribute `__UDT__`."""

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def sqlType(cls) -> DataType:
        """The type in which the objects are stored."""
        raise NotImplementedError(f"{cls.__name__} must define sqlType().")

    def serialize(self, obj: Any) -> Any:
        """The object as a value of `sqlType()`."""
        raise NotImplementedError(f"{type(self).__name__} must define serialize().")

    def deserialize(self, datum: Any) -> Any:
        """The object that a value of `sqlType()` stands for."""
        raise NotImplementedError(f"{type(self).__name__} must define deserialize().")

    def as_text(self, obj: Any) -> str:
        """How `show` writes it."""
        return str(obj)

    def simpleString(self) -> str:
        return "udt"

    def jsonValue(self) -> Any:
        name = f"{type(self).__module__}.{type(self).__name__}"
        return {"type": "udt", "pyClass": name, "sqlType": self.sqlType().jsonValue()}


NULL = NullType()
BOOLEAN = BooleanType()
STRING = StringType()
BINARY = BinaryType()
BYTE = ByteType()
SHORT = ShortType()
INT = IntegerType()
LONG = LongType()
FLOAT = FloatType()
DOUBLE = DoubleType()
DATE = DateType()
TIMESTAMP = TimestampType()
TIMESTAMP_NTZ = TimestampNTZType()
DAY_TIME = DayTimeIntervalType()
YEAR_MONTH = YearMonthIntervalType()
CALENDAR_INTERVAL = CalendarIntervalType()
CALENDAR_FIELDS = StructType([StructField("months", INT), StructField("days", INT), StructField("microseconds", LONG)])

_SIMPLE_TYPES = {
    data_type.typeName(): data_type
    for data_type in (
        NULL,
        BOOLEAN,
        STRING,
        BINARY,
        BYTE,
        SHORT,
        INT,
        LONG,
        FLOAT,
        DOUBLE,
        DATE,
        TIMESTAMP,
        TIMESTAMP_NTZ,
        CALENDAR_INTERVAL,
    )
}
_TYPES_WITH_NUMBERS: dict[str, Callable[..., DataType]] = {
    type_class.typeName(): type_class
    for type_class in (DecimalType, CharType, VarcharType, DayTimeIntervalType, YearMonthIntervalType)
}


def _from_syntax(syntax: type_parser.TypeSyntax) -> DataType:
    if syntax.name == "array":
        (element,) = syntax.parts
        return ArrayType(_from_syntax(element))
    if syntax.name == "map":
        key, value = syntax.parts
        return MapType(_from_syntax(key), _from_syntax(value))
    if syntax.name == "struct":
        struct = StructType()
        for field in syntax.fields:
            metadata = None if field.comment is None else {"comment": field.comment}
            struct.add(field.name, _from_syntax(field.type), field.nullable, metadata)
        return struct
    if syntax.name in _TYPES_WITH_NUMBERS:
        return _TYPES_WITH_NUMBERS[syntax.name](*syntax.numbers)
    return _SIMPLE_TYPES[syntax.name]


def from_json(value: str | dict[str, Any]) -> DataType:
    """The type whose `jsonValue()` this is."""
    if isinstance(value, str):
        return DataType.fromDDL(value)
    if value["type"] == "udt":
        return _user_defined_from_json(value)
    classes: dict[str, type[ArrayType | MapType | StructType]] = {
        "array": ArrayType,
        "map": MapType,
        "struct": StructType,
    }
    return classes[value["type"]].fromJson(value)


def _user_defined_from_json(value: dict[str, Any]) -> DataType:
    """A file must not choose what is imported, so the class must be registered, or in a module that is loaded."""
    module_name, _, class_name = value["pyClass"].rpartition(".")
    registered = extensions.find(extensions.TYPES, value["pyClass"])
    found = registered or getattr(sys.modules.get(module_name), class_name, None)
    if isinstance(found, type) and issubclass(found, UserDefinedType):
        return found()
    return from_json(value["sqlType"])  # without its class, a value is read as it is stored


def all_nullable(data_type: DataType) -> Any:
    """A type of the same class, in which every field, element and value may be NULL."""
    match data_type:
        case ArrayType():
            return ArrayType(all_nullable(data_type.elementType))
        case MapType():
            return MapType(all_nullable(data_type.keyType), all_nullable(data_type.valueType))
        case StructType():
            fields = [
                StructField(field.name, all_nullable(field.dataType), True, field.metadata) for field in data_type
            ]
            return StructType(fields)
    return data_type


def quoted(name: str) -> str:
    """The name as SQL needs it: in backticks, unless it is a plain word."""
    if re.fullmatch(r"[A-Za-z_]\w*", name):
        return name
    return "`" + name.replace("`", "``") + "`"


def sql_name(data_type: DataType) -> str:
    """The type as SQL writes it, such as `ARRAY<INT>`."""
    match data_type:
        case ArrayType():
            return f"ARRAY<{sql_name(data_type.elementType)}>"
        case MapType():
            return f"MAP<{sql_name(data_type.keyType)}, {sql_name(data_type.valueType)}>"
        case StructType():
            fields = ", ".join(f"{quoted(field.name)}: {sql_name(field.dataType)}" for field in data_type)
            return f"STRUCT<{fields}>"
    return data_type.simpleString().upper()


def _tree_lines(data_type: DataType, margin: str, levels: int) -> Iterator[str]:
    if levels == 0:
        return
    for name, part, note in _tree_branches(data_type):
        yield f"{margin}-- {name}: {_name_in_tree(part)}{note}"
        yield from _tree_lines(part, margin + "    |", levels - 1)


def _tree_branches(data_type: DataType) -> Iterator[tuple[str, DataType, str]]:
    """The name and the type of each part, with the note that says whether it may be NULL."""
    match data_type:
        case StructType():
            for field in data_type:
                yield field.name, field.dataType, _note("nullable", field.nullable)
        case ArrayType():
            yield "element", data_type.elementType, _note("containsNull", data_type.containsNull)
        case MapType():
            yield "key", data_type.keyType, ""
            yield "value", data_type.valueType, _note("valueContainsNull", data_type.valueContainsNull)


def _note(flag: str, is_set: bool) -> str:
    return f" ({flag} = {str(is_set).lower()})"


def _name_in_tree(data_type: DataType) -> str:
    if isinstance(data_type, UserDefinedType):
        return data_type.simpleString()
    json_value = data_type.jsonValue()
    return json_value if isinstance(json_value, str) else json_value["type"]
