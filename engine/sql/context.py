"""SQLContext: how programs reached DataFrames before there were sessions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.api.context import SparkContext
from engine.sql.conf import CATALOG_IMPLEMENTATION, NOT_GIVEN
from engine.sql.session import SparkSession

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from engine.api.rdd.rdd import RDD
    from engine.sql.dataframe import DataFrame
    from engine.sql.readwriter import DataFrameReader
    from engine.sql.streaming.manager import StreamingQueryManager
    from engine.sql.streaming.reader import DataStreamReader
    from engine.sql.types import DataType
    from engine.sql.udf import UDFRegistration, UserDefinedFunction
    from engine.storage.level import StorageLevel

__all__ = ["HiveContext", "SQLContext"]


class SQLContext:
    """For programs written for Spark 1. Each method passes on to a SparkSession, which new programs use directly."""

    driver_only = True

    def __init__(self, sparkContext: SparkContext | SparkSession, sparkSession: SparkSession | None = None) -> None:
        self._sc = sparkContext.sparkContext if isinstance(sparkContext, SparkSession) else sparkContext
        self.sparkSession = sparkSession or SparkSession.getActiveSession() or SparkSession(self._sc)

    @classmethod
    def getOrCreate(cls, sc: SparkContext | None = None) -> SQLContext:
        """Return an SQLContext on the active session, which is started if there is none."""
        return cls(sc or SparkContext.getOrCreate())

    def newSession(self) -> SQLContext:
        """Return an SQLContext with views, functions and settings of its own."""
        return SQLContext(self._sc, self.sparkSession.newSession())

    @property
    def read(self) -> DataFrameReader:
        """A new reader, which makes a DataFrame of files, of a table or of a database."""
        return self.sparkSession.read

    @property
    def udf(self) -> UDFRegistration:
        """Its `register` gives a Python function a name in SQL."""
        return self.sparkSession.udf

    def createDataFrame(
        self,
        data: Iterable[Any] | RDD | pd.DataFrame | pa.Table,
        schema: DataType | str | Sequence[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """Make a DataFrame of rows, as `SparkSession.createDataFrame` does."""
        return self.sparkSession.createDataFrame(data, schema, samplingRatio, verifySchema)

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        """Make a DataFrame of one column, `id`, with the numbers that Python's `range` would give."""
        return self.sparkSession.range(start, end, step, numPartitions)

    def sql(self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None, **kwargs: Any) -> DataFrame:
        """Return a query's DataFrame, or run a command, as `SparkSession.sql` does."""
        return self.sparkSession.sql(sqlQuery, args, **kwargs)

    def table(self, tableName: str) -> DataFrame:
        """Return the table or view of that name."""
        return self.sparkSession.table(tableName)

    def tables(self, dbName: str | None = None) -> DataFrame:
        """Return a DataFrame with a row for each of a database's tables, and for each temporary view."""
        tables = self.sparkSession.catalog.listTables(dbName)
        rows = [(table.database or "", table.name, table.isTemporary) for table in tables]
        return self.createDataFrame(rows, "namespace string, tableName string, isTemporary boolean")

    def tableNames(self, dbName: str | None = None) -> list[str]:
        """Return the names of a database's tables, and of the temporary views."""
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]

    def registerDataFrameAsTable(self, df: DataFrame, tableName: str) -> None:
        """Make the DataFrame a temporary view, in place of any of that name."""
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        """Remove a temporary view, if there is one of that name."""
        self.sparkSession.catalog.dropTempView(tableName)

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Keep a table's rows once a query has computed them."""
        self.sparkSession.catalog.cacheTable(tableName, storageLevel)

    def uncacheTable(self, tableName: str) -> None:
        """Free the rows that `cacheTable` has kept."""
        self.sparkSession.catalog.uncacheTable(tableName)

    def clearCache(self) -> None:
        """Free every cached table and DataFrame."""
        self.sparkSession.catalog.clearCache()

    def registerFunction(
        self, name: str, f: Callable[..., Any], returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """Give a Python function a name in SQL, as `udf.register` does."""
        return self.sparkSession.catalog.registerFunction(name, f, returnType)

    def setConf(self, key: str, value: object) -> None:
        """Change one of the session's settings."""
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, defaultValue: str | None = NOT_GIVEN) -> str | None:
        """Return a setting or, if it has not been set, `defaultValue`."""
        return self.sparkSession.conf.get(key, defaultValue)

    @property
    def readStream(self) -> DataStreamReader:
        """The session's reader of streams."""
        return self.sparkSession.readStream

    @property
    def streams(self) -> StreamingQueryManager:
        """The session's streaming queries."""
        return self.sparkSession.streams


class HiveContext(SQLContext):
    """An SQLContext whose tables keep their names, as with `enableHiveSupport`."""

    def __init__(self, sparkContext: SparkContext | SparkSession, sparkSession: SparkSession | None = None) -> None:
        super().__init__(sparkContext, sparkSession)
        self.setConf(CATALOG_IMPLEMENTATION, "hive")
