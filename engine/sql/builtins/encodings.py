"""Between text and bytes: digests, hexadecimal, base 64, character sets and URLs."""

from __future__ import annotations

import base64
import hashlib
import re
import zlib
from functools import partial
from urllib.parse import unquote_plus

import numpy as np
import pyarrow as pa

from engine.sql import types as t
from engine.sql.builtins.kernels import NOT_ASCII, kernel, known, validity_of, with_odd_rows
from engine.sql.builtins.logic import choice_of
from engine.sql.builtins.registry import apply, builtin, template
from engine.sql.builtins.text_kernels import each_as_bytes, hexadecimal_texts
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.coercion import bytes_or_text, coerced
from engine.sql.expressions.typed import Expr
from engine.sql.types import BINARY, INT, STRING

_CHARSETS = {"us-ascii": "ascii", "iso-8859-1": "latin-1", "utf-8": "utf-8", "utf-16be": "utf-16-be"}
_CHARSETS |= {"utf-16le": "utf-16-le", "utf-16": "utf-16", "utf-32": "utf-32-be"}
_SHA2 = {0: hashlib.sha256, 224: hashlib.sha224, 256: hashlib.sha256, 384: hashlib.sha384, 512: hashlib.sha512}

template("md5", [BINARY], STRING, "md5($0)", may_raise=False)
template("sha sha1", [BINARY], STRING, "sha1($0)", may_raise=False)
template("unhex", [STRING], BINARY, "CASE WHEN regexp_full_match($0, '[0-9a-fA-F]*') THEN unhex($0) END", nullable=True)


@builtin("hex")
def hexadecimal(value: Expr) -> Expr:
    value = coerced(value, t.LONG) if isinstance(value.type, t.NumericType) else bytes_or_text(value)
    return formula("hex($0)", STRING, value, may_raise=False)


def _checksums(values: pa.Array) -> pa.Array:
    checksums = np.fromiter(map(zlib.crc32, each_as_bytes(values)), np.int64, len(values))
    return pa.Array.from_buffers(pa.int64(), len(values), [validity_of(values), pa.py_buffer(checksums)])


@builtin("crc32", BINARY)
def crc32(value: Expr) -> Expr:
    return kernel(_checksums, t.LONG, value).changed(nullable=True)


def plain_sha2(value: bytes, bits: int) -> str | None:
    return _SHA2[bits](value).hexdigest() if bits in _SHA2 else None


def _digests(bits: int, values: pa.Array) -> pa.Array:
    hash_of = _SHA2[bits]
    digests = b"".join([hash_of(value).digest() for value in each_as_bytes(values)])
    return hexadecimal_texts(digests, values)


@builtin("sha2", BINARY, INT)
def sha2(value: Expr, bits: Expr) -> Expr:
    if known(bits) in (0, 256):
        digest = formula("sha256($0)", STRING, value)
    elif known(bits) in _SHA2:
        digest = kernel(_digests, STRING, value, fixed=(known(bits),))
    else:
        digest = b.in_python(plain_sha2, STRING, value, bits)
    return digest.changed(nullable=True, may_raise=False)


@builtin("base64", BINARY)
def to_base64(value: Expr) -> Expr:
    """Spark breaks it into lines of 76 characters, which is 57 bytes."""
    in_lines = "rtrim(regexp_replace(to_base64($0), '.{76}', '\\0' || $1, 'g'), $1)"
    sql = f"CASE WHEN octet_length($0) > 57 THEN {in_lines} ELSE to_base64($0) END"
    return formula(sql, STRING, value, "\r\n", nullable=True, may_raise=False)


def plain_unbase64(value: str) -> bytes:
    return base64.b64decode(value.encode() + b"==")


@builtin("unbase64", STRING)
def from_base64(value: Expr) -> Expr:
    one_line = formula("replace($0, $1, '')", STRING, value, "\r\n", may_raise=False)
    is_odd = "strlen($0) % 4 > 0 OR NOT regexp_full_match($0, '[A-Za-z0-9+/]*={0,2}')"
    return with_odd_rows("from_base64($0)", is_odd, plain_unbase64, BINARY, one_line).changed(nullable=True)


_DECODERS = {"hex": "unhex", "base64": "unbase64", "utf-8": "binary", "utf8": "binary"}
_BASE64 = r"(?:{0}{{4}})*(?:{0}{{2}}(?:==)?|{0}{{3}}=?)?".format("[A-Za-z0-9+/]")


@builtin("try_to_binary", STRING)
def try_to_binary(value: Expr, encoding: Expr | None = None) -> Expr:
    name = str(b.value_of(encoding, "The format")).lower() if encoding else "hex"
    if name not in _DECODERS:
        return b.null(BINARY)
    if name == "base64":
        bare = formula(r"regexp_replace($0, '\s', '', 'g')", STRING, value)
        value = b.once(
            bare, lambda text: formula("CASE WHEN regexp_full_match($0, $1) THEN $0 END", STRING, text, _BASE64)
        )
    return apply(_DECODERS[name], value).changed(nullable=True)


@builtin("to_binary", STRING)
def to_binary(value: Expr, encoding: Expr | None = None) -> Expr:
    if encoding:
        choice_of(encoding, _DECODERS, "The format")
    complaint = "'[CONVERSION_INVALID_INPUT] This is not in the format: ' || $0"
    sql = f"CASE WHEN $0 IS NOT NULL THEN coalesce($1, error({complaint})) END"
    return formula(sql, BINARY, value, try_to_binary(value, encoding), nullable=True)


def _codec(charset: str) -> str:
    if charset.lower() not in _CHARSETS:
        raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE.CHARSET] Use one of {', '.join(_CHARSETS)}.")
    return _CHARSETS[charset.lower()]


def _known_codec(charset: Expr) -> str | None:
    return _CHARSETS.get(str(known(charset)).lower())


def _malformed(charset: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"[MALFORMED_CHARACTER_CODING] A value is not in the character set {charset}.")


def plain_encode(value: str, charset: str) -> bytes:
    codec = _codec(charset)
    if codec == "utf-16" and value:
        return ("\ufeff" + value).encode("utf-16-be")
    try:
        return value.encode(codec) if value else b""
    except UnicodeError:
        raise _malformed(charset) from None


@builtin("encode", STRING, STRING)
def encode(value: Expr, charset: Expr) -> Expr:
    if _known_codec(charset) == "utf-8":
        encoded = formula("encode($0)", BINARY, value, may_raise=False)
    elif _known_codec(charset) in ("ascii", "latin-1"):
        encoded = with_odd_rows("encode($0)", NOT_ASCII, plain_encode, BINARY, value, charset)
    else:
        encoded = b.in_python(plain_encode, BINARY, value, charset)
    return encoded.changed(nullable=True)


def plain_decode(value: bytes, charset: str) -> str:
    codec = _codec(charset)
    if codec == "utf-16" and value[:2] not in (b"\xff\xfe", b"\xfe\xff"):
        codec = "utf-16-be"
    try:
        return value.decode(codec)
    except UnicodeError:
        raise _malformed(charset) from None


@builtin("decode")
def decode(value: Expr, second: Expr, *rest: Expr) -> Expr:
    """With more than two arguments it is a CASE: pairs of a value and its result, and perhaps a default."""
    if not rest:
        return _decoded(coerced(value, BINARY), coerced(second, STRING))
    parts = [second, *rest]
    if len(parts) % 2 == 0:
        parts.append(b.null(STRING))  # Spark's default is a string, whatever the results are
    for place in range(0, len(parts) - 1, 2):
        parts[place] = apply("<=>", value, parts[place])
    return apply("when", *parts)


def _decoded(value: Expr, charset: Expr) -> Expr:
    as_utf8 = "decode($0, 'ignore')"  # which leaves out the bytes that are not UTF-8
    if _known_codec(charset) == "utf-8":
        is_odd = f"strlen({as_utf8}) < octet_length($0)"
    elif _known_codec(charset) in ("ascii", "latin-1"):
        is_odd = f"length({as_utf8}) < octet_length($0)"
    else:
        return b.in_python(plain_decode, STRING, value, charset).changed(nullable=True)
    return with_odd_rows("decode($0)", is_odd, plain_decode, STRING, value, charset).changed(nullable=True)


template(
    "url_encode",
    [STRING],
    STRING,
    "replace(replace(replace(url_encode($0), '%20', '+'), '%2A', '*'), '~', '%7E')",
    nullable=True,
    may_raise=False,
)


def plain_url_decode(value: str) -> str:
    if re.search("%(?![0-9a-fA-F]{2})", value):
        raise IllegalArgumentException(f"[CANNOT_DECODE_URL] In {value!r:.80}, a % lacks its two hexadecimal digits.")
    return unquote_plus(value)


@builtin("url_decode", STRING)
def url_decode(value: Expr) -> Expr:
    """DuckDB does the escapes of the usual characters of one, two and three bytes."""
    more = "%[89ab][0-9a-f]"
    character = f"%[0-7][0-9a-f]|%(c[2-9a-f]|d[0-9a-f]){more}|%e[1-9a-cef]{more}{more}"
    is_odd = f"NOT regexp_full_match($0, '(?i)([^%]|{character})*')"
    sql = "url_decode(replace($0, '+', ' '))"
    return with_odd_rows(sql, is_odd, plain_url_decode, STRING, value).changed(nullable=True)


@builtin("try_url_decode", STRING)
def try_url_decode(value: Expr) -> Expr:
    sql = "CASE WHEN regexp_full_match($0, '([^%]|%[0-9a-fA-F]{2})*') THEN $0 END"
    return url_decode(b.let(value, partial(formula, sql, STRING)))


# A string is always UTF-8 here, so only bytes can fail these.

_IS_UTF8 = "strlen(decode($0, 'ignore')) = octet_length($0)"


def _with_replacements(value: bytes) -> str:
    return value.decode(errors="replace")


template("is_valid_utf8", [bytes_or_text], t.BOOLEAN, _IS_UTF8, nullable=True, may_raise=False)
template("try_validate_utf8", [bytes_or_text], STRING, f"CASE WHEN {_IS_UTF8} THEN decode($0) END", nullable=True)
template(
    "validate_utf8",
    [bytes_or_text],
    STRING,
    f"CASE WHEN NOT {_IS_UTF8} THEN error('[INVALID_UTF8_STRING] This is not UTF-8: ' || hex($0)) ELSE decode($0) END",
    nullable=True,
)


@builtin("make_valid_utf8", bytes_or_text)
def make_valid_utf8(value: Expr) -> Expr:
    return with_odd_rows("decode($0)", f"NOT {_IS_UTF8}", _with_replacements, STRING, value).changed(nullable=True)
