"""SQLContext: how programs reached DataFrames before there were sessions."""

from __future__ import annotations

from typing import Any

from engine.api.context import SparkContext
from engine.sql.session import SparkSession

__all__ = ["HiveContext", "SQLContext"]

_OF_SESSION = ("createDataFrame", "range", "read", "readStream", "sql", "streams", "table", "udf")
_OF_CATALOG = ("cacheTable", "clearCache", "registerFunction", "uncacheTable")


class SQLContext:
    driver_only = True

    def __init__(self, sparkContext: SparkContext | SparkSession, sparkSession: SparkSession | None = None) -> None:
        self._sc = sparkContext.sparkContext if isinstance(sparkContext, SparkSession) else sparkContext
        self.sparkSession = sparkSession or SparkSession.getActiveSession() or SparkSession(self._sc)

    @classmethod
    def getOrCreate(cls, sc: SparkContext | None = None) -> SQLContext:
        return cls(sc or SparkContext.getOrCreate())

    def newSession(self) -> SQLContext:
        return SQLContext(self._sc, self.sparkSession.newSession())

    def __getattr__(self, name: str) -> Any:
        if name not in (*_OF_SESSION, *_OF_CATALOG):
            raise AttributeError(f"SQLContext has no attribute {name!r}")
        return getattr(self.sparkSession if name in _OF_SESSION else self.sparkSession.catalog, name)

    def setConf(self, key: str, value: Any) -> None:
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, *defaultValue: str | None) -> str | None:
        return self.sparkSession.conf.get(key, *defaultValue)

    def registerDataFrameAsTable(self, df: Any, tableName: str) -> None:
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        self.sparkSession.catalog.dropTempView(tableName)

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]

    def tables(self, dbName: str | None = None) -> Any:
        rows = [(it.database or "", it.name, it.isTemporary) for it in self.sparkSession.catalog.listTables(dbName)]
        return self.sparkSession.createDataFrame(rows, "namespace string, tableName string, isTemporary boolean")


HiveContext = SQLContext
