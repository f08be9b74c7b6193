"""Finding files, taking columns from directories such as `year=2024`, and cutting them into partitions."""

from __future__ import annotations

import codecs
import fnmatch
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from engine.core.errors import InputError
from engine.core.units import KB, MB, parse_size
from engine.io.filesystem import Location, Split, cut
from engine.io.inputs import Input
from engine.lineage.node import LineageNode
from engine.lineage.sources import FileRDD
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.errors import AnalysisException, from_task
from engine.sql.execution.rdds import Batches, ScanRDD
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.sources.formats import Format
from engine.sql.sources.options import Options
from engine.sql.sources.source import Predicate, Source
from engine.sql.values import times
from engine.sql.values.layout import arrow_type, batch_of

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

NULL_DIRECTORY = "__HIVE_DEFAULT_PARTITION__"
_OPENING_COST = 4 * MB  # a file counts for this much more than its size, as in Spark
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


class Piece(NamedTuple):
    split: Split
    values: dict[str, Any]  # of the columns that its directories give


class Listing:
    """The files that some paths name, as they are now."""

    def __init__(self, session: SparkSession, paths: Sequence[str], options: Options, is_splittable: bool) -> None:
        self._session, self._is_splittable = session, is_splittable
        conf = session.sparkContext.conf
        is_flat, pattern, base = (
            options.flag("recursiveFileLookup"),
            options.text("pathGlobFilter", "*"),
            options.text("basePath"),
        )
        self.files: list[Piece] = []
        for path in paths:
            try:
                matches = Input.of(path, conf)._replace(recursive=True).matches()
            except FileNotFoundError as error:
                raise AnalysisException(f"[PATH_NOT_FOUND] {str(error).replace('Input path', 'Path')}") from None
            for root, files in matches:
                for file in files:
                    if not fnmatch.fnmatchcase(file.file.name, pattern):
                        continue
                    if is_flat:
                        self.files.append(Piece(file, {}))
                    elif all("=" in name for name in _directories_between(root, file.file)):
                        top = Location.of(base, conf) if base else root
                        self.files.append(Piece(file, _partition_values(_directories_between(top, file.file))))
        if len(layouts := {tuple(file.values) for file in self.files}) > 1:
            raise AnalysisException(
                f"[CONFLICTING_DIRECTORY_STRUCTURES] The files are partitioned in different ways: {sorted(layouts)}."
            )

    def partitions(self, files: Sequence[Piece]) -> list[list[Piece]]:
        largest = self._session.conf.parsed("spark.sql.files.maxPartitionBytes", parse_size)
        total = sum(file.split.end + _OPENING_COST for file in files)
        size = max(1, min(largest, max(_OPENING_COST, total // self._session.sparkContext.defaultParallelism)))
        partitions: list[list[Piece]] = []
        filled = 0
        for file in files:
            for split in cut(file.split, size) if self._is_splittable else [file.split]:
                if not partitions or filled + split.end - split.start > size:
                    partitions.append([])
                    filled = 0
                partitions[-1].append(file._replace(split=split))
                filled += split.end - split.start + _OPENING_COST
        return partitions

    def run(self, function: Callable[[Split], Any]) -> list[Any]:
        """A job that gives `function(split)` for every split."""
        node = FileRDD(partial(self.partitions, self.files), lambda pieces: [function(piece.split) for piece in pieces])
        try:
            return [result for part in self._session.sparkContext.run(node, list) for result in part]
        except InputError as error:
            raise from_task(str(error)) from None

    def first_lines(self, encoding: str, line_end: str | None) -> Iterator[str]:
        for piece in self.files:
            with piece.split.file.open() as file:
                rest = ""
                for text in codecs.iterdecode(iter(partial(file.read, 64 * KB), b""), encoding, "replace"):
                    *lines, rest = re.split(
                        re.escape(line_end) if line_end else r"\r\n?|\n", rest + text.removeprefix("\ufeff")
                    )
                    yield from lines
                yield rest


def _directories_between(root: Location, file: Location) -> list[str]:
    return file.path.split("/")[len(root.path.split("/")) : -1]


def _partition_values(directories: list[str]) -> dict[str, Any]:
    pairs = (directory.split("=", 1) for directory in directories if "=" in directory)
    return {unquote(name): None if value == NULL_DIRECTORY else unquote(value) for name, value in pairs}


def _directory_type(texts: set[str]) -> t.DataType:
    if texts and all(re.fullmatch(r"[+-]?\d{1,18}", text) for text in texts):
        return t.INT if all(abs(int(text)) < 2**31 for text in texts) else t.LONG
    for kind, pattern in (
        (t.DOUBLE, _NUMBER),
        (t.DATE, r"\d{4}-\d\d-\d\d"),
        (t.TIMESTAMP, r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?"),
    ):
        if all(
            re.fullmatch(pattern, it) and (kind == t.DOUBLE or times.parse_timestamp(session_zone(), it))
            for it in texts
        ):
            return kind if texts else t.NULL
    return t.STRING


class Files(Source):
    def __init__(
        self, session: SparkSession, paths: Sequence[str], kind: Format, options: Options, schema: t.StructType | None
    ) -> None:
        self._format, self._listing = kind, Listing(session, paths, options, kind.is_splittable)
        options.all_used_by(kind)
        pieces = self._listing.files
        if schema is None and not pieces:
            raise AnalysisException(
                f"[UNABLE_TO_INFER_SCHEMA] There is no file in {', '.join(paths)} to tell the columns from."
            )
        known = {field.name.lower(): field.dataType for field in schema or ()}
        directories = t.StructType()
        for name in pieces[0].values if pieces else ():
            texts = {piece.values[name] for piece in pieces} - {None}
            directories.add(name, type_ := known.get(name.lower()) or _directory_type(texts))
            values = {text: b.value_of(cast(b.literal(text), type_)) for text in texts}
            for piece in pieces:
                piece.values[name] = values.get(piece.values[name])
        stored = kind.infer(self._listing) if schema is None else schema
        self._stored = t.StructType([it for it in stored if it.name.lower() not in map(str.lower, directories.names)])
        self.schema = t.StructType([*self._stored, *directories]).toNullable()
        kind.check(self._stored)
        self.size = sum(piece.split.end * (4 if piece.split.file.compression else kind.expansion) for piece in pieces)
        self.files = [piece.split.file.url.replace("file:", "file://", 1) for piece in pieces]
        self.description = (
            f"{type(kind).__name__.lower()} {', '.join(os.path.basename(path.rstrip('/')) for path in paths[:3])}"
        )
        self.takes_predicates = bool(directories) or kind.expansion > 1

    def rdd(
        self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str
    ) -> LineageNode:
        files = [
            file
            for file in self._listing.files
            if all(it.admits(value := file.values[it.column], value) for it in predicates if it.column in file.values)
        ]
        if len(files) < len(self._listing.files):
            operator += f"; {len(files):,} of {len(self._listing.files):,} files"
        read = partial(_read, self._format, self._stored, self.schema, wanted, predicates)
        return ScanRDD(self._listing.partitions(files), read, operator)


def _read(
    kind: Format,
    stored: t.StructType,
    schema: t.StructType,
    wanted: list[int],
    predicates: Sequence[Predicate],
    pieces: list[Piece],
) -> Batches:
    within = [at for at in wanted if at < len(stored)]
    for split, values in pieces:
        fields = [schema.fields[at] for at in wanted[len(within) :]]
        constants = [pa.scalar(values[field.name], arrow_type(field.dataType)) for field in fields]
        try:
            for batch in kind.read(split, stored, within, predicates):
                yield batch_of(
                    [*batch.columns[: len(within)], *(pa.repeat(it, len(batch)) for it in constants)], len(batch)
                )
        except FileNotFoundError:
            raise InputError(
                f"[FAILED_READ_FILE.FILE_NOT_EXIST] {split.file.url} has gone since it was listed. Read it again."
            ) from None
