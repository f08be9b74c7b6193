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
from engine.io.stored_names import MODEL_ARRAYS, MODEL_DESCRIPTION

if TYPE_CHECKING:
    from engine.api.context import SparkContext

FORMAT = 1
Path = str | os.PathLike[str]


def write(directory: Location, kind: str, fields: dict[str, Any]) -> None:
    """Write a model of the class named `kind`. Each field is a NumPy array, or something that JSON can hold."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    others = {name: value for name, value in fields.items() if name not in arrays}
    description = {"format": FORMAT, "class": kind, "fields": others}
    directory.make_directories()
    with directory.child(MODEL_ARRAYS).open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]
    with directory.child(MODEL_DESCRIPTION).open("wb") as file:  # last, so that a model that has it is complete
        file.write(json.dumps(description).encode())


def is_occupied(directory: Location) -> bool:
    """Whether saving there would overwrite something. An empty directory does not count."""
    entry = directory.entry()
    if entry and entry.is_directory:
        return any(directory.all_files()) and is_taken(directory)
    return entry is not None


def replace(sc: SparkContext, directory: Location, save: Callable[[Location], None]) -> None:
    """Have `save` fill a temporary directory, and then commit its files in the place of whatever is at `directory`."""

    def write_files(temporary: Location, _records: object) -> list[Draft]:
        draft = temporary.child("model")
        draft.make_directories()
        save(draft)
        names = [os.path.relpath(entry.location.path, draft.path) for entry in draft.all_files()]
        return [Draft(f"model/{name}", name) for name in names]

    existing = directory.entry()
    if existing and not existing.is_directory:  # such as the empty file with which `tempfile` reserves a name
        directory.remove()
    sink = DirectorySink(sc.runtime.store, directory, Mode.REPLACE_ALL, write_files, marks_success=False)
    # The write has one task, with no records, and it runs here on the driver.
    commit.write(sink, lambda task: [task(iter(()))])


def read(directory: Location) -> tuple[str, dict[str, Any]]:
    """The name of a saved model's class, and its fields."""
    description_file = directory.child(MODEL_DESCRIPTION)
    if Commits.of([directory]).hides(description_file):
        raise FileNotFoundError(f"{directory.url} has no model: the job that was saving it has not finished.")
    if not directory.exists():
        raise directory.blamed(FileNotFoundError(f"There is no model at {directory.url}."), "missing")
    if directory.child("metadata").exists():
        raise InputError(f"{directory.url} was saved by Spark, whose format is not supported. Train it again.")
    with description_file.open() as file:
        description = json.load(file)
    version = description["format"]
    if version > FORMAT:
        raise InputError(f"{directory.url} has format {version}, from a later Kindling. Upgrade this one.")
    with np.load(io.BytesIO(directory.child(MODEL_ARRAYS).read_bytes()), allow_pickle=False) as arrays:
        return description["class"], description["fields"] | dict(arrays)


class Saveable:
    """A model that can be saved and loaded. A subclass defines `stored`, and perhaps `restored`."""

    def stored(self, directory: Location) -> dict[str, Any]:
        """The fields to save: arrays, and what JSON can hold. Anything larger may be written into the directory."""
        raise NotImplementedError

    @classmethod
    def restored(cls, sc: SparkContext, directory: Location, fields: dict[str, Any]) -> Self:
        """A model from the fields that `stored` gave. By default they are the constructor's arguments."""
        return cls(**fields)

    def save(self, sc: SparkContext, path: Path) -> None:
        """Save the model as a new directory. It holds no pickle, and Spark cannot read it."""
        directory = Location.of(path, sc.conf)
        if is_occupied(directory):
            error = FileExistsError(f"{directory.url} already exists. Remove it, or choose another name.")
            raise directory.blamed(error, "exists")
        replace(sc, directory, lambda draft: write(draft, type(self).__name__, self.stored(draft)))

    @classmethod
    def load(cls, sc: SparkContext, path: Path) -> Self:
        """Load a model of this class that `save` wrote."""
        directory = Location.of(path, sc.conf)
        kind, fields = read(directory)
        if kind != cls.__name__:
            raise InputError(f"{directory.url} holds a {kind}, not a {cls.__name__}.")
        return cls.restored(sc, directory, fields)


Loader = Saveable
