"""LIKE patterns and regular expressions. The regular expressions are written as in Java."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName
from engine.sql.functions.calls import as_value, call, optional


def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """Whether the whole string fits the pattern in the column `pattern`, where `%` is any text and `_` is any one
    character. A backslash, or `escapeChar`, makes the next character plain.
    """
    return call("like", str, pattern, *optional(escapeChar))


def ilike(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """As `like`, but upper and lower case are the same."""
    return call("ilike", str, pattern, *optional(escapeChar))


def rlike(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether the regular expression matches anywhere in the string.

    It is a column: for a fixed one, give `lit(pattern)`.
    """
    return call("rlike", str, regexp)


def regexp(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Another name for `rlike`: whether the regular expression matches anywhere in the string."""
    return call("regexp", str, regexp)


def regexp_like(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Another name for `rlike`: whether the regular expression matches anywhere in the string."""
    return call("regexp_like", str, regexp)


def regexp_count(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """How many times the regular expression in the column `regexp` matches."""
    return call("regexp_count", str, regexp)


def regexp_substr(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The first match of the regular expression in the column `regexp`, or NULL if there is none."""
    return call("regexp_substr", str, regexp)


def regexp_extract(str: ColumnOrName, pattern: str, idx: int) -> Column:
    """Group number `idx` of the first match, where 0 is the whole match. With no match, it is an empty string.

    >>> df = spark.createDataFrame([("GET /home 404",)], "line string")
    >>> df.select(F.regexp_extract("line", "([0-9]+)$", 1)).first()[0]
    '404'
    """
    return call("regexp_extract", str, as_value(pattern), idx)


def regexp_extract_all(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    """An array with group `idx`, by default 1, of every match of the regular expression in the column `regexp`."""
    return call("regexp_extract_all", str, regexp, *optional(idx))


def regexp_replace(
    string: ColumnOrName, pattern: Column | str, replacement: Column | str, position: Column | int | None = None
) -> Column:
    """The string with every match from `position` onwards changed to `replacement`, in which `$1` stands for the
    first group.

    >>> df = spark.createDataFrame([("dry   old  twigs",)], "line string")
    >>> df.select(F.regexp_replace("line", " +", " ")).first()[0]
    'dry old twigs'
    """
    return call("regexp_replace", string, as_value(pattern), as_value(replacement), *optional(position))


def split(str: ColumnOrName, pattern: Column | str, limit: Column | int = -1) -> Column:
    """An array of the pieces between the matches of a regular expression.

    A positive `limit` is the most pieces to make, and the last then has all that is left.

    >>> df = spark.createDataFrame([("oak, ash,elm",)], "trees string")
    >>> df.select(F.split("trees", ", *")).first()[0]
    ['oak', 'ash', 'elm']
    """
    return call("split", str, as_value(pattern), limit)


def parse_url(url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None) -> Column:
    """A part of a URL, or with a `key` one of the values in its query.

    The parts are HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY and USERINFO.

    >>> links = spark.createDataFrame([("https://trees.example/oak?age=80",)], "link string")
    >>> links.select(F.parse_url("link", F.lit("QUERY"), F.lit("age"))).first()[0]
    '80'
    """
    return call("parse_url", url, partToExtract, *optional(key))


def try_parse_url(url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None) -> Column:
    """As `parse_url`, but NULL for a string that is no URL."""
    return call("try_parse_url", url, partToExtract, *optional(key))


def regexp_instr(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    """Where the first match of the regular expression starts, counted from 1, or 0 if there is none."""
    return call("regexp_instr", str, regexp, *optional(idx))
