"""Saving a model as a directory of JSON and NumPy arrays, with no pickle. docs/formats.md describes it."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.core.errors import InputError
from engine.io import commit
from engine.io.directory_sink import DirectorySink, Draft, Mode, is_taken
from engine.io.filesystem import Location
from engine.io.journal import Commits

if TYPE_CHECKING:
    from engine.api.context import SparkContext

FORMAT = 1
Path = str | os.PathLike[str]


def write(directory: Location, kind: str, fields: dict[str, Any]) -> None:
    """`fields` are arrays, and what JSON can hold."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    about = {"format": FORMAT, "class": kind, "fields": {name: fields[name] for name in fields if name not in arrays}}
    directory.make_directories()
    with directory.child("arrays.npz").open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]
    with directory.child("model.json").open("wb") as file:  # last, so that a model that has it is whole
        file.write(json.dumps(about).encode())


def is_occupied(directory: Location) -> bool:
    """An empty directory is as good a place as none."""
    entry = directory.entry()
    if entry and entry.is_directory:
        return any(directory.all_files()) and is_taken(directory)
    return entry is not None


def replace(sc: SparkContext, directory: Location, save: Callable[[Location], None]) -> None:
    """Have `save` fill a directory of drafts, and commit that in the place of whatever is there."""

    def write_files(temporary: Location, _: object) -> list[Draft]:
        (draft := temporary.child("model")).make_directories()
        save(draft)
        names = [os.path.relpath(entry.location.path, draft.path) for entry in draft.all_files()]
        return [Draft(f"model/{name}", name) for name in names]

    if (entry := directory.entry()) and not entry.is_directory:  # such as the name that `tempfile` reserves
        directory.remove()
    sink = DirectorySink(sc.runtime.store, directory, Mode.REPLACE_ALL, write_files, marks_success=False)
    commit.write(sink, lambda on_the_driver: [on_the_driver(iter(()))])


def read(directory: Location) -> tuple[str, dict[str, Any]]:
    if Commits.of([directory]).hides(directory.child("model.json")):
        raise FileNotFoundError(f"{directory.url} has no model: the job that was saving it has not finished.")
    if directory.child("metadata").exists():
        raise InputError(f"{directory.url} was saved by Spark, whose format is not supported. Train it again.")
    with directory.child("model.json").open() as file:
        about = json.load(file)
    if about["format"] > FORMAT:
        raise InputError(f"{directory.url} has format {about['format']}, from a later Kindling. Upgrade this one.")
    with np.load(io.BytesIO(directory.child("arrays.npz").read_bytes()), allow_pickle=False) as arrays:
        return about["class"], about["fields"] | dict(arrays)


class Saveable:
    def stored(self, directory: Location) -> dict[str, Any]:
        """Arrays, and what JSON can hold. Anything larger may be written into the directory."""
        raise NotImplementedError

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        return cls(**fields)

    def save(self, sc: SparkContext, path: Path) -> None:
        directory = Location.of(path, sc.conf)
        if is_occupied(directory):
            raise FileExistsError(f"{directory.url} already exists. Remove it, or choose another name.")
        replace(sc, directory, lambda draft: write(draft, type(self).__name__, self.stored(draft)))

    @classmethod
    def load(cls, sc: SparkContext, path: Path) -> Self:
        kind, fields = read(directory := Location.of(path, sc.conf))
        if kind != cls.__name__:
            raise InputError(f"{directory.url} holds a {kind}, not a {cls.__name__}.")
        return cls.restored(sc, directory, fields)


Loader = Saveable
