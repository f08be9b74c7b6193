"""SparkSession: how most programs start. It imports the rest only when it is used, so RDD programs pay nothing."""

from __future__ import annotations

import string
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

from engine.api.context import MAX_PARTITIONS, SparkContext
from engine.core.conf import SparkConf
from engine.core.unsupported import unsupported
from engine.sql.conf import RuntimeConfig
from engine.sql.errors import IllegalArgumentException, SparkRuntimeException, no_structured_streaming

if TYPE_CHECKING:
    from engine.sql.catalog import Catalog
    from engine.sql.dataframe import DataFrame
    from engine.sql.readwriter import DataFrameReader
    from engine.sql.sources.source import Source
    from engine.sql.udf import UDFRegistration

__all__ = ["SparkSession"]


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

    def __repr__(self) -> str:
        return f"<pyspark.sql.session.SparkSession.Builder with {', '.join(self._settings) or 'no settings'}>"

    remote = unsupported("Spark Connect")


class _NewBuilder:
    def __get__(self, instance: object, owner: type) -> Builder:
        return Builder()


class SparkSession:
    driver_only = True
    Builder = Builder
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

    @classmethod
    def active(cls) -> SparkSession:
        if not (session := cls.getActiveSession()):
            raise SparkRuntimeException(
                "[NO_ACTIVE_OR_DEFAULT_SESSION] Start a session with SparkSession.builder.getOrCreate()."
            )
        return session

    def newSession(self) -> SparkSession:
        """With views, functions and settings of its own, on the same context."""
        return SparkSession(self.sparkContext)

    @cached_property
    def catalog(self) -> Catalog:
        from engine.sql.catalog import Catalog

        return Catalog(self)

    @cached_property
    def udf(self) -> UDFRegistration:
        from engine.sql.udf import UDFRegistration

        return UDFRegistration()

    @property
    def read(self) -> DataFrameReader:
        from engine.sql.readwriter import DataFrameReader

        return DataFrameReader(self)

    def _scanning(self, source: Source) -> DataFrame:
        from engine.sql.dataframe import DataFrame
        from engine.sql.plan.nodes import Scan

        return DataFrame(Scan.of(source), self)

    def createDataFrame(
        self, data: Any, schema: Any = None, samplingRatio: float | None = None, verifySchema: bool = True
    ) -> DataFrame:
        """From rows in a list or an RDD, or from pandas. `schema` is names, `"name string, age int"` or a type.

        Values are always checked against the schema, whatever `verifySchema` says.
        """
        from engine.sql.creating import source_of

        self.conf.take_effect()
        return self._scanning(source_of(self.sparkContext, data, schema, samplingRatio))

    def emptyDataFrame(self, schema: Any) -> DataFrame:
        return self.createDataFrame([], schema)

    def range(self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None) -> DataFrame:
        """One column, `id`."""
        from engine.sql.sources.memory import Range

        if not step or not 1 <= (partitions := numPartitions or self.sparkContext.defaultParallelism) <= MAX_PARTITIONS:
            raise IllegalArgumentException(
                f"A range needs a step that is not 0, and from 1 to {MAX_PARTITIONS:,} partitions."
            )
        first, last = (0, start) if end is None else (start, end)
        return self._scanning(Range(range(int(first), int(last), int(step)), partitions))

    def table(self, tableName: str) -> DataFrame:
        from engine.sql.dataframe import DataFrame
        from engine.sql.expressions.syntax import name_parts

        return DataFrame(self.catalog.tables.plan_of(tableName), self).alias(name_parts(tableName)[-1])

    def sql(self, sqlQuery: str, args: Mapping[str, Any] | Sequence[Any] | None = None, **kwargs: Any) -> DataFrame:
        """`:name` and `?` take values from `args`. `{name}` takes a DataFrame, a column or a value by keyword."""
        from engine.sql.column import value_syntax
        from engine.sql.parsing import statements

        self.conf.take_effect()
        parameters = {
            key: value_syntax(value)
            for key, value in (args.items() if isinstance(args, Mapping) else enumerate(args or ()))
        }
        formatter = _Formatter(parameters)
        return statements.run(
            self, formatter.format(sqlQuery, **kwargs) if kwargs else sqlQuery, parameters, formatter.tables
        )

    def stop(self) -> None:
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<pyspark.sql.session.SparkSession object on {self.sparkContext!r}>"

    readStream = streams = property(no_structured_streaming)
    udtf = property(unsupported("A user-defined table function"))


class _Formatter(string.Formatter):
    """What goes in a query's braces becomes a parameter or a table, and never text."""

    def __init__(self, parameters: dict[Any, Any]) -> None:
        self._parameters, self.tables = parameters, dict[str, Any]()

    def format_field(self, value: Any, format_spec: str) -> str:
        from engine.sql.column import value_syntax
        from engine.sql.dataframe import DataFrame
        from engine.sql.expressions import syntax

        if isinstance(value, DataFrame):
            self.tables[name := f"_table_{id(value._plan)}"] = value._plan
            return name
        if isinstance(value, list | tuple | range):
            return f"({', '.join(self.format_field(item, format_spec) for item in value)})"
        if isinstance(given := value_syntax(value), syntax.Reference):
            given = syntax.Name((f"_table_{id(given.origin)}", given.attribute.name))
        self._parameters[name := f"_value_{len(self._parameters)}"] = given
        return f":{name}"
