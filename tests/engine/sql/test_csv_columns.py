"""CSV's fast forms, which work on whole columns, against the plain ones, which work on a line or a field at a time."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.ddl import as_type
from engine.sql.sources.csv_blocks import BlockCutter
from engine.sql.sources.csv_fields import Dialect
from engine.sql.sources.csv_files import Csv
from engine.sql.sources.csv_values import ValueParser, merged
from engine.sql.sources.formats import LineFormat
from engine.sql.sources.options import Options
from engine.sql.sources.text_columns import lines_of
from engine.sql.values.layout import arrow_type
from tests.engine.sql.untidy import FRACTIONS, INTEGERS, TIMES, counting, examples, randoms

pytestmark = pytest.mark.usefixtures("without_session")

DIALECTS = [
    {},
    {"escape": '"'},
    {"escape": ""},
    {"quote": ""},
    {"nullValue": "a"},
    {"emptyValue": "none"},
    {"sep": "\t", "comment": "#"},
    {"sep": "::"},
    {"sep": "é", "escape": '"'},
    {"lineSep": "|"},
    {"lineSep": "\n"},
    {"ignoreLeadingWhiteSpace": True, "nullValue": " a"},
    {"ignoreTrailingWhiteSpace": True, "nullValue": "a"},
]
USUAL_FIELDS = ["a", "", "b c", '"a"', '""', '"a,b"', "é"]
ODD_PIECES = [
    "a",
    ",",
    '"',
    '"',
    '""',
    "\\",
    '\\"',
    " ",
    "\t",
    "#",
    ":",
    "::",
    "\n",
    "\r",
    "\r\n",
    "\x1f",
    "\ufeff",
    "\0",
]
ODD_VALUES = [
    " 7",
    "+7",
    "007",
    "-0",
    "0x1F",
    "7d",
    "1,000",
    ".5",
    "5.",
    "inf",
    "Inf",
    "NaN",
    "nan",
    "TRUE",
    "false",
    "x",
]


def untidy_block(random, options, width, oddness):
    def field():
        if random.random() >= oddness:
            return random.choice(USUAL_FIELDS)
        text = "".join(random.choices(ODD_PIECES, k=random.randrange(4)))
        return random.choice([text, f'"{text}"'])

    lines = [options.get("sep", ",").join(field() for _ in range(width)) for _ in range(20)]
    block = options.get("lineSep", random.choice(["\n", "\r\n"])).join(lines).encode()
    return block.replace("é".encode(), b"\xe9", 1) if random.random() < oddness else block


@pytest.mark.parametrize("options", DIALECTS, ids=str)
@examples(4)
@given(randoms)
def test_cutting_a_block(options, random):
    for _ in range(15):
        width = random.randint(1, 3)
        is_multiline = random.random() < 0.3
        block = untidy_block(random, options, width, random.choice([0, 0.02, 0.3]))
        dialect = Dialect(Options(options), is_multiline)
        if is_multiline:
            records = list(dialect.records(block.decode(errors="replace")))
        else:
            lines = LineFormat(Options(options), "").lines(block)
            records = [(dialect.fields(line), line) for line in lines if dialect.is_content(line)]

        texts = BlockCutter(dialect, width, options.get("lineSep"), is_multiline).cut(block, list(range(width)))
        assert texts.lines().to_pylist() == [line for _, line in records], block
        assert list(texts.ragged) == [row for row, (fields, _) in enumerate(records) if len(fields) != width], block
        for position, column in texts.columns.items():
            assert column.to_pylist() == [[*fields, *[None] * width][position] for fields, _ in records], block


@examples(200)
@given(
    st.lists(st.sampled_from([b"a", b"\n", b"\r", b"|", b"\xc3", b"\xa9"])), st.sampled_from([None, "|", "\r\n", "||"])
)
def test_cutting_lines(pieces, line_end):
    block = b"".join(pieces)
    assert lines_of(block, line_end).to_pylist() == LineFormat(Options({"lineSep": line_end}), "").lines(block)


def untidy_values(random):
    usual = random.choice([INTEGERS[:3], INTEGERS, FRACTIONS[:5], TIMES[:1], TIMES[3:4], TIMES[5:], ["true"]])
    odd = random.choices(ODD_VALUES + INTEGERS + FRACTIONS + TIMES, k=random.randrange(3))
    texts = [*random.choices(usual, k=6), *odd, None]
    random.shuffle(texts)
    return texts


PARSERS = st.sampled_from(
    [
        {},
        {"timeZone": "Europe/Paris"},
        {"dateFormat": "dd/MM/yyyy"},
        {"timestampFormat": "MM/dd/yyyy"},
        {"nanValue": "7"},
    ]
).map(lambda options: ValueParser(Options(options)))


@pytest.mark.parametrize(
    "type_name", ["tinyint", "int", "bigint", "float", "double", "decimal(4,2)", "boolean", "date", "timestamp"]
)
@examples(5)
@given(PARSERS, randoms)
def test_reading_values(type_name, parser, random):
    kind = as_type(type_name)
    for _ in range(20):
        texts = untidy_values(random)
        values, misfits = parser.column(pa.array(texts), kind)
        expected = [text and parser._value_or_null(kind, text) for text in texts]
        assert repr(values.to_pylist()) == repr(pa.array(expected, arrow_type(kind)).to_pylist()), texts
        assert list(misfits) == [row for row, text in enumerate(texts) if text and expected[row] is None]


@examples(15)
@given(PARSERS, randoms)
def test_inferring_a_type(parser, random):
    for _ in range(20):
        texts = untidy_values(random)
        expected = t.NULL
        for text in filter(None, texts):
            if expected == t.NULL or not parser._fits(expected, text):
                expected = merged(expected, parser.type_of(text))
        assert parser.widened(t.NULL, pa.array(texts)) == expected, texts


@pytest.mark.parametrize(
    ("options", "usual", "odd"),
    [
        ({}, '1,"a, b",2.5', '1,"a" b,2.5'),
        ({}, r'1,"say \"a\"",2.5', "1,a"),
        ({"escape": '"'}, '1,"say ""a""",2.5', "1,a,2.5,more"),
        ({"sep": "::"}, "1::a::2.5", "1::a"),
        ({"ignoreLeadingWhiteSpace": True}, "1, a, 2.5", '1, "a", 2.5'),
        ({"multiLine": True}, '1,"a",2.5', '1,"a\n1,b,2\nc",2.5'),
    ],
)
def test_python_cuts_only_the_odd_lines(options, usual, odd):
    block = "\n".join([*[usual] * 99, odd] * 10).encode()
    with counting(Dialect, "fields") as fields, counting(Dialect, "record_at") as record_at:
        (batch,) = Csv(Options(options)).parse(iter([block]), True, as_type("n int, s string, x double"), [0, 1, 2])
    assert batch.column(0).to_pylist() == [1] * 1_000
    assert max(fields.call_count, record_at.call_count) == 10


def test_python_reads_only_the_odd_values():
    texts = pa.array([*map(str, range(1_000)), "n/a", "+7"])
    with counting(ValueParser, "value") as value:
        values, misfits = ValueParser(Options({})).column(texts, t.INT)
    assert (values.to_pylist(), list(misfits)) == ([*range(1_000), None, 7], [1_000])
    assert value.call_count == 2
