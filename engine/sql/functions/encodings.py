"""Turning text into bytes and back, and checksums. A string that is given for bytes is taken as UTF-8."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import as_value, call, optional


def encode(col: ColumnOrName, charset: str) -> Column:
    """The string as bytes in a character set: US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32."""
    return call("encode", col, as_value(charset))


def decode(col: ColumnOrName, charset: str) -> Column:
    """The string that the bytes stand for, in one of the character sets that `encode` takes."""
    return call("decode", col, as_value(charset))


def base64(col: ColumnOrName) -> Column:
    """The bytes as Base64 text, in lines of at most 76 characters."""
    return call("base64", col)


def unbase64(col: ColumnOrName) -> Column:
    """The bytes that Base64 text stands for."""
    return call("unbase64", col)


def hex(col: ColumnOrName) -> Column:
    """The hexadecimal digits of a whole number, or of the bytes of a string or a binary value."""
    return call("hex", col)


def unhex(col: ColumnOrName) -> Column:
    """The bytes that hexadecimal digits stand for, or NULL if the string has any other character."""
    return call("unhex", col)


def to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The bytes that a string stands for.

    `format` is `lit("hex")`, which is the default, `lit("base64")` or `lit("utf-8")`.
    """
    return call("to_binary", col, *optional(format))


def url_encode(str: ColumnOrName) -> Column:
    """The string as a web form sends it, with `+` for a space and `%` codes for special characters."""
    return call("url_encode", str)


def url_decode(str: ColumnOrName) -> Column:
    """The string that `url_encode` was given."""
    return call("url_decode", str)


def crc32(col: ColumnOrName) -> Column:
    """The CRC-32 checksum of the bytes, as a number."""
    return call("crc32", col)


def md5(col: ColumnOrName) -> Column:
    """The MD5 digest of the bytes, as 32 hexadecimal digits."""
    return call("md5", col)


def sha1(col: ColumnOrName) -> Column:
    """The SHA-1 digest of the bytes, as 40 hexadecimal digits."""
    return call("sha1", col)


def sha(col: ColumnOrName) -> Column:
    """Another name for `sha1`: the SHA-1 digest, in hexadecimal."""
    return call("sha", col)


def sha2(col: ColumnOrName, numBits: int) -> Column:
    """The SHA-2 digest of the bytes, in hexadecimal.

    `numBits` is 224, 256, 384, 512, or 0 for 256, and any other gives NULL.
    """
    return call("sha2", col, numBits)


def hash(*cols: ColumnOrName) -> Column:
    """Spark's 32-bit Murmur3 hash of the columns together. It is never NULL."""
    return call("hash", *cols)


def xxhash64(*cols: ColumnOrName) -> Column:
    """The 64-bit xxHash of the columns together, with the seed 42. It is never NULL."""
    return call("xxhash64", *cols)


def try_to_binary(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """As `to_binary`, but NULL for a string that is not in the format."""
    return call("try_to_binary", col, *optional(format))


def try_url_decode(str: ColumnOrName) -> Column:
    """As `url_decode`, but NULL for a string in which a `%` lacks its two digits."""
    return call("try_url_decode", str)


def is_valid_utf8(str: ColumnOrName) -> Column:
    """Whether the bytes are UTF-8."""
    return call("is_valid_utf8", str)


def make_valid_utf8(str: ColumnOrName) -> Column:
    """The bytes as a string, with U+FFFD in place of whatever is not UTF-8."""
    return call("make_valid_utf8", str)


def validate_utf8(str: ColumnOrName) -> Column:
    """The bytes as a string. If they are not UTF-8, the query fails."""
    return call("validate_utf8", str)


def try_validate_utf8(str: ColumnOrName) -> Column:
    """The bytes as a string, or NULL if they are not UTF-8."""
    return call("try_validate_utf8", str)


def to_base32(col: ColumnOrName) -> Column:
    """The bytes in base 32, which uses only capitals and the digits 2 to 7."""
    return call("to_base32", col)


def from_base32(col: ColumnOrName) -> Column:
    """The bytes that text in base 32 stands for."""
    return call("from_base32", col)
