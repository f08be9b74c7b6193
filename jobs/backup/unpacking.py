"""Making a tree again from a backup's members. Links are made as they were, and nothing is written through one."""

import os
import stat
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from engine.core.units import KB
from jobs.backup.archive import Reader
from jobs.files.directory import descend

BLOCK = 64 * KB


def unpack(archive: Reader, member: tarfile.TarInfo, top: Path) -> None:
    """The directory `top` stands for the first step of the member's name."""
    if member.isdir() and "/" not in member.name:
        return
    permissions = member.mode & 0o777
    with _parent_of(member.name, top) as (parent, name):
        if member.isdir():
            os.mkdir(name, permissions | stat.S_IRWXU, dir_fd=parent)
        elif member.issym():
            os.symlink(member.linkname, name, dir_fd=parent)
        elif member.islnk():
            with _parent_of(member.linkname, top) as (first_parent, first_name):
                os.link(first_name, name, src_dir_fd=first_parent, dst_dir_fd=parent, follow_symlinks=False)
        elif member.isfile():
            with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions, dir_fd=parent), "wb") as file:
                _copy_with_holes(archive.content(member), file)
                os.utime(file.fileno(), (member.mtime, member.mtime))
        else:
            raise tarfile.ReadError(f"{member.name!r} is not a file, a directory or a link")


@contextmanager
def _parent_of(path: str, top: Path) -> Iterator[tuple[int, str]]:
    """A descriptor of the directory that is to hold it, and its name there."""
    steps = path.split("/")[1:]
    if not steps or not {"", ".", ".."}.isdisjoint(steps):
        raise tarfile.ReadError(f"{path!r} is not a path within it")
    *parents, name = steps
    with descend(top, parents) as directory:
        yield directory, name


def _copy_with_holes(source: IO[bytes], file: IO[bytes]) -> None:
    """A sparse file took little of its owner's quota, and must not take more now."""
    zeros = bytes(BLOCK)
    while block := source.read(BLOCK):
        if block == zeros:
            file.seek(BLOCK, os.SEEK_CUR)
        else:
            file.write(block)
    file.truncate()
    file.flush()
