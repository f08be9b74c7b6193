"""Functions of strings. Positions in a string count from 1."""

from __future__ import annotations

from engine.sql.column import Column, ColumnOrName, ColumnsOrNames, flattened
from engine.sql.functions.basics import call_function
from engine.sql.functions.calls import as_value, call, optional, or_value


def upper(col: ColumnOrName) -> Column:
    """The string in upper case.

    >>> df = spark.createDataFrame([("oak",)], "tree string")
    >>> df.select(F.upper("tree")).first()[0]
    'OAK'
    """
    return call("upper", col)


def ucase(str: ColumnOrName) -> Column:
    """Another name for `upper`: the string in upper case."""
    return call("ucase", str)


def lower(col: ColumnOrName) -> Column:
    """The string in lower case.

    >>> df = spark.createDataFrame([("Silver Birch",)], "tree string")
    >>> df.select(F.lower("tree")).first()[0]
    'silver birch'
    """
    return call("lower", col)


def lcase(str: ColumnOrName) -> Column:
    """Another name for `lower`: the string in lower case."""
    return call("lcase", str)


def initcap(col: ColumnOrName) -> Column:
    """The string with the first letter of each word in upper case, and the rest in lower case. Spaces separate words.

    >>> df = spark.createDataFrame([("SILVER birch",)], "tree string")
    >>> df.select(F.initcap("tree")).first()[0]
    'Silver Birch'
    """
    return call("initcap", col)


def length(col: ColumnOrName) -> Column:
    """The number of characters in a string, or of bytes in a binary value.

    >>> df = spark.createDataFrame([("rowan",)], "tree string")
    >>> df.select(F.length("tree")).first()[0]
    5
    """
    return call("length", col)


def char_length(str: ColumnOrName) -> Column:
    """Another name for `length`: the number of characters, or of bytes in a binary value."""
    return call("char_length", str)


def character_length(str: ColumnOrName) -> Column:
    """Another name for `length`: the number of characters, or of bytes in a binary value."""
    return call("character_length", str)


def octet_length(col: ColumnOrName) -> Column:
    """The number of bytes in a binary value, or in a string's UTF-8."""
    return call("octet_length", col)


def bit_length(col: ColumnOrName) -> Column:
    """The number of bits in a binary value, or in a string's UTF-8."""
    return call("bit_length", col)


def ascii(col: ColumnOrName) -> Column:
    """The code point of the first character, or 0 for an empty string."""
    return call("ascii", col)


def char(col: ColumnOrName) -> Column:
    """The character whose code is the number modulo 256. A negative number gives an empty string."""
    return call("char", col)


def trim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the spaces at both its ends, or without the characters that the column `trim` holds.

    >>> df = spark.createDataFrame([("  dry oak ",)], "wood string")
    >>> df.select(F.trim("wood")).first()[0]
    'dry oak'
    """
    return call_function("trim", *optional(trim), col)


def ltrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the spaces at its start, or without the characters there that the column `trim` holds."""
    return call_function("ltrim", *optional(trim), col)


def rtrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the spaces at its end, or without the characters there that the column `trim` holds."""
    return call_function("rtrim", *optional(trim), col)


def btrim(str: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The string without the spaces at both its ends, or without the characters that the column `trim` holds."""
    return call("btrim", str, *optional(trim))


def lpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The string made `len` characters long, by repeating `pad` on its left or by cutting off its end.

    >>> df = spark.createDataFrame([("42",)], "ticket string")
    >>> df.select(F.lpad("ticket", 5, "0")).first()[0]
    '00042'
    """
    return call("lpad", col, len, as_value(pad))


def rpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The string made `len` characters long, by repeating `pad` on its right or by cutting off its end."""
    return call("rpad", col, len, as_value(pad))


def repeat(col: ColumnOrName, n: ColumnOrName | int) -> Column:
    """The string `n` times over."""
    return call("repeat", col, n)


def left(str: ColumnOrName, len: ColumnOrName | int) -> Column:
    """The first `len` characters."""
    return call("left", str, len)


def right(str: ColumnOrName, len: ColumnOrName | int) -> Column:
    """The last `len` characters."""
    return call("right", str, len)


def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """`len` characters, or bytes, from position `pos`. Positions count from 1, or back from -1 at the end.

    >>> df = spark.createDataFrame([("kindling",)], "word string")
    >>> df.select(F.substring("word", 1, 4)).first()[0]
    'kind'
    """
    return call("substring", str, pos, len)


def substr(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int | None = None) -> Column:
    """Like `substring`, but without `len` it takes all that is left."""
    return call("substr", str, pos, *optional(len))


def substring_index(str: ColumnOrName, delim: str, count: int) -> Column:
    """The part of the string before the `count`th `delim`.

    A negative count is from the end, and gives the part after it.
    """
    return call("substring_index", str, as_value(delim), count)


def split_part(src: ColumnOrName, delimiter: ColumnOrName, partNum: ColumnOrName | int) -> Column:
    """One part of a string that is split at a plain delimiter, counting from 1 or back from -1.

    A part that is not there gives an empty string.
    """
    return call("split_part", src, delimiter, partNum)


def contains(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Whether `right` occurs in `left`. Both are columns: to look for fixed text, give `lit(text)`."""
    return call("contains", left, right)


def startswith(str: ColumnOrName, prefix: ColumnOrName) -> Column:
    """Whether the string starts with `prefix`. Both are columns: to look for fixed text, give `lit(text)`."""
    return call("startswith", str, prefix)


def endswith(str: ColumnOrName, suffix: ColumnOrName) -> Column:
    """Whether the string ends with `suffix`. Both are columns: to look for fixed text, give `lit(text)`."""
    return call("endswith", str, suffix)


def instr(
    str: ColumnOrName, substr: Column | str, start: Column | int | None = None, occurrence: Column | int | None = None
) -> Column:
    """The position of `substr` in the string, counting from 1, or 0 if it is not there.

    With `start`, the search begins there (backwards, if that is negative) and finds the `occurrence`th match.
    """
    return call("instr", str, as_value(substr), *optional(start, occurrence))


def locate(substr: str, str: ColumnOrName, pos: int = 1) -> Column:
    """The position of the text `substr` in the string, searching from `pos`.

    It counts from 1, and is 0 if there is none.
    """
    return call("locate", as_value(substr), str, pos)


def position(substr: ColumnOrName, str: ColumnOrName, start: ColumnOrName | int | None = None) -> Column:
    """Like `locate`, but what to look for is a column."""
    return call("position", substr, str, *optional(start))


def find_in_set(str: ColumnOrName, str_array: ColumnOrName) -> Column:
    """The place of a string in a comma-separated list, counting from 1, or 0 if it is not in the list."""
    return call("find_in_set", str, str_array)


def replace(src: ColumnOrName, search: ColumnOrName, replace: ColumnOrName | None = None) -> Column:
    """The string with every `search` changed to `replace`, or removed.

    All three are columns: for fixed text, give `lit(text)`.
    """
    return call("replace", src, search, *optional(replace))


def translate(srcCol: ColumnOrName, matching: str, replace: str) -> Column:
    """The string with each character of `matching` changed to the one at the same place in `replace`, or removed if
    `replace` is too short.
    """
    return call("translate", srcCol, as_value(matching), as_value(replace))


def overlay(src: ColumnOrName, replace: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int = -1) -> Column:
    """`src` with `len` characters from position `pos` changed to `replace`.

    By default, `len` is the length of `replace`.
    """
    return call("overlay", src, replace, pos, len)


def concat(*cols: ColumnsOrNames) -> Column:
    """Strings, binary values or arrays, joined end to end. It is NULL if any of them is.

    >>> df = spark.createDataFrame([("fire", "wood")], "a string, b string")
    >>> df.select(F.concat("a", "b")).first()[0]
    'firewood'
    """
    return call("concat", *flattened(cols))


def concat_ws(sep: str, *cols: ColumnsOrNames) -> Column:
    """Strings, or arrays of strings, joined with `sep` between them. NULLs are skipped.

    >>> df = spark.createDataFrame([("oak", None, "ash")], "a string, b string, c string")
    >>> df.select(F.concat_ws("/", "a", "b", "c")).first()[0]
    'oak/ash'
    """
    return call("concat_ws", as_value(sep), *flattened(cols))


def elt(*inputs: ColumnsOrNames) -> Column:
    """The first column is a number, which chooses one of the others, counting from 1."""
    return call("elt", *flattened(inputs))


def format_number(col: ColumnOrName, d: int) -> Column:
    """The number as text, with commas between thousands and `d` decimal places. A half goes to the even neighbour.

    >>> df = spark.createDataFrame([(1234567.891,)], "sales double")
    >>> df.select(F.format_number("sales", 1)).first()[0]
    '1,234,567.9'
    """
    return call("format_number", col, d)


def format_string(format: str, *cols: ColumnsOrNames) -> Column:
    """The columns written into a format in Java's `printf` style, which has fields such as `%s`, `%d` and `%.2f`.

    >>> df = spark.createDataFrame([("oak", 7)], "tree string, logs int")
    >>> df.select(F.format_string("%s: %03d", "tree", "logs")).first()[0]
    'oak: 007'
    """
    return call("format_string", as_value(format), *flattened(cols))


def printf(format: ColumnOrName, *cols: ColumnsOrNames) -> Column:
    """Like `format_string`, but the format is a column."""
    return call("printf", format, *flattened(cols))


def levenshtein(left: ColumnOrName, right: ColumnOrName, threshold: int | None = None) -> Column:
    """The fewest insertions, deletions and substitutions that turn one string into the other, or -1 if that is more
    than `threshold`.
    """
    return call("levenshtein", left, right, *optional(threshold))


def soundex(col: ColumnOrName) -> Column:
    """The Soundex code, a letter and three digits, which English names that sound alike share."""
    return call("soundex", col)


def mask(
    col: ColumnOrName,
    upperChar: ColumnOrName | None = None,
    lowerChar: ColumnOrName | None = None,
    digitChar: ColumnOrName | None = None,
    otherChar: ColumnOrName | None = None,
) -> Column:
    """The string with X for each capital, x for each small letter and n for each digit, or with other masks.

    A mask of `lit(None)` leaves that kind of character as it is.
    """
    given = (upperChar, lowerChar, digitChar, otherChar)
    defaults = (as_value("X"), as_value("x"), as_value("n"), None)
    return call("mask", col, *[default if each is None else each for each, default in zip(given, defaults)])


def quote(col: ColumnOrName) -> Column:
    """The string in single quotes, with a backslash before each single quote in it."""
    return call("quote", col)


def chr(n: ColumnOrName) -> Column:
    """Another name for `char`: the character with that code."""
    return call("chr", n)


def jaro_winkler_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """How alike two strings are, from 0 to 1. A common start counts for more, which suits names."""
    return call("jaro_winkler_similarity", left, right)


def sentences(
    string: ColumnOrName, language: ColumnOrName | None = None, country: ColumnOrName | None = None
) -> Column:
    """An array of the text's sentences, each an array of its words. The rules are those for English."""
    return call("sentences", string, or_value(language, ""), or_value(country, ""))
