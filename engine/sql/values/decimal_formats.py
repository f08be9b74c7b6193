"""Java's patterns for numbers, such as `#,##0.00;(#,##0.00)`, which `format_number` takes."""

from __future__ import annotations

import math
import re
from decimal import ROUND_HALF_EVEN, Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from engine.sql.errors import IllegalArgumentException
from engine.sql.values.conversion import rounded

_DEFAULT = "#,##0"
_MULTIPLIERS = {"%": 100, "‰": 1000}
# A quoted text, the exponent after a digit, or any one character.
_TOKEN = re.compile(r"''|'(?:[^']|'')*'|(?<=[#0.])E0+|.", re.DOTALL)


class DecimalFormat(NamedTuple):
    positive: tuple[str, str]  # the texts before and after the digits
    negative: tuple[str, str]
    least_whole_digits: int
    most_whole_digits: int  # which count only beside an exponent
    group_size: int  # 0 for no separators
    least_places: int
    most_places: int
    always_has_point: bool
    exponent_digits: int
    multiplier: int


class _Part(NamedTuple):
    """One side of the semicolon."""

    before: str
    digits: str
    exponent: str
    after: str
    multiplier: int


def _plain_text(token: str) -> str:
    if not token.startswith("'"):
        return token.replace("¤", "$")
    return token[1:-1].replace("''", "'") or "'"


def _part(tokens: list[str]) -> _Part:
    before = digits = exponent = after = ""
    multiplier = 1
    for token in tokens:
        if token in ("#", "0", ",", "."):
            digits += token
        elif token.startswith("E0"):
            exponent = token[1:]
        else:
            multiplier = _MULTIPLIERS.get(token, multiplier)
            if digits:
                after += _plain_text(token)
            else:
                before += _plain_text(token)
    return _Part(before, digits, exponent, after, multiplier)


@lru_cache(200)
def parsed(pattern: str) -> DecimalFormat:
    tokens = _TOKEN.findall(pattern or _DEFAULT)
    semicolon = tokens.index(";") if ";" in tokens else len(tokens)
    first, second = _part(tokens[:semicolon]), _part(tokens[semicolon + 1 :])
    whole, point, fraction = first.digits.partition(".")
    if not re.fullmatch(r"#*0*", whole.replace(",", "")) or not re.fullmatch(r"0*#*", fraction) or whole.endswith(","):
        raise IllegalArgumentException(f"[INVALID_FORMAT] {pattern!r} is no pattern for a number, as #,##0.00 is.")
    positive, negative = (first.before, first.after), (second.before, second.after)
    if not second.digits or negative == positive:
        negative = ("-" + first.before, first.after)
    has_no_zero = "0" not in first.digits
    return DecimalFormat(
        positive,
        negative,
        least_whole_digits=1 if has_no_zero and whole and point else whole.count("0"),
        most_whole_digits=len(whole.replace(",", "")),
        group_size=len(whole.rpartition(",")[2]) if "," in whole else 0,
        least_places=1 if has_no_zero and fraction and not whole else fraction.count("0"),
        most_places=len(fraction),
        always_has_point=bool(point) and not fraction,
        exponent_digits=len(first.exponent),
        multiplier=first.multiplier,
    )


def half_even(value: float | Decimal, places: int) -> Decimal:
    """Java writes a double's usual digits, but rounds by its exact value."""
    number = Decimal(str(value))
    if number != rounded(number, places):
        number = Decimal(value)
    return rounded(number, places, ROUND_HALF_EVEN)


def formatted(value: float | Decimal, pattern: str) -> str:
    form = parsed(pattern)
    if math.isnan(value):
        return "NaN"
    before, after = form.negative if math.copysign(1, value) < 0 else form.positive
    size: Any = abs(value)
    size *= form.multiplier
    if math.isinf(size):
        return f"{before}∞{after}"
    return before + (_with_exponent(size, form) if form.exponent_digits else _digits(size, form)) + after


def _digits(size: float | Decimal, form: DecimalFormat) -> str:
    whole, _, fraction = f"{half_even(size, form.most_places):f}".partition(".")
    whole = whole.lstrip("0").zfill(form.least_whole_digits)
    fraction = fraction.rstrip("0").ljust(form.least_places, "0")
    if form.group_size:
        whole = re.sub(rf"(?<=\d)(?=(\d{{{form.group_size}}})+$)", ",", whole)
    if not fraction:
        return (whole or "0") + ("." if form.always_has_point else "")
    return f"{whole}.{fraction}"


def _with_exponent(size: float | Decimal, form: DecimalFormat) -> str:
    """With more digits allowed before the point than are needed, the exponent is a multiple of their number."""
    significant = form.most_whole_digits + form.most_places
    number = half_even(size, significant - 1 - Decimal(str(size)).adjusted())
    step = form.most_whole_digits
    if not number:
        exponent = 0
    elif step > max(1, form.least_whole_digits):
        exponent = number.adjusted() // step * step
    else:
        exponent = number.adjusted() + 1 - form.least_whole_digits
    mantissa = _digits(number.scaleb(-exponent), form._replace(most_places=significant, group_size=0))
    return f"{mantissa}E{'-' if exponent < 0 else ''}{abs(exponent):0{form.exponent_digits}}"
