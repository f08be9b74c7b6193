"""Writing whole columns as JSON and as CSV, against plain writers of one value."""

import base64
import json
import math
import re
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.ddl import as_type
from engine.sql.sources.csv_files import Csv
from engine.sql.sources.json_values import JsonOptions
from engine.sql.sources.json_writing import json_of
from engine.sql.sources.options import Options
from engine.sql.values.layout import arrow_type, batch_of
from engine.sql.values.text import as_text, in_zone
from tests.engine.sql.untidy import STRINGS, examples, randoms

PARIS = ZoneInfo("Europe/Paris")
PLAIN = "i int, x double, f float, m decimal(12,9), s string, b boolean, d date, at timestamp, n timestamp_ntz"
NESTED = [
    'a array<string>, `é"` struct<p:int,q:array<struct<r:double>>>',
    "m map<string,array<int>>, k map<date,binary>, v interval day",
    "array<map<double,struct<a:string>>>",
]


def value_of_type(random, kind, null_chance):
    if random.random() < null_chance:
        return None
    some = range(random.randrange(3))
    match kind:
        case t.StructType():
            return {f"f{at}": value_of_type(random, field.dataType, null_chance) for at, field in enumerate(kind)}
        case t.ArrayType():
            return [value_of_type(random, kind.elementType, null_chance) for _ in some]
        case t.MapType():
            return [
                (value_of_type(random, kind.keyType, 0), value_of_type(random, kind.valueType, null_chance))
                for _ in some
            ]
        case t.DecimalType():
            return Decimal(random.randint(-99, 99) * 10 ** random.randrange(10)).scaleb(-9)
        case t.FractionalType():
            special = random.choice([0.0, -0.0, 1e-3, 1e7, 9999999.0, 100.0, math.nan, -math.inf])
            return random.choice([special, random.uniform(-1, 1) * 10 ** random.randint(-5, 9)])
        case t.StringType():
            return random.choice([*STRINGS, " a ", "\xa0", "a;b", "\\u001f\r", "\0"])
        case t.BinaryType():
            return random.randbytes(2)
        case t.BooleanType():
            return random.random() < 0.5
        case t.DateType():
            return date(random.randint(1, 9999), 3, 31)
        case t.TimestampType() | t.TimestampNTZType():
            return datetime(random.randint(1950, 2050), random.randint(1, 12), 28, 1, 2, 3, random.randrange(10**6))
    return random.randint(-(2**31), 2**31 - 1)


def column_of_type(random, kind):
    """A slice, as the parts of a batch often are."""
    null_chance = random.choice([0, 0.3])
    return pa.array([value_of_type(random, kind, null_chance) for _ in range(40)], arrow_type(kind))[3:]


def plain_text(value, kind):
    if kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ):
        return (in_zone(value, PARIS) if kind == t.TIMESTAMP else value).isoformat(timespec="milliseconds")
    return str(value) if isinstance(value, Decimal) else as_text(value, kind, PARIS)


def plain_string(text):
    return re.sub(r"\\u00..|\\.", lambda it: it[0][:2] + it[0][2:].upper(), json.dumps(text, ensure_ascii=False))


def plain_json(value, kind, skips_nulls):
    if value is None:
        return "null"
    match kind:
        case t.StructType():
            pairs = [(field, item) for field, item in zip(kind, value.values()) if item is not None or not skips_nulls]
            members = [(field.name, plain_json(item, field.dataType, skips_nulls)) for field, item in pairs]
        case t.MapType():
            members = [
                (as_text(key, kind.keyType, PARIS), plain_json(item, kind.valueType, skips_nulls))
                for key, item in value
            ]
        case t.ArrayType():
            return f"[{','.join(plain_json(item, kind.elementType, skips_nulls) for item in value)}]"
        case t.BinaryType():
            return plain_string(base64.b64encode(value).decode())
        case t.NumericType() | t.BooleanType() if math.isfinite(value):
            return plain_text(value, kind)
        case _:
            return plain_string(plain_text(value, kind))
    return "{" + ",".join(f"{plain_string(name)}:{text}" for name, text in members) + "}"


@pytest.mark.parametrize("type_name", [PLAIN, *NESTED])
@examples(12)
@given(randoms, st.booleans())
def test_json(type_name, random, skips_nulls):
    kind = as_type(type_name)
    options = JsonOptions.of(Options({"ignoreNullFields": skips_nulls, "timeZone": PARIS}))
    column = column_of_type(random, kind)
    expected = [None if value is None else plain_json(value, kind, skips_nulls) for value in column.to_pylist()]
    assert json_of(options, kind, column).to_pylist() == expected


def plain_field(value, kind, options):
    quote, escape = options.get("quote", '"'), options.get("escape", "\\")
    if value is None:
        return '""' if options.get("quoteAll") else options.get("nullValue", "")
    text = plain_text(value, kind)
    if options.get("ignoreLeadingWhiteSpace", True):
        text = re.sub(r"^[\0- ]+", "", text)
    text = re.sub(r"[\0- ]+\Z", "", text)
    if not text:
        return options.get("emptyValue", '""')
    is_special = any(special in text for special in (options.get("sep", ","), quote, "\r", "\n"))
    if not quote or not (is_special or options.get("quoteAll")):
        return text
    return quote + "".join(escape + it if it in (quote, escape) else it for it in text) + quote


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"quoteAll": True},
        {"sep": ";", "escape": '"', "nullValue": "NA", "emptyValue": ""},
        {"sep": ".", "ignoreLeadingWhiteSpace": False},
        {"quote": ""},
    ],
    ids=str,
)
@examples(6)
@given(randoms)
def test_csv(options, random):
    schema = as_type(PLAIN)
    batch = batch_of([column_of_type(random, field.dataType) for field in schema])
    expected = [
        options.get("sep", ",").join(plain_field(value, field.dataType, options) for value, field in zip(row, schema))
        for row in zip(*batch.to_pydict().values())
    ]
    assert Csv(Options({**options, "timeZone": PARIS})).to_lines(batch, schema).to_pylist() == expected
