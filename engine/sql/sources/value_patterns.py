"""Parts of the regular expressions that pick out usual rows. They are in RE2's syntax, and match bytes."""

from __future__ import annotations

from engine.sql import types as t
from engine.sql.values.layout import arrow_type

LONGEST_PATTERN = 200_000  # RE2 refuses one that is much longer


def literal_pattern(text: str | bytes) -> str:
    encoded = text.encode() if isinstance(text, str) else text
    return "".join(chr(byte) if bytes([byte]).isalnum() else rf"\x{byte:02x}" for byte in encoded)


def integer_within(kind: t.IntegralType) -> str:
    """An integer that is sure to fit: it has fewer digits than the type's limit, or as many and a lower first digit."""
    limit = str(2 ** (arrow_type(kind).bit_width - 1))
    other_digits = len(limit) - 1
    return rf"-?(?:\d{{1,{other_digits}}}|[0-{int(limit[0]) - 1}]\d{{{other_digits}}})"


def decimal_within(kind: t.DecimalType) -> str:
    """A number that fits, and needs no rounding."""
    integer_digits = kind.precision - kind.scale
    integer = rf"\d{{1,{integer_digits}}}" if integer_digits else "0"
    fraction = rf"(?:\.\d{{1,{kind.scale}}})?" if kind.scale else ""
    return f"-?{integer}{fraction}"
