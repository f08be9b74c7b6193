"""Saving a stage, with its parameters, what it has learnt and the stages within it. docs/formats.md describes it."""

from __future__ import annotations

import importlib
import itertools
from typing import Any, Self

import numpy as np

from engine import activate
from engine.api.context import SparkContext
from engine.core.errors import InputError
from engine.io.filesystem import Location
from engine.sql.dataframe import DataFrame
from engine.sql.session import SparkSession
from mllib import saving
from mllib.linalg.vectors import Vector, Vectors
from mllib.ml.params import Identifiable, Param, Params

__all__ = [
    "DefaultParamsReadable",
    "DefaultParamsReader",
    "DefaultParamsWritable",
    "DefaultParamsWriter",
    "Identifiable",
    "MLReadable",
    "MLReader",
    "MLWritable",
    "MLWriter",
]


def _location(path: saving.Path) -> Location:
    return Location.of(path, SparkContext.getOrCreate().conf)


PUBLIC_MODULES = [
    f"pyspark.ml.{name}"
    for name in (
        "classification",
        "clustering",
        "evaluation",
        "feature",
        "fpm",
        "pipeline",
        "recommendation",
        "regression",
        "tuning",
    )
]


class _InSession:
    @property
    def sparkSession(self) -> SparkSession:
        return SparkSession.builder.getOrCreate()

    @property
    def sc(self) -> SparkContext:
        return self.sparkSession.sparkContext

    def session(self, sparkSession: SparkSession) -> Self:
        """All of an application's sessions see the same files."""
        return self


class MLWriter(_InSession):
    shouldOverwrite = False

    def overwrite(self) -> Self:
        self.shouldOverwrite = True
        return self

    def format(self, source: str) -> Self:
        if source != "internal":
            raise NotImplementedError(f"Saving a model as {source} is not supported.")
        return self

    def save(self, path: saving.Path) -> None:
        """A failure leaves what was there before."""
        target = _location(path)
        if not self.shouldOverwrite and saving.is_occupied(target):
            raise FileExistsError(f"{target.url} already exists. To replace it, use .write().overwrite().save(path).")
        saving.replace(
            SparkContext.getOrCreate(), target, lambda draft: self.saveImpl(draft.path if draft.is_local else draft.url)
        )

    def saveImpl(self, path: str) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define saveImpl(path).")


class MLReader(_InSession):
    def load(self, path: saving.Path) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define load(path).")


class MLWritable:
    def write(self) -> MLWriter:
        raise NotImplementedError(f"{type(self).__name__} must define write(), or inherit DefaultParamsWritable.")

    def save(self, path: saving.Path) -> None:
        self.write().save(path)


class MLReadable:
    @classmethod
    def read(cls) -> MLReader:
        raise NotImplementedError(f"{cls.__name__} must define read(), or inherit DefaultParamsReadable.")

    @classmethod
    def load(cls, path: saving.Path) -> Self:
        return cls.read().load(path)


class DefaultParamsWriter(MLWriter):
    def __init__(self, instance: Any) -> None:
        self.instance = instance

    def saveImpl(self, path: str) -> None:
        self.saveMetadata(self.instance, path)

    @staticmethod
    def saveMetadata(instance: Any, path: str, sc: object = None, extraMetadata: dict[str, Any] | None = None) -> None:
        parts, learnt = _Parts(_location(path)), vars(instance).get("_learnt", {})
        maps = {"paramMap": instance._paramMap, "defaultParamMap": instance._defaultParamMap}
        fields: dict[str, Any] = {
            name: {param.name: parts.spelt(it) for param, it in found.items()} for name, found in maps.items()
        }
        fields |= {
            f"learnt.{name}": it if isinstance(it, np.ndarray) else parts.spelt(it) for name, it in learnt.items()
        }
        saving.write(
            parts.directory, _public_name(type(instance)), {**(extraMetadata or {}), **fields, "uid": instance.uid}
        )


class DefaultParamsReader(MLReader):
    def __init__(self, cls: type) -> None:
        self.cls = cls

    def load(self, path: saving.Path) -> Any:
        metadata = self.loadMetadata(path)
        if not issubclass(kind := _class_named(metadata["class"]), self.cls):
            raise InputError(f"{_location(path).url} holds a {kind.__name__}, not a {self.cls.__name__}.")
        instance = kind()
        self.getAndSetParams(instance._resetUid(metadata["uid"]), metadata)
        if learnt := {name.removeprefix("learnt."): it for name, it in metadata.items() if name.startswith("learnt.")}:
            instance._learnt = learnt
        return instance

    @staticmethod
    def loadMetadata(path: saving.Path, sc: object = None) -> dict[str, Any]:
        kind, fields = saving.read(directory := _location(path))
        if "uid" not in fields:
            raise InputError(f"{directory.url} holds a {kind} of pyspark.mllib, not a stage of pyspark.ml.")
        parts = _Parts(directory)
        fields |= {name: parts.value(it) for name, it in fields.items() if name.startswith("learnt.")}
        maps = {name: parts.value({"dict": fields[name]}) for name in ("paramMap", "defaultParamMap")}
        return {**fields, **maps, "class": kind}

    @staticmethod
    def getAndSetParams(instance: Params, metadata: dict[str, Any]) -> None:
        instance._setDefault(**metadata["defaultParamMap"])._set(**metadata["paramMap"])


class DefaultParamsWritable(MLWritable):
    def write(self) -> MLWriter:
        return DefaultParamsWriter(self)


class DefaultParamsReadable(MLReadable):
    @classmethod
    def read(cls) -> MLReader:
        return DefaultParamsReader(cls)


def _public_name(kind: type) -> str:
    """Our own classes go by PySpark's names, which stay when ours move."""
    if kind.__module__.startswith("mllib."):
        activate()
        for module in PUBLIC_MODULES:
            if vars(importlib.import_module(module)).get(kind.__qualname__) is kind:
                return f"{module}:{kind.__qualname__}"
    return f"{kind.__module__}:{kind.__qualname__}"


def _class_named(name: str) -> Any:
    module, _, path = name.partition(":")
    activate()
    found: Any = importlib.import_module(module)
    for part in path.split("."):
        found = getattr(found, part, None)
    if isinstance(found, type) and issubclass(found, Params):
        return found
    raise InputError(f"The stage is a {path}, and {module} has no such class. Define or import it before loading.")


class _Parts:
    """Between values and JSON. A stage or a DataFrame goes into a numbered directory."""

    def __init__(self, directory: Location) -> None:
        self.directory, self._numbers = directory, itertools.count()

    def _url(self, number: int) -> str:
        return self.directory.child(f"parts/{int(number)}").url

    def spelt(self, value: Any) -> Any:
        match value:
            case MLWritable():
                value.write().saveImpl(self._url(number := next(self._numbers)))
                return {"stage": number}
            case DataFrame():
                value.write.parquet(self._url(number := next(self._numbers)))
                return {"frame": number}
            case Vector():
                return {"vector": str(value)}
            case list() | tuple():
                return list(map(self.spelt, value))
            case dict() if value and all(isinstance(key, Param) for key in value):
                return {"params": [[param.parent, param.name, self.spelt(it)] for param, it in value.items()]}
            case dict():
                return {"dict": {key: self.spelt(it) for key, it in value.items()}}
            case str() | int() | float() | None:
                return value
        advice = "Have it inherit DefaultParamsReadable and DefaultParamsWritable." * isinstance(value, Params)
        raise InputError(f"A {type(value).__name__} cannot be saved. {advice}".strip())

    def value(self, spelt: Any) -> Any:
        match spelt:
            case {"stage": number}:
                return _class_named(saving.read(_location(self._url(number)))[0]).load(self._url(number))
            case {"frame": number}:  # copied, so that the model outlives its files
                return SparkSession.builder.getOrCreate().read.parquet(self._url(number)).localCheckpoint()
            case {"vector": written}:
                return Vectors.parse(written)
            case {"params": entries}:
                return {Param(Params._dummy(), name, "").owned_by(uid): self.value(it) for uid, name, it in entries}
            case {"dict": entries}:
                return {key: self.value(it) for key, it in entries.items()}
            case list():
                return list(map(self.value, spelt))
        return spelt
