"""`to_char` and `to_number`, whose templates, such as `S$9,999.00`, have a mark for each character of a number."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from engine.sql import types as t
from engine.sql.builtins.logic import choice_of
from engine.sql.builtins.registry import apply, builtin
from engine.sql.errors import AnalysisException
from engine.sql.expressions import building as b
from engine.sql.expressions.building import formula
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import TIMES, as_decimal, coerced
from engine.sql.expressions.typed import Expr
from engine.sql.types import STRING

_GRAMMAR = re.compile(r"(S|MI)?(\$)?([09]+(?:,[09]+)*)?(?:(\.)([09]*))?(S|MI|PR)?")
# What is wrong with a template that has the pattern in it, and Spark's name for that.
_FAULTS = [
    (r"^$", "EMPTY", "it is empty"),
    (r"[^09,.$SMIPR]", "UNEXPECTED_TOKEN", "its marks are 0, 9, G or a comma, D or a point, $, S, MI and PR"),
    (r"(\.|\$|S|MI|PR).*\1", "WRONG_NUM_TOKEN", "a sign, a point or a $ is in it twice"),
    (r"^[^09]*$", "WRONG_NUM_DIGIT", "it has no digit"),
    (r"[09].*\$", "CUR_MUST_BEFORE_DIGIT", "the $ must come before the digits"),
    (r"\..*,", "THOUSANDS_SEPS_MUST_BEFORE_DEC", "a separator of thousands is after the point"),
    (r"(?<![09]),|,(?![09])", "CONT_THOUSANDS_SEPS", "a separator of thousands needs digits on both sides"),
]
_DECIMAL_FOR = {t.FLOAT: t.DecimalType(14, 7), t.DOUBLE: t.DecimalType(30, 15)}
# What each sign's mark becomes, for a negative number and for any other.
_WRITTEN_SIGNS = {"S": ("-", "+"), "MI": ("-", " "), "PR": (">", "  "), "<": ("<", ""), "": ("", "")}
_READ_SIGNS = {"S": "[+-]?", "MI": "-?", "PR": "", "": ""}
_BYTE_WRITERS = {"base64": "base64", "hex": "hex", "utf-8": "decode"}


class _Template(NamedTuple):
    sign_before: str
    currency: str
    groups: list[str]  # of the digits before the point. One that starts with 0 is filled with zeros.
    point: str
    scale: int
    sign_after: str

    @property
    def whole_digits(self) -> int:
        return sum(map(len, self.groups))


def _parsed(given: str) -> _Template:
    text = given.upper().replace("G", ",").replace("D", ".")
    for pattern, condition, reason in _FAULTS:
        if re.search(pattern, text):
            raise AnalysisException(f"[INVALID_FORMAT.{condition}] {given!r} is no format for a number: {reason}.")
    found = _GRAMMAR.fullmatch(text)
    if not found:
        raise AnalysisException(
            f"[INVALID_FORMAT.UNEXPECTED_TOKEN] The marks of {given!r} are not in the order of S$9.9."
        )
    sign_before, currency, whole, point, fraction, sign_after = found.groups("")
    return _Template(sign_before, currency, whole.split(",") if whole else [], point, len(fraction), sign_after)


# Writing


@builtin("to_char to_varchar", None, STRING)
def to_char(value: Expr, given: Expr) -> Expr:
    if value.type in TIMES:
        text = apply("date_format", value, given)
        return text.changed(own_label=text.label)
    if value.type == t.BINARY:
        writer = choice_of(given, _BYTE_WRITERS, "The format")
        text = apply(writer, value, given) if writer == "decode" else apply(writer, value)
        return text.changed(own_label=text.label)
    written = b.value_of(given, "The format")
    text = b.null(STRING) if written is None else b.once(_exact(value), partial(_write, _parsed(written)))
    return text.changed(own_label=f"to_char({value.label}, {given.label})")


def _exact(value: Expr) -> Expr:
    if isinstance(value.type, t.IntegralType | t.DecimalType):
        return cast(value, as_decimal(value.type))
    return coerced(value, _DECIMAL_FOR.get(value.type, t.DecimalType(38, 18)))


def _write(template: _Template, number: Expr) -> Expr:
    def sign(mark: str) -> Expr:
        return formula("CASE WHEN $0 < 0 THEN $1 ELSE $2 END", STRING, number, *_WRITTEN_SIGNS[mark])

    digits = b.once(formula("CAST(abs($0) AS VARCHAR)", STRING, number), partial(_digits, template))
    opening = sign("<" if template.sign_after == "PR" else template.sign_before)
    if template.currency:
        text = formula("$0 || $1 || $2", STRING, opening, template.currency, digits)
    else:  # the sign moves up to the first digit
        sql = "lpad($1 || ltrim($0), CAST(length($0) + length($1) AS INTEGER), ' ')"
        text = b.once(digits, lambda padded: formula(sql, STRING, padded, opening))
    if template.point:
        text = formula(r"regexp_replace(replace($0, ' .', '0.'), '\.$', ' ')", STRING, text)
    return formula("$0 || $1", STRING, text, sign(template.sign_after))


def _digits(template: _Template, plain: Expr) -> Expr:
    """The digits, separators and point. A number that does not fit is written as hashes."""
    whole = "ltrim(split_part($0, '.', 1), '0')"
    fraction = "rtrim(split_part($0, '.', 2), '0')"
    padded = f"lpad({whole}, {template.whole_digits}, ' ')"
    pieces: list[str] = []
    start = 1
    for group in template.groups:
        if pieces:
            pieces.append(f"CASE WHEN ends_with({pieces[-1]}, ' ') THEN ' ' ELSE ',' END")
        piece = f"substr({padded}, {start}, {len(group)})"
        pieces.append(f"replace({piece}, ' ', '0')" if group.startswith("0") else piece)
        start += len(group)
    pieces += [f"'{template.point}'", f"rpad({fraction}, {template.scale}, '0')"]
    hashes = " ".join("#" * len(group) for group in template.groups) + template.point + "#" * template.scale
    overflows = f"length({whole}) > {template.whole_digits} OR length({fraction}) > {template.scale}"
    return formula(f"CASE WHEN {overflows} THEN '{hashes}' ELSE {' || '.join(pieces)} END", STRING, plain)


# Reading


def _pattern_of(template: _Template) -> str:
    """For a text without its spaces. The first groups of digits may be left out, unless they start with 0."""
    whole = ""
    needs_all = False
    for group in template.groups:
        if whole:
            whole = f"(?:{whole},)" if needs_all else f"(?:{whole},)?"
        is_filled = group.startswith("0")
        whole += rf"\d{{{len(group)}}}" if is_filled else rf"\d{{0,{len(group)}}}"
        needs_all = needs_all or is_filled
    fraction = rf"(?:\.\d{{0,{template.scale}}})?" if template.point else ""
    number = _READ_SIGNS[template.sign_before] + re.escape(template.currency) + whole + fraction
    return f"<{number}>|{number}" if template.sign_after == "PR" else number + _READ_SIGNS[template.sign_after]


def _to_number(text: Expr, given: Expr, *, is_try: bool) -> Expr:
    written = b.value_of(given, "The format")
    if written is None:
        return b.null(t.DecimalType(38, 18))
    template = _parsed(written)
    kind = t.DecimalType(template.whole_digits + template.scale, template.scale)
    sign = "CASE WHEN regexp_matches($0, '[-<]') THEN '-' ELSE '' END"
    number = f"{sign} || regexp_replace($0, '[^0-9.]', '', 'g')"
    complaint = "'[INVALID_FORMAT.MISMATCH_INPUT] The text ' || $0 || ' does not match the format ' || $2 || '.'"
    otherwise = "" if is_try else f"WHEN $0 IS NOT NULL THEN error({complaint})"
    sql = f"CASE WHEN regexp_full_match($0, $1) AND regexp_matches($0, '[0-9]') THEN {number} {otherwise} END"
    bare = formula(r"regexp_replace($0, '\s', '', 'g')", STRING, text)
    read = b.once(bare, lambda each: formula(sql, kind, each, _pattern_of(template), given))
    return read.changed(nullable=text.nullable or is_try)


builtin("to_number", STRING)(partial(_to_number, is_try=False))
builtin("try_to_number", STRING)(partial(_to_number, is_try=True))
