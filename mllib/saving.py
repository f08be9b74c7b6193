"""Saving a model as a directory of JSON and NumPy arrays, with no pickle. docs/formats.md describes it."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from engine.errors import InputError
from engine.io.filesystem import Location

if TYPE_CHECKING:
    from engine.context import SparkContext

FORMAT = 1
Path = str | os.PathLike[str]


def write(directory: Location, kind: str, fields: dict[str, Any]) -> None:
    """`fields` are arrays, and what JSON can hold."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    about = {"format": FORMAT, "class": kind, "fields": {name: fields[name] for name in fields if name not in arrays}}
    directory.filesystem.makedirs(directory.path, exist_ok=True)
    with directory.child("arrays.npz").open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]
    with directory.child("model.json").open("wb") as file:  # last, so that a model that has it is whole
        file.write(json.dumps(about).encode())


def read(directory: Location) -> tuple[str, dict[str, Any]]:
    if directory.filesystem.exists(directory.child("metadata").path):
        raise InputError(f"{directory.url} was saved by Spark, whose format is not supported. Train it again.")
    with directory.child("model.json").open() as file:
        about = json.load(file)
    if about["format"] > FORMAT:
        raise InputError(f"{directory.url} has format {about['format']}, from a later Kindling. Upgrade this one.")
    with directory.child("arrays.npz").open() as file, np.load(file, allow_pickle=False) as arrays:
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
        if directory.filesystem.find(directory.path):
            raise FileExistsError(f"{directory.url} already exists. Remove it, or choose another name.")
        directory.filesystem.makedirs(directory.path, exist_ok=True)
        try:
            write(directory, type(self).__name__, self.stored(directory))
        except BaseException:
            directory.filesystem.rm(directory.path, recursive=True)
            raise

    @classmethod
    def load(cls, sc: SparkContext, path: Path) -> Self:
        kind, fields = read(directory := Location.of(path, sc.conf))
        if kind != cls.__name__:
            raise InputError(f"{directory.url} holds a {kind}, not a {cls.__name__}.")
        return cls.restored(sc, directory, fields)


Loader = Saveable
