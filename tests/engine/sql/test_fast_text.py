"""The fast forms of the functions of text and bytes, against plain Python."""

import base64
import hashlib
import re
import sys
import zlib
from datetime import UTC
from decimal import Decimal
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.builtins import apply, encodings, formatting, maths, patterns, text
from engine.sql.errors import QueryError
from tests.engine.sql.fast_forms import Column, columns_of, computed, default_settings, examples, for_each  # noqa: F401

# Few characters, so that separators and patterns are often found.
TEXTS = columns_of(st.text("aabAB h1 0,,.-\t\n\r\x0b\x00éß\xa0Σ日😀", max_size=9) | st.text("abAH 1,.", max_size=9))
BYTES = columns_of(st.binary(max_size=6) | st.binary(min_size=55, max_size=120))


def texts(values):
    return Column(values, t.STRING)


@pytest.mark.parametrize("name", ["upper", "lower"])
def test_every_letter_changes_case_as_in_python(name):
    letters = [f"a{chr(code)}" for code in range(sys.maxunicode) if chr(code).swapcase() != chr(code)]
    letters += ["aǅ", "aᾈ", "ǰ"]  # a capital and a small letter in one
    assert computed(name, texts(letters)) == [getattr(letter, name)() for letter in letters]


def plain_soundex(value):
    if not re.match("[A-Za-z]", value):
        return value
    letters = (value[0] + re.sub("[HWhw]", "", value[1:])).encode().upper().decode()
    codes = re.sub("[^A-Z]", "A", letters).translate(str.maketrans("BFPVCGJKQSXZDTLMNR", "111122222222334556"))
    digits = re.sub(r"\D", "", re.sub(r"(.)\1+", r"\1", codes)[1:])
    return (letters[0] + digits + "000")[:4]


@examples(15)
@given(TEXTS | columns_of(st.text("BbPhWacdlmr é", max_size=9)))
def test_functions_of_one_text(values):
    references = {
        "initcap": text.plain_initcap,
        "soundex": plain_soundex,
        "trim": lambda value: value.strip(" "),
        "ltrim": lambda value: value.lstrip(" "),
        "rtrim": lambda value: value.rstrip(" "),
        "url_encode": lambda value: quote_plus(value, safe="*").replace("~", "%7E"),
    }
    for name, reference in references.items():
        assert computed(name, texts(values)) == for_each(reference, values), name


@examples(40)
@given(
    TEXTS, st.sampled_from([",", "a", "aa", ",,", "é", "a,", "日"]), st.sampled_from([1, 2, 3, -1, -2, -3, 2**31 - 1])
)
def test_substring_index(values, separator, count):
    expected = for_each(lambda value: text.plain_substring_index(value, separator, count), values)
    assert computed("substring_index", texts(values), separator, count) == expected


@examples(25)
@given(TEXTS, st.sampled_from(["", "a", "aa", "é"]), st.integers(-4, 4).filter(bool), st.integers(1, 2))
def test_instr(values, part, start, occurrence):
    def reference(value):
        indexes = range(start - 1, len(value) + 1) if start > 0 else range(len(value) + start, -1, -1)
        found = [index + 1 for index in indexes if value.startswith(part, index)]
        return found[occurrence - 1] if occurrence <= len(found) else 0

    assert computed("instr", texts(values), part, start, occurrence) == for_each(reference, values)


@examples(30)
@given(TEXTS, st.integers(-11, 11), st.integers(-2, 11) | st.just(2**31 - 1))
def test_substring_of_text_and_of_bytes(values, start, count):
    def reference(value):
        first = len(value) + start if start < 0 else max(0, start - 1)
        return value[max(0, first) : max(0, first + count)]

    encoded = for_each(str.encode, values)
    assert computed("substring", texts(values), start, count) == for_each(reference, values)
    assert computed("substring", Column(encoded, t.BINARY), start, count) == for_each(reference, encoded)


@examples(20)
@given(TEXTS, st.text("ab,1 ", max_size=4), st.text("ab-", max_size=3))
def test_translate(values, old, new):
    table = {ord(character): new[old.index(character) :][:1] for character in old}
    assert computed("translate", texts(values), old, new) == for_each(lambda value: value.translate(table), values)


@examples(10)
@given(TEXTS)
def test_concat_ws_passes_over_null(values):
    expected = ["-".join(part for part in row if part is not None) for row in zip(values, values[::-1])]
    parts = texts(values), texts(values[::-1])
    arrays = Column([list(row) for row in zip(values, values[::-1])], t.ArrayType(t.STRING))
    assert computed("concat_ws", "-", *parts) == expected
    assert computed("concat_ws", "-", arrays) == expected
    assert computed("array_join", arrays, "-") == expected


@examples(15)
@given(columns_of(st.lists(st.sampled_from([None, "", "a", "b", "é"]), max_size=6)))
@example([[], None])
def test_array_distinct_keeps_the_first_of_each(arrays):
    expected = for_each(lambda items: list(dict.fromkeys(items)), arrays)
    assert computed("array_distinct", Column(arrays, t.ArrayType(t.STRING))) == expected


def test_a_kernel_takes_long_texts_a_few_at_a_time():
    values = [None if row % 7 == 3 else f"{row} oak, " * 9_000 for row in range(40)]
    assert computed("initcap", texts(values)) == for_each(text.plain_initcap, values)
    assert computed("substring_index", texts(values), ",", 1) == for_each(lambda value: value.split(",")[0], values)
    assert computed("split", texts(values), ",+") == for_each(lambda value: value.split(","), values)


@examples(10)
@given(BYTES)
def test_functions_of_bytes(values):
    column = Column(values, t.BINARY)
    in_lines = for_each(lambda value: base64.encodebytes(value).decode().rstrip().replace("\n", "\r\n"), values)
    assert computed("base64", column) == in_lines
    assert computed("unbase64", texts(in_lines)) == values
    assert computed("unbase64", texts(for_each(lambda line: line.rstrip("="), in_lines))) == values
    assert computed("crc32", column) == for_each(zlib.crc32, values)
    for bits in (224, 256, 384, 512):
        digests = [None if value is None else hashlib.new(f"sha{bits}", value).hexdigest() for value in values]
        assert computed("sha2", column, bits) == digests


@examples(15)
@given(columns_of(st.lists(st.sampled_from(b"\x01\x10\x11"), max_size=4).map(bytes)), st.sampled_from([b"", b"\x11"]))
def test_searching_in_bytes(values, part):
    for name, method in {"contains": "__contains__", "startswith": "startswith", "endswith": "endswith"}.items():
        expected = [None if value is None else getattr(value, method)(part) for value in values]
        assert computed(name, Column(values, t.BINARY), part) == expected


@examples(20)
@given(columns_of(st.text(max_size=5)), st.sampled_from(["UTF-8", "ISO-8859-1", "US-ASCII"]))
def test_character_sets(values, charset):
    values = for_each(lambda value: value.encode(charset, "ignore").decode(charset), values)
    encoded = for_each(lambda value: value.encode(charset), values)
    assert computed("encode", texts(values), charset) == encoded
    assert computed("decode", Column(encoded, t.BINARY), charset) == values


@pytest.mark.parametrize("value", [b"\xff", b"a\xc3", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80"])
def test_what_is_not_utf8_cannot_be_decoded(value):
    with pytest.raises(QueryError, match="MALFORMED_CHARACTER_CODING"):
        computed("decode", Column([b"fine", value], t.BINARY), "utf-8")


@examples(15)
@given(columns_of(st.text(max_size=5).map(quote_plus) | st.binary(max_size=4).map(quote)))
def test_url_decode(values):
    assert computed("url_decode", texts(values)) == for_each(encodings.plain_url_decode, values)


@examples(30)
@given(st.data(), st.sampled_from([2, 10, 16]), st.sampled_from([2, 10, -10, 16]))
def test_conv(data, source, target):
    numbers = (st.integers(-3, 20) | st.integers(0, 2**64 - 1)).map({2: "{:b}", 10: "{:d}", 16: "{:x}"}[source].format)
    values = data.draw(columns_of(numbers | st.text("01F _x", max_size=4)))
    expected = for_each(lambda digits: maths.plain_conv(digits, source, target), values)
    assert computed("conv", texts(values), source, target) == expected


# Patterns.

ATOMS = st.sampled_from(
    [
        *("a", "b", ",", "é", ".", r"\.", r"\s", r"\S", r"\w", r"\W", r"\d", r"\x2c", r"\u00e9", r"\p{L}"),
        *(r"\p{Punct}", "[ab]", "[^a,]", r"[^\w\s]", r"[\S]", r"[^\x00-\x7F]", r"[\p{Upper}é]", "(a|,)", "(?<x>b)"),
    ]
)
PIECES = st.tuples(ATOMS, st.sampled_from(["", "", "+", "+", "*", "?", "{2}", "+?"])).map("".join)
PATTERNS = PIECES | st.tuples(
    st.sampled_from(["", "", "", "^", r"\b", "(?i)"]),
    st.lists(PIECES, min_size=1, max_size=3, unique_by=lambda piece: piece[:3]).map("".join),
    st.sampled_from(["", "", "", "$", r"\b", "|b"]),
).map("".join)


@examples(60)
@given(TEXTS, PATTERNS, st.data())
def test_patterns(values, pattern, data):
    group = data.draw(st.integers(0, patterns.compiled(pattern).groups))
    replacement = data.draw(st.sampled_from(["", "", "é-", f"<${group}>", r"\$\\"]))
    limit = data.draw(st.sampled_from([-1, -1, 0, 1, 2, 3]))
    for name, reference, others in [
        ("rlike", patterns.is_found, []),
        ("regexp_extract", patterns.first_group, [group]),
        ("regexp_extract_all", patterns.all_groups, [group]),
        ("regexp_replace", patterns.replace_matches, [replacement, 1]),
        ("split", patterns.split_at, [limit]),
    ]:
        expected = [None if value is None else reference(value, pattern, *others) for value in values]
        assert computed(name, texts(values), pattern, *others) == expected, name


@examples(30)
@given(TEXTS, st.tuples(PIECES, PIECES, PIECES).filter(lambda pieces: "".join(pieces).count("<x>") < 2))
def test_each_group_of_many(values, pieces):
    pattern = "({})({})?({})$|(b)".format(*pieces)
    for column, group in [(values, 1), (values, 3), (values[::-1], 3), (values, 0), (values, 4)]:
        expected = [None if value is None else patterns.first_group(value, pattern, group) for value in column]
        assert computed("regexp_extract", texts(column), pattern, group) == expected


# Formats.

NEAR_TIES = st.builds(lambda digits, places: digits / 10**places, st.integers(-(10**7), 10**7), st.integers(0, 5))
NUMBERS = st.one_of(
    st.tuples(st.just(t.DOUBLE), columns_of(NEAR_TIES | st.floats())),
    st.tuples(st.just(t.FLOAT), columns_of(st.floats(width=32))),
    st.tuples(st.just(t.LONG), columns_of(st.integers(-(2**63), 2**63 - 1))),
    st.tuples(
        st.just(t.DecimalType(25, 3)),
        columns_of(st.integers(-(10**24), 10**24).map(lambda digits: Decimal(digits // 5 * 5).scaleb(-3))),
    ),
)


@examples(50)
@given(NUMBERS, st.sampled_from([0, 1, 2, 3, 6, 15]))
def test_format_number(numbers, places):
    kind, values = numbers
    expected = for_each(lambda value: formatting.plain_format_number(value, places), values)
    assert computed("format_number", Column(values, kind), places) == expected


@examples(70)
@given(NUMBERS | st.tuples(st.just(t.STRING), TEXTS), st.data())
def test_format_string(column, data):
    kind, values = column
    flags = data.draw(st.sampled_from(["", "9", "-9", "09", "+", " ", ",", "+09", ",12", "-,12", "+,"]))
    endings = {t.STRING: ["s", ".2s"], t.LONG: ["d", "d", "s"]}.get(kind, ["f", ".0f", ".1f", ".2f", "s"])
    pattern = f"100%% <%{flags}{data.draw(st.sampled_from(endings))}>"
    expected = [formatting.plain_format_string([kind], UTC, pattern, value) for value in values]
    assert computed("format_string", pattern, Column(values, kind)) == expected


@pytest.mark.parametrize(
    "call", [("substring", 2, 3), ("like", "a%"), ("upper",), ("concat", "a"), ("trim",), ("length",), ("rlike", "a$")]
)
def test_the_optimizer_is_told_that_it_cannot_fail(call):
    name, *others = call
    assert not apply(name, texts([]), *others).can_fail
