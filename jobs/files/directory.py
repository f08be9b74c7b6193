"""Reading a directory that users' code can write in.

That code may have put links, pipes and odd names there, and may be changing it now. So every path is opened a step at a
time, from one descriptor to the next, and no link is followed.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from engine.core.units import KB, format_size
from jobs.errors import Conflict, DiskFull, Missing, TooLarge
from jobs.files import paths

Kind = Literal["file", "directory", "other"]
BLOCK = 256 * KB
_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Entry(NamedTuple):
    path: str
    kind: Kind
    size: int
    modified: float

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Listing(NamedTuple):
    entries: list[Entry]
    unreachable: list[str]  # the names that no path could say: they are not printable, or lie too deep


def _entry(path: str, status: os.stat_result) -> Entry:
    if stat.S_ISREG(status.st_mode):
        return Entry(path, "file", status.st_size, status.st_mtime)
    return Entry(path, "directory" if stat.S_ISDIR(status.st_mode) else "other", 0, status.st_mtime)


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turn the system's errors into refusals that name the path."""
    try:
        yield
    except FileNotFoundError:
        raise Missing(f"There is no {path} in your folder.") from None
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENOTDIR):
            raise Missing(f"{path} leads through a link or a file, and links are not followed.") from None
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(error) from None
        raise Conflict(f"{path} cannot be used: {error.strerror}.") from None


@contextmanager
def descend(top: Path, steps: Sequence[str], make: bool = False) -> Iterator[int]:
    """A descriptor of the directory that the steps lead to, through no link. With `make`, missing ones are made."""
    directory = os.open(top, _DIRECTORY)
    try:
        for step in steps:
            if make:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=directory)
            outer, directory = directory, os.open(step, _DIRECTORY, dir_fd=directory)
            os.close(outer)
        yield directory
    finally:
        os.close(directory)


def blocks_of(file: BinaryIO, size: int) -> Iterator[bytes]:
    """No more than `size` bytes, since a program may be adding to the file for ever."""
    while block := file.read(min(BLOCK, size)):
        size -= len(block)
        yield block


class Directory:
    def __init__(self, root: Path) -> None:
        self._root = root

    def _top_of(self, steps: list[str]) -> tuple[Path, list[str]]:
        """The trusted directory that a path starts from, and the steps from there."""
        return self._root, steps

    @contextmanager
    def parent_of(self, path: str, make: bool = False) -> Iterator[tuple[int, str]]:
        """A descriptor of the directory that holds it, and its name there. For a top directory, that is `.`."""
        top, steps = self._top_of(paths.steps_of(path))
        *parents, name = steps or ["."]
        with explained(path), descend(top, parents, make) as directory:
            yield directory, name

    def status(self, path: str) -> os.stat_result:
        with self.parent_of(path) as (directory, name):
            return os.lstat(name, dir_fd=directory)

    def entry(self, path: str) -> Entry:
        return _entry(paths.normal(path), self.status(path))

    def find(self, path: str) -> Entry | None:
        with suppress(Missing):
            return self.entry(path)
        return None

    def exists(self, path: str) -> bool:
        return self.find(path) is not None

    def listing(self, path: str = "") -> Listing:
        """What a directory holds: its directories first, and then by name."""
        steps = paths.steps_of(path)
        listing = Listing([], [])
        with self.parent_of(path) as (parent, name):
            directory = os.open(name, _DIRECTORY, dir_fd=parent)
            try:
                for child in os.listdir(directory):
                    if child_path := paths.below(steps, child):
                        with suppress(FileNotFoundError):
                            listing.entries.append(_entry(child_path, os.lstat(child, dir_fd=directory)))
                    else:
                        listing.unreachable.append(child)
            finally:
                os.close(directory)
        listing.entries.sort(key=lambda entry: (entry.kind != "directory", entry.path.casefold(), entry.path))
        return listing

    def entries(self, path: str = "") -> list[Entry]:
        return self.listing(path).entries

    def walk(self, path: str, skip: Callable[[Entry], bool] = lambda entry: False) -> Iterator[Entry]:
        """All that is below a directory, each after its parent. What cannot be reached is of the kind "other"."""
        pending = [paths.normal(path)]
        while pending:
            place = pending.pop()
            try:
                listing = self.listing(place)
            except Missing:  # a program has just removed it
                continue
            except Conflict:  # a program made it unreadable
                yield Entry(f"{place}/…", "other", 0, 0)
                continue
            for name in listing.unreachable:
                yield Entry(f"{place}/{name!a}".lstrip("/"), "other", 0, 0)
            kept = [entry for entry in listing.entries if not skip(entry)]
            yield from kept
            pending += [entry.path for entry in reversed(kept) if entry.kind == "directory"]

    def open(self, path: str) -> BinaryIO:
        """A plain file, for reading."""
        with self.parent_of(path) as (directory, name):
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=directory)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise Conflict(f"{path} is not a plain file.")
        return open(descriptor, "rb")

    def read(self, path: str, most: int) -> bytes:
        with self.open(path) as file:
            data = file.read(most + 1)
        if len(data) > most:
            raise TooLarge(f"{path} is larger than {format_size(most)}, which is the limit for this.")
        return data
