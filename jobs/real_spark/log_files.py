"""The lines of an event log, in the forms in which Spark keeps one or hands it out."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from io import BufferedReader
from pathlib import Path, PurePath
from typing import IO, Any

from engine.core.errors import InputError, require
from engine.core.units import GB, MB, format_size

LONGEST_LINE = 32 * MB
LARGEST_LOG = 4 * GB  # unpacked
_CODECS = {".zstd": "zstd", ".zst": "zstd", ".gz": "gzip"}
_JAVA_CODECS = (".lz4", ".lzf", ".snappy")  # Spark writes these in framings of its own
_PART = re.compile(r"events_(\d+)_")  # of a log that rolls over


def lines_of(path: Path) -> Iterator[bytes]:
    """From a file, a directory of a log's parts, or a zip of either, as Spark's history server gives."""
    size = 0
    for name, file in _opened(path):
        for line in _unpacked_lines(name, file):
            size += len(line)
            require(size <= LARGEST_LOG, f"An event log may unpack to at most {format_size(LARGEST_LOG)}.")
            yield line


def _opened(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if path.is_dir():
        for name in _in_order(child.name for child in path.iterdir() if child.is_file()):
            with open(path / name, "rb") as file:
                yield name, file
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for name in _in_order(member.filename for member in archive.infolist() if not member.is_dir()):
                with archive.open(name) as member_file:
                    yield name, member_file
    else:
        with open(path, "rb") as file:
            yield path.name, file


def _in_order(paths: Iterable[str]) -> list[str]:
    logs = [path for path in paths if not PurePath(path).name.startswith((".", "appstatus_"))]
    parts = {int(match[1]): path for path in logs if (match := _PART.match(PurePath(path).name))}
    require(len(logs) <= max(1, len(parts)), "This holds more than one application's event log. Choose one.")
    return [parts[number] for number in sorted(parts)] or logs


def _unpacked_lines(name: str, file: Any) -> Iterator[bytes]:
    suffix = PurePath(name.lower().removesuffix(".inprogress").removesuffix(".compact")).suffix
    if suffix in _JAVA_CODECS:
        raise InputError(f"A log in {suffix[1:]} is not supported. Set spark.eventLog.compression.codec to zstd.")
    if suffix in _CODECS:
        import pyarrow as pa  # slow to import

        file = BufferedReader(pa.input_stream(file, _CODECS[suffix]))
    while line := file.readline(LONGEST_LINE):
        require(len(line) < LONGEST_LINE, f"A line of an event log may be at most {format_size(LONGEST_LINE)}.")
        yield line
