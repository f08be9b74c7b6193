"""What a format of file must be able to do. registry.py finds one by its name."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.core.units import MB
from engine.core.unsupported import not_supported
from engine.io.compression import CODECS
from engine.io.filesystem import Split
from engine.io.lines import line_blocks
from engine.lineage.taskcontext import current_task
from engine.sql import types as t
from engine.sql.errors import IllegalArgumentException, PySparkTypeError
from engine.sql.execution.rdds import Batches, RowGroups
from engine.sql.sources.listing import Listing
from engine.sql.sources.memory import Records
from engine.sql.sources.options import Options
from engine.sql.sources.parquet_footers import Footers
from engine.sql.sources.source import Predicate, Source
from engine.sql.values.layout import from_texts

MODES = ("permissive", "dropmalformed", "failfast")  # what to do with a record that does not fit the schema
CORRUPT_COLUMN = "_corrupt_record"
_COMPRESSION_EXTENSIONS = {"none": "", "uncompressed": "", "gzip": ".gz", "bzip2": ".bz2"}
_COMPRESSION_EXTENSIONS |= {codec: extension for extension, codec in CODECS.items()}
_LINES_PER_BLOCK = 16_384

Blocks = Iterator[bytes]  # each is whole lines, in UTF-8
Write = Callable[[pa.Table], object]
# `run(function)` is a job that gives `function(blocks, starts_a_file)` for each split.
RunOverSplits = Callable[[Callable[[Blocks, bool], Any]], list[Any]]


def compression_extension(options: Options) -> str:
    """For a format of text, whose files are compressed whole."""
    return _COMPRESSION_EXTENSIONS[options.choice("compression", _COMPRESSION_EXTENSIONS, "none", alias="codec")]


class Format:
    extension: str
    is_splittable = True
    takes_predicates = False
    expansion = 1  # roughly how many times bigger it is in memory

    @property
    def name(self) -> str:
        return type(self).__name__.lower()

    def infer(self, listing: Listing) -> t.StructType:
        raise NotImplementedError

    def check(self, schema: t.StructType) -> None:
        """Refuse columns that it cannot hold."""

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        """`wanted` has the indexes in the schema of the columns that the batches must have."""
        raise NotImplementedError

    def locate(
        self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]
    ) -> list[RowGroups] | None:
        """Where the rows are that `read` would give, if DuckDB can read them by itself and get the same."""
        return None

    def source_of(self, texts: RDD, schema: t.StructType | None) -> Source:
        """The rows in an RDD of strings, for a format of text."""
        raise PySparkTypeError(f"{self.name} is read from a path, and not from an RDD or a DataFrame.")

    def footers(self, files: Sequence[Split]) -> Footers | None:
        """What the files say of their own rows, in a format that keeps statistics."""
        return None

    def writing(self, file: IO[bytes], schema: t.StructType) -> AbstractContextManager[Write]:
        """Within this context, the function that it gives adds a batch to the file."""
        raise not_supported("Writing a format that can only be read", f"Writing {type(self).__name__} files")


class LineFormat(Format):
    """A format of text. It can be read from files, or from an RDD of strings."""

    def __init__(self, options: Options, extension: str, whole_file_option: str = "multiLine") -> None:
        self.is_whole_file = options.flag(whole_file_option)  # if so, a record may span lines
        self.line_end = options.text("lineSep")
        self.encoding = options.text("encoding", "utf-8", alias="charset")
        self._is_utf8 = self.encoding.lower().replace("-", "") == "utf8"
        self.extension = extension + compression_extension(options)
        try:
            self.is_splittable = not self.is_whole_file and "\n".encode(self.encoding) == b"\n"
        except LookupError:
            raise IllegalArgumentException(f"There is no encoding called {self.encoding!r}.") from None

    def blocks(self, split: Split) -> Blocks:
        if self.is_splittable:
            blocks = line_blocks(split, self.line_end.encode() if self.line_end else None, largest=8 * MB)
        else:
            current_task().metrics["input_bytes"] += split.end
            with split.file.open() as file:
                blocks = iter([file.read().removeprefix(codecs.BOM_UTF8)])
        if self._is_utf8:
            return blocks
        return (block.decode(self.encoding, "replace").encode() for block in blocks)

    def lines(self, block: bytes) -> list[str]:
        if self.line_end:
            parts = block.split(self.line_end.encode())
            if not parts[-1]:
                parts.pop()
        else:
            parts = block.splitlines()
        return [part.decode(errors="replace") for part in parts]

    def infer(self, listing: Listing) -> t.StructType:
        def run(function: Callable[[Blocks, bool], Any]) -> list[Any]:
            return listing.run(partial(_over_blocks, self, function))

        return self.infer_from(run, listing.first_lines(self.encoding, self.line_end))

    def infer_from(self, run: RunOverSplits, first_lines: Iterator[str]) -> t.StructType:
        raise NotImplementedError

    def read(self, split: Split, schema: t.StructType, wanted: list[int], predicates: Sequence[Predicate]) -> Batches:
        return self.parse(self.blocks(split), split.start == 0, schema, wanted)

    def parse(self, blocks: Blocks, starts_a_file: bool, schema: t.StructType, wanted: list[int]) -> Batches:
        raise NotImplementedError

    def source_of(self, texts: RDD, schema: t.StructType | None) -> Source:
        """The first partition that has any text stands for the start of a file, where a header may be."""

        def not_blank(partition: int, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
            return ((partition, text) for text in lines if text.strip())

        first_lines = texts.mapPartitionsWithIndex(not_blank).take(20)
        first_partition = first_lines[0][0] if first_lines else 0

        def run(function: Callable[[Blocks, bool], Any]) -> list[Any]:
            results = texts.mapPartitionsWithIndex(
                lambda partition, lines: [function(blocks_of(lines), partition == first_partition)]
            )
            return results.collect()

        if schema is None:
            schema = self.infer_from(run, (text for _, text in first_lines))
        columns = schema.toNullable()

        def parse(wanted: list[int], partition: int, lines: Iterator[str]) -> Batches:
            return self.parse(blocks_of(lines), partition == first_partition, columns, wanted)

        return Records(texts.snapshot_node(), columns, f"{self.name} from an RDD", parse)

    def header_lines(self, schema: t.StructType) -> pa.Array:
        return from_texts([])

    def to_lines(self, batch: pa.Table, schema: t.StructType) -> pa.Array:
        """A line for each row."""
        raise NotImplementedError

    def writing(self, file: IO[bytes], schema: t.StructType) -> AbstractContextManager[Write]:
        from engine.sql.sources.text_columns import bytes_of, concatenated  # slow to import

        encode = codecs.getincrementalencoder(self.encoding)("replace").encode

        def write(lines: pa.Array) -> None:
            text = memoryview(bytes_of(concatenated(lines, self.line_end or "\n"))).cast("B")
            file.write(text if self._is_utf8 else encode(str(text, "utf-8")))

        write(self.header_lines(schema))
        return nullcontext(lambda batch: write(self.to_lines(batch, schema)))


def _over_blocks(line_format: LineFormat, function: Callable[[Blocks, bool], Any], split: Split) -> Any:
    return function(line_format.blocks(split), split.start == 0)


def blocks_of(lines: Iterator[object]) -> Blocks:
    """An RDD's lines, as if they had been read from a file."""
    while part := list(islice(lines, _LINES_PER_BLOCK)):
        yield b"".join((line if isinstance(line, bytes) else str(line).encode()) + b"\n" for line in part)
