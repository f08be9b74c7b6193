"""The forms of these functions that take a whole column, against those that take one row."""

import hmac

import pyarrow as pa
import pytest
from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from hypothesis import given
from hypothesis import strategies as st

from engine.sql import types as t
from engine.sql.errors import SparkRuntimeException
from engine.sql.sources.options import Options
from engine.sql.sources.xml import xpath
from engine.sql.sources.xml.elements import XmlOptions
from engine.sql.sources.xml.flat_records import ColumnReader
from engine.sql.sources.xml.reading import RecordReader
from engine.sql.values.aes import Aes
from engine.sql.values.layout import arrow_type
from tests.engine.sql.fast_forms import Column, columns_of, computed, default_settings, examples, for_each  # noqa: F401

BYTES = st.lists(st.binary(max_size=40), min_size=1, max_size=12)
KEY = b"0123456789abcdef"
CONTENTS = st.sampled_from(
    ["", " ", "7", " -12 ", "1.5", "1,000", "99999", "true", "1", "é", "a&amp;b", "<a>3</a>", "-"]
)
CHILDREN = st.lists(st.tuples(st.sampled_from(["a", "A", "b", "c", "_id", "other"]), CONTENTS), max_size=4)
ATTRIBUTES = st.sampled_from(["", "", ' id="4"', ' id="x"', ' id="" n="2"', ' n=" id=" id="5"', " id='6'"])


@st.composite
def documents(draw):
    children = [f"<{name}>{content}</{name}>" for name, content in draw(CHILDREN)]
    between = draw(st.sampled_from(["", "", "\n  ", "<!-- -->"]))
    return f"<r{draw(ATTRIBUTES)}>{between.join(children)}</r>"


DAMAGED = st.sampled_from(["", "<r><a>1</b></r>", "<r><a>1</a></s>", "<r>", "</r>", "<r/><r/>", "x<r/>"])


@examples(40)
@given(
    columns_of(documents() | documents() | DAMAGED),
    st.sampled_from([{}, {"nullValue": "-"}, {"ignoreSurroundingSpaces": "false"}]),
    st.sampled_from([t.INT, t.DOUBLE, t.BOOLEAN, t.STRING]),
)
def test_from_xml(texts, given_options, kind):
    schema = t.StructType().add("_id", t.INT).add("_n", t.STRING).add("a", kind).add("B", t.STRING)
    schema.add("_corrupt_record", t.STRING)
    options = XmlOptions(Options(given_options))
    expected = pa.array(for_each(RecordReader(schema, options).from_text, texts), arrow_type(schema))
    assert ColumnReader(schema, options).read(pa.array(texts)).to_pylist() == expected.to_pylist()


@examples(60)
@given(
    columns_of(documents()),
    st.sampled_from(["r/a", "/r/*/text()", "//a[. > 2]", "r/@id", "r/*[last()]", 'r/*[. = "é"]/text() | r/@n', "a"]),
    st.sampled_from([xpath.TEXTS, t.STRING, t.BOOLEAN, t.DOUBLE, t.FLOAT, t.LONG, t.SHORT]),
)
def test_xpath(texts, path, kind):
    found, expected = (form(path, kind, pa.array(texts)) for form in (xpath.evaluated, xpath.one_by_one))
    assert (found.type, repr(found.to_pylist())) == (expected.type, repr(expected.to_pylist()))


@pytest.mark.parametrize("texts", [["<r>", "</r>"], ["<r/><r/>"], ["x<r/>"], [" "], ['<r a="', '"/>']])
def test_xpath_does_not_take_neighbouring_rows_for_one_document(texts):
    with pytest.raises(SparkRuntimeException, match="not XML"):
        xpath.evaluated("r", t.STRING, pa.array(texts))


def test_xpath_reads_no_file(tmp_path):
    (tmp_path / "other.xml").write_text("<secret>1</secret>")
    with pytest.raises(Exception, match="is no XPath"):
        xpath.evaluated(f"r[document('{tmp_path}/other.xml')/secret]", t.BOOLEAN, pa.array(["<r/>"]))


@examples(12)
@given(columns_of(st.binary(max_size=70)), st.binary(min_size=1, max_size=8) | st.binary(min_size=64, max_size=66))
def test_hmac(messages, key):
    for name in ("md5", "sha1", "sha256", "sha512"):
        expected = for_each(lambda message, name=name: hmac.digest(key, message, name), messages)
        assert computed("hmac", key, Column(messages, t.BINARY), name) == expected


@given(BYTES, st.sampled_from(["CBC", "ECB"]))
def test_each_value_of_a_column_can_be_decrypted_by_itself(values, mode):
    for value, encrypted in zip(values, Aes(KEY, mode, "PKCS", b"").encrypt(values, iv=b""), strict=True):
        chaining, ciphertext = (
            (modes.CBC(encrypted[:16]), encrypted[16:]) if mode == "CBC" else (modes.ECB(), encrypted)
        )
        unpadder = padding.PKCS7(128).unpadder()
        padded = Cipher(algorithms.AES(KEY), chaining).decryptor().update(ciphertext)
        assert unpadder.update(padded) + unpadder.finalize() == value


@pytest.mark.parametrize("mode", ["CBC", "GCM"])
def test_equal_values_are_encrypted_differently(mode):
    assert len({value[-16:] for value in Aes(KEY, mode, "DEFAULT", b"").encrypt([b"oak"] * 50, iv=b"")}) == 50


@examples(15)
@given(BYTES, st.sampled_from(["CBC", "ECB", "GCM"]))
def test_a_damaged_value_or_another_key_spoils_only_its_own_row(values, mode):
    encrypted = Aes(KEY, mode, "DEFAULT", b"").encrypt(values, iv=b"")
    data = Column([encrypted[0][:-1], None, b"", encrypted[0], *encrypted], t.BINARY)
    keys = Column([KEY, KEY, KEY, b"short", *[KEY] * len(values)], t.BINARY)
    assert computed("try_aes_decrypt", data, keys, mode) == [None, None, None, None, *values]
