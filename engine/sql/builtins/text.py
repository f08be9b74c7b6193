"""Functions that measure, cut, search, join and recase text."""

from __future__ import annotations

from functools import partial

from engine.sql import types as t
from engine.sql.builtins import text_kernels
from engine.sql.builtins.kernels import NOT_ASCII, kernel, known, with_odd_rows
from engine.sql.builtins.registry import apply, builtin, template
from engine.sql.conf import is_ansi
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.coercion import bytes_or_text, coerced
from engine.sql.expressions.typed import Expr
from engine.sql.types import BINARY, BOOLEAN, INT, STRING

# Most functions of text have an answer for any arguments.
_safe_formula = partial(b.formula, may_raise=False)
_safe_template = partial(template, may_raise=False)

_safe_template("ascii", [STRING], INT, "CASE WHEN $0 = '' THEN 0 ELSE unicode($0) END")
_safe_template("char chr", [t.LONG], STRING, "CASE WHEN $0 < 0 THEN '' ELSE chr(CAST($0 % 256 AS INTEGER)) END")
_safe_template("left", [STRING, INT], STRING, "CASE WHEN $1 IS NOT NULL THEN left($0, greatest($1, 0)) END")
_safe_template("right", [STRING, INT], STRING, "CASE WHEN $1 IS NOT NULL THEN right($0, greatest($1, 0)) END")
template("repeat", [STRING, INT], STRING, "repeat($0, $1)")
template("space", [INT], STRING, "repeat(' ', $0)")
_safe_template("replace", [STRING] * 3, STRING, "replace($0, $1, $2)", defaults=[""])
_safe_template(
    "find_in_set", [STRING] * 2, INT, "coalesce(list_position(string_split($1, ','), $0), 0 * length($0 || $1))"
)
_safe_template("octet_length", [bytes_or_text], INT, "octet_length($0)")
template("bit_length", [bytes_or_text], INT, "8 * octet_length($0)")
for _name in ("lpad", "rpad"):
    _sql = f"CASE WHEN $1 <= 0 THEN left($0 || $2, 0) WHEN $2 = '' THEN left($0, $1) ELSE {_name}($0, $1, $2) END"
    template(_name, [STRING, INT, STRING], STRING, _sql, defaults=[" "])


@builtin("length len char_length character_length")
def length(value: Expr) -> Expr:
    if value.type == BINARY:
        return _safe_formula("octet_length($0)", INT, value)
    return _safe_formula("length($0)", INT, coerced(value, STRING))


def _holds(value: Expr, part: Expr, *, name: str) -> Expr:
    if value.type == part.type == BINARY:
        # With a space after each byte, half of one cannot pair with half of the next.
        spaced = "regexp_replace(hex($0), '..', '\\0 ', 'g')" if name == "contains" else "hex($0)"
        value, part = _safe_formula(spaced, STRING, value), _safe_formula(spaced, STRING, part)
    return _safe_formula(f"{name}($0, $1)", BOOLEAN, coerced(value, STRING), coerced(part, STRING))


builtin("contains")(partial(_holds, name="contains"))
builtin("startswith")(partial(_holds, name="starts_with"))
builtin("endswith")(partial(_holds, name="ends_with"))

# DuckDB changes the case of one letter at a time. These become several letters, as ß does, or depend on their place.
_HARD_TO_RAISE = r"[ßŉǰΐΰևẖ-ẚ\x{1f50}-\x{1fff}\x{fb00}-\x{fb17}]"
_HARD_TO_LOWER = "[İΣ]"


def _upper(value: str) -> str:
    return value.upper()


def _lower(value: str) -> str:
    return value.lower()


def _has_any(letters: str) -> str:
    return f"CASE WHEN {NOT_ASCII} THEN regexp_matches($0, '{letters}') END"


@builtin("upper ucase", STRING)
def upper(value: Expr) -> Expr:
    return with_odd_rows("upper($0)", _has_any(_HARD_TO_RAISE), _upper, STRING, value, may_raise=False)


@builtin("lower lcase", STRING)
def lower(value: Expr) -> Expr:
    return with_odd_rows("lower($0)", _has_any(_HARD_TO_LOWER), _lower, STRING, value, may_raise=False)


def plain_initcap(value: str) -> str:
    return " ".join([word[:1].title() + word[1:] for word in value.lower().split(" ")])


@builtin("initcap", STRING)
def initcap(value: Expr) -> Expr:
    fast = partial(kernel, text_kernels.capitalize_words, STRING)
    return with_odd_rows(fast, NOT_ASCII, plain_initcap, STRING, value, may_raise=False)


@builtin("translate", STRING)
def translate(value: Expr, old: Expr, new: Expr) -> Expr:
    """DuckDB builds its table of characters anew for each row."""
    olds, news = known(old), known(new)
    if olds is None or news is None or not (olds + news).isascii():
        return _safe_formula("translate($0, $1, $2)", STRING, value, old, new)
    table = bytearray(range(256))
    deleted = bytearray(256)
    for character in set(olds):
        place = olds.index(character)  # the first, if it is there twice
        if place < len(news):
            table[ord(character)] = ord(news[place])
        else:
            deleted[ord(character)] = 1
    if any(deleted):
        value = kernel(text_kernels.delete_class, STRING, value, fixed=(bytes(deleted),))
    return kernel(text_kernels.translate_bytes, STRING, value, fixed=(bytes(table),))


def _is_positive(operand: Expr) -> bool:
    return (known(operand) or 0) > 0


@builtin("substring substr", None, INT, defaults=[2**31 - 1])
def substring(value: Expr, start: Expr, count: Expr) -> Expr:
    if value.type != BINARY:
        value = coerced(value, STRING)
        if _is_positive(start) and _is_positive(count):
            return _safe_formula("substring($0, $1, $2)", STRING, value, start, count)
    size = "octet_length($0)" if value.type == BINARY else "length($0)"
    first = f"(CASE WHEN $1 < 0 THEN {size} + $1 + 1 WHEN $1 = 0 THEN 1 ELSE CAST($1 AS BIGINT) END)"
    if value.type == BINARY:
        part = f"($0)[greatest({first}, 1):greatest({first} + $2 - 1, 0)]"
    else:
        part = f"substring($0, greatest({first}, 1), greatest($2 + least({first} - 1, 0), 0))"
    return _safe_formula(f"CASE WHEN {first} + $2 IS NOT NULL THEN {part} END", value.type, value, start, count)


def _trim(name: str, value: Expr, characters: Expr) -> Expr:
    """DuckDB builds its set of characters anew for each row."""
    if known(characters):
        return kernel(text_kernels.trim, STRING, value, fixed=(name, known(characters)))
    return _safe_formula(f"{name}($0, $1)", STRING, value, characters)


def _trimmed(first: Expr, second: Expr | None = None, *, name: str) -> Expr:
    """With two arguments, the characters come first."""
    if second is None:
        return _trim(name, first, b.literal(" "))
    return _trim(name, second, first)


def _trim_label(name: str, *labels: str) -> str:
    side = {"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}[name]
    return f"TRIM({side} {labels[0]} FROM {labels[1]})" if labels[1:] else f"{name}({labels[0]})"


for _name in ("trim", "ltrim", "rtrim"):
    builtin(_name, STRING, label=_trim_label)(partial(_trimmed, name=_name))


@builtin("btrim", STRING)
def trim_both_ends(value: Expr, characters: Expr | None = None) -> Expr:
    return _trim("trim", value, characters or b.literal(" "))


@builtin("locate position", STRING, STRING, INT, defaults=[1])
def locate(part: Expr, value: Expr, start: Expr) -> Expr:
    if known(start) == 1:
        return _safe_formula("instr($0, $1)", INT, value, part)
    sql = (
        "CASE WHEN $2 IS NULL THEN 0 WHEN $0 IS NULL OR $1 IS NULL THEN NULL WHEN $2 < 1 THEN 0 WHEN $0 = '' THEN 1 "
        "ELSE coalesce(nullif(instr(substring($1, $2), $0), 0) + $2 - 1, 0) END"
    )
    return _safe_formula(sql, INT, part, value, start)


def _instr_label(name: str, *labels: str) -> str:
    if len(labels) == 3:  # with a start, Spark also shows the default occurrence
        labels += ("1",)
    return f"instr({', '.join(labels)})"


@builtin("instr", STRING, STRING, INT, label=_instr_label)
def instr(value: Expr, part: Expr, start: Expr | None = None, occurrence: Expr | None = None) -> Expr:
    if start is None:
        return _safe_formula("instr($0, $1)", INT, value, part)
    occurrence = occurrence or b.literal(1)
    if known(part) and _is_positive(start) and known(occurrence) == 1:
        return apply("locate", part, value, start)
    return b.in_python(nth_place, INT, value, part, start, occurrence)


def nth_place(value: str, part: str, start: int, occurrence: int) -> int:
    """The places may overlap. A negative start counts from the end, and searches backwards."""
    if occurrence < 1:
        raise IllegalArgumentException(f"[INVALID_PARAMETER_VALUE] An occurrence counts from 1, not {occurrence}.")
    if start == 0:
        return 0
    index = start - 2 if start > 0 else len(value) + start + 1  # just outside of where the search begins
    for _ in range(occurrence):
        if start > 0:
            index = value.find(part, index + 1)
        else:
            index = value.rfind(part, 0, index - 1 + len(part)) if index > 0 else -1
        if index < 0:
            return 0
    return index + 1


def plain_substring_index(value: str, separator: str, count: int) -> str:
    if not separator or not count:
        return ""
    place = nth_place(value, separator, 1 if count > 0 else -1, abs(count))
    if not place:
        return value
    return value[: place - 1] if count > 0 else value[place - 1 + len(separator) :]


@builtin("substring_index", STRING, STRING, INT)
def substring_index(value: Expr, separator: Expr, count: Expr) -> Expr:
    if known(separator) and known(count):
        result = kernel(text_kernels.outer_parts, STRING, value, fixed=(known(separator).encode(), known(count)))
    else:
        result = b.in_python(plain_substring_index, STRING, value, separator, count)
    return result.changed(nullable=True, may_raise=False)


template(
    "split_part",
    [STRING, STRING, INT],
    STRING,
    "CASE WHEN $2 = 0 THEN error('[INVALID_INDEX_OF_ZERO] Parts count from 1, or back from -1.') "
    "WHEN $0 || $1 || $2 IS NOT NULL THEN coalesce((CASE WHEN $1 = '' THEN [$0] ELSE "
    "string_split($0, $1) END)[$2], '') END",
)


@builtin("overlay", STRING, STRING, INT, defaults=[-1])
def overlay(value: Expr, part: Expr, start: Expr, count: Expr) -> Expr:
    sql = "left($0, greatest($2 - 1, 0)) || $1 || substring($0, $2 + CASE WHEN $3 < 0 THEN length($1) ELSE $3 END)"
    return b.formula(sql, STRING, value, part, start, count)


@builtin("levenshtein", STRING, STRING, INT)
def levenshtein(left: Expr, right: Expr, threshold: Expr | None = None) -> Expr:
    distance = _safe_formula("levenshtein($0, $1)", INT, left, right)
    if threshold is None:
        return distance
    return _safe_formula("CASE WHEN $0 > $1 THEN -1 ELSE $0 END", INT, distance, threshold)


@builtin("soundex", STRING)
def soundex(value: Expr) -> Expr:
    """A text that does not start with an ASCII letter stays as it is."""

    def code_or_itself(text: Expr) -> Expr:
        code = kernel(text_kernels.soundex_codes, STRING, text)
        sql = "CASE WHEN unicode($0) | 32 BETWEEN unicode('a') AND unicode('z') THEN $1 ELSE $0 END"
        return _safe_formula(sql, STRING, text, code)

    return b.let(value, code_or_itself).changed(nullable=True)


@builtin("concat_ws", STRING, None)
def join_with(separator: Expr, *parts: Expr) -> Expr:
    if parts and not any(isinstance(part.type, t.ArrayType) for part in parts):
        texts = [coerced(part, STRING) for part in parts]
        sql = f"concat_ws({b.places(1 + len(texts))})"
        return _safe_formula(sql, STRING, separator, *texts, nullable=separator.nullable)

    def as_array(part: Expr) -> Expr:
        if isinstance(part.type, t.ArrayType):
            return cast(part, t.ArrayType(STRING))
        return b.array_of([coerced(part, STRING)], STRING)

    lists = [as_array(part) for part in parts]
    items = f"list_filter(flatten(CAST([{b.places(len(lists), start=1)}] AS VARCHAR[][])), lambda s: s IS NOT NULL)"
    return joined(_safe_formula(items, t.ArrayType(STRING), separator, *lists, nullable=False), separator)


def joined(texts: Expr, separator: Expr) -> Expr:
    """The texts of an array that has no NULLs in it, with the separator between them."""
    return kernel(text_kernels.join, STRING, texts, separator)


@builtin("elt", INT, STRING)
def nth_argument(index: Expr, first: Expr, *rest: Expr) -> Expr:
    choices = b.array_of([first, *rest], STRING)
    return apply("[]" if is_ansi() else "get", choices, apply("-", index, 1))


_safe_template(
    "quote", [STRING], STRING, "chr(39) || replace($0, chr(39), chr(92) || chr(39)) || chr(39)", nullable=True
)
