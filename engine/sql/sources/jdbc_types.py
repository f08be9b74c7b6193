"""Databases' types, as Spark's and back."""

from __future__ import annotations

import json
import re
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from engine.sql import types as t
from engine.sql.errors import not_supported
from engine.sql.values.inference import infer_schema

_ANY_DECIMAL = t.DecimalType(38, 18)
# By the codes with which each database describes a result. What is not here is read as a string.
_POSTGRESQL: dict[int, t.DataType] = {16: t.BOOLEAN, 17: t.BINARY, 20: t.LONG, 21: t.SHORT, 23: t.INT, 700: t.FLOAT}
_POSTGRESQL |= {701: t.DOUBLE, 1082: t.DATE, 1114: t.TIMESTAMP, 1184: t.TIMESTAMP, 1700: _ANY_DECIMAL}
_POSTGRESQL |= {
    code: t.ArrayType(it)
    for code, it in {1007: t.INT, 1009: t.STRING, 1015: t.STRING, 1016: t.LONG, 1022: t.DOUBLE}.items()
}
_MYSQL: dict[int, t.DataType] = {1: t.BYTE, 2: t.SHORT, 3: t.INT, 4: t.FLOAT, 5: t.DOUBLE, 7: t.TIMESTAMP, 8: t.LONG}
_MYSQL |= {9: t.INT, 10: t.DATE, 12: t.TIMESTAMP, 13: t.INT, 246: _ANY_DECIMAL}
# SQLite describes nothing, so its declarations are read, or failing that its values.
_SQLITE: dict[str, t.DataType] = {"BOOL": t.BOOLEAN, "INT": t.LONG, "CHAR|CLOB|TEXT": t.STRING, "BLOB": t.BINARY}
_SQLITE |= {"REAL|FLOA|DOUB|NUMERIC|DECIMAL": t.DOUBLE, "DATETIME|TIMESTAMP": t.TIMESTAMP, "DATE": t.DATE}
FROM_TEXT: dict[t.DataType, Any] = {t.DATE: date.fromisoformat, t.TIMESTAMP: datetime.fromisoformat}
_WRITTEN: dict[t.DataType, Any] = {
    **dict.fromkeys([t.BYTE, t.SHORT], sa.SmallInteger),
    **dict.fromkeys([t.TIMESTAMP, t.TIMESTAMP_NTZ], sa.DateTime),
    **{t.BOOLEAN: sa.Boolean, t.INT: sa.Integer, t.LONG: sa.BigInteger, t.FLOAT: sa.REAL, t.DOUBLE: sa.Double},
    **{t.STRING: sa.Text, t.BINARY: sa.LargeBinary, t.DATE: sa.Date},
}


def schema_of(connection: sa.Connection, table: str, everything: sa.Select[Any]) -> t.StructType:
    result = connection.execute(everything.limit(1000))
    described: Any = result.cursor.description
    rows = result.fetchall()
    schema = t.StructType()
    for at, column in enumerate(described):
        values = [row[at] for row in rows if row[at] is not None]
        if connection.dialect.name == "sqlite":
            kind = _sqlite_type(connection, table, column[0], values)
        else:
            kind = (_POSTGRESQL if connection.dialect.name == "postgresql" else _MYSQL).get(column[1], t.STRING)
            kind = t.DecimalType(min(38, column[4]), column[5]) if kind == _ANY_DECIMAL and column[4] else kind
        schema.add(column[0], t.BINARY if values and isinstance(values[0], bytes) else kind)
    return schema


def _sqlite_type(connection: sa.Connection, table: str, name: str, values: list[Any]) -> t.DataType:
    question = sa.text("SELECT upper(type) FROM pragma_table_info(:table) WHERE name = :name")
    declared = connection.scalar(question, {"table": table.strip('"'), "name": name}) or ""
    if digits := re.fullmatch(r"(?:NUMERIC|DECIMAL)\((\d+), *(\d+)\)", declared):
        return t.DecimalType(int(digits[1]), int(digits[2]))
    if kind := next((kind for pattern, kind in _SQLITE.items() if re.search(pattern, declared)), None):
        return kind
    if any(isinstance(value, float) for value in values):
        return t.DOUBLE
    return infer_schema([(value,) for value in values])[0].dataType if values else t.STRING


def loaded(values: list[Any], kind: t.DataType) -> list[Any]:
    """SQLite keeps times as text, and PostgreSQL's driver parses JSON."""
    if parse := FROM_TEXT.get(kind):
        return [parse(value) if isinstance(value, str) else value for value in values]
    if isinstance(kind, t.IntegralType) and any(isinstance(value, float) and value % 1 for value in values):
        raise not_supported(
            "A column of whole numbers with fractions in it", "Give its type in the option customSchema."
        )
    return (
        [json.dumps(value) if isinstance(value, dict | list) else value for value in values]
        if kind == t.STRING
        else values
    )


def column_type(field: t.StructField) -> Any:
    if isinstance(field.dataType, t.DecimalType):
        return sa.Numeric(field.dataType.precision, field.dataType.scale)
    if field.dataType not in _WRITTEN:
        raise not_supported(f"Writing `{field.name}`, which is {field.dataType.simpleString()}, to a database")
    return _WRITTEN[field.dataType]()
