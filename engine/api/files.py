"""Files that a program hands to its tasks. They are copied to the application's directory, which every slot mounts."""

from __future__ import annotations

import importlib
import os
import shutil
import sys
from typing import TYPE_CHECKING

from engine.api.program import refuse_our_names
from engine.core import this_process
from engine.io.filesystem import Entry, Location
from engine.io.globs import leads_back

if TYPE_CHECKING:
    from engine.api.context import SparkContext

__all__ = ["SparkFiles"]


class SparkFiles:
    """Finds the files that were added to the application, on the driver or in a task."""

    @classmethod
    def getRootDirectory(cls) -> str:
        """The directory that holds all the added files."""
        if this_process.files_directory is None:
            raise RuntimeError("SparkFiles needs a running SparkContext.")
        return this_process.files_directory

    @classmethod
    def get(cls, filename: str) -> str:
        """The path of something that was added with `addFile`, `addPyFile` or `addArchive`."""
        return os.path.join(cls.getRootDirectory(), filename)


def _fetch(sc: SparkContext, path: str, recursive: bool = False) -> tuple[str, str]:
    """Copy a file into the application's directory, unless it is there. Return its URL and the path of the copy."""
    source = Location.of(path, sc.conf)
    target = SparkFiles.get(os.path.basename(source.path.rstrip("/")))
    entry = source.entry()
    if not entry:
        raise source.blamed(FileNotFoundError(f"There is no file {path}"), "missing")
    if entry.is_directory and not recursive:
        raise IsADirectoryError(f"{path} is a directory. Add it with recursive=True.")
    if source.url not in (*sc.listFiles, *sc.listArchives):
        if os.path.exists(target):
            raise FileExistsError(f"Another file called {os.path.basename(target)} has already been added.")
        _copy(entry, target)
    return source.url, target


def _copy(source: Entry, target: str) -> None:
    place = source.location
    if source.is_directory:
        os.mkdir(target)
        for child in place.entries():
            if not leads_back(child.location):
                _copy(child, os.path.join(target, child.location.name))
    elif place.is_local:
        shutil.copy(place.path, target)  # with its mode, so that `pipe` can run it
    else:
        place.filesystem.get_file(place.path, target)


def addFile(sc: SparkContext, path: str, recursive: bool = False) -> None:
    """Make a file available to every task, as `SparkFiles.get(its name)`."""
    url, _ = _fetch(sc, path, recursive)
    if url not in sc.listFiles:
        sc.listFiles.append(url)


def addPyFile(sc: SparkContext, path: str) -> None:
    """Make a `.py` file, or a `.zip` of packages, importable on the driver and in every task."""
    name = os.path.basename(path)
    refuse_our_names([name])
    sc.addFile(path)
    place = SparkFiles.getRootDirectory() if name.endswith(".py") else SparkFiles.get(name)
    if place not in sys.path:
        sys.path.insert(1, place)
    importlib.invalidate_caches()
    # Listed again even if it is there, since a changed list is what makes runners look afresh.
    sc.runtime.environment.import_paths.insert(0, place)


def addArchive(sc: SparkContext, path: str) -> None:
    """Unpack a zip or tar file for every task. `a.zip#name` puts it in `SparkFiles.get("name")`."""
    path, _, name = path.partition("#")
    if Location.of(path, sc.conf).url in sc.listArchives:
        return
    url, archive = _fetch(sc, path)
    unpacked = archive + ".unpacked"
    if archive.endswith((".zip", ".jar")):
        shutil.unpack_archive(archive, unpacked, "zip")
    else:
        from backports import tarfile  # Debian 12's Python has no `filter`, which keeps the files inside

        with tarfile.open(archive) as tar:
            tar.extractall(unpacked, filter="data")
    os.remove(archive)
    os.rename(unpacked, SparkFiles.get(os.path.basename(name)) if name else archive)
    sc.listArchives.append(url)
