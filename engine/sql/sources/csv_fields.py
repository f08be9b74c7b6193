"""Cutting CSV into fields as Spark does, which is not as RFC 4180 does: a quote is escaped with a backslash."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyarrow import csv

from engine.sql.errors import IllegalArgumentException
from engine.sql.sources.options import Options

Fields = list[str | None]


class Dialect:
    def __init__(self, options: Options, is_multiline: bool) -> None:
        self.separator: str = options.text("sep delimiter", ",").replace("\\t", "\t")
        self.quote, self.escape, self.comment = (
            options.text(name, default).strip("\0")
            for name, default in (("quote", '"'), ("escape", "\\"), ("comment", ""))
        )
        if not self.separator or any(len(it) > 1 for it in (self.quote, self.escape, self.comment)):
            raise IllegalArgumentException(
                "The separator cannot be empty, and quote, escape and comment are one character each."
            )
        self.null: str = options.text("nullValue", "")
        self.empty: str = options.text("emptyValue", "")
        self._trims = options.flag("ignoreLeadingWhiteSpace"), options.flag("ignoreTrailingWhiteSpace")
        separator, quote, escape = (re.escape(it or "\0") for it in (self.separator, self.quote, self.escape))
        line_end = r"\r\n?|\n|\Z" if is_multiline else r"\Z"
        # Atomic groups, because a possessive repeat of a group can fail to match before Python 3.11.5.
        plain = rf"(?>(?:(?!{separator}|{line_end}).)*)"
        space = rf"(?>(?:(?!{separator})[ \t])*)"
        closing = rf"(?:{quote}{space}|(?P<stray>{quote}{plain})|\Z)"
        quoted = rf"{quote}(?P<quoted>(?>(?:{escape}[{quote}{escape}]|[^{quote}])*)){closing}"
        ending = rf"(?:(?P<more>{separator})|{line_end})"
        self._field = re.compile(rf"{space * self._trims[0]}(?:{quoted}|(?P<plain>{plain})){ending}", re.DOTALL)
        self._escaped = re.compile(rf"{escape}([{quote}{escape}])")
        inside = rf"[^{quote}{escape}\r\n]{'+' if self.null or self.empty else '*'}"
        self._simply_quoted = re.compile(
            rf"{quote}(?<![^{separator}\n]{quote}){inside}{quote}(?![^{separator}\r\n])".encode()
        )

    def is_content(self, line: str) -> bool:
        return bool(line.strip(" \t\r\n")) and not (self.comment and line.startswith(self.comment))

    def fields(self, line: str) -> Fields:
        if any(self._trims) or (self.quote and self.quote in line):
            return self._record(line, 0)[0]
        return [None if not field or field == self.null else field for field in line.split(self.separator)]

    def records(self, text: str) -> Iterator[tuple[Fields, str]]:
        """Those of a whole file, in which a quoted field may span lines, each with its text."""
        start = 0
        while start < len(text):
            comment = (
                re.compile(r".*\n?").match(text, start)
                if self.comment and text.startswith(self.comment, start)
                else None
            )
            fields, end = ([], comment.end()) if comment else self._record(text, start)
            if self.is_content(text[start:end]):
                yield fields, text[start:end].rstrip("\r\n")
            start = end

    def _record(self, text: str, position: int) -> tuple[Fields, int]:
        fields: Fields = []
        while found := self._field.match(text, position):
            if found["quoted"] is None:
                value = (found["plain"].rstrip() if self._trims[1] else found["plain"]) or None
            else:
                value = self._escaped.sub(r"\1", found["quoted"])
                value = self.quote + value + found["stray"] if found["stray"] else value or self.empty
            fields.append(None if value == self.null else value)
            position = found.end()
            if found["more"] is None:
                break
        return fields, position

    def quickly(self, block: bytes, width: int, wanted: dict[int, pa.DataType]) -> Any:
        """The wanted columns, if every line has `width` fields and there is nothing that Arrow would read otherwise."""
        quote = self.quote.encode()
        if (
            any(self._trims)
            or len(self.separator.encode()) > 1
            or (self.comment and self.comment.encode() in block)
            or (width == 1 and re.search(rb"(?m)^[ \t]", block))
            or (quote and quote in block and quote in self._simply_quoted.sub(b"", block))
        ):
            return None
        types = {str(at): kind for at, kind in (wanted or {0: pa.binary()}).items()}
        try:
            return csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(width)))
                ),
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
