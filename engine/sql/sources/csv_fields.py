"""Cutting CSV into fields as Spark does, which is not as RFC 4180 does: a quote is escaped with a backslash."""

from __future__ import annotations

import re
from collections.abc import Iterator

from engine.sql.errors import IllegalArgumentException
from engine.sql.sources.options import Options

Fields = list[str | None]
WHITE_SPACE = "".join(map(chr, range(ord(" ") + 1)))  # to Spark, the control characters count too
_NO_CHARACTER = "\ud800"  # half of a surrogate pair, which no decoded text has
_REST_OF_LINE = re.compile(r".*\n?")


class Dialect:
    """The separator, the quotes and so on. It can cut any line, one at a time."""

    def __init__(self, options: Options, is_multiline: bool) -> None:
        self.separator = options.text("sep", ",", alias="delimiter").replace("\\t", "\t")
        # In Spark, a NUL character turns each of these off.
        self.quote = options.text("quote", '"').strip("\0")
        self.escape = options.text("escape", "\\").strip("\0")
        self.comment = options.text("comment", "").strip("\0")
        if not self.separator or max(len(self.quote), len(self.escape), len(self.comment)) > 1:
            raise IllegalArgumentException(
                "The separator cannot be empty, and quote, escape and comment are one character each."
            )
        self.null = options.text("nullValue", "")
        self.empty = options.text("emptyValue", "")
        self.trims_start = options.flag("ignoreLeadingWhiteSpace")
        self.trims_end = options.flag("ignoreTrailingWhiteSpace")
        self.trims = self.trims_start or self.trims_end

        separator = re.escape(self.separator)
        quote = re.escape(self.quote or _NO_CHARACTER)
        escape = re.escape(self.escape or _NO_CHARACTER)
        self._field = self._field_pattern(separator, quote, escape, is_multiline)
        self._escaped = re.compile(rf"{escape}([{quote}{escape}])")

    def _field_pattern(self, separator: str, quote: str, escape: str, is_multiline: bool) -> re.Pattern[str]:
        """One field, `quoted` or `plain`. `stray` is text after its closing quote, and `more` a separator after it."""
        line_end = r"\r\n?|\n|\Z" if is_multiline else r"\Z"
        # Atomic groups, because a possessive repeat of a group can fail to match before Python 3.11.5.
        plain = rf"(?>(?:(?!{separator}|{line_end}).)*)"
        space = rf"(?>(?:(?!{separator})[ \t])*)"
        closing = rf"(?:{quote}{space}|(?P<stray>{quote}{plain})|\Z)"
        quoted = rf"{quote}(?P<quoted>(?>(?:{escape}[{quote}{escape}]|[^{quote}])*)){closing}"
        start = space if self.trims_start else ""
        ending = rf"(?:(?P<more>{separator})|{line_end})"
        return re.compile(rf"{start}(?:{quoted}|(?P<plain>{plain})){ending}", re.DOTALL)

    def is_content(self, line: str) -> bool:
        """Whether it is neither blank nor a comment."""
        return bool(line.strip(" \t\r\n")) and not (self.comment and line.startswith(self.comment))

    def fields(self, line: str) -> Fields:
        if self.trims or (self.quote and self.quote in line):
            return self.record_at(line, 0)[0]
        return [None if not field or field == self.null else field for field in line.split(self.separator)]

    def records(self, text: str) -> Iterator[tuple[Fields, str]]:
        """The records of a whole file, in which a quoted field may span lines, each with its text."""
        start = 0
        while start < len(text):
            is_comment = self.comment and text.startswith(self.comment, start)
            if is_comment and (line := _REST_OF_LINE.match(text, start)):
                start = line.end()
                continue
            fields, end = self.record_at(text, start)
            if self.is_content(text[start:end]):
                yield fields, text[start:end].rstrip("\r\n")
            start = end

    def record_at(self, text: str, position: int) -> tuple[Fields, int]:
        """The fields of the record that starts there, and where it ends."""
        fields: Fields = []
        while found := self._field.match(text, position):
            if found["quoted"] is None:
                plain = found["plain"].rstrip(WHITE_SPACE) if self.trims_end else found["plain"]
                value = plain or None
            elif found["stray"]:
                value = self.quote + self._escaped.sub(r"\1", found["quoted"]) + found["stray"]
            else:
                value = self._escaped.sub(r"\1", found["quoted"]) or self.empty
            if value and "\r\n" in value and _first_line_ends_with_crlf(text):
                value = value.replace("\r\n", "\n")
            fields.append(None if value == self.null else value)
            position = found.end()
            if found["more"] is None:
                break
        return fields, position


def _first_line_ends_with_crlf(text: str) -> bool:
    """Spark takes that for the file's line ending, and gives `\\n` for it within a value."""
    return text[text.index("\n") - 1] == "\r"
