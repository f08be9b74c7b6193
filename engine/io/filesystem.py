"""Where files are, what can be done with them, and how they are cut into splits.

A `Location` is always one name, taken letter for letter. Globs are for input alone, and are expanded in globs.py.
fsspec's `rm`, `mv` and `get` would expand them too, so other modules use the methods here instead.
"""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import IO, Any, NamedTuple

from engine.core.conf import SparkConf
from engine.core.file_problems import E, FileProblem, Kind, marked
from engine.core.units import MB
from engine.io.compression import CODECS, opened
from engine.storage.store import new_token

MAX_SPLIT = 32 * MB
TEMPORARY = "_temporary-"  # with a token, the name of a directory that is being written or removed
_SLACK = 1.1  # the last split may be this much bigger, rather than leave a sliver
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", **CODECS}
_S3_OPTIONS = {"access.key": "key", "secret.key": "secret", "session.token": "token", "endpoint": "endpoint_url"}


def local_path(name: str) -> str:
    """The full path that a program means. `~` is the home directory, which on the service is the person's folder."""
    if name == "~" or name.startswith("~/"):  # `~$notes.xlsx` is a file, and `~ada` is nobody's home here
        name = os.path.expanduser(name)
    return os.path.abspath(name)


class Location(NamedTuple):
    """A path with all that any process needs to reach it."""

    scheme: str  # as the program spelt it
    authority: str  # the name node, for HDFS
    path: str
    options: dict[str, Any]  # for fsspec

    @classmethod
    def of(cls, name: str | os.PathLike[str], conf: SparkConf) -> Location:
        """From a path or a URL, as a program gives it."""
        name = os.fspath(name)
        match = re.fullmatch(r"([a-z][a-z0-9]+)://(.*)", name, re.DOTALL)
        scheme, rest = match.groups() if match else ("file", name.removeprefix("file:"))
        if scheme == "file":
            return cls("file", "", local_path(rest), {})
        if scheme in ("s3", "s3a", "s3n"):
            return cls(scheme, "", rest.rstrip("/"), _s3_options(conf))
        if scheme in ("hdfs", "webhdfs"):
            authority, _, path = rest.partition("/")
            host, _, port = authority.partition(":")
            address: dict[str, Any] = {"host": host} if host else {}
            if port:
                address["port"] = int(port)
            return cls(scheme, authority, "/" + path.rstrip("/"), address)
        raise ValueError(f"Kindling does not support {scheme}:// paths. Use a local path, s3:// or hdfs://.")

    @property
    def is_local(self) -> bool:
        return self.scheme == "file"

    @property
    def is_s3(self) -> bool:
        return self.scheme.startswith("s3")

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def parent(self) -> Location:
        return self.at(os.path.dirname(self.path))

    @property
    def url(self) -> str:
        return f"file:{self.path}" if self.is_local else f"{self.scheme}://{self.authority}{self.path}"

    @property
    def filesystem(self) -> Any:
        import fsspec  # slow to import, and a program that reads no file does without it

        return fsspec.filesystem("s3" if self.is_s3 else self.scheme, **self.options)

    @property
    def compression(self) -> str | None:
        return COMPRESSIONS.get(os.path.splitext(self.path)[1].lower())

    def blamed(self, error: E, kind: Kind) -> E:
        """Mark an error as being about this place, so that the service can add a hint."""
        return marked(error, FileProblem(kind, self.path) if self.is_local else None)

    def at(self, path: str) -> Location:
        """Another path on the same file system."""
        return self._replace(path=path)

    def child(self, name: str) -> Location:
        return self.at(os.path.join(self.path, name))

    def open(self, mode: str = "rb") -> IO[bytes]:
        """Open the file. It is compressed or decompressed if its extension says so."""
        if self.compression in CODECS.values():
            return opened(self.filesystem.open(self.path, mode), mode, str(self.compression), self.url)
        return self.filesystem.open(self.path, mode, compression=self.compression)

    def read_bytes(self) -> bytes:
        return self.filesystem.cat_file(self.path)

    def write_bytes(self, data: bytes) -> None:
        """Write the file in one step: a reader sees what was there before, or all of `data`."""
        if self.is_s3 or not data:  # either way there is no half of it to see
            self.filesystem.pipe_file(self.path, data)
        else:
            draft = self.parent.child(f".{self.name}.draft")
            self.filesystem.pipe_file(draft.path, data)
            draft.move_to(self)

    def entry(self) -> Entry | None:
        """What is there, if anything. Links are followed."""
        try:
            if not self.is_local:
                return _remote_entry(self, self.filesystem.info(self.path))
            status = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return Entry(self, stat.S_ISDIR(status.st_mode), status.st_size, status.st_mtime)

    def exists(self) -> bool:
        return self.entry() is not None

    def names(self) -> list[str]:
        """The sorted names of what is in the directory. The list is empty if this is not a directory."""
        if not self.is_local:
            return [entry.location.name for entry in self.entries()]
        try:
            return sorted(os.listdir(self.path))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def entries(self) -> list[Entry]:
        """What is in the directory, in order of name. A link that leads nowhere counts as an empty file."""
        if self.is_local:
            entries = [_local_entry(self.child(name)) for name in self.names()]
            return [entry for entry in entries if entry]
        try:
            listing = self.filesystem.ls(self.path, detail=True)
        except FileNotFoundError:
            return []
        info_by_path = {info["name"].rstrip("/"): info for info in listing}
        return [_remote_entry(self.at(path), info_by_path[path]) for path in sorted(info_by_path) if path != self.path]

    def all_files(self) -> Iterator[Entry]:
        """The files in the directory, at any depth."""
        for entry in self.entries():
            if entry.is_directory:
                yield from entry.location.all_files()
            else:
                yield entry

    def make_directories(self) -> None:
        if self.is_s3:  # which has no directories, and where s3fs would make the bucket
            bucket = self.path.partition("/")[0]
            if not self.filesystem.exists(bucket):
                error = FileNotFoundError(f"There is no bucket {bucket!r}, or these credentials cannot reach it.")
                raise self.blamed(error, "missing")
        elif self.is_local:
            os.makedirs(self.path, exist_ok=True)
        else:
            self.filesystem.makedirs(self.path, exist_ok=True)

    def move_to(self, target: Location) -> None:
        """Move one file, replacing any that is at `target`."""
        if self.is_s3:
            self.filesystem.cp_file(self.path, target.path)
            self.filesystem.rm_file(self.path)
            return
        target.parent.make_directories()
        if self.is_local:
            shutil.move(self.path, target.path)
        else:
            target.remove()
            self.filesystem.mv(self.path, target.path)

    def move_directory_to(self, target: Location) -> None:
        if not self.is_s3:
            self.move_to(target)
            return
        for entry in list(self.all_files()):
            entry.location.move_to(target.child(os.path.relpath(entry.location.path, self.path)))

    def remove(self) -> None:
        """Remove a file, or a directory with all that is in it. A link is removed without what it points to."""
        with suppress(FileNotFoundError):
            if self.is_s3:
                for path in self.filesystem.find(self.path):
                    self.filesystem.rm_file(path)
            elif not self.is_local:
                self.filesystem.rm(self.path, recursive=True)
            elif stat.S_ISDIR(os.lstat(self.path).st_mode):
                # Moved away first, so that no reader finds half of it, and no late task adds to it.
                doomed = self.parent.child(TEMPORARY + new_token())
                os.rename(self.path, doomed.path)
                shutil.rmtree(doomed.path, ignore_errors=True)
            else:
                os.unlink(self.path)


class Entry(NamedTuple):
    """A file or a directory that exists."""

    location: Location
    is_directory: bool
    size: int
    modified: float  # 0 where that is not known


def _local_entry(location: Location) -> Entry | None:
    if entry := location.entry():
        return entry
    return Entry(location, False, 0, 0) if os.path.islink(location.path) else None


def _remote_entry(location: Location, info: dict[str, Any]) -> Entry:
    milliseconds = info.get("modificationTime") or info.get("modification_time", 0)  # from the two clients of HDFS
    modified = info.get("LastModified") or info.get("mtime") or milliseconds / 1000
    seconds = modified.timestamp() if isinstance(modified, datetime) else modified
    return Entry(location, info["type"] == "directory", info["size"] or 0, seconds)


def _s3_options(conf: SparkConf) -> dict[str, Any]:
    options: dict[str, Any] = {"use_listings_cache": False}  # other processes write what this one lists
    for spark_name, fsspec_name in _S3_OPTIONS.items():
        if value := conf.get(f"spark.hadoop.fs.s3a.{spark_name}"):
            options[fsspec_name] = value
    if "endpoint_url" in options and "://" not in options["endpoint_url"]:
        options["endpoint_url"] = "https://" + options["endpoint_url"]
    if region := conf.get("spark.hadoop.fs.s3a.endpoint.region"):
        options["client_kwargs"] = {"region_name": region}
    return options


class Split(NamedTuple):
    """A range of bytes in a file. Each format has its own rule for a record that crosses the end."""

    file: Location
    start: int
    end: int


def cut(whole: Split, size: int) -> Iterator[Split]:
    """Cut it into splits of about `size` bytes. A compressed file can be read only from its start, so it stays one."""
    file, start, end = whole
    while not file.compression and end - start > _SLACK * size:
        yield Split(file, start, start + size)
        start += size
    yield Split(file, start, end)
