"""Cutting CSV into fields as Spark does, which is not as RFC 4180 does: a quote is escaped with a backslash."""

from __future__ import annotations

import re
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import csv

from engine.sql.errors import IllegalArgumentException
from engine.sql.sources.options import Options

Fields = list[str | None]
_REST_OF_LINE = re.compile(r".*\n?")


class Dialect:
    """The separator, the quotes and so on. `fields` can read any line, and `read_with_arrow` simple ones faster."""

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
        self._trims_start = options.flag("ignoreLeadingWhiteSpace")
        self._trims_end = options.flag("ignoreTrailingWhiteSpace")
        self._trims = self._trims_start or self._trims_end

        separator = re.escape(self.separator)
        quote = re.escape(self.quote or "\0")
        escape = re.escape(self.escape or "\0")
        self._field = self._field_pattern(separator, quote, escape, is_multiline)
        self._escaped = re.compile(rf"{escape}([{quote}{escape}])")
        # A whole field in quotes with nothing special inside, which Arrow reads as Spark does.
        inside = rf"[^{quote}{escape}\r\n]{'+' if self.null or self.empty else '*'}"
        self._simply_quoted = re.compile(
            rf"{quote}(?<![^{separator}\n]{quote}){inside}{quote}(?![^{separator}\r\n])".encode()
        )

    def _field_pattern(self, separator: str, quote: str, escape: str, is_multiline: bool) -> re.Pattern[str]:
        """One field, `quoted` or `plain`. `stray` is text after its closing quote, and `more` a separator after it."""
        line_end = r"\r\n?|\n|\Z" if is_multiline else r"\Z"
        # Atomic groups, because a possessive repeat of a group can fail to match before Python 3.11.5.
        plain = rf"(?>(?:(?!{separator}|{line_end}).)*)"
        space = rf"(?>(?:(?!{separator})[ \t])*)"
        closing = rf"(?:{quote}{space}|(?P<stray>{quote}{plain})|\Z)"
        quoted = rf"{quote}(?P<quoted>(?>(?:{escape}[{quote}{escape}]|[^{quote}])*)){closing}"
        start = space if self._trims_start else ""
        ending = rf"(?:(?P<more>{separator})|{line_end})"
        return re.compile(rf"{start}(?:{quoted}|(?P<plain>{plain})){ending}", re.DOTALL)

    def is_content(self, line: str) -> bool:
        """Whether it is neither blank nor a comment."""
        return bool(line.strip(" \t\r\n")) and not (self.comment and line.startswith(self.comment))

    def fields(self, line: str) -> Fields:
        if self._trims or (self.quote and self.quote in line):
            return self._record(line, 0)[0]
        return [None if not field or field == self.null else field for field in line.split(self.separator)]

    def records(self, text: str) -> Iterator[tuple[Fields, str]]:
        """The records of a whole file, in which a quoted field may span lines, each with its text."""
        start = 0
        while start < len(text):
            is_comment = self.comment and text.startswith(self.comment, start)
            if is_comment and (line := _REST_OF_LINE.match(text, start)):
                start = line.end()
                continue
            fields, end = self._record(text, start)
            if self.is_content(text[start:end]):
                yield fields, text[start:end].rstrip("\r\n")
            start = end

    def _record(self, text: str, position: int) -> tuple[Fields, int]:
        """The fields of the record that starts there, and where it ends."""
        fields: Fields = []
        while found := self._field.match(text, position):
            if found["quoted"] is None:
                plain = found["plain"].rstrip() if self._trims_end else found["plain"]
                value = plain or None
            elif found["stray"]:
                value = self.quote + self._escaped.sub(r"\1", found["quoted"]) + found["stray"]
            else:
                value = self._escaped.sub(r"\1", found["quoted"]) or self.empty
            fields.append(None if value == self.null else value)
            position = found.end()
            if found["more"] is None:
                break
        return fields, position

    def read_with_arrow(self, block: bytes, width: int, wanted: dict[int, pa.DataType]) -> pa.Table | None:
        """The wanted columns. It is None unless each line has `width` fields, which Arrow reads as Spark would."""
        if self._arrow_would_differ(block, width):
            return None
        # With no column named, Arrow would read all of them.
        types = {str(index): kind for index, kind in (wanted or {0: pa.binary()}).items()}
        names = [str(index) for index in range(width)]
        try:
            return csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                csv.ParseOptions(delimiter=self.separator, quote_char=self.quote or False),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=["", self.null],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None

    def _arrow_would_differ(self, block: bytes, width: int) -> bool:
        if self._trims or len(self.separator.encode()) > 1:
            return True
        if self.comment and self.comment.encode() in block:
            return True
        if width == 1 and re.search(rb"(?m)^[ \t]", block):  # a line of spaces would be a row
            return True
        quote = self.quote.encode()
        return bool(quote) and quote in block and quote in self._simply_quoted.sub(b"", block)
