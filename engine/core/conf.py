"""SparkConf, and the settings that Kindling acts on."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Self, TypeVar

__all__ = ["SparkConf"]

T = TypeVar("T")
_SECRET = re.compile(r"secret|password|token|access[._]?key|credential|://[^/\s]*:[^/\s]*@", re.IGNORECASE)

# What `kindling submit` was given, which every new SparkConf starts from.
launch_settings: dict[str, str] = {}

SHOW_DATA = "spark.kindling.showData"
# Every setting that Kindling acts on. A program that gives any other of Spark's is told that it has no effect.
DEFAULTS: dict[str, str | None] = {
    "spark.app.id": None,
    "spark.app.name": "pyspark",
    "spark.archives": "",
    "spark.checkpoint.dir": None,
    "spark.cores.max": "0",
    "spark.default.parallelism": None,
    "spark.driver.maxResultSize": "1g",
    "spark.files": "",
    "spark.hadoop.fs.s3a.access.key": None,
    "spark.hadoop.fs.s3a.endpoint": None,
    "spark.hadoop.fs.s3a.endpoint.region": None,
    "spark.hadoop.fs.s3a.secret.key": None,
    "spark.hadoop.fs.s3a.session.token": None,
    "spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive": "false",
    "spark.hadoop.textinputformat.record.delimiter": None,
    "spark.hadoop.validateOutputSpecs": "true",
    SHOW_DATA: "false",
    "spark.locality.wait": "50ms",
    "spark.master": "local[*]",
    "spark.python.worker.memory": "512m",
    "spark.scheduler.allocation.file": None,
    "spark.scheduler.mode": "FIFO",
    "spark.speculation": "false",
    "spark.speculation.minTaskRuntime": "100ms",
    "spark.speculation.multiplier": "3",
    "spark.speculation.quantile": "0.9",
    "spark.sql.adaptive.advisoryPartitionSizeInBytes": None,
    "spark.sql.adaptive.autoBroadcastJoinThreshold": None,
    "spark.sql.adaptive.coalescePartitions.enabled": "true",
    "spark.sql.adaptive.coalescePartitions.minPartitionSize": "1m",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "5.0",
    "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "256m",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
    "spark.databricks.delta.retentionDurationCheck.enabled": "true",
    "spark.sql.pivotMaxValues": "10000",
    "spark.sql.transposeMaxValues": "500",
    "spark.sql.cteRecursionLevelLimit": "100",
    "spark.sql.cteRecursionRowLimit": "1000000",
    "spark.sql.repl.eagerEval.enabled": "false",
    "spark.sql.repl.eagerEval.maxNumRows": "20",
    "spark.sql.session.timeZone": None,
    "spark.sql.shuffle.partitions": "200",
    "spark.sql.sources.default": "parquet",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.sql.streaming.checkpointLocation": None,
    "spark.sql.streaming.schemaInference": "false",
    "spark.sql.warehouse.dir": "spark-warehouse",
    "spark.stage.maxConsecutiveAttempts": "4",
    "spark.streaming.backpressure.enabled": "true",
    "spark.streaming.backpressure.initialRate": "100000",
    "spark.streaming.kafka.maxRatePerPartition": "0",
    "spark.streaming.receiver.maxRate": "0",
    "spark.streaming.stopGracefullyOnShutdown": "false",
    "spark.submit.pyFiles": "",
    "spark.task.maxFailures": "4",
    "spark.ui.showConsoleProgress": "true",
}
EXECUTOR_ENV = "spark.executorEnv."


def without_secrets(settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {key: "(hidden)" if _SECRET.search(f"{key} {value}") else value for key, value in settings}


def parse_boolean(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "false"):
        raise ValueError(f"{text!r} is neither true nor false")
    return word == "true"


class SparkConf:
    """An application's settings, as text by key. Each setter returns this object, so calls can be chained.

    It starts with what `kindling submit` was given, unless `loadDefaults` is false.

    >>> conf = SparkConf().setAppName("census").set("spark.task.maxFailures", 2)
    >>> conf.get("spark.task.maxFailures")
    '2'
    """

    def __init__(self, loadDefaults: bool = True) -> None:
        self._settings = dict(launch_settings) if loadDefaults else {}

    def set(self, key: str, value: object) -> Self:
        """Set `key` to `str(value)`."""
        self._settings[key] = str(value)
        return self

    def setIfMissing(self, key: str, value: object) -> Self:
        """As `set`, unless `key` already has a value."""
        return self if self.contains(key) else self.set(key, value)

    def setAll(self, pairs: Iterable[tuple[str, object]]) -> Self:
        """Set each `(key, value)`."""
        for key, value in pairs:
            self.set(key, value)
        return self

    def setMaster(self, value: str) -> Self:
        """Say where the application runs. `local[4]` is this machine, with four slots."""
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> Self:
        """Name the application, for the dashboard."""
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> Self:
        """Set `spark.home`, which has no effect in Kindling."""
        return self.set("spark.home", value)

    def setExecutorEnv(
        self, key: str | None = None, value: str | None = None, pairs: Iterable[tuple[str, str]] | None = None
    ) -> Self:
        """Set an environment variable for tasks, or several as `pairs`."""
        if (key is None) == (pairs is None):
            raise ValueError("Give either one key and its value, or a list of pairs.")
        if pairs is None:
            return self.set(f"{EXECUTOR_ENV}{key}", value)
        return self.setAll((f"{EXECUTOR_ENV}{name}", text) for name, text in pairs)

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        """The value that was set for `key`, or else `defaultValue`."""
        return self._settings.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        """Every `(key, value)` that was set."""
        return list(self._settings.items())

    def contains(self, key: str) -> bool:
        """Whether `key` was set."""
        return key in self._settings

    def toDebugString(self) -> str:
        """The settings as lines of `key=value`, sorted by key."""
        return "\n".join(f"{key}={value}" for key, value in sorted(self._settings.items()))

    def unused(self) -> list[str]:
        """Spark's settings that were given, but mean nothing here. A program's own keys are not among them."""
        return sorted(
            key
            for key in self._settings
            if key.startswith("spark.") and key not in DEFAULTS and not key.startswith(EXECUTOR_ENV)
        )

    def parsed(self, key: str, parse: Callable[[str], T]) -> T:
        """One of the settings in `DEFAULTS`, as `parse` reads it. An error names the key."""
        try:
            return parse(self.get(key, DEFAULTS[key]) or "")
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
