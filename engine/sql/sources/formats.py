"""What a format of file must be able to do, and the table of formats."""

from __future__ import annotations

import codecs
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa

from engine.core.units import MB
from engine.io.filesystem import Split
from engine.io.lines import line_blocks
from engine.lineage.taskcontext import current_task
from engine.sql import extensions
from engine.sql import types as t
from engine.sql.conf import session_zone, zone_named
from engine.sql.errors import IllegalArgumentException, not_supported
from engine.sql.execution.rdds import Batches
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate
from engine.sql.values import times

if TYPE_CHECKING:
    from engine.sql.sources.files import Listing

# Imported on first use.
FORMATS = {
    "csv": "engine.sql.sources.csv_files:Csv",
    "com.databricks.spark.csv": "engine.sql.sources.csv_files:Csv",
    "json": "engine.sql.sources.json_files:Json",
    "orc": "engine.sql.sources.columnar:Orc",
    "parquet": "engine.sql.sources.columnar:Parquet",
    "text": "engine.sql.sources.text_files:Text",
}
MODES = ("permissive", "dropmalformed", "failfast")
CORRUPT = "_corrupt_record"
_COMPRESSIONS = {"none": "", "uncompressed": "", "gzip": ".gz", "bzip2": ".bz2"}
Blocks = Iterator[bytes]  # each is whole lines
Write = Callable[[pa.Table], object]


def is_format(name: str) -> bool:
    return name.lower() in FORMATS or extensions.find(extensions.FORMATS, name.lower()) is not None


def format_named(name: str, options: Options) -> Any:
    if name.lower() in FORMATS:
        return pkgutil.resolve_name(FORMATS[name.lower()])(options)
    if added := extensions.find(extensions.FORMATS, name.lower()):
        return added(options)
    raise not_supported(f"The format {name!r}", "Use csv, json, parquet, orc, text, libsvm or jdbc.")


class Format:
    extension: str
    is_splittable = True
    expansion = 1  # roughly how many times bigger it is in memory

    def infer(self, listing: Listing) -> t.StructType:
        raise NotImplementedError

    def check(self, schema: t.StructType) -> None:
        """Refuse columns that it cannot hold."""

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        raise NotImplementedError

    def writing(self, file: IO[bytes], schema: t.StructType) -> AbstractContextManager[Write]:
        raise not_supported(f"Writing {type(self).__name__} files")


class LineFormat(Format):
    """A format of text. It can be read from files, or from an RDD of strings."""

    def __init__(self, options: Options, extension: str, whole_file_option: str = "multiLine") -> None:
        self.is_whole = options.flag(whole_file_option)
        self.line_end: str | None = options.text("lineSep")
        self.encoding = options.text("encoding charset", "utf-8")
        self.extension = extension + _COMPRESSIONS[options.choice("compression codec", _COMPRESSIONS, "none")]
        try:
            self.is_splittable = not self.is_whole and "\n".encode(self.encoding) == b"\n"
        except LookupError:
            raise IllegalArgumentException(f"There is no encoding called {self.encoding!r}.") from None

    def blocks(self, split: Split) -> Blocks:
        """In UTF-8."""
        if self.is_splittable:
            blocks = line_blocks(split, self.line_end.encode() if self.line_end else None, largest=8 * MB)
        else:
            current_task().metrics["input_bytes"] += split.end
            with split.file.open() as file:
                blocks = iter([file.read().removeprefix(b"\xef\xbb\xbf")])
        if self.encoding.lower().replace("-", "") == "utf8":
            return blocks
        return (block.decode(self.encoding, "replace").encode() for block in blocks)

    def lines(self, block: bytes) -> list[str]:
        parts = block.split(self.line_end.encode()) if self.line_end else block.splitlines()
        return [part.decode(errors="replace") for part in (parts[:-1] if self.line_end and not parts[-1] else parts)]

    def infer(self, listing: Listing) -> t.StructType:
        return self.infer_from(
            lambda function: listing.run(partial(_over_blocks, self, function)),
            listing.first_lines(self.encoding, self.line_end),
        )

    def infer_from(
        self, run: Callable[[Callable[[Blocks, bool], Any]], list[Any]], first_lines: Iterator[str]
    ) -> t.StructType:
        """`run(function)` gives `function(blocks, starts_a_file)` for each split."""
        raise NotImplementedError

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        return self.parse(self.blocks(split), split.start == 0, schema, wanted)

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        raise NotImplementedError

    def heading(self, schema: t.StructType) -> list[str]:
        return []

    def spelt(self, batch: pa.Table, schema: t.StructType) -> list[str]:
        raise NotImplementedError

    def writing(self, file: IO[bytes], schema: t.StructType) -> AbstractContextManager[Write]:
        encode = codecs.getincrementalencoder(self.encoding)("replace").encode

        def write(lines: list[str]) -> None:
            file.write(encode((self.line_end or "\n").join([*lines, ""])))

        write(self.heading(schema))
        return nullcontext(lambda batch: write(self.spelt(batch, schema)))


def _over_blocks(kind: LineFormat, function: Callable[[Blocks, bool], Any], split: Split) -> Any:
    return function(kind.blocks(split), split.start == 0)


def blocks_of(lines: Iterator[Any]) -> Blocks:
    while part := list(islice(lines, 16_384)):
        yield b"".join((line if isinstance(line, bytes) else str(line).encode()) + b"\n" for line in part)


@dataclass(frozen=True)
class TimeSpelling:
    """How a file of text writes dates and timestamps."""

    zone: tzinfo
    date_pattern: str | None
    timestamp_pattern: str | None

    @classmethod
    def of(cls, options: Options) -> TimeSpelling:
        zone = zone_named(name) if (name := options.text("timeZone")) else session_zone()
        return cls(zone, options.text("dateFormat"), options.text("timestampFormat"))

    def read(self, kind: t.DataType, text: str) -> Any:
        zone = self.zone if kind == t.TIMESTAMP else None
        if kind == t.DATE and self.date_pattern:
            value: Any = (moment := times.parse_by_pattern(None, False, text, self.date_pattern)) and moment.date()
        elif kind == t.TIMESTAMP and self.timestamp_pattern:
            value = times.parse_by_pattern(zone, False, text, self.timestamp_pattern)
        else:
            value = times.parse_date(text) if kind == t.DATE else times.parse_timestamp(zone, text)
        if value is None:
            raise ValueError(text)
        return value

    def write(self, kind: t.DataType, value: Any) -> str:
        if kind == t.DATE:
            return (
                times.format_by_pattern(None, times.midnight(value), self.date_pattern)
                if self.date_pattern
                else value.isoformat()
            )
        if kind == t.TIMESTAMP_NTZ:
            return value.isoformat(timespec="milliseconds")
        return times.format_by_pattern(self.zone, value, self.timestamp_pattern or "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
