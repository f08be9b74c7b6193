"""SparkSession: how most programs start.

The rest of SQL needs Arrow and NumPy, which are slow to import. So each method here imports what it uses, and a
program that wants only `spark.sparkContext` pays nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from engine.api.context import MAX_PARTITIONS, SparkContext
from engine.core.conf import SparkConf
from engine.core.unsupported import refuses_absent_members, unsupported
from engine.sql.conf import CATALOG_IMPLEMENTATION, RuntimeConfig
from engine.sql.errors import IllegalArgumentException, SparkRuntimeException

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from engine.api.rdd.rdd import RDD
    from engine.sql.catalog import Catalog
    from engine.sql.dataframe import DataFrame
    from engine.sql.readwriter import DataFrameReader
    from engine.sql.sources.source import Source
    from engine.sql.streaming.manager import StreamingQueryManager
    from engine.sql.streaming.reader import DataStreamReader
    from engine.sql.tvf import TableValuedFunction
    from engine.sql.types import DataType
    from engine.sql.udf import UDFRegistration
    from engine.sql.udtf import UDTFRegistration

__all__ = ["SparkSession"]


class Builder:
    """`SparkSession.builder`. It gathers settings, and `getOrCreate` makes the session."""

    def __init__(self) -> None:
        self._settings: dict[str, Any] = {}

    def config(
        self,
        key: str | None = None,
        value: object = None,
        conf: SparkConf | None = None,
        *,
        map: Mapping[str, object] | None = None,
    ) -> Builder:
        """Add one setting, or all of those in `conf` or in `map`."""
        settings: Iterable[tuple[str, object]]
        if conf:
            settings = conf.getAll()
        elif map is not None:
            settings = map.items()
        else:
            settings = [(str(key), value)]
        for name, setting in settings:
            self._settings[name] = str(setting).lower() if isinstance(setting, bool) else setting
        return self

    def appName(self, name: str) -> Builder:
        """Set the name under which the dashboard lists the application."""
        return self.config("spark.app.name", name)

    def master(self, master: str) -> Builder:
        """Say where the tasks run, such as "local[4]" for four slots on this machine."""
        return self.config("spark.master", master)

    def enableHiveSupport(self) -> Builder:
        """Have tables keep their names from one application to the next, in the warehouse. It needs no Hive."""
        return self.config(CATALOG_IMPLEMENTATION, "hive")

    def getOrCreate(self) -> SparkSession:
        """Return the active session with these settings added, or start one.

        As in Spark, a context that is already running keeps its own master, name and settings.
        """
        with SparkContext._lock:
            context = SparkContext.getOrCreate(SparkConf().setAll(self._settings.items()))
            session = SparkSession.getActiveSession() or SparkSession(context)
        for key, value in self._settings.items():
            session.conf.set(key, value)
        return session

    def __repr__(self) -> str:
        return f"<pyspark.sql.session.SparkSession.Builder with {', '.join(self._settings) or 'no settings'}>"

    remote = unsupported("Spark Connect")


class _NewBuilder:
    """A property of the class itself, which gives a fresh builder each time."""

    def __get__(self, instance: object, owner: type) -> Builder:
        return Builder()


@refuses_absent_members("pyspark.sql.SparkSession")
class SparkSession:
    """The way in to DataFrames and SQL. Get one with `SparkSession.builder.getOrCreate()`."""

    driver_only = True
    Builder = Builder
    builder = _NewBuilder()
    version = SparkContext.version
    _active: ClassVar[SparkSession | None] = None

    def __init__(self, sparkContext: SparkContext) -> None:
        self.sparkContext = sparkContext
        self._sc = sparkContext  # PySpark's private name for it, which many programs use
        self.conf = RuntimeConfig(sparkContext.conf, sparkContext.runtime)
        SparkSession._active = SparkSession.getActiveSession() or self

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        """Return the first session that was made on the running context, or None if there is none."""
        session = SparkSession._active
        if session and session.sparkContext is SparkContext._active_spark_context:
            return session
        return None

    @classmethod
    def active(cls) -> SparkSession:
        """As `getActiveSession`, but it is an error if there is none."""
        session = cls.getActiveSession()
        if not session:
            raise SparkRuntimeException(
                "[NO_ACTIVE_OR_DEFAULT_SESSION] Start a session with SparkSession.builder.getOrCreate()."
            )
        return session

    def newSession(self) -> SparkSession:
        """Return a session with views, functions and settings of its own. It shares the context, tables and cache."""
        session = SparkSession(self.sparkContext)
        if self.conf.has_hive_support:  # which may have been turned on after the context started
            session.conf.set(CATALOG_IMPLEMENTATION, "hive")
        return session

    @cached_property
    def catalog(self) -> Catalog:
        """The databases, tables and views, and what is cached."""
        from engine.sql.catalog import Catalog

        return Catalog(self)

    @cached_property
    def udf(self) -> UDFRegistration:
        """Its `register` gives a Python function a name in this session's SQL."""
        from engine.sql.udf import UDFRegistration

        return UDFRegistration()

    @cached_property
    def udtf(self) -> UDTFRegistration:
        """Its `register` gives a table function a name in this session's SQL."""
        from engine.sql.udtf import UDTFRegistration

        return UDTFRegistration()

    @property
    def tvf(self) -> TableValuedFunction:
        """The table-valued functions, such as `explode`, which make a DataFrame out of values."""
        from engine.sql.tvf import TableValuedFunction

        return TableValuedFunction(self)

    @property
    def read(self) -> DataFrameReader:
        """A new reader, which makes a DataFrame of files, of a table or of a database."""
        from engine.sql.readwriter import DataFrameReader

        return DataFrameReader(self)

    @property
    def readStream(self) -> DataStreamReader:
        """A new reader, which makes a DataFrame of a stream, such as the files that arrive in a directory."""
        from engine.sql.streaming.reader import DataStreamReader

        return DataStreamReader(self)

    @cached_property
    def streams(self) -> StreamingQueryManager:
        """The streaming queries that this session has started, and their listeners."""
        from engine.sql.streaming.manager import StreamingQueryManager

        return StreamingQueryManager(self)

    @property
    def _jvm(self) -> object:
        return self.sparkContext._jvm

    def _scanning(self, source: Source) -> DataFrame:
        from engine.sql.dataframe import DataFrame
        from engine.sql.plan.nodes import Scan

        return DataFrame(Scan.of(source), self)

    def createDataFrame(
        self,
        data: Iterable[Any] | RDD | pd.DataFrame | pa.Table,
        schema: DataType | str | Sequence[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """Make a DataFrame of the rows in a list or an RDD, or of a table from pandas, Arrow or NumPy.

        `schema` is the columns' names, or their names and types. Values are always checked against it, whatever
        `verifySchema` says.

        >>> spark.createDataFrame([("oak", 20)], ["kind", "height"])
        DataFrame[kind: string, height: bigint]
        >>> spark.createDataFrame([("oak", 20)], "kind string, height int")
        DataFrame[kind: string, height: int]
        """
        from engine.sql.creating import source_of

        self.conf.take_effect()
        return self._scanning(source_of(self.sparkContext, data, schema, samplingRatio))

    def emptyDataFrame(self, schema: DataType | str) -> DataFrame:
        """Make a DataFrame with these columns and no rows."""
        return self.createDataFrame([], schema)

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        """Make a DataFrame of one column, `id`, with the numbers that Python's `range` would give.

        >>> spark.range(10, 25, 5).collect()
        [Row(id=10), Row(id=15), Row(id=20)]
        """
        from engine.sql.sources.memory import Range

        partitions = numPartitions or self.sparkContext.defaultParallelism
        if not step or not 1 <= partitions <= MAX_PARTITIONS:
            raise IllegalArgumentException(
                f"A range needs a step that is not 0, and from 1 to {MAX_PARTITIONS:,} partitions."
            )
        if end is None:
            start, end = 0, start
        return self._scanning(Range(range(int(start), int(end), int(step)), partitions))

    def table(self, tableName: str) -> DataFrame:
        """Return the table or view of that name."""
        from engine.sql.dataframe import DataFrame
        from engine.sql.expressions.syntax import name_parts

        return DataFrame(self.catalog.tables.plan_of(tableName), self).alias(name_parts(tableName)[-1])

    def sql(self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None, **kwargs: Any) -> DataFrame:
        """Return a query's DataFrame, or run a command such as CREATE TABLE at once.

        `:name` and `?` take values from `args`. `{name}` takes a DataFrame, a column or a value by keyword.

        >>> spark.sql("SELECT id FROM {numbers} WHERE id > :least", {"least": 7}, numbers=spark.range(10)).collect()
        [Row(id=8), Row(id=9)]
        """
        from engine.sql.parsing import parameters, statements

        self.conf.take_effect()
        query = parameters.bind(sqlQuery, args, kwargs)
        return statements.run(self, query.text, query.parameters, query.tables)

    def stop(self) -> None:
        """Stop the context, and with it all of its sessions."""
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<pyspark.sql.session.SparkSession object on {self.sparkContext!r}>"
