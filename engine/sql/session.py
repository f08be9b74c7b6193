"""SparkSession: how most programs start."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from engine.conf import SparkConf
from engine.context import SparkContext
from engine.errors import unsupported

__all__ = ["SparkSession"]

_NO_DATAFRAMES = "Kindling has no DataFrames or SQL yet. Use the RDDs of spark.sparkContext."


class Builder:
    def __init__(self) -> None:
        self._settings: dict[str, Any] = {}

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: SparkConf | None = None,
        *,
        map: Mapping[str, Any] | None = None,
    ) -> Self:
        """One setting, or all of those in `conf` or `map`."""
        given = conf.getAll() if conf else map.items() if map is not None else [(str(key), value)]
        self._settings |= {name: str(text).lower() if isinstance(text, bool) else text for name, text in given}
        return self

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def enableHiveSupport(self) -> Self:
        """There is no Hive, so this is listed among the unused settings."""
        return self.config("spark.sql.catalogImplementation", "hive")

    def getOrCreate(self) -> SparkSession:
        """As in Spark, a context that is already running keeps its own master, name and settings."""
        with SparkContext._lock:
            context = SparkContext.getOrCreate(SparkConf().setAll(self._settings.items()))
            session = SparkSession.getActiveSession() or SparkSession(context)
        for key, value in self._settings.items():
            session.conf.set(key, value)
        return session

    remote = unsupported("Spark Connect")


class RuntimeConfig:
    """A session's own settings, on top of its context's."""

    def __init__(self, conf: SparkConf) -> None:
        self._settings = dict(conf.getAll())

    def get(self, key: str, *default: str | None) -> str | None:
        return self._settings.get(key, *default) if default else self._settings[key]

    def set(self, key: str, value: Any) -> None:
        self._settings[key] = str(value).lower() if isinstance(value, bool) else str(value)

    def unset(self, key: str) -> None:
        self._settings.pop(key, None)


class _NewBuilder:
    def __get__(self, instance: object, owner: type) -> Builder:
        return Builder()


class SparkSession:
    driver_only = True
    builder = _NewBuilder()
    version = SparkContext.version
    _latest: ClassVar[SparkSession | None] = None

    def __init__(self, sparkContext: SparkContext) -> None:
        self.sparkContext = self._sc = sparkContext
        self.conf = RuntimeConfig(sparkContext.conf)
        SparkSession._latest = SparkSession.getActiveSession() or self

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        session = SparkSession._latest
        return session if session and session.sparkContext is SparkContext._active_spark_context else None

    def stop(self) -> None:
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkSession on {self.sparkContext!r}>"

    createDataFrame = range = sql = table = unsupported("This", _NO_DATAFRAMES)
    catalog = read = readStream = udf = property(unsupported("This", _NO_DATAFRAMES))
