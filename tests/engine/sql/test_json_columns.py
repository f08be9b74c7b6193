"""JSON's fast forms, which work on whole columns, against the plain ones, which work on a text at a time."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.builtins import apply, json_paths
from engine.sql.ddl import as_type
from engine.sql.expressions import building as b
from engine.sql.sources import json_values
from engine.sql.sources.json_columns import ColumnReader
from engine.sql.sources.json_conversion import RecordReader
from engine.sql.sources.json_files import Json
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import NO_ROWS
from engine.sql.values.layout import arrow_type
from tests.engine.sql.untidy import counting, damaged, examples, json_of_type, json_text, outcome, randoms

pytestmark = pytest.mark.usefixtures("without_session")

RECORDS = [
    "a int, b string",
    "a tinyint, ab bigint, b double, _corrupt_record string",
    "a struct<a:string,b:array<int>>, `é` boolean, `` float",
    "b array<struct<a:decimal(4,2),b:date>>, a timestamp",
    "a array<array<timestamp_ntz>>, b decimal(25,0)",
    "a map<string,int>, b string",
]
ODDNESS = st.sampled_from([0, 0.002, 0.02, 0.2])


def for_each(texts, function):
    """A function's value for all the texts, from one query."""
    column = b.array_of([b.constant(text, t.STRING) for text in texts], t.STRING)
    return b.value_of(b.each(column, function))


def untidy_texts(random):
    return [None, *[damaged(random, json_text(random), 0.2) for _ in range(200)]]


def assert_agree(texts, found, plain):
    for text, value in zip(texts, found, strict=True):
        assert value == (None if text is None else plain(text)), text


@pytest.mark.parametrize(
    "path", ["$", "$.a", "$.a.b", "$['a b']", "$.é", "$[0]", "$.a[1]", "$[0].a", "$[*]", "$.a[*]", "$[*].a", "$[*][0]"]
)
@examples(2)
@given(randoms)
def test_a_path(path, random):
    texts = untidy_texts(random)
    found = for_each(texts, lambda text: apply("get_json_object", text, path))
    assert_agree(texts, found, lambda text: json_paths.plain_get_json_object(text, path))


@pytest.mark.parametrize("name", ["json_array_length", "json_object_keys"])
@examples(3)
@given(randoms)
def test_the_size_and_the_keys(name, random):
    texts = untidy_texts(random)
    assert_agree(texts, for_each(texts, lambda text: apply(name, text)), getattr(json_paths, f"plain_{name}"))


@examples(3)
@given(randoms)
def test_several_fields_at_once(random):
    texts = untidy_texts(random)
    found = for_each(texts, lambda text: apply("json_tuple", text, "a", "é", "b").children[0])
    for text, (row,) in zip(texts, found, strict=True):
        assert list(row.values()) == json_paths.plain_json_tuple(text, "a", "é", "b"), text


@examples(3)
@given(randoms)
def test_a_map_of_strings(random):
    texts = untidy_texts(random)
    reader = RecordReader(t.MapType(t.STRING, t.STRING), json_values.JsonOptions.of(Options({})))
    found = for_each(texts, lambda text: apply("from_json", text, "map<string,string>"))
    assert_agree(texts, found, lambda text: reader.from_text(text)[0])


@pytest.mark.parametrize("path", ["$.a", "$.b", "$.b[*].c", "$.missing"])
def test_python_follows_a_path_only_in_the_odd_text(path):
    texts = [f'{{"a": "x\\"{number}", "b": [{{"c": {number}.5}}]}}' for number in range(50)] + ["{'a': 1}"]
    with counting(json_values, "parse") as parse:
        for_each(texts, lambda text: apply("get_json_object", text, path))
    assert [call.args[0] for call in parse.call_args_list] == ["{'a': 1}"]


@pytest.mark.parametrize("schema", [*RECORDS, "array<int>", "array<struct<a:string>>", "map<string,string>"])
@examples(6)
@given(randoms, ODDNESS)
def test_reading_a_column(schema, random, oddness):
    kind = as_type(schema)
    options = json_values.JsonOptions.of(Options({"timeZone": "Europe/Paris"}))
    texts = [damaged(random, json_of_type(random, kind, oddness), oddness) for _ in range(100)]
    found = ColumnReader(kind, options).read_all(pa.array(["cut off", None, *texts])[1:]).to_pylist()
    plain = RecordReader(kind, options)
    expected = pa.array([None, *[plain.from_text(text)[0] for text in texts]], arrow_type(kind)).to_pylist()
    for text, value, expected_value in zip([None, *texts], found, expected, strict=True):
        assert repr(value) == repr(expected_value), text


def rows_in(reader, blocks, schema, wanted):
    return [row for batch in reader.parse(iter(blocks), True, schema, wanted) for row in batch.to_pylist()]


def schema_of(reader, blocks):
    return reader.infer_from(lambda function: [function(iter(blocks), True)], iter(()))


@examples(30)
@given(st.sampled_from(RECORDS), st.sampled_from(["permissive", "dropmalformed", "failfast"]), randoms, ODDNESS)
def test_reading_a_file(schema, mode, random, oddness):
    kind = as_type(schema)
    lines = [damaged(random, json_of_type(random, kind, oddness), oddness) for _ in range(100)]
    blocks = [random.choice(["\n", "\r\n"]).join(lines).encode()]
    wanted = sorted(random.sample(range(len(kind)), random.randint(0, len(kind))))
    reader = Json(Options({"mode": mode}))
    found = outcome(lambda: rows_in(reader, blocks, kind, wanted))
    with counting(ColumnReader, "read_usual") as read_usual:
        read_usual.side_effect = lambda self, texts: (NO_ROWS, pa.nulls(0, arrow_type(self._kind)))
        assert found == outcome(lambda: rows_in(reader, blocks, kind, wanted))


@examples(10)
@given(st.sampled_from(RECORDS), st.booleans(), randoms, st.sampled_from([0, 0.001, 0.005, 0.05]))
def test_inferring_a_schema(schema, primitives_as_string, random, oddness):
    tidy = [json_of_type(random, as_type(schema), 0) for _ in range(120)]
    untidy = [damaged(random, json_of_type(random, as_type(schema), oddness), oddness) for _ in range(200)]
    lines = [line.encode() for line in tidy + untidy if line != "null"]
    reader = Json(Options({"primitivesAsString": primitives_as_string}))
    short_blocks = [b"\n".join(lines[start : start + 50]) for start in range(0, len(lines), 50)]  # Python reads these
    assert schema_of(reader, [b"\n".join(lines)]) == schema_of(reader, short_blocks)


def test_a_number_in_a_field_of_strings_is_not_odd():
    reader = ColumnReader(as_type("a string, b string"), json_values.JsonOptions.of(Options({})))
    usual, values = reader.read_usual(pa.array(['{"a": 12, "b": true}', '{"a": 1e3}', '{"b":-0.25}']))
    assert list(usual) == [0, 2]
    assert values.to_pylist() == [{"f0": "12", "f1": "true"}, {"f0": None, "f1": "-0.25"}]


@pytest.mark.parametrize(
    ("odd", "most_in_python"),
    [('{"a": "x"}', 10), ('{"a": 1,', 10), ("{'a': 1}", 10), ('{"at": "soon"}', 10), ('{"a": 1, "a": 2}', 320)],
)
def test_python_reads_only_the_odd_lines_of_a_file(odd, most_in_python):
    usual = '{"a": 1, "at": "2024-01-01", "other": {"a": [null, "x"]}}\n'
    blocks = [(f"{usual * 499}{odd}\n" * 10).encode()]
    reader = Json(Options({}))
    with counting(json_values, "parse") as parse:
        assert len(rows_in(reader, blocks, as_type("a int, at date"), [0, 1])) == 5_000
        assert 10 <= parse.call_count <= most_in_python
        parse.reset_mock()
        assert {"a", "at", "other"} <= set(schema_of(reader, blocks).names)
        assert parse.call_count <= 110


def test_json_functions_take_columns_aggregates_and_random_texts(spark):
    texts = ['{"a": "é😀", "b": [1]}', '{"a": ""}', "{'a': 2}", "{", None]
    spark.createDataFrame(list(enumerate(texts)), "n int, text string").repartition(2).createOrReplaceTempView("texts")
    rows = spark.sql("""
        select get_json_object(text, '$.a'), get_json_object(max(text), '$.a'),
            get_json_object(if(rand() < 2, text, ''), '$.a'), from_json(text, 'map<string,string>')['a'],
            from_json(text, 'a string').a, json_object_keys(text)[0]
        from texts group by n, text order by n
    """).collect()
    assert rows == [*[(*[value] * 5, "a") for value in ("é😀", "", "2")], (None,) * 6, (None,) * 6]
