"""Finding the files that some paths name, and packing their splits into partitions."""

from __future__ import annotations

import codecs
import fnmatch
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import unquote

from engine.core.conf import SparkConf
from engine.core.errors import InputError
from engine.core.file_problems import marked, problem_of
from engine.core.units import KB, MB, parse_size
from engine.io.filesystem import Location, Split, cut
from engine.io.inputs import Input
from engine.lineage.sources import FileRDD
from engine.sql.errors import AnalysisException, from_task
from engine.sql.sources.options import Options

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

T = TypeVar("T")
NULL_DIRECTORY = "__HIVE_DEFAULT_PARTITION__"  # stands for NULL in a directory's name
_OPENING_COST = 4 * MB  # a file counts for this much more than its size, as in Spark


class PartitionedFile(NamedTuple):
    """A file, or a split of one, with the values that directories such as `year=2024` give to all its rows."""

    split: Split
    values: dict[str, Any]


def files_at(session: SparkSession, paths: Sequence[str], options: Options) -> list[PartitionedFile]:
    """The files that some paths name now."""
    files = [file for path in paths for file in _files_at(path, session.sparkContext.conf, options)]
    layouts = {tuple(file.values) for file in files}
    if len(layouts) > 1:
        raise AnalysisException(
            f"[CONFLICTING_DIRECTORY_STRUCTURES] The files are partitioned in different ways: {sorted(layouts)}."
        )
    return files


def _files_at(path: str, conf: SparkConf, options: Options) -> Iterator[PartitionedFile]:
    """Unless the lookup is recursive, the only subdirectories that count are those such as `year=2024`."""
    is_recursive = options.flag("recursiveFileLookup")
    name_pattern, base_path = options.text("pathGlobFilter", "*"), options.text("basePath")
    try:
        matches = Input.of(path, conf)._replace(recursive=True).matches()
    except FileNotFoundError as error:
        not_found = AnalysisException(f"[PATH_NOT_FOUND] {str(error).replace('Input path', 'Path')}")
        raise marked(not_found, problem_of(error)) from None
    for root, splits in matches:
        for split in splits:
            if not fnmatch.fnmatchcase(split.file.name, name_pattern):
                continue
            if is_recursive:
                yield PartitionedFile(split, {})
            elif all("=" in name for name in _directories_between(root, split.file)):
                base = Location.of(base_path, conf) if base_path else root
                yield PartitionedFile(split, _partition_values(_directories_between(base, split.file)))


class Listing:
    """Some files, and how tasks share them."""

    def __init__(self, session: SparkSession, files: list[PartitionedFile], is_splittable: bool) -> None:
        self._session = session
        self._is_splittable = is_splittable
        self.files = files

    def partitions(self, files: Sequence[PartitionedFile]) -> list[list[PartitionedFile]]:
        """Large files are cut and small ones are put together, so that every slot has work if there is enough."""
        largest = self._session.conf.parsed("spark.sql.files.maxPartitionBytes", parse_size)
        total = sum(file.split.end + _OPENING_COST for file in files)
        per_slot = total // self._session.sparkContext.defaultParallelism
        target_size = max(1, min(largest, max(_OPENING_COST, per_slot)))
        partitions: list[list[PartitionedFile]] = []
        filled = 0
        for file in files:
            splits = cut(file.split, target_size) if self._is_splittable else [file.split]
            for split in splits:
                length = split.end - split.start
                if not partitions or filled + length > target_size:
                    partitions.append([])
                    filled = 0
                partitions[-1].append(PartitionedFile(split, file.values))
                filled += length + _OPENING_COST
        return partitions

    def run(self, function: Callable[[Split], T]) -> list[T]:
        """A job that gives `function(split)` for every split."""
        node = FileRDD(partial(self.partitions, self.files), lambda files: [function(file.split) for file in files])
        try:
            by_partition = self._session.sparkContext.run(node, list)
        except InputError as error:
            raise from_task(str(error)) from None
        return [result for results in by_partition for result in results]

    def first_lines(self, encoding: str, line_end: str | None) -> Iterator[str]:
        """The files' lines in order, read on the driver only as far as they are asked for."""
        separator = re.compile(re.escape(line_end) if line_end else r"\r\n?|\n")
        for split, _ in self.files:
            with split.file.open() as file:
                chunks = iter(partial(file.read, 64 * KB), b"")
                unfinished = ""
                for text in codecs.iterdecode(chunks, encoding, "replace"):
                    *lines, unfinished = separator.split(unfinished + text.removeprefix("\ufeff"))
                    yield from lines
                yield unfinished


def _directories_between(root: Location, file: Location) -> list[str]:
    root_depth = len(root.path.split("/"))
    return file.path.split("/")[root_depth:-1]


def _partition_values(directories: list[str]) -> dict[str, str | None]:
    pairs = (directory.split("=", 1) for directory in directories if "=" in directory)
    return {unquote(name): None if value == NULL_DIRECTORY else unquote(value) for name, value in pairs}
