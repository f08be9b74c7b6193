"""Casts and functions of times as DuckDB runs them, against the plain functions for one value. There is no cluster."""

from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core.conf import SparkConf
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.conf import ZONE, RuntimeConfig, in_effect
from engine.sql.errors import DateTimeException, QueryError
from engine.sql.execution import database
from engine.sql.execution.expression_sql import to_sql
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Attribute
from engine.sql.values import time_patterns, times
from engine.sql.values.layout import arrow_type
from engine.sql.values.text import as_text
from tests.engine.sql.test_time_kernels import CAST_FORMS, MOMENTS, READABLE, WRITABLE, assert_same, quick, texts_like

PARIS = ZoneInfo("Europe/Paris")
FOR_DUCKDB = ["yyyyMMddHHmmss", "dd.MM.yy H:m:s", "MMMM d, yyyy h a", "yyyy-MM-dd HH:mm:ss.SSSSSS XX", "yyyy MMM X"]
RANDOM = st.randoms(use_true_random=True)


@pytest.fixture(autouse=True)
def in_paris():
    RuntimeConfig(SparkConf(False).set(ZONE, "Europe/Paris")).take_effect()
    yield
    RuntimeConfig(SparkConf(False)).take_effect()


def computed(build, *columns):
    """`build` gets an expression for each of the columns, which are pairs of a type and values."""
    attributes = [Attribute("value", kind) for kind, _ in columns]
    table = pa.table({to_sql(name): pa.array(it[1], arrow_type(it[0])) for name, it in zip(attributes, columns)})
    result = build(*attributes)
    batches = database.run(f"SELECT {to_sql(result)} FROM rows", {"rows": table}, database.helpers_in([result]))
    return pa.concat_tables(batches).column(0)


@pytest.mark.parametrize("pattern", READABLE + FOR_DUCKDB)
@settings(quick, max_examples=2)
@given(moments=st.lists(MOMENTS, min_size=10, max_size=12), random=RANDOM)
def test_reading_by_a_pattern(pattern, moments, random):
    texts = texts_like([pattern], moments, random)
    for policy in ("CORRECTED", "LEGACY"):
        in_effect().set("spark.sql.legacy.timeParserPolicy", policy)
        found = computed(lambda text: apply("try_to_timestamp", text, pattern), (t.STRING, texts))
        lenient = policy == "LEGACY"
        assert_same(found, texts, lambda text: time_patterns.parse_by_pattern(PARIS, lenient, text, pattern))  # noqa: B023


@pytest.mark.parametrize("pattern", [*WRITABLE, "yy MMMM MMM M d DDD D EEEE E H hh h a m s SSS SSSSSS %d"])
@settings(quick, max_examples=2)
@given(moments=st.lists(st.none() | MOMENTS, min_size=20, max_size=30))
def test_writing_by_a_pattern(pattern, moments):
    found = computed(lambda moment: apply("date_format", moment, pattern), (t.TIMESTAMP, moments))
    assert found.to_pylist() == [it and time_patterns.format_by_pattern(PARIS, it, pattern) for it in moments]


def test_each_row_may_have_its_own_pattern():
    texts, patterns = ["2020", "03/2021", None, "2022", "1999"], ["yyyy", "MM/yyyy", "yyyy", None, "yyyy"]

    def there_and_back(text, pattern):
        return apply("date_format", apply("to_timestamp", text, pattern), pattern)

    found = computed(there_and_back, (t.STRING, texts), (t.STRING, patterns))
    assert found.to_pylist() == ["2020", "03/2021", None, None, "1999"]


@pytest.mark.parametrize("pattern", ["yyyy-MM-dd", "yyyy-MM-dd[ HH]"])
def test_a_text_that_does_not_fit_is_named_in_the_error(pattern):
    with pytest.raises(DateTimeException, match=r"CANNOT_PARSE_TIMESTAMP.*'2023-02-29'"):
        computed(lambda text: apply("to_date", text, pattern), (t.STRING, ["2024-02-29", None, "2023-02-29"]))


def test_an_unknown_zone_is_an_error_only_for_a_row_that_needs_it():
    def on_mars(moment):
        return apply("from_utc_timestamp", moment, "Mars/Olympus")

    assert computed(on_mars, (t.TIMESTAMP, [None])).to_pylist() == [None]
    with pytest.raises(QueryError, match="INVALID_TIMEZONE"):
        computed(on_mars, (t.TIMESTAMP, [datetime(2020, 1, 1)]))


@settings(quick, max_examples=8)
@given(moments=st.lists(MOMENTS, min_size=20, max_size=30), random=RANDOM)
def test_casts_from_text_to_times(moments, random):
    texts = texts_like([*CAST_FORMS, "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"], moments, random)
    readers = {
        t.DATE: times.parse_date,
        t.TIMESTAMP: lambda text: times.parse_timestamp(PARIS, text),
        t.TIMESTAMP_NTZ: lambda text: times.parse_timestamp(None, text),
    }
    for kind, parse_one in readers.items():
        assert_same(computed(lambda text: cast(text, kind, is_try=True), (t.STRING, texts)), texts, parse_one)  # noqa: B023


LONGS = st.integers(-(2**63) + 1, 2**63 - 1) | st.integers(-(10**12), 10**12)
ROUND_NUMBERS = st.builds(lambda digits, power: float(f"{digits}e{power}"), st.integers(-99, 99), st.integers(-9, 20))
PAIR = t.StructType().add("when", t.TIMESTAMP).add("all", t.ArrayType(t.DOUBLE)).add("nothing", t.NULL)
VALUES = {
    t.DOUBLE: st.floats() | ROUND_NUMBERS,
    t.FLOAT: st.floats(width=32) | ROUND_NUMBERS.map(lambda number: pa.scalar(number, pa.float32()).as_py()),
    t.DecimalType(3, 3): st.decimals(Decimal("-0.999"), Decimal("0.999"), places=3).map(lambda it: it + 0),
    t.DecimalType(30, 30): st.integers(-(10**20), 10**20).map(lambda digits: Decimal(digits).scaleb(-30)),
    t.BINARY: st.binary(max_size=4),
    t.TIMESTAMP: MOMENTS,
    t.DAY_TIME: LONGS,
    t.DayTimeIntervalType(1, 2): LONGS,
    t.DayTimeIntervalType(3, 3): LONGS,
    t.YEAR_MONTH: st.integers(-(2**31), 2**31 - 1),
    t.ArrayType(t.ArrayType(t.STRING)): st.lists(st.none() | st.lists(st.none() | st.text("a, "), max_size=2)),
    t.MapType(t.INT, t.BOOLEAN): st.dictionaries(st.integers(0, 9), st.none() | st.booleans()).map(
        lambda entries: list(entries.items())
    ),
}


@pytest.mark.parametrize("kind", VALUES, ids=lambda kind: kind.simpleString())
@settings(quick, max_examples=4)
@given(data=st.data())
def test_casts_to_text(kind, data):
    values = [None, *data.draw(st.lists(VALUES[kind], min_size=40, max_size=60))]
    found = computed(lambda value: cast(value, t.STRING), (kind, values))
    assert found.to_pylist() == [None if it is None else as_text(it, kind, PARIS, null="null") for it in values]


@pytest.mark.parametrize(("kind", "powers"), [(t.FLOAT, range(-149, 128)), (t.DOUBLE, range(-1074, 1024))])
def test_every_power_of_two_as_text(kind, powers):
    numbers = [2.0**power for power in powers]
    found = computed(lambda value: cast(value, t.STRING), (kind, numbers))
    assert found.to_pylist() == [as_text(number, kind, UTC) for number in numbers]


def test_years_that_python_does_not_have():
    def written(seconds):
        return apply("from_unixtime", seconds, "yyyy yy")

    assert computed(written, (t.LONG, [1_600_000_000_000, -63_000_000_000])).to_pylist() == ["+52671 71", "-0027 27"]


def test_a_struct_as_text():
    values = [{"f0": datetime(2020, 7, 1), "f1": [1e20, None], "f2": None}, {"f0": None, "f1": [], "f2": None}, None]
    found = computed(lambda value: cast(value, t.STRING), (PAIR, values))
    assert found.to_pylist() == ["{2020-07-01 02:00:00, [1.0E20, null], null}", "{null, [], null}", None]


@pytest.mark.parametrize(
    ("source", "kind", "can_fail"),
    [
        (t.INT, t.LONG, False),
        (t.LONG, t.INT, True),
        (t.DecimalType(7, 2), t.DecimalType(12, 4), False),
        (t.DecimalType(7, 2), t.DecimalType(7, 4), True),
        (t.DATE, t.TIMESTAMP, False),
        (t.DOUBLE, t.TIMESTAMP, True),
        (PAIR, t.STRING, False),
        (t.STRING, t.DATE, True),
    ],
)
def test_a_cast_says_whether_it_can_fail(source, kind, can_fail):
    assert cast(Attribute("value", source), kind).can_fail == can_fail
