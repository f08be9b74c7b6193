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
            fields = self.stored(directory)
            arrays = {name: fields.pop(name) for name in list(fields) if isinstance(fields[name], np.ndarray)}
            with directory.child("arrays.npz").open("wb") as file:
                np.savez(file, **arrays)
            with directory.child("model.json").open("wb") as file:  # last, so that a model that has it is whole
                file.write(json.dumps({"format": FORMAT, "class": type(self).__name__, "fields": fields}).encode())
        except BaseException:
            directory.filesystem.rm(directory.path, recursive=True)
            raise

    @classmethod
    def load(cls, sc: SparkContext, path: Path) -> Self:
        directory = Location.of(path, sc.conf)
        if directory.filesystem.exists(directory.child("metadata").path):
            raise InputError(f"{directory.url} was saved by Spark, whose format is not supported. Train it again.")
        with directory.child("model.json").open() as file:
            about = json.load(file)
        if about["format"] > FORMAT:
            raise InputError(f"{directory.url} has format {about['format']}, from a later Kindling. Upgrade this one.")
        if about["class"] != cls.__name__:
            raise InputError(f"{directory.url} holds a {about['class']}, not a {cls.__name__}.")
        with directory.child("arrays.npz").open() as file, np.load(file, allow_pickle=False) as arrays:
            return cls.restored(sc, directory, about["fields"] | dict(arrays))


Loader = Saveable
