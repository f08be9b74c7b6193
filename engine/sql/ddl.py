"""Arguments that are types or schemas. Each may be an object, or DDL text such as `name string, age int`."""

from engine.sql import types as t
from engine.sql.errors import PySparkTypeError


def parse_type(text: str) -> t.DataType:
    """The type just as it is written, with any `char` and `varchar`."""
    return t.DataType.fromDDL(text)


def as_type(given: object) -> t.DataType:
    """The type that a column gets for this argument. `char` and `varchar` become `string`."""
    if isinstance(given, str):
        given = parse_type(given)
    if not isinstance(given, t.DataType):
        raise PySparkTypeError(f"A type is a string such as 'int', or an object such as IntegerType(), not {given!r}.")
    return _without_lengths(given)


def as_schema(given: object) -> t.StructType:
    """Like `as_type`, for an argument that must name columns."""
    schema = as_type(given)
    if not isinstance(schema, t.StructType):
        raise PySparkTypeError(f"A schema names its columns, as in 'name string, age int'. {given!r} does not.")
    return schema


def _without_lengths(data_type: t.DataType) -> t.DataType:
    match data_type:
        case t.VarcharType():
            return t.STRING
        case t.ArrayType():
            return t.ArrayType(_without_lengths(data_type.elementType), data_type.containsNull)
        case t.MapType():
            key_type = _without_lengths(data_type.keyType)
            value_type = _without_lengths(data_type.valueType)
            return t.MapType(key_type, value_type, data_type.valueContainsNull)
        case t.StructType():
            fields = [
                t.StructField(field.name, _without_lengths(field.dataType), field.nullable, field.metadata)
                for field in data_type
            ]
            return t.StructType(fields)
    return data_type
