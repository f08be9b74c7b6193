"""Where files are, which of them a path names, and how they are cut into splits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from engine.conf import SparkConf, boolean
from engine.errors import InputError
from engine.units import MB

MAX_SPLIT = 32 * MB
_SLACK = 1.1  # the last split may be this much bigger, rather than leave a sliver
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz"}
_UNREADABLE = (".deflate", ".lz4", ".snappy", ".zst")
_S3_OPTIONS = {"access.key": "key", "secret.key": "secret", "session.token": "token", "endpoint": "endpoint_url"}


class Location(NamedTuple):
    """A path with all that any process needs to reach it."""

    scheme: str  # as the program spelt it
    authority: str  # the name node, for HDFS
    path: str
    options: dict[str, Any]

    @classmethod
    def of(cls, name: str | os.PathLike[str], conf: SparkConf) -> Location:
        name = os.fspath(name)
        match = re.fullmatch(r"([a-z][a-z0-9]+)://(.*)", name, re.DOTALL)
        if not match or match[1] == "file":
            return cls("file", "", os.path.abspath(match[2] if match else name.removeprefix("file:")), {})
        scheme, rest = match.groups()
        if scheme in ("s3", "s3a", "s3n"):
            return cls(scheme, "", rest.rstrip("/"), _s3_options(conf))
        if scheme in ("hdfs", "webhdfs"):
            authority, _, path = rest.partition("/")
            host, _, port = authority.partition(":")
            address = {"host": host or "default", **({"port": int(port)} if port else {})}
            return cls(scheme, authority, "/" + path.rstrip("/"), address)
        raise ValueError(f"Kindling does not support {scheme}:// paths. Use a local path, s3:// or hdfs://.")

    @property
    def is_local(self) -> bool:
        return self.scheme == "file"

    @property
    def url(self) -> str:
        return f"file:{self.path}" if self.is_local else f"{self.scheme}://{self.authority}{self.path}"

    @property
    def filesystem(self) -> Any:
        import fsspec

        return fsspec.filesystem("s3" if self.scheme.startswith("s3") else self.scheme, **self.options)

    @property
    def compression(self) -> str | None:
        extension = os.path.splitext(self.path)[1].lower()
        if extension in _UNREADABLE:
            raise InputError(f"{self.url}: Kindling reads gzip, bzip2 and xz, but not {extension} files.")
        return COMPRESSIONS.get(extension)

    def at(self, path: str) -> Location:
        return self._replace(path=path)

    def child(self, name: str) -> Location:
        return self.at(f"{self.path}/{name}")

    def open(self, mode: str = "rb") -> IO[bytes]:
        """Compressed or not, as its name says."""
        return self.filesystem.open(self.path, mode, compression=self.compression)


def _s3_options(conf: SparkConf) -> dict[str, Any]:
    options: dict[str, Any] = {"use_listings_cache": False}  # other processes write what this one lists
    options |= {name: value for key, name in _S3_OPTIONS.items() if (value := conf.get(f"spark.hadoop.fs.s3a.{key}"))}
    if "://" not in options.get("endpoint_url", "://"):
        options["endpoint_url"] = "https://" + options["endpoint_url"]
    if region := conf.get("spark.hadoop.fs.s3a.endpoint.region"):
        options["client_kwargs"] = {"region_name": region}
    return options


class Split(NamedTuple):
    """A range of bytes in a file. Each format has its own rule for a record that crosses the end."""

    file: Location
    start: int
    end: int


class Input(NamedTuple):
    """A path as a program gives it: files, directories and globs, separated by commas."""

    patterns: list[Location]
    recursive: bool

    @classmethod
    def of(cls, names: str | os.PathLike[str], conf: SparkConf) -> Input:
        names = os.fspath(names)
        listed = [names] if os.path.exists(names) else re.split(r",(?![^{]*\})", names)
        patterns = [Location.of(name, conf) for item in listed for name in _alternatives(item)]
        return cls(patterns, conf.parsed("spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive", boolean))

    def files(self) -> list[Split]:
        """Each file whole, in order of name. Those that start with `_` or `.` are left out, as Hadoop's markers."""
        return [file for pattern in self.patterns for file in self._matching(pattern)]

    def _matching(self, pattern: Location) -> Iterator[Split]:
        filesystem = pattern.filesystem
        if filesystem.exists(pattern.path):
            matches = [filesystem.info(pattern.path)]
        else:
            matches = [entry for entry in filesystem.glob(pattern.path, detail=True).values() if not _hidden(entry)]
            if not matches:
                raise FileNotFoundError(f"Input path does not exist: {pattern.url}")
        for entry in sorted(matches, key=lambda entry: entry["name"]):
            yield from self._files_in(pattern, entry, named=True)

    def _files_in(self, place: Location, entry: dict[str, Any], named: bool) -> Iterator[Split]:
        if entry["type"] != "directory":
            yield Split(place.at(entry["name"]), 0, entry["size"])
        elif named or self.recursive:
            for child in sorted(place.filesystem.ls(entry["name"], detail=True), key=lambda child: child["name"]):
                if not _hidden(child) and child["name"].rstrip("/") != entry["name"].rstrip("/"):
                    yield from self._files_in(place, child, named=False)
        else:
            raise IsADirectoryError(
                f"{place.at(entry['name']).url} is a directory, not a file. Add /* to read inside it."
            )

    def splits(self, at_least: int) -> list[Split]:
        files = self.files()
        size = max(1, min(sum(file.end for file in files) // max(1, at_least), MAX_SPLIT))
        return [split for file in files for split in cut(file, size)]

    def bundles(self, wanted: int, smallest: int = 1) -> list[list[Split]]:
        """Whole files, gathered into about `wanted` partitions of equal size."""
        files = self.files()
        size, filled = -(-sum(file.end for file in files) // max(1, wanted)), 0
        bundles: list[list[Split]] = []
        for file in files:
            if not bundles or filled >= max(smallest, size):
                bundles.append([])
                filled = 0
            bundles[-1].append(file)
            filled += file.end
        return bundles


def cut(file: Split, size: int) -> Iterator[Split]:
    start = file.start
    while not file.file.compression and file.end - start > _SLACK * size:
        yield Split(file.file, start, start + size)
        start += size
    yield Split(file.file, start, file.end)


def _hidden(entry: dict[str, Any]) -> bool:
    return os.path.basename(entry["name"].rstrip("/")).startswith(("_", "."))


def _alternatives(pattern: str) -> list[str]:
    """`a{1,2}` is `a1` and `a2`."""
    if os.path.exists(pattern) or not (match := re.search(r"\{([^{}]*)\}", pattern)):
        return [pattern]
    before, after = pattern[: match.start()], pattern[match.end() :]
    return [name for choice in match[1].split(",") for name in _alternatives(before + choice + after)]
